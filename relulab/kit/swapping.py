"""Keeping a folder's files whole when saves overlap, or one is killed.

A save holds the folder's lock, and swaps its files in from a staging folder's `new`. At every moment of that swap, the
files still in `new` and those already in the folder make up the whole new set. So whoever takes the lock next can
finish the swap of a save that was killed.
"""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from relulab.errors import ArchiveError
from relulab.kit.files import write_to_disk

LOCK_FILE = ".relulab.lock"

_Read = TypeVar("_Read")


def fingerprint(*files: Path) -> tuple[tuple[int, ...], ...]:
    """Changes whenever one of the files does."""

    def of(path: Path) -> tuple[int, ...]:
        try:
            status = path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    return tuple(map(of, files))


@dataclass(frozen=True)
class Layout:
    """One way to keep files that belong together."""

    staging_prefix: str  # its own, so that it never tidies away a save that it cannot judge
    watched: tuple[str, ...]  # every save changes one of these files
    hashes_hold: Callable[[Callable[[str], bytes]], bool]  # given a way to read a file by its name

    def is_whole(self, *places: Path) -> bool:
        """Whether the hashes hold, taking each file from the first of these folders that has it."""

        def content(name: str) -> bytes:
            return next((place / name for place in places if (place / name).exists()), places[-1] / name).read_bytes()

        try:
            return self.hashes_hold(content)
        except OSError:
            return False

    def unfinished_saves(self, folder: Path) -> list[Path]:
        found = folder.glob(f"{self.staging_prefix}*")
        return sorted(path for path in found if path.is_dir() and not path.is_symlink())

    def fingerprint(self, place: Path) -> tuple[tuple[int, ...], ...]:
        return fingerprint(place) if place.is_file() else fingerprint(*(place / name for name in self.watched))

    @contextmanager
    def locked(self, folder: Path) -> Iterator[None]:
        """Hold the folder, with whatever a killed save left there put right."""
        from filelock import FileLock  # slow to import, and a browser never saves

        # The system frees the lock when its holder dies. The file stays: removing it would let two holders in.
        with FileLock(folder / LOCK_FILE):
            for staging in self.unfinished_saves(folder):
                if self._can_finish(staging):
                    for file in sorted(staging.glob("new/*")):
                        file.replace(folder / file.name)
                shutil.rmtree(staging)
            yield

    def _can_finish(self, staging: Path) -> bool:
        return not self.is_whole(staging.parent) and self.is_whole(staging / "new", staging.parent)

    def wait_for_saves(self, folder: Path) -> bool:
        """Let a save end, or tidy up after a killed one. False if that needs a write that this account may not make."""
        if self.unfinished_saves(folder):
            try:
                with self.locked(folder):
                    pass
            except OSError:
                return False
        return True

    def read(self, folder: Path, read_and_check: Callable[[], _Read]) -> _Read:
        """Read once any save has finished. The hashes show a mixture of two saves, so most reads take no lock."""
        while True:
            self.wait_for_saves(folder)
            seen = self.fingerprint(folder)
            try:
                return read_and_check()
            except ArchiveError:
                if self.wait_for_saves(folder) and self.fingerprint(folder) != seen:
                    continue  # a save began while we read
                for staging in filter(self._can_finish, self.unfinished_saves(folder)):
                    raise ArchiveError(
                        f"A save into {folder} was cut short, and this account cannot finish it. "
                        f"To make it whole, move the files in {staging / 'new'} into {folder}."
                    ) from None
                raise

    def swap(self, folder: Path, contents: Mapping[str, bytes], earlier: Collection[str], kept_as: Path | None) -> None:
        """Put these files in place of the `earlier` ones, which are first copied to `kept_as`. Hold the lock."""
        staging = Path(tempfile.mkdtemp(prefix=self.staging_prefix, dir=folder))
        written, copied, new, replaced = (staging / name for name in ("written", "copied", "new", "replaced"))
        try:
            # All that can fill the disk happens here, before anything in the folder is touched.
            for place in (written, copied, replaced):
                place.mkdir()
            for name, content in contents.items():
                write_to_disk(written / name, content, like=folder / name)
            if kept_as:
                for name in earlier:
                    if (folder / name).exists():
                        write_to_disk(copied / name, (folder / name).read_bytes(), like=folder / name)
                kept_as.parent.mkdir(exist_ok=True)
                copied.rename(kept_as)
            written.rename(new)  # from here on, a killed save is finished by the next command
            for name in contents:
                if (folder / name).exists():
                    (folder / name).replace(replaced / name)
                (new / name).replace(folder / name)
        except BaseException:
            _undo_swap(folder, list(contents), new, replaced)  # if this fails too, staging stays for the next command
            if kept_as and kept_as.exists() and not copied.exists():
                shutil.rmtree(kept_as)
            shutil.rmtree(staging)
            raise
        for name in set(earlier) - set(contents):
            (folder / name).unlink(missing_ok=True)
        shutil.rmtree(staging)


def _undo_swap(folder: Path, names: list[str], new: Path, replaced: Path) -> None:
    for name in reversed(names if new.exists() else ()):
        if not (new / name).exists():
            (folder / name).replace(new / name)
        if (replaced / name).exists():
            (replaced / name).replace(folder / name)
