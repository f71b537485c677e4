"""A file of messages to score: one for every row, in order, with their labels if it has any."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from relulab.errors import DataError
from relulab.kit.process import collector_paused, long_cells
from relulab.text.data.cells import Layout, check_length
from relulab.text.data.columns import check_different, find_text
from relulab.text.data.formats.decoding import Text, split_lines
from relulab.text.data.formats.rows import Row, Table, check_row_count
from relulab.text.data.grid import Grid, grid_from
from relulab.text.data.labels import BLANK, MISSING, label_key, listing, quoted
from relulab.text.data.messages import ClassNames
from relulab.text.data.new_columns import column_of_training, find_start, label_candidates
from relulab.text.data.run_labels import RunLabels
from relulab.text.data.table_or_lines import as_table
from relulab.text.data.tables import display_name, naming, open_path, unpack, with_origin
from relulab.text.settings import Settings


@dataclass(frozen=True)
class NewMessages:
    texts: list[str]  # duplicates and empty messages too, so that scores line up with the file's rows
    labels: list[int | None] | None  # None for a row without a known label, or in place of a list of only those
    notes: list[str]  # how the file was understood


@collector_paused()
@long_cells()
def read_new_messages(
    source: Path | bytes,
    trained_with: Settings,
    class_names: ClassNames,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    lines: bool = False,
) -> NewMessages:
    """`source` is a path, or what came on standard input. `lines` takes each line for a message, whatever it holds."""
    name = "standard input" if isinstance(source, bytes) else display_name(source)
    columns_asked = text_column is not None or label_column is not None
    given_names = (text_column, label_column, trained_with.text_column, trained_with.label_column)
    names = {label_key(given) for given in given_names if given and not given.strip().isdecimal()}
    run_labels = RunLabels(trained_with, class_names)
    with naming(name):
        if lines and columns_asked:
            raise DataError("with --lines it has no columns to choose from. Leave out --lines, or the column.")
        found = unpack(source, encoding) if isinstance(source, bytes) else open_path(source, encoding)[0]
        if isinstance(found, Text):
            table = None if lines else _as_table(found, run_labels, names, columns_asked)
            if table is None:
                if label_column is not None or text_column not in (None, "1"):
                    raise DataError("it has no columns to choose from. For one message a line, give only --lines.")
                return _from_lines(found, name)
        elif lines:
            raise DataError(f"--lines is for plain text, and this is a table ({found.form}). Leave out --lines.")
        else:
            table = found

        if not table.rows:
            raise _no_messages()
        grid = grid_from(table, *find_start(table, run_labels, names))
        if not grid.body:
            raise _no_messages()
        text = grid.asked_column(text_column, "--text-column")
        label = grid.asked_column(label_column, "--label-column")
        if text is None:
            text = column_of_training(grid, trained_with.text_column, taken=label)
        if label is None:
            label = column_of_training(grid, trained_with.label_column, taken=text)
        candidates = label_candidates(grid, run_labels, text) if label is None else [label]
        label = candidates[0] if len(candidates) == 1 else None
        layout = Layout(grid, find_text(grid, label) if text is None else text, label)
        check_different(layout.text, label)
        read = _from_table(layout, name, run_labels, class_names)

    if len(candidates) > 1:
        choices = listing([grid.name(column) for column in candidates])
        read.notes.append(f"Several columns could hold the labels, so none was used. Choose --label-column: {choices}.")
    return read


def _no_messages() -> DataError:
    return DataError("it holds no messages. Give a table, or one message a line.")


def _as_table(text: Text, run_labels: RunLabels, names: Collection[str], columns_asked: bool) -> Table | None:
    try:
        table = as_table(text, run_labels, names, columns_asked)
    except DataError as error:
        raise DataError(f"{error} If each line is one message, give --lines.") from None
    return table and with_origin(table, text)


def _from_lines(text: Text, name: str) -> NewMessages:
    texts = split_lines(text.content)
    if not texts:
        raise _no_messages()
    check_row_count(len(texts) + 1)
    longest = max(texts, key=len)
    check_length(longest, f"line {texts.index(longest) + 1}")
    note = f"Read {name} ({text.wrapping}one message a line, {text.encoding}): {len(texts):,} messages."
    return NewMessages(texts, None, [note, *text.warnings])


def _from_table(layout: Layout, name: str, run_labels: RunLabels, class_names: ClassNames) -> NewMessages:
    grid = layout.grid
    rows, repeated_headers = _every_row(grid)
    texts, cells = layout.texts_and_labels(rows)
    longest = max(texts, key=len)
    check_length(longest, grid.table.place(rows[texts.index(longest)].line))
    classes = {} if layout.label is None else run_labels.classes(cells)
    layout.check_nothing_swallowed(
        ((row.line, text) for row, text in zip(rows, texts, strict=True) if "\n" in text),
        {label_key(spelling) for spelling in classes} | MISSING,
    )

    notes = [f"Read {name} ({grid.table.form}): {len(texts):,} messages."]
    if layout.label is None:
        notes.append(f"Text is in column {grid.name(layout.text)}.")
    else:
        notes.append(f"Text is in column {grid.name(layout.text)} and labels in column {grid.name(layout.label)}.")
        notes += _label_notes(cells, classes, class_names)
    if repeated_headers:
        notes.append(f"Rows skipped because they repeat the header: {repeated_headers:,}.")
    return NewMessages(texts, list(map(classes.get, cells)) if classes else None, notes + layout.notes())


def _every_row(grid: Grid) -> tuple[list[Row], int]:
    """The rows below the header with the blank ones back in place, and how many only repeated the header."""
    # In a single column, a row that says "text" may be a message.
    header = grid.header[: grid.width] if grid.header and grid.width > 1 else None
    rows = [row for row in grid.body if row.cells != header]
    repeated_headers = len(grid.body) - len(rows)
    header_line = grid.table.rows[len(grid.above)].line if grid.header else 0
    if blank := [Row(line, [""] * grid.width) for line in grid.table.blank_lines if line > header_line]:
        rows = sorted(rows + blank, key=lambda row: row.line)
    check_row_count(len(rows) + 1)
    if not rows:
        raise _no_messages()
    return rows, repeated_headers


def _label_notes(cells: Sequence[str], classes: dict[str, int], class_names: ClassNames) -> list[str]:
    counts = {cell: (quoted(cell.strip() or BLANK), rows) for cell, rows in Counter(cells).most_common()}
    notes = []
    if known := [
        f"{shown} as {class_names[classes[cell]]} ({rows:,})"
        for cell, (shown, rows) in counts.items()
        if cell in classes
    ]:
        notes.append(f"Labels were read thus: {listing(known)}.")
    if unknown := [use for cell, use in counts.items() if cell not in classes]:
        notes.append(
            f"Rows without a label that this run knows, which are scored but not judged: "
            f"{sum(rows for _, rows in unknown):,} ({listing([shown for shown, _ in unknown])})."
        )
    return notes
