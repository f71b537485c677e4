"""Pictures of the plane: the probability surface, a neuron's half-plane, and the weight vectors."""

import base64
import io

import numpy as np
from contourpy import contour_generator
from matplotlib.figure import Figure
from matplotlib.image import imsave

from relulab.circles.experiment import Points
from relulab.circles.network import Array, Weights, accuracy, forward
from relulab.kit import numbers, page
from relulab.kit.svg import drawing, label, polyline, stroke
from relulab.text.views import figures

_SIZE = 400
_GRID = 64
_ORANGE, _BLUE = (232, 124, 30), (40, 140, 210)


def reach_of(points: Points) -> float:
    """Half the width of a square that holds every point."""
    return max(1.4, 1.05 * float(np.abs(points.coordinates).max()))


def _pixels(coordinates: Array, reach: float) -> Array:
    return _SIZE / 2 * (1 + coordinates * [1, -1] / reach)


def _grid(reach: float) -> Array:
    """(point, coordinate) centres of the picture's cells, row by row from the top."""
    centres = reach * ((2 * np.arange(_GRID) + 1) / _GRID - 1)
    return np.stack(np.meshgrid(centres, -centres), axis=-1).reshape(-1, 2)


def _shading(strength: Array) -> str:
    """An image that is orange at +1, clear at 0 and blue at −1."""
    colours = np.where(strength[:, None] > 0, _ORANGE, _BLUE)
    pixels = np.column_stack([colours, 120 * np.abs(strength)]).astype(np.uint8).reshape(_GRID, _GRID, 4)
    png = io.BytesIO()
    imsave(png, pixels, format="png")
    return (
        f'<image width="{_SIZE}" height="{_SIZE}" '
        f'href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/>'
    )


def _zero_line(values: Array, width: float) -> str:
    lines = contour_generator(z=values.reshape(_GRID, _GRID), line_type="Separate").lines(0)
    return stroke("".join(polyline((np.asarray(line) + 0.5) * _SIZE / _GRID) for line in lines), width=width)


def _frame() -> str:
    return stroke(f"M0 0H{_SIZE}V{_SIZE}H0Z", extra='opacity=".3"')


def surface(weights: Weights, points: Points) -> str:
    reach = reach_of(points)
    passed = forward(weights, _grid(reach))
    pixels = _pixels(points.coordinates, reach).round().astype(int)
    dots = [  # one path a class: a thousand elements would be slow to redraw
        stroke(
            "".join(f"M{x} {y}h0" for x, y in pixels[points.labels == number].tolist()),
            classes,
            4.5,
            'stroke-linecap="round"',
        )
        for number, classes in enumerate(("rl-negative", "rl-positive"))
    ]
    right = numbers.percent(accuracy(forward(weights, points.coordinates).logits, points.labels))
    description = f"The points on the probability surface. {right} lie on the right side of the decision boundary."
    return drawing(
        _SIZE,
        _SIZE,
        description,
        [_shading(2 * passed.probabilities - 1), *dots, _zero_line(passed.logits, 2.2), _frame()],
    )


def half_planes(weights: Weights, reach: float, removed: list[int]) -> str:
    """For each neuron, the line where it switches on, and what it adds to the score beyond that line."""
    passed = forward(weights, _grid(reach))
    contributions = passed.activations * weights.w2
    strongest = np.abs(contributions).max() or 1
    tiles = []
    for neuron, write in enumerate(weights.w2):
        parts = [
            _shading(contributions[:, neuron] / strongest),
            _zero_line(passed.preactivations[:, neuron], 5),
            _frame(),
        ]
        picture = drawing(
            _SIZE, _SIZE, f"Neuron {neuron} is on to one side of a line, and writes {numbers.signed(write)}.", parts
        )
        state = "removed" if neuron in removed else f"writes {page.signed(write)}"
        tiles.append(
            f'<div style="opacity:{0.35 if neuron in removed else 1}">{picture}{page.small(f"{neuron}: {state}")}</div>'
        )
    across = len(tiles) if 3 <= len(tiles) <= 4 else 3 if len(tiles) < 3 else 6
    return (
        f'<div style="display:grid;grid-template-columns:repeat({across},minmax(0,1fr));gap:8px">{"".join(tiles)}</div>'
    )


def _arrow(start: Array, end: Array, classes: str, width: float) -> str:
    length = float(np.hypot(*(end - start)))
    if length < 1:
        return ""
    back = (start - end) / length * min(9, length / 2)
    side = 0.55 * np.array([-back[1], back[0]])
    path = polyline([start, end]) + polyline([end + back + side, end, end + back - side])
    return stroke(path, classes, width, 'stroke-linecap="round" stroke-linejoin="round"')


def weight_vectors(weights: Weights, following: Weights, reach: float) -> tuple[str, int]:
    """The picture, and by how much the update's arrows are magnified so that they can be seen."""
    moves = (following.w1 - weights.w1).T
    longest = float(np.hypot(*moves.T).max())
    zoom = next((factor for factor in (1, 3, 10, 30, 100, 300) if factor * longest > 0.07 * reach), 1000)
    tips = _pixels(weights.w1.T, reach)
    next_tips = _pixels(weights.w1.T + zoom * moves, reach)
    centre = np.full(2, _SIZE / 2)
    parts = [stroke(f"M0 {_SIZE / 2}H{_SIZE}M{_SIZE / 2} 0V{_SIZE}", extra='opacity=".2"'), _frame()]
    for neuron, (tip, next_tip) in enumerate(zip(tips, next_tips, strict=True)):
        along = (tip - centre) / (np.hypot(*(tip - centre)) or 1)
        x, y = tip - 14 * along + 15 * np.array([along[1], -along[0]])
        parts += [
            _arrow(centre, tip, page.sign_class(weights.w2[neuron]), 3.5),
            _arrow(tip, next_tip, "", 1.6),
            label(x, y, str(neuron), extra='font-size="16" font-weight="700"'),
        ]
    ends = "; ".join(f"({numbers.fixed(x)}, {numbers.fixed(y)})" for x, y in weights.w1.T)
    return drawing(_SIZE, _SIZE, f"The weight vectors: {ends}.", parts), zoom


def point_map(points: Points, chosen: int) -> Figure:
    figure = Figure(figsize=(3.2, 3.2), dpi=100, facecolor="none")
    reach = reach_of(points)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-reach, reach), ylim=(-reach, reach), facecolor="none")
    axes.set_axis_off()
    for number, colour in enumerate((_BLUE, _ORANGE)):
        axes.plot(
            *points.coordinates[points.labels == number].T,
            "o",
            markersize=3,
            markeredgewidth=0,
            color=np.divide(colour, 255),
        )
    figures.ring(axes, *points.coordinates[chosen])
    return figure
