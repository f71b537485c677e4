"""The first screen: accuracy over the steps, and the table of all sums."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from relulab.grokking import verdicts
from relulab.grokking.sums import Marks, Sums
from relulab.grokking.training import Moment
from relulab.kit import numbers, page, svg
from relulab.kit.store import stored

_LEFT, _TOP, _SIDE = 36, 36, 300  # of the table
_LEGEND_ROW = 18


def share(accuracy: float) -> str:
    return page.percent(accuracy, 0) if accuracy in (0, 1) else page.percent(accuracy)


def too_few(sums: Sums) -> str:
    held_out = int(sums.is_held_out.sum())
    return f"With only {numbers.counted(held_out, 'pair')} held out, that is too few to judge by."


def verdict(moments: Sequence[Moment], sums: Sums) -> str:
    """Of the last of these moments, in the light of those before it."""
    now, stage = moments[-1], verdicts.stage(moments[-1], sums)
    figures = (
        f"After {numbers.counted(now.step, 'step')} it gets <b>{share(now.training)}</b> of its training pairs right, "
        f"and <b>{share(now.held_out)}</b> of the held-out pairs."
    )
    if stage == "learned":
        steps = verdicts.grokked(moments, sums)
        why = "It has found a rule that works on sums it was never shown."
        if steps:
            why = (
                f"It had memorised its training pairs by step {steps[0]:,}, and reached {verdicts.LEARNED:.0%} on "
                f"the others only at step {steps[1]:,}. Such late learning is called <b>grokking</b>."
            )
    elif stage == "memorised":
        why = "It knows the sums that it was shown, and hardly any other."
    elif stage == "unclear":
        why = "It does better on pairs it never saw." if verdicts.is_judgeable(sums) else too_few(sums)
    elif now.held_out > verdicts.FEW:
        why = f"We call the rule learned from {verdicts.LEARNED:.0%} of the held-out pairs."
    else:
        why = "It has neither memorised its training pairs nor found the rule."
    return page.finding("verdict", f"<b>{stage.capitalize()}.</b>", figures, why)


class Line(NamedTuple):
    name: str
    shares: Sequence[float]
    classes: str = ""
    is_dashed: bool = False


def over_the_steps(name: str, lines: Sequence[Line], steps: Sequence[int], last: int, marked: int, height: int) -> str:
    """Shares from 0 to 100%. The axis runs to the `last` step, also while training has not come that far."""
    axes, room = svg.Axes((440, height), (0, last), (0, 100)), _LEGEND_ROW * (len(lines) - 1)
    parts, legend = axes.frame("training steps", whole_x=True), []
    parts.append(svg.stroke(f"M{axes.x(marked):.1f} {axes.y(100) - 4:.0f}V{axes.y(0):.0f}", extra='opacity=".4"'))
    for row, line in enumerate(lines):
        points = axes.place(np.column_stack([steps, 100 * np.array(line.shares)]))
        style, y = 'stroke-dasharray="5 4"' if line.is_dashed else 'stroke-linejoin="round"', 9 + _LEGEND_ROW * row
        parts += [
            svg.stroke(svg.polyline(points.tolist()), line.classes, 2.4, style),
            svg.dots(points[np.equal(steps, marked)], line.classes, 9),
        ]
        legend += [svg.stroke(f"M52 {y}h22", line.classes, 2.4, style), svg.label(80, y, line.name, extra=svg.LEFT)]
    description = " ".join(f"{line.name}: from {share(line.shares[0])} to {share(line.shares[-1])}." for line in lines)
    chart = f'<g transform="translate(0 {room})">{"".join(parts)}</g>'
    return svg.drawing(name, (440, height + room), description, [chart, *legend], zoom=1.2)


def accuracies(moments: Sequence[Moment], last: int, marked: int) -> str:
    lines = [
        Line("% right of the pairs that it trains on", [each.training for each in moments], "rl-muted", True),
        Line("% right of the held-out pairs", [each.held_out for each in moments], "rl-good"),
    ]
    return over_the_steps("accuracy", lines, [each.step for each in moments], last, marked, 292)


@stored
def _cells(sums: Sums) -> list[str]:
    """Each pair's two cells, as strokes of no length, which take few characters. Square ends make them cells."""
    return [f"M{a} {b}h0M{b} {a}h0" for a, b in sums.pairs.tolist()]


