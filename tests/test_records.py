"""A record is saved whole or not at all, and never over what is not its own."""

import errno
import hashlib
import json
import os
import shutil

import pytest

import relulab
from relulab.errors import ArchiveError
from relulab.kit import records
from relulab.kit.records import LIST_FILE, kind_in, read_record, save_record

FIRST = {"cfg.json": b"{\n}\n", "weights.safetensors": b"\0\1", "notes.json": b"[]"}
SECOND = {"cfg.json": b'{"a": 1}', "weights.safetensors": b"\2"}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_record_comes_back_and_an_earlier_one_is_kept(tmp_path):
    folder = tmp_path / "new" / "place"
    assert save_record(folder, "circuit", FIRST) is None
    listed = json.loads((folder / LIST_FILE).read_text())
    assert listed == {"kind": "circuit", "sha256": {name: hashlib.sha256(FIRST[name]).hexdigest() for name in FIRST}}
    assert save_record(folder, "circuit", FIRST) is None and kind_in(folder) == "circuit"
    kept = save_record(folder, "circuit", SECOND)
    assert (read_record(folder, "circuit"), read_record(kept, "circuit")) == (SECOND, FIRST)
    assert not (folder / "notes.json").exists()


def test_nothing_is_saved_over_another_kind_a_run_or_a_strangers_files(tmp_path, small_run):
    save_record(tmp_path / "features", "features", FIRST)
    relulab.save_run(small_run, tmp_path / "run")
    save_record(tmp_path / "added to", "circuit", SECOND)
    (tmp_path / "added to" / "notes.json").write_text("mine")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "cfg.json").write_text("mine")
    before = files_in(tmp_path)
    for name, cause in {"features": "kind", "run": "other files", "mine": "cfg.json", "added to": "no part"}.items():
        with pytest.raises(ArchiveError, match=cause):
            save_record(tmp_path / name, "circuit", FIRST)
    with pytest.raises(ArchiveError, match="kind 'features'"):
        relulab.save_run(small_run, tmp_path / "features")
    assert files_in(tmp_path) == before and len(list((tmp_path / "mine").iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("weights.safetensors", b"", "was changed"),
        ("cfg.json", b"{\r\n}\r\n", "CRLF"),
        ("cfg.json", None, "is missing"),
        (LIST_FILE, None, "holds no saved circuit"),
        (LIST_FILE, b'{"kind": "circuit", "sha256": {"../outside": ""}}', "is damaged"),
        (LIST_FILE, b'{"kind": "features", "sha256": {}}', "kind 'features'"),
    ],
)
def test_damage_is_named(tmp_path, name, content, cause):
    save_record(tmp_path, "circuit", FIRST)
    (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
    with pytest.raises(ArchiveError, match=cause):
        read_record(tmp_path, "circuit")


@pytest.mark.parametrize("call", range(1, 7))
def test_a_failure_leaves_the_earlier_record_and_a_kill_one_of_the_two(tmp_path, monkeypatch, call):
    save_record(folder := tmp_path / "record", "circuit", FIRST)
    before, replace, calls = files_in(folder), os.replace, []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            shutil.copytree(folder, tmp_path / "killed")  # what a kill at this moment would leave
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(*arguments)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(ArchiveError, match="No space"):
        save_record(folder, "circuit", SECOND)
    assert files_in(folder) == before
    assert read_record(tmp_path / "killed", "circuit") == (FIRST if call == 1 else SECOND)
    assert read_record(tmp_path / "killed" / records.EARLIER_FOLDER / "1", "circuit") == FIRST
