"""The phase diagram of Elhage et al. (2022): two features, and one dimension to keep them in.

The first feature has importance 1, and the second a relative importance. There are three natural solutions:

    W = (1, 0)     keep the first, and answer the second with its mean
    W = (0, 1)     keep the second
    W = (1, −1)    keep both, pointing opposite ways: right when one is present, and wrong when both are

Dropping a feature costs in proportion to its probability p, and a collision in proportion to p². So as features
become rare, keeping both must win, and the best solution changes abruptly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relulab.kit.tasks import Steps, part
from relulab.nets.arrays import Array
from relulab.nets.trainer import Slopes, descend
from relulab.superposition.geometry import kept
from relulab.superposition.network import forward, gradients
from relulab.superposition.pieces import Adam, groups
from relulab.superposition.training import Schedule

PHASES = ("first only", "second only", "both", "neither")  # the candidates are the first three
FIRST_ONLY, SECOND_ONLY, BOTH, NEITHER = range(4)
TRAINING_POINTS, SCORING_POINTS = 7, 32  # along each feature's range
SCHEDULE = Schedule(steps=150, batch_size=(TRAINING_POINTS + 1) ** 2, rate=0.15)
START_DEGREES = (10, 80, 135)  # of the point (W₁, W₂). One is near each candidate, as each can be a local minimum


class PhaseGrid(NamedTuple):
    """The best trained model for each cell."""

    probabilities: Array  # (probability,)
    importances: Array  # (importance,) of the second feature
    W: Array  # (probability, importance, feature)
    bias: Array  # (probability, importance, feature)
    loss: Array  # (probability, importance)
    phase: NDArray[np.intp]  # (probability, importance) an index into PHASES


class Phase(NamedTuple):
    best: list[int]  # the candidates with the lowest exact loss. Two mean that it is unclear.
    trained: int


def judge_phase(column: PhaseGrid, probability: float) -> Phase:
    exact = candidate_losses(probability, float(column.importances[0]))
    trained = column.phase[np.abs(column.probabilities - probability).argmin(), 0]
    return Phase(np.flatnonzero(np.isclose(exact, exact.min())).tolist(), int(trained))


def dropped_loss(p: Array | float) -> Array:
    """A dropped feature's best answer is its mean, p/2, so its error is its variance, E[x²] − E[x]²."""
    return np.asarray(p / 3 - p**2 / 4)


def paired_loss(p: Array | float, bias: Array | float) -> Array:
    """One feature's squared error in an opposite pair, whose output is ReLU(own − other + bias), for a bias in [0, 1].

    - The other is absent: the output is too high by the bias.
    - The other is present but smaller than the bias: too high by their difference, which integrates to bias³/3.
    - The other is larger, by t: too low by min(own, t), and so right if the feature itself is absent. For a given t
      the mean square is t² − 2t³/3, which is integrated from 0 to 1 − bias.
    """
    other_absent = (1 - p) * bias**2
    other_small = p * bias**3 / 3
    collision = p**2 * ((1 - bias) ** 3 / 3 - (1 - bias) ** 4 / 6)
    return np.asarray(other_absent + other_small + collision)


def best_paired_bias(p: Array | float) -> Array:
    """Where the slope of `paired_loss` is zero. The slope rises from below zero to above it, so halving finds it."""
    low, high = np.zeros(np.shape(p)), np.ones(np.shape(p))
    for _ in range(50):
        bias = (low + high) / 2
        slope = 2 * (1 - p) * bias + p * bias**2 - p**2 * ((1 - bias) ** 2 - 2 * (1 - bias) ** 3 / 3)
        low, high = np.where(slope < 0, bias, low), np.where(slope < 0, high, bias)
    return (low + high) / 2


def candidate_losses(p: Array | float, importance: Array | float) -> Array:
    """(candidate, ...) each candidate's exact loss with its best biases. The arguments broadcast together."""
    first_only = importance * dropped_loss(p)
    second_only = dropped_loss(p)
    both = (1 + importance) * paired_loss(p, best_paired_bias(p))
    return np.stack(np.broadcast_arrays(first_only, second_only, both))


def boundaries(p: Array | float) -> tuple[Array, Array]:
    """The relative importances between which keeping both wins. Where it never does, both are 1."""
    dropped, paired = dropped_loss(p), paired_loss(p, best_paired_bias(p))
    # Solve (1 + importance) · paired = dropped. The other boundary is its mirror image, with the features swapped.
    upper = np.maximum(dropped / paired - 1, 1)
    return 1 / upper, upper


def train_grid(rows: ArrayLike, columns: ArrayLike) -> Steps[PhaseGrid]:
    """Train each probability with each importance, from a few starts. Free weights can beat the candidates."""
    probabilities, importances = np.asarray(rows, dtype=float), np.asarray(columns, dtype=float)
    # A model for each probability, importance and start, along one axis.
    axes = np.meshgrid(probabilities, importances, np.radians(START_DEGREES), indexing="ij")
    p, importance, angle = (axis.ravel() for axis in axes)
    W = np.stack([np.cos(angle), np.sin(angle)], axis=1)[:, None, :].astype(np.float32)
    bias = np.zeros((len(W), 2), np.float32)
    d_W, d_bias = np.zeros_like(W), np.zeros_like(bias)
    training_share = 0.9  # of the time; the rest is scoring

    x = _points(TRAINING_POINTS)
    costs = _costs(x, p, importance)

    def slopes_at(_step: int) -> Steps[Slopes]:
        for group in groups(len(W), x.size):
            d_W[group], d_bias[group] = gradients(W[group], bias[group], x, costs[group])
            yield group.start / len(W)
        return d_W, d_bias

    yield from part(descend(Adam([W, bias]), SCHEDULE.steps, slopes_at, SCHEDULE.rates), 0, training_share)

    x, loss = _points(SCORING_POINTS), np.zeros(len(W))
    for group in groups(len(W), x.size):
        squared_errors = (forward(W[group], bias[group], x).output - x) ** 2
        loss[group] = (_costs(x, p[group], importance[group]) * squared_errors).sum(axis=(1, 2))
        yield training_share + (1 - training_share) * group.start / len(W)

    by_cell = np.arange(len(W)).reshape(axes[0].shape)  # (probability, importance, start) each model's row
    best = by_cell[:, :, 0] + loss[by_cell].argmin(axis=2)
    first, second = kept(W)[best, 0], kept(W)[best, 1]
    phase = np.select([first & second, first, second], [BOTH, FIRST_ONLY, SECOND_ONLY], NEITHER)
    return PhaseGrid(probabilities, importances, W[best, 0].astype(float), bias[best].astype(float), loss[best], phase)


def _points(count: int) -> Array:
    """(feature, input) every pairing of a feature's values: absent, or the middle of one of `count` equal parts.

    With two features a grid covers all inputs, and every cell can share it. Only the inputs' weights differ.
    """
    values = np.append(0, (np.arange(count) + 0.5) / count)
    return np.array(np.meshgrid(values, values), np.float32).reshape(2, -1)


def _costs(x: Array, p: Array, importance: Array) -> Array:
    """(model, feature, input) each feature's importance times each input's probability."""
    values_when_present = np.count_nonzero(np.unique(x))
    present = np.count_nonzero(x, axis=0)  # 0, 1 or 2 for each input
    if_absent, if_present = 1 - p, p / values_when_present
    by_count = np.stack([if_absent**2, if_absent * if_present, if_present**2], axis=1).astype(np.float32)
    importances = np.stack([np.ones_like(importance), importance], axis=1).astype(np.float32)
    return importances[:, :, None] * by_count[:, None, present]
