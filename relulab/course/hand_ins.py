"""The files that students hand in, from a folder or a zip as a course system delivers it. They are only ever data."""

import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from relulab.course import gradebooks
from relulab.course.sheets import MOST_BYTES, Handed, Ticket, handed_in
from relulab.errors import DataError
from relulab.kit.files import real

_LITTER = ("thumbs.db", "desktop.ini")


class HandIn(NamedTuple):
    name: str  # its path below the folder
    ticket: Ticket
    handed: Handed


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files(source: Path, passed_over: Collection[Path]) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file() and real(path) not in passed_over:
                yield path.relative_to(source).as_posix(), partial(_opened, path)
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for name in sorted(name for name in archive.namelist() if not name.endswith("/")):
                yield name, partial(archive.open, name)
    else:
        raise DataError(f"{source} is neither a folder nor a zip. Give the one that holds the students' files.")


def _is_no_students(name: str) -> bool:
    parts = name.split("/")
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
    return is_hidden or parts[-1].lower() in _LITTER or gradebooks.is_receipt(name)


def collect(source: Path, passed_over: Collection[Path]) -> tuple[list[HandIn], list[str]]:
    """The sheets, and a line for each other file."""
    found, problems = [], []
    try:
        for name, opened in (each for each in _files(source, passed_over) if not _is_no_students(each[0])):
            try:
                with opened() as file:
                    handed = handed_in(file.read(MOST_BYTES + 1))
                found.append(HandIn(name, Ticket.read(handed.sheet), handed))
            except (OSError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
                advice = " Unpack it." if name.lower().endswith(".zip") else ""
                problems.append(f"Unreadable: {name} is not a file from “Download my answers”.{advice}")
    except zipfile.BadZipFile:
        raise DataError(f"{source} is a damaged zip. Download it again.") from None
    return found, problems
