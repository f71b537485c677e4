"""`relulab.train_adder`."""

from collections import deque
from dataclasses import dataclass, field

from relulab.errors import SettingsError
from relulab.grokking.sums import Indices
from relulab.grokking.training import Moment, Setup, learn
from relulab.kit.checks import MAX_SEED, number, whole_number
from relulab.kit.tasks import finish
from relulab.nets.arrays import Array

_MOST_WORK = 3e12  # pairs × numbers × neurons × steps, which takes some minutes


@dataclass(frozen=True, eq=False)
class Adder:
    """A trained network. Its scores for `a + b` are `V @ np.maximum(W[:, a] + W[:, b], 0)`."""

    W: Array = field(repr=False)  # (neuron, number)
    V: Array = field(repr=False)  # (answer, neuron)
    training: Indices = field(repr=False)  # (pair, 2) with a ≤ b
    held_out: Indices = field(repr=False)  # (pair, 2)
    training_accuracy: float
    held_out_accuracy: float


def train_adder(
    modulus: int = 41,
    hidden: int = 128,
    share: float = 0.7,
    weight_decay: float = 1.0,
    steps: int = 1500,
    seed: int = 0,
) -> Adder:
    """Train one layer of `hidden` ReLU neurons to give `(a + b) % modulus`, from the counts of the two numbers.

    It sees `share` of all pairs. It first memorises those, and with weight decay it much later gets the others right
    too. That is grokking. Each neuron's weights are then nearly one wave: look at `np.fft.rfft(adder.W)`.

    The seed decides the split and the first weights. Fewer `steps` give an earlier moment of the same training.
    """
    setup = Setup(
        whole_number("modulus", modulus, 2, 256),
        whole_number("hidden", hidden, 1, 2048),
        number("share", share, 0.01, 0.99),
        number("weight_decay", weight_decay, 0, 10),
        whole_number("steps", steps, 0, 100_000),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    if setup.share * setup.modulus**3 / 2 * setup.hidden * setup.steps > _MOST_WORK:
        raise SettingsError("That training would take too long. Choose a smaller modulus, or fewer neurons or steps.")
    latest: deque[Moment] = deque(maxlen=1)
    finish(learn(setup, latest.append))
    [last], sums = latest, setup.sums
    W, V = (layer.astype(float) for layer in last.weights)
    return Adder(W, V, sums.pairs[~sums.is_held_out], sums.pairs[sums.is_held_out], last.training, last.held_out)
