"""What every form is read into: rows of text cells, within the limits."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from relulab.errors import DataError
from relulab.text import limits


class Row(NamedTuple):
    line: int  # where a person finds it in an editor or a spreadsheet
    cells: list[str]


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # without blank ones
    blank_lines: list[int]  # rows that have cells, all of them empty
    form: str  # how the file was understood, for the user to check
    separator: str | None = None  # None where cells are not cut from lines of text
    has_header: bool = False  # known for certain, as with the keys of JSON
    warnings: list[str] = field(default_factory=list)
    place: Callable[[int], str] = "line {}".format  # what an error calls a row, given its `line`


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise DataError(f"it holds more than the limit of {limits.FILE_BYTES // 10**6} MB. Use a sample of it.")


def check_row_count(count: int) -> None:
    if count > limits.ROWS + 1:  # one may be the header
        raise DataError(f"it has more than the limit of {limits.ROWS:,} rows. Use a sample of it.")


def collect(rows: Iterable[tuple[int, list[str]]]) -> tuple[list[Row], list[int]]:
    """A table's `rows` and `blank_lines`, from pairs of line and cells. It stops as soon as a limit is passed."""
    filled: list[Row] = []
    blank_lines: list[int] = []
    for line, cells in rows:
        if len(cells) > limits.COLUMNS:
            raise DataError(f"line {line} has more than the limit of {limits.COLUMNS:,} columns. Remove some.")
        if cells and (cells[0].strip() or any(map(str.strip, cells))):  # the first cell mostly settles it
            filled.append(Row(line, cells))
            if len(filled) > limits.ROWS:
                check_row_count(len(filled))
        elif cells and len(blank_lines) <= limits.ROWS:  # more would be refused wherever they count as rows
            blank_lines.append(line)
    return filled, blank_lines


def as_text(value: Any) -> str:
    """A spreadsheet, JSON or Parquet value as its owner sees it: 1, not 1.0."""
    if isinstance(value, str):
        return value
    if value is None or value == [] or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list):
        return as_text(value[0])  # labelling programs keep even a single label in a list
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def printable(name: str) -> str:
    """Python keeps the bytes of a file name that is not UTF-8 as surrogates, which cannot be printed or saved."""
    return name.encode(errors="replace").decode()
