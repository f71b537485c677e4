"""When does it happen? A training for each share of the data, each weight decay, and each of a few seeds."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from relulab.grokking.training import Moment, Setup, learn
from relulab.grokking.verdicts import Stage, stage
from relulab.kit.tasks import Steps, Work, growing_task

SHARES, DECAYS, SEEDS = (0.3, 0.4, 0.5, 0.7, 0.9), (0.0, 0.3, 1.0, 3.0), range(3)
TRAININGS = len(SHARES) * len(DECAYS) * len(SEEDS)


class Ending(NamedTuple):
    share: float
    decay: float
    seed: int
    stage: Stage
    step: int  # the first recorded one at which it had learned, or else the last
    held_out: float


def survey_of(setup: Setup) -> Work[list[Ending]]:
    """It depends only on the modulus, the neurons and the steps."""
    return _survey.on(Setup(setup.modulus, setup.hidden, steps=setup.steps))


@growing_task("Training for every cell of the map", list[Ending])
def _survey(endings: list[Ending], setup: Setup) -> Steps[list[Ending]]:
    for seed, decay, share in product(SEEDS, DECAYS, SHARES):  # seed by seed, so that a whole map is there early
        each, moments = replace(setup, share=share, weight_decay=decay, seed=seed), list[Moment]()
        sums = each.sums
        for done in learn(each, moments.append):
            if stage(moments[-1], sums) == "learned":
                break
            yield (len(endings) + (done or 0)) / TRAININGS
        endings.append(Ending(share, decay, seed, stage(moments[-1], sums), moments[-1].step, moments[-1].held_out))
    return endings
