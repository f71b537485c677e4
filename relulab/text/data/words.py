"""Which words the model counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from numpy.typing import NDArray

from relulab.errors import DataError, SettingsError
from relulab.reader.messages import Message
from relulab.text.data.tokens import WORD_RULE, Cutter, WordRule
from relulab.text.settings import Settings, in_fixed_order

# The sorted vocabulary positions of a message's words, with repeats: its count vector, in short.
Bag = tuple[int, ...]


def listed_texts(texts: Iterable[str], what: str) -> list[str]:
    """A string is a list of letters and a table a list of column names, so neither may pass for a list of texts."""
    if isinstance(texts, str) or hasattr(texts, "columns") or isinstance(texts, dict):
        remedy = "Put it in brackets." if isinstance(texts, str) else "Pass the one column that holds them."
        raise TypeError(f"Pass a list of {what}, not one {type(texts).__name__}. {remedy}")
    listed = list(texts)
    for at, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"Pass a list of {what}, each a string. Entry {at} is a {type(text).__name__}.")
    return listed


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    cutter: Cutter
    position: dict[str, int]

    @classmethod
    def of(cls, words: Iterable[str], cutter: Cutter) -> Self:
        """Words as messages will spell them. One that no message could ever match is refused."""
        position: dict[str, int] = {}
        for word in listed_texts(in_fixed_order(words) if isinstance(words, dict | Set) else words, "words"):
            tokens = cutter.words(word)
            if tokens != [cutter.composed(cutter.normalized(word).strip())]:
                reading = f"as {', '.join(map(repr, tokens))}" if tokens else "as no word at all"
                raise SettingsError(
                    f"The word {word!r} can never match: in a message it is read {reading}. "
                    "Give single words, separated by commas."
                )
            if tokens[0] in position:
                raise SettingsError(f"The word {tokens[0]!r} is listed twice. Remove one.")
            position[tokens[0]] = len(position)
        return cls(tuple(position), cutter, position)

    def __len__(self) -> int:
        return len(self.words)

    def bag(self, text: str) -> Bag:
        position = self.position
        return tuple(sorted([position[token] for token in self.cutter.words(text) if token in position]))

    def written(self, word: int) -> str:
        """The word as a message might hold it: a number's shape gets real digits."""
        token = self.words[word]
        return ("1234567890" * len(token))[: len(token)] if self._is_number(word) else token

    def spell(self, bag: Bag) -> str:
        """The shortest message with these counts."""
        return " ".join(map(self.written, bag))

    def stand_in(self, text: str) -> str:
        """A text that gives the same inputs, and no more away than it must."""
        return self.spell(self.bag(text))

    def weighed(self, rows: NDArray[Any], words: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
        """The inputs for these entries of a (row, word) matrix of counts."""
        return counts

    def parts(self, word: int) -> list[str]:
        """The words of a message that make this input."""
        return [self.words[word]]

    def find(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Each counted word's position in the vocabulary, and its start and end in `cutter.composed(text)`."""
        for token, start, end in self.cutter.spans(text):
            if token in self.position:
                yield self.position[token], start, end

    def name_of(self, token: str) -> str:
        return self.name(self.position[token]) if token in self.position else token

    def name(self, word: int) -> str:
        """The word for people to read."""
        return f"{len(self.words[word])}-digit number" if self._is_number(word) else self.words[word]

    @cached_property
    def by_name(self) -> dict[str, str]:
        return {self.name(at): word for at, word in enumerate(self.words)}

    def _is_number(self, word: int) -> bool:
        return self.cutter.tokenizer == "shapes" and not self.words[word].strip("0")


def most_telling_words(messages: Sequence[Message], count: int, cutter: Cutter) -> list[str]:
    """The words whose presence says most about the label, by the chi-squared statistic. Format 1 freezes this."""
    containing: Counter[str] = Counter()
    spam_containing: Counter[str] = Counter()
    for text, label in messages:
        present = set(cutter.words(text))
        containing.update(present)
        if label:
            spam_containing.update(present)
    total, spam_total = len(messages), sum(label for _, label in messages)

    def chi_squared(word: str) -> float:  # without the factor that all words share
        surplus = spam_containing[word] * total - containing[word] * spam_total
        return surplus**2 / max(1, containing[word] * (total - containing[word]))

    return sorted(containing, key=lambda word: (-chi_squared(word), word))[:count]


def choose_vocabulary(settings: Settings, train: Sequence[Message], rule: WordRule = WORD_RULE) -> Vocabulary:
    cutter = Cutter(settings.tokenizer, rule)
    words = settings.words or most_telling_words(train, settings.top_words or 0, cutter)
    if not words:
        raise DataError("The training messages hold no words. Check --text-column, or try --tokenizer shapes.")
    return Vocabulary.of(words, cutter)
