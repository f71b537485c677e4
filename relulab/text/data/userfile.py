"""A user's file as labelled texts, with an account of every row."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relulab.errors import DataError
from relulab.kit.process import collector_paused, long_cells
from relulab.text.data.cells import Layout, check_length
from relulab.text.data.columns import choose_columns, find_label, find_text
from relulab.text.data.grid import Grid, find_grid
from relulab.text.data.labels import BLANK, MISSING, LabelUse, describe, label_key, missing_labels, quoted
from relulab.text.data.tables import display_name, naming, read_table
from relulab.text.settings import Settings

_MOST_SURVEYED_LABELS = 50


class LabelledText(NamedTuple):
    line: int
    text: str
    label: str  # as `label_key` gives it


@dataclass(frozen=True)
class UserFile:
    name: str
    sha256: str
    texts: Sequence[LabelledText]
    labels: dict[str, LabelUse]
    dropped: Counter[str]  # rows, by reason
    notes: list[str]


@dataclass(frozen=True)
class Survey:
    """What a form can offer to choose from, before anything is trained."""

    columns: list[tuple[str, str]]  # (what to give as `text_column` or `label_column`, the name to show)
    text_column: str | None  # None while it is unclear
    label_column: str | None
    labels: list[tuple[str, int]]  # (spelling, rows), the commonest first


@collector_paused()
@long_cells()
def read_user_file(path: Path, settings: Settings, training_labels: Collection[str] | None = None) -> UserFile:
    """For a test file, `training_labels` settles whether a label such as NA is a class."""
    name = display_name(path)
    with naming(name):
        table, sha256 = read_table(path, settings)
        grid = find_grid(table, settings)
        text, label = choose_columns(grid, settings)
        layout = Layout(grid, text, label)
        texts, labels, dropped = _label_rows(layout, label)
        layout.check_nothing_swallowed(((row.line, row.text) for row in texts), labels)
        if training_labels is None:
            missing = missing_labels(labels, settings.positive_label)
        else:
            missing = MISSING - set(training_labels)
        classes = {key: use for key, use in labels.items() if key not in missing}
        if not classes or (set(classes) <= MISSING and len(labels) == 1 and training_labels is None):
            raise DataError(
                f"no message has a label in column {grid.name(label)}, only {describe(labels)}. "
                "Label them, or choose another --label-column."
            )

    notes = [
        f"Read {name} ({table.form}): {len(grid.body):,} rows.",
        f"Text is in column {grid.name(text)} and labels in column {grid.name(label)}: {describe(classes)}.",
        *layout.notes(),
    ]
    if unlabelled := {key: use for key, use in labels.items() if key in missing}:
        dropped["without a label"] = sum(use.rows for use in unlabelled.values())
        notes.append(f"Rows without a label, which are dropped: {describe(unlabelled)}.")
    asked = {label_key(label) for label in settings.positive_label}
    if stand_ins := {key: use for key, use in classes.items() if key in MISSING - asked}:
        notes.append(f"Rows without a label form the other class, since there is no second one: {describe(stand_ins)}.")
    return UserFile(name, sha256, [row for row in texts if row.label in classes], classes, dropped, notes)


@collector_paused()
@long_cells()
def survey(path: Path, settings: Settings) -> Survey:
    """A file's columns and labels. It raises only if the file is no table: what is unclear is left as None."""
    with naming(display_name(path)):
        grid = find_grid(read_table(path, settings)[0], settings)
    text, label = (grid.find(asked) if asked else None for asked in (settings.text_column, settings.label_column))
    if settings.label_column is None and len(grid.columns) >= 2:
        with suppress(DataError):
            label = find_label(grid, settings.positive_label, text)
    if settings.text_column is None:
        with suppress(DataError):
            text = find_text(grid, label)

    values = [_flag_value(grid, column) for column in range(grid.width)]
    return Survey(
        [(value, grid.heading(column) or f"column {column + 1}") for column, value in enumerate(values)],
        None if text is None else values[text],
        None if label is None else values[label],
        [] if label is None else _commonest(_label_cells(grid, text, label)),
    )


def _label_rows(layout: Layout, label_column: int) -> tuple[list[LabelledText], dict[str, LabelUse], Counter[str]]:
    grid, place = layout.grid, layout.grid.table.place
    texts = []
    labels: dict[str, LabelUse] = {}
    dropped: Counter[str] = Counter()
    without_text: dict[str, tuple[int, str]] = {}
    header = (grid.header or [])[: grid.width]
    key_of = cache(label_key)
    for row, text, label in zip(grid.body, *layout.texts_and_labels(grid.body), strict=True):
        key = key_of(label)
        if row.cells == header:
            dropped["repeated header"] += 1
        elif not text.strip():
            dropped["empty"] += 1
            without_text.setdefault(key, (row.line, label))
        elif grid.table.separator and grid.cell_counts.get(row.line, grid.width) <= label_column:
            # An empty cell says that there is no label. A line that stops short is more likely half of a message.
            raise _lone_cell(place(row.line), text)
        else:
            check_length(text, place(row.line))
            spelling, first_place, rows = labels.get(key) or (label.strip() or BLANK, place(row.line), 0)
            labels[key] = LabelUse(spelling, first_place, rows + 1)
            texts.append(LabelledText(row.line, text, key))
    if not texts:
        raise DataError(f"column {grid.name(layout.text)} holds no text. Choose another with --text-column.")
    # A lone cell where the label belongs is likely the rest of the message above.
    for key, (line, label) in without_text.items():
        if key not in MISSING and key not in labels:
            raise _lone_cell(place(line), label)
    return texts, labels, dropped


def _lone_cell(place: str, cell: str) -> DataError:
    return DataError(
        f"{place} holds only {quoted(cell)}, with no label of its own. "
        "Label or remove it, or put quotes around a message that has several lines."
    )


def _flag_value(grid: Grid, column: int) -> str:
    """The column's name, or its number if that does not single it out. 01 differs from a column that is called 1."""
    ways = (grid.heading(column), str(column + 1), f"0{column + 1}")
    return next((way for way in ways if way and grid.find(way) == column), ways[1])


def _label_cells(grid: Grid, text: int | None, label: int) -> Iterable[str]:
    header = (grid.header or [])[: grid.width]
    follows_text = text is not None and label > text  # then text that spilled over has pushed it along
    return (row.cells[label - grid.width if follows_text else label] for row in grid.body if row.cells != header)


def _commonest(cells: Iterable[str]) -> list[tuple[str, int]]:
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for cell, rows in Counter(cells).items():
        if key := label_key(cell):
            counts[spellings.setdefault(key, cell.strip())] += rows
    return counts.most_common(_MOST_SURVEYED_LABELS)
