"""Setting homework: the networks, the key and the folder."""

import errno
import os
import re
import shutil
import subprocess

import pytest
from homework_support import CODE_QUESTION, IDS, SITE, lesson_with, put, rows_of
from labs import Reader, lab_of, text_of
from support import ROOT, snapshot

import relulab
from relulab.course import prose, shelf
from relulab.course.answer_key import read_key
from relulab.course.formulas import Setting
from relulab.course.guide import Guided
from relulab.course.lessons import Written
from relulab.course.markup import Markup
from relulab.errors import LessonError
from relulab.kit.numbers import signed
from relulab.site.output import CONTENTS

CLASS_OF_80 = ("homework", "--students", 80, *SITE)


@pytest.mark.slow
def test_each_student_gets_another_network_and_the_lab_gives_the_keys_answers(command, tmp_path):
    assert command(*CLASS_OF_80, "--secret", "s").status == 0
    key = rows_of(tmp_path / "sheets" / "answer-key.csv")
    assert len({(row["q2_score"], row["q1_activation"], row["q5_score"]) for row in key}) == 80
    assert {row["q5_class"] for row in key} == {"spam", "non-spam"}

    lab = lab_of("notebook.py")
    for row in key[::8]:
        sheet = text_of((tmp_path / "sheets" / f"sheet-{int(row['student']):03}.html").read_text(encoding="utf-8"))
        assert row["link"] in sheet and row["q4_cross_entropy_zero"] not in sheet
        reader = Reader(Guided(lab), row["link"].removeprefix("https://example.org/ai/sms/index.html?"))
        assert f"seed {row['seed']}." in reader.text and f"score {signed(float(row['q2_score']))}" in reader.text
        assert f"Neuron {row['neuron']} holds {float(row['q1_activation']):.2f}" in reader.html
        assert f"change class {int(row['q3_changed']):,} " in reader.set(neurons=row["neuron"]).text
        assert f"{float(row['q4_cross_entropy_zero']):.4f}" in reader.text
        assert f"{float(row['q4_cross_entropy_mean']):.4f}" in reader.set(method="mean").text
        assert f"score {signed(float(row['q5_score']))}" in reader.set(neurons=None, message=row["q5_message"]).text


def test_what_cannot_be_done_changes_nothing(command, tmp_path):
    assert command(*CLASS_OF_80, "--students", 3).status == 0
    (tmp_path / "few.md").write_text(lesson_with("seeds: 3\n## q1\nask: ?\nanswer: score"))
    before = snapshot(tmp_path)
    assert "already holds" in command(*CLASS_OF_80, "--lesson", "backpropagation").err
    assert "another secret" in command(*CLASS_OF_80, "--secret", "other").err
    assert "larger --sweep" in command(*CLASS_OF_80, "--lesson", "few.md", "--output", "other").err
    assert "front page" in command(*CLASS_OF_80, "--site", "javascript:alert(1)").err
    assert "either --students" in command("homework", *SITE).err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("end", ["", "sms", "sms/", "sms/index.html?message=a", "circles/"])
def test_a_labs_address_stands_for_its_site(command, end):
    out = command("homework", "--students", 1, "--site", f"https://example.org/ai/{end}", "--output", "sheets").out
    assert "https://example.org/ai/sms/index.html?" in out


@pytest.mark.slow
def test_a_sheet_knows_its_run(command, tmp_path):
    relulab.save_run(relulab.train_run(relulab.Settings(seed=1, sweep=60), offline=True), tmp_path / "other")
    assert command("homework", "other", "--students", 1, *SITE).status == 0
    link = rows_of(tmp_path / "sheets" / "answer-key.csv")[0]["link"]
    reader = Reader(Guided(lab_of("notebook.py")), link.partition("?")[2])
    assert "made from another run" in reader.text and "Download my answers" not in reader.text


@pytest.fixture
def seeds(command, tmp_path):
    def run(output, *options, ids=IDS):
        (tmp_path / "class.csv").write_text("\n".join(["id", *ids]), encoding="utf-8")
        outcome = command("homework", ROOT, "--roster", "class.csv", *SITE, "--output", output, *options)
        assert outcome.status == 0, outcome.err
        return {row["student"].lstrip("'"): row["seed"] for row in rows_of(tmp_path / output / "answer-key.csv")}

    return run


def test_a_secret_decides_the_networks_and_one_is_made_if_none_is_given(seeds, tmp_path):
    assert seeds("a", "--secret", "one") == seeds("b", "--secret", "one") != seeds("c", "--secret", "two")
    made = seeds("d")
    assert made != seeds("e")
    secret = rows_of(tmp_path / "d" / "answer-key.csv")[0]["secret"].removeprefix("secret:")
    assert len(secret) == 32 and seeds("f", "--secret", secret) == made
    assert not [path for path in (tmp_path / "d").glob("*.html") if secret in path.read_text(encoding="utf-8")]


