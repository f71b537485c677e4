"""A model with too many dimensions to draw: its features' lengths and shares, and what its hidden units carry."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.kit.heat_map import heat_map
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.packing import COMES_BACK, Packing
from relulab.superposition.settings import ToySetup
from relulab.superposition.training import Model
from relulab.superposition.views import packing, words

_LISTED = 6  # features of each unit
_ROWS_IN_A_TABLE = 10


def verdict(setup: ToySetup, model: Model, found: Packing) -> str:
    shares, typical = geometry.dimension_shares(model.W)[found.is_kept], ""
    if found.verdict not in ("unclear", "blurred") and len(shares):
        typical = (
            f"The median kept feature has {numbers.fixed(float(np.median(shares)))} of a dimension, "
            f"and their shares add up to {numbers.fixed(shares.sum(), 1)}."
        )
    what = packing.meaning(setup, found, f" in {numbers.counted(setup.hidden, 'dimension')}")
    return page.finding("verdict", what, f"Its loss is {words.loss(model.loss)}.", typical)


def lengths(W: Array, found: Packing) -> str:
    return _by_feature("lengths", "length", geometry.lengths(W), found, geometry.KEPT_LENGTH) + page.small(
        f"Each feature's arrow. It is kept, and green, if it is longer than {geometry.KEPT_LENGTH}, points a way of "
        f"its own, and the feature's error is at least {COMES_BACK:.0%} less than if it were ignored."
    )


def shares(W: Array, found: Packing) -> str:
    return _by_feature("shares", "share of a dimension", geometry.dimension_shares(W), found, 1 / 2) + page.small(
        "A feature with a dimension to itself has a share of 1. In an opposite pair it has 1/2, the dashed line, "
        "and in a pentagon 2/5."
    )


def _by_feature(name: str, title: str, values: Array, found: Packing, dashed_at: float) -> str:
    axes = svg.Axes((400, 170), (-0.5, len(values) - 0.5), (0, max(1, float(values.max()))))
    bars = np.array(
        [svg.box(axes.x(at - 0.4), axes.y(value), axes.x(at + 0.4), axes.y(0)) for at, value in enumerate(values)]
    )
    parts = [
        *axes.frame("feature, the most important first", title, whole_x=True),
        svg.filled("".join(bars[found.is_kept]), "rl-good"),
        svg.filled("".join(bars[~found.is_kept]), "rl-muted"),
        svg.stroke(svg.polyline(axes.place([(edge, dashed_at) for edge in axes.x_range])), extra=svg.DASHED),
    ]
    return svg.drawing(name, axes.size, f"Each feature's {title}. The largest is {values.max():.2f}.", parts, zoom=1.2)


def weight_map(W: Array) -> str:
    """A row for each hidden unit and a column for each feature."""
    hidden, features = W.shape
    left, top = 30, 22
    width, height = 366 / features, min(24, 240 / hidden)
    parts = [heat_map(W / np.abs(W).max(), features * width, hidden * height, (left, top))]
    bottom = top + hidden * height
    parts += [
        svg.stroke(svg.box(left, top, left + features * width, bottom), extra='opacity=".25"'),
        svg.label(2, 9, "hidden unit", "rl-muted", svg.LEFT),
        svg.label(left + features * width / 2, bottom + 30, "feature", "rl-muted"),
    ]
    for unit in svg.ticks(0, hidden - 1, 8, whole=True):
        parts.append(svg.label(left - 6, top + (unit + 0.5) * height, f"{unit:.0f}", "rl-muted", svg.RIGHT))
    for feature in svg.ticks(0, features - 1, 8, whole=True):
        parts.append(svg.label(left + (feature + 0.5) * width, bottom + 12, f"{feature:.0f}", "rl-muted"))
    signs = f"{page.coloured('up', 1)} or {page.coloured('down', -1)}"
    description = "The weight from each feature to each unit."
    picture = svg.drawing("weights", (400, round(bottom + 42)), description, parts, zoom=1.2)
    return picture + page.small(f"W: how strongly each feature turns each unit {signs}.")


def carried(W: Array) -> str:
    rows = []
    for unit, features in enumerate(geometry.carried_features(W)):
        listed = ", ".join(page.coloured(str(feature), W[unit, feature]) for feature in features[:_LISTED])
        more = f" +{len(features) - _LISTED} more" if len(features) > _LISTED else ""
        rows.append([unit, (listed or "none") + more])
    half = -(-len(rows) // 2)
    halves = [rows] if len(rows) <= _ROWS_IN_A_TABLE else [rows[:half], rows[half:]]
    tables = [page.table(["unit", "carries features, strongest first"], each, "rl-prose") for each in halves]
    rule = f"A unit carries a kept feature if their weight is larger than {geometry.CARRIED_WEIGHT} in size."
    return page.named("carried", page.columns(*tables)) + page.small(rule)


def units_verdict(W: Array, turned: Array, degrees: float) -> str:
    before, after = geometry.carried_features(W), geometry.carried_features(turned)
    mixed = sum(len(features) > 1 for features in after)
    count = (
        f"<b>{mixed} of {numbers.counted(len(W), 'unit')} {words.agreeing(mixed, 'is', 'are')} polysemantic</b>, "
        "which means that a unit answers to several unrelated features."
    )
    if len(W) == 1:
        return page.finding("units", count, "A single unit has no partner to rotate with.")
    if not degrees:
        return page.finding("units", count, "Rotate the hidden space, and see whether those meanings last.")
    changed = sum(set(old) != set(new) for old, new in zip(before, after, strict=True))
    moved = np.abs(geometry.overlaps(turned) - geometry.overlaps(W)).max()
    return page.finding(
        "units",
        count,
        f"After a turn of {degrees:g}°, {numbers.counted(changed, 'unit')} "
        f"{words.agreeing(changed, 'carries', 'carry')} other features than before. "
        f"The largest change in WᵀW is {numbers.fixed(moved, 6)}, so <b>no output changes.</b>",
        "Outputs depend only on the arrows' lengths and the angles between them, and a turn keeps both. "
        "In this model a meaning belongs to a direction, not to a unit.",
    )
