import csv
import io
import re
import shutil
from decimal import Decimal

import pytest
from homework_support import BLACKBOARD, CANVAS, IDS, KEY, MOODLE, SITE, file_of, lesson_with, put, rows_of
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, snapshot

from relulab.course import typed
from relulab.course.answer_key import Answer

ROSTER = "\n".join(["id", *IDS])


@pytest.fixture
def key_for(command, tmp_path):
    def run(homework=None, roster=ROSTER):
        (tmp_path / "class.csv").write_text(roster, encoding="utf-8")
        (tmp_path / "mine.md").write_text(lesson_with(homework), encoding="utf-8")
        lesson = "mine.md" if homework else "neuron"
        outcome = command("homework", ROOT, "--lesson", lesson, "--roster", "class.csv", "--secret", "s", *SITE)
        assert outcome.status == 0, outcome.err
        return rows_of(tmp_path / "sheets" / "answer-key.csv")

    return run


@pytest.fixture
def marks_for(command, tmp_path):
    def run(files, *options):
        put(tmp_path / "in", files)
        outcome = command("mark", "in", *KEY, *options)
        assert outcome.status == 0, outcome.err
        return rows_of(tmp_path / "marks.csv"), outcome.err

    return run


@pytest.mark.parametrize("lesson", ["neuron", "backpropagation"])
def test_a_released_key_and_its_files_give_the_released_marks(command, tmp_path, lesson):
    shutil.unpack_archive(ROOT / "tests" / "frozen" / "homework_1_2.zip", tmp_path)
    assert command("mark", f"{lesson}/in", "--key", f"{lesson}/answer-key.csv").status == 0
    assert (tmp_path / "marks.csv").read_bytes() == (tmp_path / lesson / "marks.csv").read_bytes()


def test_each_kind_of_trouble_is_named(key_for, marks_for):
    key = key_for()
    copied = {name: key[0][name] for name in key[0] if re.match(r"q\d", name)}
    marks, said = marks_for(
        {
            "a.json": file_of(key[0], q4_why="=because <b>\nso"),
            "b-first.json": file_of(key[1], q2_score="99"),
            "b-again.json": file_of(key[1], saved="2027-01-06").decode().encode("utf-16"),
            "c.json": file_of(key[2], **copied),
            "essay.pdf": b"%PDF",
            "deep.json": b"[" * 100_000,
            "stranger.json": file_of(key[0]).replace(b"0071", b"who"),
        }
    )
    assert [row["student"].removeprefix("'") for row in marks] == IDS
    assert [row["mark"] == row["out_of"] for row in marks] == [True, True, False, False]
    assert [row["remarks"][:7] for row in marks] == ["", "Repeate", "Another", "Missing"]
    assert "'0071'" in marks[2]["remarks"] and marks[0]["q4_why"] == "'=because <b>\nso"
    for words in ("Unreadable: essay.pdf", "Unreadable: deep.json", "Not in this key: stranger", f"from {IDS[3]}."):
        assert words in said


def test_a_file_for_another_network_is_not_marked_and_accuses_nobody(key_for, marks_for):
    one, other, *_ = key_for()
    marks, _ = marks_for({"a.json": file_of(one).replace(f"~{one['seed']}~".encode(), f"~{other['seed']}~".encode())})
    assert marks[0]["mark"] == "" and "set twice" in marks[0]["remarks"] and "student's" not in marks[0]["remarks"]


def test_a_sheet_from_another_version_of_the_lesson_is_remarked_on(key_for, marks_for):
    row = key_for("## q_old\nask: ?\nanswer: score")[0]
    remarks = marks_for({"a.json": file_of(row).replace(b"q_old", b"q_new")})[0][0]["remarks"]
    assert "did not ask q_old" in remarks and "key lacks q_new" in remarks


def test_exact_answers_and_names_that_are_alike(key_for, marks_for):
    questions = {"q1_1": "1/8\nwithin: 0", "q11": "2", "q11_given": "1006\nwithin: 0", "q2": "score", "q3": "link"}
    homework = "let link: 3\nlet marking: 4\nlet q2: 5\n"
    key = key_for(homework + "".join(f"## {name}\nask: ?\nanswer: {each}\n" for name, each in questions.items()))
    assert [key[0][name] for name in ("let link", "let marking", "let q2", "q1_1")] == ["3", "4", "5", "0.125"]
    right, wrong = {"q1_1": "0.125", "q11": "2", "q11_given": "1,006"}, {"q1_1": "0.12", "q11": "0.125", "q3": "x"}
    marks, _ = marks_for({"a.json": file_of(key[0], **right), "b.json": file_of(key[1], **wrong)})
    assert [[row[name] for name in questions] for row in marks[:2]] == [list("11111"), list("00110")]
    assert marks[0]["q11 (given)"] == "2"


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (Answer("count", 1006), ["1006", "1,006", "1.006", "1 006", " 1006.0"], ["1007", "", "1,06", "nan"]),
        (Answer("number", 1.006, 0.001), ["1,006", "1.007"], ["1006", "1.008", "inf"]),
        (Answer("number", 1006.5, 0.1), ["1,006.5", "1006,5"], ["1.0065"]),
        (Answer("number", -0.125), ["−0.125", "-1/8", "-1.25e-1", "-0,125%"], ["0.125", "-0.12", "1/0"]),
        (Answer("word", "non-spam"), ["Non-Spam", "not spam", "non spam", "“non-spam”"], ["spam", "", "not"]),
        (Answer("word", "1.10"), ["1.10"], ["1.1"]),
        (Answer("code", [[1, 2.0], "a"], 1e-5), [[[1.0, 2.000001], "a"]], [None, [[1], "a"], [[10**400, 2], "a"], []]),
    ],
    ids=range(7),
)
def test_what_an_answer_accepts(answer, right, wrong):
    assert all(map(answer.accepts, right)) and not any(map(answer.accepts, wrong))


