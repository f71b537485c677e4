"""Keeping the garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many objects that stay, such as a file's rows. Searching them for garbage can double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache  # once a process
def spare_what_is_loaded() -> None:
    """The libraries stay for good, and each search through them would hold up a control for some 60 ms."""
    gc.freeze()
