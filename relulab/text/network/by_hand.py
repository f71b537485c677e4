"""Before trusting a model with learned weights, run it on some that can be checked on paper."""

from collections.abc import Callable
from typing import Any

import numpy as np

from relulab.errors import RelulabError
from relulab.nets.sparse import Array
from relulab.text.network.weights import Network

HAND_CHOSEN = Network(np.array([[1, 2, -1], [0, -1, 2]]), np.zeros(2), np.array([1, -1]), np.zeros(()))

_WORKED_OUT = {  # counts: both activations, then the score
    (2, 1, 0): (4, 0, 4),
    (0, 0, 1): (0, 2, -2),
    (0, 0, 0): (0, 0, 0),
    (3, 0, 1): (2, 2, 0),
}


def check_by_hand(run: Callable[[Network, Array], Any]) -> None:
    """`run` is a forward pass, with torch or without."""
    for counts, expected in _WORKED_OUT.items():
        passed = run(HAND_CHOSEN, np.array([counts], dtype=float))
        found = (*passed.activations[0].tolist(), passed.logit.item())
        if not np.allclose(found, expected):
            raise RelulabError(
                f"The check by hand failed: counts {counts} give {found}, not {expected}. "
                "Undo any change to the model's code, or reinstall torch."
            )
