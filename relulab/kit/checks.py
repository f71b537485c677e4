"""Refusing a bad number from a user's program, before time is spent on it."""

import reprlib
from numbers import Integral, Real

from relulab.errors import SettingsError

MAX_SEED = 2**32 - 1  # the largest that RandomState takes


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SettingsError(f"{name} must be a whole number from {low:,} to {high:,}, not {reprlib.repr(value)}.")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:  # NaN fails too
        raise SettingsError(f"{name} must be a number from {low:,} to {high:,}, not {reprlib.repr(value)}.")
    return float(value)
