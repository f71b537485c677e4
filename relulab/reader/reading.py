"""A file's messages, with an account of every row: to train on, to score, or to fill in the lab's form."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from relulab.errors import DataError
from relulab.kit.process import collector_paused
from relulab.reader import limits
from relulab.reader.choices import Choices
from relulab.reader.columns import Grid, Hints
from relulab.reader.files import Upload, name_of, read_table
from relulab.reader.labels import (
    BLANK,
    MISSING,
    KnownLabels,
    LabelUse,
    are_shares,
    by_threshold,
    choose_positive,
    describe,
    label_key,
    listing,
    missing_labels,
    name_classes,
    number_in,
    quoted,
)
from relulab.reader.messages import SPAM_CLASSES, ClassNames, Message
from relulab.reader.rows import NESTED, LimitError, Row, check_row_count

Source = Path | Upload
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "mean"}  # as a sheet has below a column of numbers


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{file_name}: {error}") from None


@dataclass(frozen=True)
class _Read:
    """One entry for each row, in order."""

    grid: Grid
    sha256: str
    label_column: int | None
    lines: list[int]
    texts: list[str]
    labels: list[str]
    columns: str  # which they are, in words
    notes: list[str]  # what was done to the table on the way
    repeated_headers: int


def _read(source: Source, hints: Hints) -> _Read:
    """The one path that every caller takes."""
    table, sha256 = read_table(source, hints)
    grid = Grid.of(table, hints)
    if hints.lines and table.header != [""]:
        raise DataError(f"--lines is for plain text, and this is a table ({table.form}). Leave out --lines.")
    if table.header == [""] and (hints.label_column is not None or hints.text_column not in (None, "1")):
        raise DataError("it has no columns to choose from. For one message a line, give only --lines.")
    rows = [
        row for row in grid.body if grid.width < 2 or not grid.header or row.cells != grid.header.cells[: grid.width]
    ]
    repeated_headers = len(grid.body) - len(rows)
    if not hints.needs_labels:  # a blank row gets its score too
        first = grid.header.line if grid.header else 0
        rows += [Row(line, [""] * grid.width) for line in table.blank_lines if line > first]
        check_row_count(len(rows))
        rows.sort(key=lambda row: row.line)
    if not rows:
        what = "has no rows below its header" if table.rows else "is empty"
        raise DataError(f"it {what}, so it holds no messages. Add a message on each row.")

    text, label, notes = _choose_columns(grid, hints)
    cells = [row.cells if len(row.cells) == grid.width else _joined(grid, row, text) for row in rows]
    texts, labels = (
        [each[text] for each in cells],
        [""] * len(rows) if label is None else [each[label] for each in cells],
    )
    lines = [row.line for row in rows]
    if len(longest := max(texts, key=len)) > limits.MESSAGE_CHARACTERS:
        raise LimitError(
            f"the message at {table.place(lines[texts.index(longest)])} has {len(longest):,} characters, and the limit "
            f"is {limits.MESSAGE_CHARACTERS:,}. Shorten it, or look for a quote that is not closed."
        )
    for column, values in ((text, texts), (label or 0, labels)):
        if NESTED in values:
            raise DataError(
                f"column {grid.name(column)} holds a nested object at {table.place(lines[values.index(NESTED)])}. Give "
                "it a plain value."
            )
    if table.separator and label is not None:
        keys = set(map(label_key, set(labels)))
        place = label - grid.width if label > text else label
        for line, message in zip(lines, texts, strict=True):
            if "\n" in message and _swallows_rows(message, table.separator, place, keys):
                raise DataError(
                    f"a quote on line {line} seems to take in the rows below it. Remove that quote, or if this "
                    "really is one message, save the file as xlsx or JSON Lines."
                )
    if (threshold := hints.known.threshold) is not None and label is not None:
        for line, cell in zip(lines, labels, strict=True) if hints.needs_labels else ():
            if number_in(cell) is None and label_key(cell) not in MISSING:
                raise DataError(
                    f"{table.place(line)} has the label {quoted(cell)}, which is no number. "
                    "Mend it, or leave out --label-threshold."
                )
        if hints.needs_labels and label_key(texts[-1]).removesuffix(":") in _SUMMARIES:
            raise DataError(f"{table.place(lines[-1])} seems to sum up the rows above it. Remove that row.")
        labels = [by_threshold(cell, threshold) for cell in labels]
        notes.append(f"A label of {threshold:g} or more was read as 1, and a lower one as 0.")
    if grid.above:
        notes.append(f"Rows skipped above the table: {len(grid.above)}, from {quoted(''.join(grid.above[0].cells))}.")
    if spilled := sum(len(row.cells) > grid.width for row in rows):
        notes.append(f"Rows whose text spills into further columns, joined again: {spilled:,}.")
    columns = f"Text is in column {grid.name(text)}" + (
        "" if label is None else f" and labels in column {grid.name(label)}"
    )
    return _Read(grid, sha256, label, lines, texts, labels, columns, notes + table.warnings, repeated_headers)


def _choose_columns(grid: Grid, hints: Hints) -> tuple[int, int | None, list[str]]:
    """The positions of the text and of the label, and any note about them."""
    if hints.needs_labels and len(grid.columns) < 2:
        found = quoted("".join(grid.body[0].cells))
        raise DataError(f"only one column is filled, from {found}. It needs a message and a label on each row.")
    text = grid.asked_column(hints.text_column, "--text-column")
    label = grid.asked_column(hints.label_column, "--label-column")
    # The number of a run's column would say nothing about another file, but its name does.
    same_text, same_label = (grid.find(name) if name and not name.isdecimal() else None for name in hints.trained_on)
    text = same_text if text is None and same_text != label else text
    label = same_label if label is None and same_label != text else label
    candidates = grid.label_candidates(hints, text) if label is None else [label]
    if len(candidates) != 1 and hints.needs_labels:
        raise grid.unclear("label", candidates or [at for at in grid.columns if at != text])
    label = candidates[0] if len(candidates) == 1 else None
    if text is None:
        text = 0 if grid.width == 1 else grid.find_text(label)
    if text == label:
        raise DataError("--text-column and --label-column name the same column. Change one.")
    names = listing([grid.name(column) for column in candidates])
    unsure = f"Several columns could hold the labels, so none was used. Choose --label-column: {names}."
    return text, label, [unsure] if len(candidates) > 1 else []


def _joined(grid: Grid, row: Row, text: int) -> list[str]:
    """Cells past the table's width are pieces of a text that holds the separator without quotes around it."""
    separator, end = grid.table.separator or ",", text + len(row.cells) - grid.width + 1
    if grid.width > 2 and text != grid.width - 1:  # the pieces could as well be another column's
        raise DataError(
            f"{grid.table.place(row.line)} has {len(row.cells)} cells where the table has {grid.width}. "
            f"Put quotes around the cell that holds {separator!r}."
        )
    return [*row.cells[:text], separator.join(row.cells[text:end]), *row.cells[end:]]


