"""Why sharing dimensions can pay: what the alternative costs, and how often features meet."""

import numpy as np

from relulab.superposition.phases import dropped_loss
from relulab.superposition.settings import Data, ToySetup


def loss_without_sharing(setup: ToySetup) -> float:
    """The exact loss if the most important features get a dimension each, and all others are dropped."""
    p = setup.data.probability
    each = dropped_loss(p) if setup.use_bias else p / 3  # without a bias the answer is 0, and the error E[x²]
    return float(each * np.sort(setup.importances)[::-1][setup.hidden :].sum())


def collision_chance(data: Data) -> float:
    """The chance that a present feature is not alone."""
    return 1 - (1 - data.probability) ** (data.features - 1)
