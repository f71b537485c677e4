"""The training loop that the labs share. A lab brings its own slopes, and may look at the weights after each step."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.nets.adam import Adam, Array

Slopes = Sequence[Array]  # of the loss, an array for each of the optimizer's layers
_WORKING_BYTES = 8 * 2**20


def descend(
    adam: Adam,
    steps: int,
    slopes_at: Callable[[int], Slopes | Steps[Slopes]],
    rate_at: Callable[[int], float | Sequence[float]],
    after_step: Callable[[int], object] | None = None,
) -> Steps[None]:
    """Move the optimizer's layers downhill, in place, and pause after each step.

    `slopes_at` and `rate_at` are given the step, from 0. The rate is one for all layers, or one for each. Where a
    single step takes long, `slopes_at` can be steps of its own, which return the slopes.
    `after_step` is given the number of steps taken, from 1.
    """
    # Linux's allocator keeps spare memory up to twice the largest block that it has freed. Without this block, it hands
    # a step's arrays back to the system, which clears them for the next step. That can double the time.
    np.empty(_WORKING_BYTES, np.uint8)
    for step in range(steps):
        slopes, rate = slopes_at(step), rate_at(step)
        if isinstance(slopes, Generator):
            slopes = yield from part(slopes, step / steps, (step + 1) / steps)
        adam.step(slopes, rate if isinstance(rate, Sequence) else [rate] * len(adam.layers))
        if after_step:
            after_step(step + 1)
        yield (step + 1) / steps