def _swallows_rows(text: str, separator: str, label: int, keys: Collection[str]) -> bool:
    """Two stray quotes make a valid CSV in which the rows between them are one message.

        ham,"first message          <- the quote opens
        spam,second message         <- these two lines are now part of the first message,
        ham,third message"          <- and each still reads as a row, with a label in its place

    `label` is its column, counted from the end if it follows the text.
    """
    lines = [line.split(separator) for line in text.split("\n") if line.strip()]
    found = []
    for cells in lines[1:] if label >= 0 else lines[:-1]:
        beyond_separator = label + 1 if label >= 0 else len(cells) + label
        is_row = 0 < beyond_separator < len(cells) and not cells[beyond_separator].startswith(
            " "
        )  # unlike "No, thanks"
        found.append(label_key(cells[label]) if is_row else None)
    return any(found) and all(key in keys for key in found)


def _hints_for_training(choices: Choices) -> Hints:
    return Hints(KnownLabels(choices), True, choices.text_column, choices.label_column, choices.encoding)


def _names_a_fraction(choices: Choices) -> bool:
    return any((number_in(label) or 0) % 1 for label in choices.positive_label)


class LabelledFile(NamedTuple):
    name: str
    sha256: str
    messages: list[tuple[str, str]]  # each text, and the key of its label
    labels: dict[str, LabelUse]
    dropped: Counter[str]  # rows, by reason
    notes: list[str]


