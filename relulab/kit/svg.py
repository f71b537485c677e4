"""The parts of SVG drawings. They follow the page's theme, and are quick enough to redraw under a slider.

A drawing about 400 units wide keeps its 13-unit text readable on a phone.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from relulab.kit.numbers import MINUS

BOLD = 'font-weight="700"'
DASHED = 'stroke-dasharray="4 4"'
LEFT, RIGHT = 'text-anchor="start"', 'text-anchor="end"'


def drawing(
    name: str, size: tuple[float, float], description: str, parts: Iterable[str], pick: str = "", zoom: float = 1.3
) -> str:
    """A figure that can be saved as `name`.svg, shown at up to `zoom` times its size.

    `description` is HTML-escaped already, and is what a screen reader says. With `pick`, a click calls the lab's
    `act` with that name and the point.
    """
    width, height = size
    clicks = pick and f' data-pick="{pick}"'
    return (
        f'<figure class="rl-figure" data-name="{name}" style="max-width:{zoom * width:.0f}px">'
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{description}" font-size="13" '
        f'text-anchor="middle"{clicks}>{"".join(parts)}</svg>'
        f'<button type="button" class="rl-save" aria-label="Save SVG: {name}">Save SVG</button></figure>'
    )


def label(x: float, y: float, content: str, classes: str = "", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" class="{classes}" {extra}>{content}</text>'


def stroke(path: str, classes: str = "", width: float = 1.0, extra: str = "") -> str:
    return f'<path d="{path}" class="{classes}" fill="none" stroke="currentColor" stroke-width="{width:.1f}" {extra}/>'


def filled(path: str, classes: str = "", extra: str = "") -> str:
    return f'<path d="{path}" class="{classes}" fill="currentColor" {extra}/>'


def polyline(points: Iterable[Iterable[float]]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def box(left: float, top: float, right: float, bottom: float) -> str:
    return f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z"


def dots(points: ArrayLike, classes: str = "", size: float = 4.0, extra: str = "") -> str:
    """(point, 2) positions as one path, since a thousand elements would be slow to redraw."""
    places = dict.fromkeys(map(tuple, np.round(np.asarray(points, dtype=float)).astype(int).tolist()))
    return stroke("".join(f"M{x} {y}h0" for x, y in places), classes, size, f'stroke-linecap="round" {extra}')


def ring(x: float, y: float) -> str:
    """Marks the chosen point."""
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="8" fill="none" stroke="currentColor" stroke-width="2.5"/>'


def ticks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """Round values in a range, 1, 2 or 5 times a power of ten apart."""
    if not high > low:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(factor * power for factor in (1, 2, 5, 10) if (high - low) / (factor * power) <= most + 1e-9)
    step = max(step, 1) if whole else step
    return [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(span: tuple[float, float]) -> list[float]:
    return [tick for power in range(-6, 7) for tick in (10.0**power, 3 * 10.0**power) if min(span) <= tick <= max(span)]


def _share(value: Any, low: float, high: float, is_logarithmic: bool) -> Any:
    return np.log(value / low) / np.log(high / low) if is_logarithmic else (value - low) / ((high - low) or 1)


def _tick_text(value: float) -> str:
    text = f"{value:z,.6g}" if value == 0 or 1e-4 <= abs(value) < 1e5 else f"{value:.2g}".replace("e+0", "e")
    return text.replace("-", MINUS)


class Axes(NamedTuple):
    """A plotting area with margins for its labels. The top margin holds the vertical axis's title, or a legend."""

    size: tuple[float, float]
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    logarithmic: str = ""  # the axes that are: "x", "y" or "xy"

    def x(self, value: Any) -> Any:
        return 52 + (self.size[0] - 72) * _share(value, *self.x_range, "x" in self.logarithmic)

    def y(self, value: Any) -> Any:
        return self.size[1] - 40 - (self.size[1] - 68) * _share(value, *self.y_range, "y" in self.logarithmic)

    def place(self, points: ArrayLike) -> np.ndarray:
        """(point, 2) values → (point, 2) positions."""
        xs, ys = np.asarray(points, dtype=float).reshape(-1, 2).T
        return np.column_stack([self.x(xs), self.y(ys)])

    def frame(self, x_title: str, y_title: str = "", whole_x: bool = False, whole_y: bool = False) -> list[str]:
        left, right = map(self.x, self.x_range)
        x_ticks = _log_ticks(self.x_range) if "x" in self.logarithmic else ticks(*self.x_range, 6, whole_x)
        y_ticks = _log_ticks(self.y_range) if "y" in self.logarithmic else ticks(*self.y_range, 5, whole_y)
        return [
            stroke("".join(f"M{left:.0f} {self.y(tick):.1f}H{right:.0f}" for tick in y_ticks), extra='opacity=".14"'),
            *(label(left - 6, self.y(tick), _tick_text(tick), "rl-muted", RIGHT) for tick in y_ticks),
            *(label(self.x(tick), self.size[1] - 28, _tick_text(tick), "rl-muted") for tick in x_ticks),
            label((left + right) / 2, self.size[1] - 10, x_title, "rl-muted"),
            label(2, 9, y_title, "rl-muted", LEFT),
        ]


class Plane(NamedTuple):
    """A square picture with the origin in its middle, in which vectors are arrows."""

    reach: float  # the largest length that fits
    side: float = 360
    margin: float = 0

    @property
    def size(self) -> tuple[float, float]:
        return self.side, self.side

    @property
    def unit(self) -> float:
        return (self.side / 2 - self.margin) / self.reach

    def place(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) values → positions, whose y runs downwards."""
        return self.side / 2 + self.unit * np.asarray(points, dtype=float) * [1, -1]

    def axes(self) -> str:
        middle, near, far = self.side / 2, self.margin / 2, self.side - self.margin / 2
        return stroke(f"M{near} {middle}H{far}M{middle} {near}V{far}", extra='opacity=".18"')

    def arrow(self, start: ArrayLike, end: ArrayLike, classes: str = "", width: float = 2.5, extra: str = "") -> str:
        tail, tip = self.place(start), self.place(end)
        length = float(np.hypot(*(tip - tail)))
        if length < 1:
            return ""
        back = (tail - tip) / length * min(9, length / 2)
        side = 0.55 * np.array([-back[1], back[0]])
        path = polyline([tail, tip]) + polyline([tip + back + side, tip, tip + back - side])
        return stroke(path, classes, width, f'stroke-linecap="round" stroke-linejoin="round" {extra}')
