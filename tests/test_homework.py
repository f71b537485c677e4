import csv
import io
import json
import re

import pytest
from labs import Reader, lab_of, text_of
from openpyxl import Workbook
from support import ROOT, snapshot

import relulab
from relulab.course import shelf, tables
from relulab.course.guide import Guided
from relulab.kit.numbers import signed

SITE = ("--site", "https://example.org/ai/index.html", "--output", "sheets")
CLASS_OF_80 = ("homework", "--students", 80, *SITE)
IDS = ["0071", "=ann", "o'neil~2", "zoë@uni.example"]


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_student_gets_another_network_and_the_lab_gives_the_keys_answers(command, tmp_path):
    assert command(*CLASS_OF_80).status == 0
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
    assert command(*CLASS_OF_80).status == command(*CLASS_OF_80).status == 0
    before = snapshot(tmp_path)
    assert "already holds" in command(*CLASS_OF_80, "--students", 3).err
    assert "larger --sweep" in command(*CLASS_OF_80, "--students", 1000).err
    assert "front page" in command(*CLASS_OF_80, "--site", "javascript:alert(1)").err
    assert "either --students" in command("homework", *SITE).err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("end", ["", "sms", "sms/", "sms/index.html?message=a", "circles/"])
def test_a_labs_address_stands_for_its_site(command, end):
    out = command("homework", "--students", 1, "--site", f"https://example.org/ai/{end}", "--output", "sheets").out
    assert "https://example.org/ai/sms/index.html?" in out


@pytest.fixture
def set_homework(command, tmp_path):
    def run(*options, ids=IDS, output="sheets"):
        (tmp_path / "roster.csv").write_text("\n".join(["id", *ids]), encoding="utf-8")
        outcome = command("homework", ROOT, "--roster", "roster.csv", *SITE, "--output", output, *options)
        assert outcome.status == 0, outcome.err
        return rows_of(tmp_path / output / "answer-key.csv")

    return run


def test_a_secret_decides_the_networks(set_homework):
    def seeds(output, *options, **more):
        return [row["seed"] for row in set_homework(*options, output=output, **more)]

    first = seeds("a", "--secret", "one")
    assert first == seeds("b", "--secret", "one") == seeds("c", "--secret", "one", ids=[*IDS, "late"])[:-1]
    assert not set(first) & {*seeds("d", "--secret", "two"), *seeds("e")}


def handed_in(row, lesson, answers_of=None):
    reader = Reader(Guided(lesson.lab.made()), row["link"].partition("?")[2])
    for name in (question.title.text for question in lesson.questions):
        assert not reader.act("lesson-set-up", name).notices
        reader.set(**{f"answer-{name}": (answers_of or row).get(name, "=because <b>\nso")})
    again = Reader(Guided(lesson.lab.made()), reader.address, kept=reader.kept)  # as after a reload
    return again.press("Download my answers").reply.download


@pytest.mark.parametrize("lesson", shelf.shipped(), ids=lambda lesson: lesson.name)
def test_from_the_roster_to_the_marks(set_homework, command, tmp_path, lesson):
    key = set_homework("--lesson", lesson.name, "--secret", "s")
    (folder := tmp_path / "in").mkdir()
    for row, answers_of in ((key[0], None), (key[1], None), (key[2], key[0])):
        name, content = handed_in(row, lesson, answers_of)
        (folder / name).write_bytes(content)
    (folder / "again.json").write_bytes(content.decode().encode("utf-16"))
    (folder / "essay.pdf").write_bytes(b"%PDF")
    (folder / "stranger.json").write_text(json.dumps(json.loads(content) | {"sheet": "who~1~"}))

    outcome = command("mark", "in", "--key", "sheets/answer-key.csv")
    marks = rows_of(tmp_path / "marks.csv")
    assert [row["student"].removeprefix("'") for row in marks] == IDS
    assert [row["mark"] == row["out_of"] for row in marks] == [True, True, False, False]
    assert [row["remarks"][:7] for row in marks] == ["", "", "Another", "Missing"] and "'0071'" in marks[2]["remarks"]
    assert all(
        words in outcome.err for words in ("Repeated: again.json", "Unreadable: essay.pdf", "Not in this key: stranger")
    )
    assert f"Missing: no file from {IDS[3]}." in outcome.err
    assert "'=because <b>\nso" in marks[0].values()


