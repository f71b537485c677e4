"""What a topic is given to draw."""

from dataclasses import dataclass
from functools import lru_cache

from relulab.circles.controls.state import CirclesState
from relulab.circles.experiment import History, train
from relulab.circles.network import Weights
from relulab.circles.one_point import BothPasses

trained = lru_cache(maxsize=8)(train)  # moving the step or the point must not train again


@dataclass(frozen=True)
class Scene:
    """It trains only when a topic asks for the history."""

    state: CirclesState
    both_passes: BothPasses
    play_button: str
    is_studying: bool
    narrow: bool

    @property
    def history(self) -> History:
        return trained(self.state.setup)

    @property
    def step(self) -> int:
        return self.history.last_step if self.state.step is None else self.state.step

    @property
    def weights(self) -> Weights:
        return self.history.weights[self.step]
