"""What a topic is given to draw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from relulab.kit import controls
from relulab.superposition.absorption import nearest_feature
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.controls import results
from relulab.superposition.controls.results import Work
from relulab.superposition.controls.state import AUTOENCODER_STARTS, FEATURES, SuperpositionState
from relulab.superposition.network import Array, Forward
from relulab.superposition.settings import AutoencoderSetup, Data, Dependence
from relulab.superposition.training import Model

ForwardPass = Callable[[Array, Array, Array, bool], Forward]


@dataclass(frozen=True)
class Scene:
    """It trains only what a topic asks for."""

    state: SuperpositionState
    forward: ForwardPass
    play_button: str
    is_working: bool

    @property
    def bench(self) -> results.Bench:
        return results.bench(self.state.setup, self.state.seed)

    @property
    def model(self) -> Model:
        return self.bench.model

    @property
    def pair(self) -> Dependence:
        state = self.state
        child = nearest_feature(self.model.W, state.parent) if state.child is None else state.child
        return Dependence(state.parent, child, state.chance)

    def autoencoders(self, starts: int = AUTOENCODER_STARTS) -> Work[AutoencoderTraining]:
        state = self.state
        setup = AutoencoderSetup(state.setup.data, state.latents, state.penalty, state.top_k)
        return results.autoencoders(setup, self.model.W, starts)

    def pair_autoencoders(self) -> Work[AutoencoderTraining]:
        state = self.state
        data = Data(FEATURES, state.probability, self.pair)
        setup = AutoencoderSetup(data, state.pair_latents, state.pair_penalty, state.pair_top_k)
        return results.autoencoders(setup, self.model.W, AUTOENCODER_STARTS)

    def long_work(self) -> dict[str, Work[Any]]:
        """What each button that trains would start, by the name of its action."""
        return {
            "larger": results.larger(self.state.larger_setup),
            "sweep": results.sweep(self.state.setup),
            "autoencoders": self.autoencoders(),
            "many": self.autoencoders(results.MANY_STARTS),
            "pair": self.pair_autoencoders(),
        }

    def train_button(self, words: str, action: str) -> str:
        return "Training is under way." if self.is_working else controls.action(words, action, look="primary")
