"""Which of a table's columns hold the text and the label."""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

from relulab.errors import DataError
from relulab.text.data.grid import LABEL_NAMES, SURE_LABEL_NAMES, TEXT_NAMES, Columns, Grid, named_cells
from relulab.text.data.labels import (
    MISSING,
    distinct_labels,
    label_key,
    listing,
    looks_like_labels,
    obvious_positive,
    quoted,
)
from relulab.text.settings import Settings


def choose_columns(grid: Grid, settings: Settings) -> tuple[int, int]:
    """The positions of the text and of the label."""
    if not grid.body:
        raise DataError(
            f"it has no rows below its first line, {quoted(' '.join(grid.header or []))}. Add messages of both classes."
        )
    if len(grid.columns) < 2:
        raise DataError(
            f"only one column is filled, from {quoted(''.join(grid.body[0].cells))}. "
            "It needs a message and a label on each row."
        )
    text = grid.asked_column(settings.text_column, "--text-column")
    label = grid.asked_column(settings.label_column, "--label-column")
    if label is None:
        label = find_label(grid, settings.positive_label, text)
    if text is None:
        text = find_text(grid, label)
    check_different(text, label)
    return text, label


def check_different(text: int, label: int | None) -> None:
    if text == label:
        raise DataError("--text-column and --label-column name the same column. Change one.")


def find_label(grid: Grid, positive_labels: Collection[str], text: int | None) -> int:
    """Try four clues, from the surest down. The first that points at just one column decides."""
    columns = {at: cells for at, cells in grid.columns.items() if at != text}
    label_like = {at: distinct_labels(cells) for at, cells in columns.items() if looks_like_labels(cells)}
    # A column that says the same in every row is a candidate only when nothing else is.
    varied = {at: labels for at, labels in label_like.items() if len(labels) > 1}
    candidates = varied or label_like

    # 1. A header such as "label" can mean nothing else.
    surely_named = [at for at in grid.named(SURE_LABEL_NAMES) if at in columns]
    if len(surely_named) == 1:
        return surely_named[0]

    # 2. The column holds what the user gave as --positive-label.
    asked = {label_key(label) for label in positive_labels}
    holding_asked = [at for at, labels in candidates.items() if asked and asked <= labels]
    if len(holding_asked) == 1:
        return holding_asked[0]

    # 3. A header such as "type" counts only when no other column could be the label.
    loosely_named = [at for at in grid.named(LABEL_NAMES) if at in columns]
    if len(loosely_named) == 1 and set(varied) <= set(loosely_named):
        return loosely_named[0]

    # 4. There is one candidate, or all sort the rows alike. Of 1/2 and Spam/Normal, only the second says which is spam.
    if len(candidates) == 1 or (candidates and _sort_rows_alike([columns[at] for at in candidates])):
        positives = {at: obvious_positive(labels - MISSING) for at, labels in candidates.items()}
        return max(candidates, key=lambda at: (positives[at] == "spam", positives[at] is not None))
    raise _unclear("label", grid, {at: columns[at] for at in candidates} or columns)


def find_text(grid: Grid, label: int | None) -> int:
    columns = {at: cells for at, cells in grid.columns.items() if at != label}
    if not columns:
        raise DataError("no column holds any text. It needs a message on each row.")
    # Ids, dates and authors are a word or two. Messages are many.
    words = {
        at: fmean(len(re.findall(r"\b[^\W\d]+\b", cell[:1000])) for cell in cells) for at, cells in columns.items()
    }
    if len(columns) == 1:
        (only,), meant = columns, named_cells(grid.header or [], TEXT_NAMES)
        if meant and words[only] < 2 and not set(meant) & set(grid.columns):
            raise DataError(f"column {grid.name(meant[0])} is empty. Fill it, or choose another with --text-column.")
        return only
    longest, runner_up, *_ = sorted(columns, key=lambda at: -words[at])
    named = [at for at in grid.named(TEXT_NAMES) if at in columns]
    if len(named) == 1 and 2 * words[named[0]] >= words[longest]:
        return named[0]
    stands_out = words[longest] >= max(2, 2 * words[runner_up])
    if stands_out and (longest in named or not named):
        return longest
    raise _unclear("text", grid, columns)


def _sort_rows_alike(columns: Sequence[list[str]]) -> bool:
    """Then each label of one column always meets the same label in the others, and makes one combination."""
    combinations = set(zip(*(map(label_key, cells) for cells in columns), strict=True))
    return all(len(set(map(label_key, cells))) == len(combinations) for cells in columns)


def _unclear(what: str, grid: Grid, columns: Columns) -> DataError:
    choices = listing([f"{grid.name(at)} (holds {quoted(cells[0])})" for at, cells in columns.items()])
    return DataError(f"it is not clear which column holds the {what}. Choose with --{what}-column: {choices}.")
