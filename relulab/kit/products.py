"""The one place where a large matrix product is made, so that a browser can make it in a quicker way."""

from typing import Any


def product(left: Any, right: Any) -> Any:
    """(..., row, inner) times (inner, column)."""
    return left @ right
