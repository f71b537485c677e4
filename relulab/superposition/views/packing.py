"""The first screen: which features a model keeps, how they overlap, and what that costs."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.kit.charts import Bar, bar_chart
from relulab.kit.heat_map import heat_map
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.packing import (
    COMES_BACK,
    SAME_LOSS,
    Packing,
    best_linear_loss,
    collision_chance,
    judge_packing,
    loss_without_sharing,
)
from relulab.superposition.settings import ToySetup
from relulab.superposition.training import Model
from relulab.superposition.views import words
from relulab.superposition.views.plane import Plane, disc


def directions(W: Array) -> str:
    plane = Plane.holding(W)
    dropped = np.flatnonzero(~geometry.kept(W))
    parts = [*plane.grid(), plane.outline(W), *plane.features(W)]
    if len(dropped):
        parts.append(svg.label(2, 10, f"short arrows: {numbers.named('feature', dropped)}", "rl-muted", svg.LEFT))
    description = f"The features as arrows in a plane: {geometry.shape_name(W)}."
    return svg.drawing("directions", plane.size, description, parts, zoom=1)


def overlaps(W: Array, bias: Array) -> str:
    """WᵀW with the biases beside it, so that each row is one output's whole sum."""
    cell, left, top, gap = 50, 46, 62, 12
    features = len(bias)
    bias_left = left + features * cell + gap

    def square(x: float, y: float, value: float) -> str:
        return svg.label(x + cell / 2, y + cell / 2, numbers.fixed(value), "rl-muted" if abs(value) < 0.05 else "")

    middle = top + features * cell / 2
    parts = [
        heat_map(geometry.overlaps(W), features * cell, features * cell, (left, top)),
        heat_map(bias[:, None], cell, features * cell, (bias_left, top)),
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
        + (" Each output adds a number of its own, the bias." if setup.use_bias else "")
        + (" Last, a ReLU turns a negative sum into 0." if setup.use_relu else "")
    )


def costs(setup: ToySetup, model: Model) -> str:
    """The model's loss, by its cause, beside that of a model that shares no dimension."""
    is_kept, unshared = judge_packing(setup, model).is_kept, loss_without_sharing(setup)
    split = model.feature_losses[~is_kept].sum(), model.feature_losses[is_kept].sum()
    bars = [
        Bar(f"if it ignored all but {setup.hidden}", unshared, words.loss(unshared), classes="rl-muted"),
        Bar("this model", model.loss, words.loss(model.loss), classes="rl-muted", bold=True),
        Bar("– on kept features", split[1], words.loss(split[1]), classes="rl-warn"),
        Bar("– on the others", model.loss, words.loss(split[0]), start=split[1], classes="rl-muted"),
    ]
    return bar_chart("costs", bars)


def odds(setup: ToySetup) -> str:
    chance = page.percent(collision_chance(setup.data), 0)
    return (
        f"A feature is present in {100 * setup.data.probability:g}% of inputs. When it is, another is there too "
        f"<b>{chance}</b> of the time. The less often features meet, the cheaper it is to share."
    )


def verdict(setup: ToySetup, model: Model, step: int | None) -> str:
    """One finding on what is kept and what it costs. `step` is None when training has ended."""
    found = judge_packing(setup, model)
    long, shape = int(found.is_long.sum()), geometry.shape_name(model.W)
    shape = f": {shape.removeprefix(f'{long} features, ')}" if long > 1 else ""
    if step is not None:
        what = (
            f"After {numbers.counted(step, 'step')}, the model has <b>{numbers.counted(long, 'long arrow')}{shape}.</b>"
        )
        return page.finding("verdict", what, f"Its loss is {words.loss(model.loss)}, and training is not over.")
    detail = shape if (found.is_kept == found.is_long).all() else ""
    return page.finding("verdict", meaning(setup, found, detail), _price(setup, model, found))


def meaning(setup: ToySetup, found: Packing, detail: str = "") -> str:
    """What the model keeps, and whether that is superposition."""
    long, back, count = int(found.is_long.sum()), int(found.comes_back.sum()), int(found.is_kept.sum())
    twins = (
        f"{numbers.named('feature', np.flatnonzero(found.is_twinned)).capitalize()} each point the same way as "
        "another, so the model cannot tell them apart."
    )
    if found.verdict == "blurred":
        return f"<b>The model blurs features together.</b> It has {numbers.counted(long, 'long arrow')}. {twins}"
    if found.verdict == "unclear":
        why = ""
        if long > back and setup.importances.min() < 0.01:
            why = " The arrow of a feature that hardly counts in the loss is hardly trained."
        elif back > long and not setup.use_bias:
            why = " With no bias, short arrows can give features their mean."
        return (
            f"<b>It is unclear what this model keeps.</b> It has {numbers.counted(long, 'long arrow')}, and "
            f"{numbers.counted(back, 'feature')} with at least {COMES_BACK:.0%} less error than if ignored.{why}"
        )
    idle = int((found.is_long & ~found.comes_back & ~found.is_twinned).sum())
    sentences = [
        f"The model keeps <b>{count} of {setup.data.features} features{detail}.</b>",
        _sharing(setup, found),
        f"Another {idle} with a long arrow hardly {words.agreeing(idle, 'comes', 'come')} back." if idle else "",
        twins if found.is_twinned.any() else "",
    ]
    return " ".join(filter(None, sentences))


def _sharing(setup: ToySetup, found: Packing) -> str:
    if found.verdict == "superposition":
        return "More features than dimensions is called <b>superposition</b>."
    if found.verdict == "no sharing":
        why = "" if setup.use_relu else " Without the ReLU, nothing can cut off the leaks that sharing brings."
        return f"That is no more than it has dimensions.{why}"
    if not setup.use_relu:
        return "But without the ReLU no leak is cut off, so they only divide the dimensions among them."
    return (
        "But they only divide the dimensions among them, which gains next to nothing: a model with no ReLU can reach "
        f"a loss of {words.loss(best_linear_loss(setup))}."
    )


def _price(setup: ToySetup, model: Model, found: Packing) -> str:
    compared = f"{page.percent(abs(found.change), 0)} {'less' if found.change < 0 else 'more'} than"
    compared = "about the same as" if abs(found.change) <= SAME_LOSS else compared
    share = model.feature_losses[found.is_kept].sum() / model.loss
    causes = {
        "no sharing": f"Dropped features cause {page.percent(1 - share, 0)} of it.",
        "superposition": "The price is <b>interference</b>: kept features disturb each other's outputs. "
        f"Their errors are {page.percent(share, 0)} of that loss.",
    }
    total = f"Its loss is <b>{words.loss(model.loss)}</b>, {compared} if it ignored all but {setup.hidden}."
    return f"{total} {causes.get(found.verdict, '')}"
