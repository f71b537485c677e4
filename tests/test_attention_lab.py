"""The attention lab, as a reader meets it."""

import re
import sys

import numpy as np
import pytest
from browser import free_port, go_to, notebook, open_page, serving, settled
from claims import Claims
from labs import (
    NO_HEAVY_LIBRARIES,
    Reader,
    check_every_topic_fits,
    check_the_address_is_the_state,
    lab_of,
    rewrite,
    text_of,
)
from language_models import PYTHIA, real, tiny_folder

import relulab
from relulab.attention import toy_checks
from relulab.nets.parts import Attended, attend, softmax

NOTEBOOK = "attention_notebook.py"


@pytest.fixture
def lab():
    return lab_of(NOTEBOOK)


def part(reader, name):
    return text_of(reader.html.split(f'id="{name}">')[1].split("</div>")[0])


def percentages(text):
    return [float(each) for each in re.findall(r"([\d.]+)%", text)]


def test_the_toy_is_drawn_while_it_trains(lab):
    reader = Reader(lab, "seed=901", wait=False)
    steps = set()
    while reader.reply.again is not None:
        steps |= set(re.findall(r"Step (\d+) of", reader.act("tick", wait=False).text))
    assert len(steps) > 3 and "learned to copy" in reader.text
    assert "At step 10: It has not solved" in reader.set(step=10).text


def test_the_verdicts_are_true_of_their_figures(lab):
    with Claims() as claim:
        for link in ("", "step=60", "step=85", "layers=1", "period=8", "period=4", "mask=no", "layers=1&period=3"):
            reader = Reader(lab, link)
            said = part(reader, "verdict")
            first, second = percentages(said)
            assert ("not solved" in said) == (first < 90 and "cheats" not in said)
            claim("cheats", said, first - second >= 20)
            claim("shortcut", said, first >= 90 and second <= 50)
            claim("learned to copy", said, first >= 90 and second >= 80)
            said = reader.set(topic="circuit").text
            scores = [float(each) for pair in re.findall(r"goes from ([\d.]+) to ([\d.]+)\.", said) for each in pair]
            losses = [float(each) for each in re.findall(r"(?:nothing|\(\d\)) ([\d.]+) [<>]?\d+%", said)]
            is_true = len(losses) == 4 and scores[1] <= scores[0] / 2 + 0.01 and min(losses[1:]) > losses[0]
            claim("confirms", said, is_true)


@pytest.mark.parametrize("method", ["zero", "mean", "patch"])
@pytest.mark.parametrize("off", ["0.0", "0.1", "1.0,1.1"])
def test_the_effect_of_a_switch_is_told_truly(lab, method, off):
    link = f"topic=bench&off={off}&method={method}"
    said, shown = part(Reader(lab, link), "effect"), relulab.from_link(f"attention/?{link}")
    before, after = (100 * softmax(each.logits[-1])[shown.logits[-1].argmax()] for each in (shown, shown.after))
    assert percentages(said) == pytest.approx([before, after], abs=0.11)
    assert ("falls" in said, "stays" in said) == (after <= before - 5, abs(after - before) < 5)


def test_patching_all_of_the_last_layer_gives_the_other_texts_answer():
    shown = relulab.from_link("attention/?off=1.0,1.1&method=patch")
    assert (shown.logits[-1].argmax(), shown.after.logits[-1].argmax()) == (1, 12)  # B, and the corrupted text's M


def test_predict_first_gives_nothing_away(lab):
    for topic in lab.topic_keys[1:]:
        plain, off = (Reader(lab, f"topic={topic}&predict=yes{more}") for more in ("", "&off=0.1"))
        assert percentages(plain.text) == percentages(off.text)
        assert topic == "bench" or "would give the answer away" in off.text
    reader = Reader(lab, "topic=bench&predict=yes&off=0.1")
    assert "Right." in reader.press("It falls").text
    assert "What happens" in reader.set(off="0.0").text


@pytest.mark.parametrize(
    ("link", "said"),
    [
        ("topic=bench&text=A+B+Z", "only the letters A to P, and not 'Z'"),
        ("topic=bench&text=", "Type a few"),
        ("topic=shares&text=" + "A" * 17, "limit here is 16"),
        ("topic=shares&token=AB", "2 tokens: [A] [B]"),
        ("topic=patching&corrupted=A+B", "corrupted one has 2: [A] [B]"),
        ("topic=bench&off=0.0&method=patch&corrupted=A", "corrupted one has 1"),
        ("topic=bench&off=2.2", "no head 2.2"),
        ("topic=circuit&layers=1", "No induction circuit"),
        ("model=/etc", "must be toy or real"),
    ],
)
def test_odd_input_gets_its_cause(lab, link, said):
    assert said in Reader(lab, link).text


def test_the_census_counts_its_rows(lab, monkeypatch):
    monkeypatch.setattr(toy_checks, "CENSUS_SEEDS", range(2))
    monkeypatch.setattr("relulab.attention.views.training.CENSUS_SEEDS", range(2))
    reader = Reader(lab, "topic=census").press("Train 2 seeds")
    rows = [percentages(text_of(row)) for row in reader.html.split("<tr>")[2:]]
    assert f"In {sum(max(row[1:3]) >= 90 for row in rows)} of them" in reader.text and "2 of 2 seeds" in reader.text


