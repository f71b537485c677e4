"""The keys of the link that belong to circuits."""

from dataclasses import dataclass

from relulab.kit.state import State


@dataclass(frozen=True)
class CircuitKeys(State):
    pass
