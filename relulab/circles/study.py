"""Hundreds of initializations trained at once on the same points.

With ReLU, activation = on × preactivation, so once it is known which neurons are on, the network is
linear. Both passes then need only the on/off mask, and never the activations themselves:

    logit        = x · Σ_j on_j w2_j w1_j + b2
    pull_j       = Σ_points on_j × error × x
    d loss/d w1_j = w2_j pull_j          d loss/d w2_j = w1_j · pull_j
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from relulab.circles.experiment import BLOWN_UP, SUCCESS, Points, Setup, loss_rose
from relulab.circles.geometry import gaps, is_enclosed
from relulab.circles.network import Array, Weights, initial_weights

Outcome = Literal["success", "overshoots", "open side", "stuck"]
Floats = NDArray[np.float32]  # twice as many fit the cache, and a success is the same to within drift

_BLOCK_CELLS = 160_000  # (seed, row, point) values at a time, so that the buffers stay in the cache


@dataclass(frozen=True)
class Study:
    seeds: Sequence[int]
    weights: Weights  # each with a leading seed axis
    accuracies: Array
    outcomes: list[Outcome]

    @property
    def tally(self) -> Counter[Outcome]:
        return Counter(self.outcomes)

    @property
    def succeeded(self) -> NDArray[np.bool_]:
        return self.accuracies >= SUCCESS

    def successful_gaps(self) -> Array:
        """The angles between neighbouring weight vectors, in every success."""
        return gaps(self.weights.w1[self.succeeded]).ravel()


class _Block:
    """A few seeds' weights, with buffers that every update reuses."""

    def __init__(self, starts: Sequence[Weights], points: Points, hidden_biases: bool) -> None:
        w1, b1, w2, b2 = (np.array(layer, dtype=np.float32) for layer in zip(*starts, strict=True))
        # A hidden bias is the weight of a third coordinate that is always 1.
        axes = 3 if hidden_biases else 2
        self.x = np.vstack([points.coordinates.T, np.ones(len(points.labels))])[:axes].astype(np.float32, order="C")
        self.signs = (2 * points.labels - 1).astype(np.float32)
        self.read: Floats = np.concatenate([w1.mT, b1[..., None]], axis=2)[
            ..., :axes
        ].copy()  # (seed, neuron, coordinate)
        self.write: Floats = w2[..., None]  # (seed, neuron, 1)
        self.bias: Floats = b2[:, None]  # (seed, 1)
        self.on = np.empty((*w2.shape, len(self.signs)), dtype=np.float32)  # (seed, neuron, point)
        self.is_on = np.empty(self.on.shape, dtype=bool)
        self.per_coordinate = np.empty((len(starts), *self.x.shape), dtype=np.float32)  # (seed, coordinate, point)

    def half_logits(self) -> Floats:
        """(seed, point)."""
        axes, point_count = self.x.shape
        np.matmul(self.read.reshape(-1, axes), self.x, out=self.on.reshape(-1, point_count))
        np.copyto(self.on, np.greater(self.on, 0, out=self.is_on))
        np.matmul((0.5 * self.write * self.read).mT, self.on, out=self.per_coordinate)
        halves = np.einsum("scp,cp->sp", self.per_coordinate, self.x)
        halves += 0.5 * self.bias
        return halves

    def update(self, rate: float) -> None:
        error = self.half_logits()
        np.tanh(error, out=error)
        error -= self.signs  # tanh(logit / 2) − sign is twice (probability − label)
        np.multiply(error[:, None], self.x, out=self.per_coordinate)
        pull = rate / 2 * (self.on @ self.per_coordinate.mT)  # (seed, neuron, coordinate)
        read, write = self.read - self.write * pull, self.write - (self.read * pull).sum(axis=2, keepdims=True)
        self.read, self.write = read.clip(-BLOWN_UP, BLOWN_UP), write.clip(-BLOWN_UP, BLOWN_UP)
        self.bias = self.bias - rate / 2 * error.sum(axis=1, keepdims=True)

    def accuracy_and_loss(self) -> tuple[Array, Array]:
        logits = 2 * self.half_logits()
        wrongness = -self.signs * logits
        losses = np.maximum(wrongness, 0) + np.log1p(np.exp(-np.abs(wrongness)))  # logaddexp, but vectorized
        return ((logits > 0) == (self.signs > 0)).mean(axis=1), losses.mean(axis=1, dtype=np.float64)

    def weights(self) -> Weights:
        layers = self.read[..., :2].mT, self.read[..., 2:].sum(axis=2), self.write[..., 0], self.bias[:, 0]
        return Weights(*(layer.astype(np.float64) for layer in layers))


def run_study(
    setup: Setup, points: Points, seeds: Sequence[int], advance: Callable[[int], object] | None = None
) -> Study:
    """`RandomState(seed)` draws each start. `advance` hears how many more seeds are done."""
    generator, starts = np.random.RandomState(), []
    for seed in seeds:
        generator.seed(seed)  # much quicker than a new generator
        starts.append(initial_weights(generator, setup.width))

    size = max(1, _BLOCK_CELLS // ((setup.width + 3) * len(points.labels)))
    finished = []
    for first in range(0, len(starts), size):
        block = _Block(starts[first : first + size], points, setup.hidden_biases)
        for _ in range(setup.updates):
            block.update(setup.rate)
        weights, (accuracies, losses) = block.weights(), block.accuracy_and_loss()
        block.update(setup.rate)  # one more, to see whether a step still goes downhill
        overshoots = loss_rose(losses, block.accuracy_and_loss()[1]) | (losses > 1.1 * np.log(2))  # ln 2: a coin's loss
        finished.append((*weights, accuracies, overshoots, is_enclosed(weights)))
        if advance:
            advance(len(accuracies))

    *layers, accuracies, overshoots, enclosed = (np.concatenate(part) for part in zip(*finished, strict=True))
    open_side = ~enclosed & (setup.shape == "circles")
    outcomes = np.select(
        [accuracies >= SUCCESS, overshoots, open_side], ["success", "overshoots", "open side"], "stuck"
    )
    return Study(seeds, Weights(*layers), accuracies, outcomes.tolist())
