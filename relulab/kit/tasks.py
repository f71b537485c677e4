"""Long work. A task is a generator that yields its progress, and its result goes into the store.

A view calls a task as it calls any function. When the time for a reply is up, the call raises `UnfinishedError`, and
that part of the page waits. The page asks again, and the task goes on from where it was. A button gives the same task
to `Lab.start`. Outside a page, a call just runs to its end.
"""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, TypeVar

from relulab.kit import store
from relulab.kit.process import IN_BROWSER, short_turns

P = ParamSpec("P")
T = TypeVar("T")
Steps = Generator[float | None, None, T]  # yields its progress from 0 to 1, or None where that is not known

# Yield this before work that cannot pause. It then runs in a thread, or in a browser once a control has its answer.
LONG_PIECE = math.inf
_PAUSED_BYTES = 10_000_000  # a guess at what unfinished work holds


class SoFar(float):
    """Progress that brings along what there is to show so far, for a view that draws while the task runs."""

    value: Any

    def __new__(cls, progress: float, value: Any) -> "SoFar":
        self = super().__new__(cls, progress)
        self.value = value
        return self


class UnfinishedError(Exception):
    """The time is up. What was done is kept for the next call."""


class _StoppedError(Exception):
    """Unwinds a long piece whose result nobody waits for."""


def finish(steps: Steps[T], on_progress: Callable[[float], object] = lambda _: None) -> T:
    """Run to the end."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as stop:
            return stop.value
        if progress not in (None, LONG_PIECE):
            on_progress(progress or 0)


def part(steps: Steps[T], start: float, end: float, so_far: object = None) -> Steps[T]:
    """These steps as one stretch of a longer task."""
    try:
        while True:
            progress = next(steps)
            yield (
                progress
                if progress is None or progress == LONG_PIECE
                else SoFar(start + (end - start) * progress, so_far)
            )
    except StopIteration as stop:
        return stop.value


class Work(store.Entry, Generic[T]):
    """One task on one list of arguments. Any number of tabs may drive it, a piece at a time."""

    def __init__(self, task: "Task[Any, T]", arguments: tuple[Any, ...]) -> None:
        self.title, self._task, self._arguments = task.title, task, arguments
        self.progress: float | None = None
        self.error: Exception | None = None
        self.buttons = 0  # presses that wait for it
        self._steps: Steps[T] | None = None
        self._next_is_long = False
        self._turn = threading.Lock()  # held while a piece runs

    @property
    def ready(self) -> T | None:
        """Starts nothing."""
        return self.value

    @property
    def is_over(self) -> bool:
        return self.has_value or self.error is not None

    @property
    def is_elsewhere(self) -> bool:
        return self._turn.locked()

    def result(self) -> T:
        return (_desk.get() or Desk()).result_of(self)

    @property
    def so_far(self) -> T | None:
        """The result, or what the task has given of it. Starts nothing."""
        return self.value if self.has_value else getattr(self.progress, "value", None)

    def result_so_far(self) -> T:
        """The page goes on asking until it is whole."""
        try:
            return self.result()
        except UnfinishedError:
            if (part := self.so_far) is None:
                raise
            return part

    def steps(self) -> Steps[T]:
        """As a part of another task."""
        while not self.is_over:
            with self._turn:
                self._do_a_piece()
            yield self.progress
        return self.result()

    def advance(self, deadline: float, is_urgent: bool = False, waits: bool = False) -> None:
        """`is_urgent` if a control awaits its answer. With `waits`, time may be spent on waiting for another thread."""
        while not self.is_over and (left := deadline - time.monotonic()) > 0:
            if (self._next_is_long and is_urgent and IN_BROWSER) or not self._turn.acquire(
                timeout=min(left, 1e6) * waits
            ):
                return
            if self._next_is_long and deadline < math.inf and not IN_BROWSER:
                threading.Thread(target=self._do_a_piece_elsewhere, daemon=True).start()
                continue
            try:
                self._do_a_piece()
            finally:
                self._turn.release()

    def _do_a_piece_elsewhere(self) -> None:
        _in_this_thread.set(self)
        with short_turns():
            self._do_a_piece()
        self._turn.release()

    def _do_a_piece(self) -> None:
        if self.is_over:
            return
        steps, self._steps, self._next_is_long = self._steps, None, False  # whatever it raises ends a generator
        try:
            if steps is None:
                store.hold(self, _PAUSED_BYTES)
                steps = self._task.begin(*self._arguments)
            progress = next(steps)
        except StopIteration as finished:
            store.fill(self, finished.value, self._arguments)
        except UnfinishedError:  # from a task that this one calls. It begins again when that is done.
            raise
        except _StoppedError:
            self.progress = None
        except Exception as error:
            self.error = error
        else:
            self._steps, self._next_is_long = steps, progress == LONG_PIECE
            self.progress = self.progress if self._next_is_long else progress
        if self.is_over:
            self._arguments = ()  # or they could never go
            if self.error or not self._task.is_kept:
                store.forget(self)


_in_this_thread: ContextVar[Work[Any] | None] = ContextVar("work", default=None)


def report(progress: float) -> None:
    """A long piece's way to give its progress. It is also where Stop takes effect."""
    if work := _in_this_thread.get():
        if not work.buttons:
            raise _StoppedError
        work.progress = progress


