"""A reader's changes to a message of their data. The link holds these, so that it need not hold the message."""

import difflib
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(original: str, splices: Sequence[Splice]) -> str:
    for start, end, text in sorted(splices, reverse=True):
        original = original[:start] + text + original[end:]
    return original


def fit(original: str, splices: Sequence[Splice]) -> bool:
    bounds = [0, *(bound for start, end, _ in sorted(splices) for bound in (start, end)), len(original)]
    return bounds == sorted(bounds)


def _shared_start(one: list[str], other: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def between(original: str, changed: str) -> tuple[Splice, ...]:
    old, new = (re.findall(r"\s+|\w+|.", text) for text in (original, changed))
    # Most changes are in one place, and setting both ends aside keeps a long message quick.
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    offsets = [0, *accumulate(map(len, old))]
    return tuple(
        Splice(offsets[head + start], offsets[head + end], "".join(new_middle[new_start:new_end]))
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old_middle, new_middle).get_opcodes()
        if kind != "equal"
    )


def kept(original: str, splices: Sequence[Splice]) -> str:
    return spliced(original, [splice._replace(text=" ") for splice in splices])
