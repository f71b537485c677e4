"""Linear probes: can a property of the message be read off the hidden layer with a straight line?

A probe's score means little alone. The same probe on the raw counts shows what was there to begin
with, and on shuffled labels what a probe scores with nothing to find. All are scored by balanced
accuracy, the mean of the two classes' recalls, so guessing scores 0.5 however rare the property is.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from relulab.errors import RelulabError
from relulab.kit.tasks import Steps, task
from relulab.nets.regression import Features, balanced_accuracy, balanced_logistic
from relulab.nets.sparse import Array
from relulab.text.analysis.lexicon import holds_all
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split

Property = Literal["label", "word", "length", "digit"]
Verdict = Literal["nothing", "unclear", "lost", "gained", "kept"]
_NEAR = 0.03  # balanced accuracies this close are not worth telling apart
_DIGIT = re.compile(r"\d")
_MOST_SHUFFLES, _FEWEST_SHUFFLES = 100, 20
_SHUFFLE_CELLS = 500_000  # shuffles × vectors × neurons


class ProbeScores(NamedTuple):
    hidden: float
    counts: float
    shuffled: Array  # (shuffle,). With few distinct inputs one shuffle can land far from 0.5, so keep them all.
    held_out_with_property: int

    @property
    def luck(self) -> tuple[float, float]:
        """The range of nine shuffles in ten."""
        low, high = np.percentile(self.shuffled, [5, 95])
        return float(low), float(high)

    @property
    def verdict(self) -> Verdict:
        """What the neurons do with the property. They get credit only for a score that luck does not reach."""
        if max(self.hidden, self.counts) <= 0.5 + _NEAR:
            return "nothing"
        if self.hidden < self.counts - _NEAR:
            return "lost"
        if self.hidden <= self.luck[1]:
            return "unclear"
        return "gained" if self.hidden > self.counts + _NEAR else "kept"


def _has(subject: Subject, split: Split, wanted: Property, word: str) -> Array:
    match wanted:
        case "label":
            return split.labels == 1
        case "word" if word in subject.vocabulary.position:  # already counted, so no text need be cut again
            return np.isin(
                split.vector_of, split.vectors.rows[split.vectors.words == subject.vocabulary.position[word]]
            )
        case "word":
            return holds_all(subject, split, {word})
        case "length":
            middle = np.median([len(text) for text, _ in subject.train.messages])
            return np.array([len(text) > middle for text, _ in split.messages])
        case "digit":
            return np.array([bool(_DIGIT.search(text)) for text, _ in split.messages])


@task("Fitting probes")
def probe(subject: Subject, wanted: Property, word: str = "") -> Steps[ProbeScores]:
    """Fit on the training split, and score on the held-out one."""
    train, test = subject.train, subject.test
    train_truth, test_truth = (_has(subject, split, wanted, word) for split in (train, test))
    for name, truth in (("training", train_truth), ("held-out", test_truth)):
        if truth.all() or not truth.any():
            raise RelulabError(f"{'Every' if truth.any() else 'No'} {name} message has this property. Choose another.")

    def score(features: dict[Split, Features], targets: list[Array]) -> Steps[Array]:
        # Messages with one vector are one row.
        having = np.stack([np.bincount(train.vector_of, target, len(train.bags)) for target in targets])
        lines = yield from balanced_logistic(features[train], having, train.sizes)
        return balanced_accuracy((lines.scores(features[test]) > 0)[:, test.vector_of], test_truth)

    # A neuron's scale is arbitrary and must not sway the penalty, so each feature's largest value becomes 1.
    top = subject.on_vectors(train).activations.max(axis=0)
    top[top == 0] = 1
    most = np.ones(len(subject.vocabulary))
    np.maximum.at(most, train.vectors.words, train.vectors.values)
    hidden: dict[Split, Features] = {}
    counts: dict[Split, Features] = {}
    for split in (train, test):
        hidden[split] = subject.on_vectors(split).activations / top
        counts[split] = split.vectors.with_values(split.vectors.values / most[split.vectors.words])

    shuffles = np.clip(_SHUFFLE_CELLS // (len(train.bags) * subject.hidden), _FEWEST_SHUFFLES, _MOST_SHUFFLES)
    shuffler = np.random.RandomState(0)
    shuffled_truths = []
    for _ in range(shuffles):
        shuffled_truths.append(shuffler.permutation(train_truth))
        yield None
    shuffled = yield from score(hidden, shuffled_truths)  # apart, since a fit to noise takes far fewer steps
    (from_hidden,) = yield from score(hidden, [train_truth])
    (from_counts,) = yield from score(counts, [train_truth])
    return ProbeScores(from_hidden, from_counts, shuffled, int(test_truth.sum()))
