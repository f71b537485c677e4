"""From a file or a folder to its rows. The form is told by the content, never by the name."""

import codecs
import gzip
import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relulab.errors import DataError
from relulab.reader import foreign, limits, records, workbook
from relulab.reader.columns import Grid, Hints
from relulab.reader.labels import listing, quoted
from relulab.reader.lines import from_text
from relulab.reader.rows import LimitError, Table, check_row_count, check_size, damaged, printable
from relulab.reader.text import Text, decode, encoding_warnings

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson", ".json"}
_PACKED_TABLES = {".parquet", ".gz", ".zip"}  # in a zip, these are often a second copy of a plain table
_NOTES = ("readme", "license", "licence", "citation")


class Upload(NamedTuple):
    """A file in memory."""

    name: str
    content: bytes


def name_of(source: Path | Upload) -> str:
    is_unnamed = isinstance(source, Path) and source.name in ("", "..")
    return printable((Path(str(source)).resolve().name or str(source)) if is_unnamed else source.name)


def read_table(source: Path | Upload, hints: Hints) -> tuple[Table, str]:
    """Its rows and its SHA-256."""
    try:
        if isinstance(source, Upload):
            content = source.content
        elif source.is_dir():
            return _from_directory(source, hints)
        else:
            check_size(source.stat().st_size)
            with source.open("rb") as file:
                content = file.read(limits.FILE_BYTES + 1)  # a pipe reports no size
    except OSError as error:
        what = quoted(printable(str(error.filename))) if error.filename not in (None, str(source)) else "it"
        raise DataError(f"{what} cannot be read ({error.strerror}). Check the path.") from None
    return _from_bytes(content, hints), hashlib.sha256(content).hexdigest()


def _from_bytes(content: bytes, hints: Hints, wrapping: str = "") -> Table:
    check_size(len(content))
    if wrapping.count("; ") > 2:  # one more than a gzipped table inside a zip
        raise DataError("it is an archive inside other archives. Unpack it first.")
    if content.startswith(b"\x1f\x8b"):
        with damaged("gzip file"), gzip.open(io.BytesIO(content)) as file:
            content = file.read(limits.FILE_BYTES + 1)  # enough to know that it is too large
        return _from_bytes(content, hints, f"{wrapping}gzipped; ")
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        found = _from_zip(content, hints)
        if isinstance(found, Upload):
            return _from_bytes(found.content, hints, f"{wrapping}{found.name.replace('; ', ' ')} in a zip; ")
        table = found
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        table = workbook.from_workbook(content, "xls")
    elif content.startswith(b"PAR1") and b"\0" in content[:1000]:
        table = records.from_parquet(content)
    else:
        foreign.refuse_foreign_bytes(content)
        _count_before_decoding(content, hints)
        text = decode(content, hints.encoding)
        table = from_text(text, hints)
        table.form, table.warnings = table.form.replace("{encoding}", text.encoding), encoding_warnings([text])
    table.form = wrapping + table.form
    return table


def _count_before_decoding(content: bytes, hints: Hints) -> None:
    """One emoji makes Python keep a whole text in four bytes a character, so count a long file's rows in one."""
    if max(map(content.count, (b"\n", b"\r", b"{"))) > limits.ROWS:
        try:
            text = Text(content.removeprefix(codecs.BOM_UTF8).decode("latin-1"), "latin-1", only_counts=True)
            Grid.of(from_text(text, hints), hints)
        except DataError as error:
            if isinstance(error, LimitError):  # any other fault is found again, and told in the right letters
                raise


