"""Settings of the whole process that relulab changes for a while. The last thread to finish puts each back."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

IN_BROWSER = sys.platform == "emscripten"


class Borrowed:
    def __init__(self, read: Callable[[], Any], write: Callable[[Any], object], value: object) -> None:
        self._read, self._write, self._value = read, write, value
        self._lock, self._borrowers, self._found = threading.Lock(), 0, None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._borrowers:
                self._found = self._read()
                self._write(self._value)
            self._borrowers += 1
        try:
            yield
        finally:
            with self._lock:
                self._borrowers -= 1
                if not self._borrowers:
                    self._write(self._found)


# For making many objects that stay, such as a file's rows. Searching them for garbage can double the time.
collector_paused = Borrowed(gc.isenabled, lambda is_on: gc.enable() if is_on else gc.disable(), False)
# Threads take turns, and a reply needs many. At Python's usual 5 ms a turn, typing would lag behind a busy worker.
short_turns = Borrowed(sys.getswitchinterval, lambda seconds: sys.setswitchinterval(seconds + 1e-9), 0.0002)
