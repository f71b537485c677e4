"""Results that a page needs and may have to wait for, such as a fit. The page answers first, and then fills them in.

A view calls a `gradual` function as it calls any other. When the time for an answer is up, the call raises
`UnfinishedError`, and that part of the page is marked as waiting. The page asks again, and the same call goes on from
where it stopped. Outside a page, the function just runs to its end.
"""

import math
import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ParamSpec, TypeVar

from relulab.errors import RelulabError
from relulab.kit.shelf import Shelf

P = ParamSpec("P")
T = TypeVar("T")
Pieces = Generator[Any, None, T]  # yields wherever it can pause, and returns its result

LONG_PIECE = "long piece"  # yield this before work that cannot pause, so that a control gets its answer first
_MOST_PAUSED = 12
_MOST_BEGINNINGS = 12  # for one question, and more than any page needs


class UnfinishedError(Exception):
    """The time is up. What was done is kept for the next call."""


@dataclass
class Allowance:
    """The time that the gradual calls of one reply share."""

    seconds: float = math.inf
    takes_long_pieces: bool = True

    @cached_property
    def _deadline(self) -> float:
        """The clock starts at the first gradual call, so a page that is slow to draw still gets on."""
        return time.monotonic() + self.seconds

    def has_room(self, is_long: bool) -> bool:
        return self._deadline > time.monotonic() and (self.takes_long_pieces or not is_long)


class Desk:
    """One lab's unfinished work. Work that the page no longer asks for lies still."""

    def __init__(self) -> None:
        self.waiting_for = ""  # the title of what the latest answer lacks
        self._begun: Shelf[tuple[Pieces[Any], bool]] = Shelf(_MOST_PAUSED)  # and whether the next piece is long
        self._allowance = Allowance()
        # Since the reader last did something. No cache keeps a failure, so it would be worked out again and again.
        self._beginnings = 0
        self._failures: dict[Hashable, RelulabError] = {}

    @contextmanager
    def answering(self, allowance: Allowance, is_new_question: bool) -> Iterator[None]:
        self.waiting_for, self._allowance = "", allowance
        if is_new_question:
            self._beginnings, self._failures = 0, {}
        token = _desk.set(self)
        try:
            yield
        finally:
            _desk.reset(token)

    @contextmanager
    def however_long(self) -> Iterator[None]:
        """For what cannot be asked again, such as the press of a button."""
        allowance, self._allowance = self._allowance, Allowance()
        try:
            yield
        finally:
            self._allowance = allowance

    def work_on(self, title: str, call: Hashable, fresh: Pieces[T]) -> T:
        if call in self._failures:
            raise self._failures[call]
        pieces, is_long = self._begun.take(call) or (fresh, False)
        # Other tabs can push a call's arguments out of their caches, and then it begins again. That must end.
        allowance = self._allowance if self._beginnings < _MOST_BEGINNINGS else Allowance()
        while allowance.has_room(is_long):
            try:
                is_long = next(pieces) is LONG_PIECE
            except StopIteration as finished:
                return finished.value
            except RelulabError as error:
                self._failures[call] = error
                raise
        self._begun.put(call, (pieces, is_long))
        if pieces is fresh:
            self._beginnings += 1
        self.waiting_for = self.waiting_for or title
        raise UnfinishedError


_desk: ContextVar[Desk | None] = ContextVar("desk", default=None)


def gradual(title: str) -> Callable[[Callable[P, Pieces[T]]], Callable[P, T]]:
    """Make a generator into a function that gives its result. `title` says what the page waits for.

    The arguments must be hashable. Cache the function, since a page is drawn many times.
    """

    def decorate(begin: Callable[P, Pieces[T]]) -> Callable[P, T]:
        @wraps(begin)
        def result(*arguments: P.args, **options: P.kwargs) -> T:
            call = begin, arguments, tuple(options.items())
            return (_desk.get() or Desk()).work_on(title, call, begin(*arguments, **options))

        return result

    return decorate
