"""The phase diagram: what training finds, under what the three candidates' exact losses predict."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.nets.arrays import Array
from relulab.superposition.phases import BOTH, PHASES, PhaseGrid, boundaries, candidate_losses, judge_phase
from relulab.superposition.views import words

# Both axes are logarithmic, with cells centred on these values.
PROBABILITIES = np.geomspace(1, 0.01, 17)
IMPORTANCES = np.geomspace(0.1, 10, 17)
_HALF_CELL = 10 ** (1 / 16)  # a factor
_AXES = svg.Axes((400, 370), (0.1 / _HALF_CELL, 10 * _HALF_CELL), (0.01 / _HALF_CELL, _HALF_CELL), "xy")
_COLOURS = ("rl-muted", "rl-warn", "rl-good", "")  # in the order of PHASES
_WEIGHTS = ("(1, 0)", "(0, 1)", "(1, −1)")


def diagram(grid: PhaseGrid, probability: float, importance: float) -> str:
    x, y = _AXES.x, _AXES.y
    parts, reach = _AXES.frame("importance of the second feature", "probability"), _HALF_CELL**0.94  # leaves a hairline
    for phase, colour in enumerate(_COLOURS):
        rows, columns = np.nonzero(grid.phase == phase)
        cells = [
            svg.box(x(across / reach), y(up * reach), x(across * reach), y(up / reach))
            for across, up in zip(grid.importances[columns], grid.probabilities[rows], strict=True)
        ]
        parts.append(svg.filled("".join(cells), colour, 'opacity=".38"'))

    fine, (least, most) = np.geomspace(1, grid.probabilities.min(), 200), _AXES.x_range
    for boundary in boundaries(fine):
        points = np.column_stack([boundary, fine])[(least <= boundary) & (boundary <= most)]
        parts.append(svg.stroke(svg.polyline(_AXES.place(points)), width=2))
    for name, place in zip(PHASES, _AXES.place([(0.19, 0.76), (4.8, 0.76), (1, 0.02)]), strict=False):
        parts.append(svg.label(place[0], place[1], name, "rl-halo", svg.BOLD))
    if is_inside := probability >= grid.probabilities.min():
        parts.append(svg.ring(x(importance), y(probability)))

    predicted = candidate_losses(grid.probabilities[:, None], grid.importances).argmin(axis=0)
    agreement = f"They agree in {(predicted == grid.phase).sum()} of {grid.phase.size} cells."
    ring = "Click a cell." if is_inside else "Your probability lies below the diagram. Click to choose one."
    picture = svg.drawing("phases", _AXES.size, "Which features training keeps.", parts, pick="phase", zoom=1.15)
    return picture + page.small(f"Each cell is a trained model. The lines are worked out exactly. {agreement} {ring}")


def picked(point: tuple[float, float]) -> tuple[float, float]:
    """The probability and importance under a click in the diagram, to two digits."""
    across = np.interp(point[0], [_AXES.x(0.1), _AXES.x(10)], [-1, 1])
    up = np.interp(point[1], [_AXES.y(1), _AXES.y(0.01)], [0, -2])
    return float(f"{10**up:.2g}"), float(f"{10**across:.2g}")


def curves(column: PhaseGrid, probability: float) -> str:
    """One importance's column of the diagram. Losses are divided by p, or they would all vanish towards the right."""
    importance, rarest = float(column.importances[0]), float(column.probabilities.min())
    fine = np.geomspace(1, rarest, 80)
    exact, trained = candidate_losses(fine, importance) / fine, column.loss[:, 0] / column.probabilities
    top = 2.2 * float(exact.min(axis=0).max())  # a candidate far above the best is of no interest
    axes = svg.Axes((400, 250), (1, rarest), (0, top), "x")

    def place(p: Array, values: Array) -> Array:
        return axes.place(np.column_stack([p, values])[values <= top])

    parts = axes.frame("probability", "loss ÷ probability")
    for values, colour in zip(exact, _COLOURS, strict=False):
        parts.append(svg.stroke(svg.polyline(place(fine, values)), colour, 2.5) if (values <= top).any() else "")
    parts += [
        svg.stroke(f"M{axes.x(probability):.1f} 24V{axes.y(0):.0f}", extra='opacity=".4"'),
        svg.dots(place(column.probabilities, trained), size=6),
        svg.label(396, 9, "● trained", extra=svg.RIGHT),
    ]
    return svg.drawing("candidates", axes.size, "The candidates' losses, and the trained models'.", parts, zoom=1.15)


def comparison(column: PhaseGrid, probability: float) -> str:
    row = int(np.abs(column.probabilities - probability).argmin())
    exact = candidate_losses(probability, float(column.importances[0]))
    rows = [
        [f'<b class="{colour}">━ {name}</b>', weights, words.loss(loss)]
        for name, colour, weights, loss in zip(PHASES, _COLOURS, _WEIGHTS, exact, strict=False)
    ]
    first, second = column.W[row, 0] * np.sign(column.W[row, 0, 0])  # W and −W are the same model
    rows.append(
        ["<b>● trained</b>", f"({numbers.fixed(first)}, {numbers.fixed(second)})", words.loss(column.loss[row, 0])]
    )
    return page.table(["keep", "W", "loss"], rows)


def verdict(column: PhaseGrid, probability: float) -> str:
    importance, (best, trained) = float(column.importances[0]), judge_phase(column, probability)
    keep = numbers.joined([f"<b>{PHASES[phase]}</b>" for phase in best], "or")
    outcome = (
        "Training agrees." if trained in best else f"Training, which may choose any weights, keeps {PHASES[trained]}."
    )
    pair = " The two then point opposite ways along the one dimension." if BOTH in best else ""
    return page.finding(
        "verdict",
        f"At probability {probability:g} and importance {importance:g}, the best candidate is {keep}.{pair}",
        outcome,
        "A dropped feature costs whenever it is present, which has probability p. Sharing costs when both are, "
        "which has probability p². So for rare enough features, sharing wins.",
    )
