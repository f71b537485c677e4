import pytest
from homework_support import BLACKBOARD, CANVAS, MOODLE, SITE, rows_of
from openpyxl import Workbook
from support import ROOT

import relulab
from relulab.course.rosters import read_roster

GITHUB = '"identifier","github_username","github_id","name"\n"s100","u0","9000","A"\n"s101","u1","9001","B"\n'


@pytest.fixture
def read(tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "class").write_text(text, encoding=encoding)
        return read_roster(tmp_path / "class", *options)

    return run


def ids(roster):
    return [student.id for student in roster.students]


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
        "007\nb12\nTotal: 2",
        "id\n007\nb12\n\n2 students",
        "name,id\nDoe,007\nRoe,b12\nTotal,2",
        "```\n007\nb12\n```",
        "```csv\nname,id\nDoe,007\nRoe,b12\n```",
        "| name | id |\n|---|---|\n| Doe | 007 |\n| Roe | b12 |",
        "- 007\n- b12",
        "Name,NetID,Role\nDoe,007,Student\nRoe,b12,Student",
        "name,id\nDoe,007\nname,id\nRoe,b12",
    ],
)
def test_a_roster_as_lecturers_have_it(read, text):
    assert ids(read(text)) == ["007", "b12"]


@pytest.mark.parametrize(
    ("text", "column", "system", "students"),
    [
        (GITHUB, "identifier", None, ["s100", "s101"]),
        (CANVAS, "SIS User ID", "Canvas", ["0100", "0101", "0102"]),
        (CANVAS.replace("0102", ""), "ID", "Canvas", ["700", "701", "702"]),
        (BLACKBOARD, "Username", "Blackboard", ["login0", "b_login0", "login2"]),
        (MOODLE, "E-Mail-Adresse", "Moodle", ["s100@example.org", "s101@example.org", "s102@example.org"]),
        ("1001.0\n1002.0", "", None, ["1001", "1002"]),
        ("ann\nbob\ncy", "", None, ["ann", "bob", "cy"]),
    ],
    ids=range(7),
)
def test_the_column_that_everybody_has_is_taken(read, text, column, system, students):
    roster = read(text)
    listing = roster.students[0].listing
    assert (roster.column, listing and listing.system, ids(roster)) == (column, system, students)


def test_blackboards_own_form_and_a_workbook(read, tmp_path):
    assert ids(read(BLACKBOARD[1:].replace(",", "\t"), encoding="utf-16")) == ["login0", "b_login0", "login2"]
    book = Workbook()
    for row in (["Class list"], [], ["Name", "Student No."], ["Doe", 1234], ["Roe", "b12"]):
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    assert ids(read_roster(tmp_path / "class.xlsx")) == ["1234", "b12"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\na1\nA1", "stands twice"),
        ("name,id\nDoe,1\nRoe,\n", "line 3 has no id"),
        ("Doe,1\nRoe,2\nPoe,3", "--id-column"),
        ("Matrikel\n101\n102\n103", "whether .Matrikel. on line 1"),
        ("CampusID\nabc\ndef", "whether .CampusID."),
        ("campusid\nabc\ndef", "whether .campusid."),
        ("Nom\nDupont\nMartin", "whether .Nom."),
        ("CS101\ns100\ns101\ns102", "whether .CS101."),
        ("a1\nb2\nTotal: 3", "whether .Total: 3. on line 3"),
        ("id\na1\nb2\nPrinted 3 May", "whether .Printed 3 May."),
        ("name,id,email\nA,1,a@x\nB,2,b@x\nExported today,,", "whether .Exported today."),
        ("name,id\nDoe, J,1\nRoe,2\nPoe,3", "line 2 has more cells"),
        ("id\n1.23457E+11\n1.23458E+11", "rounded"),
        ("id\ns1\ns2\ns3\nTotal: 3\nPage 1", "whether .Page 1."),
        ("id\nalice\nbob\ncarol\nEnd of list", "whether .End of list."),
        ("Username,Name\nal,A\nbo,B\nPrinted by the registry,", "whether .Printed by"),
        ("Name,ID\nA,101\nB,102\nC,103\nTotal,306", "whether .Total 306."),
        ("participants\nalice\nbob\ncarol", "whether .participants."),
        ("Kennung,Role\nab1,Student\nbb2,Student", "--id-column"),
        ("id\n", "0 students"),
    ],
)
def test_an_unclear_roster_names_the_cause(read, text, cause):
    with pytest.raises(relulab.RelulabError, match=cause):
        read(text)


def test_a_column_can_be_named(read):
    assert ids(read("Nom\nDupont\nMartin", "nom")) == ["Dupont", "Martin"]
    assert ids(read("Nom;Code\nDupont;x\nMartin;y", "Code")) == ["x", "y"]
    assert ids(read(CANVAS, "sis login id")) == ["login0", "login1", "login2"]
    with pytest.raises(relulab.RelulabError, match=r"no column is called .NetID.*SIS Login ID"):
        read(CANVAS, "NetID")


def test_the_command_says_what_it_took_and_takes_the_same_column_again(command, tmp_path):
    (tmp_path / "class.csv").write_text(CANVAS)
    out = command("homework", ROOT, "--roster", "class.csv", "--id-column", "SIS Login ID", *SITE).out
    assert (
        "3 ids from the column “SIS Login ID” of this Canvas roster" in out and "Points Possible; Student, Test" in out
    )
    (tmp_path / "class.csv").write_text(CANVAS + '"D, Student",703,0103,login3,Group 1,,')
    assert "New: login3." in command("homework", ROOT, "--roster", "class.csv", *SITE).out
    assert len(rows_of(tmp_path / "sheets" / "answer-key.csv")) == 4
