"""An imported model's inputs, made as scikit-learn's vectorizers make them: words and phrases, counted and weighted."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Bag, Vocabulary

LONGEST_PHRASE = 100
_Length = Annotated[int, msgspec.Meta(ge=1, le=LONGEST_PHRASE)]
_PART = re.compile(r"( |[^ ]+)(?: |\Z)")  # spaces join a phrase's words, and with some patterns a space is a word too
Accents = Literal["ascii", "unicode"] | None


class Vectorizer(msgspec.Struct, frozen=True):
    """The fields are scikit-learn's options of the same names."""

    token_pattern: str | None = None  # None for relulab's own words
    lowercase: bool = True
    strip_accents: Accents = None
    stop_words: frozenset[str] = frozenset()
    ngram_range: tuple[_Length, _Length] = (1, 1)
    binary: bool = False
    sublinear_tf: bool = False
    idf: tuple[float, ...] | None = None
    norm: Literal["l1", "l2"] | None = None

    @property
    def is_weighted(self) -> bool:
        return bool(self.binary or self.sublinear_tf or self.idf or self.norm)


@dataclass(frozen=True)
class PatternCutter(Cutter):
    pattern: str = ""
    lowercase: bool = True
    strip_accents: Accents = None

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def composed(self, text: str) -> str:
        return text

    def normalized(self, text: str) -> str:
        text = text.lower() if self.lowercase else text
        if self.strip_accents is None or text.isascii():
            return text
        apart = unicodedata.normalize("NFKD", text)
        if self.strip_accents == "ascii":
            return apart.encode("ascii", "ignore").decode()
        return "".join(each for each in apart if not unicodedata.combining(each))

    def words(self, text: str) -> list[str]:
        return self._compiled.findall(self.normalized(text))

    def spans(self, text: str) -> Iterator[tuple[str, int, int]]:
        # A character can become several or none, so map positions back.
        origin = [*(at for at, character in enumerate(text) for _ in self.normalized(character)), len(text)]
        for match in self._compiled.finditer(self.normalized(text)):
            start, end = match.span(self._compiled.groups)
            if end > start:
                yield match[self._compiled.groups], origin[start], max(origin[end], origin[end - 1] + 1)


@dataclass(frozen=True, eq=False)
class Phrases(Vocabulary):
    """Here an entry of `words` may be several words with spaces between."""

    vectorizer: Vectorizer

    @classmethod
    def made_by(cls, vectorizer: Vectorizer, words: Sequence[str]) -> "Phrases":
        pattern = vectorizer.token_pattern
        cutter = (
            Cutter()
            if pattern is None
            else PatternCutter("words", 2, pattern, vectorizer.lowercase, vectorizer.strip_accents)
        )
        return cls(tuple(words), cutter, dict(zip(words, range(len(words)), strict=True)), vectorizer)

    @cached_property
    def _idf(self) -> NDArray[np.float64]:
        return np.array(self.vectorizer.idf or np.ones(len(self)))

    def kept(self, text: str) -> list[str]:
        """Its words, less the stop words."""
        words, stop_words = self.cutter.words(text), self.vectorizer.stop_words
        return [word for word in words if word not in stop_words] if stop_words else words

    def bag_of(self, words: list[str]) -> Bag:
        (shortest, longest), found = self.vectorizer.ngram_range, list[int | None]()
        for length in range(shortest, min(longest, len(words)) + 1):
            runs = zip(*[words[skipped:] for skipped in range(length)], strict=False)
            found += map(self.position.get, words if length == 1 else map(" ".join, runs))
        return tuple(sorted([position for position in found if position is not None]))

    def bag(self, text: str) -> Bag:
        return self.bag_of(self.kept(text))

    def weighed(self, rows: NDArray[Any], words: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
        how = self.vectorizer
        values = np.ones_like(counts) if how.binary else 1 + np.log(counts) if how.sublinear_tf else counts
        values = values * self._idf[words]
        if how.norm is None:
            return values
        power = 2 if how.norm == "l2" else 1
        lengths = np.bincount(rows, np.abs(values) ** power) ** (1 / power)
        return values / np.where(lengths > 0, lengths, 1)[rows]

    def parts(self, word: int) -> list[str]:
        return (_PART.findall(self.words[word]) if self.vectorizer.ngram_range[1] > 1 else []) or [self.words[word]]

    def name(self, word: int) -> str:
        return " ".join(map(self.name_of, self.parts(word)))

    def name_of(self, token: str) -> str:
        return token if token.strip() else "(space)" if token == " " else f"(spacing {token!r})"

    def stand_in(self, text: str) -> str:
        counted = {part for word in self.bag(text) for part in self.parts(word)}
        return " ".join(word if word in counted else "xxxxx" for word in self.kept(text))  # so that no new phrase forms
