"""A user's file as rows of text cells: unpack it, and tell its form by its content, never by its name."""

import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from relulab.errors import DataError
from relulab.text import limits
from relulab.text.data.formats import foreign, spaced
from relulab.text.data.formats.decoding import Text, decode, encoding_warnings, first_line
from relulab.text.data.formats.delimited import from_delimited, no_columns
from relulab.text.data.formats.folders import from_class_folders, from_directory, is_content
from relulab.text.data.formats.json_records import from_json
from relulab.text.data.formats.parquet import from_parquet
from relulab.text.data.formats.rows import Table, check_size, printable
from relulab.text.data.formats.workbook import WORKBOOK_PART, from_workbook
from relulab.text.data.labels import listing, quoted
from relulab.text.settings import Settings

_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json", ""}
_PACKED_TABLE_SUFFIXES = {".parquet", ".gz", ".zip"}  # in a zip, these are often a second copy of a plain table
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError)
_MOST_LAYERS = 2  # of packing, as in a gzipped table inside a zip


def display_name(path: Path) -> str:
    return printable((path.resolve().name if path.name in ("", "..") else path.name) or str(path))


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{file_name}: {error}") from None


def read_table(path: Path, settings: Settings) -> tuple[Table, str]:
    """The rows of a file of labelled messages, and its SHA-256."""
    found, sha256 = open_path(path, settings.encoding)
    table = found if isinstance(found, Table) else with_origin(_from_text(found, settings), found)
    if not table.rows:
        raise DataError("it is empty. It needs a message and a label on each row.")
    return table, sha256


def open_path(path: Path, encoding: str | None) -> tuple[Table | Text, str]:
    """What a file or folder holds, and its SHA-256."""
    try:
        if path.is_dir():
            return from_directory(path, encoding)
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)  # a pipe reports no size
    except OSError as error:
        what = quoted(printable(str(error.filename))) if error.filename not in (None, str(path)) else "it"
        raise DataError(f"{what} cannot be read ({error.strerror}). Check the path.") from None
    return unpack(content, encoding), hashlib.sha256(content).hexdigest()


def unpack(content: bytes, encoding: str | None, layers: int = 0) -> Table | Text:
    """The table, where the form itself has rows and columns, and otherwise the text."""
    check_size(len(content))
    if layers > _MOST_LAYERS:
        raise DataError("it is an archive inside other archives. Unpack it first.")
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _from_zip(content, encoding, layers)
    if content.startswith(b"\x1f\x8b"):
        return _wrapped(unpack(_gunzip(content), encoding, layers + 1), "gzipped; ")
    if content.startswith(b"PAR1") and b"\0" in content[:1000]:
        return from_parquet(content)
    foreign.refuse_foreign_bytes(content)
    text, used = decode(content, encoding)
    return Text(text, used, encoding_warnings([text], used))


def with_origin(table: Table, text: Text) -> Table:
    """A table that was read from the text, with what is known of that text's packing and encoding."""
    return replace(table, form=text.wrapping + table.form, warnings=text.warnings)


def _from_text(text: Text, settings: Settings) -> Table:
    foreign.refuse_foreign_text(text.content)
    if not text.content.strip():
        return Table([], [], text.encoding)
    if table := from_json(text):
        return table
    words = spaced.first_words(text.content)
    if spaced.are_labels(words, settings.positive_label):
        return spaced.from_spaced(text, spaced.is_fasttext(words))
    table = from_delimited(text)
    if 3 * sum(len(row.cells) > 1 for row in table.rows) < len(table.rows):  # prose, with a comma here and there
        raise no_columns(first_line(text.content))
    return table


def _wrapped(inner: Table | Text, wrapping: str) -> Table | Text:
    if isinstance(inner, Table):
        return replace(inner, form=wrapping + inner.form)
    return replace(inner, wrapping=wrapping + inner.wrapping)


def _gunzip(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            return file.read(limits.FILE_BYTES + 1)  # enough to know that it is too large
    except _DAMAGED as error:
        raise DataError(f"it is a damaged gzip file ({error}). Save or download it again.") from None


def _from_zip(content: bytes, encoding: str | None, layers: int) -> Table | Text:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            names = archive.namelist()
            if WORKBOOK_PART in names:
                return from_workbook(content, archive)
            foreign.refuse_foreign_zip(names)
            tables = _with_suffix(names, _TABLE_SUFFIXES) or _with_suffix(names, _PACKED_TABLE_SUFFIXES)
            if len(tables) != 1:
                if table := from_class_folders(names, archive.read, encoding):
                    return _wrapped(table, "a zip; ")
                found = f"{len(tables)} tables ({listing(tables, most=5)})" if tables else "no table"
                raise DataError(f"the zip holds {found}. Unpack it and give the file with the messages.")
            inner = archive.read(tables[0])
    except _DAMAGED as error:
        raise DataError(f"it is a damaged or locked zip ({error}). Save or download it again.") from None
    return _wrapped(unpack(inner, encoding, layers + 1), f"{tables[0]} in a zip; ")


def _with_suffix(names: list[str], suffixes: set[str]) -> list[str]:
    files = {name: PurePosixPath(name) for name in names if not name.endswith("/")}
    return [name for name, path in files.items() if path.suffix.lower() in suffixes and is_content(path)]
