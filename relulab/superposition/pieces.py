"""What the lab's trainers share, each of which trains many models side by side."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from relulab.nets import adam

VALUES_IN_A_GROUP = 100_000

# Its memory is shorter than the usual 0.999, since a whole run may be only some hundreds of steps.
Adam = partial(adam.Adam, square_decay=0.99, epsilon=1e-10)


def groups(models: int, values_each: int) -> list[slice]:
    """The models, in groups whose intermediate values fit the processor's cache."""
    size = max(1, VALUES_IN_A_GROUP // values_each)
    return [slice(start, start + size) for start in range(0, models, size)]


def generators(seeds: tuple[int, ...]) -> Iterator[np.random.RandomState]:
    """A generator at the start of each seed's stream, in turn. Reseeding one is far quicker than making many."""
    generator = np.random.RandomState(0)
    for seed in seeds:
        generator.seed(seed)
        yield generator
