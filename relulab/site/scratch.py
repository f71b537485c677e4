"""Temporary folders that outlast no build. One that is asked to end removes its own, and the next a killed one's."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".relulab-building-"
_LOCK = "lock"  # the system frees it when its holder dies


@contextmanager
def folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder, by default among the system's temporary files."""
    parent = parent or Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name, FileLock(Path(name) / _LOCK):
        (inside := Path(name) / "files").mkdir()
        yield inside


def _remove_abandoned(parent: Path) -> None:
    for found in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or somebody else's
            if (found / "files").is_dir() and not found.is_symlink():  # so its maker had taken the lock
                with FileLock(found / _LOCK, blocking=False):
                    pass
                shutil.rmtree(found)


@contextmanager
def tidy_when_ended() -> Iterator[None]:
    """`kill` and a closed terminal then unwind the stack as Ctrl+C does. Only a program's main thread may ask."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [ending for ending in endings if signal.getsignal(ending) == signal.SIG_DFL]  # nohup ignores one
    for ending in fatal:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for ending in fatal:
            signal.signal(ending, signal.SIG_DFL)
