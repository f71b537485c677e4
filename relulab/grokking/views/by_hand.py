"""Weights from the formula, and how like the trained ones they are."""

import numpy as np

from relulab.grokking import verdicts
from relulab.grokking.network import Weights
from relulab.grokking.sums import Marks
from relulab.grokking.views.learning import share
from relulab.kit import numbers, page, svg


def verdict(is_right: Marks, neurons: int) -> str:
    right = int(is_right.sum())
    headline = (
        "It adds." if is_right.all() else "It does not add." if is_right.mean() <= verdicts.FEW else "It half works."
    )
    if verdicts.LEARNED <= is_right.mean() < 1:
        headline = "It nearly adds."
    return page.finding(
        "verdict",
        f"<b>{headline}</b>",
        f"With {numbers.counted(neurons, 'neuron')} and no training at all, it gets <b>{right:,} of "
        f"{len(is_right):,}</b> pairs right ({share(float(is_right.mean()))}).",
    )


def formula(modulus: int, each: int, is_doubled: bool) -> str:
    lines = (
        f"angle(n) = 360° · frequency · n / {modulus}\n"
        f"shift    = 360° · j / {each},  j = 0 to {each - 1}\n\n"
        "reads from number n:  cos(angle(n) + shift)\n"
        f"writes to answer c:   cos(angle(c) + {'2·shift' if is_doubled else 'shift'})"
    )
    return f'<pre class="rl-panel">{lines}</pre>'


def shifts(weights: Weights) -> str:
    """Each trained neuron's two shifts, on the lines where the formula puts them."""
    axes = svg.Axes((340, 310), (0, 360), (0, 360))
    rule = svg.polyline(axes.place([(0, 0), (180, 360)])) + svg.polyline(axes.place([(180, 0), (360, 360)]))
    parts = [
        *axes.frame("shift of the wave it reads, in degrees", "shift of the wave it writes"),
        svg.stroke(rule, "rl-good", 8, 'opacity=".25"'),
        svg.dots(axes.place(np.degrees(np.column_stack(verdicts.shifts_of(weights)))), size=5),
    ]
    alike, neurons = verdicts.writes_double_the_shift(weights), len(weights.W)
    said = (
        f"Each dot is a trained neuron, and the green lines are the formula. <b>{alike} of {neurons}</b> write a shift "
        f"within {verdicts.SAME_SHIFT}° of twice the one they read. Chance would give about "
        f"{neurons * verdicts.SAME_SHIFT / 180:.0f}."
    )
    return svg.drawing("shifts", axes.size, "Each neuron's two shifts.", parts, zoom=1.1) + page.small(said)
