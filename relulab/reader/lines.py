"""Text as rows: CSV and its relatives, a label and a space before each message, or one message a line.

Messages hold commas and quotes, so a separator alone proves little. A table shows itself by a header or by labels.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from relulab.errors import DataError
from relulab.kit.process import Borrowed
from relulab.reader import limits
from relulab.reader.columns import Hints, could_be_names, named_cells
from relulab.reader.foreign import refuse_foreign_text
from relulab.reader.labels import (
    FASTTEXT_PREFIX,
    MISSING,
    USUAL_LABELS,
    label_key,
    looks_like_labels,
    nearly_all,
    quoted,
)
from relulab.reader.records import from_json
from relulab.reader.rows import TITLE_ROWS, LimitError, NoTableError, Table, as_text, filled
from relulab.reader.text import Text, bare_lines, lines_of

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_HEAD = 300_000  # characters: room for a few of the longest messages
_FROM_R = re.compile(r'\s*"[^"\n]*"( ("([^"\\\n]|\\.)*"|[\d.-]+|TRUE|FALSE|NA))+\r?\n')
_SPACED_HEADER = re.compile(r"\s*(label|class|sentiment) +(text|message|sentence)\s*", re.IGNORECASE)
_FIRST_WORD = re.compile(r' *([^\s,;|"]+)(?: +[^\s,;|]| *$)')  # in "ham , hello" the space only pads a comma
_CODE = re.compile(r"[^\W\d]\w*([:_./-]\w+)+")
_long_cells = Borrowed(csv.field_size_limit, csv.field_size_limit, limits.ROW_CHARACTERS)

Cuts = list[list[str]]  # the first rows, as one separator cuts them


@_long_cells()
def from_text(text: Text, hints: Hints) -> Table:
    if hints.lines:
        return _one_a_line(text)
    try:
        return _by_its_form(text, hints)
    except DataError as error:
        if hints.needs_labels or isinstance(error, LimitError):
            raise
        raise type(error)(f"{error} If each line is one message, give --lines.") from None


def _by_its_form(text: Text, hints: Hints) -> Table:
    refuse_foreign_text(head := text.content[:_HEAD])
    if table := from_json(text):
        return table
    lines = [line for line in islice(bare_lines(head), 500) if line.strip()]
    if 2 * sum(line.lstrip().startswith(FASTTEXT_PREFIX) for line in lines) > len(lines):
        return _spaced(text, is_fasttext=True)
    if lines and not hints.needs_labels and label_key(lines[0].strip().strip('"')) in hints.text_names:
        return _one_column(text)

    separators = " " if _FROM_R.match(head) else [mark for mark in "\t,;|" if mark in head]
    cuts = {mark: _first_rows(head, mark) for mark in separators}
    for shows_a_table in (_has_header, _has_labels):
        if found := {mark: rows for mark, rows in cuts.items() if shows_a_table(rows, mark, hints)}:
            return _delimited(text, _most_even(found), hints)
    if _start_with_labels(lines, hints):
        return _spaced(text, is_fasttext=False)
    wide = {mark: rows for mark, rows in cuts.items() if 3 * sum(len(cells) > 1 for cells in rows) > 2 * len(rows)}
    if wide and (hints.needs_labels or hints.asks_for_columns):
        return _delimited(text, _most_even(wide), hints)
    if hints.needs_labels and lines:
        raise DataError(
            f"it is not a table of messages and labels: it starts with {quoted(lines[0].strip())}. Check that it is "
            "the right file, and put a tab, comma or semicolon between each label and its message."
        )
    for mark, rows in wide.items():
        if len(rows) > 1 and nearly_all(sum(_looks_cut(cells, mark) for cells in rows), len(rows)):
            raise NoTableError(
                f"its lines hold {_SEPARATORS[mark]} as a table's do, but no known header or labels. "
                "If it is a table, name the column of messages with --text-column."
            )
    return _one_a_line(text)


def _first_rows(head: str, mark: str) -> Cuts:
    """Cut leniently, since this is only a trial. In tab files a quote is often just a character."""
    quoting: Any = csv.QUOTE_NONE if mark == "\t" and '"\t' not in head and '\t"' not in head else csv.QUOTE_MINIMAL
    return list(islice(filter(filled, csv.reader(lines_of(head), delimiter=mark, quoting=quoting)), 200))


def _looks_cut(cells: Sequence[str], mark: str) -> bool:
    """In a sentence a space follows the mark, or it stands inside a number such as 1,000."""
    if len(cells) < 2 or mark == "\t":
        return len(cells) >= 2
    before, after = cells[:2]
    inside_number = before[-1:].isdigit() and not before.isdigit() and re.match(r"\d{2,3}\b", after)
    return not after.startswith(" ") and not inside_number


def _has_header(rows: Cuts, mark: str, hints: Hints) -> bool:
    for at, cells in enumerate(rows[:TITLE_ROWS]):
        known, below = named_cells(cells, hints.text_names | hints.label_names), rows[at + 1 :]
        as_wide_below = len(cells) > 1 and (not below or 2 * sum(len(row) >= len(cells) for row in below) > len(below))
        # One known name is less sure than two: "Text, call or email" is a sentence.
        is_cut = _looks_cut(cells, mark) or named_cells(cells, {"id", *hints.given_names})
        if (len(known) >= 2 and (at == 0 or as_wide_below)) or (
            known and as_wide_below and is_cut and could_be_names(cells)
        ):
            return True
    return False


def _has_labels(rows: Cuts, mark: str, hints: Hints) -> bool:
    cut = [cells for cells in rows if len(cells) > 1]
    # "No, thanks" and "Count me in, yes" are sentences, unless the run's own labels stand there line after line.
    in_sentences = all(cells[1].startswith(" ") and cells[-1].startswith(" ") for cells in cut)
    if 3 * len(cut) <= 2 * len(rows) or (in_sentences and len(cut) < 2):
        return False
    columns = [*zip_longest(*cut, fillvalue=""), [cells[-1] for cells in cut]]
    columns += [] if in_sentences else [column[1:] for column in columns]  # the first row may be an unknown header
    return any(hints.could_be_labels(column, own_only=in_sentences) for column in columns if column)


def _most_even(cuts: dict[str, Cuts]) -> str:
    """The separator that gives the most rows of one width. Messages seldom hold a tab, so that wins a tie."""
    evenness = {
        mark: (Counter(len(cells) for cells in rows if len(cells) > 1).most_common(1)[0][1] / len(rows), mark == "\t")
        for mark, rows in cuts.items()
    }
    best, *others = sorted(evenness, key=evenness.__getitem__, reverse=True)
    if others and evenness[others[0]] == evenness[best]:
        raise NoTableError(
            f"both {_SEPARATORS[best]} and {_SEPARATORS[others[0]]} cut its lines into columns. Give it a first line "
            "that names the columns, and name them with --text-column and --label-column."
        )
    return best


def _split(text: str, mark: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A `csv.Error` names the line of a row that is not valid."""
    reader, line = csv.reader(lines_of(text), delimiter=mark, strict=True, **dialect), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"line {line}") from None


