"""One sum's scores, taken apart by the frequency of the neurons that write them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relulab.grokking.network import Weights
from relulab.grokking.sums import Indices
from relulab.grokking.waves import main_frequencies
from relulab.nets.arrays import Array

ScoresOf = Callable[[Weights, int, int], Array]


class Followed(NamedTuple):
    """Softmax sees only the differences between scores, so each row has had its mean taken off."""

    a: int
    b: int
    frequencies: Indices  # (frequency,) those that some neuron has as its strongest
    parts: Array  # (frequency, answer) what the neurons of each frequency write
    used: int  # how many of the frequencies, from the slowest, are in the total
    total: Array  # (answer,)

    @property
    def right(self) -> int:
        return (self.a + self.b) % len(self.total)

    @property
    def rival(self) -> int:
        """The wrong answer with the highest score."""
        return int(np.where(np.arange(len(self.total)) == self.right, -np.inf, self.total).argmax())

    @property
    def lead(self) -> float:
        return float(self.total[self.right] - self.total[self.rival])

    @property
    def votes(self) -> Indices:
        """(answer,) how many of the frequencies in use raise each answer."""
        return (self.parts[: self.used] > 0).sum(axis=0)


def follow(weights: Weights, a: int, b: int, most: int | None, scores_of: ScoresOf) -> Followed:
    own = main_frequencies(weights.W)
    frequencies = np.unique(own)
    used = min(most or len(frequencies), len(frequencies))
    groups = [*(own == frequency for frequency in frequencies), own <= frequencies[used - 1]]
    scores = np.array([scores_of(weights.only(group), a, b) for group in groups], dtype=float)
    scores -= scores.mean(axis=1, keepdims=True)
    return Followed(a, b, frequencies, scores[:-1], used, scores[-1])
