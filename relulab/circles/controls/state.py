"""All that the reader has chosen. Each field's name is a key of the lab's link."""

from dataclasses import dataclass
from typing import cast, get_args

from relulab.circles.experiment import Setup
from relulab.circles.points import POINTS, Shape
from relulab.kit.state import Choice, Flag, Number, Several, State, key, whole

_SEED = whole(0, 2**32 - 1)  # all that NumPy takes
_MOST_NEURONS = 16
_MOST_UPDATES = 5000


@dataclass(frozen=True)
class CirclesState(State):
    shape: str = key(Setup.shape, Choice(get_args(Shape)), "Data")
    noise: float = key(Setup.noise, Number(0, 0.5, step=0.01), "Noise")
    seed: int = key(Setup.seed, _SEED, "Seed")
    neurons: int = key(Setup.width, whole(1, _MOST_NEURONS), "Neurons")
    rate: float = key(Setup.rate, Number(0.0001, 1000, step=0.001), "Rate")
    updates: int = key(Setup.updates, whole(1, _MOST_UPDATES), "Updates")
    biases: bool = key(Setup.hidden_biases, Flag(), "Hidden biases")
    start: int | None = key(None, _SEED, "Start")  # None is the seed's own
    step: int | None = key(None, whole(0, _MOST_UPDATES), "Step")  # None is the last
    remove: tuple[int, ...] = key((), Several(whole(0, _MOST_NEURONS - 1)), "Remove")
    point: int = key(0, whole(0, POINTS - 1), "Point")

    @property
    def setup(self) -> Setup:
        """The choices that training depends on."""
        return Setup(
            seed=self.seed,
            width=self.neurons,
            rate=self.rate,
            updates=self.updates,
            noise=self.noise,
            hidden_biases=self.biases,
            shape=cast(Shape, self.shape),
            start=self.start,
        )
