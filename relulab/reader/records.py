"""Forms that name their own columns: JSON Lines, a JSON list, Label Studio's export, and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from relulab.errors import DataError
from relulab.reader import limits
from relulab.reader.rows import LimitError, Table, as_text, check_row_count, check_size, damaged, printable
from relulab.reader.text import Text

_AS_RECORDS = 'Save it as JSON Lines or a JSON list, with one object for each message (in pandas, orient="records").'
_SPACE = re.compile(r"\s*")
_next_value = json.JSONDecoder().raw_decode


def from_json(text: Text) -> Table | None:
    """None if the text is not JSON."""
    if re.match(r'\s*\{\s*"', text.content):
        return _under_their_keys(Table("JSON Lines, {encoding}"), _objects_by_line(text.content), text.only_counts)
    if not re.match(r'\s*\[\s*[]["{]', text.content):
        return None
    table, items = Table("a JSON list, {encoding}", place="item {}".format), _items(text.content)
    try:
        if (first := next(items, None)) is None or isinstance(first[1], dict):
            return _under_their_keys(table, chain([first] if first else [], items), text.only_counts)
        table.header = None if isinstance(first[1], list) else ["text"]
        rows = (
            (at, list(map(as_text, item if isinstance(item, list) else [item]))) for at, item in chain([first], items)
        )
        return table.filled_with(rows, text.only_counts)
    except (ValueError, RecursionError) as error:
        if re.match(r'\s*\[(\s*\{\s*"|\r?\n)', text.content):
            raise DataError(f"it starts as a JSON list, but is not one ({error}). Save or download it again.") from None
        return None  # a first message that starts with a bracket


def _values(text: str, start: int, between: str) -> Iterator[tuple[int, Any]]:
    """Each value and where it starts. One at a time and through a window, so that the limits come before memory."""
    window, offset, gap = "", 0, re.compile(rf"\s*{between}\s*")
    while True:
        if start - offset > len(window) - limits.ROW_CHARACTERS and offset + len(window) < len(text):
            window, offset = text[start : start + 2 * limits.ROW_CHARACTERS], start
        try:
            value, end = _next_value(window, start - offset)
        except json.JSONDecodeError as error:
            if error.pos > len(window) - limits.MESSAGE_CHARACTERS and offset + len(window) < len(text):
                raise LimitError(
                    f"it has an object past the limit of {limits.ROW_CHARACTERS:,} characters. {_AS_RECORDS}"
                ) from None
            raise json.JSONDecodeError(error.msg, text, offset + error.pos) from None
        yield start, value
        if not (found := gap.match(text, offset + end)):
            if not re.compile(r"\s*\]\s*$").match(text, offset + end):
                raise json.JSONDecodeError("Expecting a comma, or the list's end", text, offset + end)
            return
        if (start := found.end()) == len(text) and not between:
            return


def _items(text: str) -> Iterator[tuple[int, Any]]:
    if not re.match(r"\s*\[\s*\]\s*$", text):
        start = text.index("[") + 1
        yield from enumerate((item for _, item in _values(text, _past_space(text, start), ",")), 1)


def _past_space(text: str, start: int) -> int:
    return found.end() if (found := _SPACE.match(text, start)) else start


def _objects_by_line(text: str) -> Iterator[tuple[int, Any]]:
    line, last, count, holds_objects = 1, 0, 0, False
    try:
        for count, (start, record) in enumerate(_values(text, _past_space(text, 0), ""), 1):
            line, last = line + text.count("\n", last, start), start
            values = list(record.values()) if isinstance(record, dict) else [None]
            if values and {dict, list}.issuperset(map(type, values)) and not _is_task(record):
                raise DataError(f"line {line} holds whole lists or objects, not one message. {_AS_RECORDS}")
            holds_objects = count == 1 and any(
                isinstance(each, list) and dict in map(type, each[:1]) for each in values
            )
            yield line, record
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", line)
        raise DataError(f"line {line} is not one JSON object ({error}). Mend or remove it.") from None
    if holds_objects and not _is_task(record):
        raise DataError(f"it is one JSON object, not a list of messages. {_AS_RECORDS}")


def _is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def _task_as_record(task: dict[str, Any]) -> dict[str, Any]:
    """Label Studio keeps the text under `data`, and each person's choices under `annotations`."""
    with damaged("export of Label Studio"):
        results = [result for each in task["annotations"] if not each.get("was_cancelled") for result in each["result"]]
        choices = [choice for result in results for choice in result.get("value", {}).get("choices", ())]
        return {"label": list(dict.fromkeys(choices))} | {
            key: each for key, each in task["data"].items() if key != "label"
        }


def _under_their_keys(table: Table, records: Iterable[tuple[int, Any]], only_counts: bool = False) -> Table:
    keys: dict[str, None] = {}

    def in_columns() -> Iterator[tuple[int, list[str]]]:
        for line, record in records:
            if not isinstance(record, dict):
                raise DataError(f"{table.place(line)} is not a JSON object, as the others are. Remove it.")
            record = _task_as_record(record) if "annotations" in record and _is_task(record) else record
            keys.update(record)
            yield line, [as_text(record.get(key)) for key in keys] or [""]

    table.filled_with(in_columns(), only_counts)
    table.header = list(map(printable, keys))
    return table


def from_parquet(content: bytes) -> Table:
    try:
        import pyarrow  # type: ignore[import-untyped, import-not-found, unused-ignore]
        import pyarrow.parquet  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise DataError(
            'it is a Parquet file, which needs an extra. Run pip install ".[parquet]" in your clone of relulab, '
            "or save the messages as CSV."
        ) from None

    def rows(size: int = 0) -> Iterator[list[str]]:
        for batch in file.iter_batches(batch_size=1000):
            check_size(
                size := size + batch.nbytes
            )  # a text that recurs is stored once, so the file's figure is too low
            columns = (map(as_text, column.to_pylist()) for column in batch.columns)
            yield from map(list, zip(*columns, strict=True))

    with damaged("Parquet file"):
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        check_row_count(file.metadata.num_rows)
        check_size(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
        return Table("Parquet", file.schema_arrow.names, place="row {}".format).filled_with(enumerate(rows(), 1))
