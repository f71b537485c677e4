"""What counts as a word, and which words the model counts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from relulab.errors import DataError, SettingsError
from relulab.text.data.messages import Message
from relulab.text.settings import Settings, Tokenizer

# The sorted vocabulary positions of a message's words, with repeats: its count vector, in short.
Bag = tuple[int, ...]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Chinese characters
_TOKEN = {
    "words": re.compile(r"\w+"),
    # Runs of digits, of letters or of punctuation, and single characters of scripts without spaces.
    "shapes": re.compile(rf"[{_UNSPACED}]|0+|[^\W0{_UNSPACED}]+|[^\w\s{_UNSPACED}]+"),
}
_DIGIT = re.compile(r"\d")


def _normalize(text: str, tokenizer: Tokenizer) -> str:
    # With every digit as 0, all eleven-digit phone numbers are one word.
    return _DIGIT.sub("0", text.lower()) if tokenizer == "shapes" else text.lower()


def tokenize(text: str, tokenizer: Tokenizer) -> list[str]:
    return _TOKEN[tokenizer].findall(_normalize(text, tokenizer))


def is_unspaced(text: str) -> bool:
    return re.search(f"[{_UNSPACED}]{{4}}", text) is not None


def normalize_words(words: Sequence[str], tokenizer: Tokenizer) -> tuple[str, ...]:
    """Words as messages will spell them. One that no message could ever match is refused."""
    normalized: dict[str, None] = {}
    for word in words:
        tokens = tokenize(word, tokenizer)
        if tokens != [_normalize(word, tokenizer).strip()]:
            reading = f"as {', '.join(map(repr, tokens))}" if tokens else "as no word at all"
            raise SettingsError(
                f"The word {word!r} can never match: in a message it is read {reading}. "
                "Give single words, separated by commas."
            )
        if tokens[0] in normalized:
            raise SettingsError(f"The word {tokens[0]!r} is listed twice. Remove one.")
        normalized[tokens[0]] = None
    return tuple(normalized)


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...]
    tokenizer: Tokenizer
    position: dict[str, int]

    @classmethod
    def of(cls, words: Sequence[str], tokenizer: Tokenizer = "words") -> Self:
        words = normalize_words(words, tokenizer)
        return cls(words, tokenizer, {word: at for at, word in enumerate(words)})

    def bag(self, text: str) -> Bag:
        position = self.position
        return tuple(sorted(position[token] for token in tokenize(text, self.tokenizer) if token in position))

    def spell(self, bag: Bag) -> str:
        """The shortest message with these counts."""
        return " ".join(self.words[word] for word in bag)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end, in the text as written, of each word that is counted."""
        # Lower-casing can lengthen a text (İ becomes two characters), so map positions back.
        origin = [at for at, character in enumerate(text) for _ in character.lower()]
        for match in _TOKEN[self.tokenizer].finditer(_normalize(text, self.tokenizer)):
            if match.group() in self.position:
                yield origin[match.start()], origin[match.end() - 1] + 1


def most_telling_words(messages: Sequence[Message], count: int, tokenizer: Tokenizer) -> list[str]:
    """The words whose presence says most about the label, by the chi-squared statistic."""
    containing: Counter[str] = Counter()
    spam_containing: Counter[str] = Counter()
    for text, label in messages:
        present = set(tokenize(text, tokenizer))
        containing.update(present)
        if label:
            spam_containing.update(present)
    total, spam_total = len(messages), sum(label for _, label in messages)

    def chi_squared(word: str) -> float:  # without the factor that all words share
        surplus = spam_containing[word] * total - containing[word] * spam_total
        return surplus**2 / max(1, containing[word] * (total - containing[word]))

    return sorted(containing, key=lambda word: (-chi_squared(word), word))[:count]


def choose_vocabulary(settings: Settings, train: Sequence[Message]) -> Vocabulary:
    words = settings.words or most_telling_words(train, settings.top_words or 0, settings.tokenizer)
    if not words:
        raise DataError("The training messages hold no words. Check --text-column, or try --tokenizer shapes.")
    return Vocabulary.of(words, settings.tokenizer)
