"""Where a table starts, and which of its columns hold the text and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from relulab.errors import DataError
from relulab.text.data.labels import label_key, listing, obvious_positive, quoted
from relulab.text.data.tables import Row, Table
from relulab.text.settings import Settings

_TEXT_NAMES = {
    "text",
    "message",
    "content",
    "body",
    "sms",
    "msg",
    "sentence",
    "review",
    "comment",
    "tweet",
    "v2",
}
_SURE_LABEL_NAMES = {"label", "labels", "class", "target", "sentiment", "spam", "is_spam", "v1"}
_LABEL_NAMES = _SURE_LABEL_NAMES | {"category", "type"}  # these often stand beside the label
_TITLE_ROWS = 20  # how far down a header is looked for
_SAMPLE_ROWS = 5_000  # spread over the file, since many files are sorted by label
_MOST_LABELS = 12


@dataclass(frozen=True)
class Layout:
    above: list[Row]  # titles and notes above the table
    header: list[str] | None
    body: list[Row]
    width: int  # cells past this are text that spilled over
    text: int
    label: int

    def name(self, column: int) -> str:
        return _column_name(self.header, column)


def find_layout(table: Table, settings: Settings) -> Layout:
    start, is_header = (0, True) if table.has_header else _find_start(table.rows, settings)
    header = table.rows[start].cells if is_header else None
    body = table.rows[start + is_header :]
    if not body:
        raise DataError("it has a header and no rows. Add messages of both classes.")
    if header and all(header) and all(len(row.cells) == len(header) + 1 and row.cells[-1] for row in body):
        header = ["", *header]  # R writes no name above its row names
    width = _find_width(header, body)
    body = _without_padding(header, body, width)
    columns = _columns(body, width)
    if len(columns) < 2:
        raise DataError("it has only one column. It needs a message and a label on each row.")

    text = _asked_column(settings.text_column, "--text-column", header, width)
    label = _asked_column(settings.label_column, "--label-column", header, width)
    if label is None:
        label = _find_label(header, {at: cells for at, cells in columns.items() if at != text}, settings)
    if text is None:
        text = _find_text(header, {at: cells for at, cells in columns.items() if at != label})
    if text == label:
        raise DataError("--text-column and --label-column name the same column. Change one.")
    return Layout(table.rows[:start], header, body, width, text, label)


def _column_name(header: Sequence[str] | None, column: int) -> str:
    name = header[column].strip() if header and column < len(header) else ""
    return quoted(name) if name else str(column + 1)


def _named(header: Sequence[str] | None, names: set[str]) -> list[int]:
    return [column for column, cell in enumerate(header or ()) if label_key(cell) in names]


def _filled(cells: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def _sample(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: 1 + 2 * (len(rows) // (2 * _SAMPLE_ROWS))]  # an odd stride: some files alternate labels


def _columns(body: Sequence[Row], width: int) -> dict[int, list[str]]:
    """A sample of each column that is not empty, from the rows in which nothing has shifted."""
    regular = _sample([row for row in body if len(row.cells) == width] or body)
    columns = {at: [row.cells[at] if at < len(row.cells) else "" for row in regular] for at in range(width)}
    return {at: cells for at, cells in columns.items() if _filled(cells)}


def _distinct(cells: Sequence[str]) -> set[str]:
    return {label_key(cell) for cell in set(cells)} - {""}


def _looks_like_labels(cells: Sequence[str]) -> bool:
    return len(_distinct(cells)) <= min(_MOST_LABELS, max(2, len(cells) // 2)) and 2 * len(_filled(cells)) > len(cells)


def _find_start(rows: list[Row], settings: Settings) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    text_names = _TEXT_NAMES | {label_key(settings.text_column or "text")}
    label_names = _LABEL_NAMES | {label_key(settings.label_column or "label")}
    candidates = [at for at, row in enumerate(rows[:_TITLE_ROWS]) if len(_filled(row.cells)) >= 2] or [0]
    for at in candidates:
        cells = rows[at].cells
        if _named(cells, text_names) and _named(cells, label_names) and _may_be_header(rows, at):
            return at, True
    start = candidates[0]
    cells = rows[start].cells
    # A sentence is a message with an odd label, which must be reported and not taken for a column's name.
    are_names = all(len(cell.split()) <= 3 and len(cell) <= 40 for cell in cells)
    return start, (are_names or bool(_named(cells, text_names | label_names))) and _may_be_header(rows, start)


def _may_be_header(rows: list[Row], at: int) -> bool:
    """A header's cell is not one of its own column's labels."""
    cells = rows[at].cells
    below = [row for row in rows[at + 1 :] if row.cells != cells]
    label_columns = {
        column: _distinct(values)
        for column, values in _columns(below, len(cells)).items()
        if _looks_like_labels(values)
    }
    for column, keys in label_columns.items():
        own = label_key(cells[column])
        if own in keys or obvious_positive(keys | {own}):
            return False
    return bool(label_columns or _named(cells, _TEXT_NAMES | _LABEL_NAMES))


def _find_width(header: Sequence[str] | None, body: Sequence[Row]) -> int:
    named_width = _filled(header)[-1] + 1 if header else 0
    lengths = {len(row.cells) for row in body}
    if len(lengths) > 1:  # typed by hand, so the longer rows have a separator inside the text
        return named_width or min((len(row.cells) for row in body if len(_filled(row.cells)) >= 2), default=1)
    # Saved by a spreadsheet, which pads every row to the longest.
    sample = _sample(body)
    used = [at for at in range(lengths.pop()) if 2 * sum(bool(row.cells[at].strip()) for row in sample) > len(sample)]
    return max(named_width, used[-1] + 1 if used else 0, 2)


def _without_padding(header: Sequence[str] | None, body: list[Row], width: int) -> list[Row]:
    padded = len(header or ()) > width or len({len(row.cells) for row in body}) == 1
    for row in body:
        while padded and len(row.cells) > width and not row.cells[-1].strip():
            row.cells.pop()
        row.cells.extend([""] * (width - len(row.cells)))
    return body


def _asked_column(asked: str | None, flag: str, header: Sequence[str] | None, width: int) -> int | None:
    if asked is None:
        return None
    matches = [column for column in _named(header, {label_key(asked)}) if column < width]
    if len(matches) == 1:
        return matches[0]
    if asked.strip() in map(str, range(1, width + 1)):
        return int(asked) - 1
    problem = "several columns are" if matches else "no column is"
    choices = listing([_column_name(header, column) for column in range(width)])
    raise DataError(f"{problem} called {quoted(asked)}. For {flag} choose from {choices}, by name or number.")


def _unclear(what: str, header: Sequence[str] | None, columns: dict[int, list[str]]) -> DataError:
    choices = listing([f"{_column_name(header, at)} (holds {quoted(cells[0])})" for at, cells in columns.items()])
    return DataError(f"it is not clear which column holds the {what}. Choose with --{what}-column: {choices}.")


def _find_label(header: Sequence[str] | None, columns: dict[int, list[str]], settings: Settings) -> int:
    plausible = [at for at, cells in columns.items() if _looks_like_labels(cells)]
    varied = [at for at in plausible if len(_distinct(columns[at])) > 1]
    candidates = varied or plausible
    asked = {label_key(label) for label in settings.positive_label}
    holding_asked = [at for at in candidates if asked and asked <= _distinct(columns[at])]
    named, surely_named = (
        [at for at in _named(header, names) if at in columns] for names in (_LABEL_NAMES, _SURE_LABEL_NAMES)
    )
    for clue in (surely_named, holding_asked, [] if set(varied) - set(named) else named):
        if len(clue) == 1:
            return clue[0]

    # Columns such as 1/2 and Spam/Normal say the same thing, and only the second says which is spam.
    combinations = set(zip(*([label_key(cell) for cell in columns[at]] for at in candidates), strict=True))
    if len(candidates) == 1 or (
        candidates and all(len(_distinct(columns[at])) == len(combinations) for at in candidates)
    ):
        positives = {at: obvious_positive(_distinct(columns[at])) for at in candidates}
        return max(candidates, key=lambda at: (positives[at] == "spam", positives[at] is not None))
    raise _unclear("label", header, {at: columns[at] for at in candidates} or columns)


def _find_text(header: Sequence[str] | None, columns: dict[int, list[str]]) -> int:
    # Ids, dates and authors are a word or two. Messages are many.
    words = {
        at: fmean(len(re.findall(r"\b[^\W\d]+\b", cell[:1000])) for cell in cells) for at, cells in columns.items()
    }
    longest, *others = sorted(columns, key=lambda at: -words[at])
    named = [at for at in _named(header, _TEXT_NAMES) if at in columns]
    if len(named) == 1 and 2 * words[named[0]] >= words[longest]:
        return named[0]
    stands_out = not others or words[longest] >= max(2, 2 * words[others[0]])
    if stands_out and (longest in named or not named):
        return longest
    raise _unclear("text", header, columns)
