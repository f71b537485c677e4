"""The text and the label of each row, and the checks that a row was cut where its owner meant."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from relulab.errors import DataError
from relulab.text import limits
from relulab.text.data.formats.rows import Row
from relulab.text.data.grid import Grid
from relulab.text.data.labels import label_key, quoted


@dataclass(frozen=True)
class Layout:
    grid: Grid
    text: int
    label: int | None  # None in a table of new messages that has no labels

    def texts_and_labels(self, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
        width = self.grid.width
        whole = [row.cells if len(row.cells) == width else self._joined(row) for row in rows]
        labels = [""] * len(rows) if self.label is None else [cells[self.label] for cells in whole]
        return [cells[self.text] for cells in whole], labels

    def _joined(self, row: Row) -> list[str]:
        """Cells past the table's width are pieces of a text that holds the separator without quotes around it."""
        width, separator = self.grid.width, self.grid.table.separator or ","
        extra = len(row.cells) - width
        if width > 2 and self.text != width - 1:  # the pieces could as well be another column's
            raise DataError(
                f"{self.grid.table.place(row.line)} has {len(row.cells)} cells where the table has {width}. "
                f"Put quotes around the cell that holds {separator!r}."
            )
        end = self.text + extra + 1
        return [*row.cells[: self.text], separator.join(row.cells[self.text : end]), *row.cells[end:]]

    def notes(self) -> list[str]:
        """What was done to the table on the way."""
        notes = []
        if above := self.grid.above:
            notes.append(f"Rows skipped above the table: {len(above)}, from {quoted(''.join(above[0].cells))}.")
        if spilled := sum(len(row.cells) > self.grid.width for row in self.grid.body):
            notes.append(f"Rows whose text spills into further columns, joined again: {spilled:,}.")
        return notes + self.grid.table.warnings

    def check_nothing_swallowed(self, texts: Iterable[tuple[int, str]], labels: Collection[str]) -> None:
        """Two stray quotes make a valid CSV in which the rows between them are one message.

            ham,"first message          <- the quote opens
            spam,second message         <- these two lines are now part of the first message,
            ham,third message"          <- and each still reads as a row, with a label in its place

        `texts` holds pairs of line and message, and `labels` the keys of the file's labels.
        """
        separator, label = self.grid.table.separator, self.label
        if separator is None or label is None:
            return
        for line, text in texts:
            if "\n" not in text:
                continue
            lines = [part for part in text.split("\n") if part.strip()]
            # The merged row has taken its label from the first line, or from the last if labels follow their texts.
            swallowed = lines[1:] if label < self.text else lines[:-1]
            found = [self._label_if_row(part.split(separator), label) for part in swallowed]
            if any(found) and all(key in labels for key in found):
                raise DataError(
                    f"a quote on line {line} seems to take in the rows below it. Remove that quote, or if this "
                    "really is one message, save the file as xlsx or JSON Lines."
                )

    def _label_if_row(self, cells: list[str], label: int) -> str | None:
        """The label that a line with these cells would have as a row, or None if it does not read as one."""
        if label < self.text:
            position = label
            after_separator = position + 1
        else:  # the text may hold separators of its own, so count from the end
            columns_from_end = self.grid.width - label
            position = after_separator = len(cells) - columns_from_end
        if not 0 < after_separator < len(cells):
            return None
        is_sentence = cells[after_separator].startswith(" ")  # as in "No, thanks"
        return None if is_sentence else label_key(cells[position])


def check_length(text: str, place: str) -> None:
    if len(text) > limits.MESSAGE_CHARACTERS:
        raise DataError(
            f"the message at {place} has {len(text):,} characters, and the limit is "
            f"{limits.MESSAGE_CHARACTERS:,}. Shorten it, or look for a quote that is not closed."
        )