def test_the_notebooks_head_is_the_one_that_trains_and_an_edit_trains_too(lab):
    import autograd.numpy as anp

    arrays = np.random.RandomState(0).randn(3, 2, 7, 4)
    np.testing.assert_allclose(lab.cell.written(*arrays).moved, attend(*arrays).moved)

    def unmasked(queries, keys, values):
        pattern = softmax(queries @ anp.swapaxes(keys, -1, -2) / 4)
        return Attended(pattern, pattern @ values)

    rewrite(lab, unmasked)
    reader = Reader(lab)
    assert "follows your edit" in reader.text and "It cheats" in reader.text
    assert "The lead" in reader.set(topic="patching").text
    rewrite(lab, lambda queries, keys, values: attend(np.array(queries, float), 2 * keys, values))
    assert "autograd cannot follow" in Reader(lab).text
    rewrite(lab, lambda *arrays: Attended(*(2 * np.asarray(part) for part in attend(*arrays))))
    assert "a plain NumPy array" in Reader(lab).text


def test_pythias_heads_can_be_found_from_the_page(lab):
    real(PYTHIA)
    reader = Reader(lab).press("Look for the same")
    assert re.findall(r"Switch (\S+) off", reader.text)[:3] == ["2.2", "3.1", "3.3"]
    assert "ley falls: from 98.1%" in reader.set(topic="circuit").press("Cut it on the bench").text
    assert "<img" not in reader.set(text="<img src=x>").html


def test_the_page_refuses_a_pair_that_means_nothing(lab):
    real(PYTHIA)
    texts = "text=Ann+met+Bob.+Ann+met{0}&corrupted=Ann+met+Tom.+Ann+met{0}&right={1}Bob&wrong={1}Tom"
    for ending, space, said in (
        ("", "+", "largest effect"),
        ("+", "+", "ends in a space"),
        ("", "", "no space before"),
    ):
        assert said in Reader(lab, f"model=real&topic=patching&{texts.format(ending, space)}").text


def test_a_folders_model_is_offered_its_own_example_and_its_path_stays_private(lab, monkeypatch, tmp_path):
    monkeypatch.setenv("RELULAB_MODEL", str(tiny_folder(tmp_path / "mine", "gpt2")))
    reader = Reader(lab, "model=real&topic=patching").press("who gets the drink")
    assert "to the store, Mary gave" in reader.html and str(tmp_path) not in reader.html + reader.address


def test_the_lab_opens_on_the_chosen_model_and_a_reload_stays_on_the_toy(lab, monkeypatch, tmp_path):
    monkeypatch.setenv("RELULAB_MODEL", str(tiny_folder(tmp_path / "mine", "llama")))
    reader = Reader(lab, tab="first")
    assert "model=real" in reader.address and "Where head 0.0 looks" in reader.text and "␣Mrs" in reader.text
    for topic in ("shares", "heads", "circuit"):
        assert 'role="alert"' not in reader.set(topic=topic, head="1.3").html
    on_the_toy = reader.set(model="toy", topic="toy").address
    assert "learned to copy" in Reader(lab, on_the_toy, tab="first").text


@pytest.mark.parametrize("topic", ["heads", "circuit"])
def test_a_toy_of_one_period_is_shown_with_the_loss_on_both_kinds_of_data(lab, topic):
    reader = Reader(lab, f"period=5&topic={topic}")
    own, mixed = map(float, re.findall(r"loss is (\d+\.\d+)", part(reader, "other-data")))
    assert own < 0.05 and mixed > 5
    assert topic != "heads" or f"{mixed:.2f}" in part(reader, "repeat-loss")
    assert "other-data" not in Reader(lab, f"topic={topic}").html


@pytest.mark.slow
def test_with_no_connection_the_toy_works_and_the_page_says_what_is_missing(browser, tmp_path):
    offline = NO_HEAVY_LIBRARIES | {"HF_HUB_CACHE": tmp_path, "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    with serving([sys.executable, "-m", "relulab", "open", "--attention"], tmp_path, **offline) as address:
        page = settled(open_page(browser, f"{address}/?model=real&topic=bench"))
        assert "not here yet" in page.inner_text("#fetch")
        page.get_by_role("button", name="Fetch Pythia-14M").click()
        page.get_by_text("Check the connection").wait_for(timeout=60_000)
        assert "learned to copy" in go_to(page, "Train the toy").inner_text("#verdict")
        page.context.close()


@pytest.mark.slow
def test_in_a_browser(browser):
    with notebook(NOTEBOOK, **NO_HEAVY_LIBRARIES) as address:
        page = settled(open_page(browser, address))
        check_every_topic_fits(page)
        check_the_address_is_the_state(go_to(page, "The bench"), seed=1, rounds=1)
        assert not page.outside_requests
        page.context.close()