def test_running_again_keeps_every_network_in_any_order_and_adds_late_students(seeds, tmp_path):
    ids = [f"s{number}" for number in range(40)]
    first, sheet = seeds("sheets", ids=ids), (tmp_path / "sheets" / "sheet-007.html").read_bytes()
    second = seeds("sheets", ids=["late1", *(each.upper() for each in ids[:0:-1]), "late2"])  # and s0 has left
    assert list(second.items())[:40] == list(first.items()) and list(second)[40:] == ["late1", "late2"]
    assert len(set(second.values())) == 42 and (tmp_path / "sheets" / "sheet-007.html").read_bytes() == sheet
    assert [path.name for path in (tmp_path / "sheets").glob("*.csv")] == ["answer-key.csv"]


def test_a_corrected_key_is_kept_and_another_class_is_refused(seeds, command, tmp_path):
    seeds("sheets")
    key = tmp_path / "sheets" / "answer-key.csv"
    key.write_bytes(corrected := key.read_bytes().replace(b"number:0.02", b"number:0.5"))
    assert "other ids" in command("homework", ROOT, "--students", 2, *SITE).err
    seeds("sheets", ids=[*IDS, "late9"])
    assert not key.with_name("answer-key-earlier-1.csv").exists() and key.read_bytes().startswith(corrected)
    key.write_bytes(noted := key.read_bytes().replace(b"gradebook", b"gradebook,my notes"))
    seeds("sheets", ids=IDS)
    assert key.with_name("answer-key-earlier-1.csv").read_bytes() == noted


@pytest.mark.parametrize("lesson", ["neuron", "backpropagation"])
def test_a_released_key_keeps_its_networks_and_a_secret_gives_them_again(seeds, tmp_path, lesson):
    shutil.unpack_archive(ROOT / "tests" / "frozen" / "homework_1_2.zip", tmp_path)
    released = {row["student"]: row["seed"] for row in rows_of(tmp_path / lesson / "answer-key.csv")}
    before = read_key(tmp_path / lesson / "answer-key.csv").entries
    now = seeds(lesson, "--lesson", lesson, ids=["late1", *reversed(released)])
    *after, late = read_key(tmp_path / lesson / "answer-key.csv").entries
    assert [each.answers for each in after] == [each.answers for each in before]
    assert list(late.answers) == list(before[0].answers)
    assert now.pop("late1") not in released.values() and now == released
    if lesson == "backpropagation":
        assert seeds("afresh", "--lesson", lesson, "--secret", "a long phrase", ids=list(released)) == released


