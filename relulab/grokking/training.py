"""Training the adder on all its pairs at once, with AdamW."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from relulab.grokking.network import Weights, batch_of, gradients, is_right
from relulab.grokking.sums import Marks, Sums, split
from relulab.kit.tasks import Steps, growing_task
from relulab.nets.adam import Adam
from relulab.nets.trainer import descend

RATE, SQUARE_DECAY = 0.01, 0.98
_STRIDE, _MOST_STRIDES = 10, 150


@dataclass(frozen=True)
class Setup:
    modulus: int = 41
    hidden: int = 128
    share: float = 0.7
    weight_decay: float = 1.0
    steps: int = 1500
    seed: int = 0

    @property
    def sums(self) -> Sums:
        return split(self.modulus, self.share, self.seed)

    @property
    def recorded_steps(self) -> list[int]:
        """Every tenth, or fewer in a long training, and the last."""
        stride = _STRIDE * max(1, math.ceil(self.steps / (_STRIDE * _MOST_STRIDES)))
        return [*range(0, self.steps, stride), self.steps]


@dataclass(frozen=True, eq=False)
class Moment:
    """The network after some number of steps."""

    step: int
    weights: Weights
    is_right: Marks  # (pair,)
    training: float  # the share of the training pairs that it gets right
    held_out: float


def moment_of(step: int, weights: Weights, sums: Sums) -> Moment:
    right, copy = is_right(weights, sums), Weights(weights.W.copy(), weights.V.copy())
    return Moment(step, copy, right, float(right[~sums.is_held_out].mean()), float(right[sums.is_held_out].mean()))


def initial_weights(setup: Setup) -> Weights:
    """Normal, with a variance of 1 over the number of a layer's inputs."""
    draw = np.random.RandomState([setup.seed, 1])  # another stream than the split's
    shapes = (setup.hidden, setup.modulus), (setup.modulus, setup.hidden)
    return Weights(*((draw.randn(*shape) / shape[1] ** 0.5).astype(np.float32) for shape in shapes))


def learn(setup: Setup, record: Callable[[Moment], object]) -> Steps[None]:
    """Train, and hand over each recorded step as it is reached."""
    sums, weights, recorded = setup.sums, initial_weights(setup), set(setup.recorded_steps)
    batch = batch_of(sums.pairs[~sums.is_held_out], setup.modulus)

    def look(taken: int) -> None:
        if taken in recorded:
            record(moment_of(taken, weights, sums))

    look(0)
    adam = Adam(weights, SQUARE_DECAY, weight_decay=setup.weight_decay)
    return descend(adam, setup.steps, lambda _: gradients(weights, batch), lambda _: RATE, look)


@growing_task("Training the network", list[Moment])
def train(moments: list[Moment], setup: Setup) -> Steps[list[Moment]]:
    yield from learn(setup, moments.append)
    return moments
