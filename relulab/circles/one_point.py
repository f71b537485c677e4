"""The two passes on a single point. The notebook writes them out, in a cell that the reader can edit."""

from typing import NamedTuple

import numpy as np

from relulab.circles.network import Array, Weights, backward, forward


class Passes(NamedTuple):
    """`d_z` is the slope of the loss at `z`, and so on."""

    z: Array  # (neuron,)
    h: Array  # (neuron,)
    score: float
    p: float
    d_score: float
    d_w2: Array  # (neuron,)
    d_h: Array  # (neuron,)
    d_z: Array  # (neuron,)
    d_w1: Array  # (coordinate, neuron)


def as_in_training(weights: Weights, x: Array, y: int) -> Passes:
    passed = forward(weights, x[None])
    slopes = backward(weights, x[None], np.array([y], dtype=np.float64), passed)
    z, h, score, p = (values[0] for values in passed)
    d_score, d_h, d_z = (values[0] for values in (slopes.logits, slopes.activations, slopes.preactivations))
    return Passes(z, h, score, p, d_score, slopes.weights.w2, d_h, d_z, slopes.weights.w1)
