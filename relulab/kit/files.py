"""Writing a file completely or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from relulab.errors import ArchiveError


def real(path: Path) -> Path:
    """Where a path leads, through links and `..`, also if nothing is there yet."""
    return Path(os.path.realpath(path))


def is_same_file(one: Path, other: Path) -> bool:
    one, other = real(one), real(other)
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written, without leaving anything behind."""
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ArchiveError(f"{folder} cannot be written ({error.strerror}). Choose another folder.") from None


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which is written to and must not be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def write_to_disk(path: Path, content: bytes, like: Path) -> None:
    """The file gets the permissions of `like`, if there is one, so that what was made private stays private."""
    with path.open("wb") as file:
        if like.exists():
            shutil.copymode(like, path)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems report a full disk only now


def write_whole(path: Path, content: bytes) -> None:
    """Replace one file. A link stays a link, and the file behind it is replaced."""
    try:
        if is_stream(path):
            path.write_bytes(content)
            return
        target = real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as staging:
            write_to_disk(Path(staging, "new"), content, like=target)
            Path(staging, "new").replace(target)
    except OSError as error:
        raise ArchiveError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None
