"""Long work, cut into pieces. A browser's Python has no threads, so a page stays alive only between pieces."""

import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
Steps = Generator[float, None, T]  # yields its progress from 0 to 1, and returns its result

# Threads take turns, and a reply needs many. At Python's usual 5 ms a turn, typing would lag behind a busy worker.
_SECONDS_A_TURN = 0.0002


def finish(steps: Steps[T], on_progress: Callable[[float], object] | None = None) -> T:
    """Run to the end."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as stop:
            return stop.value
        if on_progress:
            on_progress(progress)


def part(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """These steps as one stretch of a longer job."""
    try:
        while True:
            yield start + (end - start) * next(steps)
    except StopIteration as stop:
        return stop.value
    finally:
        steps.close()


class Elsewhere(float):
    """The progress of work that goes on by itself, so that a page need not wait for it."""


class _StoppedError(Exception):
    """Unwinds a worker whose result nobody waits for."""


def in_thread(work: Callable[[Callable[[float], None]], T]) -> Steps[T]:
    """Steps for work that reports through a callback and cannot yield. Closing them stops it at its next report."""
    stopped, progress = threading.Event(), 0.0

    def report(share: float) -> None:
        nonlocal progress
        if stopped.is_set():
            raise _StoppedError
        progress = share

    sys.setswitchinterval(_SECONDS_A_TURN)  # for good, since another tab's worker may outlast this one
    worker = ThreadPoolExecutor(1)
    try:
        result = worker.submit(work, report)
        while not wait([result], timeout=0.001).done:
            yield Elsewhere(progress)
        return result.result()
    finally:
        stopped.set()
        worker.shutdown(wait=False)
