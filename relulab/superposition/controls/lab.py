"""How the superposition lab answers its reader."""

from collections.abc import Sequence
from dataclasses import replace

from relulab.kit import numbers
from relulab.kit.edits import Cell
from relulab.kit.lab import Lab
from relulab.kit.messages import Action
from relulab.superposition import network
from relulab.superposition.controls import results, toy_topics
from relulab.superposition.controls.scene import Scene
from relulab.superposition.controls.state import SuperpositionState
from relulab.superposition.controls.value import Bench, bench_of
from relulab.superposition.views import phases


class SuperpositionLab(Lab[SuperpositionState]):
    name, state_type = "superposition", SuperpositionState
    follows_edits = ("interference",)
    topic_keys = ("packing", *follows_edits, "larger", "census", "phases", "autoencoder", "pair", "steer", "summary")
    shown_in_python = "W bias loss x output"
    cell = Cell("forward", network.forward)

    def value(self, state: SuperpositionState) -> Bench:
        return bench_of(self.scene(state), self.link(state))

    def settle(self, state: SuperpositionState, before: SuperpositionState | None) -> SuperpositionState:
        if before and (state.setup, state.seed) != (before.setup, before.seed):
            state = replace(state, step=None)  # it was a step of a training that is gone
        if state.child == state.parent:
            self.notify("A feature cannot be its own child, so the child is the parent's nearest neighbour.", "child")
            state = replace(state, child=None)
        state = replace(
            state,
            top_k=self._possible_top_k(state.top_k, state.latents),
            pair_top_k=self._possible_top_k(state.pair_top_k, state.pair_latents),
        )
        latents = state.pair_latents if state.steer == "pair" else state.latents
        if state.latent is not None and state.latent >= latents:
            self.notify(f"There is no latent {state.latent} to steer among {numbers.counted(latents, 'latent')}.")
            state = replace(state, latent=None)
        return self._on_a_frame(state)

    def _possible_top_k(self, top_k: int | None, latents: int) -> int | None:
        if top_k is None or top_k <= latents:
            return top_k
        self.notify(f"Top-k cannot be more than the number of latents, so it is now {latents}.")
        return latents

    def _on_a_frame(self, state: SuperpositionState) -> SuperpositionState:
        """Only some steps of training are recorded."""
        if state.step is None:
            return state
        wanted, steps = state.step, results.bench(state.setup, state.seed).steps
        nearest = min(steps, key=lambda step: abs(step - wanted))
        if nearest != wanted:
            self.notify(f"Step {wanted} is not recorded. You see the nearest that is, step {nearest}.", "step")
        return replace(state, step=None if nearest == steps[-1] else nearest)

    def scene(self, state: SuperpositionState) -> Scene:
        return Scene(state, self.cell, self.is_playing, self.is_working)

    def banner(self, scene: Scene) -> str:
        return toy_topics.settings(scene.state)

    def act(self, action: Action, state: SuperpositionState) -> SuperpositionState:
        if action.name == "phase":
            probability, second = phases.picked(action.point)
            return replace(state, probability=probability, second=second)
        if action.name.startswith("load-"):
            return replace(state, seed=int(action.name.removeprefix("load-")), topic="")
        if action.name == "larger" and action.value:
            features, hidden = map(int, action.value.split(","))
            state = replace(state, features=features, hidden=hidden)
        if work := self.scene(state).long_work().get(action.name):
            self.start(work, action, state)
        return state

    def frames(self, state: SuperpositionState) -> tuple[str, Sequence[int]]:
        return "step", results.bench(state.setup, state.seed).steps
