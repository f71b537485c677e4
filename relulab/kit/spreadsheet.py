"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@")


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a text as a formula."""
    is_risky = isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if is_risky else cell


def to_csv(header: list[str], rows: Iterable[Sequence[object]], for_excel: bool = True) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode(
        "utf-8-sig" if for_excel else "utf-8", errors="replace"
    )  # without the mark, Excel misreads UTF-8
