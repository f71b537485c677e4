"""From logits to the next token."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, task
from relulab.nets.generating import generate
from relulab.nets.models import Model
from relulab.nets.parts import Array


class Chances(NamedTuple):
    probabilities: Array  # (token,), which add up to 1


def chances_of(logits: Array, temperature: float) -> Chances:
    """The softmax. A low temperature favours the likeliest token, and at 0 it is certain."""
    if temperature == 0:
        return Chances((np.arange(len(logits)) == logits.argmax()).astype(float))
    weights = np.exp((logits - logits.max()) / temperature)
    return Chances(weights / weights.sum())


def drawn(probabilities: Array, number: float) -> int:
    """Lay the probabilities end to end, and take the token on which a random `number` from 0 to 1 falls."""
    ends = np.cumsum(probabilities, dtype=float)
    return min(int(np.searchsorted(ends, number * ends[-1], side="right")), len(ends) - 1)


class Sampler(NamedTuple):
    temperature: float
    seed: int
    chances_of: Callable[[Array, float], Chances] = chances_of
    drawn: Callable[[Array, float], int] = drawn


@task("Writing")
def written(model: Model, prompt: tuple[int, ...], count: int, sampler: Sampler) -> Steps[list[int]]:
    """Up to `count` tokens. With fewer, the model chose to end the text."""
    numbers = np.random.RandomState(sampler.seed)

    def choose(logits: Array) -> Array:
        probabilities = sampler.chances_of(logits[0], sampler.temperature).probabilities
        return np.array([sampler.drawn(probabilities, numbers.rand())])

    return (yield from generate(model, [prompt], count, choose))[0]
