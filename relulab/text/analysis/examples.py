"""A few messages worth looking at first."""

from typing import NamedTuple

from relulab.text.analysis.subject import Subject

_GOOD_LENGTH = 90


class Example(NamedTuple):
    text: str
    label: int
    called: int


def varied_examples(subject: Subject, each: int = 3) -> list[Example]:
    """Held-out messages of each outcome, caught spam first. Within an outcome their counts differ."""
    test = subject.test
    called = (subject.trace_vectors(test).logit > 0).tolist()
    by_length = sorted(
        zip(test.messages, test.vector_of.tolist(), strict=True), key=lambda pair: abs(len(pair[0].text) - _GOOD_LENGTH)
    )
    outcomes: dict[tuple[int, int], dict[int, str]] = {outcome: {} for outcome in ((1, 1), (1, 0), (0, 1), (0, 0))}
    for (text, label), vector in by_length:
        outcomes[label, called[vector]].setdefault(vector, text)
    return [Example(text, *outcome) for outcome, texts in outcomes.items() for text in list(texts.values())[:each]]