def _delimited(text: Text, mark: str, hints: Hints) -> Table:
    def read(remark: str = "", **dialect: Any) -> Table:
        rows = _split(text.content, mark, skipinitialspace=is_padded, **dialect)
        return Table(f"{_SEPARATORS[mark]}, {{encoding}}{remark}", separator=mark).filled_with(rows, text.only_counts)

    # In `ham, "hello, you"` the space belongs to the separator. It shows by standing in nearly every row, or by
    # being all that keeps the rows from having one width.
    head, cut = text.content[:_HEAD], _first_rows(text.content[:_HEAD], mark)
    unpadded = csv.reader(lines_of(head), delimiter=mark, skipinitialspace=True) if f'{mark} "' in head else cut
    widths, unpadded_widths = (
        {len(cells) for cells in islice(rows, 200) if len(cells) > 1} for rows in (cut, unpadded)
    )
    telling = hints.rows_that_show_padding(cut)
    is_padded = nearly_all(sum(any(cell.startswith(" ") for cell in cells[1:]) for cells in telling), len(telling))
    is_padded = mark != " " and (is_padded or len(widths) > len(unpadded_widths) == 1)
    try:
        table = read()
        # In many tab files a quote is just a character, and reading it as quoting would swallow rows.
        if mark != "\t" or not any("\t" in cell and "\n" in cell for row in table.rows for cell in row.cells):
            return table
        plain = read(", no quoting", quoting=csv.QUOTE_NONE)
        return table if _cuts_a_message(plain, table) else plain
    except csv.Error as error:
        if '\\"' in text.content:  # as R and MySQL write a quote inside a cell
            with suppress(csv.Error):
                return read(escapechar="\\")
        edge = re.escape(mark)
        if mark != "\t" and re.search(rf'(?m)(^|{edge}) *"([^"\n]|"")*"({edge}|\r?$)', head):  # it does quote its cells
            raise DataError(f"{error} has a quote that is not closed properly. Mend that line.") from None
    return read(", no quoting", quoting=csv.QUOTE_NONE)


