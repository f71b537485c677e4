"""A record: a folder of files that belong together, saved whole or not at all, and checked when it is read.

Its list, `relulab-record.json`, names its kind, such as "circuit", and gives each file's SHA-256. A run is saved and
locked in the same way (`swapping.py`), but keeps its hashes in one of its own three files.
"""

import hashlib
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import msgspec

from relulab.errors import ArchiveError
from relulab.kit.files import check_writable
from relulab.kit.swapping import Layout

LIST_FILE = "relulab-record.json"
EARLIER_FOLDER = "earlier"
_REMEDY = "Restore the folder from a copy, or make it again."

_FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\Z")]  # never a path, which could lead out of the folder


class _List(msgspec.Struct):
    kind: str
    sha256: dict[_FileName, str]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def with_list(kind: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """All that the folder will hold, as for a download."""
    listed = msgspec.json.encode(_List(kind, {name: sha256(files[name]) for name in sorted(files)}))
    msgspec.json.decode(listed, type=_List)  # never write what cannot be read back
    return {LIST_FILE: msgspec.json.format(listed) + b"\n", **files}


def checked(kind: str, content: Callable[[str], bytes], place: str) -> dict[str, bytes]:
    """A record's files by name, without its list. `content` reads one, from a folder or from anywhere else."""

    def read(name: str) -> bytes:
        try:
            return content(name)
        except (FileNotFoundError, NotADirectoryError, KeyError):
            if name == LIST_FILE:
                raise ArchiveError(f"{place} holds no saved {kind}. Name the folder that holds {name}.") from None
            raise ArchiveError(f"{name} is missing from {place}. {_REMEDY}") from None
        except OSError as error:
            raise ArchiveError(f"{name} in {place} cannot be read ({error.strerror}). Check its permissions.") from None

    if not (listed := _decoded(read(LIST_FILE))):
        raise ArchiveError(f"{LIST_FILE} in {place} is damaged. {_REMEDY}")
    if listed.kind != kind:
        raise ArchiveError(f"{place} holds a record of the kind {listed.kind!r}, not {kind!r}. Name another folder.")
    files = {name: read(name) for name in listed.sha256}
    for name, recorded in listed.sha256.items():
        check_hash(name, files[name], recorded, LIST_FILE, _REMEDY)
    return files


def check_hash(name: str, content: bytes, recorded: str, recorded_in: str, remedy: str) -> None:
    if sha256(content) == recorded:
        return
    if sha256(content.replace(b"\r\n", b"\n")) == recorded:
        raise ArchiveError(
            f"{name} had its line ends converted to CRLF, most likely by git. "
            "Put `*.json -text` in .gitattributes, then check the files out again."
        )
    raise ArchiveError(f"{name} was changed after it was saved: its SHA-256 is not the one in {recorded_in}. {remedy}")


def _decoded(content: bytes) -> _List | None:
    try:
        return msgspec.json.decode(content, type=_List)
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return None


def _hashes_hold(content: Callable[[str], bytes]) -> bool:
    listed = _decoded(content(LIST_FILE))
    return listed is not None and all(sha256(content(name)) == each for name, each in listed.sha256.items())


RECORDS = Layout(".swapping-", (LIST_FILE,), _hashes_hold)


def _list_in(folder: Path) -> _List | None:
    try:
        return _decoded((folder / LIST_FILE).read_bytes())
    except OSError:
        return None


def kind_in(folder: Path) -> str | None:
    """The kind of the record in a folder, unchecked, or None if it holds none."""
    RECORDS.wait_for_saves(folder)
    return listed.kind if (listed := _list_in(folder)) else None


def is_part_of_a_record(file: Path) -> bool:
    listed = _list_in(file.parent)
    return file.name == LIST_FILE or (listed is not None and file.name in listed.sha256)


def read_record(folder: Path, kind: str) -> dict[str, bytes]:
    return RECORDS.read(folder, lambda: checked(kind, lambda name: (folder / name).read_bytes(), str(folder)))


def check_destination(folder: Path, kind: str) -> None:
    """Call this before long work. A record goes into a new folder, an empty one, or one of its own kind."""
    check_writable(folder)
    RECORDS.wait_for_saves(folder)
    _earlier_files(folder, kind)


def _earlier_files(folder: Path, kind: str) -> list[str]:
    """The files that a save may replace."""
    if listed := _list_in(folder):
        if listed.kind != kind:
            raise ArchiveError(f"{folder} holds a record of the kind {listed.kind!r}. Choose a new or empty folder.")
        return [LIST_FILE, *listed.sha256]
    if others := sorted(path.name for path in folder.glob("[!.]*")):
        raise ArchiveError(f"{folder} holds other files, such as {others[0]}. Choose a new or empty folder.")
    return []


def save_record(folder: Path, kind: str, files: Mapping[str, bytes]) -> Path | None:
    """Write the files and their list. A different record of this kind first moves under `earlier/`: returns where."""
    contents = with_list(kind, files)
    try:
        if not RECORDS.unfinished_saves(folder):
            check_destination(folder, kind)  # so that not even the lock is left in a stranger's folder
        folder.mkdir(parents=True, exist_ok=True)
        with RECORDS.locked(folder):
            earlier = _earlier_files(folder, kind)
            for name in sorted(contents.keys() - earlier):
                if (folder / name).exists():
                    raise ArchiveError(f"{folder / name} is no part of what was saved there. Move it away first.")
            is_same = bool(earlier) and RECORDS.is_whole(folder) and _list_in(folder) == _decoded(contents[LIST_FILE])
            places = (folder / EARLIER_FOLDER / str(number) for number in itertools.count(1))
            kept_as = next(place for place in places if not place.exists()) if earlier and not is_same else None
            RECORDS.swap(folder, contents, earlier, kept_as)
    except OSError as error:
        raise ArchiveError(
            f"Nothing could be saved in {folder} ({error.strerror}), and what was there is untouched. "
            "Free some space or choose another folder."
        ) from None
    return kept_as