def _from_zip(content: bytes, hints: Hints) -> Table | Upload:
    check_row_count(content.count(b"PK\x01\x02") // 2)  # this opens each entry of its list of files
    with damaged("or locked zip"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if kind := workbook.kind_of(archive):
            return workbook.from_workbook(content, kind, archive)
        foreign.refuse_foreign_zip(names)
        paths = {name: path for name, path in _paths(names).items() if not _is_hidden(path)}
        paths = {name: path for name, path in paths.items() if not path.name.lower().startswith(_NOTES)}
        plain, packed = (
            [name for name, path in paths.items() if path.suffix.lower() in suffixes]
            for suffixes in ({*_TABLES, ".txt", ""}, _PACKED_TABLES)
        )
        if len(tables := plain or packed) == 1:
            return Upload(tables[0], archive.read(tables[0]))
        if table := _from_class_folders(names, archive.read, hints.encoding):
            table.form = f"a zip; {table.form}"
            return table
    found = f"{len(tables)} tables ({listing(tables, most=5)})" if tables else "no table"
    raise DataError(f"the zip holds {found}. Unpack it and give the file with the messages.")


def _paths(names: Iterable[str]) -> dict[str, PurePosixPath]:
    return {name: PurePosixPath(name.replace("\\", "/")) for name in sorted(names) if not name.endswith(("/", "\\"))}


def _is_hidden(path: PurePosixPath) -> bool:
    is_the_systems = path.name.lower() in ("thumbs.db", "desktop.ini")
    return is_the_systems or any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _from_directory(folder: Path, hints: Hints) -> tuple[Table, str]:
    """Its SHA-256 is of the messages' names and bytes, so it is the same wherever the folder lies."""
    digest, names, size = hashlib.sha256(), list(_names_under(folder)), 0

    def read(name: str) -> bytes:
        nonlocal size
        if not (path := folder / name).is_file():
            raise DataError("it is not an ordinary file, or its link is broken. Remove it.")
        check_size(size := size + path.stat().st_size)
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content := path.read_bytes()).digest())
        return content

    if table := _from_class_folders(names, read, hints.encoding):
        return table, digest.hexdigest()
    raise DataError(
        "it is a folder, but does not hold a folder for each class with one message in each file. "
        "Give such a folder, or the file with the messages."
    )


def _names_under(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error  # or a class that cannot be read would be passed over

    seen = 0
    for parent, inner_folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        hidden = [name for name in inner_folders if name.startswith(".")]
        inner_folders[:] = [name for name in inner_folders if name not in hidden]
        check_row_count((seen := seen + len(files) + len(inner_folders)) // 2)  # not all are messages
        yield from ((Path(parent).relative_to(folder) / name).as_posix() for name in [*files, *hidden])


def _from_class_folders(names: Iterable[str], read: Callable[[str], bytes], encoding: str | None) -> Table | None:
    """None if the files are not sorted into a folder for each class, with one message in each."""
    every = _paths(names)
    paths = {name: path for name, path in every.items() if not _is_hidden(path) and path.stem.lower() not in _NOTES}
    folders = {path.parent for path in paths.values()}
    # A folder that holds other folders is no class, and files that lie loose in it are no messages.
    classes = folders - {outer for folder in folders for outer in folder.parents}
    messages = {name: path for name, path in paths.items() if path.parent in classes}
    if not 2 <= len(classes) < len(messages) or {each.suffix.lower() for each in messages.values()} & (
        _TABLES | _PACKED_TABLES
    ):
        return None
    if len({folder.parent for folder in classes}) > 1:
        found = listing(sorted(printable(str(folder)) for folder in classes), most=4)
        raise DataError(
            f"its messages lie in folders that are not side by side ({found}). "
            "Give the folder that directly holds one folder for each class, unpacked if it is in a zip."
        )
    check_row_count(len(messages))
    texts, places = [], list(map(printable, messages))
    for name, place in zip(messages, places, strict=True):
        try:
            foreign.refuse_foreign_bytes(content := read(name))
            texts.append(decode(content, encoding))
        except DataError as error:
            raise DataError(f"{place}: {error}") from None
    form = f"folders named by class, {' and '.join(sorted({text.encoding for text in texts}))}"
    if others := [quoted(printable(name)) for name in every if name not in messages]:
        form += f"; {len(others):,} passed over as hidden, as notes or as in no class: {listing(others, most=3)}"
    rows = (
        [printable(path.parent.name), text.content.rstrip("\r\n")]
        for path, text in zip(messages.values(), texts, strict=True)
    )
    return Table(form, ["label", "text"], None, places.__getitem__, encoding_warnings(texts)).filled_with(
        enumerate(rows)
    )
