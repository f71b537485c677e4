"""One layer of ReLU neurons that read the counts of two numbers, and write a score to each answer. It has no biases.

Pairs are the last axis, because NumPy is quick along a long last axis.
"""

from typing import NamedTuple

import numpy as np

from relulab.grokking.sums import Indices, Marks, Sums
from relulab.kit.products import product
from relulab.nets.arrays import Array, relu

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
    hidden = relu(times(W, counts), in_place=True)
    return Forward(hidden, times(V, hidden))


def gradients(weights: Weights, counts: Array, answers: Indices) -> Weights:
    """The slopes of the mean cross-entropy, which is −log of the probability that softmax gives the right answer."""
    hidden, scores = forward(*weights, counts)

    # The slope at a score is its probability, less 1 at the right answer. Each line reuses the array.
    scores -= scores.max(axis=0)
    d_scores = np.exp(scores, out=scores)
    d_scores *= 1 / (len(answers) * d_scores.sum(axis=0))
    d_scores[answers, np.arange(len(answers))] -= 1 / len(answers)
    # scores = V hidden
    d_V = product(d_scores, hidden.T)
    d_hidden = product(weights.V.T, d_scores)
    # hidden = ReLU(W counts). A neuron that is off passes nothing back.
    d_hidden *= hidden > 0
    return Weights(product(d_hidden, counts.T), d_V)


def is_right(weights: Weights, sums: Sums) -> Marks:
    """(pair,) whether the right answer has the highest score. A tie is not right."""
    scores = forward(*weights, sums.counts).scores
    at_the_answers = sums.answers, np.arange(len(sums.pairs))
    own, tie = scores[at_the_answers], _TIE * scores.max()
    scores[at_the_answers] = -np.inf
    return own > scores.max(axis=0) + abs(tie)


def held_out_accuracy(weights: Weights, sums: Sums) -> float:
    return float(is_right(weights, sums)[sums.is_held_out].mean())
