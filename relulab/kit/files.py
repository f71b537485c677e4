"""Writing a file completely or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from relulab.errors import ArchiveError


def user_path(name: str | os.PathLike[str]) -> Path:
    """Shells leave the ~ of --output-dir=~/x as it is. A name that only starts with one, such as ~draft, is a name."""
    path = Path(name)
    return Path.home().joinpath(*path.parts[1:]) if os.fspath(name).startswith("~") and path.parts[0] == "~" else path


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
    """Such as a pipe, which is written to and must not be replaced."""
    return is_standard_output(path) or (path.exists() and not path.is_file() and not path.is_dir())


def is_open_as(path: Path, descriptor: int) -> bool:
    """Whether a standard stream was redirected to or from this file."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def is_standard_output(path: Path) -> bool:
    return str(path) in ("/dev/stdout", "/dev/fd/1")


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
            with path.open("ab") as stream:  # appending, since standard output may lead to a log
                stream.write(content)
            return
        target = real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as staging:
            write_to_disk(Path(staging, "new"), content, like=target)
            Path(staging, "new").replace(target)
    except OSError as error:
        raise ArchiveError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None
