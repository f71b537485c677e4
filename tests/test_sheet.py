"""A homework sheet beside its lab, and its questions that ask for code."""

import json
import re
import shutil

import pytest
from homework_support import CODE_QUESTION, KEY, SITE, file_of, lesson_with, put, query_of, rows_of
from labs import Reader
from support import ROOT

from relulab.course import filling, shelf
from relulab.course.guide import Guided
from relulab.course.private import without_answers
from relulab.course.sheets import NETWORK_KEYS, Sheet, Ticket, form_of
from relulab.kit.state import keys_of
from relulab.labs import LABS, LESSON_VARIABLE

WITH_HOMEWORK = [lesson for lesson in shelf.shipped() if lesson.homework]


class Student(Reader):
    """Does what web/sheet.js does. Students who are given one `browser` share its storage."""

    def __init__(self, lesson, address, browser=None):
        self.browser = {} if browser is None else browser
        super().__init__(Guided(lesson.lab.made()), address, kept=self.browser)

    def _send(self, content=b"", wait=True, **fields):
        super()._send(content, False, **fields | {"kept": dict(self.browser)})
        for name, text in (self.reply.keep or {}).items():
            self.browser.pop(name) if text is None else self.browser.update({name: text})
        return self._send(action="tick") if wait and self.reply.again is not None and not self.reply.download else self

    def write(self, **answers):
        for question, text in answers.items():
            kind, name = re.search(rf'data-(kept|name)="([^"]*answer-{question})"', self.html).groups()
            self.browser[name if kind == "kept" else f"draft {name}"] = text
        return self.act("sheet-check")

    def download(self):
        return self.press("Download my answers").reply.download.content


@pytest.fixture
def key_for(command, tmp_path, monkeypatch):
    def run(lesson="neuron", homework=None, students=2):
        if homework:
            (tmp_path / lesson).write_text(lesson_with(homework), encoding="utf-8")
            monkeypatch.setenv(LESSON_VARIABLE, str(tmp_path / lesson))
        outcome = command("homework", ROOT, "--lesson", lesson, "--students", students, "--secret", "s", *SITE)
        assert outcome.status == 0, outcome.err
        return shelf.find(lesson), rows_of(tmp_path / "sheets" / "answer-key.csv")

    return run


@pytest.fixture
def in_a_browser(monkeypatch):
    monkeypatch.setattr(filling, "IN_BROWSER", True)
    monkeypatch.setattr(filling.sheet_view, "IN_BROWSER", True)


@pytest.mark.parametrize(
    "lesson",
    [
        pytest.param(each, id=each.name, marks=[pytest.mark.slow] if at > 1 else [])
        for at, each in enumerate(WITH_HOMEWORK)
    ],
)
def test_each_lessons_sheet_can_be_given_full_marks(key_for, command, tmp_path, in_a_browser, lesson):
    _, (row,) = key_for(lesson.name, students=1)
    student = Student(lesson, query_of(row))
    for number, question in enumerate(lesson.questions, 1):
        name = question.title.text
        assert not student.act("sheet-set-up", name).notices
        assert "another question" not in student.html.split(f'id="question-{number}"')[1].split("data-question")[1]
        code = f"{question.says('start')}\n{question.says('solution')}"
        student.write(**{name: code if question.has_code else row.get(name, "Because.")})
    put(tmp_path / "in", {"a.json": Student(lesson, student.address, student.browser).download()})  # after a reload
    assert command("mark", "in", *KEY).status == 0
    (marks,) = rows_of(tmp_path / "marks.csv")
    assert (marks["mark"] or "0") == marks["out_of"] and not marks["remarks"]


def test_the_sheet_never_stands_beside_another_network(key_for):
    lesson, (row, _) = key_for()
    student = Student(lesson, query_of(row)).write(q2_score="12.5")
    assert "What is the score?" in student.set(neurons=0, message="meeting", topic="messages").text
    for stray in (lambda: student.press("Back to the saved model"), lambda: student.set(weights="w2.0:3", epoch=1)):
        student.set(topic=None)
        assert "not showing your network" in stray().text and "What is the score?" not in student.text
        assert "Download my answers" not in student.text
        assert f"seed {row['seed']}." in student.press("Back to my network").text and 'value="12.5"' in student.html
    assert "“Seed”" in Student(lesson, query_of(row).replace(f"seed={row['seed']}&", "")).text


def test_a_question_says_when_the_lab_shows_anothers_network(key_for):
    lesson, (row, _) = key_for("backpropagation")
    student = Student(lesson, query_of(row))
    assert "another question" not in student.text.partition("accuracy after")[0].partition("Homework for")[2]
    assert "another question" in student.text.partition("accuracy after")[2]


def test_an_empty_seed_leaves_everybody_with_the_labs_own_network(command, tmp_path):
    homework = "let x: scatter(seed, 0, 9)\n## q1\nask: {x}?\nanswer: score\n## q2\nask: ?\nanswer: x"
    (tmp_path / "mine.md").write_text(lesson_with(homework, keys="link: updates=1&seed="))
    assert command("homework", "--lesson", "mine.md", "--students", 2, "--secret", "s", *SITE).status == 0
    one, other = rows_of(tmp_path / "sheets" / "answer-key.csv")
    assert "seed=" not in one["link"] and one["q1"] == other["q1"] and one["q2"] != other["q2"]


def test_every_lab_names_the_keys_that_make_its_network():
    for lab in LABS:
        assert {"seed", *NETWORK_KEYS[lab.name]} <= keys_of(lab.made().state_type()).keys(), lab.name


