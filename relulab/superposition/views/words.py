"""Phrases that several topics use."""

from relulab.kit import numbers


def agreeing(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def loss(value: float) -> str:
    return numbers.significant(value, 3)
