"""The header and the labels of a table of new messages, which may be a few rows long and lack both."""

from collections.abc import Collection, Sequence

from relulab.text.data.formats.rows import Row, Table
from relulab.text.data.grid import (
    LABEL_NAMES,
    SURE_LABEL_NAMES,
    TEXT_NAMES,
    TITLE_ROWS,
    Grid,
    could_be_names,
    filled_cells,
    named_cells,
)
from relulab.text.data.labels import MISSING, label_key
from relulab.text.data.run_labels import RunLabels

_ROW_NUMBER_NAMES = {"", "id", "index", "idx", "unnamed:0"}


def find_start(table: Table, run_labels: RunLabels, names: Collection[str]) -> tuple[int, bool]:
    """The first row, and whether it is a header. Unlike in training, no row is skipped unless a header follows it."""
    if table.has_header:
        return 0, True
    top = table.rows[:TITLE_ROWS]
    known_names = {*TEXT_NAMES, *LABEL_NAMES, *names}
    wide = [at for at, row in enumerate(top) if len(filled_cells(row.cells)) >= 2]
    for at in sorted({0, *wide}):
        cells = top[at].cells
        named = named_cells(cells, known_names)
        labels = [column for column, cell in enumerate(cells) if run_labels.is_known(cell)]
        # "spam" is both a label and a name for the column of labels, so it needs another name beside it.
        is_header = set(labels) < set(named) and (len(named) >= 2 or could_be_names(cells))
        is_first = at == min(wide, default=0) or (at == 0 and len(cells) > 1)
        if is_header and (is_first or len(named) >= 2):
            return at, True
    start = min(wide, default=0)
    if wide and _heads_its_columns(top[start].cells, top[start + 1 :], run_labels):
        return start, True
    return 0, False


def _heads_its_columns(cells: Sequence[str], below: Sequence[Row], run_labels: RunLabels) -> bool:
    """A header in unknown words shows where a word stands above a column of labels or of numbers."""

    def is_value(cell: str) -> bool:
        return run_labels.is_known(cell) or label_key(cell) in MISSING or any(map(str.isdigit, cell[:1] + cell[-1:]))

    def is_headed(column: int) -> bool:
        values = [row.cells[column] for row in below if column < len(row.cells) and row.cells[column].strip()]
        return bool(values) and not is_value(cells[column]) and all(map(is_value, values))

    return could_be_names(cells) and not any(map(run_labels.is_known, cells)) and any(map(is_headed, range(len(cells))))


def column_of_training(grid: Grid, name: str | None, taken: int | None) -> int | None:
    """The column with the name that the run was given. Its number would say nothing about another file."""
    matches = grid.named({label_key(name)}) if name else []
    return matches[0] if len(matches) == 1 and matches[0] != taken else None


def label_candidates(grid: Grid, run_labels: RunLabels, text: int | None) -> list[int]:
    """The columns that the surest clue points at. Scores against the wrong column would mislead, so it may be none."""
    columns = {at: cells for at, cells in grid.columns.items() if at != text}
    if text is None and len(columns) < 2:
        return []
    if surely_named := [at for at in grid.named(SURE_LABEL_NAMES) if at in columns]:
        return [at for at in surely_named if run_labels.explain_most(columns[at])] or surely_named
    if grid.header:
        columns = {at: cells for at, cells in columns.items() if label_key(grid.heading(at)) not in _ROW_NUMBER_NAMES}
    if with_own_labels := [at for at, cells in columns.items() if run_labels.explain_most(cells, own_only=True)]:
        return with_own_labels
    # Under a header such as "is_read", yes and no answer some other question.
    unnamed_or_named_so = grid.named(LABEL_NAMES) if grid.header else list(columns)
    return [at for at in unnamed_or_named_so if at in columns and run_labels.explain_most(columns[at])]