@given(*[st.decimals(low, 999, places=3) for low in (-999, 0)], st.integers(-2, 2), st.sampled_from([-1, 1]))
def test_the_tolerance_ends_where_exact_arithmetic_says(right, within, steps, side):
    given = right + side * (within + steps * Decimal("0.001"))
    assert Answer("number", float(right), float(within)).accepts(str(given)) == (abs(given - right) <= within)


@given(st.text("0123456789.,/-+e %na", max_size=8))
def test_the_sheet_flags_only_what_no_key_could_accept(text):
    assert set(typed.readings(text)) <= set(typed.readings(text, is_count=True))  # as the sheet reads it


def test_a_key_may_be_saved_again_by_a_spreadsheet(key_for, marks_for, command, tmp_path):
    head = '## q_head\nask: ?\nchoices: 1.0, 1.1, 1.10\nanswer: "1.10"\n'
    key = key_for(f"## q_score\nask: ?\nanswer: score\n## q_on\nask: ?\nanswer: 1000 + neurons_on\nwithin: 0\n{head}")
    files = {"a.json": file_of(key[0]), "b.json": file_of(key[1], q_head="1.1", q_score="9")}
    assert [row["mark"] for row in marks_for(files)[0]] == ["3", "1", "", ""]
    cells = [
        [re.sub(r"^-?\d+\.\d+$", lambda n: f"{float(n[0]):.9g}".replace(".", ","), c) for c in row.values()]
        for row in key
    ]
    csv.writer(text := io.StringIO(), delimiter=";").writerows([["Key for 2027"], [], map(str.upper, key[0]), *cells])
    (tmp_path / "key.csv").write_bytes(text.getvalue().encode("cp1252"))
    assert command("mark", "in", "--key", "key.csv").status == 0  # it would refuse to write other marks
    before = snapshot(tmp_path)
    assert "already there" in command("mark", "in", "--key", "key.csv", "--output", "key.csv").err
    assert snapshot(tmp_path) == before


ATTEMPT = "attempt_2026-10-01-09-00-00"
SYSTEMS = {
    "canvas": (
        CANVAS,
        ["astudent_700_91_homework.json", "bstudent_LATE_701_92_homework-1.json"],
        {},
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 1\n    Points Possible,,,,,8\n"
        "A, Student,700,0100,login0,Group 1,7\n"
        "B, Student,701,0101,login1,Group 1,\nC, Student,702,0102,login2,Group 1,",
    ),
    "blackboard": (
        BLACKBOARD,
        [f"Week_1_login0_{ATTEMPT}_homework.json", f"Week_1_b_login0_{ATTEMPT}_homework.json"],
        {f"Week_1_login0_{ATTEMPT}.txt": b"Name: Student A (login0)\nAssignment: Week 1"},
        "Last Name,First Name,Username,Student ID,Week 1\nA,Student,login0,s100,7\nB,Student,b_login0,s101,\n"
        "C,Student,login2,,",
    ),
    "moodle": (
        MOODLE,
        ["Student A_11_assignsubmission_file_/homework.json", "Student B_12_assignsubmission_file_homework.json"],
        {"Student A_11_assignsubmission_onlinetext_/onlinetext.html": b"<p>Here</p>", "__MACOSX/._a": b""},
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Week 1\nStudent,A,s100,s100@example.org,7\n"
        "Student,B,,s101@example.org,\nStudent,C,s102,s102@example.org,",
    ),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_from_a_course_system_and_back(key_for, command, tmp_path, system):
    roster, (own, borrowed), receipts, imported = SYSTEMS[system]
    row = key_for(roster=roster)[0]
    # The second student hands in a later file in the name of the first, which must count for neither.
    put(tmp_path / "in", {own: file_of(row, q2_score=""), borrowed: file_of(row, saved="2030"), **receipts})
    shutil.make_archive(tmp_path / "delivered", "zip", tmp_path / "in")
    for source in ("in", "delivered.zip"):  # the second would refuse to write other marks
        outcome = command("mark", source, *KEY, "--grade-column", "Week 1")
        assert outcome.status == 0 and "Unreadable" not in outcome.err and "Not their sheet" in outcome.err
    with (tmp_path / f"marks-{system}.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "\n".join(map(",".join, csv.reader(file))) == imported


def test_the_lecturer_sees_what_the_class_got_wrong_and_reads_what_they_wrote(key_for, marks_for, tmp_path):
    key, report = key_for(), "<script>x</script>\n\n" + "A long report. " * 5000
    changes = [{"q2_score": "99", "q4_why": report}, {"q2_score": "99", "q3_changed": ""}, {"q2_score": ""}, {}]
    _, said = marks_for({f"{at}.json": file_of(row, **changes[at]) for at, row in enumerate(key)})
    lines = [line.split() for line in said.splitlines() if line.startswith("q")]
    assert lines[0] == ["q2_score", "75%", "1", "2", "1", "'99'", "(2", "times)"]
    assert lines[1] == ["q3_changed", "25%", "3", "0", "1"] and [line[1] for line in lines[2:]] == ["0%"] * 6
    page = (tmp_path / "marks-to-read.html").read_text(encoding="utf-8")
    assert page.count("A long report.") == 5000 and "<script>" not in page and "&lt;script&gt;" in page
