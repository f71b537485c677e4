"""No command's output replaces a homework's key, hand-in or marks, or a file of a record."""

import pytest
from support import ROOT, snapshot

from relulab.errors import ArchiveError
from relulab.kit.files import way_to, write_whole
from relulab.kit.records import save_record

KEY = "student,seed,link,marking,q1\r\n1,7,https://example.org/sms/,q1=count:0,3\r\n"
PRECIOUS = {
    "key.csv": (KEY.encode("utf-8-sig"), "answer key"),
    "saved again.txt": (("Autumn\r\n" + KEY.replace(",", "\t")).encode("utf-16"), "answer key"),
    "quoted.csv": (b'"Student";"Seed";"Link";"Marking"\n', "answer key"),
    "Answer-Key.xlsx": (b"PK\3\4", "answer key"),
    "ann.json": (b'{"relulab_homework": 1, "answers": {}}', "student's homework"),
    "grades.csv": ("student,mark,out_of\r\n1,2,3\r\n".encode("utf-8-sig"), "marks"),
}
COMMANDS = [
    ["export", ROOT, "--records"],
    ["export", ROOT, "--sweep"],
    ["report", ROOT, "--output"],
    ["predict", "new.txt", "--run", ROOT, "--output"],
    ["train", "--output-dir", "trained", "--output"],
]


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_every_command_refuses_before_any_work(command, tmp_path, arguments):
    (tmp_path / "new.txt").write_text("Claim your prize\n")
    for name, (content, _) in PRECIOUS.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link.csv").symlink_to("key.csv")
    save_record(tmp_path / "circuit", "circuit", {"edges.json": b"[]"})
    causes = {name: cause for name, (_, cause) in PRECIOUS.items()}
    before = snapshot(tmp_path)
    for name, cause in (causes | {"link.csv": "answer key", "circuit/edges.json": "belongs to"}).items():
        done = command(*arguments, name)
        assert done.status and cause in done.err
    assert snapshot(tmp_path) == before


def test_only_the_homework_may_replace_its_key_and_other_files_are_replaced(tmp_path):
    write_whole(key := tmp_path / "key.csv", KEY.encode())
    with pytest.raises(ArchiveError, match="answer key"):
        write_whole(key, b"other")
    write_whole(key, b"seed,logit\n", may_replace_key=True)
    write_whole(key, b"again")
    assert key.read_bytes() == b"again"


def test_a_course_systems_marks_are_not_replaced(command, tmp_path):
    (tmp_path / "marks-canvas.csv").write_text("Student,ID,Week 1\nA,1,5\n")
    assert "holds a homework's marks" in command("report", "--output", "marks-canvas.csv").err


def test_a_saved_way_never_names_the_users_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home" / "alice"))
    assert way_to(home / "models" / "mine", home / "work" / "out") == "../../models/mine"
    assert way_to(home / "models" / "mine", tmp_path / "out") is None
