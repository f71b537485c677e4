"""The phase diagram: what training finds, under what the three candidates' exact losses predict."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition.network import Array
from relulab.superposition.phases import BOTH, PHASES, PhaseGrid, boundaries, candidate_losses
from relulab.superposition.views import words

# Both axes are logarithmic, with cells centred on these values.
PROBABILITIES = np.geomspace(1, 0.01, 17)
IMPORTANCES = np.geomspace(0.1, 10, 17)
_HALF_CELL = 1 / 16
_AXES = svg.Axes((400, 370), (-1 - _HALF_CELL, 1 + _HALF_CELL), (-2 - _HALF_CELL, _HALF_CELL))
_COLOURS = ("rl-muted", "rl-warn", "rl-good", "")  # in the order of PHASES
_WEIGHTS = ("(1, 0)", "(0, 1)", "(1, −1)")


def diagram(grid: PhaseGrid, probability: float, importance: float) -> str:
    x, y = _AXES.x, _AXES.y
    across, up = np.log10(grid.importances), np.log10(grid.probabilities)
    parts = []
    for phase, colour in enumerate(_COLOURS):
        reach = 0.94 * _HALF_CELL  # leaves a hairline between the cells
        cells = [
            svg.box(x(across[column] - reach), y(up[row] + reach), x(across[column] + reach), y(up[row] - reach))
            for row, column in np.argwhere(grid.phase == phase)
        ]
        parts.append(svg.filled("".join(cells), colour, 'opacity=".38"'))

    fine = np.geomspace(1, grid.probabilities.min(), 200)
    for boundary in boundaries(fine):
        points = np.log10(np.column_stack([boundary, fine]))
        parts.append(svg.stroke(svg.polyline(_AXES.place(points[np.abs(points[:, 0]) <= _AXES.x_range[1]])), width=2))
    for name, place in zip(PHASES, [(-0.72, -0.12), (0.68, -0.12), (0, -1.7)], strict=False):
        parts.append(svg.label(x(place[0]), y(place[1]), name, "rl-halo", svg.BOLD))
    parts += [
        *(svg.label(x(np.log10(tick)), 342, f"{tick:g}", "rl-muted") for tick in (0.1, 0.3, 1, 3, 10)),
        *(svg.label(46, y(np.log10(tick)), f"{tick:g}", "rl-muted", svg.RIGHT) for tick in (1, 0.3, 0.1, 0.03, 0.01)),
        svg.label(x(0), 360, "importance of the second feature", "rl-muted"),
        svg.label(2, 9, "probability", "rl-muted", svg.LEFT),
    ]
    is_inside = probability >= grid.probabilities.min()
    if is_inside:
        parts.append(svg.ring(x(np.log10(importance)), y(np.log10(probability))))

    predicted = candidate_losses(grid.probabilities[:, None], grid.importances).argmin(axis=0)
    agreement = f"They agree in {(predicted == grid.phase).sum()} of {grid.phase.size} cells."
    ring = "Click a cell." if is_inside else "Your probability lies below the diagram. Click to choose one."
    picture = svg.drawing("phases", _AXES.size, "Which features training keeps.", parts, pick="phase", zoom=1.15)
    return picture + page.small(f"Each cell is a trained model. The lines are worked out exactly. {agreement} {ring}")


def picked(point: tuple[float, float]) -> tuple[float, float]:
    """The probability and importance under a click in the diagram, to two digits."""
    across = np.interp(point[0], [_AXES.x(-1), _AXES.x(1)], [-1, 1])
    up = np.interp(point[1], [_AXES.y(0), _AXES.y(-2)], [0, -2])
    return float(f"{10**up:.2g}"), float(f"{10**across:.2g}")


def curves(column: PhaseGrid, probability: float) -> str:
    """One importance's column of the diagram. Losses are divided by p, or they would all vanish towards the right."""
    importance, rarest = float(column.importances[0]), float(column.probabilities.min())
    fine = np.geomspace(1, rarest, 80)
    exact, trained = candidate_losses(fine, importance) / fine, column.loss[:, 0] / column.probabilities
    top = 2.2 * float(exact.min(axis=0).max())  # a candidate far above the best is of no interest
    axes = svg.Axes((400, 250), (0, -np.log10(rarest)), (0, top))

    def place(p: Array, values: Array) -> Array:
        return axes.place(np.column_stack([-np.log10(p), values])[values <= top])

    parts = [
        svg.label(2, 9, "loss ÷ probability", "rl-muted", svg.LEFT),
        svg.label(216, 240, "probability", "rl-muted"),
    ]
    for tick in svg.ticks(0, top, 4):
        parts += [
            svg.stroke(f"M52 {axes.y(tick):.1f}H380", extra='opacity=".14"'),
            svg.label(46, axes.y(tick), f"{tick:g}", "rl-muted", svg.RIGHT),
        ]
    for tick in (tick for tick in (1, 0.3, 0.1, 0.03, 0.01, 0.001) if tick >= rarest):
        parts.append(svg.label(axes.x(-np.log10(tick)), 222, f"{tick:g}", "rl-muted"))
    for values, colour in zip(exact, _COLOURS, strict=False):
        parts.append(svg.stroke(svg.polyline(place(fine, values)), colour, 2.5) if (values <= top).any() else "")
    parts += [
        svg.stroke(f"M{axes.x(-np.log10(probability)):.1f} 24V{axes.y(0):.0f}", extra='opacity=".4"'),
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
    importance = float(column.importances[0])
    exact = candidate_losses(probability, importance)
    trained = int(column.phase[np.abs(column.probabilities - probability).argmin(), 0])
    best = [int(phase) for phase in np.flatnonzero(np.isclose(exact, exact.min()))]
    keep = numbers.joined([f"<b>{PHASES[phase]}</b>" for phase in best], "or")
    outcome = (
        "Training agrees." if trained in best else f"Training, which may choose any weights, keeps {PHASES[trained]}."
    )
    pair = " The two then point opposite ways along the one dimension." * (BOTH in best)
    return words.finding(
        "verdict",
        f"At probability {probability:g} and importance {importance:g}, the best candidate is {keep}.{pair}",
        outcome,
        "A dropped feature costs whenever it is present, which has probability p. Sharing costs when both are, "
        "which has probability p². So for rare enough features, sharing wins.",
    )
