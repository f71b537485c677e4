"""Steps that the hand-written passes share, each in the form that is quickest in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]  # 32 bits while training, and 64 in every result


def relu(values: Array, in_place: bool = False) -> Array:
    """NumPy compares with an array of zeros about twice as quickly as with the number 0."""
    return np.maximum(values, np.zeros(values.shape[-2:], values.dtype), out=values if in_place else None)


def switches(values: Array) -> Array:
    """1 where a value is above 0, and 0 elsewhere: the slope of ReLU, and what it multiplies a value by.

    In a browser, NumPy branches on each number of a maximum, and on each True or False that it makes a float. By way
    of whole numbers it does not, and is several times as quick.
    """
    return (values > 0).view(np.uint8).astype(values.dtype)


def sum_over_inputs(values: Array) -> Array:
    """The sum along the last axis, as a matrix product, which is quicker for many short rows."""
    return values @ np.ones(values.shape[-1], values.dtype)