@collector_paused()
def read_for_training(source: Source, choices: Choices, training_labels: Collection[str] | None = None) -> LabelledFile:
    """For a held-out file, `training_labels` settles whether a label such as NA is a class."""
    with naming(name := name_of(source)):
        read = _read(source, _hints_for_training(choices))
        grid, label_column, keys = read.grid, read.label_column or 0, list(map(cache(label_key), read.labels))
        has_text = [bool(text.strip()) for text in read.texts]
        counts = Counter(key for key, is_kept in zip(keys, has_text, strict=True) if is_kept)
        uses: dict[str, LabelUse] = {}
        for line, text, label, key, is_kept in zip(read.lines, read.texts, read.labels, keys, has_text, strict=True):
            # An empty cell says that there is no label. A line that stops short is more likely half of a message.
            stops_short = grid.table.separator and grid.cell_counts.get(line, grid.width) <= label_column
            if stops_short if is_kept else counts and key not in MISSING and key not in counts:
                raise DataError(
                    f"{grid.table.place(line)} holds only {quoted(text if is_kept else label)}, with no label of its "
                    "own. Label or remove it, or put quotes around a message that has several lines."
                )
            if is_kept and key not in uses:
                uses[key] = LabelUse(label.strip() or BLANK, grid.table.place(line), counts[key])
        if not uses:
            raise DataError("its column of messages holds no text. Choose another with --text-column.")
        is_main = training_labels is None
        missing = missing_labels(uses, choices.positive_label) if is_main else MISSING - set(training_labels or ())
        classes = {key: use for key, use in uses.items() if key not in missing}
        if not classes or (set(classes) <= MISSING and len(uses) == 1 and is_main):
            raise DataError(
                f"no message has a label in column {grid.name(label_column)}, only {describe(uses)}. "
                "Label them, or choose another --label-column."
            )
        # Whoever names a fraction as a class has seen that the labels are such, as with ratings in half stars.
        if is_main and are_shares([use.spelling for use in classes.values()]) and not _names_a_fraction(choices):
            raise DataError(
                f"its labels are points on a scale, such as shares of votes: {describe(classes)}. Say from where on "
                "a message is positive, as with --label-threshold 0.5."
            )
    dropped = Counter({"empty": has_text.count(False), "repeated header": read.repeated_headers})
    notes = [
        f"Read {name} ({grid.table.form}): {len(grid.body):,} rows.",
        f"{read.columns}: {describe(classes)}.",
        *read.notes,
    ]
    if unlabelled := {key: use for key, use in uses.items() if key in missing}:
        dropped["without a label"] = sum(use.rows for use in unlabelled.values())
        notes.append(f"Rows without a label, which are dropped: {describe(unlabelled)}.")
    if stand_ins := {
        key: classes[key] for key in sorted(classes.keys() & MISSING - set(map(label_key, choices.positive_label)))
    }:
        notes.append(f"Rows without a label form the other class, since there is no second one: {describe(stand_ins)}.")
    kept = [
        (text, key) for text, key, is_kept in zip(read.texts, keys, has_text, strict=True) if is_kept and key in classes
    ]
    return LabelledFile(name, read.sha256, kept, classes, dropped, notes)


class Labelled(NamedTuple):
    name: str
    sha256: str
    messages: list[Message]  # in the file's order, duplicates too
    class_names: ClassNames
    notes: list[str]


def read_labelled(source: Source, choices: Choices) -> Labelled:
    """Texts of two classes, where 1 is the positive one."""
    file = read_for_training(source, choices)
    with naming(file.name):
        positives = choose_positive(file.labels, choices.positive_label)
        names = name_classes(file.labels, positives, choices.class_names)
    messages = [Message(text, int(label in positives)) for text, label in file.messages]
    return Labelled(file.name, file.sha256, messages, names, file.notes)


class NewMessages(NamedTuple):
    texts: list[str]  # duplicates and empty messages too, so that scores line up with the file's rows
    labels: list[int | None] | None  # None for a row without a known label, or in place of a list of only those
    notes: list[str]


