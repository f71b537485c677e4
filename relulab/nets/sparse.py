"""Word counts as a sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_FEW_WORDS = 64  # up to here a dense product is the quicker
_FEW_COLUMNS, _MANY_COLUMNS = 8, 48
_CELLS_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class Counts:
    """A sparse (row, word) matrix, since a message holds only a few words of a large vocabulary.

    It lists the entries that are not zero, row by row. `counts @ weights` works as it does for an array.
    """

    shape: tuple[int, int]
    rows: Array  # (entry,)
    words: Array  # (entry,)
    values: Array  # (entry,)

    @classmethod
    def of(cls, bags: Sequence[Sequence[int]], word_count: int) -> Self:
        """A bag lists the number of each word in one text, as often as the word occurs."""
        rows = np.repeat(np.arange(len(bags), dtype=np.int64), [len(bag) for bag in bags])
        words = np.fromiter(chain.from_iterable(bags), np.int64)
        cells, values = np.unique(rows * word_count + words, return_counts=True)
        rows, words = (part.astype(np.intp) for part in np.divmod(cells, word_count))
        return cls((len(bags), word_count), rows, words, values.astype(np.float64))

    def __len__(self) -> int:
        return self.shape[0]

    @cached_property
    def _starts(self) -> Array:
        """(row + 1,) where each row's entries begin."""
        return np.searchsorted(self.rows, np.arange(len(self) + 1))

    def __matmul__(self, weights: Array) -> Array:
        """(word,) → (row,), or (word, column) → (row, column)."""
        if weights.ndim == 1:
            return np.bincount(self.rows, self.values * weights[self.words], len(self)).astype(np.float64)
        if self.shape[1] <= _FEW_WORDS:
            return self.dense() @ weights
        if weights.shape[1] <= _FEW_COLUMNS:
            return np.column_stack([self @ column for column in weights.T])
        if len(self.words) > self.shape[1] / 8:  # the copy pays only if many of its rows are read
            weights = np.ascontiguousarray(weights)
        product = np.zeros((len(self), weights.shape[1]))
        if weights.shape[1] >= _MANY_COLUMNS:
            for row, (first, last) in enumerate(pairwise(self._starts.tolist())):
                product[row] = self.values[first:last] @ weights[self.words[first:last]]
            return product
        size = max(1, _CELLS_AT_A_TIME // weights.shape[1])
        for first in range(0, len(self.rows), size):
            piece = slice(first, first + size)
            rows, starts = np.unique(self.rows[piece], return_index=True)
            product[rows] += np.add.reduceat(self.values[piece, None] * weights[self.words[piece]], starts)
        return product

    __array_ufunc__ = None  # makes NumPy leave `array @ counts` to the method below

    def __rmatmul__(self, row_weights: Array) -> Array:
        """(..., row) → (..., word): each word's count, summed over the rows with these weights."""
        if row_weights.ndim > 1:
            return np.stack([weights @ self for weights in row_weights])
        return np.bincount(self.words, self.values * row_weights[self.rows], self.shape[1]).astype(np.float64)

    def with_values(self, values: Array) -> "Counts":
        return Counts(self.shape, self.rows, self.words, values)

    @cached_property
    def presence(self) -> "Counts":
        """1 where a word occurs at all."""
        return self.with_values(np.ones_like(self.values))

    def taken(self, rows: Array) -> "Counts":
        sizes = self._starts[rows + 1] - self._starts[rows]
        # Each chosen row's entries lie side by side, so count on from its first one.
        entries = np.arange(sizes.sum()) + np.repeat(self._starts[rows] - (sizes.cumsum() - sizes), sizes)
        shape = len(rows), self.shape[1]
        return Counts(shape, np.repeat(np.arange(len(rows)), sizes), self.words[entries], self.values[entries])

    def dense(self, rows: Array | None = None, dtype: DTypeLike = np.float64) -> Array:
        """These rows, or all, as an ordinary array."""
        chosen = self if rows is None else self.taken(rows)
        array = np.zeros(chosen.shape, dtype)
        array[chosen.rows, chosen.words] = chosen.values
        return array
