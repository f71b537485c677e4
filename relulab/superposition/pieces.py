"""Cutting long work into pieces, so that a page can show its progress and stop it."""

import time
from collections.abc import Iterator
from typing import TypeVar, cast

import numpy as np

from relulab.kit.jobs import Steps

Result = TypeVar("Result")

SECONDS_BETWEEN_REPORTS = 0.03
VALUES_IN_A_GROUP = 100_000


def paced(steps: Steps[Result]) -> Steps[Result]:
    """The same work, reporting its progress only every 30 ms. The clock never changes a result."""
    resumed = time.perf_counter()
    while True:
        try:
            progress = next(steps)
        except StopIteration as finished:
            return cast(Result, finished.value)
        if time.perf_counter() - resumed >= SECONDS_BETWEEN_REPORTS:
            yield progress
            resumed = time.perf_counter()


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
