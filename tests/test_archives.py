"""Verifying."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ACTIVATIONS, INTERPRETATION, RESULTS, forging, read_json, ticket_rows, write_csv

import relulab
from relulab import RelulabError, Settings
from relulab.text import limits
from relulab.text.results import format1, sizing

SWEEP = "fixed_split_initialization_sweep"


def edit(files, name, path, change):
    *parents, last = path
    holder = functools.reduce(lambda node, key: node[key], parents, files[name])
    holder[last] = change(holder[last])


@pytest.mark.parametrize(
    ("name", "path", "change", "complaint"),
    [
        (ACTIVATIONS, ["records", 7, "activations", 1], lambda x: x + 0.001, r"records\[7\].activations\[1\]"),
        (ACTIVATIONS, ["records", 7, "message"], lambda text: text + ".", r"records\[7\].message"),
        (ACTIVATIONS, ["records", 7, "label"], lambda label: 1 - label, r"records\[7\].label"),
        (ACTIVATIONS, ["records", 7, "counts"], lambda _: None, r"records\[7\].counts"),
        (ACTIVATIONS, ["records"], lambda rows: rows[:-1], "1,030 held-out"),
        (RESULTS, ["held_out", "mcc"], lambda x: x + 0.01, "held_out.mcc"),
        (RESULTS, ["held_out", "accuracy"], str, "held_out.accuracy"),
        (RESULTS, ["parameters", "W.weight"], lambda rows: rows[:1], "parameters"),
        (RESULTS, ["settings", "epochs"], lambda _: 0, "epochs"),
        (INTERPRETATION, [SWEEP, 8, "held_out", "cross_entropy"], lambda x: x + 0.01, rf"{SWEEP}\[8\].held_out"),
        (INTERPRETATION, [SWEEP, 8, "parameters", "V.bias", 0], lambda x: x + 0.1, rf"{SWEEP}\[8\]"),
        (INTERPRETATION, [SWEEP], lambda rows: rows[:-1], SWEEP),
        (INTERPRETATION, ["ablations", 0, "predictions_changed"], lambda x: x - 1, r"ablations\[0\]"),
    ],
)
def test_an_edit_is_caught_even_with_fresh_hashes(shipped_copy, name, path, change, complaint):
    with forging(shipped_copy) as files:
        edit(files, name, path, change)
    with pytest.raises(RelulabError, match=f"^{name}.*{complaint}"):
        relulab.verify_run(shipped_copy)


def test_verifying_does_not_rest_on_assert(shipped_copy):
    with forging(shipped_copy) as files:
        files[ACTIVATIONS]["records"][0]["logit"] += 1
    done = subprocess.run(
        [sys.executable, "-O", "-m", "relulab", "verify", shipped_copy], capture_output=True, text=True
    )
    assert done.returncode == 1 and "records[0].logit" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (None, "is missing"),
        (lambda content: content[:2000], "is truncated"),
        (lambda content: b"", "is truncated"),
        (lambda content: content.replace(b'"format_version": 1', b'"format_version": 9'), "Upgrade relulab"),
        (lambda content: content.replace(b"\n", b"\r\n"), "line ends"),
        (lambda content: content + b" ", "was changed"),
        (lambda content: b"<html>", "is damaged"),
    ],
)
@pytest.mark.parametrize("name", [RESULTS, ACTIVATIONS])
def test_each_kind_of_damage_has_its_own_message(shipped_copy, name, damage, complaint):
    path = shipped_copy / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(RelulabError, match=f"^{name} .*{complaint}"):
        relulab.verify_run(shipped_copy)


def test_files_from_two_runs(shipped_copy, small_run, tmp_path):
    relulab.save_run(small_run, tmp_path)
    (tmp_path / ACTIVATIONS).replace(shipped_copy / ACTIVATIONS)
    with pytest.raises(RelulabError, match="two different runs"):
        relulab.verify_run(shipped_copy)


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*path, key))
    else:
        yield path, node


def test_the_rounding_of_another_cpu_verifies(shipped_copy):
    with forging(shipped_copy) as files:
        for name, content in files.items():
            for number, (path, value) in enumerate(list(leaves(content))):
                if type(value) is float and not {"settings", "counts", "parameters"} & set(path):
                    edit(files, name, path, lambda x, number=number: x + (-1) ** number * 2e-6)
    assert relulab.load_run(shipped_copy).held_out.true_positives == 25


def test_a_change_to_any_kind_of_number_is_caught(small_run, tmp_path):
    relulab.save_run(small_run, tmp_path / "original")
    fields = {}
    for name in (RESULTS, ACTIVATIONS, INTERPRETATION):
        for path, value in leaves(read_json(tmp_path / "original" / name)):
            if type(value) in (int, float):
                fields[name, *(key for key in path if isinstance(key, str))] = name, path
    # A sweep row's incoming weights are training's word: a silent neuron's may be anything.
    checked = [
        (name, path)
        for name, path in fields.values()
        if not (path[0] == SWEEP and path[3:4] in [("W.weight",), ("W.bias",), ("V.weight",)])
    ]
    assert len(checked) > 70
    for number, (name, path) in enumerate(checked):
        relulab.save_run(small_run, folder := tmp_path / str(number))
        with forging(folder) as files:
            edit(files, name, path, lambda x: x + (1 if type(x) is int else 0.01))
        with pytest.raises(RelulabError):
            relulab.verify_run(folder)


@given(st.data())
def test_a_change_to_any_number_of_any_record_is_caught(small_run, data):
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(small_run, folder)
        with forging(Path(folder)) as files:
            paths = [path for path, value in leaves(files[ACTIVATIONS]) if type(value) is float]
            shift = data.draw(st.floats(1e-3, 1e3)) * data.draw(st.sampled_from([-1, 1]))
            edit(files, ACTIVATIONS, data.draw(st.sampled_from(paths)), lambda x: x + shift)
        with pytest.raises(RelulabError):
            relulab.verify_run(folder)


@hypothesis.settings(max_examples=120)
@given(st.sampled_from([RESULTS, ACTIVATIONS, INTERPRETATION]), st.data())
def test_a_damaged_archive_gives_one_of_our_errors_or_is_harmless(small_run, name, data):
    junk = st.sampled_from([None, -1, 0, 10**30, 1e300, "", "x y", [], [[]], {}, True])
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(small_run, folder)
        if data.draw(st.booleans()):
            with forging(Path(folder)) as files:
                path, _ = data.draw(st.sampled_from(list(leaves(files[name]))))
                edit(files, name, path[: data.draw(st.integers(1, len(path)))], lambda _: data.draw(junk))
        else:
            content = Path(folder, name).read_bytes()
            at = data.draw(st.integers(0, len(content)))
            Path(folder, name).write_bytes(content[:at] + data.draw(st.binary(max_size=3)) + content[at + 2 :])
        try:
            assert relulab.load_run(folder).held_out.correct == small_run.held_out.correct
        except RelulabError as error:
            assert ".json" in str(error)


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('\n\r"\x00\x85\u2028,\\')), max_size=5))
def test_any_text_survives_saving_and_loading(texts):
    rows = [*ticket_rows(15), *(("urgent", f"{number}: {text}") for number, text in enumerate(texts))]
    with tempfile.TemporaryDirectory() as folder:
        data = write_csv(Path(folder, "in.csv"), [("label", "text"), *rows])
        relulab.save_run(relulab.train_run(Settings(data=data, positive_label=["urgent"], epochs=1, sweep=0)), folder)
        records = relulab.load_run(folder).archives.activations.records
        assert sorted(row.message for row in records) == sorted(text for _, text in rows)
        lines = Path(folder, ACTIVATIONS).read_text(encoding="utf-8").splitlines()
        assert sum(line.startswith('{"split"') and line.rstrip(",").endswith("}") for line in lines) == len(rows)


@given(
    st.fixed_dictionaries(
        {"epochs": st.integers(1, 3), "sweep": st.integers(0, 40)},
        optional={
            "seed": st.integers(0, 2**32 - 1),
            "top_words": st.integers(1, 300),
            "tokenizer": st.just("shapes"),
            "hidden": st.integers(1, 9),
            "learning_rate": st.floats(1e-6, 10),
            "batch_size": st.integers(5, 500),
            "test_fraction": st.floats(0.05, 0.9),
            "keep_duplicates": st.just(True),
        },
    )
)
def test_any_valid_settings_give_a_run_that_verifies_and_can_be_shown(tickets, fields):
    from relulab.text.views import report, terminal

    run = relulab.train_run(Settings(data=tickets, positive_label=["urgent"], **fields))
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(run, folder)
        loaded = relulab.load_run(folder)
    assert loaded.held_out == run.held_out
    assert "spam" not in "".join(terminal.summary(loaded.archives)) + report.report_page(loaded).split("</style>")[-1]


def test_a_very_large_model_keeps_a_spread_of_epochs():
    assert format1.kept_epochs(40, 3, 2) == list(range(41))
    assert format1.kept_epochs(40, 3000, 128) == [0, 8, 16, 24, 32, 40]
    assert format1.kept_epochs(40, 20_000, 256) == [0, 40]


def test_verifying_ignores_todays_limits_and_speed_heuristics(shipped_copy, monkeypatch):
    for name in ("MESSAGES_TIMES_NEURONS", "SEEDS_TIMES_PARAMETERS", "BATCH_TIMES_WORDS"):
        monkeypatch.setattr(limits, name, 1)
    monkeypatch.setattr("relulab.reader.limits.ROWS", 1)
    monkeypatch.setattr(sizing, "_QUICK_SWEEP_COST", 1)
    assert len(relulab.load_run(shipped_copy).census.seeds) == 1000


@pytest.mark.parametrize("also_forget_the_word_rule", [False, True])
def test_swapped_class_names_are_caught(small_run, tmp_path, also_forget_the_word_rule):
    relulab.save_run(small_run, tmp_path)
    with forging(tmp_path) as files:
        files[RESULTS]["dataset"]["class_names"].reverse()
        if also_forget_the_word_rule:
            del files[RESULTS]["word_rule"]
    with pytest.raises(RelulabError, match="class_names"):
        relulab.verify_run(tmp_path)


def test_another_unicode_version_is_named_only_when_the_counts_differ(tmp_path):
    rows = [(label, f"{text} é{at % 2}") for at, (label, text) in enumerate(ticket_rows(30))]
    settings = Settings(data=write_csv(tmp_path / "in.csv", rows), positive_label=["urgent"], words=["é1"], epochs=1)
    relulab.save_run(relulab.train_run(settings), tmp_path)
    with forging(tmp_path) as files:
        files[RESULTS]["unicode_version"] = "9.0.0"
    relulab.verify_run(tmp_path)
    with forging(tmp_path) as files:
        files[ACTIVATIONS]["records"][0]["counts"][0] += 1
    with pytest.raises(RelulabError, match=r"counts.*Unicode 9\.0\.0"):
        relulab.verify_run(tmp_path)
