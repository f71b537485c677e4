"""The directions of the neurons' weight vectors."""

from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from relulab.circles.network import Array, Weights, forward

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
    w1, b1, w2, b2 = map(np.asarray, weights)
    logits = forward(Weights(w1, b1[..., None, :], w2[..., None], b2[..., None, None]), _FAR_RING).logits
    return np.asarray((logits < 0).all(axis=(-2, -1)))  # over (direction, 1)


def judge_removal(whole: Weights, reduced: Weights, points: Array) -> Literal["all 0", "all 1", "opened", "unclear"]:
    before, after = (forward(weights, points).logits > 0 for weights in (whole, reduced))
    if after.all() or not after.any():
        return "all 1" if after.all() else "all 0"
    return "opened" if before.any() and is_enclosed(whole) and not is_enclosed(reduced) else "unclear"
