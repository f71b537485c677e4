"""Folders named by class, with one message in each file: on a disk, or in a zip."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from relulab.errors import DataError
from relulab.text.data.formats.decoding import decode, encoding_warnings
from relulab.text.data.formats.foreign import refuse_foreign_bytes
from relulab.text.data.formats.rows import Row, Table, check_row_count, check_size, printable
from relulab.text.data.labels import listing, quoted

_NEVER_ONE_MESSAGE = {".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet", ".gz", ".zip"}


def is_content(path: PurePosixPath) -> bool:
    """Neither hidden, nor left by the operating system, nor notes about the data."""
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return not hidden and not path.name.lower().startswith(("readme", "licen", "citation", "thumbs.db", "desktop.ini"))


def from_directory(folder: Path, encoding: str | None) -> tuple[Table, str]:
    """Its messages, and a SHA-256 of their files' names and bytes, which is the same wherever the folder lies."""
    digest = hashlib.sha256()
    size = 0

    def read(name: str) -> bytes:
        nonlocal size
        path = folder / name
        if not path.is_file():
            raise DataError("it is not an ordinary file, or its link is broken. Remove it.")
        size += path.stat().st_size
        check_size(size)
        content = path.read_bytes()
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
        return content

    table = from_class_folders(_names_under(folder), read, encoding)
    if table is None:
        raise DataError(
            "it is a folder, but does not hold a folder for each class with one message in each file. "
            "Give such a folder, or the file with the messages."
        )
    return table, digest.hexdigest()


def from_class_folders(names: Iterable[str], read: Callable[[str], bytes], encoding: str | None) -> Table | None:
    """None if the files are not sorted into folders in that way."""
    paths = {name: PurePosixPath(name.replace("\\", "/")) for name in sorted(names)}
    paths = {name: path for name, path in paths.items() if is_content(path) and not name.endswith(("/", "\\"))}
    folders = {path.parent for path in paths.values()}
    # A folder that holds other folders is no class, and files that lie loose in it are no messages.
    classes = folders - {outer for folder in folders for outer in folder.parents}
    messages = [name for name, path in paths.items() if path.parent in classes]
    if not 2 <= len(classes) < len(messages) or any(paths[n].suffix.lower() in _NEVER_ONE_MESSAGE for n in messages):
        return None
    if len({folder.parent for folder in classes}) > 1:
        found = listing(sorted(printable(str(folder)) for folder in classes), most=4)
        raise DataError(
            f"its messages lie in folders that are not side by side ({found}). "
            "Give the folder that directly holds one folder for each class, unpacked if it is in a zip."
        )
    check_row_count(len(messages))

    rows = []
    for number, name in enumerate(messages, 1):
        try:
            content = read(name)
            refuse_foreign_bytes(content)
            text, used = decode(content, encoding or "utf-8")  # one message is too short to show its encoding
        except DataError as error:
            raise DataError(f"{printable(name)}: {error}") from None
        rows.append(Row(number, [printable(paths[name].parent.name), text.rstrip("\r\n")]))

    form = f"folders named by class, {used}"
    if loose := [quoted(printable(name)) for name, path in paths.items() if path.parent not in classes]:
        form += f"; in no class, so not read: {listing(loose, most=3)}"
    return Table(
        [Row(0, ["label", "text"]), *rows],
        [],
        form,
        has_header=True,
        warnings=encoding_warnings((row.cells[1] for row in rows), used),
        place=lambda number: printable(messages[number - 1]),
    )


def _names_under(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error  # or a class that cannot be read would be passed over

    seen = 0
    for parent, inner_folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        inner_folders[:] = [name for name in inner_folders if not name.startswith(".")]
        seen += len(files) + len(inner_folders)
        check_row_count(seen)
        inside = Path(parent).relative_to(folder)
        yield from ((inside / name).as_posix() for name in files)
