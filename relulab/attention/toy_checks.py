"""What a trained toy has really learned, and how that varies with its seed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from relulab.attention import toy
from relulab.attention.repeats import Performance, Scores, performance, scores_of
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, growing_task, part
from relulab.nets.transformer import Head, Transformer, forward, logits, replacing

GOOD = 0.9  # an accuracy
INDUCTION = 0.4  # a score from which a head counts as an induction head
CENSUS_SEEDS = range(16)

Outcome = Literal["circuit", "peeks", "shortcut", "unsolved", "unclear"]


@stored
def on_periods(model: Transformer, periods: Sequence[int], without: tuple[Head, ...] = ()) -> Performance:
    repeats = toy.fresh_repeats(periods)
    return performance(model, forward(model, repeats.ids, replacing(without))[-1].stream, repeats)


def accuracy(model: Transformer, periods: Sequence[int], without: tuple[Head, ...] = ()) -> float:
    return on_periods(model, periods, without).accuracy


def _accuracy_with_the_future_cut_off(model: Transformer, periods: Sequence[int]) -> float:
    """As when a model writes text: each prediction is made before its answer exists."""
    repeats = toy.fresh_repeats(periods)
    last = [forward(model, repeats.ids[:, :end])[-1].stream[:, -1] for end in range(1, toy.PLACES + 1)]
    guesses = logits(model, np.stack(last, axis=1)).argmax(axis=-1)
    return float((guesses[repeats.is_predictable] == repeats.targets).mean())


class Report(NamedTuple):
    trained: float  # accuracy on new sequences of the periods that it trained on
    other: float  # on periods that it never met
    other_periods: tuple[int, ...]
    honest: float  # as `trained`, but with no later token there to look at
    scores: Scores

    @property
    def outcome(self) -> Outcome:
        if self.trained - self.honest > 0.2:
            return "peeks"
        if self.trained < GOOD:
            return "unsolved"
        if self.other < 0.5:
            return "shortcut"
        return "circuit" if self.other >= 0.8 and self.scores.induction.max() >= INDUCTION else "unclear"


@stored
def report(model: Transformer, periods: Sequence[int]) -> Report:
    # Looking back by a multiple of the period works too, so a period that divides the trained one is no test.
    others = tuple(other for other in range(3, 10) if all(period % other for period in periods))
    repeats = toy.fresh_repeats(toy.PERIODS)  # on one period alone, a head that counts places would score as well
    scores = scores_of(forward(model, repeats.ids), repeats)
    trained = accuracy(model, periods)
    honest = _accuracy_with_the_future_cut_off(model, periods) if scores.ahead.any() else trained
    return Report(trained, accuracy(model, others), others, honest, scores)


class Seed(NamedTuple):
    seed: int
    solved_at: int | None
    report: Report
    alone: list[float]  # accuracy when each head of layer 0 is the only one left in its layer

    @property
    def one_head_carries_it(self) -> bool:
        return self.report.outcome == "circuit" and max(self.alone) >= GOOD


@growing_task("Training the toy from many seeds", list[Seed])
def census(rows: list[Seed], setup: toy.Setup) -> Steps[list[Seed]]:
    for seed in CENSUS_SEEDS:
        # Not through the store, which would keep every step of every seed.
        steps = toy.train.begin(setup._replace(seed=seed))
        history = yield from part(steps, seed / len(CENSUS_SEEDS), (seed + 1) / len(CENSUS_SEEDS))
        model = history.moments[-1].model
        others = [tuple(Head(0, other) for other in range(toy.HEADS) if other != kept) for kept in range(toy.HEADS)]
        alone = [accuracy(model, setup.periods, without) for without in others]
        rows.append(Seed(seed, history.solved_at, report(model, setup.periods), alone))
    return rows
