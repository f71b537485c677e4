"""The bench as a value: `from_link`, "Copy as Python", and a notebook's cell that was edited."""

import html
import re
import runpy
import subprocess
import sys

import marimo as mo
import numpy as np
import pandas
import pytest
import torch
from labs import NO_HEAVY_LIBRARIES, Reader, lab_of, rewrite, text_of
from support import ACTIVATIONS, ROOT, read_json

import relulab
from relulab.kit.numbers import fixed, percent, signed
from relulab.labs import LABS
from relulab.text.network.weights import Pass

CLAIM = "message=Claim+your+prize"


@pytest.mark.parametrize(
    "link",
    [CLAIM, f"?{CLAIM}", f"sms/?{CLAIM}", f"#{CLAIM}", f"https://example.org/a/sms/index.html?{CLAIM}&utm_x=1"],
)
def test_a_link_in_any_form_gives_the_reference_score(link):
    shown = relulab.from_link(link, ROOT)
    assert (shown.message, round(shown.score, 2), shown.after) == ("Claim your prize", 15.05, None)
    assert relulab.from_link(shown.link, shown.run).link == shown.link


def test_the_model_and_the_records_have_the_seed_the_epoch_and_the_edits():
    shown = relulab.from_link(f"?{CLAIM}&seed=8&epoch=3&weights=c:0.5,w0.1:2&neurons=0,1", ROOT)
    model, records = shown.model, pandas.DataFrame(shown.records)
    assert (model.V.bias.item(), model.W.weight[0, 1].item(), shown.after.score) == (0.5, 2, 0.5)
    counts = torch.tensor([[1.0, 1.0, 0.0]])
    assert shown.score == pytest.approx(model(counts).item(), abs=1e-5)
    np.testing.assert_allclose(shown.activations, torch.relu(model.W(counts))[0].detach(), atol=1e-5)
    np.testing.assert_allclose(records.logit, relulab.trace(model, records.message).logit, atol=1e-5)
    assert len(mo.ui.table(shown.records).data["message"]) == 5159


def test_the_saved_models_records_are_the_archives():
    records, saved = relulab.from_link("", ROOT).records, read_json(ROOT / ACTIVATIONS)["records"]
    assert records["message"] == [row["message"] for row in saved] and 0 < sum(records["withheld"]) < 700
    np.testing.assert_allclose(records["activation_1"], [row["activations"][1] for row in saved], atol=1e-9)


def test_predict_first_hides_the_effect_from_the_value_too():
    assert relulab.from_link("?neurons=0&predict=yes", ROOT).after is None


@pytest.mark.parametrize(
    "link",
    ["?sed=8", "?seed=x", "?neurons=5", "?topic=nowhere", "?run=gone", "circle/?seed=1", "circles/?step=99", "//["],
)
def test_a_bad_key_or_value_raises(link):
    with pytest.raises(relulab.RelulabError):
        relulab.from_link(link, ROOT)


def test_only_the_model_needs_torch():
    code = "import relulab; shown = relulab.from_link('?seed=8'); shown.records, shown.run, repr(shown)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=NO_HEAVY_LIBRARIES, check=True)


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.name)
def test_a_lab_knows_its_notebooks_topics(entry):
    lab = lab_of(entry.notebook)
    assert lab.name == entry.name and set(lab.topic_keys) == {topic.key for topic in lab.topics}


@pytest.mark.parametrize(
    ("notebook", "address", "figures"),
    [
        ("notebook.py", 'message=claim+"it"+\\+中&seed=8&neurons=1', lambda shown: [shown.score, shown.after.score]),
        ("notebook.py", "run=full&example=3&weights=c:1", lambda shown: [shown.score]),
        ("circles_notebook.py", "topic=neurons&remove=0&step=9", lambda shown: [percent(shown.accuracy)]),
        ("superposition_notebook.py", "topic=interference&x1=0.5", lambda shown: map(fixed, shown.output)),
    ],
)
def test_the_copied_lines_give_what_the_page_shows(notebook, address, figures, tmp_path, monkeypatch, capsys):
    reader = Reader(lab_of(notebook), address)
    page = reader.text
    lines = html.unescape(re.search('<pre id="python">(.*?)</pre>', reader.press("Copy as Python").html)[1])
    monkeypatch.chdir(tmp_path)
    exec(lines, names := {})
    assert capsys.readouterr().out and len(lines.splitlines()) <= 5
    assert all((each if isinstance(each, str) else signed(each)) in page for each in figures(names["shown"]))


