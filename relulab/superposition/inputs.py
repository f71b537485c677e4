"""Sparse inputs, drawn so that a few hundred say as much as many thousands of plain random ones.

Two standard techniques do this, and neither changes the expected loss.

Importance sampling: when features are rare, nearly every input is all zeros, and the collisions that decide the
geometry hardly ever happen. So features are drawn more often than they really occur, and each input is weighted by
how much less likely it really is.

Evenly spread points: random numbers clump, but the multiples of an irrational number, modulo 1, fill the interval
evenly. Each feature steps by the square root of its own prime, so that together they fill the cube evenly too.
"""

from collections.abc import Iterator
from functools import cache
from itertools import count, islice
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.nets.arrays import Array, relu
from relulab.superposition.settings import Data

EXTRA_PRESENT = 2.0  # about this many more features in a drawn input: many pairs, and still some lone features
SCORING_BATCH = 1_024
VALUES_AT_ONCE = 32_768  # few enough to stay in the processor's cache
_TRAINING_SEED, _SCORING_SEED = 0, 1


class Batch(NamedTuple):
    """The expected value of any f(x) is estimated by Σ weights · f(x)."""

    x: Array  # (feature, input)
    weights: Array  # (input,)


def training_batches(data: Data, steps: int, size: int) -> Iterator[Batch]:
    """New inputs for each step. All seeds share them, so a seed decides only where training starts."""
    steps_at_once = max(1, VALUES_AT_ONCE // (size * data.features))
    for x, ratios in _draw(data, steps * size, steps_at_once * size, _TRAINING_SEED):
        for start in range(0, len(ratios), size):
            yield Batch(x[:, start : start + size], ratios[start : start + size] / size)


def scoring_batch_count(data: Data) -> int:
    """Enough to know a loss to about 1%. More features make more pairs, and each pair must be seen often."""
    return 16 if data.features <= 8 else 128


def scoring_batches(data: Data) -> Iterator[Batch]:
    """Fresh inputs that no model trains on, in pieces whose estimates add up to the whole."""
    inputs = scoring_batch_count(data) * SCORING_BATCH
    for x, ratios in _draw(data, inputs, SCORING_BATCH, _SCORING_SEED):
        yield Batch(x, ratios / inputs)


def plain_inputs(data: Data, inputs: int, seed: int = 0) -> Array:
    """(feature, input) the data as it really occurs, with no weights: for pictures, and to check the batches."""
    generator = np.random.RandomState(seed)
    shape = (data.features, inputs)
    return _apply_dependence(data, generator.rand(*shape) * (generator.rand(*shape) < _chances(data)[:, None]))


def _draw(data: Data, inputs: int, at_once: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Pieces of `x`, each with (input,) ratios: an input's real probability over that of drawing it."""
    real = _chances(data)
    drawn = real + (1 - real) * EXTRA_PRESENT / (data.features + EXTRA_PRESENT)
    if_present = real / drawn
    if_absent = np.divide(1 - real, 1 - drawn, out=np.ones_like(real), where=drawn < 1)
    # An input's ratio is a product over its features, so its logarithm is a matrix product.
    log_all_absent = np.log(if_absent).sum().astype(np.float32)
    log_change = np.log(if_present / if_absent).astype(np.float32)

    # Positions are fractions of 2³², where overflow is exactly "modulo 1".
    strides = _strides(data.features)[:, None]
    offsets = np.random.RandomState(seed).randint(2**32, size=(data.features, 1), dtype=np.uint32)
    scales = (1 / (drawn * 2.0**32)).astype(np.float32)[:, None]
    for start in range(0, inputs, at_once):
        positions = offsets + strides * np.arange(start, min(start + at_once, inputs), dtype=np.uint32)
        # A position within the first `drawn` of the interval makes the feature present, and gives its value too.
        x = relu(1 - positions.astype(np.float32) * scales)
        ratios = np.exp(log_all_absent + log_change @ (x > 0).astype(np.float32))
        yield _apply_dependence(data, x), ratios


def _chances(data: Data) -> Array:
    """(feature,) each feature's probability, before a child is silenced for want of its parent."""
    chances = np.full(data.features, data.probability)
    if data.dependence is not None:
        chances[data.dependence.child] = data.dependence.chance
    return chances


def _apply_dependence(data: Data, x: Array) -> Array:
    if data.dependence is not None:
        x[data.dependence.child] *= x[data.dependence.parent] > 0
    return x


@cache
def _strides(features: int) -> NDArray[np.uint32]:
    """The fractional parts of √2, √3, √5, ..., as fractions of 2³²."""
    primes = (n for n in count(2) if all(n % divisor for divisor in range(2, isqrt(n) + 1)))
    return np.array([isqrt(prime * 2**64) % 2**32 for prime in islice(primes, features)], dtype=np.uint32)
