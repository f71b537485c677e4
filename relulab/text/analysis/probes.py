"""Linear probes: can a property of the message be read off the hidden layer with a straight line?

A probe's score means little alone. The same probe on the raw counts shows what was there to begin
with, and on shuffled labels what a probe scores with nothing to find. All are scored by balanced
accuracy, the mean of the two classes' recalls, so guessing scores 0.5 however rare the property is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from relulab.errors import RelulabError
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.messages import Message
from relulab.text.data.words import tokenize
from relulab.text.settings import Tokenizer

Property = Callable[[Message], bool]
SHUFFLES = 10  # with so few distinct inputs one shuffle can be lucky, so take the mean of several


def is_positive(message: Message) -> bool:
    return message.label == 1


def has_digit(message: Message) -> bool:
    return any(map(str.isdigit, message.text))


def contains(word: str, tokenizer: Tokenizer) -> Property:
    return lambda message: word in tokenize(message.text, tokenizer)


def longer_than_median(train: Split) -> Property:
    middle = median(len(message.text) for message in train.messages)
    return lambda message: len(message.text) > middle


@dataclass(frozen=True)
class ProbeScores:
    hidden: float
    counts: float
    shuffled: float
    held_out_with_property: int


def probe(subject: Subject, has_property: Property, seed: int = 0) -> ProbeScores:
    """Fit on the training split, and score on the held-out one."""
    train, test = subject.train, subject.test
    train_truth, test_truth = (
        np.array([has_property(message) for message in split.messages]) for split in (train, test)
    )
    for name, truth in (("training", train_truth), ("held-out", test_truth)):
        if truth.all() or not truth.any():
            raise RelulabError(f"{'Every' if truth.any() else 'No'} {name} message has this property. Choose another.")

    def score(train_features: NDArray[Any], test_features: NDArray[Any], targets: NDArray[np.bool_]) -> float:
        said = _fit_and_predict(train_features, train.vector_of.numpy(), targets, test_features)[test.vector_of.numpy()]
        return float(said[test_truth].mean() + (~said[~test_truth]).mean()) / 2

    hidden = subject.trace_vectors(train).activations.numpy(), subject.trace_vectors(test).activations.numpy()
    shuffler = np.random.default_rng(seed)
    return ProbeScores(
        hidden=score(*hidden, train_truth),
        counts=score(_for_sklearn(train.vectors), _for_sklearn(test.vectors), train_truth),
        shuffled=fmean(score(*hidden, shuffler.permutation(train_truth)) for _ in range(SHUFFLES)),
        held_out_with_property=int(test_truth.sum()),
    )


def _for_sklearn(vectors: Tensor) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix((vectors.values().double().numpy(), tuple(vectors.indices().numpy())), shape=vectors.shape)


def _fit_and_predict(
    features: Any, vector_of: NDArray[np.int64], targets: NDArray[np.bool_], test_features: Any
) -> NDArray[np.bool_]:
    """Logistic regression with both classes weighted equally. Features have a row a distinct vector."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import MaxAbsScaler

    # Messages with one vector and one target are one weighted row.
    pairs, sizes = np.unique(2 * vector_of + targets, return_counts=True)
    rows, row_targets = np.divmod(pairs, 2)
    weights = sizes * len(targets) / (2 * np.bincount(targets)[row_targets])
    scaler = MaxAbsScaler().fit(features)  # a neuron's scale is arbitrary, so it must not sway the penalty
    regression = LogisticRegression(max_iter=1000).fit(scaler.transform(features)[rows], row_targets, weights)
    return regression.predict(scaler.transform(test_features)) == 1
