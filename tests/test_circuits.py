"""Finding a circuit from Python and from the command, its verdict, and its record."""

import csv
import dataclasses
import io
import json
import re
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from labs import text_of
from language_models import DISTIL, real
from msgspec.structs import replace

import relulab
from relulab.cli import commands
from relulab.errors import ArchiveError, DataError, ModelError, SettingsError
from relulab.kit import records
from relulab.kit.tasks import finish
from relulab.language.behaviours import SHIPPED, read_behaviour
from relulab.language.circuits import inputs, public, record, study, verifying
from relulab.language.circuits.batches import Batches
from relulab.language.circuits.evidence import evidence_of
from relulab.language.circuits.files import given_as
from relulab.language.circuits.graph import Graph
from relulab.language.circuits.one_edge import edge_score, ingredients
from relulab.language.circuits.published import ROLE_OF
from relulab.language.circuits.scoring import edge_scores, graph_of
from relulab.language.views import circuit_diagram, circuit_layout, circuit_report, circuit_words
from relulab.nets import architectures, loading
from relulab.nets.loading import PYTHIA
from relulab.nets.pairs import pair_of
from relulab.nets.public import inner

FROZEN = Path(__file__).with_name("frozen") / "circuit_1"
# Of two lengths.
PAIRS = SHIPPED["agreement"].pairs(12) + [
    (f"I think that t{clean[1:]}", f"I think that t{corrupted[1:]}", right, wrong)
    for clean, corrupted, right, wrong in SHIPPED["agreement"].pairs(12, seed=1)
]


@cache
def found():
    return relulab.find_circuit(real(PYTHIA), PAIRS, edges=150)


def lead(text, right, wrong):
    model = real(PYTHIA)
    logits = model.trace(text).logits[-1]
    return logits[model.encode(right)[-1]] - logits[model.encode(wrong)[-1]]


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).output


def test_a_circuit_is_tested_on_the_pairs_that_were_held_out():
    circuit = found()
    assert len(circuit.edges) == 150 and (circuit.edges[0].source, circuit.edges[0].target) == ("input", "mlp 0")
    assert [abs(edge.score) for edge in circuit.edges] == sorted((abs(e.score) for e in circuit.edges), reverse=True)
    assert sorted(circuit.search_pairs + circuit.held_out_pairs) == sorted(PAIRS) and len(circuit.held_out_pairs) == 12
    clean, corrupted = (np.mean([lead(pair[side], *pair[2:]) for pair in circuit.held_out_pairs]) for side in (0, 1))
    expected = (np.mean(circuit._record.held_out.circuit) - corrupted) / (clean - corrupted)
    assert circuit.faithfulness == pytest.approx(expected, abs=1e-3) and 0.8 < expected < 1.2
    assert abs(circuit.evidence.remains.value) < 0.1 and max(circuit.evidence.random) < 0.4
    assert circuit.evidence.curve[150].value == circuit.faithfulness and len(circuit.evidence.curve) > 4
    assert "not the whole behaviour" in str(circuit) and "not the whole behaviour" in circuit._repr_html_()


def test_where_a_head_looks_is_where_the_plain_pass_looks():
    example = found()._record.example
    heads = [seen for seen in example.parts if seen.looks]
    patterns = [real(PYTHIA).trace(text).attention for text in example.pair[:2]]
    for seen in heads:
        layer, head = map(int, seen.name.split("."))
        expected = [each[layer][head, seen.place, : seen.place + 1] for each in patterns]
        np.testing.assert_allclose([seen.looks, seen.looks_when_corrupted], expected, atol=2e-3)
    assert "were" in next(seen for seen in heads if seen.name == "5.2").raises


