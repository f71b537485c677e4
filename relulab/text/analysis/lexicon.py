"""Every word in the data, whether the model counts it or not."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from relulab.kit.tasks import Steps, task
from relulab.nets.sparse import Array, Counts
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.tokens import Cutter


@dataclass(frozen=True, eq=False)
class Lexicon:
    position: dict[str, int]
    counts: Counts  # (message, word), with messages in the order of their numbers

    @cached_property
    def words(self) -> list[str]:
        return list(self.position)

    @cached_property
    def distinct_words(self) -> Array:
        """(message,)."""
        return np.bincount(self.counts.rows, minlength=len(self.counts))

    def how_many_of(self, words: Set[str]) -> Array:
        """(message,) how many of these words it holds."""
        is_wanted = np.zeros(len(self.position))
        is_wanted[[self.position[word] for word in words if word in self.position]] = 1
        return self.counts.presence @ is_wanted


def lexicon_of(subject: Subject) -> Lexicon:
    """All of a run's models share one."""
    return _lexicon(subject.vocabulary.cutter, *subject.splits.values())


def holds_all(subject: Subject, split: Split, words: Set[str]) -> Array:
    """(message,) of this split."""
    first = subject.number_of(split, 0)
    return lexicon_of(subject).how_many_of(words)[first : first + len(split)] == len(words)


@task("Reading every message")
def _lexicon(cutter: Cutter, *splits: Split) -> Steps[Lexicon]:
    position: defaultdict[str, int] = defaultdict(count().__next__)  # a new word takes the next place
    bags = []
    for number, (text, _) in enumerate(message for split in splits for message in split.messages):
        bags.append(tuple(map(position.__getitem__, cutter.words(text))))
        if number % 50 == 0:
            yield number / sum(map(len, splits))
    return Lexicon(dict(position), Counts.of(bags, len(position)))
