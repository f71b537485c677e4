"""What to train. The records check themselves, and they can be a cache's keys."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.checks import number, whole_number
from relulab.nets.arrays import Array
from relulab.superposition import checks


class Dependence(NamedTuple):
    """The child feature occurs only together with the parent, as "poodle" occurs only with "dog"."""

    parent: int
    child: int
    chance: float = 0.5  # that the child is present when the parent is; at 1 neither ever occurs alone


@dataclass(frozen=True)
class Data:
    """Each feature is present with this probability, and then uniform on [0, 1]."""

    features: int
    probability: float
    dependence: Dependence | None = None

    def __post_init__(self) -> None:
        features = whole_number("features", self.features, 1, checks.MAX_FEATURES)
        probability = number("probability", self.probability, checks.MIN_PROBABILITY, 1)
        _store(self, features=features, probability=probability)


@dataclass(frozen=True)
class ToySetup:
    data: Data
    hidden: int
    importance: float | tuple[float, ...] = 0.9  # feature i counts importance**i, or give a number for each
    use_bias: bool = True
    use_relu: bool = True

    def __post_init__(self) -> None:
        _store(self, hidden=whole_number("hidden", self.hidden, 1, checks.MAX_HIDDEN))
        if not isinstance(self.importance, tuple | list | np.ndarray):
            _store(self, importance=number("importance", self.importance, 0, 1))
            return
        listed = checks.number_array("importance", self.importance, ("feature",), 0, checks.MAX_MAGNITUDE)
        if len(listed) != self.data.features:
            raise SettingsError(f"importance must list all {self.data.features} features, not {len(listed)}.")
        if not listed.any():
            raise SettingsError("importance must be above 0 for at least one feature.")
        _store(self, importance=tuple(listed.tolist()))

    @property
    def importances(self) -> Array:
        """(feature,) how much each feature's squared error counts."""
        if isinstance(self.importance, tuple):
            return np.array(self.importance)
        return self.importance ** np.arange(self.data.features, dtype=np.float64)


@dataclass(frozen=True)
class AutoencoderSetup:
    data: Data
    latents: int
    penalty: float = 0.3
    top_k: int | None = None  # keeps this many latents for each input, and takes the place of the penalty

    def __post_init__(self) -> None:
        _store(self, latents=whole_number("latents", self.latents, 1, checks.MAX_LATENTS))
        _store(self, penalty=number("penalty", self.penalty, 0, checks.MAX_PENALTY))
        if self.top_k is not None:
            _store(self, top_k=whole_number("top_k", self.top_k, 1, self.latents), penalty=0.0)


def _store(record: object, **checked: object) -> None:
    """Put checked values, as plain Python numbers, into a frozen record."""
    for name, value in checked.items():
        object.__setattr__(record, name, value)
