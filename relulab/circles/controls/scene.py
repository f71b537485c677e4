"""What a topic is given to draw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relulab.circles.controls.state import CirclesState
from relulab.circles.experiment import History, train
from relulab.circles.network import Array, Weights, without
from relulab.circles.one_point import Passes
from relulab.kit.edits import Cell, Edit


@dataclass(frozen=True)
class Scene:
    """It trains only when a topic asks for the history."""

    state: CirclesState
    cell: Cell[Passes]  # the notebook's `both_passes`
    is_playing: bool
    is_studying: bool
    narrow: bool

    @property
    def history(self) -> History:
        return train(self.state.setup)

    @property
    def step(self) -> int:
        return self.history.last_step if self.state.step is None else self.state.step

    @property
    def weights(self) -> Weights:
        return self.history.weights[self.step]

    @property
    def weights_shown(self) -> Weights:
        """Only one topic takes neurons out."""
        return without(self.weights, self.state.remove if self.state.topic == "neurons" else ())

    @property
    def point(self) -> tuple[Array, int]:
        """Its coordinates and its label."""
        coordinates, labels = self.history.points
        return coordinates[self.state.point], int(labels[self.state.point])

    @cached_property
    def edit(self) -> Edit:
        draw, width = np.random.RandomState(0), self.state.neurons
        weights = Weights(draw.randn(2, width), draw.randn(width), draw.randn(width), np.array(0.3))
        trials = [(weights, size * draw.randn(2), label) for size in (0.3, -1, 3, -30) for label in (0, 1)]
        return self.cell.examine([*trials, (self.weights, *self.point)] if self.state.topic == "point" else trials)

    @property
    def passes(self) -> Passes:
        return (self.cell if self.edit.is_in_use else self.cell.original)(self.weights, *self.point)
