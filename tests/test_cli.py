import io
import json
import os
import shlex
import subprocess
import sys
import types

import click
import pandas
import pytest
from pytest import approx
from support import INTERPRETATION, RESULTS, forging, read_json, snapshot, write_csv, write_tickets

import relulab
from relulab import cli
from relulab.kit import shell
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
        "logistic regression on the same counts gets 928",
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
        ("--top-words 47 --sweep 200000", "at most 121,212"),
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
        ("--class-names a,b", "--data"),
        ("--data a.csv --class-names a", "two different names"),
        ("--data a.csv --encoding rot13", "not a known encoding"),
        ("--unknown", "--unknown"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(command, shipped_copy, tmp_path, arguments, complaint):
    before = snapshot(tmp_path)
    outcome = command("train", "--output-dir", shipped_copy, *shlex.split(arguments))
    assert outcome.status != 0 and complaint in outcome.err and outcome.err.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("line", ["--help", "show", "verify", "explain a", "report", "export --records r", "predict -"])
def test_only_training_imports_torch(line, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "relulab", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, input="claim", capture_output=True, text=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert done.returncode == 0 and done.stdout and "relulab.cli" in imported
    assert not imported & {"torch", "sklearn", "scipy", *(() if line == "report" else ["matplotlib"])}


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
    assert list(sweep.W_weight_1_prize) == approx(run.census.networks.read[:, 1, 1].tolist())


def test_no_output_replaces_the_users_data_by_any_route(command, tmp_path):
    write_tickets(tmp_path / "mine.csv"), write_tickets(tmp_path / "later.csv", seed=1)
    (tmp_path / "latest.csv").symlink_to("mine.csv")
    (tmp_path / "next.csv").symlink_to("later.csv")
    os.link(tmp_path / "mine.csv", tmp_path / "twin.csv")
    train = ("train", *QUICK, "--data", "latest.csv", "--test-data", "next.csv", "--positive-label", "urgent")
    assert command(*train).status == 0
    (tmp_path / "to-run.csv").symlink_to(INTERPRETATION)
    before = snapshot(tmp_path)
    writers = [
        (*train, "--output"),
        ("export", "--records"),
        ("report", "--output"),
        ("predict", "mine.csv", "--output"),
    ]
    for arguments in writers:
        for name in ("mine.csv", "./x/../mine.csv", "latest.csv", "twin.csv", "later.csv", "to-run.csv"):
            assert "another name" in command(*arguments, name).err, (arguments, name)
    assert "same file" in command("export", "--records", "a.csv", "--sweep", "x/../a.csv").err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("arguments", [("export", "--records"), ("report", "--output")])
def test_an_output_keeps_its_permissions_and_its_link(command, tmp_path, arguments):
    (private := tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to(private)
    assert command(*arguments, "link").status == 0
    assert (tmp_path / "link").is_symlink() and private.stat().st_size and private.stat().st_mode & 0o777 == 0o600


def test_a_tilde_is_the_home_folder(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    command("train", *QUICK, "--output-dir=~/x")
    assert (tmp_path / "home" / "x" / RESULTS).exists() and not (tmp_path / "~").exists()
    command("train", *QUICK, "--output-dir", "~draft")
    assert (tmp_path / "~draft" / RESULTS).exists() and command("verify", "~draft").status == 0


def test_predict_spares_a_file_that_is_redirected_in_or_out(tmp_path):
    data, log = write_csv(tmp_path / "in.csv", [("text",), ("claim",)]), tmp_path / "log"
    before, predict = data.read_bytes(), [sys.executable, "-m", "relulab", "predict", "-", "--output"]
    log.write_text("earlier\n")
    with data.open() as source, log.open("a") as out:
        assert subprocess.run([*predict, data], stdin=source, cwd=tmp_path, capture_output=True).returncode == 1
        subprocess.run([*predict, "/dev/stdout"], stdin=source, stdout=out, cwd=tmp_path, check=True)
    assert data.read_bytes() == before and [line[:7] for line in log.read_text().splitlines()] == [
        "earlier",
        '"messag',
        '"claim"',
    ]


def test_a_file_name_that_is_not_utf8(command, tmp_path):
    data = write_tickets(tmp_path / os.fsdecode(b"caf\xe9.csv"))
    assert command("train", *QUICK, "--data", data, "--positive-label", "urgent", "--output-dir", data.stem).status == 0
    assert "caf?.csv" in command("show", data.stem).out and command("verify", data.stem).status == 0


def test_show_names_a_sweep_row_with_no_roles(command, shipped_copy):
    with forging(shipped_copy) as files:
        files[INTERPRETATION]["fixed_split_initialization_sweep"][3]["neuron_roles"] = []
    assert "sweep[3]" in command("show", shipped_copy).err


def test_on_windows_a_message_is_not_expanded_and_commands_get_double_quotes(command, tmp_path, monkeypatch):
    (tmp_path / "prize").touch()
    windows = types.SimpleNamespace(**vars(os) | {"name": "nt"})
    monkeypatch.setattr(click.core, "os", windows)
    assert json.loads(command("explain", "$HOME", "pri*", "--json").out)[1]["message"] == "pri*"
    monkeypatch.setattr(shell, "sys", types.SimpleNamespace(platform="win32"))
    assert shell.join(["open", "C:\\my runs\\", "C:\\a", "a&b", "it's"]) == 'open "C:\\my runs\\\\" C:\\a "a&b" "it\'s"'


@pytest.mark.parametrize(
    ("flags", "has_token", "warns"),
    [((), True, False), (("--headless",), True, False), (("--token",), True, False), (("--no-token",), False, True)],
)
def test_open_keeps_other_accounts_out_or_warns(command, small_run, monkeypatch, flags, has_token, warns):
    served = []
    monkeypatch.setattr(cli.opening, "_serve", lambda _, options, __: served.extend(options))
    relulab.save_run(small_run, "runs/mine")
    assert ("any account" in command("open", *flags).err) == warns and ("--token" in served) == has_token


def test_explain_gives_word_credit_and_the_flip_and_points_a_file_to_predict(command, tmp_path):
    (values,) = json.loads(command("explain", "claim claim the prize", "--json").out)
    assert values["word_credit"] == approx({"claim": 16.945, "prize": 8.272}, abs=2e-3)
    assert values["flip"]["remove"] | {"logit": 0} == {
        "words": ["claim", "claim", "prize"],
        "message": "the",
        "logit": 0,
        "smallest": True,
    }
    (tmp_path / "new.txt").touch()
    assert "relulab predict new.txt" in command("explain", "new.txt").err


def test_predict_writes_a_row_for_every_row_in_order(command, shipped, tmp_path, monkeypatch):
    texts = ["Claim, your prize", "see you", "", "see you", "=claim", "two\nlines meeting"]
    labels = ["spam", "ham", "ham", "spam", "", "ham"]
    write_csv(tmp_path / "new.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    outcome = command("predict", "new.csv", "--output", "out.csv")
    table = pandas.read_csv(tmp_path / "out.csv", keep_default_na=False)
    expected = relulab.trace(shipped.model, texts)
    assert list(table) == ["message", "logit", "probability", "predicted"] and "4/5" in outcome.out
    assert list(table.message) == [text.replace("=", "'=") for text in texts]
    assert list(table.logit) == approx(expected.logit.tolist(), abs=1e-5)
    assert list(table.probability) == approx(expected.probability.tolist(), abs=1e-6)
    assert list(table.predicted) == ["spam", "non-spam", "non-spam", "non-spam", "spam", "non-spam"]

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"well, claim it\nhello there\n")))
    piped = pandas.read_csv(io.StringIO(command("predict", "-").out))
    assert (list(piped.message), list(piped.predicted)) == (["well, claim it", "hello there"], ["spam", "non-spam"])


def test_class_names_name_a_file_of_zeros_and_ones(command, tmp_path):
    data = write_csv(tmp_path / "in.csv", [(at % 2, f"{'fine' if at % 2 else 'dull'} film {at}") for at in range(30)])
    assert "good recall" in command("train", *QUICK, "--data", data, "--class-names", "bad,good", "--words", "fine").out
    assert command("verify").status == 0 and "30 messages" in command("predict", data).err
