"""How large an experiment may be, and the checks that refuse a bad setting before time is spent on it."""

import reprlib
from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relulab.errors import SettingsError
from relulab.kit.checks import MAX_SEED, whole_number

MAX_FEATURES = 400
MAX_HIDDEN = 100
MAX_LATENTS = 1_000
MAX_SEEDS = 10_000
MAX_WEIGHTS = 2_000_000  # over all seeds, which takes some minutes
MAX_PENALTY = 100
MAX_MAGNITUDE = 1_000_000  # of an importance or a weight: training uses 32-bit floats
MIN_PROBABILITY = 0.001  # below this, interference is too faint for training to settle


def number_array(name: str, value: ArrayLike, axes: tuple[str, ...], low: float, high: float) -> NDArray[np.float64]:
    """A copy of `value`, which must have these axes and hold only numbers in this range."""
    wanted = f"{name} must be an array of shape ({', '.join(axes)}) with numbers from {low:,} to {high:,}"
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SettingsError(f"{wanted}, not {reprlib.repr(value)}.") from error
    if array.dtype.kind not in "iuf":
        raise SettingsError(f"{wanted}, not {reprlib.repr(value)}.")
    if array.ndim != len(axes) or array.size == 0:
        raise SettingsError(f"{wanted}, but its shape is {array.shape}.")
    outside = array[~((array >= low) & (array <= high))]
    if outside.size:
        raise SettingsError(f"{wanted}, but it holds {outside[0]}.")
    return array.astype(np.float64)


def seed_list(seeds: Iterable[int], hidden: int, width: int, copies: int = 1) -> tuple[int, ...]:
    """The seeds as plain integers, if `copies` of a (hidden, width) matrix can be afforded for all of them."""
    weights_each = max(hidden, 10) * width * copies  # fewer than ten dimensions save hardly any time
    most = min(MAX_SEEDS, MAX_WEIGHTS // weights_each)
    try:
        listed = list(islice(seeds, most + 1))  # never unrolls a huge range
    except TypeError as error:
        raise SettingsError(
            f"seeds must be a list or a range, such as range(16), not {reprlib.repr(seeds)}."
        ) from error
    if not 1 <= len(listed) <= most:
        raise SettingsError(f"seeds must hold from 1 to {most:,} seeds for a model of this size.")
    return tuple(whole_number("each of seeds", seed, 0, MAX_SEED) for seed in listed)
