"""The two passes on one point, number by number."""

from collections.abc import Mapping

import numpy as np

from relulab.circles.network import Array, Weights
from relulab.circles.one_point import Passes
from relulab.circles.points import POINTS
from relulab.kit import page
from relulab.kit.numbers import named, significant


def passes_of(weights: Weights, x: Array, y: int, passes: Passes, hidden_biases: bool, narrow: bool) -> str:
    return page.named(
        "passes",
        page.stack(
            page.heading("Forward") + f"The point is x = {_cell(x)}, and its label is y = {y}.",
            _forward(weights, passes, hidden_biases, narrow),
            _score(weights, y, passes),
            page.heading("Backward") + "The slope of the loss at the score, and so at b2, is "
            f"δ = p − y = <b>{significant(passes.d_score)}</b>. Below, ∂h means the slope at h.",
            _backward(passes, hidden_biases, narrow),
            page.named("taught", page.note(_lesson(passes))),
            page.small(
                f"An update adds up these slopes over all {POINTS:,} points. "
                "It moves each weight against its total, times the rate. Numbers are rounded."
            ),
        ),
    )


def _cell(value: Array) -> str:
    """A number, or a pair of them."""
    return f"({', '.join(map(significant, value))})" if np.ndim(value) else significant(float(value))


def _by_neuron(columns: Mapping[str, Array]) -> str:
    """Each column is (neuron,) or (neuron, coordinate)."""
    rows = enumerate(zip(*columns.values(), strict=True))
    return page.table(["neuron", *columns], ([neuron, *map(_cell, values)] for neuron, values in rows))


def _side_by_side(left: dict[str, Array], right: dict[str, Array], narrow: bool) -> str:
    """One table, or two on a phone."""
    return page.stack(_by_neuron(left), _by_neuron(right)) if narrow else _by_neuron(left | right)


def _forward(weights: Weights, passes: Passes, hidden_biases: bool, narrow: bool) -> str:
    reading = {"w1": weights.w1.T, "z = x·w1": passes.z}
    if hidden_biases:
        reading = {"w1": weights.w1.T, "b1": weights.b1, "z = x·w1 + b1": passes.z}
    writing = {"h = relu(z)": passes.h, "w2": weights.w2, "h × w2": passes.h * weights.w2}
    return _side_by_side(reading, writing, narrow)


def _score(weights: Weights, y: int, passes: Passes) -> str:
    wrongness = -passes.score if y else passes.score
    # Rounded to 1.000, p would hide where a small δ comes from.
    p = f"1 − {significant(1 - passes.p)}" if 0.999 < passes.p < 1 else significant(passes.p)
    return (
        f"The last column and the bias b2 = {_cell(weights.b2)} add up to the score "
        f"<b>{significant(passes.score)}</b>. The probability of class 1 is p = <b>{p}</b>, "
        f"and the loss is {significant(np.logaddexp(0, wrongness))}."
    )


def _backward(passes: Passes, hidden_biases: bool, narrow: bool) -> str:
    writing = {"∂w2 = δ × h": passes.d_w2, "∂h = δ × w2": passes.d_h}
    reading = {f"∂z{' = ∂b1' * hidden_biases} = ∂h if z &gt; 0": passes.d_z, "∂w1 = ∂z × x": passes.d_w1.T}
    return _side_by_side(writing, reading, narrow)


def _lesson(passes: Passes) -> str:
    if passes.d_score == 0:
        return "δ is 0 to the computer's last digit, so this point moves no weight."
    is_moved = passes.d_w1.any(axis=0) | (passes.d_w2 != 0)  # (neuron,)
    moved, off = np.flatnonzero(is_moved).tolist(), np.flatnonzero(~is_moved & (passes.z <= 0)).tolist()
    lesson = (
        f"This point moves the weights of <b>{named('neuron', moved)}</b>." if moved else "This point moves only b2."
    )
    if off:
        verb = "is" if len(off) == 1 else "are"
        lesson += f" {named('neuron', off).capitalize()} {verb} off here, and a ReLU that is off passes nothing back."
    return lesson
