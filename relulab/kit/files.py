"""Writing a file completely or not at all."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from relulab.errors import ArchiveError

_ANSWER_KEY = "a homework's answer key"


def user_path(name: str | os.PathLike[str]) -> Path:
    """Shells leave the ~ of --output-dir=~/x as it is. A name that only starts with one, such as ~draft, is a name."""
    path = Path(name)
    return Path.home().joinpath(*path.parts[1:]) if os.fspath(name).startswith("~") and path.parts[0] == "~" else path


def real(path: Path) -> Path:
    """Where a path leads, through links and `..`, also if nothing is there yet."""
    return Path(os.path.realpath(path))


def way_to(target: str | os.PathLike[str], start: Path) -> str | None:
    """A relative path for a saved file to hold. None if it would tell a stranger the name of the user's home."""
    end, begin, home = real(Path(target)), real(start), real(Path.home())
    shared = next((each for each in (begin, *begin.parents) if end.is_relative_to(each)), None)
    if shared is None or (end.is_relative_to(home) and not shared.is_relative_to(home)):
        return None
    return Path(os.path.relpath(end, begin)).as_posix()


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


def _homework_in(file: Path) -> str | None:
    """By its content, since such files get renamed, and saved again by a spreadsheet or an editor."""
    if file.name.lower().startswith("answer-key"):  # a workbook shows nothing of its cells
        return _ANSWER_KEY
    if file.name.lower().endswith(("-canvas.csv", "-moodle.csv", "-blackboard.csv")):  # its columns are that system's
        return "a homework's marks"
    with file.open("rb") as opened:
        head = opened.read(65_536).replace(b"\0", b"").lower()  # UTF-16 puts a zero beside each letter
    head = head.lstrip(b"\xef\xbb\xbf\xff\xfe \r\n")  # any byte order mark
    if head.startswith(b"{") and b'"relulab_homework"' in head:
        return "a student's homework"
    for line in head.splitlines()[:20]:
        cells = {cell.strip(b'" ') for cell in re.split(rb"[,;\t]", line)}
        if {b"seed", b"link", b"marking"} <= cells:
            return _ANSWER_KEY
        if {b"student", b"mark", b"out_of"} <= cells:
            return "a homework's marks"
    return None


def check_replaceable(path: Path, may_replace_key: bool = False) -> None:
    """No output replaces a homework's key, hand-in or marks, which could not be made again."""
    try:
        held = _homework_in(real(path)) if real(path).is_file() and not is_stream(path) else None
    except OSError as error:
        raise ArchiveError(f"{path} is there, and cannot be read ({error.strerror}). Choose another name.") from None
    if held and not (may_replace_key and held == _ANSWER_KEY):
        raise ArchiveError(f"{path} holds {held}. Choose another name.")


def write_whole(path: Path, content: bytes, *, may_replace_key: bool = False) -> None:
    """Replace one file. A link stays a link, and the file behind it is replaced."""
    try:
        if is_stream(path):
            with path.open("ab") as stream:  # appending, since standard output may lead to a log
                stream.write(content)
            return
        target = real(path)
        if not (target.is_file() and target.stat().st_size == len(content) and target.read_bytes() == content):
            check_replaceable(path, may_replace_key)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as staging:
            write_to_disk(Path(staging, "new"), content, like=target)
            Path(staging, "new").replace(target)
    except OSError as error:
        raise ArchiveError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None


def keep_out_of_git(folder: Path) -> None:
    """For a folder of private files, whatever its name, since a clone of relulab is meant to be published."""
    if not (folder / ".gitignore").exists():
        write_whole(folder / ".gitignore", b"*\n")
