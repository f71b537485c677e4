"""The points that the network learns to tell apart. The circles and the moons are scikit-learn's, draw for draw."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import RandomState

from relulab.circles.network import Array

Shape = Literal["circles", "moons", "XOR"]
POINTS = 1000


class Points(NamedTuple):
    coordinates: Array  # (point, coordinate)
    labels: Array  # (point,) each 0 or 1


def make_points(shape: Shape, noise: float, generator: RandomState) -> Points:
    if shape == "circles":
        return make_circles(POINTS, noise, generator)
    if shape == "moons":
        coordinates, labels = make_moons(POINTS, noise, generator)
        return Points(0.8 * (coordinates - [0.5, 0.25]), labels)  # centred, and the size of the circles
    return make_xor(POINTS, noise, generator)


def make_circles(count: int, noise: float, generator: RandomState) -> Points:
    """A ring of class 0 around a ring of class 1 that is half as wide."""
    outer, inner = (_on_circle(np.linspace(0, 2 * np.pi, size, endpoint=False)) for size in _class_sizes(count))
    return _scattered(outer, 0.5 * inner, noise, generator)


def make_moons(count: int, noise: float, generator: RandomState) -> Points:
    """Two half circles that hook into each other."""
    upper, lower = (_on_circle(np.linspace(0, np.pi, size)) for size in _class_sizes(count))
    return _scattered(upper, 1 - lower - [0, 0.5], noise, generator)


def make_xor(count: int, noise: float, generator: RandomState) -> Points:
    """Four squares. Class 1 is where the two coordinates differ in sign."""
    signs = generator.choice([-1, 1], size=(count, 2))
    coordinates = signs * generator.uniform(0.15, 1, size=(count, 2)) + noise * generator.randn(count, 2)
    return Points(coordinates, (signs[:, 0] != signs[:, 1]).astype(np.float64))


def _class_sizes(count: int) -> tuple[int, int]:
    return count // 2, count - count // 2


def _on_circle(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _scattered(class_0: Array, class_1: Array, noise: float, generator: RandomState) -> Points:
    """Shuffle first and add noise second. The other order would give each seed other points."""
    coordinates = np.vstack([class_0, class_1])
    labels = np.repeat([0.0, 1.0], [len(class_0), len(class_1)])
    order = generator.permutation(len(labels))
    return Points(coordinates[order] + generator.normal(scale=noise, size=coordinates.shape), labels[order])
