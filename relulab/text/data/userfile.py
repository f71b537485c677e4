"""A user's file as labelled texts, with an account of every row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relulab.errors import DataError
from relulab.text import limits
from relulab.text.data.columns import Layout, find_layout
from relulab.text.data.labels import LabelUse, describe, label_key, quoted
from relulab.text.data.tables import Row, read_table
from relulab.text.settings import Settings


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


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{file_name}: {error}") from None


def read_user_file(path: Path, settings: Settings) -> UserFile:
    with naming(path.name or str(path)):
        table, sha256 = read_table(path)
        layout = find_layout(table, settings)
        texts, labels, dropped = _label_rows(layout, table.separator or ",")
        if table.separator:
            _check_nothing_swallowed(texts, labels, layout, table.separator)

    notes = [
        f"Read {path.name} ({table.form}): {len(layout.body):,} rows.",
        f"Text is in column {layout.name(layout.text)} and labels in column {layout.name(layout.label)}: "
        f"{describe(labels)}.",
    ]
    if layout.above:
        notes.append(
            f"Rows skipped above the table: {len(layout.above)}, from {quoted(''.join(layout.above[0].cells))}."
        )
    if spilled := sum(len(row.cells) > layout.width for row in layout.body):
        notes.append(f"Rows whose text spills into further columns, joined again: {spilled:,}.")
    return UserFile(path.name, sha256, texts, labels, dropped, notes)


def _label_rows(layout: Layout, separator: str) -> tuple[list[LabelledText], dict[str, LabelUse], Counter[str]]:
    texts = []
    labels: dict[str, LabelUse] = {}
    dropped: Counter[str] = Counter()
    without_text: dict[str, tuple[int, str]] = {}
    header = (layout.header or [])[: layout.width]
    for row in layout.body:
        text, label = _text_and_label(row, layout, separator)
        key = label_key(label)
        if row.cells == header:
            dropped["repeated header"] += 1
        elif not text.strip():
            dropped["empty"] += 1
            without_text.setdefault(key, (row.line, label))
        elif not key:
            raise DataError(f"line {row.line} has no label ({quoted(text)}). Label it or remove it.")
        elif len(text) > limits.MESSAGE_CHARACTERS:
            raise DataError(
                f"the message on line {row.line} has {len(text):,} characters, and the limit is "
                f"{limits.MESSAGE_CHARACTERS:,}. Shorten it, or look for a quote that is not closed."
            )
        else:
            spelling, first_line, rows = labels.get(key, (label.strip(), row.line, 0))
            labels[key] = LabelUse(spelling, first_line, rows + 1)
            texts.append(LabelledText(row.line, text, key))
    if not texts:
        raise DataError(f"column {layout.name(layout.text)} holds no text. Choose another with --text-column.")
    # A lone cell where the label belongs is likely the rest of the message above.
    for key, (line, label) in without_text.items():
        if key and key not in labels:
            raise DataError(
                f"line {line} holds only {quoted(label)}, with no label of its own. "
                "Remove it, or put quotes around a message that has several lines."
            )
    return texts, labels, dropped


def _text_and_label(row: Row, layout: Layout, separator: str) -> tuple[str, str]:
    extra = len(row.cells) - layout.width
    if extra and layout.width > 2 and layout.text != layout.width - 1:
        raise DataError(
            f"line {row.line} has {len(row.cells)} cells where the table has {layout.width}. "
            f"Put quotes around the cell that holds {separator!r}."
        )
    text = separator.join(row.cells[layout.text : layout.text + extra + 1])
    return text, row.cells[layout.label + (extra if layout.label > layout.text else 0)]


def _check_nothing_swallowed(
    texts: Sequence[LabelledText], labels: dict[str, LabelUse], layout: Layout, separator: str
) -> None:
    """Two stray quotes make a valid CSV in which the rows between them are one message."""

    def is_row(line: str) -> bool:
        cells = line.split(separator)
        label, beside = (
            (layout.label, layout.label + 1) if layout.label < layout.text else (layout.label - layout.width,) * 2
        )
        # In a sentence such as "No, thanks", a space follows the comma.
        return (
            -len(cells) < beside < len(cells)
            and label_key(cells[label]) in labels
            and not cells[beside].startswith(" ")
        )

    for line, text, _ in texts:
        lines = [part for part in text.split("\n") if part.strip()]
        # The line on which the quote opens, or closes, has lost its label to the merged row.
        inner = lines[1:] if layout.label < layout.text else lines[:-1]
        if inner and all(map(is_row, inner)):
            raise DataError(
                f"a quote on line {line} seems to take in the rows below it. Remove that quote, or if this "
                "really is one message, save the file as xlsx or JSON Lines."
            )
