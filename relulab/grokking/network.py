"""One layer of ReLU neurons, with no biases, that read the counts of two numbers and write a score to each answer."""

from typing import NamedTuple

import numpy as np

from relulab.grokking.sums import Indices, Marks, Sums
from relulab.kit.products import product
from relulab.nets.arrays import Array, switches

_TIE = 1e-6  # of the highest score: two that are this near differ only by rounding


class Weights(NamedTuple):
    W: Array  # (neuron, number) what each neuron reads
    V: Array  # (answer, neuron) what each neuron writes

    def only(self, neurons: Marks) -> "Weights":
        return Weights(self.W[neurons], self.V[:, neurons])


class Forward(NamedTuple):
    hidden: Array  # (neuron, ...)
    scores: Array  # (answer, ...)


def forward(W: Array, V: Array, counts: Array) -> Forward:
    """`counts` is (number,) for one pair, or (number, pair) for many."""
    times = product if counts.ndim > 1 else np.matmul
    hidden = times(W, counts)
    hidden *= switches(hidden)  # ReLU
    return Forward(hidden, times(V, hidden))


class Batch(NamedTuple):
    """The pairs to train on. Their counts are nearly all 0, so looking weights up is quicker than multiplying."""

    pairs: Indices  # (pair, 2)
    answers: Indices  # (pair,)
    holding: Indices  # (slot, number) the pairs that hold each number, a double twice. A spare slot has −1.


def batch_of(pairs: Indices, modulus: int) -> Batch:
    holders = [np.nonzero(pairs == number)[0] for number in range(modulus)]
    holding = np.full((max(map(len, holders)), modulus), -1, np.intp)
    for slots, own in zip(holding.T, holders, strict=True):
        slots[: len(own)] = own
    return Batch(pairs, pairs.sum(axis=1) % modulus, holding)


def gradients(weights: Weights, batch: Batch) -> Weights:
    """The slopes of the mean cross-entropy, which is −log of the probability that softmax gives the right answer."""
    (a, b), count = batch.pairs.T, len(batch.pairs)
    by_number = np.ascontiguousarray(weights.W.T)  # (number, neuron)
    hidden = by_number.take(a, axis=0)  # (pair, neuron)
    hidden += by_number.take(b, axis=0)
    is_on = switches(hidden)
    hidden *= is_on  # ReLU
    scores = np.ascontiguousarray(product(hidden, weights.V.T).T)  # (answer, pair)

    # The slope at a score is its probability, less 1 at the right answer. Each line reuses the array.
    scores -= scores.max(axis=0)
    d_scores = np.exp(scores, out=scores)
    d_scores *= 1 / (count * d_scores.sum(axis=0))
    d_scores[batch.answers, np.arange(count)] -= 1 / count
    # scores = V hidden
    d_V = product(d_scores, hidden)
    d_hidden = product(d_scores.T, weights.V)
    # hidden = ReLU(W[:, a] + W[:, b]). A neuron that is off passes nothing back.
    d_hidden *= is_on
    by_slot = d_hidden.take(batch.holding, axis=0)  # (slot, number, neuron)
    by_slot[batch.holding < 0] = 0
    return Weights(np.ascontiguousarray(by_slot.sum(axis=0).T), d_V)


def is_right(weights: Weights, sums: Sums) -> Marks:
    """(pair,) whether the right answer has the highest score. A tie is not right."""
    scores = forward(*weights, sums.counts).scores
    at_the_answers = sums.answers, np.arange(len(sums.pairs))
    own, tie = scores[at_the_answers], _TIE * scores.max()
    scores[at_the_answers] = -np.inf
    return own > scores.max(axis=0) + abs(tie)


def held_out_accuracy(weights: Weights, sums: Sums) -> float:
    return float(is_right(weights, sums)[sums.is_held_out].mean())
