"""Why sharing dimensions can pay, and whether a model does it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.superposition.geometry import kept, twinned
from relulab.superposition.phases import dropped_loss
from relulab.superposition.settings import Data, ToySetup
from relulab.superposition.training import Model

COMES_BACK = 0.2  # the share of a feature's error that a model must save, against ignoring the feature
SAME_LOSS = 0.02  # a loss is known to about 1%


class Packing(NamedTuple):
    """A long arrow is not enough, since that of a feature which hardly counts is hardly trained."""

    verdict: Literal["superposition", "no sharing", "divided", "blurred", "unclear"]
    is_long: NDArray[np.bool_]  # (feature,)
    comes_back: NDArray[np.bool_]  # (feature,)
    is_twinned: NDArray[np.bool_]  # (feature,)
    change: float  # of the loss, as a share of the loss without sharing

    @property
    def is_kept(self) -> NDArray[np.bool_]:
        return self.is_long & self.comes_back & ~self.is_twinned


def judge_packing(setup: ToySetup, model: Model) -> Packing:
    is_long = kept(model.W)
    comes_back = model.feature_losses < (1 - COMES_BACK) * setup.importances * _ignored(setup)
    unshared = loss_without_sharing(setup)
    found = Packing("unclear", is_long, comes_back, twinned(model.W), model.loss / unshared - 1 if unshared else 0.0)
    if found.is_kept.sum() > setup.hidden:
        sharing_pays = setup.use_relu and model.loss < (1 - SAME_LOSS) * best_linear_loss(setup)
        return found._replace(verdict="superposition" if sharing_pays else "divided")
    if (found.is_twinned & comes_back).any():
        return found._replace(verdict="blurred")
    if (is_long == comes_back).all() and found.change > -COMES_BACK:
        return found._replace(verdict="no sharing")
    return found


def _ignored(setup: ToySetup) -> float:
    """A feature's error. Without a bias the answer for it is 0, and the error E[x²]."""
    return float(dropped_loss(setup.data.probability)) if setup.use_bias else setup.data.probability / 3


def loss_without_sharing(setup: ToySetup) -> float:
    """The exact loss if the most important features get a dimension each, and all others are dropped."""
    return float(_ignored(setup) * np.sort(setup.importances)[::-1][setup.hidden :].sum())


def best_linear_loss(setup: ToySetup) -> float:
    """The least that a model without the ReLU can lose. Superposition is what does better than that.

    Such a model keeps the principal components of the weighted inputs, and loses the rest. With a bias these are
    the most important features. Without one it also has to spend its dimensions on the features' mean.
    """
    if setup.use_bias:
        return loss_without_sharing(setup)
    probability, roots = setup.data.probability, np.sqrt(setup.importances)
    moments = dropped_loss(probability) * np.eye(len(roots)) + (probability / 2) ** 2  # E[xᵢ xⱼ]
    return float(np.linalg.eigvalsh(moments * np.outer(roots, roots))[::-1][setup.hidden :].sum())


def collision_chance(data: Data) -> float:
    """The chance that a present feature is not alone."""
    return 1 - (1 - data.probability) ** (data.features - 1)
