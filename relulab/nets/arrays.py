"""Two steps that the hand-written passes share, each in the form that is quickest in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]  # 32 bits while training, and 64 in every result


def relu(values: Array, in_place: bool = False) -> Array:
    """NumPy compares with an array of zeros about twice as quickly as with the number 0."""
    return np.maximum(values, np.zeros(values.shape[-2:], values.dtype), out=values if in_place else None)


def sum_over_inputs(values: Array) -> Array:
    """The sum along the last axis, as a matrix product, which is quicker for many short rows."""
    return values @ np.ones(values.shape[-1], values.dtype)
