"""Where a table starts, whether it has a header, and how wide it is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from relulab.errors import DataError
from relulab.text.data.formats.rows import Row, Table
from relulab.text.data.labels import (
    MISSING,
    distinct_labels,
    label_key,
    listing,
    looks_like_labels,
    obvious_positive,
    quoted,
    spread_sample,
)
from relulab.text.settings import Settings

TEXT_NAMES = {"text", "message", "content", "body", "sms", "msg", "sentence", "review", "comment", "tweet", "v2"}
SURE_LABEL_NAMES = {"label", "labels", "class", "target", "sentiment", "spam", "is_spam", "v1"}
LABEL_NAMES = SURE_LABEL_NAMES | {"category", "type"}  # these often stand beside the label
TITLE_ROWS = 20  # how far down a header is looked for
_SAMPLE_ROWS = 5_000

Columns = dict[int, list[str]]  # a sample of the cells of each column, by its position


@dataclass(frozen=True)
class Grid:
    table: Table
    above: list[Row]  # titles and notes above the table
    header: list[str] | None
    body: list[Row]  # each with at least `width` cells
    width: int  # cells past this are text that spilled over
    cell_counts: dict[int, int]  # by line, for the rows that were shorter than that in the file

    @cached_property
    def columns(self) -> Columns:
        return _sample_columns(self.body, self.width)

    def heading(self, column: int) -> str:
        return self.header[column].strip() if self.header and column < len(self.header) else ""

    def name(self, column: int) -> str:
        return quoted(self.heading(column)) if self.heading(column) else str(column + 1)

    def named(self, names: Collection[str]) -> list[int]:
        return [column for column in named_cells(self.header or [], names) if column < self.width]

    def find(self, asked: str) -> int | None:
        """The one column with this name, or else with this number, counting from 1."""
        if len(matches := self.named({label_key(asked)})) == 1:
            return matches[0]
        numbers = [str(column + 1) for column in range(self.width)]
        number = asked.strip().lstrip("0")
        return numbers.index(number) if number in numbers else None

    def asked_column(self, asked: str | None, flag: str) -> int | None:
        if asked is None:
            return None
        if (column := self.find(asked)) is not None:
            return column
        problem = "several columns are" if self.named({label_key(asked)}) else "no column is"
        choices = listing([self.name(column) for column in range(self.width)])
        raise DataError(f"{problem} called {quoted(asked)}. For {flag} choose from {choices}, by name or number.")


def find_grid(table: Table, settings: Settings) -> Grid:
    start, is_header = (0, True) if table.has_header else _find_start(table.rows, settings)
    return grid_from(table, start, is_header)


def grid_from(table: Table, start: int, is_header: bool) -> Grid:
    header = table.rows[start].cells if is_header else None
    body = table.rows[start + is_header :]
    if body and header and all(header) and all(len(row.cells) == len(header) + 1 and row.cells[-1] for row in body):
        header = ["", *header]  # R writes no name above its row names
    lengths = {len(row.cells) for row in body}
    width = _find_width(header, body, lengths)
    uneven = [row for row in body if len(row.cells) != width] if lengths != {width} else []
    cell_counts = {row.line: len(row.cells) for row in uneven if len(row.cells) < width}
    padded_by_spreadsheet = len(header or ()) > width or len(lengths) == 1
    for row in uneven:
        while padded_by_spreadsheet and len(row.cells) > width and not row.cells[-1].strip():
            row.cells.pop()
        row.cells.extend([""] * (width - len(row.cells)))
    return Grid(table, table.rows[:start], header, body, width, cell_counts)


def named_cells(cells: Sequence[str], names: Collection[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if label_key(cell) in names]


def filled_cells(cells: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def could_be_names(cells: Sequence[str]) -> bool:
    """A sentence is a message with an odd label, which must be reported and not taken for a column's name."""
    return all(len(cell.split()) <= 3 and len(cell) <= 40 for cell in cells)


def _sample_columns(body: Sequence[Row], width: int) -> Columns:
    """A sample of each column that is not empty, from the rows in which nothing has shifted."""
    regular = spread_sample([row for row in body if len(row.cells) == width] or body, _SAMPLE_ROWS)
    columns = {at: [row.cells[at] if at < len(row.cells) else "" for row in regular] for at in range(width)}
    return {at: cells for at, cells in columns.items() if any(map(str.strip, cells))}


def _find_start(rows: list[Row], settings: Settings) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    text_names = TEXT_NAMES | {label_key(settings.text_column or "text")}
    label_names = LABEL_NAMES | {label_key(settings.label_column or "label")}
    candidates = [at for at, row in enumerate(rows[:TITLE_ROWS]) if len(filled_cells(row.cells)) >= 2] or [0]
    for at in candidates:
        cells = rows[at].cells
        if named_cells(cells, text_names) and named_cells(cells, label_names) and _may_be_header(rows, at):
            return at, True
    start = candidates[0]
    cells = rows[start].cells
    reads_as_header = could_be_names(cells) or bool(named_cells(cells, text_names | label_names))
    return start, reads_as_header and _may_be_header(rows, start)


def _may_be_header(rows: list[Row], at: int) -> bool:
    """A header's cell is not one of its own column's labels."""
    cells = rows[at].cells
    has_known_name = bool(named_cells(cells, TEXT_NAMES | LABEL_NAMES))
    below = [row for row in rows[at + 1 :] if row.cells != cells]
    label_columns = {
        column: distinct_labels(values)
        for column, values in _sample_columns(below, len(cells)).items()
        if looks_like_labels(values)
    }
    for column, keys in label_columns.items():
        own = label_key(cells[column])
        says_no_label = own in MISSING - {""} and not has_known_name
        if own in keys or says_no_label or obvious_positive(keys | {own}):
            return False
    return bool(label_columns) or has_known_name


def _find_width(header: Sequence[str] | None, body: Sequence[Row], lengths: set[int]) -> int:
    named_width = max(filled_cells(header or []), default=-1) + 1
    if len(lengths) != 1:  # typed by hand, so the longer rows have a separator inside the text
        return named_width or min((len(row.cells) for row in body if len(filled_cells(row.cells)) >= 2), default=1)
    # Saved by a spreadsheet, which pads every row to the longest.
    (length,) = lengths
    sample = spread_sample(body, _SAMPLE_ROWS)
    used = [at for at in range(length) if 2 * sum(bool(row.cells[at].strip()) for row in sample) > len(sample)]
    return max(named_width, max(used, default=-1) + 1, min(2, length))
