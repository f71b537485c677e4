"""Weights that add, written down from a formula.

A neuron reads cos(A + shift) + cos(B + shift), where A and B are the angles of a and b. The ReLU bends that sum, and
the bend holds a term cos(A + B + 2·shift). The neuron writes cos(C + 2·shift) to the answer whose angle is C. Over
evenly spread shifts, the products of those two add up to a multiple of cos(A + B − C), which is highest at a + b.
Most other terms cancel.
"""

from collections.abc import Callable

import numpy as np

from relulab.grokking.network import Weights
from relulab.grokking.waves import angles
from relulab.nets.arrays import Array

Recipe = Callable[[int, int, int], tuple[Array, Array]]  # from the modulus, a frequency and its number of neurons


def neurons_for(modulus: int, frequency: int, count: int, multiple: int = 2) -> tuple[Array, Array]:
    """`W` and `V` for one frequency. What a neuron writes is shifted `multiple` times as far as what it reads."""
    shifts = 2 * np.pi * np.arange(count) / count  # (neuron,)
    W = np.cos(angles(modulus, frequency) + shifts[:, None])
    V = np.cos(angles(modulus, frequency)[:, None] + multiple * shifts)
    return W, V


def build(modulus: int, frequencies: int, each: int, recipe: Recipe = neurons_for) -> Weights:
    """`each` neurons for every frequency from 1 to `frequencies`."""
    reads, writes = zip(*(recipe(modulus, frequency, each) for frequency in range(1, frequencies + 1)), strict=True)
    return Weights(np.vstack(reads), np.hstack(writes))
