"""The first screen: which features a model keeps, how they overlap, and what that costs."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition import geometry
from relulab.superposition.network import Array
from relulab.superposition.packing import collision_chance, loss_without_sharing
from relulab.superposition.settings import ToySetup
from relulab.superposition.training import Model
from relulab.superposition.views import words
from relulab.superposition.views.plane import Plane, disc

_SAME_LOSS = 0.02  # a loss is known to about 1%


def directions(W: Array) -> str:
    plane = Plane.holding(W)
    dropped = np.flatnonzero(~geometry.kept(W))
    parts = [*plane.grid(), plane.outline(W), *plane.features(W)]
    if len(dropped):
        parts.append(svg.label(2, 10, f"dropped: {words.named('feature', dropped)}", "rl-muted", svg.LEFT))
    description = f"The features as arrows in a plane: {geometry.shape_name(W)}."
    return svg.drawing("directions", plane.size, description, parts, zoom=1)


def overlaps(W: Array, bias: Array) -> str:
    """WᵀW with the biases beside it, so that each row is one output's whole sum."""
    cell, left, top, gap = 50, 46, 62, 12
    features = len(bias)
    bias_left = left + features * cell + gap

    def square(x: float, y: float, value: float) -> str:
        tint = f'opacity="{0.5 * min(abs(value), 1):.2f}"'
        shade = svg.filled(svg.box(x + 1, y + 1, x + cell - 1, y + cell - 1), page.sign_class(value), tint)
        return shade + svg.label(x + cell / 2, y + cell / 2, numbers.fixed(value), "rl-muted" * (abs(value) < 0.05))

    middle = top + features * cell / 2
    parts = [
        svg.label(left + features * cell / 2, top - 44, "from feature", "rl-muted"),
        svg.label(8, middle, "to output", "rl-muted", f'transform="rotate(-90 8 {middle})"'),
        svg.label(bias_left + cell / 2, top - 16, "bias", "rl-muted"),
    ]
    for output, row in enumerate(geometry.overlaps(W)):
        y = top + output * cell
        parts += [square(left + feature * cell, y, float(value)) for feature, value in enumerate(row)]
        parts += [
            square(bias_left, y, float(bias[output])),
            disc(np.array([left + (output + 0.5) * cell, top - 16]), output),
            svg.label(left - 12, y + cell / 2, str(output), extra=svg.BOLD),
        ]
    description = "How much of each feature reaches each output, and each output's bias."
    return svg.drawing("overlaps", (360, 330), description, parts, zoom=1.09)


def overlaps_caption(setup: ToySetup) -> str:
    return page.small(
        "On the diagonal is a feature's own signal. Every other cell is a leak."
        + " Each output adds a number of its own, the bias." * setup.use_bias
        + " Last, a ReLU turns a negative sum into 0." * setup.use_relu
    )


def costs(setup: ToySetup, model: Model) -> str:
    """The model's loss, by its cause, beside that of a model that shares no dimension."""
    split, unshared = geometry.split_loss(model.W, model.feature_losses), loss_without_sharing(setup)
    width, scale = 340, 340 / max(model.loss, unshared)
    rows = [(f"If it ignored all but {setup.hidden}", unshared, 0.0), ("This model", *split)]
    parts = []
    for row, (name, dropped, interference) in enumerate(rows):
        y, end = 10 + 54 * row, scale * (dropped + interference)
        parts += [
            svg.label(0, y, name, extra=svg.LEFT),
            svg.label(width, y, words.loss(dropped + interference), extra=f"{svg.RIGHT} {svg.BOLD}"),
            svg.filled(svg.box(0, y + 12, scale * dropped, y + 32), "rl-muted", 'opacity=".55"'),
            svg.filled(svg.box(scale * dropped, y + 12, end, y + 32), "rl-warn"),
        ]
    legend = [
        ("rl-muted", "errors on dropped features", split.dropped),
        ("rl-warn", "errors on kept features", split.interference),
    ]
    for row, (classes, name, value) in enumerate(legend):
        y = 116 + 20 * row
        parts += [
            svg.label(0, y, f"■ {name}", classes, svg.LEFT),
            svg.label(width, y, words.loss(value), classes, svg.RIGHT),
        ]
    description = f"This model loses {words.loss(model.loss)}. Without sharing it would lose {words.loss(unshared)}."
    return svg.drawing("costs", (width, 152), description, parts, zoom=1.1)


def odds(setup: ToySetup) -> str:
    chance = numbers.percent(collision_chance(setup.data), 0)
    return (
        f"A feature is present in {100 * setup.data.probability:g}% of inputs. When it is, another is there too "
        f"<b>{chance}</b> of the time. The less often features meet, the cheaper it is to share."
    )


def verdict(setup: ToySetup, model: Model, step: int | None) -> str:
    """One finding on what is kept and what it costs. `step` is None when training has ended."""
    kept = int(geometry.kept(model.W).sum())
    opening = "The model keeps" if step is None else f"After {numbers.counted(step, 'step')}, the model keeps"
    shape = geometry.shape_name(model.W).removeprefix(f"{kept} features, ")
    what = f"{opening} <b>{kept} of {setup.data.features} features{f': {shape}' * (kept > 1)}.</b>"
    if step is not None:
        return words.finding("verdict", what, f"Its loss is {words.loss(model.loss)}, and training is not over.")
    return words.finding("verdict", what, meaning(setup, model.W), _price(setup, model))


def kept_sentence(setup: ToySetup, W: Array) -> str:
    return f"The model in use keeps {numbers.counted(int(geometry.kept(W).sum()), 'feature')}. {meaning(setup, W)}"


def meaning(setup: ToySetup, W: Array) -> str:
    """Whether this is superposition."""
    is_kept = geometry.kept(W)
    if is_kept.sum() <= setup.hidden:
        reason = "" if setup.use_relu else " Without the ReLU, nothing can cut off the leaks that sharing brings."
        return f"That is no more than it has dimensions.{reason}"
    if setup.use_relu:
        return "More features than dimensions is called <b>superposition</b>."
    # Without the ReLU, a long arrow need not mean that a feature comes back.
    shares, strengths = geometry.dimension_shares(W).sum(), geometry.lengths(W)[is_kept] ** 2
    return (
        f"But without the ReLU they only divide {numbers.fixed(shares, 1)} dimensions among them, and no leak is cut "
        f"off. The weakest comes back at {numbers.percent(strengths.min(), 0)} of its size."
    )


def _price(setup: ToySetup, model: Model) -> str:
    change = model.loss / loss_without_sharing(setup) - 1
    if abs(change) <= _SAME_LOSS:
        compared = "about the same as"
    else:
        compared = f"{numbers.percent(abs(change), 0)} {'less' if change < 0 else 'more'} than"
    total = f"Its loss is <b>{words.loss(model.loss)}</b>, {compared} if it ignored all but {setup.hidden}."
    share = geometry.split_loss(model.W, model.feature_losses).interference / model.loss
    if geometry.kept(model.W).sum() <= setup.hidden:
        return f"{total} Dropped features cause {numbers.percent(1 - share, 0)} of it."
    return (
        f"{total} The price is <b>interference</b>: kept features disturb each other's outputs. "
        f"Their errors are {numbers.percent(share, 0)} of that loss."
    )
