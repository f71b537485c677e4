"""Bytes as text, with a warning wherever the encoding may be the wrong one."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import charset_normalizer

from relulab.errors import DataError
from relulab.text.data.labels import quoted

_NON_ASCII_WORD = re.compile(r"[A-Za-z0-9]{0,20}[^\x00-\x7f][A-Za-z0-9\x80-\U0010ffff]{0,20}")
_WORDS_SHOWN = 5


@dataclass(frozen=True)
class Text:
    """A file that is text, before it is known what the text holds."""

    content: str
    encoding: str
    warnings: list[str] = field(default_factory=list)
    wrapping: str = ""  # what it was packed in, as the start of a table's `form`


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of the encoding that it was read in."""
    if encoding is None:
        # Left to guess among all code pages, the library takes Western files for Central European ones.
        # Nor should it believe a "charset=" that stands inside one of the messages.
        match = charset_normalizer.from_bytes(
            content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
        ).best()
        if match is None:
            raise DataError(
                "it is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its encoding with --encoding."
            )
        text, encoding = str(match), match.encoding
    else:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = len(re.findall(r"\r\n?|\n", error.object[: error.start].decode(encoding, "replace"))) + 1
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
    return text, codecs.lookup(encoding).name.removesuffix("-sig")


def encoding_warnings(texts: Iterable[str], encoding: str) -> list[str]:
    """Almost any bytes decode in a code page, so only a person can tell whether the words came out right."""
    if encoding == "utf-8":
        return []
    words: dict[str, None] = {}
    for line in (line for text in texts for line in text.split("\n") if not line.isascii()):
        words |= dict.fromkeys(_NON_ASCII_WORD.findall(line))
        if len(words) >= _WORDS_SHOWN:
            break
    if not words:
        return []
    shown = ", ".join(map(quoted, list(words)[:_WORDS_SHOWN]))
    return [
        f"Warning: it was read as {encoding}, not UTF-8, which gives {shown}. If those look wrong, "
        "name the right encoding with --encoding (with utf-8, a line that is not UTF-8 is named)."
    ]


def split_lines(text: str) -> list[str]:
    """Lines as an editor shows them. `str.splitlines` would also cut at characters that stand inside messages."""
    lines = text.replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    return lines if lines[-1] else lines[:-1]


def first_line(text: str) -> str:
    return split_lines(text.lstrip()[:200] + " ")[0].strip()
