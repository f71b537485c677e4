"""The best that any model could do with these word counts, and what would raise it.

Messages with equal counts get equal scores. So no model beats giving each count vector its commoner
label, and none has a lower cross-entropy than one that predicts each vector's share of spam.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.kit.tasks import Steps, task
from relulab.nets.sparse import Array
from relulab.text.analysis.lexicon import lexicon_of
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.phrases import Phrases
from relulab.text.network.metrics import Metrics, measure


class Ceiling(NamedTuple):
    correct: int
    accuracy: float
    cross_entropy: float


def ceiling(split: Split) -> Ceiling:
    counts = split.class_counts  # (label, vector)
    correct = int(counts.max(axis=0).sum())
    entropy = float((counts * np.log(split.sizes / np.maximum(counts, 1))).sum())
    return Ceiling(correct, correct / len(split.messages), entropy / len(split.messages))


def vectors_repeat(vector_count: int, message_count: int) -> bool:
    """Whether the ceiling says anything. Where many messages have counts of their own, it is just near 100%."""
    return 5 * vector_count <= message_count


@stored
def has_ceiling(subject: Subject) -> bool:
    if isinstance(subject.vocabulary, Phrases):  # there, unlike counts can be one and the same input
        return False
    return vectors_repeat(len(subject.train.bags | subject.test.bags), subject.message_count)


class Rule(NamedTuple):
    """Call a message spam if any of these words occurs."""

    words: tuple[int, ...]

    def scores(self, split: Split) -> Array:
        """(vector,) +1 where the rule says spam, and -1 elsewhere."""
        return np.array([-1.0 if set(self.words).isdisjoint(bag) else 1.0 for bag in split.bags])

    def metrics(self, split: Split) -> Metrics:
        return measure(self.scores(split), split.class_counts)


def one_line_rule(train: Split, most_words: int = 3) -> Rule:
    """Add the word that corrects the most training messages, until none helps or the line is full."""
    negatives, positives = train.class_counts
    rule = Rule(())
    for _ in range(most_words):
        gain = ((positives - negatives) * (rule.scores(train) < 0)) @ train.vectors.presence  # (word,)
        if gain.max() <= 0:
            break
        rule = Rule(tuple(sorted([*rule.words, int(gain.argmax())])))
    # Where spam is the commoner class, such a rule can lose to always saying spam, and is no fair comparison.
    return rule if rule.metrics(train).correct > train.class_counts.sum(axis=1).max() else Rule(())


@task("Trying every word")
def best_next_words(subject: Subject, count: int = 3) -> Steps[list[tuple[str, int]]]:
    """The new words that would raise the training ceiling most, and by how many messages."""
    # Counting one more word breaks each vector's messages into smaller groups, each with its own best label.
    train, lexicon = subject.train, lexicon_of(subject)
    counts = lexicon.counts
    kept = counts.rows < len(train)  # (entry,): an entry is a word in a message
    messages, words, times = counts.rows[kept], counts.words[kept], counts.values[kept]
    vectors, labels = train.vector_of[messages], train.labels[messages]

    # A pair is a word with a vector. Its messages form a group for each number of times that they hold the word.
    pair_of, an_entry_of_pair = _grouped(words, vectors)
    yield None
    group_of, an_entry_of_group = _grouped(pair_of, times)
    yield None
    in_pair, in_group = _class_counts(pair_of, labels), _class_counts(group_of, labels)
    in_vector = train.class_counts[:, vectors[an_entry_of_pair]]  # (label, pair)
    right_with_word = np.bincount(pair_of[an_entry_of_group], in_group.max(axis=0))
    right_without = (in_vector - in_pair).max(axis=0)
    gains = np.bincount(words[an_entry_of_pair], right_with_word + right_without - in_vector.max(axis=0))

    helpful = [(lexicon.words[word], int(gains[word])) for word in np.flatnonzero(gains > 0)]
    return sorted(helpful, key=lambda item: (-item[1], item[0]))[:count]


def _grouped(first: Array, second: Array) -> tuple[Array, Array]:
    """Entries that agree in both whole numbers form a group. Gives each entry's group, and an entry of each group."""
    keys = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second.astype(np.int64)
    _, an_entry, group_of = np.unique(keys, return_index=True, return_inverse=True)
    return group_of, an_entry


def _class_counts(group_of: Array, labels: Array) -> Array:
    """(label, group)."""
    return np.stack([np.bincount(group_of, labels == label) for label in (0, 1)])
