"""What is on the circles lab's bench, for a reader's own code. docs/python.md lists the fields."""

from copy import deepcopy
from dataclasses import dataclass, field

from relulab.circles.controls.scene import Scene
from relulab.circles.network import Array, Weights, accuracy, forward, mean_loss
from relulab.circles.one_point import Passes


@dataclass(frozen=True, eq=False)
class Bench:
    step: int
    loss: float
    accuracy: float
    weights: Weights
    link: str
    points: Array = field(repr=False)  # (point, coordinate)
    labels: Array = field(repr=False)  # (point,)
    activations: Array = field(repr=False)  # (point, neuron)
    scores: Array = field(repr=False)  # (point,)
    losses: list[float] = field(repr=False)  # at each step
    passes: Passes = field(repr=False)  # on the chosen point


def bench_of(scene: Scene, link: str) -> Bench:
    weights = scene.weights_shown
    (points, labels), losses = scene.history.points, scene.history.losses
    _, activations, scores, _ = forward(weights, points)
    measures = mean_loss(scores, labels), accuracy(scores, labels)
    # A copy, because the page goes on using these arrays.
    return deepcopy(
        Bench(scene.step, *measures, weights, link, points, labels, activations, scores, losses, scene.passes)
    )
