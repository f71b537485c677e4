"""The data: every sum `a + b` modulo some number, split into pairs to train on and pairs to hold out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from relulab.kit.store import stored
from relulab.nets.arrays import Array

Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Sums:
    modulus: int
    pairs: Indices  # (pair, 2) with a ≤ b, since counts have no order
    is_held_out: Marks  # (pair,)

    @cached_property
    def counts(self) -> Array:
        """(number, pair) how often each number occurs in each pair, as if the two were the words of a message."""
        one_each = np.eye(self.modulus, dtype=np.float32)
        return np.ascontiguousarray(one_each[self.pairs].sum(axis=1).T)

    @cached_property
    def answers(self) -> Indices:
        return self.pairs.sum(axis=1) % self.modulus

    @property
    def is_double(self) -> Marks:
        return self.pairs[:, 0] == self.pairs[:, 1]

    def index(self, a: int, b: int) -> int:
        return int((self.pairs == sorted((a, b))).all(axis=1).argmax())


@stored
def split(modulus: int, share: float, seed: int) -> Sums:
    """With one seed, a larger share trains on all that a smaller one does. Neither part is ever empty."""
    pairs = np.column_stack(np.triu_indices(modulus))
    trained_on = min(max(round(share * len(pairs)), 1), len(pairs) - 1)
    is_held_out = np.ones(len(pairs), bool)
    is_held_out[np.random.RandomState(seed).permutation(len(pairs))[:trained_on]] = False
    return Sums(modulus, pairs, is_held_out)
