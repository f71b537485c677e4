"""One training of the circles network, with every step kept."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.circles.network import Array, Weights, accuracy, backward, forward, initial_weights, mean_loss, update

Shape = Literal["circles", "moons", "XOR"]
POINTS = 1000
SUCCESS = 0.99  # accuracy after the last update
BLOWN_UP = 1e12  # weights past this are on their way to overflow


@dataclass(frozen=True)
class Setup:
    """The defaults are the reference experiment."""

    seed: int = 231
    width: int = 3
    rate: float = 0.005
    updates: int = 11
    noise: float = 0.05
    hidden_biases: bool = False
    shape: Shape = "circles"
    weight_seed: int | None = None  # None: the generator that made the points goes on to draw the weights


class Points(NamedTuple):
    coordinates: Array  # (point, coordinate)
    labels: Array  # (point,)


def make_points(setup: Setup, generator: np.random.RandomState) -> Points:
    from sklearn.datasets import make_circles, make_moons

    if setup.shape == "circles":
        coordinates, labels = make_circles(POINTS, noise=setup.noise, factor=0.5, random_state=generator)
    elif setup.shape == "moons":
        coordinates, labels = make_moons(POINTS, noise=setup.noise, random_state=generator)
        coordinates = 0.8 * (coordinates - [0.5, 0.25])  # centred, and the size of the circles
    else:
        signs = generator.choice([-1, 1], size=(POINTS, 2))
        coordinates = signs * generator.uniform(0.15, 1, size=(POINTS, 2)) + setup.noise * generator.randn(POINTS, 2)
        labels = signs[:, 0] != signs[:, 1]
    return Points(coordinates, labels.astype(np.float64))


@dataclass(frozen=True)
class History:
    """Entry k of each list is the state after k updates."""

    setup: Setup
    points: Points
    fresh_points: Points  # from the same source, never trained on
    weights: list[Weights]
    losses: list[float]
    accuracies: list[float]

    @property
    def blew_up(self) -> bool:
        return len(self.weights) <= self.setup.updates

    @property
    def rises(self) -> int:
        """Updates that raised the loss. Small enough steps downhill never do."""
        return int(loss_rose(np.array(self.losses[:-1]), np.array(self.losses[1:])).sum())

    def next_weights(self, step: int) -> Weights:
        weights = self.weights[step]
        gradients = backward(weights, *self.points, forward(weights, self.points.coordinates)).weights
        return update(weights, gradients, self.setup.rate, self.setup.hidden_biases)


def loss_rose(before: Array, after: Array) -> NDArray[np.bool_]:
    return after > 1.001 * before + 1e-6  # by more than the jitter of a point crossing a neuron's edge


def train(setup: Setup) -> History:
    """Full-batch gradient descent. It stops early if the weights blow up."""
    generator = np.random.RandomState(setup.seed)
    points = make_points(setup, generator)
    weights = initial_weights(generator, setup.width)
    if setup.weight_seed is not None:
        weights = initial_weights(np.random.RandomState(setup.weight_seed), setup.width)
    # A generator of their own keeps the fresh points the same at every width.
    history = History(setup, points, make_points(setup, np.random.RandomState([setup.seed, 1])), [], [], [])

    for _ in range(setup.updates + 1):
        passed = forward(weights, points.coordinates)
        history.weights.append(weights)
        history.losses.append(mean_loss(passed.logits, points.labels))
        history.accuracies.append(accuracy(passed.logits, points.labels))
        weights = update(weights, backward(weights, *points, passed).weights, setup.rate, setup.hidden_biases)
        if max(np.abs(layer).max() for layer in weights) > BLOWN_UP:
            break
    return history
