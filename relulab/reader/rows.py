"""What every form is read into: rows of text cells, within the limits."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from relulab.errors import DataError
from relulab.reader import limits

TITLE_ROWS = 20  # how far down a header is looked for
NESTED = "(a nested object)"  # stands in for a value that is no text


class LimitError(DataError):
    """A file that is too large."""


class NoTableError(DataError):
    """Text that shows neither a header nor labels, and so no sure way to cut it into columns."""


class Row(NamedTuple):
    line: int  # where a person finds it in an editor or a spreadsheet
    cells: list[str]


@dataclass
class Table:
    form: str  # how the file was understood, for the user to check
    header: list[str] | None = None  # where the form itself names the columns, as JSON does
    separator: str | None = None  # None where cells are not cut from lines of text
    place: Callable[[int], str] = "line {}".format  # what an error calls a row, given its `line`
    warnings: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)  # without blank ones
    blank_lines: list[int] = field(default_factory=list)  # rows that have cells, all of them empty
    length: int = 0  # of `rows`, also where they were only counted

    def filled_with(self, rows: Iterable[tuple[int, list[str]]], only_counts: bool = False) -> Self:
        """Every form's rows pass through here, as pairs of line and cells. It stops as soon as a limit is passed."""
        for seen, (line, cells) in enumerate(rows):
            if len(cells) > limits.COLUMNS:
                raise LimitError(f"line {line} has more than the limit of {limits.COLUMNS:,} columns. Remove some.")
            if cells and (cells[0].strip() or any(map(str.strip, cells))):  # the first cell mostly settles it
                self.length += 1
                if not only_counts or self.length < 1000:
                    self.rows.append(Row(line, cells))
            elif cells:
                self.blank_lines.append(line)
            if seen > limits.ROWS:  # so far, titles and blank rows may account for the excess
                check_row_count(max(self.length - TITLE_ROWS, seen // 3))
        return self


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LimitError(f"it holds more than the limit of {limits.FILE_BYTES // 10**6} MB. Use a sample of it.")


def check_row_count(count: int) -> None:
    if count > limits.ROWS:
        raise LimitError(f"it has more than the limit of {limits.ROWS:,} rows. Use a sample of it.")


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """For a call into a library, each of which has errors of its own."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except Exception as error:
        raise DataError(
            f"it is a damaged {kind} ({' '.join(str(error).split())}). Save or download it again."
        ) from None


def filled(cells: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def as_text(value: Any) -> str:
    """A spreadsheet, JSON or Parquet value as its owner sees it: 1, not 1.0."""
    if isinstance(value, str):
        return value if value.isascii() else printable(value)
    if value is None or value == [] or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict | list)):
        return NESTED
    if isinstance(value, list) and len(value) == 1:
        return as_text(value[0])  # labelling programs keep even a single label in a list
    if isinstance(value, bytes):  # some writers of Parquet do not mark their strings as text
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def printable(text: str) -> str:
    """Without surrogates, which cannot be printed or saved. A file's name has them if it is not UTF-8."""
    return text.encode(errors="replace").decode()
