"""What a topic is given to draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from relulab.kit import controls
from relulab.kit.edits import Cell, Edit
from relulab.kit.tasks import Work
from relulab.superposition.absorption import nearest_feature
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.controls import results
from relulab.superposition.controls.state import AUTOENCODER_STARTS, FEATURES, HIDDEN, SuperpositionState
from relulab.superposition.network import Forward
from relulab.superposition.settings import AutoencoderSetup, Data, Dependence
from relulab.superposition.training import Model


@dataclass(frozen=True)
class Scene:
    """It trains only what a topic asks for."""

    state: SuperpositionState
    cell: Cell[Forward]  # the notebook's forward pass
    is_playing: bool
    is_working: bool

    @property
    def bench(self) -> results.Bench:
        return results.bench(self.state.setup, self.state.seed)

    @property
    def model(self) -> Model:
        return self.bench.model

    @property
    def model_at_step(self) -> Model:
        """Only the first screen replays training."""
        step = None if self.state.topic not in ("", "packing") else self.state.step
        return self.model if step is None else results.at_step(self.state.setup, self.bench, step)

    @cached_property
    def edit(self) -> Edit:
        draw, state = np.random.RandomState(0), self.state
        W, bias = draw.randn(HIDDEN, FEATURES), draw.randn(FEATURES)
        trials = [(W, bias, size * draw.rand(FEATURES), state.relu) for size in (0.1, 1, 1, 10)]
        return self.cell.examine([*trials, (self.model.W, self.model.bias, state.x, state.relu)])

    def passed(self, model: Model) -> Forward:
        """The reader's input, on its way through a model."""
        forward = self.cell if self.edit.is_in_use else self.cell.original
        return forward(model.W, model.bias, self.state.x, self.state.relu)

    @property
    def pair(self) -> Dependence:
        state = self.state
        child = nearest_feature(self.model.W, state.parent) if state.child is None else state.child
        return Dependence(state.parent, child, state.chance)

    def autoencoders(self, of_pair: bool = False, starts: int = AUTOENCODER_STARTS) -> Work[AutoencoderTraining]:
        state = self.state
        setup = AutoencoderSetup(state.setup.data, state.latents, state.penalty, state.top_k)
        if of_pair:
            data = Data(FEATURES, state.probability, self.pair)
            setup = AutoencoderSetup(data, state.pair_latents, state.pair_penalty, state.pair_top_k)
        return results.autoencoders.on(setup, state.setup, state.seed, starts)

    def start_shown(self, trained: AutoencoderTraining) -> int:
        is_chosen = self.state.start is not None and trained.setup.data.dependence is None
        return self.state.start or 0 if is_chosen else trained.best_row()

    def long_work(self) -> dict[str, Work[Any]]:
        """What each button that trains would start, by the name of its action."""
        return {
            "larger": results.larger.on(self.state.larger_setup),
            "sweep": results.sweep(self.state.setup),
            "autoencoders": self.autoencoders(),
            "many": self.autoencoders(starts=results.MANY_STARTS),
            "pair": self.autoencoders(of_pair=True),
        }

    def train_button(self, words: str, action: str) -> str:
        return "Training is under way." if self.is_working else controls.action(words, action, look="primary")
