"""What counts as a word. A saved run records the rule that it was counted by, and keeps it."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from relulab.errors import SettingsError
from relulab.text.settings import Tokenizer

# 1: a combining mark ends a word. 2: a mark belongs to its word, and text is normalized to NFC.
WordRule = Literal[1, 2]
WORD_RULE: WordRule = 2

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Chinese characters
_DIGIT = re.compile(r"\d")


@cache
def _pattern(tokenizer: Tokenizer, with_marks: bool) -> re.Pattern[str]:
    # `re` has no class for marks, and listing them is slow enough to leave until a text has one.
    marks = f"[{''.join(filter(_is_mark, map(chr, range(sys.maxunicode + 1))))}]*" if with_marks else ""
    if tokenizer == "words":
        return re.compile(rf"(?:\w+{marks})+" if marks else r"\w+")
    # Single characters of scripts without spaces, and runs of digits, of letters or of punctuation.
    letters = rf"(?:[^\W0{_UNSPACED}]+{marks})+" if marks else rf"[^\W0{_UNSPACED}]+"
    return re.compile(rf"[{_UNSPACED}]{marks}|0+|{letters}|[^\w\s{_UNSPACED}]+")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


@dataclass(frozen=True)
class Cutter:
    """Cuts text into words."""

    tokenizer: Tokenizer = "words"
    rule: WordRule = WORD_RULE

    def __post_init__(self) -> None:
        if self.tokenizer not in get_args(Tokenizer):
            raise SettingsError(f"The tokenizer must be words or shapes, not {self.tokenizer!r}.")

    def composed(self, text: str) -> str:
        """The same text to the eye, with each accented letter stored one way."""
        return unicodedata.normalize("NFC", text) if self.rule > 1 else text

    def normalized(self, text: str) -> str:
        lower = self.composed(text).lower()
        # With every digit as 0, all eleven-digit phone numbers are one word.
        return _DIGIT.sub("0", lower) if self.tokenizer == "shapes" else lower

    def _pattern_for(self, text: str) -> re.Pattern[str]:
        return _pattern(self.tokenizer, self.rule > 1 and not text.isascii() and any(map(_is_mark, set(text))))

    def words(self, text: str) -> list[str]:
        normalized = self.normalized(text)
        words = self._pattern_for(normalized).findall(normalized)
        # A small letter can have a composed form that its capital lacks.
        return words if normalized.isascii() else list(map(self.composed, words))

    def spans(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each word, with its start and end in `composed(text)`."""
        # Lower-casing can lengthen a text (İ becomes two characters), so map positions back.
        origin = [at for at, character in enumerate(self.composed(text)) for _ in character.lower()]
        normalized = self.normalized(text)
        for match in self._pattern_for(normalized).finditer(normalized):
            yield self.composed(match.group()), origin[match.start()], origin[match.end() - 1] + 1


def is_unspaced(text: str) -> bool:
    return re.search(f"[{_UNSPACED}]{{4}}", text) is not None
