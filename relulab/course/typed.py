"""What a student typed. The strip, the sheet and the marking all read it here, so they cannot disagree."""

import math
import re
from contextlib import suppress

from relulab.kit.numbers import MINUS

_IN_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"


def readings(text: str, is_count: bool = False) -> list[float]:
    """Every number that it can mean, which is none if it is no number.

    "1,006" has two. They are a thousand times apart, so it is plain which was meant once one of them is right.
    """
    bare = text.strip().replace(MINUS, "-").removesuffix("%").removesuffix("°").strip()
    spellings = [bare.replace(",", ".")]
    if re.fullmatch(_IN_THOUSANDS % "[,\\s]" + r"(?:\.\d+)?", bare):
        spellings.append(re.sub(r"[,\s]", "", bare))
    if is_count and re.fullmatch(_IN_THOUSANDS % r"\.", bare):
        spellings.append(bare.replace(".", ""))
    found = []
    for spelling in spellings:
        above, is_fraction, below = spelling.partition("/")
        with suppress(ValueError, ZeroDivisionError):
            found.append(float(above) / float(below) if is_fraction else float(above))
    return [value for value in found if math.isfinite(value)]


def same_word(typed: str, right: str) -> bool:
    """Capitals and quotes around it do not count, and "not spam" is "non-spam"."""

    def bare(word: str) -> str:
        word = word.strip().casefold()
        return re.sub(r"^(?:not|non)[ -]", "non-", word.strip("\"'“”‘’ ") or word)

    return bool(typed.strip()) and bare(typed) == bare(right)
