"""What a topic is given to draw."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast, get_args

import numpy as np

from relulab.grokking import by_hand, waves
from relulab.grokking.controls.state import GrokkingState
from relulab.grokking.following import Followed, follow
from relulab.grokking.network import Forward, Weights, held_out_accuracy
from relulab.grokking.sums import Indices, Sums
from relulab.grokking.training import Moment, train
from relulab.grokking.verdicts import Evidence, judge_explanation
from relulab.kit.edits import Cell, Edit
from relulab.nets.arrays import Array

_EASY_TO_SEE = range(2, 6)  # frequencies
_TRIALS = ((0.1, (0, 1)), (1, (2, 2)), (-1, (1, 4)), (10, (0, 3)))  # of an edited cell: a size of weights, and a pair


@dataclass(frozen=True)
class Scene:
    """It trains only when a topic asks for a moment."""

    state: GrokkingState
    cell: Cell[Forward]  # the notebook's forward pass
    is_playing: bool
    is_working: bool
    narrow: bool

    @property
    def sums(self) -> Sums:
        return self.state.setup.sums

    @property
    def step(self) -> int:
        return self.state.steps if self.state.step is None else self.state.step

    @property
    def moment(self) -> Moment:
        return train(self.state.setup)[self.state.setup.recorded_steps.index(self.step)]

    @property
    def trained(self) -> Weights:
        return train(self.state.setup)[-1].weights

    @cached_property
    def final_frequencies(self) -> Indices:
        return waves.main_frequencies(self.trained.W)

    @property
    def order(self) -> Indices:
        """The neurons by their frequency and shift at the end, so that they stay put while training is replayed."""
        return np.lexsort([waves.shifts(self.trained.W, self.final_frequencies), self.final_frequencies])

    @cached_property
    def neuron(self) -> int:
        """Unless the reader chose, the clearest of the slow frequency with most neurons, whose clock is roundest."""
        if self.state.neuron is not None:
            return self.state.neuron
        own, clearness = self.final_frequencies, waves.spectra(self.trained.W).max(axis=1)
        return int(np.lexsort([clearness, np.bincount(own)[own], np.isin(own, _EASY_TO_SEE)])[-1])

    @property
    def frequency(self) -> int:
        return self.state.frequency or int(self.final_frequencies[self.neuron])

    @cached_property
    def spectrum(self) -> Array:
        return waves.spectra(self.moment.weights.W[self.neuron], self.powers_of)

    @cached_property
    def pair(self) -> tuple[int, int]:
        """Unless the reader chose, a held-out pair of near numbers, whose sum goes round the clock."""
        sums = self.sums
        distances = np.abs(sums.pairs - sums.modulus * np.array([0.72, 0.78])).sum(axis=1)
        usual = sums.pairs[np.lexsort([distances, sums.is_double, ~sums.is_held_out])[0]].tolist()
        return usual[0] if self.state.a is None else self.state.a, usual[1] if self.state.b is None else self.state.b

    @cached_property
    def followed(self) -> Followed:
        return follow(self.moment.weights, *self.pair, self.state.added, self.scores_of)

    @property
    def cut(self) -> waves.Cut:
        return cast(waves.Cut, self.state.cut)

    @cached_property
    def cut_weights(self) -> dict[waves.Cut, Weights]:
        return {how: waves.cut(self.moment.weights, how, self.waves_of) for how in get_args(waves.Cut)}

    @cached_property
    def evidence(self) -> Evidence:
        after = {how: self.accuracy_of(weights) for how, weights in self.cut_weights.items()}
        return judge_explanation(self.moment.held_out, after, self.sums)

    @cached_property
    def built(self) -> Weights:
        state = self.state
        recipe = self.neurons_for if state.doubled else partial(by_hand.neurons_for, multiple=1)
        return by_hand.build(state.modulus, state.waves or state.frequencies, state.shifts, recipe)

    @cached_property
    def edit(self) -> Edit:
        draw = np.random.RandomState(0)
        W, V = draw.randn(7, 5), draw.randn(5, 7)
        return self.cell.examine([(size * W, V, np.bincount(pair, minlength=5)) for size, pair in _TRIALS])

    # A student's own function can take the place of each of these five.

    def scores_of(self, weights: Weights, a: int, b: int) -> Array:
        forward = self.cell if self.edit.is_in_use else self.cell.original
        return forward(*weights, np.bincount([a, b], minlength=self.state.modulus)).scores

    def powers_of(self, row: Array) -> Array:
        return waves.powers(row)

    def waves_of(self, rows: Array, frequencies: Indices) -> Array:
        return waves.best_waves(rows, frequencies)

    def accuracy_of(self, weights: Weights) -> float:
        return held_out_accuracy(weights, self.sums)

    def neurons_for(self, modulus: int, frequency: int, count: int) -> tuple[Array, Array]:
        return by_hand.neurons_for(modulus, frequency, count)
