"""Bytes as text, and text as lines."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bs4 import UnicodeDammit

from relulab.errors import DataError
from relulab.reader import limits
from relulab.reader.labels import quoted
from relulab.reader.rows import LimitError

_NON_ASCII_WORD = re.compile(r"[A-Za-z0-9]{0,20}[^\x00-\x7f][A-Za-z0-9\x80-\U0010ffff]{0,20}")
_LINE_END = re.compile(r"\r*\n|\r")


class Text(NamedTuple):
    content: str
    encoding: str
    only_counts: bool = False  # its rows are to be counted, and not kept


def decode(content: bytes, encoding: str | None) -> Text:
    if encoding is None:
        found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    else:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = len(_LINE_END.findall(error.object[: error.start].decode(encoding, "replace"))) + 1
            raise DataError(
                f"line {line} is not {encoding} (it holds the byte 0x{error.object[error.start]:02x}). "
                "Mend that line, or name the right encoding with --encoding."
            ) from None
        except (LookupError, UnicodeError):
            raise DataError(f"it cannot be read as {quoted(encoding)}. Give another --encoding.") from None
    if 10 * text.count("\0", 0, 1000) > len(text[:1000]):
        raise DataError(
            "it is full of zero bytes, so it is not plain text. Save the messages as CSV, or if it is UTF-16, "
            "give --encoding utf-16-le or utf-16-be."
        )
    return Text(text, codecs.lookup(encoding).name.removesuffix("-sig"))


def encoding_warnings(texts: Iterable[Text]) -> list[str]:
    """Almost any bytes decode in a code page, so only a person can tell whether the words came out right."""
    words: dict[str, str] = {}
    for text, encoding, _ in (text for text in texts if text.encoding != "utf-8"):
        for line in (line for line in lines_of(text) if len(words) < 5 and not line.isascii()):
            words |= dict.fromkeys(_NON_ASCII_WORD.findall(line), encoding)
    return [
        f"Warning: it was read as {encoding}, not UTF-8, which gives {', '.join(map(quoted, list(words)[:5]))}. If "
        "those look wrong, name the right encoding with --encoding (with utf-8, a line that is not UTF-8 is named)."
        for encoding in list(words.values())[:1]
    ]


def lines_of(text: str, ends: str = "") -> Iterator[str]:
    """Lines with their ends, a stretch at a time, since StringIO takes four bytes a character.

    `ends` is StringIO's `newline`. `str.splitlines` would also cut at characters that stand inside messages.
    """
    start, end_of_line = 0, re.compile(ends) if ends else _LINE_END
    while start < len(text):
        end = found.end() if (found := end_of_line.search(text, start + 1_000_000)) else len(text)
        if end - start > 1_000_000 + limits.ROW_CHARACTERS:
            raise LimitError(f"it has a line of more than the limit of {limits.ROW_CHARACTERS:,} characters.")
        yield from io.StringIO(text[start:end], newline=ends)
        start = end


def bare_lines(text: str) -> Iterator[str]:
    """As an editor shows them: a lone carriage return ends a line only in a file that has no other line ends."""
    return (line.removesuffix("\n").removesuffix("\r") for line in lines_of(text, "\n" if "\n" in text else "\r"))