def test_rounding_is_forgiven_and_a_key_may_be_saved_again(set_homework, command, tmp_path):
    row, lesson = set_homework()[0], shelf.find("1")
    rounded = {
        "q1_activation": f"{float(row['q1_activation']) + 0.01:.2f}".replace(".", ","),
        "q2_score": "99",
        "q2_class": " SPAM" if row["q2_class"] == "spam" else "Non-Spam",
    }
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.json").write_bytes(handed_in(row, lesson, row | rounded).content)
    text = io.StringIO()
    with (tmp_path / "sheets" / "answer-key.csv").open(encoding="utf-8-sig") as file:
        cells = [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in each] for each in csv.reader(file)]
    csv.writer(text, delimiter=";").writerows([["Key for 2027"], [], *cells])
    (tmp_path / "key.csv").write_bytes(text.getvalue().encode("cp1252"))
    for key in ("sheets/answer-key.csv", "key.csv"):
        assert command("mark", "in", "--key", key).status == 0  # the second would refuse to write other marks
    first = rows_of(tmp_path / "marks.csv")[0]
    assert (first["q1_activation"], first["q2_score"], first["q2_class"], first["mark"]) == ("1", "0", "1", "7")
    assert "already there" in command("mark", "in", "--key", "key.csv", "--output", "key.csv").err


def test_a_sheet_knows_its_run(command, tmp_path):
    relulab.save_run(relulab.train_run(relulab.Settings(seed=1, sweep=60), offline=True), tmp_path / "other")
    assert command("homework", "other", "--students", 1, *SITE).status == 0
    link = rows_of(tmp_path / "sheets" / "answer-key.csv")[0]["link"]
    reader = Reader(Guided(lab_of("notebook.py")), link.partition("?")[2])
    assert "made from another run" in reader.text and "Download my answers" not in reader.text


@pytest.mark.parametrize(
    "text",
    [
        "007\nb12\n",
        "\ufeffID\r\n007\r\n\r\nb12",
        'Name,Student ID,Email\n"Doe, J",007,a@b\nRoe,b12,c@d\n',
        "Spring roster\n\nName;student_id\nDoe, J; 007\n;\nRoe; b12\n",
        "First name\tID number\tUsername\nJo\t\t007\nAl\t\tb12\n",
        '[{"id": "007", "name": "Doe"}, {"id": "b12", "name": "Roe"}]',
        "Spring roster\nid\n007\nb12",
    ],
)
def test_a_roster_as_lecturers_have_it(tmp_path, text):
    (tmp_path / "roster").write_text(text, encoding="utf-8")
    assert tables.roster(tmp_path / "roster") == ["007", "b12"]


def test_a_roster_in_a_workbook(tmp_path):
    book = Workbook()
    for row in (["Class list"], [], ["Name", "Student No."], ["Doe", 1234], ["Roe", "b12"]):
        book.active.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert tables.roster(tmp_path / "roster.xlsx") == ["1234", "b12"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\na1\nA1", "stands twice"),
        ("name,id\nDoe,1\nRoe,\n", "line 3 has no id"),
        ("Doe,1\nRoe,2\nPoe,3", "header|not clear"),
        ("Matrikel\n101\n102\n103", "not clear"),
        ("id\n", "not clear|0 students"),
    ],
)
def test_an_unclear_roster_names_the_cause(tmp_path, text, cause):
    (tmp_path / "roster").write_text(text)
    with pytest.raises(relulab.RelulabError, match=cause):
        tables.roster(tmp_path / "roster")
