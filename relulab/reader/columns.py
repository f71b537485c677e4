"""Where a table starts, how wide it is, and which of its columns hold the text and the label."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Self

from relulab.errors import DataError
from relulab.reader import labels
from relulab.reader.labels import MISSING, KnownLabels, distinct_labels, label_key, listing, quoted, spread_sample
from relulab.reader.rows import NESTED, TITLE_ROWS, Row, Table, check_row_count, filled

_TEXT_NAMES = {"text", "message", "content", "body", "sms", "msg", "sentence", "review", "comment", "tweet", "v2"}
_SURE_LABEL_NAMES = {"label", "labels", "class", "target", "sentiment", "spam", "is_spam", "v1"}
_LABEL_NAMES = _SURE_LABEL_NAMES | {"category", "type"}  # these often stand beside the label
_ROW_NUMBER_NAMES = {"", "id", "index", "idx", "unnamed:0"}

Columns = dict[int, list[str]]  # a sample of the cells of each column, by its position


@dataclass(frozen=True)
class Hints:
    """All that is known of a file before it is read."""

    known: KnownLabels
    needs_labels: bool  # to train on it. Messages to score may have none.
    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    lines: bool = False
    trained_on: tuple[str | None, str | None] = (None, None)  # the text and label columns that a run was given

    @property
    def asks_for_columns(self) -> bool:
        return self.text_column is not None or self.label_column is not None

    def rows_that_show_padding(self, rows: list[list[str]]) -> list[list[str]]:
        """Those in which a space after each separator would belong to the separator."""
        return rows

    @cached_property
    def text_names(self) -> set[str]:
        return _TEXT_NAMES | _as_names(self.text_column, self.trained_on[0])

    @cached_property
    def label_names(self) -> set[str]:
        return _LABEL_NAMES | _as_names(self.label_column, self.trained_on[1])

    @cached_property
    def given_names(self) -> set[str]:
        return _as_names(self.text_column, self.label_column, *self.trained_on)

    def could_be_labels(self, cells: Sequence[str], own_only: bool = False) -> bool:
        """To train on, any few values that recur will do. Scores are judged only by labels that the run knows."""
        if self.known.threshold is not None:
            if len(set(cells)) == len(cells) > 2 and all(cell.strip().isdecimal() for cell in cells):
                return False  # row numbers
            return labels.are_numbers(cells)
        if not self.needs_labels:
            return self.known.explain_most(cells, own_only)
        return labels.looks_like_labels(cells)


def _as_names(*given: str | None) -> set[str]:
    return {label_key(name) for name in given if name and not name.strip().isdecimal()}


def named_cells(cells: Sequence[str], names: Collection[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if len(cell) < 200 and label_key(cell) in names]


def could_be_names(cells: Sequence[str]) -> bool:
    """A sentence is a message with an odd label, which must be reported and not taken for a column's name."""
    return all(len(cell.split()) <= 3 and len(cell) <= 40 for cell in cells)


