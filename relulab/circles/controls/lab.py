"""How the circles lab answers its reader."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from relulab.circles.controls import topics
from relulab.circles.controls.scene import Scene, trained
from relulab.circles.controls.state import CirclesState
from relulab.circles.controls.value import Bench, bench_of
from relulab.circles.one_point import BothPasses, as_in_training
from relulab.circles.survey import survey_steps
from relulab.circles.views import plane
from relulab.circles.views.neurons import named
from relulab.kit.edits import Cell
from relulab.kit.frame import Topic
from relulab.kit.gradual import UnfinishedError
from relulab.kit.lab import Action, Lab

_MOST_FRAMES = 50  # in one replay
_REPLAY_MILLISECONDS = 4000
_LONGEST_FRAME_MILLISECONDS = 400


class CirclesLab(Lab[CirclesState]):
    name, state_type = "circles", CirclesState
    topic_keys, follows_edits = ("training", "neurons", "point", "code", "study"), ("point",)
    shown_in_python = "step loss accuracy weights"

    def __init__(self, title: str, lead: str, topics: Sequence[Topic], both_passes: BothPasses) -> None:
        super().__init__(title, lead, topics, Cell("both_passes", both_passes, as_in_training))

    def value(self, state: CirclesState) -> Bench:
        return bench_of(self.scene(state), self.link(state))

    def settle(self, state: CirclesState, before: CirclesState | None) -> CirclesState:
        if before and state.seed != before.seed:
            state = replace(state, start=None)  # a new seed brings its own start
        if before and state.setup != before.setup:
            state = replace(state, step=None, remove=())  # they were about a network that is gone

        if missing := [neuron for neuron in state.remove if neuron >= state.neurons]:
            why = f"This network has no {named(missing)} to remove. Its last is neuron {state.neurons - 1}."
            state = self.refuse(state, "remove", why, before)
        with suppress(UnfinishedError):
            if state.step is not None and state.step >= (last := trained(state.setup).last_step):
                if state.step > last:
                    self.notify(f"This training has no step {state.step}. You see its last, step {last}.", "step")
                state = replace(state, step=None)
        return state

    def scene(self, state: CirclesState) -> Scene:
        return Scene(state, self.cell, self.play_button(), self.is_working, self.narrow)

    def banner(self, scene: Scene) -> str:
        return "" if scene.state.topic == "code" else topics.settings(scene.state)

    def act(self, action: Action, state: CirclesState) -> CirclesState:
        if action.name == "play":
            return self._replay_training(state)
        if action.name == "pick":
            return replace(state, point=plane.nearest_point(trained(state.setup), action.point))
        if action.name == "patient":
            state = topics.patient(state)
        if action.name in ("study", "patient"):
            self.start("Training many starts", survey_steps(state.setup))
        return state

    def _replay_training(self, state: CirclesState) -> CirclesState:
        first = 0 if state.step is None else state.step  # at the last step, Play begins again
        last = trained(state.setup).last_step
        stride = math.ceil(last / _MOST_FRAMES)
        pause = min(_LONGEST_FRAME_MILLISECONDS, _REPLAY_MILLISECONDS * stride // last)
        self.play("step", [*range(first + stride, last, stride), last], pause)
        return replace(state, step=first)


def without_notebook() -> CirclesLab:
    return CirclesLab("", "", [], as_in_training)
