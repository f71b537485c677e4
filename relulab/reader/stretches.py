"""A long file's texts, a stretch at a time, so that memory does not grow with their number.

A file's beginning says how all of it is read. So each stretch is put behind that beginning, and the two are read as a
small file. What cannot be cut between lines, such as a workbook, is read whole.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from relulab.errors import DataError
from relulab.reader import limits
from relulab.reader.files import Upload, name_of
from relulab.reader.reading import Texts, read_texts

STRETCH = 1_200_000  # bytes, which always hold the 300,000 characters that decide a file's form
_IS_ONE_PIECE = re.compile(rb"\0|\A(\xef\xbb\xbf)?\s*\[")  # an archive, UTF-16 or a JSON list


def _next_stretch(file: BinaryIO) -> bytes:
    """It ends with a line, and outside any quoted cell. Where a quote is never closed, quotes are just characters."""
    lines = file.readlines(STRETCH)
    quotes, room = sum(line.count(b'"') for line in lines), limits.ROW_CHARACTERS
    while quotes % 2 and room > 0 and (line := file.readline()):
        lines.append(line)
        quotes, room = quotes + line.count(b'"'), room - len(line)
    return b"".join(lines)


def _in_stretches(path: Path, read: Callable[[Path | Upload], Texts]) -> Iterator[Texts]:
    done = 0
    if path.is_file() and STRETCH < path.stat().st_size <= limits.FILE_BYTES:
        # After any trouble, reading the whole file either works, or names the fault by its true line.
        with suppress(DataError, OSError), path.open("rb") as file:
            if not _IS_ONE_PIECE.search(beginning := _next_stretch(file)):
                yield (first := read(Upload(name_of(path), beginning)))
                done = skipped = len(first.texts)
                while stretch := _next_stretch(file):
                    if (both := read(Upload(first.name, beginning + stretch))).texts[:skipped] != first.texts:
                        break
                    yield both._replace(texts=both.texts[skipped:])
                    done += len(both.texts) - skipped
                else:
                    return
    whole = read(path)
    yield whole._replace(texts=whole.texts[done:])


def each_text(
    path: Path, say: Callable[[str], object], text_column: str | None, encoding: str | None, lines: bool
) -> Iterator[str]:
    """The texts of `read_texts`. Once they have all been taken, it says how the file was understood."""
    count, notes = 0, dict[str, str]()
    for found in _in_stretches(path, partial(read_texts, text_column=text_column, encoding=encoding, lines=lines)):
        notes.setdefault(found.form, "\n".join(found.notes))  # a later stretch may bring another encoding to light
        count += len(found.texts)
        yield from found.texts
    say(f"Read {count:,} texts from {found.name} ({'; '.join(notes)}).")
    for note in dict.fromkeys("\n".join(notes.values()).splitlines()):
        say(note)