def test_a_value_is_the_readers_own_to_change():
    link = "superposition/?topic=autoencoder"
    for shown in (relulab.from_link(link), relulab.from_link(link)):
        assert shown.W.any() and shown.autoencoder.decoder.any() and shown.larger_W.shape == (5, 20)
        shown.W[:] = shown.autoencoder.decoder[:] = 0
    for shown in (relulab.from_link("circles/"), relulab.from_link("circles/")):
        assert shown.weights.w1.any() and len(shown.losses) == 12
        shown.weights.w1[:] = 0


def test_the_example_cells_give_a_figure_and_a_table():
    outputs, names = runpy.run_path(str(ROOT / "notebook.py"))["app"].run()
    figure = next(each for each in outputs if hasattr(each, "savefig"))
    table = next(each for each in outputs if isinstance(each, mo.ui.table))
    score = names["bench"].value.score
    assert figure.axes[0].lines[0].get_xdata()[0] == score and table.data["logit"] == [pytest.approx(score)] * 5


def leaky(network, counts, intervene):
    sums = counts @ network.read.T + network.hidden_bias
    hidden = intervene(np.where(sums > 0, sums, 0.5 * sums))
    return Pass(sums, hidden, hidden * network.write, hidden @ network.write + network.output_bias)


def leaky_scores(seed, counts):
    model = relulab.from_link(f"?seed={seed}", ROOT).model
    return model.V(torch.nn.functional.leaky_relu(model.W(torch.tensor(counts).float()), 0.5))[:, 0].detach().numpy()


def test_the_pairs_sentence_follows_an_edit_as_its_diagrams_do():
    lab = lab_of("notebook.py")
    rewrite(lab, leaky)
    held_out = [row["counts"] for row in read_json(ROOT / ACTIVATIONS)["records"] if row["split"] == "test"]
    verdicts = set()
    for seed in (3, 8, 20):
        for message, counts in (("claim+claim+meeting", [2, 0, 1]), ("prize+meeting", [0, 1, 1])):
            text = Reader(lab, f"topic=pair&message={message}&pair={seed}").text
            (one,), (other,) = (leaky_scores(each, [counts]) for each in (42, seed))
            verdicts.add(verdict := "agree" if (one > 0) == (other > 0) else "disagree")
            assert signed(one) in text and signed(other) in text and f"they {verdict}." in text
        differing = ((leaky_scores(42, held_out) > 0) != (leaky_scores(seed, held_out) > 0)).sum()
        assert (f"differ on {differing:,} held-out" if differing else "the same decision") in text
    assert len(verdicts) == 2
    assert lab.value_at("topic=census&message=prize").score == pytest.approx(leaky_scores(42, [[0, 1, 0]])[0], abs=1e-5)


def doubled(original):
    return lambda *arguments: (passed := original(*arguments))._make(2 * part for part in passed)


def section(reader):
    return text_of(reader.html.split('<section class="rl-section"')[1].split('id="dock"')[0])


@pytest.mark.parametrize(
    "entry", [pytest.param(lab, id=lab.name, marks=[pytest.mark.slow] * (lab.name == "language")) for lab in LABS]
)
def test_each_topic_follows_an_edit_or_is_the_saved_networks_and_says_which(entry):
    plain, edited = lab_of(entry.notebook), lab_of(entry.notebook)
    rewrite(edited, doubled(plain.cell.written))
    for topic in plain.topic_keys:
        before, after = Reader(plain, f"topic={topic}"), Reader(edited, f"topic={topic}")
        assert "your edit" not in before.text
        follows = section(before) != section(after)
        assert ("This topic follows your edit" if follows else "This topic does not follow") in after.text, topic
        assert follows == (topic in plain.follows_edits)


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.name)
@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda passed: 1 / 0, "raised ZeroDivisionError"),
        (lambda passed: None, "must return"),
        (lambda passed: passed._make([passed[0][..., :1], *passed[1:]]), "the shape"),
        (lambda passed: passed._make([passed[0] * np.nan, *passed[1:]]), "not a number"),
    ],
)
def test_an_edit_that_fails_gives_its_error_beside_a_lab_that_still_works(entry, spoil, complaint):
    lab = lab_of(entry.notebook)
    address, original = f"topic={lab.follows_edits[0]}", lab.cell.written
    before = section(Reader(lab, address))
    rewrite(lab, lambda *arguments: spoil(original(*arguments)))
    reader = Reader(lab, address)
    assert "Your edit does not work" in reader.text and complaint in reader.text and section(reader) == before
