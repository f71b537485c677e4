"""A user's file as rows of text cells, whatever form it was saved in."""

import csv
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import charset_normalizer
import clevercsv
import msgspec
import python_calamine

from relulab.errors import DataError
from relulab.text import limits

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json", ""}
_WEB_PAGE = re.compile(r"\s*<(!doctype|!--|html|head|body|\?xml)", re.IGNORECASE)
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"\x1f\x8b": "gzipped",
    b"{\\rtf": "rich text",
    b"\xd0\xcf\x11": "an old Office file",
}
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


class Row(NamedTuple):
    line: int  # where a person finds it in an editor or a spreadsheet
    cells: list[str]


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # without blank ones
    form: str  # how the file was understood, for the user to check
    separator: str | None = None  # None where cells are not cut from lines of text
    has_header: bool = False  # known for certain, as with the keys of JSON


def read_table(path: Path) -> tuple[Table, str]:
    """The file's rows, and its SHA-256."""
    try:
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)  # a pipe reports no size
    except OSError as error:
        raise DataError(f"it cannot be read ({error.strerror}). Check the path.") from None
    _check_size(len(content))
    table = _from_zip(content) if content.startswith(b"PK\x03\x04") else _from_text(content)
    if not table.rows:
        raise DataError("it is empty. It needs a message and a label on each row.")
    return table, hashlib.sha256(content).hexdigest()


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise DataError(f"it holds more than the limit of {limits.FILE_BYTES // 10**6} MB. Use a sample of it.")


def _collect(rows: Iterable[Row]) -> list[Row]:
    kept = []
    for row in rows:
        if any(map(str.strip, row.cells)):
            kept.append(row)
        if len(kept) > limits.ROWS + 1:  # one may be the header
            raise DataError(f"it has more than the limit of {limits.ROWS:,} rows. Use a sample of it.")
        if len(row.cells) > limits.COLUMNS:
            raise DataError(f"line {row.line} has more than the limit of {limits.COLUMNS:,} columns. Remove some.")
    return kept


def _as_text(value: Any) -> str:
    """A spreadsheet or JSON value as its owner sees it: 1, not 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _from_zip(content: bytes, nested: bool = False) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                return _from_workbook(content)
            if nested:
                raise DataError("it is a zip inside a zip. Unpack it first.")
            name = _only_table(archive.namelist())
            inner = archive.read(name)
    except _DAMAGED_ZIP as error:
        raise DataError(f"it is a damaged or locked zip ({error}). Save or download it again.") from None
    table = _from_zip(inner, nested=True) if inner.startswith(b"PK\x03\x04") else _from_text(inner)
    return Table(table.rows, f"{name} in a zip; {table.form}", table.separator, table.has_header)


def _only_table(names: list[str]) -> str:
    def may_be_table(path: PurePosixPath) -> bool:
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
        is_notes = path.name.lower().startswith(("readme", "licen", "citation"))
        return path.suffix.lower() in _TABLE_SUFFIXES and not hidden and not is_notes

    tables = [name for name in names if not name.endswith("/") and may_be_table(PurePosixPath(name))]
    if len(tables) != 1:
        found = f"{len(tables)} tables ({', '.join(tables[:5])})" if tables else "no table"
        raise DataError(f"the zip holds {found}. Unpack it and give the file with the messages.")
    return tables[0]


def _from_workbook(content: bytes) -> Table:
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in map(workbook.get_sheet_by_name, workbook.sheet_names) if sheet.end]
    except python_calamine.CalamineError as error:
        raise DataError(f"the workbook is damaged ({error}). Save it again, or as CSV.") from None
    if not sheets:
        return Table([], "xlsx")
    sheet = max(sheets, key=lambda sheet: sheet.height)
    values = sheet.to_python(skip_empty_area=False)
    rows = _collect(Row(line, [_as_text(cell) for cell in cells]) for line, cells in enumerate(values, 1))
    unread = [repr(other.name) for other in sheets if other is not sheet]
    return Table(
        rows,
        f"xlsx, sheet {sheet.name!r}" + (f", the longest; not read: {', '.join(unread)}" if unread else ""),
    )


def _from_text(content: bytes) -> Table:
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise DataError(f"it is {kind}. Save the messages as CSV or xlsx.")
    # Left to guess among all code pages, the library takes Western files for Central European ones.
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise DataError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text, encoding = str(match), match.encoding.replace("_", "-")
    if _WEB_PAGE.match(text):
        raise DataError("it is a web page, not a table. Download the file itself (on GitHub, with Raw).")
    if not text.strip():
        return Table([], encoding)
    if re.match(r'\s*\{\s*"', text):
        return _from_json_lines(text, encoding)
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise DataError("it is one JSON list. Save it as JSON Lines, with one object on each line.")
    return _from_delimited(text, encoding)


def _from_json_lines(text: str, encoding: str) -> Table:
    names: dict[str, None] = {}

    def parsed() -> Iterator[Row]:
        for line, source in enumerate(io.StringIO(text, newline=None), 1):
            try:
                record = msgspec.json.decode(source, type=dict[str, Any]) if source.strip() else {}
            except (msgspec.DecodeError, RecursionError) as error:
                raise DataError(f"line {line} is not one JSON object ({error}). Mend or remove it.") from None
            if record and all(isinstance(value, dict | list) for value in record.values()):
                raise DataError(
                    f"line {line} holds whole lists or objects, not one message. "
                    'Save it as JSON Lines (in pandas, with orient="records", lines=True).'
                )
            names.update(dict.fromkeys(record))
            yield Row(line, [_as_text(record.get(name)) for name in names])

    rows = _collect(parsed())
    return Table([Row(0, list(names)), *rows] if rows else [], f"JSON Lines, {encoding}", has_header=True)


def _from_delimited(text: str, encoding: str) -> Table:
    dialect = clevercsv.Detector().detect(text[:20_000].replace("\0", ""), delimiters=list(_SEPARATORS))
    if dialect is None or dialect.delimiter not in _SEPARATORS:
        raise DataError("it has no columns. Put a tab, comma or semicolon between each label and its message.")
    separator = dialect.delimiter
    form = f"{_SEPARATORS[separator]}, {encoding}"

    # In many tab files a quote is just a character, and reading it as quoting would swallow rows.
    try:
        rows = _collect(_split_rows(text, separator, csv.QUOTE_MINIMAL))
        if separator != "\t" or not any("\t" in cell and "\n" in cell for row in rows for cell in row.cells):
            return Table(rows, form, separator)
    except csv.Error as error:
        if separator != "\t" and dialect.quotechar == '"':
            raise DataError(f"{error} has a quote that is not closed properly. Mend that line.") from None
    return Table(_collect(_split_rows(text, separator, csv.QUOTE_NONE)), f"{form}, no quoting", separator)


def _split_rows(text: str, separator: str, quoting: Any) -> Iterator[Row]:
    csv.field_size_limit(limits.FILE_BYTES)  # a message's own limit is checked later, with a clearer error
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"line {line}") from None
