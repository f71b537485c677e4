"""Many starts trained at once on the same points.

With ReLU, activation = on × preactivation, so once it is known which neurons are on, the network is
linear. Both passes then need only the on/off mask, and never the activations themselves:

    logit        = x · Σ_j on_j w2_j w1_j + b2
    pull_j       = Σ_points on_j × error × x
    d loss/d w1_j = w2_j pull_j          d loss/d w2_j = w1_j · pull_j
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relulab.circles.experiment import BLOWN_UP
from relulab.circles.network import Array, Weights
from relulab.circles.points import Points

Floats = NDArray[np.float32]  # twice as many fit the cache

_BUFFER_CELLS = 160_000  # (start, row, point) values at a time, so that the buffers stay in the cache


def batch_size(width: int, points: Points) -> int:
    rows = width + 3  # one a neuron, and at most three coordinates
    return max(1, _BUFFER_CELLS // (rows * len(points.labels)))


class Batch:
    """A few starts' weights, with buffers that every update reuses."""

    def __init__(self, starts: Sequence[Weights], points: Points, hidden_biases: bool) -> None:
        w1, b1, w2, b2 = (np.array(layer, dtype=np.float32) for layer in zip(*starts, strict=True))
        coordinates, read = points.coordinates.T, w1.mT
        if hidden_biases:  # a hidden bias is the weight of a third coordinate that is always 1
            coordinates = np.vstack([coordinates, np.ones(len(points.labels))])
            read = np.concatenate([read, b1[..., None]], axis=2)
        self.x = coordinates.astype(np.float32, order="C")  # (coordinate, point)
        self.signs = (2 * points.labels - 1).astype(np.float32)  # (point,)
        self.read: Floats = read.copy()  # (start, neuron, coordinate)
        self.write: Floats = w2[..., None]  # (start, neuron, 1)
        self.bias: Floats = b2[:, None]  # (start, 1)
        self.on = np.empty((*w2.shape, len(self.signs)), dtype=np.float32)  # (start, neuron, point)
        self.is_on = np.empty(self.on.shape, dtype=bool)
        self.per_coordinate = np.empty((len(starts), *self.x.shape), dtype=np.float32)  # (start, coordinate, point)
        self._forward()

    def _forward(self) -> None:
        axes, point_count = self.x.shape
        np.matmul(self.read.reshape(-1, axes), self.x, out=self.on.reshape(-1, point_count))
        np.copyto(self.on, np.greater(self.on, 0, out=self.is_on))
        np.matmul((0.5 * self.write * self.read).mT, self.on, out=self.per_coordinate)
        self.half_logits: Floats = np.einsum("scp,cp->sp", self.per_coordinate, self.x)  # (start, point)
        self.half_logits += 0.5 * self.bias

    def update(self, rate: float) -> None:
        error = np.tanh(self.half_logits, out=self.half_logits)
        error -= self.signs  # tanh(logit / 2) − sign is twice (probability − label)
        np.multiply(error[:, None], self.x, out=self.per_coordinate)
        pull = rate / 2 * (self.on @ self.per_coordinate.mT)  # (start, neuron, coordinate)
        read, write = self.read - self.write * pull, self.write - (self.read * pull).sum(axis=2, keepdims=True)
        self.read, self.write = read.clip(-BLOWN_UP, BLOWN_UP), write.clip(-BLOWN_UP, BLOWN_UP)
        self.bias = self.bias - rate / 2 * error.sum(axis=1, keepdims=True)
        self._forward()

    def accuracies(self) -> Array:
        """(start,)."""
        return ((self.half_logits > 0) == (self.signs > 0)).mean(axis=1)

    def losses(self) -> Array:
        """(start,)."""
        wrongness = -2 * self.signs * self.half_logits
        losses = np.maximum(wrongness, 0) + np.log1p(np.exp(-np.abs(wrongness)))  # logaddexp, but vectorized
        return losses.mean(axis=1).astype(np.float64)

    def weights(self) -> Weights:
        """Each with a leading start axis."""
        w1 = self.read[..., :2].mT
        b1 = self.read[..., 2:].sum(axis=2)  # zero when there is no third coordinate
        return Weights(*(layer.astype(np.float64) for layer in (w1, b1, self.write[..., 0], self.bias[:, 0])))
