"""Commands that a person can paste into their own terminal."""

import re
import shlex
import sys
from collections.abc import Iterable


def join(parts: Iterable[str]) -> str:
    return " ".join(map(_for_windows, parts)) if sys.platform == "win32" else shlex.join(parts)


def _for_windows(part: str) -> str:
    """Windows knows only double quotes, and its shells treat more than spaces as special."""
    if re.fullmatch(r"[\w.:/\\+-]+", part):
        return part
    closing_backslashes = len(part) - len(part.rstrip("\\"))  # doubled, or they would escape the closing quote
    return '"' + part.replace('"', '""') + "\\" * closing_backslashes + '"'
