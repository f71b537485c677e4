"""Logistic regression and least squares, as scikit-learn defines them, on dense or sparse features.

Both solve `curvature × step = slope`: least squares once, and logistic regression at each of Newton's steps, for many
fits side by side. The curvature is a matrix of words × words, so conjugate gradients uses only products with it.
Each `yield` is a place where a page can pause the fit.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from relulab.kit.products import product
from relulab.kit.tasks import Steps
from relulab.nets.sparse import Array, Counts

Features = Counts | Array  # (row, feature)

NO_PENALTY = 1e-8  # only to share the weight evenly among words that always occur together
_FEW_WORDS = 600  # up to here least squares is quicker with the whole curvature
_ROWS_AT_A_TIME = 400


def _product(left: Any, right: Any) -> Array:
    return left @ right if isinstance(left, Counts) or isinstance(right, Counts) else product(left, right)


class Lines(NamedTuple):
    """Weighted sums, one a fit."""

    weights: Array  # (fit, feature + 1): the last is the intercept

    def scores(self, features: Features) -> Array:
        """(fit, row)."""
        return _product(features, self.weights[:, :-1].T).T + self.weights[:, -1:]


def _slope(features: Features, errors: Array, weights: Array) -> Array:
    """(fit, row) errors → the slope at each weight. The intercept pays no penalty."""
    return np.column_stack([_product(errors, features) + weights[:, :-1], errors.sum(axis=1)])


def _solve(times: Callable[[Array], Array], target: Array, precision: float) -> Steps[Array]:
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
        yield None
    return solution


def _newton_step(features: Features, slope: Array, curvatures: Array) -> Steps[Array]:
    return _solve(lambda way: _slope(features, curvatures * Lines(way).scores(features), way), slope, 0.02)


def least_squares(
    features: Counts, targets: Array, sizes: Array, penalties: Sequence[float] = (NO_PENALTY,), precision: float = 1e-6
) -> Steps[Lines]:
    """Minimize Σ sizes × error² + penalty × Σ weights², once for each penalty. A row stands for `sizes` messages."""
    # Everything is measured from its mean, or the words would share in an offset that is not theirs.
    mean_counts, mean_target = sizes @ features / sizes.sum(), np.average(targets, weights=sizes)
    pull = (sizes * (targets - mean_target)) @ features  # (word,)

    def times_curvature(penalty: float, way: Array) -> Array:
        return (sizes * (features @ way[0] - mean_counts @ way[0])) @ features + penalty * way

    weights = np.zeros((len(penalties), len(pull)))  # (fit, word)
    if len(pull) > _FEW_WORDS:
        for fit, penalty in enumerate(penalties):
            (weights[fit],) = yield from _solve(partial(times_curvature, penalty), pull[None], precision)
    else:
        curvature, used = np.zeros((len(pull), len(pull))), np.flatnonzero(sizes)
        for first in range(0, len(used), _ROWS_AT_A_TIME):
            rows = used[first : first + _ROWS_AT_A_TIME]
            scaled = (features.dense(rows) - mean_counts) * np.sqrt(sizes[rows, None])
            curvature += scaled.T @ scaled
            yield None
        for fit, penalty in enumerate(penalties):
            weights[fit] = np.linalg.solve(curvature + penalty * np.eye(len(pull)), pull)
            yield None
    return Lines(np.column_stack([weights, mean_target - weights @ mean_counts]))


def logistic(features: Features, negatives: Array, positives: Array) -> Steps[Lines]:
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
        slope = _slope(features, sizes * probabilities - positives, weights)
        if np.abs(slope).max() < 1e-6 * sizes[0].sum():
            break
        step = yield from _newton_step(features, slope, sizes * probabilities * (1 - probabilities))
        for _ in range(30):  # halve a step that overshoots
            new_costs, probabilities = cost(weights - step)
            if not (overshoots := new_costs > costs + 1e-9).any():
                break
            step[overshoots] /= 2
        weights, costs = weights - step, new_costs
    return Lines(weights)


def balanced_logistic(features: Features, truths: Array, sizes: Array | float = 1) -> Steps[Lines]:
    """A probe: each class gets half of the total weight, however rare it is.

    `truths` is (fit, row): how many of a row's `sizes` texts have the property, so 0 or 1 where a row is one text.
    """
    having = np.asarray(truths, dtype=np.float64)
    lacking = sizes - having
    share = having.sum(axis=1, keepdims=True) / (having + lacking).sum(axis=1, keepdims=True)
    return logistic(features, lacking / (2 * (1 - share)), having / (2 * share))


def balanced_accuracy(said: Array, truth: Array) -> Array:
    """The mean of the two classes' recalls, so guessing scores 0.5. (..., row) and (row,) booleans → (...,)."""
    return (said[..., truth].mean(axis=-1) + (~said[..., ~truth]).mean(axis=-1)) / 2


def mcc(said: Array, truth: Array) -> Array:
    """Matthews correlation: 1 is perfect, and guessing scores 0. (..., row) and (row,) booleans → (...,)."""
    caught, false_alarms = (said & truth).sum(axis=-1, dtype=float), (said & ~truth).sum(axis=-1, dtype=float)
    return mcc_of_counts(caught, false_alarms, truth.sum() - caught, (~truth).sum() - false_alarms)


def mcc_of_counts(caught: Array, false_alarms: Array, missed: Array, passed: Array) -> Array:
    """0 where there is nothing to divide by, as in scikit-learn."""
    margins = (caught + false_alarms) * (missed + passed) * (caught + missed) * (false_alarms + passed)
    return (caught * passed - false_alarms * missed) / np.sqrt(np.maximum(margins, 1))
