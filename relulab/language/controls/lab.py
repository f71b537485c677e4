"""How the language lab answers its reader."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from relulab.errors import ModelError
from relulab.kit import page
from relulab.kit.edits import Cell
from relulab.kit.messages import Action
from relulab.kit.tasks import if_ready
from relulab.language.controls import circuit_lab, feature_lab
from relulab.language.controls.circuit_scene import CIRCUIT_VARIABLE
from relulab.language.controls.scene import Scene
from relulab.language.controls.state import MOST_OFF, LanguageState
from relulab.language.features import supply
from relulab.language.passes import Neuron, next_logits_without, passed
from relulab.language.pushes import mlp_of
from relulab.language.sampling import chances_of
from relulab.nets import loading, views
from relulab.nets.models import Model
from relulab.nets.parts import Array
from relulab.nets.public import LanguageModel


@dataclass(frozen=True, eq=False)
class Bench:
    """What is on the page, for a reader's own code. docs/language.md lists the fields."""

    text: str
    tokens: list[str]
    place: int
    model: LanguageModel
    link: str
    residual: Array = field(repr=False)
    logits: Array = field(repr=False)
    after: Array | None = field(repr=False)


class LanguageLab(circuit_lab.CircuitLab, feature_lab.FeatureLab):
    name, state_type = "language", LanguageState
    topic_keys = (
        "next",
        "lens",
        "neurons",
        "patching",
        *(each.key for each in circuit_lab.TOPICS + feature_lab.TOPICS),
    )
    follows_edits = ("next",)
    undoes = (
        (["text"], ["place"]),
        (["text", "place"], ["token", "off"]),
        (["text", "place", "token"], ["neuron"]),
        *circuit_lab.CircuitLab.undoes,
        *feature_lab.FeatureLab.undoes,
    )
    shown_in_python = "tokens residual.shape logits.shape"
    cell = Cell("next_chances", chances_of)

    def scene(self, state: LanguageState) -> Scene:
        return Scene(state, self.cell, loading.chosen_name(), self.narrow, self.is_working)

    def first_address(self) -> str:
        topics = {CIRCUIT_VARIABLE: "topic=circuit", supply.FOLDER_VARIABLE: "topic=features"}
        return next((address for variable, address in topics.items() if os.environ.get(variable)), "")

    def heading(self, scene: Scene) -> str:
        return page.lead(f'{self.lead} <span class="rl-badge">{views.model_title(scene.name)}</span>')

    def value(self, state: LanguageState) -> Bench:
        scene = self.scene(state)
        model, ids, place = scene.model, scene.ids, scene.place
        after = next_logits_without(model, ids, place, state.off).copy() if state.off else None
        arrays = passed(model, ids).streams.copy(), scene.logits.copy()  # copies, since other tabs show the same
        return Bench(scene.text, scene.tokens, place, LanguageModel(model), self.link(state), *arrays, after)

    def settle(self, state: LanguageState, before: LanguageState | None) -> LanguageState:
        if len(state.off) > MOST_OFF:
            state = self.refuse(state, "off", f"At most {MOST_OFF} neurons can be off at once.", before)
        with suppress(ModelError):  # the page says so, or offers to fetch it
            scene = self.scene(state)
            if (state.neuron or state.off) and (model := if_ready(lambda: scene.model)):
                state = self._with_known_neurons(state, model)
        return super().settle(state, before)

    def _with_known_neurons(self, state: LanguageState, model: Model) -> LanguageState:
        last = Neuron(len(model.transformer.blocks) - 1, len(mlp_of(model, 0).read.weights) - 1)
        for name, chosen in (("neuron", [state.neuron] if state.neuron else []), ("off", state.off)):
            if missing := [each for each in chosen if each.layer > last.layer or each.index > last.index]:
                state = self.refuse(state, name, f"This model has no neuron {missing[0]}. Its last is {last}.")
        return state

    def act(self, action: Action, state: LanguageState) -> LanguageState:
        if action.name == "fetch":
            self.start(loading.fetch.on(self.scene(state).name), action, state)
            return state
        return super().act(action, state)
