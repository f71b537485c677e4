import json
import shlex
import subprocess
import sys

import pandas
import pytest
from pytest import approx
from support import RESULTS, ROOT, read_json, snapshot, write_csv, write_tickets

import relulab
from relulab.text.settings import command_line

QUICK = ("--epochs", 1, "--sweep", 2)


def test_training_prints_a_summary_and_gives_the_same_bytes_twice(command, tmp_path):
    first = command("train", *QUICK, "--output-dir", "a", "--output", "copy.json")
    command("train", *QUICK, "--output-dir", "b")
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert (tmp_path / "copy.json").read_bytes() == (tmp_path / "a" / RESULTS).read_bytes()
    for part in (
        "always non-spam: 87.58%",
        "spam precision",
        "spam recall",
        "MCC",
        "all-zero inputs  996",
        "Next: relulab open a",
    ):
        assert part in first.out
    assert "moved to a/runs/epochs1-seed42-" in command("train", *QUICK, "--seed", 1, "--output-dir", "a").out.replace(
        "\\", "/"
    )
    assert command("verify", "a").out.startswith("Verified")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--epochs 0", "--epochs"),
        ("--epochs many", "--epochs"),
        ("--seed -1", "--seed"),
        ("--sweep 200001", "200,000"),
        ("--sweep 100000 --hidden 200", "limit"),
        ("--hidden 257", "256"),
        ("--top-words 20001", "20,000"),
        ("--learning-rate nan", "--learning-rate"),
        ("--learning-rate 1e30 --epochs 2", "diverged"),
        ("--test-fraction 1", "--test-fraction"),
        ("--test-fraction 0.0001", "Too few rows"),
        ("--words 'call now'", "'call', 'now'"),
        ("--words Free,free", "twice"),
        ("--words ''", "--words"),
        ("--words a --top-words 3", "only one"),
        ("--text-column a", "--data"),
        ("--data absent.csv", "absent.csv"),
        ("--output-dir run/example-results.json/inside", "cannot be written"),
        ("--output run/interpretability-results.json", "another name"),
        ("--unknown", "--unknown"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(command, shipped_copy, tmp_path, arguments, complaint):
    before = snapshot(tmp_path)
    outcome = command("train", "--output-dir", shipped_copy, *shlex.split(arguments))
    assert outcome.status != 0 and complaint in outcome.err and outcome.err.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "arguments", [["-m", "relulab", "show"], ["-m", "relulab", "--help"], ["train_sms.py", "--help"]]
)
def test_help_and_show_do_not_import_torch(arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout and "relulab.cli" in done.stderr and " torch" not in done.stderr


def test_show_and_explain(command, shipped_copy):
    assert json.loads(command("show", shipped_copy, "--json").out) == read_json(shipped_copy / RESULTS)
    explained = command("explain", "Claim your prize")
    assert "claim 1, prize 1, meeting 0" in explained.out and "+15.05" in explained.out and "shipped" in explained.err
    (values,) = json.loads(command("explain", "prize meeting", "--run", shipped_copy, "--json").out)
    assert (values["counts"], values["logit"]) == ([0, 1, 1], approx(2.28, abs=0.005))
    assert "no run in" in command("verify", "elsewhere").err


def test_control_characters_cannot_reach_the_terminal(command, tmp_path):
    alarm = "\x1b]0;title\x07\x9b2J\u202e"
    rows = [(f"{alarm}label", "text"), *((alarm if at % 2 else "calm", f"{alarm} message {at}") for at in range(20))]
    data = write_csv(tmp_path / "in.csv", rows)
    outcomes = [
        command("train", "--data", data),
        command("train", *QUICK, "--data", data, "--positive-label", alarm, "--tokenizer", "shapes", "--top-words", 9),
        command("show"),
        command("show", "--json"),
        command("explain", alarm),
    ]
    assert [outcome.status for outcome in outcomes] == [1, 0, 0, 0, 0]
    assert not set("\x1b\x07\x9b\u202e") & set("".join(outcome.out + outcome.err for outcome in outcomes))


def test_a_users_file_keeps_its_class_names_and_its_folder_stays_private(command, tickets, tmp_path):
    outcome = command("train", *QUICK, "--data", tickets, "--positive-label", "URGENT", "--words", "Outage, zebra")
    assert "urgent recall" in outcome.out and "spam" not in outcome.out
    assert "hold your messages" in outcome.out and "no training message contains 'zebra'" in outcome.out
    assert not any(tickets.parent.name.encode() in content for content in snapshot(tmp_path).values())


def test_words_that_hardly_occur_get_advice(command, tickets, tmp_path):
    assert "hardly occur" in command("train", *QUICK, "--data", tickets, "--positive-label", "urgent").out
    unspaced = write_csv(tmp_path / "in.csv", [(at % 2, "今天天气很好" + "吗" * at) for at in range(20)])
    assert "--tokenizer shapes" in command("train", *QUICK, "--data", unspaced, "--top-words", 5).out


def test_top_words_never_see_held_out_messages(command, tickets, tmp_path):
    test = write_csv(
        tmp_path / "test.csv",
        [("urgent" if at % 2 else "routine", f"{'giveaway' * (at % 2)} x{at}") for at in range(40)],
    )
    command("train", *QUICK, "--data", tickets, "--test-data", test, "--positive-label", "urgent", "--top-words", 500)
    vocabulary = read_json(tmp_path / RESULTS)["vocabulary"]
    assert "outage" in vocabulary and "giveaway" not in vocabulary


def test_the_full_preset_is_a_real_filter_and_its_printed_command_repeats_it(command, full_run, tmp_path):
    assert "sweep shrinks" in command("train", "--preset", "full", "--output-dir", "preset").out
    command(*shlex.split(command_line(full_run.settings))[1:], "--output-dir", "flags")
    assert snapshot(tmp_path / "preset") == snapshot(tmp_path / "flags")
    assert relulab.load_run(tmp_path / "preset").held_out.mcc > 0.9


def test_exported_messages_stay_text_in_a_spreadsheet(command, tmp_path):
    formulas = ["=1+1", "+44 call", "-2+3", "@SUM(A1)", " =A1"]
    data = write_tickets(tmp_path / "in.csv", extra=[("=urgent", text) for text in formulas])
    command("train", *QUICK, "--data", data, "--positive-label", "=urgent")
    assert command("export", "--records", "records.csv", "--sweep", "sweep.csv").status == 0
    records, sweep = pandas.read_csv(tmp_path / "records.csv"), pandas.read_csv(tmp_path / "sweep.csv")
    assert {f"'{text}" for text in formulas} <= set(records.message) and "'=urgent" in set(records["class"])
    run = relulab.load_run(tmp_path)
    assert list(records.logit) == approx([row.logit for row in run.archives.activations.records])
    assert list(sweep.initialization_seed) == [0, 1, 42]
    assert list(sweep.W_weight_1_prize) == approx(run.census.models.read[:, 1, 1].tolist())


def test_no_output_replaces_the_users_data(command, tmp_path):
    before = write_tickets(tmp_path / "mine.csv").read_bytes()
    train = ("train", *QUICK, "--data", "mine.csv", "--positive-label", "urgent")
    assert command(*train).status == 0
    for arguments in ((*train, "--output"), ("export", "--records"), ("report", "--output")):
        assert "another name" in command(*arguments, "mine.csv").err
    assert (tmp_path / "mine.csv").read_bytes() == before
