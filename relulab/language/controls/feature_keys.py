"""The keys of the link that belong to features."""

from dataclasses import dataclass

from relulab.kit.state import State


@dataclass(frozen=True)
class FeatureKeys(State):
    pass
