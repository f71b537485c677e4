"""How the circles lab answers its reader."""

from collections.abc import Sequence
from dataclasses import replace

from relulab.circles.controls import topics
from relulab.circles.controls.scene import Scene
from relulab.circles.controls.state import CirclesState
from relulab.circles.controls.value import Bench, bench_of
from relulab.circles.experiment import train
from relulab.circles.one_point import as_in_training
from relulab.circles.survey import survey_of
from relulab.circles.views import plane
from relulab.kit.edits import Cell
from relulab.kit.lab import Lab
from relulab.kit.messages import Action
from relulab.kit.numbers import named
from relulab.kit.tasks import if_ready


class CirclesLab(Lab[CirclesState]):
    name, state_type = "circles", CirclesState
    topic_keys, follows_edits = ("training", "neurons", "point", "code", "study"), ("point",)
    shown_in_python = "step loss accuracy weights"
    cell = Cell("both_passes", as_in_training)

    def value(self, state: CirclesState) -> Bench:
        return bench_of(self.scene(state), self.link(state))

    def settle(self, state: CirclesState, before: CirclesState | None) -> CirclesState:
        if before and state.seed != before.seed:
            state = replace(state, start=None)  # a new seed brings its own start
        if before and state.setup != before.setup:
            state = replace(state, step=None, remove=())  # they were about a network that is gone

        if missing := [neuron for neuron in state.remove if neuron >= state.neurons]:
            why = f"This network has no {named('neuron', missing)} to remove. Its last is neuron {state.neurons - 1}."
            state = self.refuse(state, "remove", why, before)
        training = None if state.step is None else if_ready(lambda: train(state.setup))
        if training and state.step is not None and state.step >= (last := training.last_step):
            if state.step > last:
                self.notify(f"This training has no step {state.step}. You see its last, step {last}.", "step")
            state = replace(state, step=None)
        return state

    def scene(self, state: CirclesState) -> Scene:
        return Scene(state, self.cell, self.is_playing, self.is_working, self.narrow)

    def banner(self, scene: Scene) -> str:
        return "" if scene.state.topic == "code" else topics.settings(scene.state)

    def act(self, action: Action, state: CirclesState) -> CirclesState:
        if action.name == "pick":
            return replace(state, point=plane.nearest_point(train(state.setup), action.point))
        if action.name == "patient":
            state = topics.patient(state)
        if action.name in ("study", "patient"):
            self.start(survey_of(state.setup), action, state)
        return state

    def frames(self, state: CirclesState) -> tuple[str, Sequence[int]]:
        return "step", range(train(state.setup).last_step + 1)
