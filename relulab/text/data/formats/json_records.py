"""JSON Lines, and one JSON list."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from relulab.errors import DataError
from relulab.text.data.formats.decoding import Text
from relulab.text.data.formats.rows import Row, Table, as_text, check_row_count, collect

_NOT_JSON = (msgspec.DecodeError, RecursionError)
_AS_RECORDS = 'Save it as JSON Lines or a JSON list, with one object for each message (in pandas, orient="records").'
_STRING_OR_NAN = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|\bNaN\b')
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def from_json(text: Text) -> Table | None:
    """None if the text is not JSON."""
    if re.match(r'\s*\{\s*"', text.content):
        records = _objects_by_line(_nan_as_null(text.content))
        return Table(*_under_their_keys(records), f"JSON Lines, {text.encoding}", has_header=True)
    if not re.match(r'\s*\[\s*[]["{]', text.content):
        return None
    try:
        items = msgspec.json.decode(_nan_as_null(text.content), type=list[Any])
    except _NOT_JSON as error:
        if re.match(r'\s*\[(\s*\{\s*"|\r?\n)', text.content):
            raise DataError(f"it starts as a JSON list, but is not one ({error}). Save or download it again.") from None
        return None  # a first message that starts with a bracket
    return _from_list(items, f"a JSON list, {text.encoding}")


def _nan_as_null(text: str) -> str:
    """Python writes a missing value as NaN, which is not JSON."""
    return _STRING_OR_NAN.sub(lambda found: found[1] or "null", text) if "NaN" in text else text


def _from_list(items: list[Any], form: str) -> Table:
    check_row_count(len(items))
    place = "item {}".format
    if items and not any(isinstance(item, dict) for item in items):
        if not any(isinstance(item, list) for item in items):  # bare messages
            return _from_list([{"text": item} for item in items], form)
        rows = (list(map(as_text, item if isinstance(item, list) else [item])) for item in items)
        return Table(*collect(enumerate(rows, 1)), form, place=place)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise DataError(f"{place(number)} of the list is not a JSON object, as the others are. Remove it.")
    return Table(*_under_their_keys(enumerate(items, 1)), form, has_header=True, place=place)


def _objects_by_line(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, source in enumerate(io.StringIO(text, newline=None), 1):
        if source.isspace():
            continue
        try:
            record = _decode_object(source)
        except _NOT_JSON as error:
            if _is_one_object(text):
                raise DataError(f"it is one JSON object, not a list of messages. {_AS_RECORDS}") from None
            raise DataError(f"line {line} is not one JSON object ({error}). Mend or remove it.") from None
        values = record.values()
        if record and {dict, list}.issuperset(map(type, values)):
            raise DataError(f"line {line} holds whole lists or objects, not one message. {_AS_RECORDS}")
        if line == 1 and any(map(_is_list_of_objects, values)) and _is_one_object(text):
            raise DataError(f"it is one JSON object, not a list of messages. {_AS_RECORDS}")
        yield line, record


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_one_object(text: str) -> bool:
    try:
        _decode_object(text)
    except _NOT_JSON:
        return False
    return True


def _under_their_keys(records: Iterable[tuple[int, dict[str, Any]]]) -> tuple[list[Row], list[int]]:
    """As `collect`, with a header of every key that occurs."""
    keys: dict[str, Any] = {}

    def in_columns() -> Iterator[tuple[int, list[str]]]:
        for line, record in records:
            keys.update(record)
            yield line, [as_text(record.get(key)) for key in keys] or [""]

    rows, blank_lines = collect(in_columns())
    return [Row(0, list(keys)), *rows] if rows else [], blank_lines
