"""The best that any model could do with these word counts, and what would raise it.

Messages with equal counts get equal scores. So no model beats giving each count vector its commoner
label, and none has a lower cross-entropy than one that predicts each vector's share of spam.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from relulab.text.analysis.subject import Subject, remembered
from relulab.text.data.counts import Array, Split
from relulab.text.network.metrics import Metrics, measure


@dataclass(frozen=True)
class Ceiling:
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


@remembered
def has_ceiling(subject: Subject) -> bool:
    return vectors_repeat(len(subject.train.bags | subject.test.bags), len(subject.train) + len(subject.test))


@dataclass(frozen=True)
class Rule:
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


@remembered
def best_next_words(subject: Subject, count: int = 3) -> list[tuple[str, int]]:
    """The new words that would raise the training ceiling most, and by how many messages."""
    # Counting one more word breaks each vector's messages into smaller groups, each with its own best label.
    train = subject.train
    groups: Counter[tuple[str, int, int, int]] = Counter()
    mixed = (train.class_counts.min(axis=0) > 0).tolist()  # only a vector with both labels can gain
    for (text, label), vector in zip(train.messages, train.vector_of.tolist(), strict=True):
        if mixed[vector]:
            times = Counter(subject.vocabulary.cutter.words(text))
            groups.update((word, vector, number, label) for word, number in times.items())

    by_word: defaultdict[tuple[str, int], defaultdict[int, list[int]]] = defaultdict(
        lambda: defaultdict(lambda: [0, 0])
    )
    for (word, vector, number, label), messages in groups.items():
        by_word[word, vector][number][label] = messages

    totals = train.class_counts.T.astype(int).tolist()
    gains: Counter[str] = Counter()
    for (word, vector), by_number in by_word.items():
        without = [totals[vector][label] - sum(group[label] for group in by_number.values()) for label in (0, 1)]
        gains[word] += max(without) + sum(map(max, by_number.values())) - max(totals[vector])
    ranked = sorted(gains.items(), key=lambda item: (-item[1], item[0]))
    return [(word, gain) for word, gain in ranked[:count] if gain > 0]