@dataclass(frozen=True)
class Grid:
    table: Table
    above: list[Row]  # titles and notes
    header: Row | None
    body: list[Row]  # each with at least `width` cells
    width: int  # cells past this are text that spilled over
    cell_counts: dict[int, int]  # by line, for the rows that were shorter than that in the file

    @classmethod
    def of(cls, table: Table, hints: Hints) -> Self:
        start, is_header = (0, False) if table.header is not None else _find_start(table.rows, hints)
        check_row_count(table.length - start - is_header)
        header = Row(-1, table.header) if table.header is not None else table.rows[start] if is_header else None
        names, body = header.cells if header else [], table.rows[start + is_header :]
        if header and body and all(names) and all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in body):
            names.insert(0, "")  # R writes no name above its row names
        lengths = {len(row.cells) for row in body}
        width = len(names) if table.header is not None else _find_width(names, body, lengths)
        uneven = [row for row in body if len(row.cells) != width] if lengths != {width} else []
        cell_counts = {row.line: len(row.cells) for row in uneven if len(row.cells) < width}
        padded_by_spreadsheet = len(names) > width or len(lengths) == 1
        for row in uneven:
            while padded_by_spreadsheet and len(row.cells) > width and not row.cells[-1].strip():
                row.cells.pop()
            row.cells.extend([""] * (width - len(row.cells)))
        return cls(table, table.rows[:start], header, body, width, cell_counts)

    @cached_property
    def headings(self) -> list[str]:
        return [*(cell.strip() for cell in (self.header.cells if self.header else ())), *[""] * self.width][
            : self.width
        ]

    @cached_property
    def columns(self) -> Columns:
        return _sample_columns(self.body, self.width)

    def name(self, column: int) -> str:
        return quoted(self.headings[column]) if self.headings[column] else str(column + 1)

    def find(self, asked: str) -> int | None:
        """The one column with this name, or else with this number, counting from 1."""
        if len(matches := named_cells(self.headings, {label_key(asked)})) == 1:
            return matches[0]
        return {str(column + 1): column for column in range(self.width)}.get(asked.strip().lstrip("0"))

    def asked_column(self, asked: str | None, flag: str) -> int | None:
        if asked is None or (column := self.find(asked)) is not None:
            return None if asked is None else column
        problem = "several columns are" if named_cells(self.headings, {label_key(asked)}) else "no column is"
        choices = listing([self.name(column) for column in range(self.width)])
        raise DataError(f"{problem} called {quoted(asked)}. For {flag} choose from {choices}, by name or number.")

    def label_candidates(self, hints: Hints, text: int | None) -> list[int]:
        """Try four clues, from the surest down. The first that points at just one column decides."""
        columns = {at: cells for at, cells in self.columns.items() if at != text and NESTED not in cells}
        if text is None and len(self.columns) < 2:
            return []
        # 1. A header such as "label" can mean nothing else.
        surely_named = [at for at in named_cells(self.headings, _SURE_LABEL_NAMES) if at in columns]
        if len(surely_named) == 1:
            return surely_named
        if (
            self.header and not hints.needs_labels
        ):  # under a header such as "is_read", yes and no answer another question
            answers = {at for at in columns if hints.could_be_labels(columns[at], own_only=True)}
            answers -= set(named_cells(self.headings, _ROW_NUMBER_NAMES))
            columns = {
                at: columns[at]
                for at in sorted(answers | set(named_cells(self.headings, _LABEL_NAMES)))
                if at in columns
            }
        values = {at: distinct_labels(cells) for at, cells in columns.items() if hints.could_be_labels(cells)}
        if not values and hints.needs_labels:  # only now, since a price or a score often stands beside real labels
            values = {at: distinct_labels(cells) for at, cells in columns.items() if labels.are_shares(cells)}
        # A column that says the same in every row is a candidate only when nothing else is.
        values = {at: keys for at, keys in values.items() if len(keys) > 1} or values
        # 2. It holds the labels that the user or the run named.
        holding = [at for at, keys in values.items() if keys & {key for key, label in hints.known.own.items() if label}]
        # 3. A header such as "type" counts when no other column could be the label.
        loosely_named = [at for at in named_cells(self.headings, _LABEL_NAMES) if at in columns and hints.needs_labels]
        if len(holding) == 1 and len(values[holding[0]]) > 1:
            return holding
        if len(loosely_named) == 1 and all(at in loosely_named or len(keys) < 2 for at, keys in values.items()):
            return loosely_named
        # 4. All sort the rows alike. Of 1/2 and Spam/Normal, only the second says which is spam.
        combinations = len(set(zip(*(map(label_key, columns[at]) for at in values), strict=True)))
        if combinations > 1 and all(len(set(map(label_key, columns[at]))) == combinations for at in values):
            positives = {at: labels.obvious_positive(keys - MISSING) for at, keys in values.items()}
            return [max(values, key=lambda at: (positives[at] == "spam", positives[at] is not None))]
        return list(values)

    def find_text(self, label: int | None) -> int:
        columns = {at: cells for at, cells in self.columns.items() if at != label and NESTED not in cells}
        if not columns:
            raise DataError("no column holds any text. It needs a message on each row.")
        columns = {at: cells for at, cells in columns.items() if len(set(cells)) > 1} or columns
        # Ids, dates and authors are a word or two. Messages are many.
        words = {
            at: fmean(len(re.findall(r"\b[^\W\d]+\b", cell[:1000])) for cell in cells) for at, cells in columns.items()
        }
        longest, *others = sorted(columns, key=lambda at: -words[at])
        meant = named_cells(self.headings, _TEXT_NAMES)
        named = [at for at in meant if at in columns]
        if len(named) == 1 and 2 * words[named[0]] >= words[longest]:
            return named[0]
        if words[longest] >= max(2, 2 * max(map(words.__getitem__, others), default=0)) and (
            longest in named or not named
        ):
            return longest
        if meant and not any(at in self.columns for at in meant):
            raise DataError(f"column {self.name(meant[0])} is empty. Fill it, or choose another with --text-column.")
        if not others and not any(NESTED in cells for cells in self.columns.values()):
            return longest
        raise self.unclear("text", [at for at in self.columns if at != label])

    def unclear(self, what: str, columns: Collection[int]) -> DataError:
        choices = listing([f"{self.name(at)} (holds {quoted(self.columns[at][0])})" for at in columns])
        return DataError(f"it is not clear which column holds the {what}. Choose with --{what}-column: {choices}.")


