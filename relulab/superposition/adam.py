"""The Adam optimizer of Kingma and Ba (2015)."""

from collections.abc import Sequence

import numpy as np

from relulab.superposition.network import Array

MEAN_MEMORY = 0.9
SQUARE_MEMORY = 0.99  # shorter than the usual 0.999, since a whole run may be only some hundreds of steps
EPSILON = 1e-10


class Adam:
    """Moves each weight by its recent mean slope over its recent typical slope.

    So every weight moves at about its rate, however faint its slopes are, and an unimportant feature learns as
    quickly as an important one.
    """

    def __init__(self, layers: Sequence[Array]) -> None:
        self.layers = layers
        self.steps_taken = 0
        self.means = [np.zeros_like(layer) for layer in layers]
        self.squares = [np.zeros_like(layer) for layer in layers]

    def step(self, slopes: Sequence[Array], rates: Sequence[float]) -> None:
        """Change each layer in place, given its slopes and its rate."""
        self.steps_taken += 1
        # Both averages start at zero, so they are too small at first, by known factors.
        correction = (1 - SQUARE_MEMORY**self.steps_taken) ** 0.5 / (1 - MEAN_MEMORY**self.steps_taken)
        for layer, slope, rate, mean, square in zip(self.layers, slopes, rates, self.means, self.squares, strict=True):
            mean += (1 - MEAN_MEMORY) * (slope - mean)
            square += (1 - SQUARE_MEMORY) * (slope * slope - square)
            layer -= rate * correction * mean / (np.sqrt(square) + EPSILON)