@pytest.mark.parametrize("ends", [("input", "mlp 0"), ("5.2", "logits"), ("mlp 0", "5.2 v"), ("mlp 0", "5.1 q")])
def test_one_edges_ingredients_give_its_score(ends):
    model = inner(real(PYTHIA))
    scores = finish(edge_scores(Batches(model.transformer, [pair_of(model, *PAIRS[0])])))
    own = edge_score(*ingredients(model, PAIRS[0], record.Edge(*ends, 0, False)))
    assert own == pytest.approx(scores[graph_of(model.transformer).edge(*ends)], rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_no_pair_or_its_mirror_is_on_both_sides(seed):
    pairs = SHIPPED["agreement"].pairs(9)
    given = given_as([*pairs, *((other, one, wrong, right) for one, other, right, wrong in pairs[:6]), pairs[0]])
    question = finish(inputs.question_of(inner(real(PYTHIA)), given, 80, seed))
    search, held_out = ({frozenset(each.texts[:2]) for each in side} for side in (question.search, question.held_out))
    assert not search & held_out and (len(question.search), len(question.held_out)) == (8, 7)
    assert question.notes == ("Left out 1 repeated pair.",)


@pytest.mark.parametrize("name", [*SHIPPED, "linked"])
def test_the_search_sees_no_held_out_text(name):
    linked = read_behaviour(re.sub(r"feeling = .*", 'feeling = ["tired"]', SHIPPED["pronouns"].source))
    question = finish(inputs.question_of(inner(real(PYTHIA)), SHIPPED.get(name, linked), 80, 0))
    sides = question.search, question.held_out
    search, held_out = ({text for each in side for text in each.texts[:2]} for side in sides)
    lost = 80 - sum(map(len, sides))
    assert not search & held_out and bool(lost) == (name == "linked") and min(map(len, sides)) >= (15 if lost else 35)
    assert question.notes == ((f"Left out {lost} pairs, so that the search sees no held-out text.",) if lost else ())


def test_the_shipped_circuit_has_todays_split():
    question, shipped = finish(inputs.question_of(inner(real(PYTHIA)), SHIPPED["ioi"], 80, 0)), record.shipped()
    assert tuple(each.texts for each in question.search) == shipped.search.pairs
    assert tuple(each.texts for each in question.held_out) == shipped.held_out.pairs


@pytest.mark.parametrize("name", [PYTHIA, DISTIL])
def test_the_command_and_python_count_the_same_weights(name):
    counted = study.weight_count(inner(real(name)).transformer)
    assert counted == architectures.checked(loading.checked_config(name, may_download=False)).weight_count


def test_a_record_does_not_name_the_users_home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "alice")
    model = dataclasses.replace(inner(real(PYTHIA)), folder=str(tmp_path / "alice" / "mine"))
    public.save(record.read(FROZEN), model, tmp_path / "shared")
    public.save(record.read(FROZEN), model, tmp_path / "alice" / "out")
    assert [record.read(tmp_path / each).model.folder for each in ("shared", "alice/out")] == ["", "../mine"]


def test_fillings_that_fail_the_check_are_left_out_and_named():
    behaviour = read_behaviour(SHIPPED["agreement"].source.replace("key/keys", "key/thingamajigs"))
    question = finish(inputs.question_of(inner(real(PYTHIA)), behaviour, 80, 0))
    assert len(question.search) + len(question.held_out) == 80
    assert re.match(
        r"Left out \d+ pairs that failed the check, such as “The thingamajigs.*as many tokens", *question.notes
    )


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ("ioi", {}, r"cannot do this task.* on \d+ of 40 clean texts \(\d+%\).*averages −"),
        ([(a, b, wrong, right) for a, b, right, wrong in PAIRS], {}, r"on 0 of 12 clean texts"),
        ([*PAIRS[:3], ("The keys ", "The key ", " are", " is")], {}, "Pair 4 of 4: The text ends in a space"),
        (PAIRS[:3] * 5, {}, "at least 4 different pairs.*this has 3"),
        ([(PAIRS[0][0].replace("near", word), *PAIRS[0][1:]) for word in ("by", "on", "at", "in")], {}, "share a text"),
        (PAIRS * 100, {}, "limit of 2,000 pairs"),
        (PAIRS[0], {}, "each of four strings"),
        ([("a " * 200, "b " * 200, " a", " b")], {}, "limit here is 128"),
        (PAIRS, {"edges": 0}, "from 1 to 2,000, not 0"),
        (PAIRS, {"edges": 0.5}, "whole number"),
        (PAIRS, {"edges": 1500}, "has only 1,084 edges"),
        (PAIRS, {"seed": -1}, "The seed must be"),
    ],
    ids=range(12),
)
def test_a_search_that_would_mean_nothing_is_refused(pairs, options, message):
    with pytest.raises(SettingsError, match=message):
        relulab.find_circuit(real(PYTHIA), pairs, **options)


