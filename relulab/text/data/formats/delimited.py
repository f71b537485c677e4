"""CSV and its relatives: lines cut into cells at one separator."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from relulab.errors import DataError
from relulab.text.data.formats.decoding import Text, first_line
from relulab.text.data.formats.rows import Table, collect
from relulab.text.data.labels import quoted

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}


def from_delimited(text: Text, separator: str | None = None) -> Table:
    separator = separator or _find_separator(text.content)
    form = f"{SEPARATORS[separator]}, {text.encoding}"

    # In many tab files a quote is just a character, and reading it as quoting would swallow rows.
    try:
        rows, blank_lines = collect(split_rows(text.content, separator))
        if separator != "\t" or not any("\t" in cell and "\n" in cell for row in rows for cell in row.cells):
            return Table(rows, blank_lines, form, separator)
    except csv.Error as error:
        if separator != "\t" and getattr(_dialect(text.content), "quotechar", '"') == '"':
            raise DataError(f"{error} has a quote that is not closed properly. Mend that line.") from None
    return Table(*collect(split_rows(text.content, separator, csv.QUOTE_NONE)), f"{form}, no quoting", separator)


def split_rows(text: str, separator: str, quoting: Any = csv.QUOTE_MINIMAL) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A `csv.Error` names the line of a row that is not valid."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"line {line}") from None


def no_columns(line: str) -> DataError:
    return DataError(
        f"it is not a table of messages and labels: it starts with {quoted(line)}. Check that it is the right file, "
        "and put a tab, comma or semicolon between each label and its message."
    )


def _find_separator(text: str) -> str:
    dialect = _dialect(text)
    if dialect is None or dialect.delimiter not in SEPARATORS:
        raise no_columns(first_line(text))
    return dialect.delimiter


def _dialect(text: str) -> Any:
    import clevercsv  # slow to import, and most files of new messages do without it

    sample = text[:20_000].replace("\0", "")
    return clevercsv.Detector().detect(sample, delimiters=_candidates(sample))


def _candidates(sample: str) -> list[str]:
    """Without a separator that the first line lacks and far fewer lines hold: it belongs to some messages' text."""
    lines = sample.lstrip().split("\n")
    holding = {separator: sum(separator in line for line in lines) for separator in SEPARATORS}
    rival = max((holding[separator] for separator in SEPARATORS if separator in lines[0]), default=0)
    return [separator for separator in SEPARATORS if separator in lines[0] or 4 * holding[separator] >= rival]
