"""What a trained `W` looks like: which features it keeps, how they share the space, and what that costs.

`W` is (hidden, feature) throughout, and the measures are those of Elhage et al. (2022).
"""

import numpy as np
from numpy.typing import NDArray

from relulab.nets.arrays import Array

KEPT_LENGTH = 0.5
ANGLE_TOLERANCE = 15  # degrees
SAME_WAY = 0.95  # a cosine: arrows within about 18° of each other point the same way
CARRIED_WEIGHT = 0.2
POLYGONS = {3: "triangle", 5: "pentagon", 6: "hexagon", 7: "heptagon", 8: "octagon"}


def lengths(W: Array) -> Array:
    """(feature,) the length of each column. `W` may have a leading seed axis, here and in `kept`."""
    return np.sqrt((W * W).sum(axis=-2))


def kept(W: Array) -> NDArray[np.bool_]:
    """(feature,) training leaves most lengths near 0 or near 1, so the line between them hardly matters."""
    return lengths(W) > KEPT_LENGTH


def twinned(W: Array) -> NDArray[np.bool_]:
    """(feature,) the long arrows that point the same way as another. Nothing that reads them can tell them apart."""
    is_long = kept(W)
    directions = np.where(is_long, W / np.where(is_long, lengths(W), 1), 0)
    return (overlaps(directions) > SAME_WAY).sum(axis=1) > 1  # each points its own way too


def overlaps(W: Array) -> Array:
    """(feature, feature) WᵀW: how much of each feature's value reaches each output, before the bias."""
    return W.T @ W


def dimension_shares(W: Array) -> Array:
    """(feature,) how much of a dimension each feature takes up: 1 alone, 1/2 in an opposite pair, 2/5 in a pentagon.

    It is ‖Wᵢ‖² / Σⱼ (Ŵᵢ·Wⱼ)²: the feature's own part of all that is written along its direction.
    """
    squares = overlaps(W) ** 2  # the formula times ‖Wᵢ‖² above and below, so that no unit vector is needed
    totals = squares.sum(axis=1)
    return np.diag(squares) / np.where(totals > 0, totals, 1)


def gaps(W: Array) -> Array:
    """The degrees from each kept feature to the next, round the plane. `W` must have two hidden dimensions."""
    across, up = W[:, kept(W)]
    angles = np.sort(np.degrees(np.arctan2(up, across)))
    return np.diff(angles, append=angles[:1] + 360)


def shape_name(W: Array) -> str:
    """A plain name for the kept features' arrangement. Beyond a plane, it only counts them."""
    count = int(kept(W).sum())
    if count <= 1:
        return "one feature" if count else "nothing kept"
    if len(W) == 1 and count == 2 and W[0, kept(W)].prod() < 0:
        return "one opposite pair"
    if twinned(W).any():
        return f"{count} features, some pointing the same way"
    if len(W) != 2:
        return f"{count} features"

    named_gaps: dict[str, list[float]] = {
        "right angles": [90, 270],
        "one opposite pair": [180, 180],
        "a pair and a single": [90, 90, 180],
        "opposite pairs": [90, 90, 90, 90],
        **{name: [360 / corners] * corners for corners, name in POLYGONS.items()},
    }
    sorted_gaps = np.sort(gaps(W))
    for name, ideal in named_gaps.items():
        if len(ideal) == count and np.abs(sorted_gaps - ideal).max() <= ANGLE_TOLERANCE:
            return name
    return f"{count} features, unevenly spread"


def carried_features(W: Array) -> list[list[int]]:
    """For each hidden unit, the kept features that move it, strongest first. A unit with several is polysemantic."""
    carried = (np.abs(W) > CARRIED_WEIGHT) & kept(W)
    strongest_first = np.argsort(-np.abs(W), axis=1, kind="stable")
    return [order[carried[unit, order]].tolist() for unit, order in enumerate(strongest_first)]


def furthest_feature(W: Array, feature: int) -> int:
    """The other feature that pulls most against this one."""
    leaks = overlaps(W)[feature]
    leaks[feature] = np.inf
    return int(leaks.argmin())


def rotated(W: Array, degrees: float) -> Array:
    """`W` with its hidden space turned: units 0 and 1 in their plane, 2 and 3 in theirs, and so on.

    For a rotation R, (RW)ᵀ(RW) = WᵀW, so no output changes, although each unit now carries other features. Nothing
    in this model makes a unit more meaningful than any other direction. An odd last unit has no partner, and stays.
    """
    angle = np.radians(degrees)
    rotation = np.eye(len(W))
    for unit in range(0, len(W) - 1, 2):
        rotation[unit : unit + 2, unit : unit + 2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return rotation @ W


def upright(W: Array) -> Array:
    """(hidden, hidden) a rotation or reflection that lays the first kept feature along unit 0, the next towards 1.

    Training ends at an arbitrary angle, so a picture of `upright(W) @ W` stays steadier as a setting changes.
    """
    axes: list[Array] = []
    for direction in [*W.T[kept(W)], *np.eye(len(W))]:
        remainder = direction - sum((axis @ direction) * axis for axis in axes)
        length = np.linalg.norm(remainder)
        # A feature that is nearly opposite an earlier one gives no steady new axis. Some unit always passes this.
        if length > 0.5 / np.sqrt(len(W)) and len(axes) < len(W):
            axes.append(remainder / length)
    return np.array(axes)
