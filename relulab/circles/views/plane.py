"""Pictures of the plane: the probability surface, the neurons' half-planes, the weight vectors, and the points."""

import math
from collections.abc import Sequence

import numpy as np

from relulab.circles.boundary import boundary, cut, neuron_lines, square
from relulab.circles.experiment import History
from relulab.circles.network import Array, Weights, forward
from relulab.kit import numbers, page
from relulab.kit.heat_map import heat_map
from relulab.kit.store import stored
from relulab.kit.svg import BOLD, Plane, box, dots, drawing, label, polyline, ring, stroke

_SIZE = 400
_MAGNIFICATIONS = (1, 3, 10, 30, 100, 300, 1000)


def _plane(history: History, side: float = _SIZE) -> Plane:
    """It holds every point."""
    return Plane(max(1.4, 1.06 * float(np.abs(history.points.coordinates).max())), side)


def _grid(reach: float, side: int) -> Array:
    """(cell, coordinate) centres of a picture's cells, row by row from the top."""
    centres = reach * ((2 * np.arange(side) + 1) / side - 1)
    return np.stack(np.meshgrid(centres, -centres), axis=-1).reshape(-1, 2)


def _frame(size: float = _SIZE) -> str:
    return stroke(box(0.5, 0.5, size - 0.5, size - 0.5), extra='opacity=".3"')


@stored  # the points stay where they are while the step moves
def _dots(history: History) -> str:
    pixels, labels = _plane(history).place(history.points.coordinates), history.points.labels
    return dots(pixels[labels == 0], "rl-negative", 4.5) + dots(pixels[labels == 1], "rl-positive", 4.5)


def _surface_parts(history: History, weights: Weights) -> list[str]:
    reach, side = _plane(history).reach, 56
    probabilities = forward(weights, _grid(reach, side)).probabilities.reshape(side, side)
    path = "".join(map(polyline, _plane(history).place(boundary(weights, reach)).tolist()))
    return [
        heat_map(2 * probabilities - 1, _SIZE, _SIZE, is_smooth=True),
        _dots(history),
        stroke(path, width=2.2, extra='stroke-linecap="round"'),
        _frame(),
    ]


def surface(history: History, weights: Weights) -> str:
    description = "The training points, over the network's probability of class 1 and its decision boundary."
    return drawing("boundary", (_SIZE, _SIZE), description, _surface_parts(history, weights), zoom=1.1)


def point_map(history: History, weights: Weights, chosen: int) -> str:
    marker = ring(*_plane(history).place(history.points.coordinates[chosen]))
    description = f"The training points, with point {chosen} ringed."
    parts = [*_surface_parts(history, weights), marker]
    return drawing("points", (_SIZE, _SIZE), description, parts, pick="pick", zoom=1.1)


def nearest_point(history: History, click: tuple[float, float]) -> int:
    """The point that a click on `point_map` means."""
    pixels = _plane(history).place(history.points.coordinates)
    return int(np.hypot(*(pixels - click).T).argmin())


def half_planes(history: History, weights: Weights, removed: Sequence[int], narrow: bool) -> str:
    """A tile for each neuron: the line where it switches on, and what it adds to the score beyond that line."""
    count, reach, side = len(weights.w2), _plane(history).reach, 24
    width = 360 if narrow else 780
    across = 3 if narrow or count <= 3 else 4 if count <= 8 else 6
    gap, caption_height = 8, 40
    size = (width - gap * (across - 1)) / across

    contributions = forward(weights, _grid(reach, side)).activations * weights.w2  # (cell, neuron)
    strengths = contributions.T.reshape(count, side, side) / (np.abs(contributions).max() or 1)
    strengths = np.sign(strengths) * np.sqrt(np.abs(strengths))  # so that a weak neuron's side still shows
    parts = []
    for neuron, line in enumerate(neuron_lines(weights)):
        _, _, ends = cut(square(reach), line)
        edge = stroke(polyline(_plane(history, size).place(ends)), width=2) if ends else ""
        shaded = heat_map(strengths[neuron], size, size, is_smooth=True)
        row, column = divmod(neuron, across)
        is_removed, write = neuron in removed, weights.w2[neuron]
        role = "removed" if is_removed else f"w2 = {numbers.signed(write)}"
        parts += [
            f'<g transform="translate({column * (size + gap):.1f} {row * (size + caption_height):.1f})">',
            f'<g opacity="{0.25 if is_removed else 1}">{shaded}{edge}</g>',
            _frame(size),
            label(size / 2, size + 11, f"neuron {neuron}", extra=BOLD),
            label(size / 2, size + 27, role, page.sign_class(0 if is_removed else write)),
            "</g>",
        ]
    height = round(math.ceil(count / across) * (size + caption_height))
    description = f"What each neuron adds to the score. Their w2: {', '.join(map(numbers.signed, weights.w2))}."
    return drawing("neurons", (width, height), description, parts, zoom=1.1)


def weight_vectors(history: History, step: int) -> tuple[str, int]:
    """The picture, and by how much the update's arrows are magnified so that they can be seen."""
    weights, following = history.weights[step], history.next_weights(step)
    # A calm training keeps one scale, so that the vectors are seen to grow. A wild one would dwarf its first steps.
    in_view = [weights] if history.rises else [weights, history.weights[-1]]
    reach = 1.3 * max(float(np.hypot(*each.w1).max()) for each in in_view)
    moves = (following.w1 - weights.w1).T  # (neuron, coordinate)
    longest = float(np.hypot(*moves.T).max())
    zoom = next((factor for factor in _MAGNIFICATIONS if factor * longest > 0.07 * reach), _MAGNIFICATIONS[-1])

    plane, arrows = Plane(reach, _SIZE), []
    for tip, move, write in zip(weights.w1.T, moves, weights.w2, strict=True):
        arrows += [
            plane.arrow((0, 0), tip, page.sign_class(write), 3.5),
            plane.arrow(tip, tip + zoom * move, width=1.6),
        ]
    ends = "; ".join(f"({numbers.fixed(x)}, {numbers.fixed(y)})" for x, y in weights.w1.T)
    parts = [plane.axes(), _frame(), *arrows, *_vector_names(plane.place(weights.w1.T), plane.place((0, 0)))]
    return drawing("weight-vectors", (_SIZE, _SIZE), f"The weight vectors: {ends}.", parts, zoom=1.1), zoom


def _vector_names(tips: Array, centre: Array) -> list[str]:
    """Each number stands beside its tip. In a crowd, the shorter vectors go without."""
    lengths = np.hypot(*(tips - centre).T)
    places: dict[int, Array] = {}
    for neuron in np.argsort(-lengths).tolist():
        along = (tips[neuron] - centre) / (lengths[neuron] or 1)
        aside = 15 * np.array([along[1], -along[0]])
        for place in (tips[neuron] + aside, tips[neuron] - aside):
            if all(math.dist(place, taken) > 18 for taken in places.values()):
                places[neuron] = place
                break
    return [label(x, y, str(neuron), "rl-halo", f'font-size="15" {BOLD}') for neuron, (x, y) in sorted(places.items())]
