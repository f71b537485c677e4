"""The directions of the neurons' weight vectors."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from relulab.circles.network import Array, Weights

_AROUND = np.linspace(0, 2 * np.pi, 90, endpoint=False)
_FAR_RING = 100 * np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


def directions(w1: Array) -> Array:
    """(..., coordinate, neuron) weights → (..., neuron) degrees."""
    return np.degrees(np.arctan2(w1[..., 1, :], w1[..., 0, :]))


def pair_angles(w1: Array) -> dict[tuple[int, int], float]:
    """The angle between each two weight vectors, from 0° to 180°."""
    degrees = directions(w1)
    pairs = combinations(range(len(degrees)), 2)
    return {(one, other): float(abs((degrees[one] - degrees[other] + 180) % 360 - 180)) for one, other in pairs}


def gaps(w1: Array) -> Array:
    """(..., neuron) angles between neighbouring vectors, going round. They sum to 360°."""
    degrees = np.sort(directions(w1), axis=-1)
    return np.diff(degrees, axis=-1, append=degrees[..., :1] + 360)


def is_enclosed(weights: Weights) -> NDArray[np.bool_]:
    """Whether the answer far away is class 0 in every direction. The weights may have a leading start axis."""
    activations = np.maximum(_FAR_RING @ weights.w1 + weights.b1[..., None, :], 0)  # (..., direction, neuron)
    return ((activations @ weights.w2[..., None])[..., 0] + np.asarray(weights.b2)[..., None] < 0).all(axis=-1)
