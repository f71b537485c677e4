"""Weights changed by hand."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from relulab.text.network import by_hand
from relulab.text.network.weights import Network


class Place(NamedTuple):
    """One weight: the name of its array in `Network`, and its index there."""

    array: Literal["read", "hidden_bias", "write", "output_bias"]
    at: tuple[int, ...] = ()

    def is_in(self, network: Network) -> bool:
        shape = getattr(network, self.array).shape
        return len(self.at) == len(shape) and all(at < size for at, size in zip(self.at, shape, strict=True))

    def value_in(self, network: Network) -> float:
        return float(getattr(network, self.array)[self.at])


def edited(network: Network, edits: Iterable[tuple[Place, float]]) -> Network:
    """A weight that was not touched keeps all of its digits."""
    arrays = {name: array.copy() for name, array in vars(network).items()}
    for place, value in edits:
        arrays[place.array][place.at] = value
    return Network(**arrays)


def hand_chosen_edits(network: Network) -> list[tuple[Place, float]]:
    """The edits that give the weights of the check by hand, or none for a network of another shape."""
    if network.read.shape != by_hand.HAND_CHOSEN.read.shape:
        return []
    places = [Place(name, at) for name, array in vars(by_hand.HAND_CHOSEN).items() for at in np.ndindex(array.shape)]  # type: ignore[arg-type]
    return [(place, place.value_in(by_hand.HAND_CHOSEN)) for place in places]
