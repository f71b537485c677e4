"""Keeping a run's folder whole when saves overlap, or one is killed.

A save holds the folder's lock, and swaps in three files from `.saving-*/new`. At every moment of that swap, the
files still in `new` and those already in the folder make up the whole new run. So whoever takes the lock next can
finish the swap of a save that was killed.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from relulab.text.results.encoding import sha256
from relulab.text.results.schema import ACTIVATIONS_FILE, FILES, INTERPRETATION_FILE, RESULTS_FILE, FileHash

LOCK_FILE = ".relulab.lock"
STAGING_PREFIX = ".saving-"


class _Hashes(msgspec.Struct):
    results: FileHash
    activation_archive: FileHash


def unfinished_saves(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"{STAGING_PREFIX}*") if path.is_dir() and not path.is_symlink())


def fingerprint(folder: Path) -> tuple[tuple[int, ...], ...]:
    """Changes whenever one of the run's files does."""

    def of(path: Path) -> tuple[int, ...]:
        try:
            status = path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    return (of(folder),) if folder.is_file() else tuple(of(folder / name) for name in FILES)


def is_whole(*places: Path) -> bool:
    """Whether the hashes hold, taking each file from the first of these folders that has it."""

    def content(name: str) -> bytes:
        return next((place / name for place in places if (place / name).exists()), places[-1] / name).read_bytes()

    try:
        hashes = msgspec.json.decode(content(INTERPRETATION_FILE), type=_Hashes)
        found = sha256(content(RESULTS_FILE)), sha256(content(ACTIVATIONS_FILE))
    except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
        return False
    return found == (hashes.results.sha256, hashes.activation_archive.sha256)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder, with whatever a killed save left there put right."""
    from filelock import FileLock  # slow to import, and a browser never saves

    # The system frees the lock when its holder dies. The file stays: removing it would let two holders in.
    with FileLock(folder / LOCK_FILE):
        for staging in unfinished_saves(folder):
            if _can_finish(staging):
                for name in FILES:
                    if (staging / "new" / name).exists():
                        (staging / "new" / name).replace(folder / name)
            shutil.rmtree(staging)
        yield


def _can_finish(staging: Path) -> bool:
    return not is_whole(staging.parent) and is_whole(staging / "new", staging.parent)


def wait_for_saves(folder: Path) -> bool:
    """Let a save end, or tidy up after a killed one. False if that needs a write that this account may not make."""
    if unfinished_saves(folder):
        try:
            with locked(folder):
                pass
        except OSError:
            return False
    return True


def where_the_whole_run_is(folder: Path) -> str | None:
    for staging in filter(_can_finish, unfinished_saves(folder)):
        return (
            f"A save into {folder} was cut short, and this account cannot finish it. "
            f"To make the run whole, move the files in {staging / 'new'} into {folder}."
        )
    return None
