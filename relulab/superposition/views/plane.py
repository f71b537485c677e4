"""The two hidden units as a plane, in which each feature is an arrow."""

from collections.abc import Collection

import numpy as np

from relulab.kit import svg
from relulab.nets.arrays import Array
from relulab.superposition import geometry

FAINT = 'opacity=".35"'
_USUAL_REACH = 1.25  # holds a pentagon, so the scale stays still under the slider
_DISC = 21  # the width of a feature's number
_SHORTEST_NUMBERED = 0.3  # the numbers of shorter arrows would pile up in the middle


class Plane(svg.Plane):
    """Its margin is room for the arrows' numbers."""

    @classmethod
    def holding(cls, *vectors: Array, side: int = 360, margin: int = 28) -> "Plane":
        """Each of `vectors` is (2,) or (2, vector)."""
        return cls(max(_USUAL_REACH, float(geometry.lengths(np.column_stack(vectors)).max())), side, margin)

    def beyond(self, tip: Array, distance: float) -> Array:
        """The position a little further out than `tip`."""
        return self.place(tip * (1 + distance / self.unit / (float(np.hypot(*tip)) or 1)))

    def grid(self) -> list[str]:
        """The two units' axes, and the circle of length 1."""
        centre = f'cx="{self.side / 2}" cy="{self.side / 2}"'
        return [self.axes(), f'<circle {centre} r="{self.unit:.1f}" fill="none" stroke="currentColor" opacity=".18"/>']

    def outline(self, W: Array) -> str:
        """The shape that the kept features' tips make."""
        tips = W.T[geometry.kept(W)]
        if len(tips) < 3:
            return ""
        corners = self.place(tips[np.argsort(np.arctan2(tips[:, 1], tips[:, 0]))])
        return svg.filled(svg.polyline(corners) + "Z", "rl-good", 'opacity=".14"')

    def features(self, W: Array, strong: Collection[int] | None = None) -> list[str]:
        """A numbered arrow for each feature. Those not in `strong`, by default the dropped ones, are faint."""
        strong = np.flatnonzero(geometry.kept(W)).tolist() if strong is None else strong
        parts, numbered = [], list[Array]()
        for feature, tip in enumerate(W.T):
            is_strong = feature in strong
            parts.append(self.arrow((0, 0), tip, extra="" if is_strong else FAINT))
            if np.hypot(*tip) >= _SHORTEST_NUMBERED:
                numbered.append(self._free_place(tip, numbered))
                parts.append(disc(numbered[-1], feature, "" if is_strong else "rl-muted"))
        return parts

    def _free_place(self, tip: Array, taken: list[Array]) -> Array:
        """Just beyond the tip or, where arrows point the same way, beside the numbers that are there already."""
        sideways = np.array([tip[1], tip[0]]) / np.hypot(*tip)  # at right angles on the screen, whose y runs down
        places = [self.beyond(tip, 15) + _DISC * shift * sideways for shift in (0, 1, -1, 2, -2)]
        return next(
            (place for place in places if all(np.hypot(*(place - each)) >= _DISC - 2 for each in taken)), places[0]
        )


def disc(position: Array, number: int, classes: str = "") -> str:
    """A feature's number, as it looks in every picture."""
    x, y = position
    digit = svg.label(x, y, str(number), extra=f'{svg.BOLD} style="color:var(--rl-paper)"')
    return f'<g class="{classes}"><circle cx="{x:.1f}" cy="{y:.1f}" r="10" fill="currentColor"/>{digit}</g>'


def thumbnail(name: str, W: Array, pick: str = "") -> str:
    """A model's shape, too small for numbers."""
    W = geometry.upright(W) @ W
    plane = Plane.holding(W, side=130, margin=6)
    arrows = [plane.arrow((0, 0), tip, width=2) for tip in W.T]
    return svg.drawing(name, plane.size, geometry.shape_name(W), [*plane.grid(), plane.outline(W), *arrows], pick, 1.1)
