"""Which shapes training finds, how often, and at what loss."""

from collections.abc import Callable, Mapping

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition.census import Census, ShapeCount
from relulab.superposition.geometry import shape_name
from relulab.superposition.views import plane, words

_MOST_ROWS = 6
_COLOURS = {
    "right angles": "rl-negative",
    "triangle": "rl-positive",
    "opposite pairs": "rl-warn",
    "pentagon": "rl-good",
}


def verdict(census: Census) -> str:
    commonest, best, starts = census.commonest, census.best, len(census.training.seeds)
    if census.verdict == "one shape":
        return page.finding("verdict", f"All {starts} starts end in the same shape: <b>{best.name}</b>.")
    common = f"The commonest shape is <b>{commonest.name}</b>, in {commonest.starts} of {starts} starts."
    if census.verdict == "commonest is best":
        return page.finding("verdict", common, "The start with the lowest loss has that shape too.")
    lowest = (
        f"The lowest loss, {page.percent(census.gain)} lower, belongs to the shape <b>{best.name}</b>, which "
        f"{best.starts} {words.agreeing(best.starts, 'start finds', 'starts find')}."
    )
    if census.verdict == "unclear":
        return page.finding("verdict", common, lowest, "That is too close to call.")
    why = "Training only goes downhill, so it can stop in a valley that is not the deepest."
    return page.finding("verdict", common, "<b>But it is not the best.</b>", lowest, why)


def cards(census: Census, load_button: Callable[[int], str]) -> str:
    """A picture of each shape's best start. A click on it calls the action `load-SEED`."""

    def card(shape: ShapeCount) -> str:
        badge = ' <span class="rl-badge rl-good">best</span>' if shape is census.best else ""
        content = page.panel(
            plane.thumbnail(f"seed-{shape.best.seed}", shape.best.W, pick=f"load-{shape.best.seed}"),
            f"<b>{shape.name}</b>{badge}<br>{numbers.counted(shape.starts, 'start')}, "
            f"{page.percent(shape.share)}"
            + page.small(f"lowest loss {words.loss(shape.best.loss)}<br>median {words.loss(shape.typical.loss)}"),
            load_button(shape.best.seed),
        )
        return f'<div style="width:168px">{content}</div>'

    return f'<div class="rl-row" style="align-items:start;gap:10px">{"".join(map(card, census.shapes))}</div>'


def losses(census: Census) -> str:
    """A dot for each start, in its shape's row."""
    training, shapes = census.training, census.shapes[:_MOST_ROWS]
    names = np.array([shape_name(W) for W in training.W])
    excess = 100 * (training.loss / training.loss.min() - 1)
    line = 48
    axes = svg.Axes((400, line * len(shapes) + 44), (0, max(5, float(excess.max()))), (0, 1))
    scatter = np.random.RandomState(0).uniform(-9, 9, len(names))  # so that equal losses do not hide each other
    bottom = line * len(shapes)
    parts = [svg.label(axes.x(axes.x_range[1] / 2), bottom + 32, "loss above the best start's", "rl-muted")]
    for tick in svg.ticks(*axes.x_range, 5):
        parts += [
            svg.stroke(f"M{axes.x(tick):.1f} 0V{bottom}", extra='opacity=".14"'),
            svg.label(axes.x(tick), bottom + 12, f"{tick:,g}%", "rl-muted"),
        ]
    for row, shape in enumerate(shapes):
        places = np.column_stack([axes.x(excess), line * row + 32 + scatter])[names == shape.name]
        parts += [
            svg.label(axes.x(0) - 4, line * row + 10, shape.name, "rl-halo", svg.LEFT),
            svg.dots(places, _COLOURS.get(shape.name, "rl-muted"), 5, 'opacity=".7"'),
        ]
    rare = f" Only the {_MOST_ROWS} commonest shapes are drawn." if len(census.shapes) > _MOST_ROWS else ""
    picture = svg.drawing("losses", axes.size, "Each start's loss, by its shape.", parts, zoom=1.2)
    return picture + page.small(f"Each dot is one start.{rare}")


def across_sparsity(censuses: Mapping[float, Census]) -> str:
    """A bar for each probability, divided among the shapes."""
    left, width, top, line = 40, 356, 62, 27
    legend = [*_COLOURS.items(), ("other", "rl-muted")]
    parts = [svg.label(0, top - 10, "probability", "rl-muted", svg.LEFT)]
    for at, (name, colour) in enumerate(legend):
        parts.append(svg.label(left + 120 * (at % 3), 9 + 18 * (at // 3), f"■ {name}", colour, svg.LEFT))

    for row, (probability, census) in enumerate(censuses.items()):
        x, y = float(left), top + line * (row + 0.5)
        parts.append(svg.label(left - 6, y, f"{probability:g}", extra=svg.RIGHT))
        for name, colour in legend:
            shapes = [shape for shape in census.shapes if (shape.name if shape.name in _COLOURS else "other") == name]
            starts = sum(shape.starts for shape in shapes)
            length = width * starts / len(census.training.seeds)
            text = f"{starts if length > 30 else ''}{'★' if any(shape is census.best for shape in shapes) else ''}"
            parts += [
                svg.filled(svg.box(x, y - 11, x + length, y + 11), colour, 'opacity=".45"'),
                svg.label(x + length / 2, y, text),
            ]
            x += length
    size = (400, top + line * len(censuses) + 14)
    description = " ".join(f"At {p:g} the best is {census.best.name}." for p, census in censuses.items())
    caption = "The starts that end in each shape. ★ marks the shape with the lowest loss."
    return page.named("sweep", svg.drawing("census", size, description, parts, zoom=1.2)) + page.small(caption)