def _sample_columns(body: Sequence[Row], width: int) -> Columns:
    """A sample of each column that is not empty, from the rows in which nothing has shifted."""
    regular = spread_sample([row for row in body if len(row.cells) == width] or body, 5000)
    columns = {at: [row.cells[at] if at < len(row.cells) else "" for row in regular] for at in range(width)}
    return {at: cells for at, cells in columns.items() if any(map(str.strip, cells))}


def _find_start(rows: list[Row], hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    wide = [at for at, row in enumerate(rows[:TITLE_ROWS]) if len(filled(row.cells)) >= 2]
    for at in wide:
        cells = rows[at].cells
        names_both = named_cells(cells, hints.text_names) and named_cells(cells, hints.label_names | {"id"})
        if names_both and (at == wide[0] or _is_header(rows, at, hints)):
            return at, True
    first = wide[0] if wide else 0
    for at in dict.fromkeys([first, 0] if rows else []):  # pandas has no name for its first column
        if _is_header(rows, at, hints) and (at == first or len(rows[0].cells) > 1):
            is_a_title = not named_cells(rows[at].cells, hints.text_names | hints.label_names)
            return wide[1] if is_a_title and wide[1:] and _is_header(rows, wide[1], hints) else at, True
    # Every row of new messages gets its score, unless a header follows it.
    return first if hints.needs_labels else 0, False


def _is_header(rows: list[Row], at: int, hints: Hints) -> bool:
    """It has a known name, or words above labels or numbers. None of its cells is one of its own column's values."""
    cells = rows[at].cells
    named = [at for at in named_cells(cells, hints.text_names | hints.label_names) if label_key(cells[at]) != "spam"]
    is_headed = False
    for column, values in _sample_columns([row for row in rows[at + 1 :] if row.cells != cells], len(cells)).items():
        own, is_numbered = label_key(cells[column]), all(map(_is_number, filter(str.strip, values)))
        if hints.could_be_labels(values):
            keys = distinct_labels(values)
            if own in keys or (own in MISSING and (own or not hints.needs_labels) and not named):
                return False
            if (labels.obvious_positive(keys | {own}) and not named) or (hints.known.is_known(own) and own != "spam"):
                return False
            is_headed = True
        is_headed |= is_numbered and not _is_number(own) and own not in MISSING and not hints.needs_labels
    is_short = could_be_names(cells)
    return (bool(named) and (is_short or hints.needs_labels)) or (is_headed and is_short)


def _is_number(cell: str) -> bool:
    return any(map(str.isdigit, cell[:1] + cell[-1:]))


def _find_width(header: Sequence[str], body: Sequence[Row], lengths: set[int]) -> int:
    named_width = max(filled(header), default=-1) + 1
    if len(lengths) != 1:  # typed by hand, so the longer rows have a separator inside the text
        return named_width or min((len(row.cells) for row in body if len(filled(row.cells)) >= 2), default=1)
    # Saved by a spreadsheet, which pads every row to the longest.
    (length,), sample = lengths, spread_sample(body, 5000)
    used = [at for at in range(length) if 2 * sum(bool(row.cells[at].strip()) for row in sample) > len(sample)]
    return max(named_width, max(used, default=-1) + 1, min(2, length))
