"""All that the reader has chosen. Each field's name is a key of the lab's link."""

from dataclasses import dataclass

import numpy as np

from relulab.kit.checks import MAX_SEED
from relulab.kit.state import Choice, Flag, Number, State, key, whole
from relulab.nets.arrays import Array
from relulab.superposition import checks
from relulab.superposition.settings import Data, ToySetup

FEATURES, HIDDEN = 5, 2  # of the model that can be drawn
INPUT_KEYS = tuple(f"x{feature}" for feature in range(FEATURES))
USUAL_VALUE = 0.7  # of a feature that a button makes present
AUTOENCODER_STARTS = 16
_MOST_LATENTS = 24

_FEATURE = whole(0, FEATURES - 1)
_VALUE = Number(0, 1, step=0.05)
_LATENTS = whole(1, _MOST_LATENTS)
_PENALTY = Number(0, 2, step=0.01)


@dataclass(frozen=True)
class SuperpositionState(State):
    # The toy model
    probability: float = key(0.05, Number(checks.MIN_PROBABILITY, 1, step=0.01), "Probability")
    importance: float = key(0.9, Number(0.1, 1, step=0.05), "Importance")
    bias: bool = key(True, Flag(), "Bias")
    relu: bool = key(True, Flag(), "ReLU")
    seed: int | None = key(None, whole(0, MAX_SEED), "Seed")  # None is the best of a few
    step: int | None = key(None, whole(0, 10_000), "Training step")  # None is the last

    # Interference
    x0: float = key(USUAL_VALUE, _VALUE, "Feature 0")
    x1: float = key(0.0, _VALUE, "Feature 1")
    x2: float = key(0.0, _VALUE, "Feature 2")
    x3: float = key(0.0, _VALUE, "Feature 3")
    x4: float = key(0.0, _VALUE, "Feature 4")

    # The larger model
    features: int = key(20, whole(2, 200), "Features")
    hidden: int = key(5, whole(1, 40), "Hidden units")
    rotation: float = key(0.0, Number(0, 360), "Rotation in degrees")

    # The phase diagram
    second: float = key(2.0, Number(0.1, 10, step=0.1), "Importance of the second feature")

    # The autoencoder
    latents: int = key(5, _LATENTS, "Latents")
    penalty: float = key(0.02, _PENALTY, "Penalty")
    top_k: int | None = key(None, _LATENTS, "Top-k")  # None uses the penalty
    start: int | None = key(None, whole(0, AUTOENCODER_STARTS - 1), "Start")  # None has the lowest loss

    # The dependent pair, which has an autoencoder of its own
    parent: int = key(0, _FEATURE, "Parent")
    child: int | None = key(None, _FEATURE, "Child")  # None is the parent's nearest neighbour
    chance: float = key(0.9, Number(0.01, 1, step=0.05), "Chance of the child, given the parent")
    pair_latents: int = key(10, _LATENTS, "Latents")
    pair_penalty: float = key(0.3, _PENALTY, "Penalty")
    pair_top_k: int | None = key(None, _LATENTS, "Top-k")

    # Steering
    steer: str = key("independent", Choice(("independent", "pair")), "Autoencoder trained on")
    latent: int | None = key(None, whole(0, _MOST_LATENTS - 1), "Latent")  # None is the least like a feature
    value: float = key(0.6, Number(0, 2, step=0.05), "Set the latent to")
    present: int | None = key(None, _FEATURE, "Input")  # None is an empty input

    @property
    def setup(self) -> ToySetup:
        return ToySetup(Data(FEATURES, self.probability), HIDDEN, self.importance, self.bias, self.relu)

    @property
    def larger_setup(self) -> ToySetup:
        return ToySetup(Data(self.features, self.probability), self.hidden, self.importance, self.bias, self.relu)

    @property
    def x(self) -> Array:
        return np.array([getattr(self, name) for name in INPUT_KEYS])


def input_with(*features: int) -> Array:
    """(feature,) an input in which only these are present."""
    return USUAL_VALUE * np.isin(np.arange(FEATURES), features)
