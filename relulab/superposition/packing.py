"""Why sharing dimensions can pay, and whether a model does it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.superposition.geometry import kept
from relulab.superposition.phases import dropped_loss
from relulab.superposition.settings import Data, ToySetup
from relulab.superposition.training import Model

COMES_BACK = 0.2  # the share of a feature's error that a model must save, against ignoring the feature
SAME_LOSS = 0.02  # a loss is known to about 1%


class Packing(NamedTuple):
    """A long arrow is not enough, since that of a feature which hardly counts is hardly trained."""

    verdict: Literal["superposition", "no sharing", "divided", "unclear"]
    is_long: NDArray[np.bool_]  # (feature,)
    comes_back: NDArray[np.bool_]  # (feature,)
    change: float  # of the loss, as a share of the loss without sharing

    @property
    def is_kept(self) -> NDArray[np.bool_]:
        return self.is_long & self.comes_back


def judge_packing(setup: ToySetup, model: Model) -> Packing:
    is_long = kept(model.W)
    comes_back = model.feature_losses < (1 - COMES_BACK) * setup.importances * _ignored(setup)
    unshared = loss_without_sharing(setup)
    found = Packing("unclear", is_long, comes_back, model.loss / unshared - 1 if unshared else 0.0)
    if found.is_kept.sum() > setup.hidden:
        return found._replace(verdict="superposition" if setup.use_relu else "divided")
    if (is_long == comes_back).all() and found.change > -COMES_BACK:
        return found._replace(verdict="no sharing")
    return found


def _ignored(setup: ToySetup) -> float:
    """A feature's error. Without a bias the answer for it is 0, and the error E[x²]."""
    return float(dropped_loss(setup.data.probability)) if setup.use_bias else setup.data.probability / 3


def loss_without_sharing(setup: ToySetup) -> float:
    """The exact loss if the most important features get a dimension each, and all others are dropped."""
    return float(_ignored(setup) * np.sort(setup.importances)[::-1][setup.hidden :].sum())


def collision_chance(data: Data) -> float:
    """The chance that a present feature is not alone."""
    return 1 - (1 - data.probability) ** (data.features - 1)
