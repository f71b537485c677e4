"""Small SVG charts. They follow the page's theme, and are quick enough to redraw under a slider."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relulab.kit import numbers, page


def drawing(width: float, height: float, description: str, parts: Iterable[str]) -> str:
    """`description` is HTML-escaped already. It is what a screen reader says."""
    return (
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{description}" font-size="13" '
        f'text-anchor="middle">{"".join(parts)}</svg>'
    )


def label(x: float, y: float, content: str, classes: str = "", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" class="{classes}" {extra}>{content}</text>'


def stroke(path: str, classes: str = "", width: float = 1.0, extra: str = "") -> str:
    return f'<path d="{path}" class="{classes}" fill="none" stroke="currentColor" stroke-width="{width:.1f}" {extra}/>'


def polyline(points: Iterable[Iterable[float]]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


@dataclass(frozen=True)
class Axes:
    """A plotting area with margins for its labels."""

    width: float
    height: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def x(self, value: float) -> float:
        low, high = self.x_range
        return 46 + (self.width - 58) * (value - low) / ((high - low) or 1)

    def y(self, value: float) -> float:
        low, high = self.y_range
        return self.height - 36 - (self.height - 46) * (value - low) / ((high - low) or 1)

    def frame(self, x_title: str, whole_y: bool = False) -> list[str]:
        left, right = map(self.x, self.x_range)
        y_ticks, x_ticks = _ticks(*self.y_range, 4, whole_y), _ticks(*self.x_range, 6, whole=True)
        grid = "".join(f"M{left:.0f} {self.y(tick):.1f}H{right:.0f}" for tick in y_ticks)
        return [
            stroke(grid, extra='opacity=".14"'),
            *(label(left - 6, self.y(tick), f"{tick:z.4g}", "rl-muted", 'text-anchor="end"') for tick in y_ticks),
            *(label(self.x(tick), self.height - 25, f"{tick:z,.0f}", "rl-muted") for tick in x_ticks),
            label((left + right) / 2, self.height - 8, x_title, "rl-muted"),
        ]


def _ticks(low: float, high: float, count: int, whole: bool) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]


@dataclass(frozen=True)
class Curve:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    dashed: bool = False


def loss_chart(
    curves: Sequence[Curve], x_title: str, marker: float | None = None, size: tuple[int, int] = (560, 210)
) -> str:
    values = [value for curve in curves for value in curve.y]
    margin = 0.08 * (max(values) - min(values)) or 0.1
    axes = Axes(*size, (0, max(curve.x[-1] for curve in curves)), (max(0, min(values) - margin), max(values) + margin))
    parts = axes.frame(x_title)
    for curve in curves:
        points = [(axes.x(x), axes.y(y)) for x, y in zip(curve.x, curve.y, strict=True)]
        style = (
            'stroke-dasharray="5 4" opacity=".6"' if curve.dashed else 'stroke-linecap="round" stroke-linejoin="round"'
        )
        parts.append(stroke(polyline(points) + "h0", width=2, extra=style))
        if marker in curve.x:
            x, y = points[curve.x.index(marker)]
            parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="currentColor"/>')
    if marker is not None:
        parts.append(
            stroke(f"M{axes.x(marker):.1f} 6V{axes.y(axes.y_range[0]):.0f}", "rl-marker", extra='opacity=".5"')
        )
    description = " ".join(
        f"{curve.name} goes from {numbers.fixed(curve.y[0], 4)} to {numbers.fixed(curve.y[-1], 4)}." for curve in curves
    )
    legend = " &nbsp; ".join(f"{'┅' if curve.dashed else '━'} {curve.name}" for curve in curves)
    return page.small(legend) + drawing(*size, description, parts)


def histogram(counts: Sequence[int], edges: Sequence[float], x_title: str, description: str) -> str:
    axes = Axes(420, 190, (edges[0], edges[-1]), (0, max(*counts, 1) * 1.05))
    bars = "".join(
        f"M{axes.x(left) + 0.5:.1f} {axes.y(0):.1f}V{axes.y(count):.1f}H{axes.x(right) - 0.5:.1f}V{axes.y(0):.1f}Z"
        for count, left, right in zip(counts, edges, edges[1:], strict=False)
    )
    return drawing(
        420,
        190,
        description,
        [*axes.frame(x_title, whole_y=True), f'<path d="{bars}" class="rl-muted" fill="currentColor"/>'],
    )
