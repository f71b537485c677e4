"""How the attention lab answers its reader."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from relulab.attention import toy, toy_checks
from relulab.attention.controls import common
from relulab.attention.controls.scene import Example, Scene
from relulab.attention.controls.state import AttentionState
from relulab.attention.following import callback
from relulab.errors import ModelError, SettingsError
from relulab.kit.edits import Cell
from relulab.kit.lab import Lab
from relulab.kit.messages import Action
from relulab.kit.tasks import if_ready
from relulab.nets import loading, views
from relulab.nets.parts import Array, attend
from relulab.nets.public import LanguageModel
from relulab.nets.results import Seen
from relulab.nets.transformer import Head

_THE_TOY = ("seed", "layers", "period", "mask")
_ABOUT_ONE_MODEL = (*Example._fields, "head", "token", "off")
_THE_QUESTION = ("model", *_THE_TOY, "step", "text", "corrupted", "place", "off", "method", "predict")


@dataclass(frozen=True, eq=False)
class Bench:
    """What is on the page, for a reader's own code. docs/python.md lists the fields."""

    text: str
    tokens: list[str]
    model: LanguageModel
    link: str
    ids: Array = field(repr=False)
    logits: Array = field(repr=False)
    attention: Array = field(repr=False)
    after: Seen | None = field(repr=False)


class AttentionLab(Lab[AttentionState]):
    name, state_type = "attention", AttentionState
    topic_keys = follows_edits = ("toy", "bench", "shares", "heads", "patching", "circuit", "census")
    undoes = (
        (["model"], [*_ABOUT_ONE_MODEL, "place"]),
        (["layers"], ["head", "off"]),
        (_THE_TOY, ["step"]),
        (["text"], ["place"]),
        (_THE_QUESTION, ["guess"]),
    )
    shown_in_python = "tokens logits.shape attention.shape"
    cell = Cell("attention_head", attend)
    seconds_for_a_link = 0.05  # so that the reader sees the training from its start

    def first_address(self) -> str:
        return "model=real&topic=bench" if os.environ.get(loading.MODEL_VARIABLE) else ""

    def scene(self, state: AttentionState) -> Scene:
        state = replace(state, topic="") if state.topic == "toy" else state
        return Scene(state, self.cell, loading.chosen_name(), self.is_playing, self.is_working)

    def value(self, state: AttentionState) -> Bench:
        scene = self.scene(replace(state, topic="bench"))
        before = Seen.of(scene.model, scene.ids)
        after = Seen.of(scene.model, scene.ids, callback(scene.model, scene.intervention)) if scene.off else None
        arrays = before.ids, before.logits, before.attention
        return Bench(scene.texts.text, before.tokens, LanguageModel(scene.model), self.link(state), *arrays, after)

    def banner(self, scene: Scene) -> str:
        return common.banner(scene)

    def settle(self, state: AttentionState, before: AttentionState | None) -> AttentionState:
        scene, known = self.scene(state), None
        if state.model == "toy":
            known = [Head(layer, index) for layer in range(state.layers) for index in range(toy.HEADS)]
        elif not scene.is_toy:
            with suppress(ModelError):
                known = if_ready(lambda: scene.model.transformer.all_heads)
        for name, chosen in (("head", [state.head] if state.head else []), ("off", state.off)):
            if known and (missing := [head for head in chosen if head not in known]):
                state = self.refuse(state, name, f"This model has no {views.named(missing)}. Its last is {known[-1]}.")
        return replace(state, step=None) if state.step == toy.STEPS else state

    def act(self, action: Action, state: AttentionState) -> AttentionState:
        scene = self.scene(state)
        if action.name == "fetch":
            self.start(loading.fetch.on(scene.real_name), action, state)
        elif action.name == "census":
            self.start(toy_checks.census.on(scene.setup._replace(seed=0)), action, state)
        elif action.name == "pick-place":
            with suppress(SettingsError):
                return self.apply(state, [("place", str(views.place_at(action.point[1], len(scene.ids))))])
        return state

    def frames(self, state: AttentionState) -> tuple[str, Sequence[int]]:
        return "step", range(toy.STEPS + 1)
