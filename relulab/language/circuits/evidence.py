"""What a circuit's measurements say: four questions, and the one verdict that follows from their answers.

Every figure is a share of the *gap*: the mean lead on the clean texts, less that on the corrupted ones.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.language.behaviours import Texts
from relulab.language.circuits.record import Record, Side
from relulab.nets.parts import Array

Answer = Literal["yes", "no", "unclear"]
Verdict = Literal["holds", "one of several", "fails", "unclear"]

# The ranges in which a whole interval must lie for a yes. For a no it must lie wholly outside.
FAITHFUL = (0.8, 1.2)
SMALL_ERROR = (0.0, 0.35)
LITTLE_REMAINS = (-math.inf, 0.25)
CLEAR_ADVANTAGE = (0.1, math.inf)
MOSTLY_FOUND_AGAIN = (0.5, 1.0)
FEWEST_PAIRS = 10  # with fewer held out, intervals mean little, and every answer is unclear

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def within(self, allowed: tuple[float, float]) -> Answer:
        low, high = round(self.low, 2), round(self.high, 2)  # as they are shown
        if allowed[0] <= low and high <= allowed[1]:
            return "yes"
        return "no" if high < allowed[0] or low > allowed[1] else "unclear"


class Failure(NamedTuple):
    pair: Texts
    model: float  # the lead on its clean text
    circuit: float


class Evidence(NamedTuple):
    pairs: int  # that were held out
    faithfulness: Estimate
    error: Estimate  # the mean distance of a pair's lead from the whole model's
    by_score_alone: Estimate  # the faithfulness of as many edges with the largest scores
    curve: dict[int, Estimate]  # faithfulness by the number of edges
    remains: Estimate  # when only the circuit is corrupted
    random: list[float]  # each random circuit's faithfulness
    advantage: Estimate  # how much nearer to 1 the circuit is than the best of those
    found_again: Estimate  # the share of its edges
    failures: list[Failure]  # every held-out pair, the largest error first

    @property
    def answers(self) -> dict[str, Answer]:
        enough = {self.faithfulness.within(FAITHFUL), self.error.within(SMALL_ERROR)}
        answers: dict[str, Answer] = {
            "enough": "no" if "no" in enough else "unclear" if "unclear" in enough else "yes",
            "needed": self.remains.within(LITTLE_REMAINS),
            "better than chance": self.advantage.within(CLEAR_ADVANTAGE),
            "stable": self.found_again.within(MOSTLY_FOUND_AGAIN),
        }
        return answers if self.pairs >= FEWEST_PAIRS else dict.fromkeys(answers, "unclear")

    @property
    def verdict(self) -> Verdict:
        enough, needed, better, stable = self.answers.values()
        if enough == "no":
            return "fails"
        if enough == "yes" and "no" in (needed, better, stable):
            return "one of several"
        return "holds" if enough == needed == better == stable == "yes" else "unclear"


def faithfulness(circuit: Array, clean: Array, corrupted: Array) -> float:
    """From (pair,) leads. It is 0 at the corrupted texts' mean, and 1 at the clean ones'."""
    return float((np.mean(circuit) - np.mean(corrupted)) / (np.mean(clean) - np.mean(corrupted)))


def share_of_gap(side: Side, leads: Sequence[float]) -> float:
    return faithfulness(leads, side.clean, side.corrupted)


def _wilson(hits: int, count: int) -> Estimate:
    z, share = 1.96, hits / count
    middle, reach = share + z * z / (2 * count), z * math.sqrt(share * (1 - share) / count + (z / (2 * count)) ** 2)
    return Estimate(share, *(min(1, max(0, end / (1 + z * z / count))) for end in (middle - reach, middle + reach)))


@stored
def evidence_of(record: Record) -> Evidence:
    side, controls, count = record.held_out, record.controls, len(record.held_out.pairs)
    clean, corrupted, circuit = map(np.array, (side.clean, side.corrupted, side.circuit))
    # The bootstrap: draw the pairs again, with replacement. Row 0 is the pairs as they are.
    draws = np.vstack([np.arange(count), np.random.RandomState(0).randint(count, size=(_RESAMPLES, count))])
    gaps = np.maximum((clean - corrupted)[draws].mean(axis=1), 1e-3)

    def shares(leads: Sequence[float] | Array) -> Array:
        return (np.asarray(leads) - corrupted)[draws].mean(axis=1) / gaps

    def estimate(values: Array) -> Estimate:
        return Estimate(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())

    errors, random = np.abs(circuit - clean), np.array([shares(leads) for leads in controls.random])
    return Evidence(
        pairs=count,
        faithfulness=estimate(shares(circuit)),
        error=estimate(errors[draws].mean(axis=1) / gaps),
        by_score_alone=estimate(shares(controls.by_score_alone)),
        curve={size.edges: estimate(shares(size.leads)) for size in controls.sizes},
        remains=estimate(shares(controls.without)),
        random=random[:, 0].tolist(),
        advantage=estimate(np.abs(random - 1).min(axis=0) - np.abs(shares(circuit) - 1)),
        found_again=_wilson(sum(edge.found_again for edge in record.edges), len(record.edges)),
        failures=[
            Failure(side.pairs[at], side.clean[at], side.circuit[at]) for at in np.argsort(-errors, kind="stable")
        ],
    )
