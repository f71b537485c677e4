"""The toy's training, what it learned, and the census of seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from relulab.attention import toy
from relulab.attention.toy_checks import CENSUS_SEEDS, GOOD, Report, Seed
from relulab.kit import numbers, page
from relulab.kit.svg import DASHED, LEFT, Axes, dots, drawing, label, polyline, stroke
from relulab.nets.views import largest

_OUTCOMES = {"circuit": "induction", "peeks": "looks ahead", "shortcut": "a shortcut", "unsolved": "not solved"}


def _chart(name: str, curves: Mapping[str, Sequence[float]], top: float, step: int) -> str:
    axes = Axes((400, 250), (0, toy.STEPS), (0, top))
    parts, legend_x = axes.frame("step", whole_x=True), 2
    for number, (title, values) in enumerate(curves.items()):
        points, classes = axes.place(list(enumerate(values))), ("", "rl-good", "rl-warn")[number]
        parts.append(stroke(f"{polyline(points.tolist())}M{legend_x} 9h18", classes, 2, DASHED * (number == 2)))
        parts += [label(legend_x + 23, 9, title, classes, LEFT), dots(points[step : step + 1], classes, 9)]
        legend_x += 36 + 6 * len(title)
    said = (f"At step {step}, {title} is {numbers.fixed(values[step])}." for title, values in curves.items())
    return drawing(name, axes.size, " ".join(said), parts)


def charts(history: toy.History, step: int) -> tuple[str, str]:
    losses = [moment.loss for moment in history.moments]
    previous, induction, ahead = np.array([moment.scores for moment in history.moments]).max(axis=(2, 3)).T
    scores = {"to the token before": previous, "to the answer": induction} | ({"ahead": ahead} if ahead.any() else {})
    return _chart("loss", {"loss": losses}, max(3.5, *losses), step), _chart("scores", scores, 1, step)


def verdict(report: Report, is_fixed: bool) -> str:
    trained, other, honest = (page.percent(each, 0) for each in (report.trained, report.other, report.honest))
    others = f"period{'s' * (len(report.other_periods) > 1)} {numbers.joined(list(map(str, report.other_periods)))}"
    measured = (
        f"It predicts {trained} of the repeated tokens in new sequences, and {other} with {others}, which it never met."
    )
    previous, induction = (largest(scores, 1)[0] for scores in report.scores[:2])
    match report.outcome:
        case "circuit":
            return (
                f"<b>It has learned to copy.</b> {measured} Head {previous} attends most to the token before "
                f"({numbers.fixed(report.scores.previous[previous])}), and head {induction} to the answer "
                f"({numbers.fixed(report.scores.induction[induction])})."
            )
        case "peeks":
            return (
                f"<b>It cheats.</b> It gets {trained} right while later tokens are there to look at, and only {honest} "
                "when they are not, as when a model writes text. The causal mask is what prevents this."
            )
        case "shortcut":
            why = " With one period, it is enough to look a fixed number of places back." * is_fixed
            return f"<b>It has learned a shortcut.</b> {measured}{why}"
        case "unsolved":
            return f"<b>It has not solved the task.</b> {measured}"
    return f"<b>What it has learned is unclear.</b> {measured}"


def census_summary(rows: Sequence[Seed]) -> str:
    with_circuit = [row for row in rows if row.report.outcome == "circuit"]
    of = numbers.counted(len(rows), "seed") + " so far" * (len(rows) < len(CENSUS_SEEDS))
    said = f"<b>{len(with_circuit)} of {of}</b> grow an induction head that also works on new periods."
    if steps := [row.solved_at for row in with_circuit if row.solved_at is not None]:
        said += f" Their loss first falls below {toy.SOLVED} between steps {min(steps)} and {max(steps)}."
    if with_circuit:
        alone = sum(row.one_head_carries_it for row in rows)
        said += f" In <b>{alone}</b> of them, one head of layer 0 is enough for an accuracy of {GOOD:.0%}."
    return page.named("census-verdict", said)


def census_table(rows: Sequence[Seed], names: Sequence[str]) -> str:
    header = ["seed", "learns", "solved at step", "accuracy", "best previous-token score", "best induction score"]
    header += [f"accuracy with only 0.{index} in layer 0" for index in range(toy.HEADS)]
    cells = [
        [
            name,
            _OUTCOMES.get(report.outcome, "unclear"),
            "–" if step is None else step,
            page.percent(report.trained, 0),
        ]
        + [numbers.fixed(scores.max()) for scores in report.scores[:2]]
        + [page.percent(each, 0) for each in alone]
        for name, (_, step, report, alone) in zip(names, rows, strict=True)
    ]
    return f'<div style="overflow-x:auto;contain:inline-size">{page.table(header, cells, "rl-short")}</div>'
