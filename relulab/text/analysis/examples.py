"""Choosing messages from the data to look at. One that is withheld is never chosen as an example."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

import numpy as np

from relulab.corpus.withheld import is_withheld
from relulab.kit.store import stored
from relulab.nets.sparse import Array
from relulab.text.analysis.lexicon import holds_all, lexicon_of
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split

Outcome = Literal["caught", "missed", "false-alarm", "passed"]
OUTCOMES: dict[Outcome, tuple[int, bool]] = {  # the label, and whether it is called spam
    "caught": (1, True),
    "missed": (1, False),
    "false-alarm": (0, True),
    "passed": (0, False),
}
_GOOD_LENGTH = 90


def outcome_of(label: int, score: float) -> Outcome:
    return next(outcome for outcome, case in OUTCOMES.items() if case == (label, score > 0))


def has_outcome(subject: Subject, split: Split, outcome: Outcome) -> Array:
    """(message,)."""
    label, is_called = OUTCOMES[outcome]
    return (split.labels == label) & ((subject.scores(split) > 0) == is_called)


def wrongness(subject: Subject, split: Split) -> Array:
    """(message,) how far the score lies on the wrong side of zero."""
    return subject.scores(split) * (1 - 2 * split.labels)


def presentable(split: Split, rows: Iterable[int]) -> Iterator[int]:
    """Those of these messages that are fit to show, and no two with the same counts."""
    seen = set()
    for row in rows:
        if split.vector_of[row] not in seen and not is_withheld(split.messages[row].text):
            seen.add(split.vector_of[row])
            yield int(row)


@stored
def varied_examples(subject: Subject, each: int = 3) -> list[int]:
    """The numbers of held-out messages of each outcome, caught spam first."""
    test = subject.test
    by_length = np.argsort([abs(len(text) - _GOOD_LENGTH) for text, _ in test.messages], kind="stable")
    rows = [
        row
        for outcome in OUTCOMES
        for row in islice(presentable(test, by_length[has_outcome(subject, test, outcome)[by_length]]), each)
    ]
    return [subject.number_of(test, row) for row in rows or [0]]


@stored
def matching(subject: Subject, split: Split, search: str, whole_words: bool) -> Array:
    """(message,) whether it holds the search's text or, with `whole_words`, each of its words."""
    cutter = subject.vocabulary.cutter
    if not whole_words:
        sought = cutter.composed(search).casefold()
        return np.array([sought in text for text in _folded_texts(subject, split)])
    wanted = set(cutter.words(search))
    return holds_all(subject, split, wanted) & bool(wanted)


@stored
def _folded_texts(subject: Subject, split: Split) -> list[str]:
    return [subject.vocabulary.cutter.composed(text).casefold() for text, _ in split.messages]


@stored
def numbers_by_text(subject: Subject) -> dict[str, int]:
    return {text: number for number, (text, _) in enumerate(subject.messages)}


def nearest_message(subject: Subject, text: str) -> int:
    """The number of the message whose words overlap most with this text's."""
    if (number := numbers_by_text(subject).get(text)) is not None:
        return number
    words, lexicon = set(subject.vocabulary.cutter.words(text)), lexicon_of(subject)
    shared = lexicon.how_many_of(words)
    return int(np.argmax(shared / (len(words) + lexicon.distinct_words - shared + 1)))
