"""One input on its way through the model: input → hidden → output."""

from collections.abc import Sequence

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.network import forward
from relulab.superposition.settings import ToySetup
from relulab.superposition.steering import CLEAN, Fault
from relulab.superposition.training import Model
from relulab.superposition.views import words
from relulab.superposition.views.plane import Plane, disc


def hidden_point(W: Array, x: Array, hidden: Array) -> str:
    """The present features' arrows, laid end to end, lead to the hidden point."""
    corners = np.column_stack([np.zeros(2), np.cumsum(W * x, axis=1)])  # (2, feature + 1)
    plane = Plane.holding(W, corners, hidden)
    present = np.flatnonzero(x)
    parts = [*plane.grid(), *plane.features(W, strong=())]
    parts += [plane.arrow(corners[:, feature], corners[:, feature + 1], "rl-good", 4) for feature in present]
    across, down = plane.place(hidden)
    place = f"({numbers.fixed(hidden[0])}, {numbers.fixed(hidden[1])})"
    text_across = float(np.clip(across, 55, plane.side - 55))
    parts += [
        svg.ring(across, down),
        svg.label(text_across, down + (22 if hidden[1] < -0.1 else -22), f"h = {place}", "rl-halo", svg.BOLD),
    ]
    return svg.drawing("hidden", plane.size, f"The hidden point is at {place}.", parts, zoom=1)


def paired_bars(name: str, wanted: Array, got: Array, names: tuple[str, str], marked: Sequence[bool]) -> str:
    """For each feature, `got` as a bar inside the dashed outline of `wanted`. Marked bars stand out."""
    low, high = min(0, wanted.min(), got.min()), max(1, wanted.max(), got.max())
    width, line, top = 340, 44, 30

    def x(value: float) -> float:
        return 34 + (width - 84) * (value - low) / (high - low)

    parts = [
        svg.stroke(svg.box(34, 3, 52, 15), extra='stroke-dasharray="3 2"'),
        svg.label(58, 9, names[0], "rl-muted", svg.LEFT),
        svg.filled(svg.box(134, 3, 152, 15), "rl-muted"),
        svg.label(158, 9, names[1], "rl-muted", svg.LEFT),
        svg.stroke(f"M{x(0):.1f} {top}v{line * len(got)}", extra='opacity=".35"'),
    ]
    for feature, (before, after) in enumerate(zip(wanted, got, strict=True)):
        y, classes = top + line * (feature + 0.5), "rl-warn" if marked[feature] else "rl-muted"
        parts += [
            disc(np.array([12, y]), feature),
            svg.filled(svg.box(x(0), y - 8, x(after), y + 8), classes),
            svg.stroke(svg.box(x(0), y - 13, x(before), y + 13), width=1.3, extra=svg.DASHED) if before else "",
            svg.label(width, y, numbers.fixed(after), classes, f"{svg.RIGHT} {svg.BOLD}"),
        ]
    description = f"The outputs are {numbers.joined([numbers.fixed(value) for value in got])}."
    return svg.drawing(name, (width, top + line * len(got) + 14), description, parts, zoom=1.15)


def outputs(x: Array, output: Array) -> str:
    return paired_bars("outputs", x, output, ("input", "output"), (np.abs(output - x) > CLEAN).tolist())


def verdict(fault: Fault, x: Array, output: Array, names_cause: bool = True) -> str:
    """The cause is read from W, so it says nothing of an edited forward pass."""
    present, errors, worst = np.flatnonzero(x), np.abs(output - x), fault.worst
    opening = numbers.named("feature", present).capitalize()
    opening += " is present." if not len(present) else words.agreeing(len(present), " is alone.", " are present.")
    if fault.verdict == "clean":
        clean = f"<b>The input comes back clean:</b> no output is off by more than {numbers.fixed(errors.max())}."
        return page.finding("verdict", opening, clean)
    wrong_count = int((errors > CLEAN).sum())
    wrong = (
        f"<b>Output {worst} should be {numbers.fixed(x[worst])}, and is {numbers.fixed(output[worst])}.</b> "
        f"Of {len(x)} outputs, {wrong_count} {words.agreeing(wrong_count, 'is', 'are')} off by more than {CLEAN}."
    )
    sources = numbers.named("feature", np.flatnonzero(np.abs(fault.leaks) > 0.01))
    causes = {
        "short arrow": f"Feature {worst}'s arrow is short, so little of it comes back.",
        "leak": f"A leak of {page.signed(fault.leaks.sum())} reaches it from {sources}. That is interference.",
        "unclear": "Leaks do not explain most of that. The table shows the other terms.",
    }
    return page.finding("verdict", opening, wrong, causes[fault.verdict] if names_cause else "")


def stages(setup: ToySetup, W: Array, bias: Array, x: Array) -> str:
    """Each output's sum, term by term."""
    passed = forward(W, bias, x, setup.use_relu)
    own = geometry.lengths(W) ** 2 * x
    leaks = geometry.overlaps(W) @ x - own
    columns = {
        "feature": [str(feature) for feature in range(len(x))],
        "input": [numbers.fixed(value) for value in x],
        "own signal": [numbers.fixed(value) for value in own],
        "+ leaks": [page.signed(value) for value in leaks],
        "+ bias": [page.signed(value) for value in bias],
        "= sum": [numbers.fixed(value) for value in passed.preactivations],
        "output": [f"<b>{numbers.fixed(value)}</b>" for value in passed.output],
    }
    relu = "The ReLU turns a negative sum into 0." if setup.use_relu else "With no ReLU, the output is the sum."
    return page.stack(
        page.heading("Where does each output come from?"),
        page.table(list(columns), zip(*columns.values(), strict=True)),
        page.small(f"A leak is what reaches an output from the other features. {relu} Numbers are rounded."),
    )


def without_parts(rows: Sequence[tuple[str, Model]]) -> str:
    """`rows` pairs each variant's button with its trained model."""
    table = [
        [button, geometry.shape_name(model.W), int(geometry.kept(model.W).sum()), words.loss(model.loss)]
        for button, model in rows
    ]
    return page.stack(
        page.heading("What are the bias and the ReLU for?"),
        page.table(["train again", "shape", "long arrows", "loss"], table),
        page.small(
            "The ReLU cuts off negative leaks. A negative bias pushes small positive leaks below 0, so that they are "
            "cut off too. For a dropped feature, the bias is the model's best guess."
        ),
    )