def table_of_sums(sums: Sums, is_right: Marks, is_held_out: Marks, can_pick: bool = False) -> str:
    """A cell for each a and b. It is its own mirror image, since a + b and b + a are one pair."""
    cell, parts = _SIDE / sums.modulus, []
    kinds = (
        (~is_held_out & is_right, "rl-muted", 0.3),
        (is_held_out & is_right, "rl-good", 0.9),
        (is_held_out & ~is_right, "rl-warn", 0.9),
    )
    for chosen, colour, opacity in kinds:
        path = "".join(compress(_cells(sums), chosen.tolist()))
        parts.append(svg.stroke(path, colour, 0.9, f'stroke-linecap="square" opacity="{opacity}"'))
    placed = f"translate({_LEFT + cell / 2:.2f} {_TOP + cell / 2:.2f}) scale({cell:.4f})"
    labels = [svg.label(_LEFT + _SIDE / 2, 8, "b", "rl-muted"), svg.label(5, _TOP + _SIDE / 2, "a", "rl-muted")]
    for number in svg.ticks(0, sums.modulus - 1, 6, whole=True):
        labels += [
            svg.label(_LEFT + (number + 0.5) * cell, _TOP - 11, f"{number:.0f}", "rl-muted"),
            svg.label(_LEFT - 5, _TOP + (number + 0.5) * cell, f"{number:.0f}", "rl-muted", svg.RIGHT),
        ]
    outline = svg.stroke(svg.box(_LEFT, _TOP, _LEFT + _SIDE, _TOP + _SIDE), extra='opacity=".18"')
    description = f"The table of all sums. {(is_held_out & is_right).sum()} of {is_held_out.sum()} tested are right."
    cells = f'<g transform="{placed}">{"".join(parts)}</g>'
    size = (_LEFT + _SIDE + 4, _TOP + _SIDE + 4)
    return svg.drawing("sums", size, description, [outline, cells, *labels], "sum" if can_pick else "", zoom=1.1)


def picked_sum(point: tuple[float, float], modulus: int) -> tuple[int, int]:
    b, a = np.clip((np.array(point) - (_LEFT, _TOP)) / _SIDE * modulus, 0, modulus - 1).astype(int).tolist()
    return a, b


def legend() -> str:
    return (
        'Held-out pairs are <b class="rl-good">green if right</b> and <b class="rl-warn">purple if wrong</b>. '
        "Training pairs are grey if right, and blank if wrong."
    )


def doubles(found: verdicts.Doubles) -> str:
    """For a network that has learned the rule."""
    if not found.doubles:
        return "No double, such as 3&nbsp;+&nbsp;3, is held out."
    tally = (
        f"It gets <b>{found.wrong} of {numbers.counted(found.doubles, 'held-out double')}</b> wrong, and "
        f"{found.others_wrong} of {found.others} other held-out pairs. "
        "Doubles, such as 3&nbsp;+&nbsp;3, lie on the diagonal."
    )
    if found.verdict == "level":
        return tally
    why = "A double is the only input with a count of 2, so the other pairs are poor practice for it."
    if found.verdict == "pushed down":
        why += (
            " They even work against it. The network adds with waves, as the next tabs show, and the waves for a + b "
            "leave smaller peaks at the answers a + a and b + b. Those answers are wrong for every other pair, so "
            f"training pushes them down: with its waves alone they are {page.percent(found.echo_of_waves, 0)} as high "
            f"as the right answer, and in the whole network {page.percent(found.echo, 0)}. For a double, that pushes "
            "down the right answer."
        )
    return tally + page.folded("Why are the doubles the last to be learned?", why)
