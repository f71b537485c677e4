"""The Adam optimizer of Kingma and Ba (2015), with the weight decay of Loshchilov and Hutter's AdamW (2019)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_MEAN_DECAY = 0.9


class Adam:
    """Moves each weight by its recent mean slope over its recent typical slope. The defaults are torch's.

    So every weight moves at about its rate, however faint its slopes are. With `weight_decay`, each step first
    shrinks every weight by that times the rate, so a weight lasts only while the slopes keep asking for it.
    """

    def __init__(
        self,
        layers: Sequence[Array],
        square_decay: float = 0.999,
        epsilon: float = 1e-8,
        zeros_like: Callable[[Array], Array] = np.zeros_like,
        weight_decay: float = 0.0,
    ) -> None:
        self.layers, self._square_decay, self._epsilon, self._steps_taken = layers, square_decay, epsilon, 0
        self._weight_decay = weight_decay
        # Adam keeps two averages. These are the sums behind them, and the constant factors join the rate.
        self.sums = [(zeros_like(layer), zeros_like(layer)) for layer in layers]

    def step(self, slopes: Sequence[Array], rates: Sequence[float]) -> None:
        """Change each layer in place, given its slopes and its rate. The slopes' arrays are used up."""
        self._steps_taken += 1
        to_mean = (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**self._steps_taken)
        to_root = ((1 - self._square_decay) / (1 - self._square_decay**self._steps_taken)) ** 0.5
        for layer, work, rate, (total, square_total) in zip(self.layers, slopes, rates, self.sums, strict=True):
            total *= _MEAN_DECAY
            total += work
            square_total *= self._square_decay
            square_total += np.square(work, out=work)
            np.sqrt(square_total, out=work)
            work += self._epsilon / to_root
            np.divide(total, work, out=work)
            work *= rate * to_mean / to_root
            if self._weight_decay:
                layer *= 1 - rate * self._weight_decay
            layer -= work
