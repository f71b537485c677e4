"""The folders that hold answers. They stay private, and sheets that were handed out never part from their key."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from relulab.cli.common import say
from relulab.errors import ArchiveError
from relulab.kit.files import check_writable, keep_out_of_git, real, write_whole

if TYPE_CHECKING:
    from relulab.course.answer_key import Key
    from relulab.course.lessons import Lesson
    from relulab.course.rosters import Student


def check_private(folder: Path) -> None:
    """Answers must not go where they would be published."""
    from relulab.site.output import CONTENTS

    check_writable(folder)
    if site := next((each for each in (real(folder), *real(folder).parents) if (each / CONTENTS).exists()), None):
        raise ArchiveError(f"{site} is a built site, where everybody could read this. Choose a place outside it.")


def check_holds_only(output: Path, contents: Mapping[str, bytes]) -> None:
    for path in output.iterdir() if output.exists() else ():
        if not path.name.startswith(".") and not (path.is_file() and contents.get(path.name) == path.read_bytes()):
            raise ArchiveError(f"{output} already holds {path.name}. Choose a new or empty folder.")


def write_private(output: Path, contents: Mapping[str, bytes]) -> None:
    keep_out_of_git(output)
    for name, content in contents.items():
        write_whole(output / name, content, may_replace_key=True)


def earlier_key(output: Path, lesson: "Lesson", secret: str | None) -> "Key":
    from relulab.course.answer_key import FILE, Key, read_key

    if not (output / FILE).exists():
        check_holds_only(output, {})
        return Key([], None)
    key = read_key(output / FILE)
    if (other := key.entries[0].lesson) != lesson.name:
        raise ArchiveError(f"{output} already holds the homework of the lesson {other}. Choose a new or empty folder.")
    if secret and key.secret not in (None, secret):
        raise ArchiveError(f"{output} was made with another secret. Leave --secret out, or choose a new folder.")
    return key


def check_same_class(output: Path, earlier: "Key", students: Sequence["Student"], run: str) -> None:
    had = {entry.ticket.student.casefold() for entry in earlier.entries}
    if had and had.isdisjoint(student.id.casefold() for student in students):
        raise ArchiveError(
            f"{output} already holds sheets for other ids, such as {earlier.entries[0].ticket.student}. Name their "
            "column with --id-column, or for another class choose a new folder."
        )
    if had and earlier.entries[0].ticket.run != run:
        raise ArchiveError(f"{output} already holds homework on another run. Give that run, or choose a new folder.")


def keep_if_it_differs(key: Path, new: bytes) -> None:
    """A key that only gains rows loses nothing. Any other may hold a column or a note of the lecturer's own."""
    if key.exists() and not new.startswith(old := key.read_bytes()):
        copies = (key.with_stem(f"{key.stem}-earlier-{number}") for number in count(1))
        write_whole(copy := next(path for path in copies if not path.exists()), old)
        say(f"The key is written anew, in its usual form. The file that was there is now {copy}.")
