"""All that the reader has chosen. Each field's name is a key of the lab's link."""

from dataclasses import dataclass
from typing import get_args

from relulab.grokking.training import Setup
from relulab.grokking.verdicts import Outcome
from relulab.grokking.waves import Cut
from relulab.kit.checks import MAX_SEED
from relulab.kit.state import Choice, Flag, Number, State, key, whole

_LARGEST_MODULUS, _MOST_NEURONS, _MOST_STEPS = 67, 256, 6000
_NUMBER, _FREQUENCY = whole(0, _LARGEST_MODULUS - 1), whole(1, _LARGEST_MODULUS // 2)
MOST_SHIFTS = 12


@dataclass(frozen=True)
class GrokkingState(State):
    # Training
    modulus: int = key(Setup.modulus, whole(5, _LARGEST_MODULUS), "Modulus")
    share: float = key(Setup.share, Number(0.1, 0.95, step=0.05), "Training share")
    decay: float = key(Setup.weight_decay, Number(0, 10, step=0.1), "Weight decay")
    neurons: int = key(Setup.hidden, whole(1, _MOST_NEURONS), "Neurons")
    steps: int = key(Setup.steps, Number(10, _MOST_STEPS, step=100, whole=True), "Steps")
    seed: int = key(Setup.seed, whole(0, MAX_SEED), "Seed")
    step: int | None = key(None, whole(0, _MOST_STEPS), "Step")  # None is the last

    # Look inside
    neuron: int | None = key(None, whole(0, _MOST_NEURONS - 1), "Neuron")  # None is one with a slow, clear wave
    frequency: int | None = key(None, _FREQUENCY, "Try a wave of this frequency")  # None is the neuron's own

    # Follow one sum
    a: int | None = key(None, _NUMBER, "a")  # None is that of a held-out pair
    b: int | None = key(None, _NUMBER, "b")
    added: int | None = key(None, _FREQUENCY, "Frequencies added up")  # None is all

    # Test the explanation
    cut: str = key("keep", Choice(get_args(Cut)), "Cut")
    predict: bool = key(False, Flag(), "Predict first")
    guess: str | None = key(None, Choice(get_args(Outcome)), "Guess")

    # Build it by hand
    waves: int | None = key(None, _FREQUENCY, "Frequencies")  # None is all
    shifts: int = key(6, whole(1, MOST_SHIFTS), "Neurons for each frequency")
    doubled: bool = key(True, Flag(), "Write with twice the shift")

    @property
    def setup(self) -> Setup:
        """The choices that training depends on."""
        return Setup(self.modulus, self.neurons, self.share, self.decay, self.steps, self.seed)

    @property
    def frequencies(self) -> int:
        """How many there are."""
        return self.modulus // 2
