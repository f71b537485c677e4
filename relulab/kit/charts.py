"""The charts that more than one lab draws."""

from collections.abc import Sequence
from typing import NamedTuple

from relulab.kit import numbers, page
from relulab.kit.svg import BOLD, LEFT, RIGHT, Axes, box, dots, drawing, filled, label, polyline, stroke


class Curve(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    dashed: bool = False


def loss_chart(
    curves: Sequence[Curve], x_title: str, marker: float | None = None, size: tuple[int, int] = (400, 200)
) -> str:
    values = [value for curve in curves for value in curve.y]
    margin = 0.08 * (max(values) - min(values)) or 0.1
    axes = Axes(size, (0, max(curve.x[-1] for curve in curves)), (max(0, min(values) - margin), max(values) + margin))
    parts = axes.frame(x_title, whole_x=True)
    for number, curve in enumerate(curves):
        points = [(axes.x(x), axes.y(y)) for x, y in zip(curve.x, curve.y, strict=True)]
        style = 'stroke-dasharray="5 4" opacity=".6"' if curve.dashed else 'stroke-linejoin="round"'
        legend_x = 2 + number * size[0] / len(curves)
        parts.append(stroke(f"{polyline(points)}M{legend_x} 9h18", width=2, extra=style))
        parts.append(label(legend_x + 24, 9, curve.name, "rl-muted", LEFT))
        parts.append(dots([point for x, point in zip(curve.x, points, strict=True) if x == marker], size=8))
    if marker is not None:
        parts.append(stroke(f"M{axes.x(marker):.1f} 24V{axes.y(axes.y_range[0]):.0f}", extra='opacity=".4"'))
    description = " ".join(
        f"{curve.name} goes from {numbers.fixed(curve.y[0], 4)} to {numbers.fixed(curve.y[-1], 4)}." for curve in curves
    )
    return drawing("loss", size, description, parts)


class Series(NamedTuple):
    heights: Sequence[float]
    classes: str = "rl-muted"
    name: str = ""  # HTML, for the legend


def histogram(
    name: str,
    series: Sequence[Series],
    edges: Sequence[float],
    titles: tuple[str, str],
    description: str,
    whole_x: bool = False,
) -> str:
    """Several series stand side by side within each bin. `titles` are the two axes'."""
    size = (400, 190)
    axes = Axes(size, (edges[0], edges[-1]), (0, 1.05 * max(max(each.heights) for each in series) or 1))
    parts = axes.frame(*titles, whole_x, whole_y=True)
    for number, (heights, classes, _) in enumerate(series):
        bars = []
        for height, left, right in zip(heights, map(axes.x, edges), map(axes.x, edges[1:]), strict=False):
            width = (right - left - 1) / len(series)
            top = min(axes.y(height), axes.y(0) - 1.5)  # a bin with anything in it stays visible
            bars.append(box(left + number * width, top, left + (number + 1) * width, axes.y(0)) if height else "")
        parts.append(filled("".join(bars), classes))
    legend = " ".join(f'<tspan class="{each.classes}">■ {each.name}</tspan>' for each in series if each.name)
    return drawing(name, size, description, [*parts, label(size[0] - 4, 9, legend, extra=RIGHT)])


class Bar(NamedTuple):
    name: str  # HTML, of at most about 22 characters
    end: float
    number: str  # what is printed beside it
    start: float = 0.0
    classes: str = ""  # by its sign, unless given
    bold: bool = False


def bar_chart(name: str, bars: Sequence[Bar], span: tuple[float, float] | None = None, title: str = "") -> str:
    """Horizontal bars, each with its name and its number."""
    ends = [value for bar in bars for value in (bar.start, bar.end)]
    low, high = span or (min(ends), max(ends))
    width, line = 400, 22
    top = line if title else 0

    def x(value: float) -> float:
        return 232 + (width - 236) * (value - low) / ((high - low) or 1)

    parts = [stroke(f"M{x(bars[0].start):.1f} {top}v{line * len(bars)}", extra='opacity=".35"')]
    parts.append(label(0, 9, title, "rl-muted", LEFT))
    for number, bar in enumerate(bars):
        y, classes = top + line * (number + 0.5), bar.classes or page.sign_class(bar.end - bar.start)
        parts += [
            label(0, y, bar.name, extra=f"{LEFT} {BOLD * bar.bold}"),
            label(224, y, bar.number, classes * (not bar.classes), f"{RIGHT} {BOLD * bar.bold}"),
            filled(box(x(bar.start), y - 6, x(bar.end), y + 6), classes),
        ]
    description = "; ".join(f"{bar.name} {bar.number}" for bar in bars)
    return drawing(name, (width, top + line * len(bars) + 12), description, parts, zoom=1.25)
