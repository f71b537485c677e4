"""Whether a text of new messages is a table, or one message a line.

Messages hold commas and quotes, so a separator alone proves nothing. A table shows itself by a header or by labels.
"""

import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import Any

from relulab.errors import DataError
from relulab.text.data.formats import spaced
from relulab.text.data.formats.decoding import Text, first_line, split_lines
from relulab.text.data.formats.delimited import SEPARATORS, from_delimited, split_rows
from relulab.text.data.formats.foreign import refuse_foreign_text
from relulab.text.data.formats.json_records import from_json
from relulab.text.data.formats.rows import Table, collect
from relulab.text.data.grid import LABEL_NAMES, TEXT_NAMES, TITLE_ROWS, could_be_names, filled_cells, named_cells
from relulab.text.data.labels import MISSING, label_key, nearly_all, quoted
from relulab.text.data.run_labels import RunLabels

_HEAD_CHARACTERS = 300_000  # room for a few of the longest messages
_HEAD_ROWS = 200
_NO_SEPARATOR = "\x1f"  # lets `csv` undo the quoting of a single column, and cut nothing


def as_table(text: Text, run_labels: RunLabels, names: Collection[str], columns_asked: bool) -> Table | None:
    """None for one message a line. `names` holds the keys of the columns' names that the user or the run gave."""
    refuse_foreign_text(text.content)
    if table := from_json(text):
        return table
    head = text.content[:_HEAD_CHARACTERS]
    words = spaced.first_words(head)
    if spaced.is_fasttext(words):
        return spaced.from_spaced(text, fasttext=True)

    cuts = {separator: _first_rows(head, separator) for separator in SEPARATORS if separator in head}
    if label_key(first_line(head).strip('"')) in {*TEXT_NAMES, *names}:
        return _single_column(text)
    for separator, rows in cuts.items():
        if _starts_with_header(rows, separator, names):
            return from_delimited(text, separator)
    for separator, rows in cuts.items():
        if _has_labels(rows, run_labels):
            return from_delimited(text, separator)

    if len(words) > 1 and nearly_all(_count_labels(words, run_labels), len(words)):
        classes = run_labels.classes(words)
        if columns_asked or set(classes.values()) == {0, 1}:
            return spaced.from_spaced(text, fasttext=False)
        raise DataError(f"its lines start with {quoted(words[0])}, which may be a label. If so, give --text-column 2.")
    for separator, rows in cuts.items():
        if columns_asked and nearly_all(sum(len(cells) > 1 for cells in rows), len(rows)):
            return from_delimited(text, separator)
        if len(rows) > 1 and nearly_all(sum(_looks_cut(cells, separator) for cells in rows), len(rows)):
            raise DataError(
                f"its lines hold {SEPARATORS[separator]} as a table's do, but no known header or labels. "
                "If it is a table, name the column of messages with --text-column."
            )
    return None


def _first_rows(head: str, separator: str) -> list[list[str]]:
    """Cut leniently, since this is only a trial. In tab files a quote is often just a character."""
    quoting: Any = csv.QUOTE_NONE if separator == "\t" and '"\t' not in head else csv.QUOTE_MINIMAL
    rows = []
    for cells in csv.reader(io.StringIO(head, newline=""), delimiter=separator, quoting=quoting):
        if filled_cells(cells):
            rows.append(cells)
        if len(rows) == _HEAD_ROWS:
            break
    return rows


def _looks_cut(cells: Sequence[str], separator: str) -> bool:
    """In a sentence a space follows the mark, or it stands inside a number such as 1,000."""
    if len(cells) < 2 or separator == "\t":
        return len(cells) >= 2
    before, after = cells[:2]
    inside_number = before[-1:].isdigit() and not before.isdigit() and re.match(r"\d{2,3}\b", after)
    return not after.startswith(" ") and not inside_number


def _starts_with_header(rows: Sequence[list[str]], separator: str, names: Collection[str]) -> bool:
    for at, cells in enumerate(rows[:TITLE_ROWS]):
        if len(filled_cells(cells)) < 2 and not (len(cells) > 1 and named_cells(cells, TEXT_NAMES)):
            continue  # a title
        below = rows[at + 1 :]
        known = named_cells(cells, {*TEXT_NAMES, *LABEL_NAMES, *names})
        as_wide_below = 2 * sum(len(row) >= len(cells) for row in below) > len(below)
        if len(known) >= 2 and (at == 0 or as_wide_below):
            return True
        # One known name is less sure: "Text, call or email" is a sentence.
        is_sentence = not _looks_cut(cells, separator) and not named_cells(cells, {"id", *names})
        if known and not is_sentence and could_be_names(cells) and (as_wide_below or not below):
            return True
    return False


def _has_labels(rows: Sequence[list[str]], run_labels: RunLabels) -> bool:
    cut = [cells for cells in rows if len(cells) > 1]
    if 3 * len(cut) <= 2 * len(rows):
        return False
    # "No, thanks" and "Count me in, yes" are sentences, unless the run's own labels stand there line after line.
    in_sentences = all(cells[1].startswith(" ") and cells[-1].startswith(" ") for cells in cut)
    if in_sentences and len(cut) < 2:
        return False
    columns = [*zip_longest(*cut, fillvalue=""), [cells[-1] for cells in cut]]
    # The first row may be a header in words that are not known here.
    return any(
        run_labels.explain_most(cells, own_only=in_sentences)
        for column in columns
        for cells in ([column] if in_sentences else [column, column[1:]])
    )


def _count_labels(words: Sequence[str], run_labels: RunLabels) -> int:
    """First words that can hardly start a sentence, as "No" and "Yes" can, or that the run was trained on."""
    if not run_labels.explain_most(words):
        return 0
    keys = [label_key(word) for word in words if word]
    return sum(key in run_labels.own or key in MISSING | {"0", "1", "-1", "ham", "spam", "neg", "pos"} for key in keys)


def _single_column(text: Text) -> Table:
    """A header and one message a row, which may be quoted as in any CSV, or typed with no thought of quoting."""
    form = f"one column, {text.encoding}"
    try:
        cut = [(line, [_NO_SEPARATOR.join(cells)]) for line, cells in split_rows(text.content, _NO_SEPARATOR)]
    except csv.Error:
        cut = [(line, [message]) for line, message in enumerate(split_lines(text.content), 1)]
        form += ", no quoting"
    (header, *body), blank_lines = collect(cut)
    if joined := [row.line for row in body if "\n" in row.cells[0]]:
        form += f"; quoted messages of several lines: {len(joined):,}, the first on line {joined[0]}"
    return Table([header, *body], blank_lines, form, has_header=True)
