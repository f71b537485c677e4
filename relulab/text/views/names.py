"""Classes and words as HTML. They may come from a user's file, so they are always escaped."""

from relulab.kit import numbers, page
from relulab.reader.messages import ClassNames
from relulab.text.analysis.subject import Gives
from relulab.text.data.words import Vocabulary


def classes(names: ClassNames) -> ClassNames:
    return ClassNames(*(page.escape(numbers.shortened(name, 40)) for name in names))


def coloured_class(names: ClassNames, label: int) -> str:
    return page.coloured(f"<b>{classes(names)[label]}</b>", 1 if label else -1)


def standing(names: ClassNames, gives: Gives, logit: float) -> str:
    """Plain text. Of a model with more classes, the higher of two need not be its answer."""
    higher, lower = names[logit > 0], names[logit <= 0]
    return f"{higher} over {lower}" if gives == "comparison" else higher


def answer_heading(gives: Gives, usual: str) -> str:
    return "higher of the two" if gives == "comparison" else usual


def verdict(names: ClassNames, logit: float) -> str:
    return coloured_class(names, int(logit > 0)) + (page.small("on the decision boundary") if logit == 0 else "")


def word(vocabulary: Vocabulary, position: int, length: int = 20) -> str:
    return page.escape(numbers.shortened(vocabulary.name(position), length))


def token(vocabulary: Vocabulary, spelling: str, length: int = 20) -> str:
    return page.escape(numbers.shortened(vocabulary.name_of(spelling), length))


def with_values(vocabulary: Vocabulary, values: list[tuple[int, float]]) -> list[str]:
    """On a tint, since a word can be a comma or a quote."""
    return [f"<mark>{word(vocabulary, position)}</mark>&nbsp;{numbers.signed(value)}" for position, value in values]