class Task(Generic[P, T]):
    def __init__(self, title: str, begin: Callable[P, Steps[T]], is_kept: bool) -> None:
        self.title, self.begin, self.is_kept = title, begin, is_kept

    def on(self, *arguments: P.args, **_by_name: P.kwargs) -> Work[T]:
        """The arguments are all that the result depends on. They must be hashable, and be given by position."""
        assert not _by_name
        return store.entry(self, arguments, lambda: Work(self, arguments))

    def __call__(self, *arguments: P.args, **by_name: P.kwargs) -> T:
        return self.on(*arguments, **by_name).result()


def task(title: str, is_kept: bool = True) -> Callable[[Callable[P, Steps[T]]], Task[P, T]]:
    """`title` says what the page waits for. One that saves its own result need not be kept."""
    return lambda begin: Task(title, begin, is_kept)


class Desk:
    """One page's dealings with tasks: how long a reply may work, what it waits for, and what it shows."""

    def __init__(self) -> None:
        self.waiting_for: Work[Any] | None = None
        self.is_stopped = False
        self._seconds, self._is_urgent, self._waits = math.inf, False, True
        self._deadline: float | None = None
        # Work without a result, since the reader last did something. The store drops it the moment that it fails.
        self._asked_for: dict[Any, Work[Any]] = {}
        self._on_screen: list[set[store.Entry]] = []  # what the last whole reply used, and the latest one

    @contextmanager
    def answering(self, seconds: float, is_urgent: bool, waits: bool, is_new_question: bool) -> Iterator[None]:
        if is_new_question:
            self._asked_for, self.is_stopped = {}, False
        self._seconds, self._is_urgent, self._waits, self._deadline = seconds, is_urgent, waits, None
        self.waiting_for, used = None, set[store.Entry]()
        tokens = _desk.set(self), store.in_use.set(used)
        try:
            yield
        finally:
            _desk.reset(tokens[0])
            store.in_use.reset(tokens[1])
            self._on_screen = [*self._on_screen[:1], used] if self.waiting_for else [used]

    def result_of(self, work: Work[T]) -> T:
        work = self._asked_for.setdefault(work.key, work)
        if not (work.is_over or self.is_stopped):
            # The clock starts at the first task, so that a page which is slow to draw still gets on.
            self._deadline = self._deadline or time.monotonic() + self._seconds
            work.advance(self._deadline, self._is_urgent, self._waits)
        if work.error:
            raise work.error
        if work.has_value:
            del self._asked_for[work.key]
            return work.value
        self.waiting_for = self.waiting_for or work
        raise UnfinishedError


_desk: ContextVar[Desk | None] = ContextVar("desk", default=None)


@contextmanager
def however_long() -> Iterator[None]:
    """For what cannot be asked again, such as the press of a button."""
    token = _desk.set(None)
    try:
        yield
    finally:
        _desk.reset(token)