def _cuts_a_message(plain: Table, quoted: Table) -> bool:
    """Whether ignoring the quotes makes rows that lack a cell, or that have a label of their own."""
    first, last = (
        ([row.cells[edge] for row in quoted.rows], {row.cells[edge] for row in plain.rows}) for edge in (0, -1)
    )
    has_new_label = any(looks_like_labels(cells[1:]) and others - set(cells) for cells, others in (first, last))
    return has_new_label or sum(len(filled(row.cells)) < 2 for row in plain.rows) > sum(
        len(filled(row.cells)) < 2 for row in quoted.rows
    )


def _are_many_labels(words: Sequence[str], hints: Hints) -> bool:
    """Sentences' first words recur too. So these must look like no word, as PERSON:built does, or be asked for."""
    times = Counter(map(label_key, filter(None, words)))
    if not (nearly_all(times.total(), len(words)) and 2 <= len(times) <= len(words) / 2):
        return False
    are_codes = nearly_all(sum(bool(_CODE.fullmatch(word)) for word in words), len(words))
    is_asked_for = bool(times.keys() & hints.known.own)
    recur = nearly_all(sum(count for count in times.values() if count > 1), len(words))
    if hints.needs_labels:
        return are_codes or (is_asked_for and recur)
    return are_codes and is_asked_for


def _start_with_labels(lines: Sequence[str], hints: Hints) -> bool:
    words = [
        found[1] if (found := _FIRST_WORD.match(line)) else "" for line in lines if not _SPACED_HEADER.fullmatch(line)
    ]
    keys = Counter(label_key(word) for word in words if word)
    if _are_many_labels(words, hints):
        return True
    if len(words) < 2 or not hints.could_be_labels(words):
        return False
    if hints.needs_labels:
        usual = sum(rows for key, rows in keys.items() if key in USUAL_LABELS | MISSING or key.isdecimal())
        is_sure = keys.keys() & hints.known.own or (len(keys) == 2 and min(keys.values()) >= 3)
        return nearly_all(keys.total() if is_sure else usual, len(words))
    unlike_a_sentence = {
        *hints.known.own,
        *MISSING,
        "0",
        "1",
        "-1",
        "ham",
        "spam",
        "neg",
        "pos",
    }  # "No" and "Yes" are not
    if not nearly_all(sum(keys[key] for key in unlike_a_sentence), len(words)):
        return False
    if hints.asks_for_columns or set(hints.known.classes(words).values()) == {0, 1}:
        return True
    raise NoTableError(f"its lines start with {quoted(words[0])}, which may be a label. If so, give --text-column 2.")


def _spaced(text: Text, is_fasttext: bool) -> Table:
    def cells(line: str) -> list[str]:
        if not is_fasttext:
            return [*line.split(maxsplit=1), ""][:2]
        labels = re.match(rf"\s*(?:{FASTTEXT_PREFIX}\S*\s*)*", line)  # any number of them, also none
        assert labels is not None
        return [as_text([label.removeprefix(FASTTEXT_PREFIX) for label in labels[0].split()]), line[labels.end() :]]

    lines = enumerate(bare_lines(text.content), 1)
    rows = (
        (number, cells(line) if line.strip() and not _SPACED_HEADER.fullmatch(line) else []) for number, line in lines
    )
    form = "fastText" if is_fasttext else "a label and a space before each message"
    return Table(f"{form}, {{encoding}}", ["label", "text"]).filled_with(rows, text.only_counts)


def _one_a_line(text: Text) -> Table:
    rows = enumerate(([line] for line in bare_lines(text.content)), 1)
    return Table("one message a line, {encoding}", [""]).filled_with(rows, text.only_counts)


def _one_column(text: Text) -> Table:
    """A header and one message a row, which may be quoted as in any CSV, or typed with no thought of quoting."""
    try:
        rows = ((line, ["\x1f".join(cells)]) for line, cells in _split(text.content, "\x1f"))  # so that nothing is cut
        table = Table("one column, {encoding}").filled_with(rows, text.only_counts)
    except csv.Error:
        table = _one_a_line(text)
        table.form, table.header = "one column, {encoding}, no quoting", None
    if joined := [row.line for row in table.rows if "\n" in row.cells[0]]:
        table.form += f"; quoted messages of several lines: {len(joined):,}, the first on line {joined[0]}"
    return table
