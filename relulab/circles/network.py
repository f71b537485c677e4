"""A 2 → width → 1 ReLU network whose backward pass is written by hand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Weights(NamedTuple):
    w1: Array  # (coordinate, neuron): a column is a neuron's weight vector
    b1: Array  # (neuron,) stays zero without hidden biases
    w2: Array  # (neuron,)
    b2: Array  # a single number


class Forward(NamedTuple):
    preactivations: Array  # (point, neuron)
    activations: Array  # (point, neuron)
    logits: Array  # (point,)
    probabilities: Array  # (point,)


class Backward(NamedTuple):
    """The slope of the loss at each value of the forward pass, and then at the weights."""

    logits: Array
    activations: Array
    preactivations: Array
    weights: Weights


def forward(weights: Weights, points: Array) -> Forward:
    preactivations = points @ weights.w1 + weights.b1
    activations = np.maximum(preactivations, 0)
    logits = activations @ weights.w2 + weights.b2
    probabilities = 0.5 + 0.5 * np.tanh(logits / 2)  # the sigmoid, in a form that cannot overflow
    return Forward(preactivations, activations, logits, probabilities)


def backward(weights: Weights, points: Array, labels: Array, passed: Forward) -> Backward:
    """Gradients of the cross-entropy summed over the points."""
    # The sigmoid and the logarithm cancel. Taken one at a time, they divide by a probability that can be 0.
    d_logits = passed.probabilities - labels
    d_activations = np.outer(d_logits, weights.w2)
    d_preactivations = d_activations * (passed.preactivations > 0)  # a neuron that is off passes nothing back
    d_weights = Weights(
        w1=points.T @ d_preactivations,
        b1=d_preactivations.sum(axis=0),
        w2=passed.activations.T @ d_logits,
        b2=d_logits.sum(),
    )
    return Backward(d_logits, d_activations, d_preactivations, d_weights)


def update(weights: Weights, gradients: Weights, rate: float, hidden_biases: bool) -> Weights:
    moved = Weights(*(weight - rate * gradient for weight, gradient in zip(weights, gradients, strict=True)))
    return moved if hidden_biases else moved._replace(b1=weights.b1)


def mean_loss(logits: Array, labels: Array) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))


def accuracy(logits: Array, labels: Array) -> float:
    return float(np.mean((logits > 0) == labels))


def initial_weights(generator: np.random.RandomState, width: int) -> Weights:
    """He initialization: each layer's variance is 2 / its number of inputs."""
    w1 = generator.randn(2, width) * np.sqrt(2 / 2)
    w2 = generator.randn(width) * np.sqrt(2 / width)
    return Weights(w1, np.zeros(width), w2, np.array(0.1))


def without(weights: Weights, neurons: Sequence[int]) -> Weights:
    """The network with these neurons' contributions removed."""
    return weights._replace(w2=np.where(np.isin(np.arange(len(weights.w2)), neurons), 0.0, weights.w2))
