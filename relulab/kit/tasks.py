"""Long work. A task is a generator that yields its progress, and its result goes into the store.

A view calls a task as it calls any function. When the time for a reply is up, the kit leaves the view, and that part of
the page waits. The page asks again, and the task goes on from where it was. A button gives the same task to
`Lab.start`. Outside a page, a call just runs to its end.
"""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from relulab.kit import store
from relulab.kit.process import IN_BROWSER, short_turns

P = ParamSpec("P")
T = TypeVar("T")
Steps = Generator[float | None, None, T]  # yields its progress from 0 to 1, or None where that is not known

OnProgress = Callable[[float], object]

_LONG_PIECE = math.inf  # what `in_one_piece` yields
_PAUSED_BYTES = 10_000_000  # a guess at what unfinished work holds


class UnfinishedError(Exception):
    """The time is up. What was done is kept for the next call."""


class _StoppedError(Exception):
    """Unwinds a long piece whose result nobody waits for."""


def finish(steps: Steps[T], on_progress: OnProgress = lambda _: None) -> T:
    """Run to the end."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as stop:
            return stop.value
        if progress is not None and progress != _LONG_PIECE:
            on_progress(progress)


def part(work: "Steps[T] | Work[T]", start: float = 0, end: float = 1) -> Steps[T]:
    """Other steps, or another task's work, as one stretch of a longer task."""
    steps = iter(work)
    try:
        while True:
            progress = next(steps)
            yield progress if progress is None or progress == _LONG_PIECE else start + (end - start) * progress
    except StopIteration as stop:
        return stop.value


def in_one_piece(compute: Callable[[OnProgress], T]) -> Steps[T]:
    """Steps for a call that cannot pause. It gets a thread or, in a browser, waits until a control has its answer.

    `compute` may pass its progress to the function that it is given. That is also where Stop takes effect.
    """
    yield _LONG_PIECE
    work = _in_this_thread.get()

    def on_progress(progress: float) -> None:
        if work:
            if not work.buttons:
                raise _StoppedError
            work.progress = progress

    return compute(on_progress)


def if_ready(compute: Callable[[], T]) -> T | None:
    """The result, or None while a task that it calls is still at work. The page then asks again."""
    try:
        return compute()
    except UnfinishedError:
        return None


class Work(store.Entry, Generic[T]):
    """One task on one list of arguments. Any number of tabs may drive it, a piece at a time."""

    def __init__(self, task: "Task[Any, T]", arguments: tuple[Any, ...]) -> None:
        self.title, self._task, self._arguments = task.title, task, arguments
        self.progress: float | None = None
        self.error: Exception | None = None
        self.buttons = 0  # presses that wait for it
        self._steps: Steps[T] | None = None
        self._growing: T | None = None
        self._next_is_long = False
        self._turn = threading.Lock()  # held while a piece runs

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
        """The result, or as much of it as a growing task has made. It starts nothing, and never waits."""
        return self.value if self.has_value else self._growing

    def __iter__(self) -> Steps[T]:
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
        growing, self._growing = self._growing, self._growing if steps else None
        try:
            if steps is None:
                store.hold(self, _PAUSED_BYTES)
                steps, growing = self._task.started(self._arguments)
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
            self._steps, self._growing, self._next_is_long = steps, growing, progress == _LONG_PIECE
            self.progress = self.progress if self._next_is_long else progress
        if self.is_over:
            self._arguments, self._growing = (), None  # or they could never go
            if self.error or not self._task.is_kept:
                store.forget(self)


_in_this_thread: ContextVar[Work[Any] | None] = ContextVar("work", default=None)


class Task(Generic[P, T]):
    def __init__(self, title: str, begin: Callable[P, Steps[T]], is_kept: bool) -> None:
        self.title, self.begin, self.is_kept = title, begin, is_kept

    def on(self, *arguments: P.args, **_by_name: P.kwargs) -> Work[T]:
        """The arguments are all that the result depends on. They must be hashable, and be given by position."""
        assert not _by_name
        return store.entry(self, arguments, lambda: Work(self, arguments))

    def __call__(self, *arguments: P.args, **by_name: P.kwargs) -> T:
        return self.on(*arguments, **by_name).result()

    def started(self, arguments: Any) -> tuple[Steps[T], T | None]:
        """The steps, and the result if it can be seen to grow."""
        return self.begin(*arguments), None  # type: ignore[call-arg]


class _GrowingTask(Task[P, T]):
    def __init__(self, title: str, fill: Callable[..., Steps[T]], empty: Callable[[], T]) -> None:
        super().__init__(title, lambda *arguments, **_: self.started(arguments)[0], is_kept=True)
        self._fill, self._empty = fill, empty

    def started(self, arguments: Any) -> tuple[Steps[T], T]:
        growing = self._empty()
        return self._fill(growing, *arguments), growing


def task(title: str, is_kept: bool = True) -> Callable[[Callable[P, Steps[T]]], Task[P, T]]:
    """`title` says what the page waits for. One that saves its own result need not be kept."""
    return lambda begin: Task(title, begin, is_kept)


def growing_task(title: str, empty: Callable[[], T]) -> Callable[[Callable[Concatenate[T, P], Steps[T]]], Task[P, T]]:
    """A task that fills in its result, which it gets as its first argument. A view can draw `so_far` meanwhile."""
    return lambda fill: _GrowingTask(title, fill, empty)


def as_it_grows(work: Work[T]) -> T:
    """Work on a growing task, and give what there is. The page asks again until it is whole."""
    if_ready(work.result)
    return work.result() if (so_far := work.so_far) is None else so_far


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
