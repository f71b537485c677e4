"""Which shapes training finds, how often, and at what loss."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition.census import Census, ShapeCount
from relulab.superposition.geometry import shape_name
from relulab.superposition.views import plane, words

_MOST_ROWS = 6


def verdict(census: Census) -> str:
    commonest, best, starts = census.commonest, census.best, len(census.training.seeds)
    if len(census.shapes) == 1:
        return words.finding("verdict", f"All {starts} starts end in the same shape: <b>{best.name}</b>.")
    common = f"The commonest shape is <b>{commonest.name}</b>, in {commonest.starts} of {starts} starts."
    if best is commonest:
        return words.finding("verdict", common, "The start with the lowest loss has that shape too.")
    gain = numbers.percent(1 - best.best.loss / commonest.best.loss)
    return words.finding(
        "verdict",
        common,
        f"<b>But it is not the best.</b> The lowest loss, {gain} lower, belongs to <b>{best.name}</b>, which only "
        f"{best.starts} {words.agreeing(best.starts, 'start finds', 'starts find')}.",
        "Training only goes downhill, so it can stop in a valley that is not the deepest.",
    )


def cards(census: Census, load_button: Callable[[int], str]) -> str:
    """A picture of each shape's best start. A click on it calls the action `load-SEED`."""

    def card(shape: ShapeCount) -> str:
        badge = ' <span class="rl-badge rl-good">best</span>' if shape is census.best else ""
        content = page.panel(
            plane.thumbnail(f"seed-{shape.best.seed}", shape.best.W, pick=f"load-{shape.best.seed}"),
            f"<b>{shape.name}</b>{badge}<br>{numbers.counted(shape.starts, 'start')}, "
            f"{numbers.percent(shape.share)}"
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
            svg.dots(places, "rl-good" if shape is census.best else "rl-muted", 5, 'opacity=".7"'),
        ]
    rare = f" Only the {_MOST_ROWS} commonest shapes are drawn." * (len(census.shapes) > _MOST_ROWS)
    picture = svg.drawing("losses", axes.size, "Each start's loss, by its shape.", parts, zoom=1.2)
    return picture + page.small(f"Each dot is one start.{rare}")


def across_sparsity(censuses: Mapping[float, Census], go_button: Callable[[float], str]) -> str:
    """A row for each probability, and a column for each of the commonest shapes."""
    totals: Counter[str] = Counter()  # in the order in which the shapes first appear
    for census in censuses.values():
        totals.update({shape.name: shape.starts for shape in census.shapes})
    common = dict(totals.most_common(4))
    names = [name for name in totals if name in common]

    def cell(census: Census, name: str) -> str:
        shape = next((shape for shape in census.shapes if shape.name == name), None)
        if shape is None:
            return ""
        is_best = shape is census.best
        bar = page.bar(shape.share, 0, 1, classes="rl-good" if is_best else "rl-muted")
        return (f"<b>{shape.starts} ★</b>" if is_best else str(shape.starts)) + bar

    def others(census: Census) -> str:
        starts = sum(shape.starts for shape in census.shapes if shape.name not in names)
        return f"{starts or ''}{' ★' * (census.best.name not in names)}"

    rows = [[go_button(p), *(cell(census, name) for name in names), others(census)] for p, census in censuses.items()]
    table = page.table(["p", *names, "other"], rows, "rl-prose")
    legend = "The starts that end in each shape, at each probability p. ★ marks the shape with the lowest loss."
    return page.named("sweep", table) + page.small(legend)
