"""The one place where a large matrix product is made, so that a browser can make it in a quicker way.

NumPy's build for browsers has no BLAS, and multiplies one pair of numbers at a time. There, products of 32-bit floats
go to a library that uses WebAssembly's vector instructions: see site/templates/products.js.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from relulab.errors import RelulabError
from relulab.kit import browser
from relulab.kit.process import IN_BROWSER

# (left, right, result, rows, inner, columns). It reads and fills arrays whose rows lie one after another in memory.
Multiplier = Callable[[Any, Any, Any, int, int, int], object]

_FEWEST_STEPS = 50_000  # multiplications. With fewer, the way to the library and back takes longer than NumPy does.
_PACKING = 4  # The library reorders its second array, and takes so many times as long over it as NumPy would.


def product(left: Any, right: Any) -> Any:
    """(..., row, inner) times (inner, column)."""
    if IN_BROWSER and _suits_the_library(left, right) and (multiply := _checked_library()):
        return by_library(multiply, left, right)
    return left @ right


def _suits_the_library(left: Any, right: Any) -> bool:
    if not all(type(each) is np.ndarray and each.dtype == np.float32 for each in (left, right)):
        return False
    fits = left.ndim >= 2 and right.ndim == 2 and left.shape[-1] == len(right)
    return fits and left.size * right.shape[1] >= _FEWEST_STEPS


def by_library(multiply: Multiplier, left: Any, right: Any) -> Any:
    rows = left.reshape(-1, len(right))

    def effort(first: Any, second: Any) -> int:
        """How many numbers must be put in another order."""
        return sum(0 if each.flags.c_contiguous else each.size for each in (first, second)) + _PACKING * second.size

    def multiplied(first: Any, second: Any) -> Any:
        result = np.empty((len(first), second.shape[1]), np.float32)
        multiply(
            np.ascontiguousarray(first), np.ascontiguousarray(second), result, len(first), len(second), result.shape[1]
        )
        return result

    # AB is the transpose of BᵀAᵀ. With a few rows and a large matrix of weights, that spares reordering the weights.
    if effort(right.T, rows.T) + len(rows) * right.shape[1] < effort(rows, right):
        result = np.ascontiguousarray(multiplied(right.T, rows.T).T)
    else:
        result = multiplied(rows, right)
    return result.reshape(*left.shape[:-1], -1)


@cache
def _checked_library() -> Multiplier | None:
    """Fetched for the first large product. None if it cannot be had, or does not agree with NumPy in this browser."""
    try:
        multiply = browser.multiplier()
    except RelulabError:
        return None
    left, right = (np.sin(np.arange(11 * 37, dtype=np.float32) + shift) for shift in (0, 1))
    left, right = left.reshape(11, 37), right.reshape(37, 11)
    return multiply if multiply and np.allclose(by_library(multiply, left, right), left @ right, atol=1e-4) else None