@collector_paused()
def read_new_messages(
    source: Source,
    trained_with: Choices,
    class_names: ClassNames,
    other_classes: Sequence[str] | None = None,
    **flags: Any,
) -> NewMessages:
    """`flags` are those of `relulab predict`."""
    known = KnownLabels(trained_with, class_names, other_classes)
    hints = Hints(known, False, trained_on=(trained_with.text_column, trained_with.label_column), **flags)
    with naming(name := name_of(source)):
        if hints.lines and hints.asks_for_columns:
            raise DataError("with --lines it has no columns to choose from. Leave out --lines, or the column.")
        read = _read(source, hints)
    classes = {} if read.label_column is None else known.classes(read.labels)
    notes = [f"Read {name} ({read.grid.table.form}): {len(read.texts):,} messages."]
    if read.grid.table.header != [""]:
        notes.append(f"{read.columns}.")
    notes += [] if read.label_column is None else _label_notes(read.labels, classes, class_names)
    if read.repeated_headers:
        notes.append(f"Rows skipped because they repeat the header: {read.repeated_headers:,}.")
    return NewMessages(read.texts, list(map(classes.get, read.labels)) if classes else None, notes + read.notes)


def _label_notes(cells: Sequence[str], classes: dict[str, int], class_names: ClassNames) -> list[str]:
    counts = [(cell, quoted(cell.strip() or BLANK), rows) for cell, rows in Counter(cells).most_common()]
    known = [f"{shown} as {class_names[classes[cell]]} ({rows:,})" for cell, shown, rows in counts if cell in classes]
    unknown = {shown: rows for cell, shown, rows in counts if cell not in classes}
    unjudged = (
        f"which are scored but not judged: {sum(cell not in classes for cell in cells):,} ({listing(list(unknown))})"
    )
    notes = [f"Labels were read thus: {listing(known)}."] if known else []
    return [*notes, f"Rows without a label that this run knows, {unjudged}."] if unknown else notes


class Texts(NamedTuple):
    name: str
    form: str
    texts: list[str]  # in the file's order, without empty ones
    notes: list[str]  # how the file was understood, for the user to check


@collector_paused()
def read_texts(
    source: Source, text_column: str | None = None, encoding: str | None = None, lines: bool = False
) -> Texts:
    """One text a line, or a table's column of texts. Any labels are passed over."""
    hints = Hints(KnownLabels(Choices(), SPAM_CLASSES), False, text_column, encoding=encoding, lines=lines)
    with naming(name := name_of(source)):
        read = _read(source, hints)
        if not (texts := [text for text in read.texts if text.strip()]):
            raise DataError("its column of texts is empty. Choose another with --text-column.")
    columns = [] if read.grid.table.header == [""] else [f"{read.columns}."]
    return Texts(name, read.grid.table.form, texts, columns + read.notes)


class Survey(NamedTuple):
    """What a form can offer to choose from, before anything is trained."""

    columns: list[tuple[str, str]]  # (what to give as `text_column` or `label_column`, the name to show)
    text_column: str | None  # None while it is unclear
    label_column: str | None
    labels: list[tuple[str, int]]  # (spelling, rows), the commonest first


@collector_paused()
def survey(source: Source, choices: Choices) -> Survey:
    """It raises only if the file is no table: what is unclear is left as None."""
    hints = _hints_for_training(choices)
    with naming(name_of(source)):
        grid = Grid.of(read_table(source, hints)[0], hints)
    text, label = (grid.find(asked) if asked else None for asked in (choices.text_column, choices.label_column))
    if choices.label_column is None and len(candidates := grid.label_candidates(hints, text)) == 1:
        (label,) = candidates
    with suppress(DataError):
        text = grid.find_text(label) if choices.text_column is None else text
    # A column goes by its name, or by its number if that does not single it out. 01 differs from one that is called 1.
    ways = [(heading, str(at + 1), f"0{at + 1}") for at, heading in enumerate(grid.headings)]
    values = [next((way for way in each if way and grid.find(way) == at), each[1]) for at, each in enumerate(ways)]
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    if label is not None:
        place = label - grid.width if text is not None and label > text else label  # spilled text pushes it along
        for cell, rows in Counter(row.cells[place] for row in grid.body if row.cells != grid.headings).items():
            counts[spellings.setdefault(label_key(cell), cell.strip())] += rows
    columns = [(value, heading or f"column {number}") for value, (heading, number, _) in zip(values, ways, strict=True)]
    chosen = (None if at is None else values[at] for at in (text, label))
    return Survey(columns, next(chosen), next(chosen), [each for each in counts.most_common(50) if each[0]])
