"""All that a reader has chosen, as one typed record that is also the page's address.

A lab declares its record as a frozen dataclass of `key(...)` fields. A field's name is its key in the link, and
its kind says how text becomes a value. Typed text and links take the same path, so they cannot disagree.
"""

import dataclasses
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar
from urllib.parse import urlencode

from relulab.kit.numbers import MINUS, joined, shortened

T = TypeVar("T")
S = TypeVar("S", bound="State")

# Keys of an address that belong to marimo or to whoever passed the link on.
HOST_KEYS = "^(access_token|file|session_id|kiosk|view-as|show-code|include-code|show-chrome|utm_.*|fbclid|gclid)$"
COURSE_KEYS = ("lesson", "lesson_step", "sheet")  # they belong to the strip beside a lab


class Kind(Protocol):
    def read(self, text: str) -> Any:
        """Raises ValueError with what was wanted, such as "a whole number from 1 to 16"."""

    def write(self, value: Any) -> str: ...


class Number(NamedTuple):
    low: float
    high: float
    step: float = 1  # how far an arrow key moves it
    whole: bool = False

    def read(self, text: str) -> float:
        wanted = f"a {'whole ' if self.whole else ''}number from {self.write(self.low)} to {self.write(self.high)}"
        spelled = text.strip().replace(MINUS, "-")
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", spelled):
            if not self.whole:
                raise ValueError("written without the comma, which could mark thousands or decimals")
            spelled = spelled.replace(",", "")
        elif self.whole and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", spelled):
            raise ValueError("written without the point, which could mark thousands or decimals")
        try:
            value = float(spelled.replace(",", "."))
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high or (self.whole and not value.is_integer()):
            raise ValueError(wanted)
        return int(value) if self.whole else value

    def write(self, value: float) -> str:
        return repr(float(value) + 0.0).removesuffix(".0")


def whole(low: int, high: int) -> Number:
    return Number(low, high, whole=True)


class Choice(NamedTuple):
    options: Sequence[str]

    def read(self, text: str) -> str:
        for option in self.options:
            if option.casefold() == text.strip().casefold():
                return option
        raise ValueError(joined(list(self.options), "or"))

    def write(self, value: str) -> str:
        return value


class Flag:
    def read(self, text: str) -> bool:
        answers = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
        if text.strip().lower() not in answers:
            raise ValueError("yes or no")
        return answers[text.strip().lower()]

    def write(self, value: bool) -> str:
        return "yes" if value else "no"


class Text(NamedTuple):
    longest: int = 5000  # it has to fit in a link
    one_line: bool = True

    def read(self, text: str) -> str:
        if len(text) > self.longest:
            raise ValueError(f"at most {self.longest:,} characters long")
        # As a browser's boxes hold it.
        return re.sub(r"\r\n?|\n", " " if self.one_line else "\n", text)

    def write(self, value: str) -> str:
        return value


class Several(NamedTuple):
    """Values with commas between, as a sorted tuple without repeats."""

    each: Kind

    def read(self, text: str) -> tuple[Any, ...]:
        try:
            values = [self.each.read(part) for part in re.split(r"[,\s]+", text) if part]
        except ValueError as error:
            raise ValueError(f"a list with commas between, each {error}") from None
        return tuple(sorted(set(values)))

    def write(self, value: Iterable[Any]) -> str:
        return ",".join(map(self.each.write, value))


class Key(NamedTuple):
    default: Any
    kind: Kind
    label: str  # what the reader sees beside its control, and in a notice

    def read(self, text: str) -> Any:
        # An empty text is a value of its own. For any other optional key it means "not chosen".
        is_unset = self.default is None and not text.strip() and not isinstance(self.kind, Text)
        return None if is_unset else self.kind.read(text)

    def write(self, value: Any) -> str:
        return "" if value is None else self.kind.write(value)


def key(default: T, kind: Kind, label: str) -> T:
    """A field of a state record."""
    return dataclasses.field(default=default, metadata={"key": Key(default, kind, label)})


@dataclass(frozen=True)
class State:
    topic: str = key("", Text(40), "Topic")  # empty for the first screen
    theme: str = key("system", Choice(("system", "light", "dark")), "Theme")


def keys_of(record: State) -> dict[str, Key]:
    return {field.name: field.metadata["key"] for field in dataclasses.fields(record)}


def spelled(state: State, name: str) -> str:
    """A value as its control and the link show it."""
    return keys_of(state)[name].write(getattr(state, name))


def link(state: State) -> str:
    """The query of the page's address: every value that is not its default."""
    chosen = [name for name, field in keys_of(state).items() if getattr(state, name) != field.default]
    return urlencode({name: spelled(state, name) for name in chosen}, safe=",:", errors="replace")


def changed(state: S, changes: Iterable[Sequence[str | None]]) -> tuple[S, dict[str, str]]:
    """Apply (key, text) pairs, where None restores the default. A bad one changes nothing, and gets a notice."""
    keys = keys_of(state)
    values: dict[str, Any] = {}
    notices: dict[str, str] = {}
    for name, text in changes:
        if name not in keys:
            notices[str(name)] = f"This lab has no setting called “{shortened(str(name), 30)}”, so it is left out."
            continue
        try:
            values[name] = keys[name].default if text is None else keys[name].read(text)
            notices.pop(name, None)
        except ValueError as wanted:
            typed = f"“{shortened(text, 30)}”" if text and text.strip() else "empty"
            in_use = shortened(keys[name].write(values.get(name, getattr(state, name))), 30)
            in_use = in_use if in_use and not isinstance(keys[name].kind, Text) else "as it was"
            notices[name] = f"{keys[name].label} must be {wanted}, not {typed}. It stays {in_use}."
    return dataclasses.replace(state, **values), notices