def test_set_answers_are_choices_and_only_what_is_no_number_is_flagged(key_for):
    lesson, (row, _) = key_for()
    student = Student(lesson, query_of(row))
    assert re.findall(r'<option value="(non-spam|spam)"', student.html) == ["non-spam", "spam"] * 2
    assert "Must be" not in student.write(q3_changed="1,006").text
    assert "Must be a number" in student.write(q3_changed="many").text
    assert "no answer that can be marked for 1, 2, 3, 4," in student.press("Download my answers").text


def test_what_a_released_browser_kept_is_shown_and_handed_in(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "frozen" / "homework_1_2.zip", tmp_path)
    for name in ("neuron", "backpropagation"):
        stored = json.loads((tmp_path / name / "kept.json").read_text())
        browser = {key.removeprefix("relulab kept "): text for key, text in stored.items()}
        student = Student(shelf.find(name), query_of(rows_of(tmp_path / name / "answer-key.csv")[0]), browser)
        released = json.loads((tmp_path / name / "in" / f"homework-{name}-0071.json").read_text())
        assert "Because of the bias" in student.text
        handed = json.loads(student.download())
        assert handed["sheet"] == released["sheet"] and handed["answers"].items() >= released["answers"].items()


def test_a_shared_computer(key_for):
    lesson, (one, other) = key_for("backpropagation")

    def opened(row):
        return Student(lesson, query_of(row), browser)

    browser = {}
    opened(one).write(q6_why="My secret idea")
    assert "secret idea" not in opened(other).html
    back = opened(one)
    assert "secret idea" not in back.html and back.act("sheet-download").reply.download is None
    file = back.press("I am 1").download()  # nothing was lost
    opened(other)
    assert "secret idea" not in str(browser)  # now that it is in a file
    assert "Loaded 1 answer" in (again := opened(one).act("sheet-load", content=file)).text
    assert "would be lost" in again.write(q1_score="1").press("Clear my answers").text and "secret idea" in again.html
    assert "secret idea" not in again.press("Clear them anyway").html + str(browser)
    assert "another sheet" in opened(other).act("sheet-load", content=file).text
    assert "not a file from" in opened(other).act("sheet-load", content=b"\xff{").text


RIGHT = "def row_means(table):\n    return [sum(row) / 4 for row in table]"


def test_code_is_marked_by_its_results_on_the_students_own_inputs(key_for, command, tmp_path, in_a_browser):
    lesson, key = key_for("mine.md", CODE_QUESTION, students=5)
    codes = [RIGHT, RIGHT.replace("4", "3"), "def row_means(table):\n    return table(0)"]
    students = [Student(lesson, query_of(row)).write(q_mean=code) for row, code in zip(key, codes, strict=False)]
    files = [student.download() for student in students]
    assert "Your first input" in students[0].text and "Round brackets" in students[2].text
    files.append(file_of(key[3], q_mean=RIGHT, results=json.loads(files[0])["results"]))  # a friend's results
    files.append(file_of(key[4], q_mean=f"open({str(tmp_path / 'ran')!r}, 'w')\n{RIGHT}"))
    put(tmp_path / "in", {f"{at}.json": file for at, file in enumerate(files)})
    assert command("mark", "in", *KEY).status == 0
    assert [row["mark"] for row in rows_of(tmp_path / "marks.csv")] == list("10000")
    assert "sum(row) / 3" in (tmp_path / "marks-to-read.html").read_text() and not (tmp_path / "ran").exists()


def test_an_installed_lab_runs_no_students_code(key_for, tmp_path):
    lesson, (row, _) = key_for("mine.md", CODE_QUESTION)
    name = f"draft sheet mine {Ticket.write(Ticket('1', int(row['seed']), ''))} answer-q_mean"
    student = Student(lesson, query_of(row), {name: f"open({str(tmp_path / 'ran')!r}, 'w')"})
    assert b"open(" in student.act("sheet-run-q_mean").download() and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rng.normal(size=(rows, 4)) + rng.randint(100)", "np.ones((rows, 4))", "the same results"),
        ("rng.normal", "np.random.normal", "from run to run"),
        ("table.shape[1]", "table.shape[2]", "IndexError"),
        ("(1, 3)", "(1, 3000)", "limit of 1,000 values"),
    ],
)
def test_a_code_question_that_could_not_be_marked_is_refused(command, tmp_path, old, new, cause):
    (tmp_path / "mine.md").write_text(lesson_with(CODE_QUESTION.replace(old, new)))
    assert cause in command("homework", "--lesson", "mine.md", "--students", 1, *SITE).err


PRIVATE = f"""seeds: 7771
suits: score != 7772
let base: 3
let shown: base + 1
let hidden: 7773
## q_sum
ask: What is {{shown}} and a bit?
answer: shown + hidden + 7774
within: 0.7775
## q_more
ask: Is it more?
answer: 7776 > 1
## q_way
ask: Which way?
answer: trend(7777, 2)
## q_word
ask: Which?
choices: red, green
answer: "green" if 7778 else "red"
{CODE_QUESTION}"""


def test_a_site_gets_the_same_sheet_and_none_of_its_answers(tmp_path):
    (tmp_path / "mine.md").write_text(lesson_with(PRIVATE))
    lesson = shelf.find(str(tmp_path / "mine.md"))
    packed = b"".join(shelf.packed([lesson]).values()).decode()
    assert "a bit?" in packed and "rng.normal" in packed and not re.search(r"777\d|table\.sum", packed)
    full, public = (Sheet(each, lesson.lab.made(), 5).questions for each in (lesson, without_answers(lesson)))
    assert [each[1:] for each in full] == [each[1:] for each in public] and "What is 4 and" in public[0].html
    assert [each.choices for each in public[1:4]] == [["yes", "no"], ["rises", "stays", "falls"], ["red", "green"]]
    for lesson in WITH_HOMEWORK:
        assert list(map(form_of, without_answers(lesson).questions)) == list(map(form_of, lesson.questions))
