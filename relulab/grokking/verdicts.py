"""What the figures come to. A view only puts these records into words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from relulab.grokking import waves
from relulab.grokking.network import Weights, forward, held_out_accuracy
from relulab.grokking.sums import Sums
from relulab.grokking.training import Moment, Setup, train
from relulab.kit.tasks import Steps, part, task
from relulab.nets.arrays import Array

# Shares of pairs that are right. Doubles may never be learned, so 100% of the held-out ones is too much to ask.
LEARNED, FITTED, FEW, HARDLY_ANY = 0.9, 0.99, 0.2, 0.05
FEWEST_HELD_OUT = 20  # pairs, to judge by
ONE_WAVE = 0.75  # the share of a neuron's variance at one frequency
SAME_SHIFT = 30  # degrees

Stage = Literal["learned", "memorised", "not yet", "unclear"]


def is_judgeable(sums: Sums) -> bool:
    return int(sums.is_held_out.sum()) >= FEWEST_HELD_OUT


def stage(moment: Moment, sums: Sums) -> Stage:
    if not is_judgeable(sums):
        return "unclear"
    if moment.held_out >= LEARNED:
        return "learned" if moment.training >= LEARNED else "unclear"
    return "memorised" if moment.training >= FITTED and moment.held_out <= FEW else "not yet"


def grokked(moments: Sequence[Moment], sums: Sums) -> tuple[int, int] | None:
    """The steps at which it had first memorised and first learned, if it did both, in that order."""
    stages = [stage(moment, sums) for moment in moments]
    if "learned" not in stages or "memorised" not in stages[: stages.index("learned")]:
        return None
    return moments[stages.index("memorised")].step, moments[stages.index("learned")].step


class Doubles(NamedTuple):
    """How the held-out pairs a + a fare, and a reason: the score of the answer a + a for other pairs a + b."""

    verdict: Literal["pushed down", "behind", "level"]
    wrong: int
    doubles: int
    others_wrong: int
    others: int
    echo_of_waves: float  # that score as a share of the right answer's, with only each neuron's main frequency
    echo: float  # in the whole network


def judge_doubles(moment: Moment, sums: Sums) -> Doubles:
    doubles, others = (~moment.is_right[sums.is_held_out & kind] for kind in (sums.is_double, ~sums.is_double))
    echoes = _echo(waves.cut(moment.weights, "keep"), sums), _echo(moment.weights, sums)
    found = Doubles("level", int(doubles.sum()), len(doubles), int(others.sum()), len(others), *echoes)
    if found.wrong * found.others <= found.others_wrong * found.doubles:
        return found
    return found._replace(verdict="pushed down" if found.echo < found.echo_of_waves - 0.05 else "behind")


def _echo(weights: Weights, sums: Sums) -> float:
    scores = forward(*weights, sums.counts).scores
    scores -= scores.mean(axis=0)  # softmax sees only differences
    pairs = np.flatnonzero(~sums.is_double)
    at_doubles = scores[2 * sums.pairs[pairs].T % sums.modulus, pairs]  # (2, pair): at a + a, and at b + b
    return float(at_doubles.mean() / (scores[sums.answers[pairs], pairs].mean() or 1))


class Evidence(NamedTuple):
    """Held-out accuracies: of the whole network, and after each cut."""

    verdict: Literal["holds", "hidden", "nothing", "unclear"]
    whole: float
    after: dict[waves.Cut, float]


def judge_explanation(whole: float, after: dict[waves.Cut, float], sums: Sums) -> Evidence:
    if not is_judgeable(sums):
        return Evidence("unclear", whole, after)
    if min(whole, after["keep"]) >= LEARNED and after["remove"] <= FEW and after["control"] >= whole - 0.1:
        return Evidence("holds", whole, after)
    if after["keep"] >= max(whole + FEW, 0.5):
        return Evidence("hidden", whole, after)
    return Evidence("nothing" if max(whole, *after.values()) <= FEW else "unclear", whole, after)


Outcome = Literal["most", "some", "few"]


def outcome(accuracy: float) -> Outcome:
    """What a reader who predicts has to choose among."""
    return "most" if accuracy >= 1 - FEW else "few" if accuracy <= FEW else "some"


class Progress(NamedTuple):
    """What goes on beneath the accuracy, at one recorded step."""

    step: int
    held_out: float
    with_waves_only: float  # the held-out accuracy with only each neuron's main frequency
    purity: float  # the median neuron's share of variance at its main frequency


@task("Testing every recorded step")
def progress(setup: Setup) -> Steps[list[Progress]]:
    moments, found = (yield from part(train.on(setup), 0, 0.8)), list[Progress]()
    for moment in moments:
        with_waves_only = held_out_accuracy(waves.cut(moment.weights, "keep"), setup.sums)
        purity = float(np.median(waves.spectra(moment.weights.W).max(axis=1)))
        found.append(Progress(moment.step, moment.held_out, with_waves_only, purity))
        yield 0.8 + 0.2 * len(found) / len(moments)
    return found


class Onset(NamedTuple):
    verdict: Literal["there before", "no rule", "unclear"]
    at: Progress  # an early step at which only the waves do well, or else the step at which they do best


def judge_onset(steps: Sequence[Progress], sums: Sums) -> Onset:
    best = max(steps, key=lambda each: each.with_waves_only)
    shows_at = next((at for at, each in enumerate(steps) if each.held_out > FEW), len(steps))
    unseen = [each for each in steps[:shows_at] if each.held_out <= HARDLY_ANY]
    highest = max((each.with_waves_only for each in unseen), default=0)
    if not is_judgeable(sums):
        return Onset("unclear", best)
    if highest >= 0.5:
        return Onset("there before", next(each for each in unseen if each.with_waves_only >= max(0.5, 0.9 * highest)))
    return Onset("no rule" if best.with_waves_only <= FEW and shows_at == len(steps) else "unclear", best)


def writes_double_the_shift(weights: Weights) -> int:
    """How many neurons write a wave that is shifted twice as far as the one they read, as the formula has it."""
    read, written = shifts_of(weights)
    return int((np.cos(written - 2 * read) >= np.cos(np.radians(SAME_SHIFT))).sum())


def shifts_of(weights: Weights) -> tuple[Array, Array]:
    frequencies = waves.main_frequencies(weights.W)
    return waves.shifts(weights.W, frequencies), waves.shifts(weights.V.T, frequencies)
