"""How the grokking lab answers its reader."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from relulab.grokking import network
from relulab.grokking.controls import topics
from relulab.grokking.controls.scene import Scene
from relulab.grokking.controls.state import GrokkingState
from relulab.grokking.controls.value import Bench, bench_of
from relulab.grokking.survey import survey_of
from relulab.grokking.views import learning, neurons
from relulab.kit.edits import Cell
from relulab.kit.lab import Lab
from relulab.kit.messages import Action


class GrokkingLab(Lab[GrokkingState]):
    name, state_type = "grokking", GrokkingState
    topic_keys, follows_edits = ("watch", "inside", "sum", "test", "sudden", "map", "hand"), ("sum",)
    shown_in_python = "step training_accuracy held_out_accuracy W V"
    cell = Cell("forward", network.forward)
    seconds_for_a_link = 0.05  # the curve is better watched than waited for

    def value(self, state: GrokkingState) -> Bench:
        return bench_of(self.scene(state), self.link(state))

    def settle(self, state: GrokkingState, before: GrokkingState | None) -> GrokkingState:
        if before and state.setup != before.setup:
            # These were about a network that is gone, unless they were chosen together with the new one.
            gone = ["step", "neuron", "frequency"]
            gone += ["a", "b", "added", "waves"] if state.modulus != before.modulus else []
            cleared: dict[str, Any] = {name: None for name in gone if getattr(state, name) == getattr(before, name)}
            state = replace(state, **cleared)
        if before and _question(state) != _question(before) and state.guess == before.guess:
            state = replace(state, guess=None)

        numbers = f"The numbers of this clock run from 0 to {state.modulus - 1}."
        frequencies = f"A modulus of {state.modulus} has {state.frequencies} frequencies."
        limits = {
            "neuron": (state.neurons - 1, f"The last neuron of this network is neuron {state.neurons - 1}."),
            **dict.fromkeys(("a", "b"), (state.modulus - 1, numbers)),
            **dict.fromkeys(("frequency", "added", "waves"), (state.frequencies, frequencies)),
        }
        for name, (most, why) in limits.items():
            if (getattr(state, name) or 0) > most:
                state = self.refuse(state, name, why, before if before and before.setup == state.setup else None)
        return self._on_a_recorded_step(state)

    def _on_a_recorded_step(self, state: GrokkingState) -> GrokkingState:
        if (wanted := state.step) is None:
            return state
        nearest = min(state.setup.recorded_steps, key=lambda step: abs(step - wanted))
        if nearest != wanted:
            self.notify(f"Step {wanted:,} is not recorded. You see the nearest that is, step {nearest:,}.", "step")
        return replace(state, step=None if nearest == state.steps else nearest)

    def scene(self, state: GrokkingState) -> Scene:
        return Scene(state, self.cell, self.is_playing, self.is_working, self.narrow)

    def banner(self, scene: Scene) -> str:
        return topics.settings(scene.state)

    def act(self, action: Action, state: GrokkingState) -> GrokkingState:
        if action.name == "sum":
            a, b = learning.picked_sum(action.point, state.modulus)
            return replace(state, topic="sum", a=a, b=b)
        if action.name == "frequency":
            return replace(state, frequency=neurons.picked_frequency(action.point, state.frequencies))
        if action.name == "neuron":
            neuron = int(self.scene(state).order[neurons.picked_column(action.point, state.neurons, self.narrow)])
            return replace(state, neuron=neuron, frequency=None)
        if action.name == "map":
            self.start(survey_of(state.setup), action, state)
        return state

    def frames(self, state: GrokkingState) -> tuple[str, Sequence[int]]:
        return "step", state.setup.recorded_steps


def _question(state: GrokkingState) -> tuple[object, ...]:
    """What a guess is about."""
    return state.setup, state.step, state.cut, state.predict
