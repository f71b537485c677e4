"""The answer key: a row for each student, which a spreadsheet may have saved again. It is all that marking needs."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast, get_args
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from relulab.course import typed
from relulab.course.gradebooks import Listing
from relulab.course.sheets import Ticket
from relulab.errors import DataError
from relulab.kit.spreadsheet import to_csv
from relulab.reader.named import plain, table_in

FILE = "answer-key.csv"
_OWN_COLUMNS = ("student", "seed", "link", "marking", "secret", "gradebook")

Kind = Literal["number", "count", "word", "code", "free"]


class Answer(NamedTuple):
    kind: Kind
    right: Any = None  # a number, a word, the results of code, or None for a written answer
    within: float = 0
    may_be_respelled: bool = False  # a spreadsheet may have made 1 of the word 1.0, and the key does not say

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "count")

    @property
    def reach(self) -> float:
        """How far off a number may be. The little more is for the last digits, which binary floats get wrong."""
        return self.within + 1e-9 * max(1, abs(self.right))

    def accepts(self, given: Any) -> bool:
        """`given` is what was typed, or for code what it returned."""
        if self.kind == "code":
            return _agree(given, self.right, self.within)
        if self.is_numeric:
            return any(abs(each - self.right) <= self.reach for each in typed.readings(given, self.kind == "count"))
        return typed.same_word(given, self.right) or (self.may_be_respelled and _are_one_number(given, self.right))


def _are_one_number(one: str, other: str) -> bool:
    return not set(typed.readings(one)).isdisjoint(typed.readings(other))


def _agree(given: Any, right: Any, within: float) -> bool:
    if isinstance(right, list):
        is_as_long = isinstance(given, list) and len(given) == len(right)
        return is_as_long and all(_agree(*pair, within) for pair in zip(given, right, strict=True))
    if isinstance(right, dict):
        has_its_keys = isinstance(given, dict) and given.keys() == right.keys()
        return has_its_keys and all(_agree(given[name], right[name], within) for name in right)
    if isinstance(right, str) or not isinstance(given, int | float) or abs(given) > 1e300:
        return bool(given == right)
    return math.isclose(given, right, rel_tol=min(max(within, 1e-9), 1e-5), abs_tol=within)


class Entry(NamedTuple):
    """One student's row."""

    ticket: Ticket
    lesson: str
    link: str
    answers: Mapping[str, Answer]  # by question
    variables: Mapping[str, object] = {}  # for the lecturer to read. Marking does not
    listing: Listing | None = None


class Key(NamedTuple):
    entries: Sequence[Entry]
    secret: str | None  # a key of version 1.2 has none


def _rule(name: str, answer: Answer) -> str:
    if answer.kind == "word":  # with its spelling, where a spreadsheet could take it for a number
        return f"{name}=word:{quote(answer.right, safe='')}" if typed.readings(answer.right) else f"{name}=word"
    return f"{name}=free" if answer.kind == "free" else f"{name}={answer.kind}:{answer.within}"


def _cells(entry: Entry, secret: str) -> dict[str, object]:
    taken = {plain(name) for name in (*_OWN_COLUMNS, *entry.answers)}
    return {
        "student": entry.ticket.student,
        "seed": entry.ticket.seed,
        "link": entry.link,
        **{f"let {name}" if plain(name) in taken else name: value for name, value in entry.variables.items()},
        **{
            name: json.dumps(answer.right) if answer.kind == "code" else answer.right
            for name, answer in entry.answers.items()
            if answer.kind != "free"
        },
        "marking": " ".join(_rule(*each) for each in entry.answers.items()),
        "secret": f"secret:{quote(secret, errors='replace')}",  # so that a spreadsheet leaves it as it is
        "gradebook": entry.listing.written() if entry.listing else "",
    }


def written(entries: Sequence[Entry], secret: str) -> bytes:
    rows = [_cells(entry, secret) for entry in entries]
    return to_csv(list(rows[0]), [list(row.values()) for row in rows])


def _answer(kind: str, detail: str, cell: str, has_decimal_commas: bool) -> Answer:
    if kind == "word":
        word, spelling = cell.removeprefix("'"), unquote(detail)
        if spelling and _are_one_number(word, spelling):
            return Answer("word", spelling)
        return Answer("word", word, may_be_respelled=not spelling)
    if kind not in get_args(Kind):
        raise ValueError(kind)
    if kind == "code":
        return Answer("code", json.loads(cell), float(detail))
    # Of the two readings of "1,006", the first has a decimal comma.
    number = typed.readings(cell, kind == "count")[0 if has_decimal_commas and kind == "number" else -1]
    return Answer(cast(Kind, kind), int(number) if kind == "count" and number.is_integer() else number, float(detail))


def _entry(cells: Mapping[str, str], has_decimal_commas: bool) -> Entry:
    answers = {}
    for rule in cells["marking"].split():
        name, _, how = rule.partition("=")
        kind, _, detail = how.partition(":")
        answers[name] = Answer("free") if kind == "free" else _answer(kind, detail, cells[name], has_decimal_commas)
    if not answers:
        raise ValueError("no questions")
    keys = dict(parse_qsl(urlsplit(cells["link"]).query))
    listing = Listing.read(cells["gradebook"]) if cells.get("gradebook", "").count("?") else None
    return Entry(Ticket.read(keys["sheet"]), keys["lesson"], cells["link"], answers, listing=listing)


def _headings(header: Sequence[str], rules: str) -> list[str]:
    """Each as the key spelled it, if its capitals or the joints of its words were changed since."""
    names = [*_OWN_COLUMNS, *(rule.partition("=")[0] for rule in rules.split())]
    lost = {plain(name): name for name in names if name not in header}
    return [cell if cell in names else lost.get(plain(cell), cell) for cell in header]


def read_key(path: Path) -> Key:
    try:
        table = table_in(path, ("marking", "link", "student", "seed"))
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    at = next((at for at, row in enumerate(table.rows) if {"link", "marking"} <= set(map(plain, row.cells))), None)
    if at is None or not table.rows[at + 1 :]:
        raise DataError(
            f"{path} lacks the columns link and marking, or their rows. Give the {FILE} that `relulab homework` wrote."
        )
    header = [cell.strip() for cell in table.rows[at].cells]
    first = dict(zip(map(plain, header), table.rows[at + 1].cells, strict=False))
    headings = _headings(header, first.get("marking", ""))
    entries: dict[str, Entry] = {}
    for row in table.rows[at + 1 :]:
        try:
            entry = _entry(dict(zip(headings, map(str.strip, row.cells), strict=False)), table.separator != ",")
        except (LookupError, ValueError):
            raise DataError(
                f"{path}: {table.place(row.line)} is not as `relulab homework` wrote it. Restore it."
            ) from None
        if entries.setdefault(entry.ticket.student, entry) != entry:
            raise DataError(f"{path}: {table.place(row.line)} is a second row for one student. Remove one of them.")
    secret = first.get("secret", "").strip()
    return Key(list(entries.values()), unquote(secret[7:]) if secret.startswith("secret:") else None)