@pytest.mark.parametrize(
    "arguments",
    [
        ("homework", ROOT, "--students", 1, *SITE, "--output", "public/week/1"),
        ("handouts", ROOT, "--lesson", "1", "--output", "public/print"),
        ("mark", "sheets", "--key", "sheets/answer-key.csv", "--output", "public/marks.csv"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_answers_are_never_written_into_a_built_site(seeds, command, tmp_path, arguments):
    seeds("sheets")
    (tmp_path / "public").mkdir()
    (tmp_path / "public" / CONTENTS).touch()
    assert "built site" in command(*arguments).err and len(list((tmp_path / "public").iterdir())) == 1


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_passes_over_the_folder_whatever_its_name(seeds, tmp_path):
    seeds("week one")
    subprocess.run(["git", "init", "-q"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], text=True) == "?? class.csv\n"


def test_a_full_disk_leaves_no_cut_exercise(command, monkeypatch, tmp_path):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        assert "No space" in command("exercises", "work").err
    assert not list((tmp_path / "work").iterdir())
    (tmp_path / "work" / "exercise_neuron.py").touch()
    (tmp_path / "work" / "exercise_score.py").write_text("mine")
    assert command("exercises", "work").status == 0
    assert "app.run()" in (tmp_path / "work" / "exercise_neuron.py").read_text(encoding="utf-8")
    assert (tmp_path / "work" / "exercise_score.py").read_text() == "mine"


SQUARES = "let a0: 99\n" + "".join(f"let a{at + 1}: a{at} * a{at}\n" for at in range(30))


@pytest.mark.parametrize(
    ("homework", "cause"),
    [
        ("seeds: 0\n## q1\nask: ?\nanswer: score", "whole number from 1"),
        ("seeds: 1e99\n## q1\nask: ?\nanswer: score", "whole number from 1"),
        ('seeds: "many"\n## q1\nask: ?\nanswer: score', "whole number from 1"),
        (f"{SQUARES}## q1\nask: ?\nanswer: a30", "larger than the limit"),
        (f"## q1\nask: ?\nanswer: {'-' * 100_000}1", "limit"),
        (f"## q1\nask: ?\nanswer: {'-' * 990}1", "too deeply|no formula"),
        (f"## q1\nask: {'{1} ' * 3000}\nanswer: spam", "limit|add quotes"),
        ("## q1\nask: ?\nanswer: 1e308 * 10", "gives inf"),
        ("## q1\nask: ?\nanswer: spam", 'add quotes: "spam"'),
        ("## q1\nask: ?\nanswer: non-spam", 'add quotes: "non-spam"'),
        ("## q1\nask: ?\nanswer: it rises", 'add quotes: "it rises"'),
        ('## q1\nask: ?\nanswer: "non-spam"', "Add “choices:”"),
    ],
    ids=range(12),
)
def test_a_faulty_lesson_gets_one_short_line(command, tmp_path, homework, cause):
    (tmp_path / "mine.md").write_text(lesson_with(homework), encoding="utf-8")
    outcome = command("homework", "--lesson", "mine.md", "--students", 1, *SITE)
    assert outcome.status and any(each in outcome.err for each in cause.split("|")), outcome.err
    assert "mine.md, line" in outcome.err and len(outcome.err) < 400 and not (tmp_path / "sheets").exists()


@pytest.fixture
def setting():
    return Setting(shelf.find("backpropagation").lab.made(), "step=0&updates=1")


def test_the_functions_of_a_formula(setting):
    def value(text):
        return setting.value(Written(text, "here"))

    assert value("sigmoid(score)") == pytest.approx(value("probability")) == value("1 / (1 + exp(-score))")
    assert (value("sigmoid(-1000)"), value("sqrt(9)"), value("log(exp(2))")) == (0, 3, 2)
    assert {value(f'pick({seed}, "a", "b", "c")') for seed in range(30)} == set("abc")
    with pytest.raises(LessonError, match="cannot be worked out"):
        value("log(0)")


def test_braces_in_maths_and_stray_braces_stay_as_they_are(setting):
    asked = Markup().block(Written(r"$\frac{a}{b}$ is {1/8:3}, for $5 or {2} $", ""), has_formulas=True)
    assert "<mfrac>" in asked.html and prose.filled(asked, setting).endswith(" is 0.125, for $5 or 2 $</p>")
    for text in ("{" * 600_000, "{a" * 300_000, "$a " * 200_000):  # at the square of their length, these take hours
        assert setting.filled(Written(text, "")) == text


def test_a_lecturers_lesson_is_printed_and_its_exercises_go_out_without_its_homework(command, tmp_path):
    step = "## Means\n- one $\\frac{a}{b}$\n- two\n\n![A dot](art/dot.png)\n\n```\n# no step\n```\n"
    text = lesson_with("## q1\nask: Is $\\sqrt{x}$ like {1/4}?\nanswer: 7771")
    exercise = CODE_QUESTION.replace("## q_mean", f"{step}\nexercise: row_means")
    (tmp_path / "mine.md").write_text(text.replace("## Look\nLook.", exercise))
    put(tmp_path, {"art/dot.png": b"dot"})
    assert command("handouts", "--lesson", "mine.md", "--output", "print").status == 0
    printed = (tmp_path / "print" / "mine.html").read_text(encoding="utf-8").partition("<body>")[2]
    for part in ("<li>two</li>", "<mfrac>", 'src="data:image/png;base64,ZG90"', "# no step</pre>", "def row_means"):
        assert part in printed
    assert "table.sum" not in printed and "table.sum" in (tmp_path / "print" / "mine-answers.html").read_text("utf-8")
    assert command("homework", "--lesson", "mine.md", "--students", 2, *SITE).status == 0
    assert re.search(r"<msqrt>.*like 0\.25", (tmp_path / "sheets" / "sheet-002.html").read_text(encoding="utf-8"))

    assert command("exercises", "work", "--lesson", "mine.md").status == 0
    assert (tmp_path / "work" / "exercise_row_means.py").exists()
    assert "7771" not in (tmp_path / "work" / "mine.md").read_text()
    assert relulab.check_exercise("row_means", lambda table: table.mean(1), lesson="work/mine.md").passed


def test_a_released_lesson_still_sets_its_homework(command, tmp_path):
    lesson = ROOT / "tests" / "frozen" / "lesson_1_2.md"
    assert command("homework", ROOT, "--lesson", lesson, "--students", 1, *SITE).status == 0
    assert rows_of(tmp_path / "sheets" / "answer-key.csv")[0]["marking"] == "q1_score=number:0.02 q2_why=free"
