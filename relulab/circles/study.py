"""How hundreds of starts end, on the same points and with the same settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relulab.circles.batch import Batch, batch_size
from relulab.circles.experiment import SUCCESS, Setup, descend, draw, loss_rose
from relulab.circles.geometry import gaps, is_enclosed
from relulab.circles.network import Array, Weights, accuracy, initial_weights, mean_loss
from relulab.circles.points import Points
from relulab.kit.tasks import Steps

Outcome = Literal["success", "overshoots", "open side", "stuck"]


@dataclass(frozen=True)
class Study:
    starts: Sequence[int]  # `RandomState(start)` draws each one's weights
    weights: Weights  # after the last update, each with a leading start axis
    accuracies: Array  # (start,)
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


class Luck(NamedTuple):
    verdict: Literal["lucky", "unlucky", "usual", "unclear"]
    succeeds: bool
    other_successes: int
    others: int


def judge_luck(study: Study, start: int | None, reached: float) -> Luck:
    others = study.succeeded[[each != start for each in study.starts]]
    figures = reached >= SUCCESS, int(others.sum()), len(others)
    if abs(others.mean() - 0.5) < len(others) ** -0.5:  # within two standard errors of a coin's toss
        return Luck("unclear", *figures)
    return Luck("usual" if (others.mean() > 0.5) == figures[0] else "lucky" if figures[0] else "unlucky", *figures)


class Ending(NamedTuple):
    start: int
    accuracy: float
    outcome: Outcome


def _watched_steps(updates: int) -> set[int]:
    """Where the loss is measured, since measuring costs as much as updating.

    A start that overshoots climbs above where it began, or zigzags so that one of its last two updates goes up.
    """
    return {0, max(0, updates - 2), updates - 1, updates}


def _outcomes(setup: Setup, weights: Weights, accuracies: ArrayLike, losses: ArrayLike) -> NDArray[np.str_]:
    """The first that fits, for one start or for many. `losses` is (watched step, ...)."""
    tests: dict[Outcome, NDArray[np.bool_] | np.bool_] = {
        "success": np.asarray(accuracies) >= SUCCESS,
        "overshoots": loss_rose(losses).any(axis=0),
        "open side": ~is_enclosed(weights) & (setup.shape == "circles"),  # the other shapes need no fence
    }
    return np.select(list(tests.values()), list(tests), "stuck")


def study_steps(setup: Setup, points: Points, starts: Sequence[int]) -> Steps[Study]:
    generator = np.random.RandomState(0)

    def first_weights(start: int) -> Weights:
        generator.seed(start)  # much quicker than a new generator
        return initial_weights(generator, setup.width)

    size, watched = batch_size(setup.width, points), _watched_steps(setup.updates)
    finished = []
    for done in range(0, len(starts), size):
        some = starts[done : done + size]
        batch = Batch([first_weights(start) for start in some], points, setup.hidden_biases)
        losses = [batch.losses()]
        for step in range(1, setup.updates + 1):
            batch.update(setup.rate)
            if step in watched:
                losses.append(batch.losses())
            yield (done + len(some) * step / setup.updates) / len(starts)
        weights, accuracies = batch.weights(), batch.accuracies()
        finished.append((*weights, accuracies, _outcomes(setup, weights, accuracies, losses)))

    *layers, accuracies, outcomes = (np.concatenate(column) for column in zip(*finished, strict=True))
    return Study(starts, Weights(*layers), accuracies, outcomes.tolist())


def ending_steps(setup: Setup, start: int) -> Steps[Ending]:
    """Train one start alone, with the very arithmetic that the page uses when the start is loaded.

    A study rounds to float32. Steps that overshoot magnify any rounding, so there the two can end far apart.
    """
    points, first_weights = draw(replace(setup, start=start))
    watched, losses = _watched_steps(setup.updates), []
    for step, reached in enumerate(descend(setup, points, first_weights)):
        weights, logits = reached
        if step in watched:
            losses.append(mean_loss(logits, points.labels))
        yield step / setup.updates
    if step not in watched:  # it blew up before the end
        losses.append(mean_loss(logits, points.labels))
    right = accuracy(logits, points.labels)
    return Ending(start, right, _outcomes(setup, weights, right, losses).tolist())