def test_a_model_past_the_limits_is_refused_from_its_settings_alone(tmp_path):
    sizes = {"n_embd": 64, "n_layer": 48, "n_head": 16, "vocab_size": 100, "n_positions": 64}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2", **sizes}))
    with pytest.raises(ModelError, match=f"has {Graph(48, 16, False).edge_count:,} edges.*250,000 edges"):
        run("circuit", "ioi", "--model", tmp_path, "--output", tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("form", ["plain", "semicolons", "title and blank rows", "json lines"])
def test_a_table_gives_its_pairs_however_it_was_saved(tmp_path, form):
    pairs, text = SHIPPED["counting"].pairs(6), io.StringIO()
    header = ["Clean", "CORRUPT", "Right answer", "wrong"]
    rows = [["My pairs"], [], header, *pairs[:2], [], *pairs[2:]] if "title" in form else [header, *pairs]
    csv.writer(text, delimiter=";" if form == "semicolons" else ",").writerows(rows)
    content = "\n".join(json.dumps(pair._asdict()) for pair in pairs) if form == "json lines" else text.getvalue()
    (file := tmp_path / "pairs.txt").write_bytes(content.encode("utf-16" if form == "semicolons" else "utf-8-sig"))
    assert list(given_as(file).pairs) == pairs


def test_a_behaviour_is_a_file_or_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ioi").mkdir()  # where an earlier circuit went
    Path("Mine.TOML.txt").write_bytes(SHIPPED["pronouns"].source.replace("\n", "\r\n").encode("utf-16"))
    assert given_as("IOI") is given_as("ioi") is SHIPPED["ioi"]
    assert given_as("Mine.TOML.txt").pairs(9) == SHIPPED["pronouns"].pairs(9)
    with pytest.raises(DataError, match="“agrement” is no file, and none of the shipped behaviours: agreement, "):
        given_as("agrement")


def test_the_command_writes_a_record_that_verifies_and_reports(tmp_path, monkeypatch):
    real(PYTHIA)
    monkeypatch.chdir(tmp_path)
    said = run("circuit", "copying", "--pairs", 24, "--cuts", 2)
    saved = record.read(folder := Path("copying-circuit"))
    assert " ".join(circuit_words.verdict(saved)) in said and saved.model.revision.startswith("cf967c0")
    share = (np.mean(saved.search.circuit) - np.mean(saved.search.corrupted)) / np.mean(
        np.subtract(saved.search.clean, saved.search.corrupted)
    )
    assert abs(share - 1) <= 0.1 and len(saved.edges) < 400
    rows = list(csv.DictReader((folder / "edges.csv").read_text().splitlines()))
    assert [(row["source"], row["target"], float(row["score"])) for row in rows] == [
        (edge.source, edge.target, edge.score) for edge in saved.edges
    ]
    assert [bool(row["true_effect"]) for row in rows[:3]] == [True, True, False]
    assert ElementTree.parse(folder / "diagram.svg").getroot().tag == "{http://www.w3.org/2000/svg}svg"
    assert f"a new search chose the same {len(rows)} edges" in run("verify", folder)
    run("report", folder, "--output", "page.html")
    assert circuit_words.verdict(saved)[1] in text_of(Path("page.html").read_text())


def test_a_true_effect_is_what_the_plain_pass_gives_for_that_cut():
    """Pythia's last MLP writes only for the logits, so cutting that edge is patching its neurons."""
    model, saved = real(PYTHIA), found()._record
    effects = []
    for clean, corrupted, right, wrong in saved.search.pairs:
        logits = model.trace(clean, change={("neurons", 5): model.trace(corrupted).neurons[5]}).logits[-1]
        effects.append(lead(clean, right, wrong) - logits[model.encode(right)[-1]] + logits[model.encode(wrong)[-1]])
    measured = study.cut(inner(model), saved, record.Edge("mlp 5", "logits", 0, False)).effect
    assert measured == pytest.approx(np.mean(effects), abs=2e-3) and abs(measured) > 0.05


def test_a_changed_or_damaged_record_is_refused(tmp_path):
    folder = found().save(tmp_path / "circuit")
    assert record.read(folder) == found()._record
    files = records.read_record(folder, "circuit")
    (folder / "circuit.json").write_bytes(files["circuit.json"].replace(b"input", b"mlp 1", 1))
    with pytest.raises(ArchiveError, match="was changed after it was saved"):
        record.read(folder)
    for old, new, message in (
        (b'"format_version": 1', b'"format_version": 2', "Upgrade relulab"),
        (b'"input"', b'"<b>"', "is damaged"),
        (b'"without":[', b'"without":[1,', "one lead for each pair"),
    ):
        records.save_record(folder, "circuit", files | {"circuit.json": files["circuit.json"].replace(old, new, 1)})
        with pytest.raises(ArchiveError, match=message):
            record.read(folder)


@pytest.mark.slow
def test_verifying_recomputes_and_does_not_only_hash(tmp_path):
    saved = record.read(FROZEN)
    assert "Verified" in verifying.verify(FROZEN)
    flattered = replace(
        saved,
        edges=(replace(saved.edges[0], score=99.0), *saved.edges[1:]),
        held_out=replace(saved.held_out, circuit=saved.held_out.clean),
        controls=replace(saved.controls, without=saved.held_out.clean),
    )
    leaked = replace(saved, held_out=replace(saved.held_out, pairs=(saved.search.pairs[0], *saved.held_out.pairs[1:])))
    for forged, error, message in (
        (flattered, ArchiveError, "the edges' scores; the logit differences on the held-out pairs; the controls"),
        (leaked, ArchiveError, "among the search's own"),
        (replace(saved, model=replace(saved.model, revision="0" * 40)), ModelError, "Give the same weights"),
    ):
        records.save_record(tmp_path, "circuit", circuit_report.record_files(forged))
        with pytest.raises(error, match=message):
            verifying.verify(tmp_path)


@pytest.mark.slow
def test_a_model_in_a_folder_is_found_again_and_its_path_is_not_saved(tmp_path):
    from relulab.nets.loading import files_of

    real(PYTHIA)
    shutil.copytree(files_of(PYTHIA, may_download=False).weights[0].parent, tmp_path / "models" / "mine")
    run("circuit", "agreement", "--model", tmp_path / "models" / "mine", "--pairs", 8, "--output", tmp_path / "out")
    assert str(tmp_path) not in (tmp_path / "out" / "circuit.json").read_text()
    assert evidence_of(record.read(tmp_path / "out")).verdict == "unclear"  # too few pairs
    assert "Verified" in run("verify", tmp_path / "out")
    (tmp_path / "models").rename(tmp_path / "moved")
    with pytest.raises(ModelError, match="Say where that is now with --model"):
        run("verify", tmp_path / "out")
    assert "Verified" in run("verify", tmp_path / "out", "--model", tmp_path / "moved" / "mine")


def test_the_first_format_still_opens():
    saved = record.read(FROZEN)
    assert (saved.title, len(saved.edges), len(saved.held_out.pairs)) == ("Copying a name", 30, 12)
    assert "Copying a name" in circuit_report.report_page(saved)


def test_a_report_asks_for_nothing_and_keeps_texts_as_text():
    saved, markup = record.shipped(), "<img src=x>"
    pair = saved.example.pair._replace(clean=markup, right=markup)
    tokens = (markup,) * len(saved.example.clean)
    odd = replace(
        saved,
        title=markup,
        about=markup,
        notes=(markup,),
        model=replace(saved.model, name=markup),
        held_out=replace(saved.held_out, pairs=(pair,) * 40),
        example=replace(saved.example, pair=pair, clean=tokens, corrupted=tokens),
    )
    page = circuit_report.report_page(odd)
    assert "&lt;img src=x&gt;" in page and not re.search("<img|<script|https?:", page)


def check_the_indirect_object(circuit):
    strongest = {(edge.source, edge.target): edge.score for edge in circuit.edges[:4]}
    # The figures of an independent trial, on other names.
    expected = {("9.9", "logits"): 6.3, ("input", "mlp 0"): 5.2, ("10.7", "logits"): -4.1, ("9.6", "logits"): 2.5}
    assert strongest == pytest.approx(expected, abs=0.6) and len(circuit.edges) == 200
    evidence = evidence_of(circuit)
    assert abs(evidence.faithfulness.value - 1) < min(0.1, abs(evidence.by_score_alone.value - 1))
    assert evidence.verdict == "holds" and len({edge.source for edge in circuit.edges} & ROLE_OF.keys()) >= 18


def test_the_shipped_circuit_is_gpt2s_for_the_indirect_object():
    check_the_indirect_object(shipped := record.shipped())
    assert all(edge.cut for edge in shipped.edges) and len(ROLE_OF) == 26
    assert (record.SHIPPED_FOLDER / "edges.csv").read_bytes() == record.as_csv(shipped)


@pytest.mark.slow
def test_gpt2_gives_the_shipped_circuit():
    again = relulab.find_circuit(real("openai-community/gpt2"), "ioi", edges=200)._record
    check_the_indirect_object(again)
    assert sum(again.edge(edge.source, edge.target) is not None for edge in record.shipped().edges) >= 180


@pytest.mark.parametrize("width", [circuit_diagram.NARROW, circuit_diagram.WIDE])
@pytest.mark.parametrize("count", [1, 25, 200])
def test_a_diagram_has_whole_paths_that_run_upwards_and_no_box_on_another(count, width):
    edges = record.shipped().edges
    shown = circuit_layout.strongest(edges, count)
    sources, targets = {edge.source for edge in shown}, set(map(circuit_layout.node_of, shown))
    assert shown[:count] == edges[:count] and sources - {"input"} == targets - {"logits"}
    places, height = circuit_layout.layout(shown, width)
    assert all(places[edge.source][1] > places[circuit_layout.node_of(edge)][1] for edge in shown)
    points, box = np.array(list(places.values())), (circuit_layout.BOX_WIDTH, circuit_layout.BOX_HEIGHT)
    assert (np.abs(points[:, None] - points) < box).all(axis=2).sum() == len(points)
    assert (points >= np.divide(box, 2)).all() and (points + np.divide(box, 2) <= (width, height)).all()
    drawn = circuit_diagram.diagram(record.shipped(), count, width=width)
    lines = re.findall(r'<title>.*?: (.)[\d.]+</title><path[^>]*class="rl-(\w+)"[^>]*stroke-width="([\d.]+)"', drawn)
    assert len(lines) == len(shown) and [float(line[2]) for line in lines] == sorted(float(line[2]) for line in lines)
    assert {line[:2] for line in lines if line[0] != "0"} <= {("+", "positive"), ("−", "negative")}


def made_up(draw):
    """The shipped circuit with other measurements, which lie on both sides of every threshold."""
    shipped, count = record.shipped(), draw.choice([6, 12, 40, 40])
    corrupted = draw.normal(-3, 1, count)
    clean = corrupted + draw.normal(6, 1, count)

    def leads(*shares):
        noise = draw.normal(0, draw.choice([0.1, 0.1, 1, 5]), count)
        return tuple(corrupted + draw.choice(shares) * (clean - corrupted) + noise)

    circuit, again = leads(0.5, 0.8, 1, 1, 1, 1.5), draw.choice([0.2, 0.5, 0.9, 0.9])
    side = record.Side(shipped.held_out.pairs[:count], tuple(clean), tuple(corrupted), circuit)
    controls = record.Controls(
        leads(0, 0, 0.25, 0.6), circuit, (leads(0), leads(0, 0, 1)), (record.Size(200, circuit),)
    )
    edges = tuple(replace(edge, found_again=bool(draw.rand() < again)) for edge in shipped.edges)
    return replace(shipped, held_out=side, controls=controls, edges=edges)


def test_every_verdict_is_true_of_the_figures_beside_it():
    def intervals(question):
        shown = re.findall(r"\((\S+) to (\S+)\)", question.figures.replace("−", "-").replace("%", ""))
        return [tuple(map(float, each)) for each in shown]

    def answer(interval, low, high):
        is_inside, is_outside = low <= interval[0] and interval[1] <= high, interval[1] < low or interval[0] > high
        return "yes" if is_inside else "no" if is_outside else "unclear"

    draw, said = np.random.RandomState(0), set()
    for _ in range(150):
        circuit = made_up(draw)
        questions, (headline, reason) = circuit_words.questions(circuit), circuit_words.verdict(circuit)
        (faithful, error), (remains,), (nearer,), (again,) = map(intervals, questions)
        enough = min(answer(faithful, 0.8, 1.2), answer(error, 0, 0.35))  # no, unclear, yes are in the alphabet's order
        answers = [enough, answer(remains, -99, 0.25), answer(nearer, 0.1, 99), answer(again, 50, 100)]
        is_few = len(circuit.held_out.pairs) < 10
        answers = ["unclear"] * 4 if is_few else answers
        assert [each.answer for each in questions] == answers
        is_one_of_several = answers[0] == "yes" and "no" in answers
        is_unclear = headline == "The evidence is unclear."
        claims = {
            "The circuit holds.": set(answers) == {"yes"},
            "The circuit fails.": answers[0] == "no",
            "one of several": is_one_of_several,
            "That is too little": not is_few and faithful[1] < 0.8,
            "That overshoots": not is_few and faithful[0] > 1.2,
            "single pairs are off": answers[0] == "no" and answer(faithful, 0.8, 1.2) != "no",
            "the rest of the model keeps": is_one_of_several and answers[1] == "no",
            "a random circuit does about as well": is_one_of_several and answers[2] == "no",
            "mostly finds other edges": is_one_of_several and answers[3] == "no",
            "needs at least 10": is_few,
            "whether it is enough": is_unclear and not is_few and answers[0] == "unclear",
        }
        assert {claim for claim in claims if claim in f"{headline} {reason}"} == set(filter(claims.get, claims))
        said |= set(filter(claims.get, claims))
    assert said == claims.keys()


def test_an_interval_covers_the_truth_about_as_often_as_it_says():
    draw, shipped, hits = np.random.RandomState(0), record.shipped(), 0
    for _ in range(100):
        corrupted, gaps = draw.normal(-3, 1, 40), draw.normal(6, 2, 40)
        leads = corrupted + gaps, corrupted, corrupted + 0.7 * gaps + draw.normal(0, 1, 40)
        estimate = evidence_of(replace(shipped, held_out=record.Side(shipped.held_out.pairs, *map(tuple, leads))))
        hits += estimate.faithfulness.low < 0.7 < estimate.faithfulness.high
    assert 88 <= hits < 100
