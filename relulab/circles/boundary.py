"""The decision boundary, exactly.

The neurons' lines cut the plane into cells. Inside one cell the same neurons are on, so the score is linear there
and the boundary is straight. That is why the boundary has corners, and why each corner lies on a neuron's line.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relulab.circles.network import Array, Weights, forward

Corner = tuple[float, float]
Cell = list[Corner]  # a convex polygon, going round
Line = Sequence[float]  # (a, b, c): where a·x + b·y + c is zero


def square(reach: float) -> Cell:
    return [(-reach, -reach), (reach, -reach), (reach, reach), (-reach, reach)]


def neuron_lines(weights: Weights) -> list[Line]:
    """Where each neuron switches on."""
    return np.vstack([weights.w1, weights.b1]).T.tolist()


def cut(cell: Cell, line: Line) -> tuple[Cell, Cell, list[Corner]]:
    """The part on the line's positive side, the rest, and the two places where the line crosses the cell's edge."""
    a, b, c = line
    positive: Cell = []
    rest: Cell = []
    crossings = []
    for (x, y), (next_x, next_y) in zip(cell, cell[1:] + cell[:1], strict=True):
        here, there = a * x + b * y + c, a * next_x + b * next_y + c
        (positive if here > 0 else rest).append((x, y))
        if (here > 0) != (there > 0):
            share = here / (here - there)
            crossing = (x + share * (next_x - x), y + share * (next_y - y))
            positive.append(crossing)
            rest.append(crossing)
            crossings.append(crossing)
    return positive, rest, crossings


def boundary(weights: Weights, reach: float) -> Array:
    """(piece, end, coordinate) straight pieces along which the score is zero, within `reach` of the origin."""
    cells: list[tuple[Cell, Line]] = [(square(reach), (0.0, 0.0, float(weights.b2)))]  # each with its score
    for line, write in zip(neuron_lines(weights), weights.w2.tolist(), strict=True):
        smaller: list[tuple[Cell, Line]] = []
        for cell, score in cells:
            on, off, _ = cut(cell, line)
            if on:
                smaller.append((on, [so_far + write * read for so_far, read in zip(score, line, strict=True)]))
            if off:
                smaller.append((off, score))
        cells = smaller
    crossings = [end for cell, score in cells for end in cut(cell, score)[2][:2]]
    pieces = np.reshape(crossings, (-1, 2, 2))
    return pieces[_parts_the_classes(weights, pieces)]


def _parts_the_classes(weights: Weights, pieces: Array) -> NDArray[np.bool_]:
    """Weights that have blown up round so coarsely that a piece can appear with the same class on both sides."""
    middles, along = pieces.mean(axis=1), pieces[:, 1] - pieces[:, 0]
    aside = 1e-6 * along[:, ::-1] * [1, -1]
    return (forward(weights, middles + aside).logits > 0) != (forward(weights, middles - aside).logits > 0)
