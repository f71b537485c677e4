"""Text for a terminal: lines that are safe to print, and commands that a person can paste."""

import re
import shlex
import sys
from collections.abc import Iterable

# Control characters, the marks that reverse the direction of text, and bytes that were not text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(line: str) -> str:
    """One line that cannot move the cursor or recolour the terminal."""
    return _UNSAFE.sub(lambda match: ascii(match.group())[1:-1], line)


def join(parts: Iterable[str]) -> str:
    return " ".join(map(_for_windows, parts)) if sys.platform == "win32" else shlex.join(parts)


def _for_windows(part: str) -> str:
    """Windows knows only double quotes, and its shells treat more than spaces as special."""
    if re.fullmatch(r"[\w.:/\\+-]+", part):
        return part
    closing_backslashes = len(part) - len(part.rstrip("\\"))  # doubled, or they would escape the closing quote
    return '"' + part.replace('"', '""') + "\\" * closing_backslashes + '"'
