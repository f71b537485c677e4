"""One sum: what the neurons of each frequency write, and how that adds up."""

from typing import Any

import numpy as np

from relulab.grokking.following import Followed
from relulab.grokking.waves import best_waves, smooth_wave
from relulab.kit import numbers, page, svg
from relulab.kit.heat_map import heat_map

_WIDTH, _LEFT, _TOP, _HEIGHT = 400, 44, 26, 310  # both pictures have one layout, so that their answers line up
_CURVES = 4


def _x(answer: Any, modulus: int) -> Any:
    return _LEFT + (_WIDTH - _LEFT - 8) * (answer + 0.5) / modulus


def verdict(found: Followed, is_held_out: bool) -> str:
    modulus, right, total = len(found.total), found.right, found.a + found.b
    wraps = f", which is {right} on a clock of {modulus}" if total >= modulus else ""
    opening = f"{found.a} + {found.b} is {total}{wraps}. It is a {'held-out' if is_held_out else 'training'} pair."
    who = "The network" if found.used == len(found.frequencies) else "This part of the network"
    if found.lead > 0:
        said = f"{who} answers <b>{right}, which is right</b>, by a lead of {numbers.significant(found.lead, 2)}."
    elif found.lead < 0:
        said = f"{who} answers <b>{found.rival}, which is wrong.</b>"
    else:
        said = f"{who} gives <b>no answer:</b> {right} and {found.rival} have the same score."
    votes, most_wrong = int(found.votes[right]), int(np.delete(found.votes, right).max())
    agreement = (
        f"<b>{votes} of {found.used}</b> frequencies raise the score of {right}. "
        f"No other answer is raised by more than {most_wrong}."
        if votes > most_wrong
        else f"The frequencies do not single out {right}: it is raised by {votes} of {found.used}, and another answer "
        f"by {most_wrong}."
    )
    return page.finding("verdict", opening, said, agreement)


def _answers(found: Followed) -> list[str]:
    """The axis below, and the right answer above."""
    modulus, bottom = len(found.total), _TOP + _HEIGHT
    x = _x(found.right, modulus)
    return [
        *(
            svg.label(_x(answer, modulus), bottom + 12, f"{answer:.0f}", "rl-muted")
            for answer in svg.ticks(0, modulus - 1, 8, whole=True)
        ),
        svg.label(_x(modulus / 2, modulus), bottom + 30, "answer", "rl-muted"),
        svg.label(x, 9, str(found.right), "rl-good", svg.BOLD),
        svg.label(2, 9, "frequency", "rl-muted", svg.LEFT) if x > 84 else "",
    ]


def curves(found: Followed) -> str:
    """The tallest waves of those that are slow enough to draw."""
    slower = max(_CURVES, len(found.frequencies) // 2)
    heights = best_waves(found.parts[:slower], found.frequencies[:slower]).std(axis=1)
    tallest = np.sort(np.argsort(-heights)[:_CURVES])
    shown, modulus = found.parts[tallest], len(found.total)
    row, x = _HEIGHT / len(shown), _x(found.right, modulus)
    scale = 0.47 * row / (np.abs(shown).max() or 1)
    parts = [*_answers(found), svg.stroke(f"M{x:.1f} {_TOP - 8}v{_HEIGHT + 8}", "rl-good", 2, 'opacity=".6"')]
    for at, (frequency, scores) in enumerate(zip(found.frequencies[tallest].tolist(), shown, strict=True)):
        middle, (between, wave) = _TOP + (at + 0.5) * row, smooth_wave(scores, frequency).T
        points = np.column_stack([_x(np.arange(modulus), modulus), middle - scale * scores])
        drawn = [
            svg.stroke(f"M{_LEFT} {middle:.1f}H{_WIDTH - 8}", extra='opacity=".18"'),
            svg.dots(points, "rl-muted", 3.5, 'opacity=".7"'),
            svg.stroke(svg.polyline(zip(_x(between, modulus), middle - scale * wave, strict=True)), width=1.8),
            svg.dots(points[found.right : found.right + 1], "rl-good", 9),
        ]
        faint = "" if tallest[at] < found.used else ' opacity=".25"'
        parts += [f"<g{faint}>{''.join(drawn)}</g>", svg.label(_LEFT - 10, middle, str(frequency), extra=svg.RIGHT)]
    description = "What a few of the frequencies write to each answer."
    return svg.drawing("waves", (_WIDTH, _TOP + _HEIGHT + 40), description, parts, zoom=1.15)


def added_up(found: Followed) -> str:
    modulus, count, strips = len(found.total), len(found.frequencies), 170
    strengths = found.parts / (np.percentile(np.abs(found.parts), 95) or 1)
    strengths[found.used :] = 0.12 * np.clip(strengths[found.used :], -1, 1)
    parts = [*_answers(found), heat_map(strengths, _WIDTH - _LEFT - 8, strips, (_LEFT, _TOP), is_bold=True)]
    for at in sorted({0, count // 2, count - 1}):
        y = _TOP + (at + 0.5) * strips / count
        parts.append(svg.label(_LEFT - 6, y, str(found.frequencies[at]), extra=svg.RIGHT))
    left, right = _x(found.right - 0.5, modulus), _x(found.right + 0.5, modulus)
    parts.append(svg.stroke(svg.box(left, _TOP - 3, right, _TOP + strips + 3), "rl-good", 1.5))

    low, high = float(found.total.min()), float(found.total.max())

    def y_of(score: float) -> float:
        return _TOP + _HEIGHT - (_HEIGHT - strips - 16) * (score - low) / ((high - low) or 1)

    bars = [
        svg.box(_x(answer - 0.38, modulus), y_of(score), _x(answer + 0.38, modulus), y_of(0))
        for answer, score in enumerate(found.total.tolist())
    ]
    parts += [
        svg.filled(bars.pop(found.right), "rl-good"),
        svg.filled("".join(bars), "rl-muted", 'opacity=".7"'),
        svg.label(_LEFT - 6, y_of(0), "0", "rl-muted", svg.RIGHT),
        svg.label(_LEFT - 6, y_of(high) + 4, numbers.signed(high, 1), "rl-muted", svg.RIGHT) if high > -low / 4 else "",
    ]
    description = f"The sum of the waves. Answer {found.total.argmax()} has the highest score."
    return svg.drawing("scores", (_WIDTH, _TOP + _HEIGHT + 40), description, parts, zoom=1.15)
