"""One training of the circles network, with every step kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray

from relulab.circles.network import Array, Weights, accuracy, backward, forward, initial_weights, mean_loss, update
from relulab.circles.points import Points, Shape, make_points
from relulab.kit.tasks import Steps, task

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
    start: int | None = None  # the weights' own seed. None: the generator that made the points goes on to draw them


@dataclass(frozen=True, eq=False)
class History:
    """Entry k of each list is the state after k updates."""

    setup: Setup
    points: Points
    fresh_points: Points  # from the same source, never trained on
    weights: list[Weights]
    losses: list[float]
    accuracies: list[float]

    @property
    def last_step(self) -> int:
        return len(self.weights) - 1

    @property
    def blew_up(self) -> bool:
        return self.last_step < self.setup.updates

    @cached_property
    def rises(self) -> int:
        """Updates that raised the loss. Small enough steps downhill never do."""
        return int(loss_rose(self.losses).sum())

    @property
    def rate_verdict(self) -> Literal["blew up", "overshoots", "unclear", "calm"]:
        if self.blew_up:
            return "blew up"
        if self.rises > 0.01 * self.setup.updates or (self.rises and max(self.losses) > self.losses[0]):
            return "overshoots"
        return "unclear" if self.rises else "calm"

    def next_weights(self, step: int) -> Weights:
        weights = self.weights[step]
        gradients = backward(weights, *self.points, forward(weights, self.points.coordinates)).weights
        return update(weights, gradients, self.setup.rate, self.setup.hidden_biases)


def loss_rose(losses: ArrayLike) -> NDArray[np.bool_]:
    """(step, ...) losses → whether each one after the first is above the one before it."""
    before, after = np.asarray(losses)[:-1], np.asarray(losses)[1:]
    return after > 1.001 * before + 1e-6  # by more than the jitter of a point crossing a neuron's edge


def draw(setup: Setup) -> tuple[Points, Weights]:
    """All that is random: the points, and the weights before the first update."""
    generator = RandomState(setup.seed)
    points = make_points(setup.shape, setup.noise, generator)
    return points, initial_weights(generator if setup.start is None else RandomState(setup.start), setup.width)


def descend(setup: Setup, points: Points, weights: Weights) -> Iterator[tuple[Weights, Array]]:
    """Full-batch gradient descent: the weights and their logits at each step. It ends early if they blow up."""
    for _ in range(setup.updates + 1):
        passed = forward(weights, points.coordinates)
        yield weights, passed.logits
        weights = update(weights, backward(weights, *points, passed).weights, setup.rate, setup.hidden_biases)
        if max(np.abs(layer).max() for layer in weights) > BLOWN_UP:
            return


@task("Training")
def train(setup: Setup) -> Steps[History]:
    points, first_weights = draw(setup)
    # A generator of their own keeps the fresh points the same at every width.
    fresh_points = make_points(setup.shape, setup.noise, RandomState([setup.seed, 1]))
    history = History(setup, points, fresh_points, [], [], [])
    for weights, logits in descend(setup, points, first_weights):
        history.weights.append(weights)
        history.losses.append(mean_loss(logits, points.labels))
        history.accuracies.append(accuracy(logits, points.labels))
        yield history.last_step / setup.updates
    return history
