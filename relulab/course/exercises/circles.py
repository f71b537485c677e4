from collections.abc import Iterator
from typing import Any

import numpy as np

from relulab.circles.controls.scene import Scene
from relulab.circles.network import Array
from relulab.circles.one_point import Passes, as_in_training
from relulab.course.trying import Case, Exercise, Function, drawn


def sigmoid(score: Any) -> float:
    return 1 / (1 + np.exp(-score))


def forward(x: Array, w1: Array, b1: Array, w2: Array, b2: float) -> float:
    """The probability of class 1.

    x:  (coordinate,) one point
    w1: (coordinate, neuron)
    b1: (neuron,)
    w2: (neuron,)
    b2: one number
    """
    h = np.maximum(x @ w1 + b1, 0)  # (neuron,)
    score = h @ w2 + b2
    return sigmoid(score)


def backward(x: Array, z: Array, w2: Array, p: float, y: int) -> Array:
    """The slopes of the loss at w1, (coordinate, neuron).

    x:  (coordinate,) one point
    z:  (neuron,) the sums, before the ReLU
    w2: (neuron,)
    p:  the probability that it gave to class 1
    y:  the label, 0 or 1
    """
    d_score = p - y
    d_h = d_score * w2  # (neuron,)
    d_z = d_h * (z > 0)  # (neuron,)
    return np.outer(x, d_z)


def _forward_cases() -> Iterator[Case]:
    for seed, width in enumerate((2, 3, 2, 4, 3, 1)):
        x, *weights = drawn((2,), (2, width), (width,), (width,), (), seed=seed)
        yield x / 2, *weights


def _backward_cases() -> Iterator[Case]:
    for seed, width in enumerate((3, 2, 2, 4, 3, 1)):
        yield *drawn((2,), (width,), (width,), seed=seed), (0.25, 0.9, 0.6)[seed % 3], seed % 2


def _by_forward(function: Function) -> dict[str, Any]:
    def passes(scene: Scene) -> Passes:
        return as_in_training(scene.weights, *scene.point)._replace(p=function(scene.point[0], *scene.weights).item())

    return {"passes": property(passes)}


def _by_backward(function: Function) -> dict[str, Any]:
    def passes(scene: Scene) -> Passes:
        (x, y), found = scene.point, as_in_training(scene.weights, *scene.point)
        return found._replace(d_w1=function(x, found.z, scene.weights.w2, found.p, y))

    return {"passes": property(passes)}


EXERCISES = (
    Exercise(
        forward,
        _forward_cases,
        {
            lambda x, w1, b1, w2, b2: (
                np.maximum(x @ w1 + b1, 0) @ w2 + b2
            ): "That is the score. The sigmoid turns it into a probability.",
            lambda x, w1, b1, w2, b2: sigmoid((x @ w1 + b1) @ w2 + b2): "The ReLU is missing: np.maximum(z, 0).",
            lambda x, w1, b1, w2, b2: sigmoid(
                np.maximum(w1 @ x + b1, 0) @ w2 + b2
            ): "The matrix is the wrong way round. A neuron is a column of w1, so write x @ w1.",
            lambda *case: 1 - forward(*case): "That is the probability of class 0. The sigmoid has exp(−score).",
        },
        _by_forward,
        "The probability p under “Forward” now comes from it. Pick another point.",
        given=(sigmoid,),
    ),
    Exercise(
        backward,
        _backward_cases,
        {
            lambda x, z, w2, p, y: np.outer(
                x, (p - y) * w2
            ): "A neuron that is off passes nothing back. Multiply by (z > 0).",
            lambda *case: backward(*case).T: "The matrix is transposed. It needs a row for each coordinate, as w1 has.",
            lambda *case: -backward(*case): "The sign is turned. The slope at the score is p − y.",
            lambda x, z, w2, p, y: np.outer(
                x, (p - y) * w2 * np.maximum(z, 0)
            ): "The ReLU's slope is 1 where it is on, and not its value.",
        },
        _by_backward,
        "The last column under “Backward” now comes from it. Pick another point.",
    ),
)
