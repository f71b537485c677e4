"""Logistic regression and least squares, as scikit-learn defines them, on dense or sparse features.

Both take Newton steps. A step solves `curvature × step = slope` by conjugate gradients, which needs only products
with the features and never the curvature itself, a matrix of words × words. Many fits run side by side.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relulab.text.data.counts import Array, Counts

Features = Counts | Array  # (row, feature)


class Lines(NamedTuple):
    """Weighted sums, one a fit."""

    weights: Array  # (fit, feature + 1): the last is the intercept

    def scores(self, features: Features) -> Array:
        """(fit, row)."""
        return (features @ self.weights[:, :-1].T).T + self.weights[:, -1:]


def _slope(features: Features, errors: Array, weights: Array, penalty: float) -> Array:
    """(fit, row) errors → the slope at each weight. The intercept pays no penalty."""
    return np.column_stack([errors @ features + penalty * weights[:, :-1], errors.sum(axis=1)])


def _solve(times: Callable[[Array], Array], target: Array, precision: float) -> Array:
    """Conjugate gradients: the x for which times(x) is the target, for each fit."""
    solution, residual, direction = np.zeros_like(target), target.copy(), target.copy()
    size = first_size = (residual**2).sum(axis=1, keepdims=True)
    for _ in range(1000):
        if (size <= precision**2 * first_size + 1e-24).all():
            break
        pushed = times(direction)
        distance = size / np.maximum((direction * pushed).sum(axis=1, keepdims=True), 1e-300)
        solution += distance * direction
        residual -= distance * pushed
        size, last_size = (residual**2).sum(axis=1, keepdims=True), size
        direction = residual + size / np.maximum(last_size, 1e-300) * direction
    return solution


def _newton_step(features: Features, slope: Array, curvatures: Array, penalty: float, precision: float) -> Array:
    return _solve(
        lambda way: _slope(features, curvatures * Lines(way).scores(features), way, penalty), slope, precision
    )


def least_squares(features: Features, targets: Array, sizes: Array) -> Lines:
    """Fit (row,) targets, where a row stands for `sizes` messages. One Newton step is exact."""
    penalty = 1e-8  # only to share the weight evenly among words that always occur together
    weights = np.zeros((1, features.shape[1] + 1))
    weights[0, -1] = np.average(targets, weights=sizes)  # or the words would share in an offset that is not theirs
    slope = _slope(features, (sizes * (weights[0, -1] - targets))[None], weights, penalty)
    return Lines(weights - _newton_step(features, slope, sizes[None], penalty, 1e-6))


def logistic(features: Features, negatives: Array, positives: Array) -> Lines:
    """Minimize the summed cross-entropy + ½ Σ weights², given (fit, row) amounts of each class."""
    sizes = negatives + positives

    def cost(weights: Array) -> tuple[Array, Array]:
        scores = Lines(weights).scores(features)
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        total = (sizes * softplus - positives * scores).sum(axis=1) + 0.5 * (weights[:, :-1] ** 2).sum(axis=1)
        return total, np.exp(scores - softplus)

    weights = np.zeros((len(sizes), features.shape[1] + 1))
    costs, probabilities = cost(weights)
    for _ in range(50):
        slope = _slope(features, sizes * probabilities - positives, weights, 1.0)
        if np.abs(slope).max() < 1e-6 * sizes[0].sum():
            break
        step = _newton_step(features, slope, sizes * probabilities * (1 - probabilities), 1.0, 0.02)
        for _ in range(30):  # halve a step that overshoots
            new_costs, probabilities = cost(weights - step)
            if not (overshoots := new_costs > costs + 1e-9).any():
                break
            step[overshoots] /= 2
        weights, costs = weights - step, new_costs
    return Lines(weights)
