"""What hundreds of other starts do."""

from collections.abc import Callable

import numpy as np

from relulab.circles.experiment import History, Setup
from relulab.circles.study import Ending, Outcome, Study, judge_luck
from relulab.circles.survey import Finding, Survey
from relulab.kit import numbers, page
from relulab.kit.charts import Series, histogram

_LUCK = {"usual": "That is usual", "unclear": "It could have gone either way"}
_OUTCOME_NAMES: dict[Outcome, str] = {
    "success": "succeeds",
    "open side": "a side stays open",
    "overshoots": "the steps overshoot",
    "stuck": "not there yet, stuck, or too noisy",
}


def start_name(setup: Setup) -> str:
    return f"Seed {setup.seed}'s own start" if setup.start is None else f"Start {setup.start}"


def verdict(history: History, study: Study) -> str:
    luck = judge_luck(study, history.setup.start, reached := history.accuracies[-1])
    sentences = (
        f"{start_name(history.setup)} {'succeeds' if luck.succeeds else 'fails'}, with {page.percent(reached)}. "
        f"<b>{_LUCK.get(luck.verdict, f'It was {luck.verdict}')}:</b> {luck.other_successes} of {luck.others} other "
        f"starts succeed{'s' if luck.other_successes == 1 else ''}."
    )
    return page.named("verdict", page.note(sentences))


def by_width(survey: Survey, width: int) -> str:
    studies = [finding.study for finding in survey.values()]
    columns: dict[str, list[object]] = {"neurons": [f"<b>{own}</b>" if own == width else own for own in survey]}
    if any(study.tally["overshoots"] for study in studies):  # the usual reason why more neurons do worse
        columns["overshoot"] = [study.tally["overshoots"] for study in studies]
    columns["succeed"] = [f"{study.succeeded.sum()} of {len(study.starts)}" for study in studies]
    columns[""] = [page.bar(study.succeeded.mean(), 0, 1, classes="rl-muted") for study in studies]
    table = page.bar_table(list(columns), zip(*columns.values(), strict=True))
    return page.panel(page.heading("Do more neurons help?"), table)


def outcomes(finding: Finding, width: int, load_button: Callable[[Ending], str]) -> str:
    tally = finding.study.tally
    rows = [
        [name, tally[outcome], page.row(*(load_button(each) for each in finding.examples if each.outcome == outcome))]
        for outcome, name in _OUTCOME_NAMES.items()
        if tally[outcome]
    ]
    overshooting = (
        "A start overshoots if one of its last two updates raises the loss, or the earlier ones together do. "
        "Such steps magnify rounding errors, so the counts are rough. Each example shows its exact accuracy."
    )
    return page.panel(
        page.heading(f"What happens with {numbers.counted(width, 'neuron')}?"),
        page.table(["outcome", "starts", "load an example"], rows, "rl-prose"),
        page.small(overshooting if tally["overshoots"] else ""),
    )


def successes(study: Study, width: int) -> str:
    title = page.heading(f"The successes with {numbers.counted(width, 'neuron')}")
    if not study.succeeded.any():
        return page.panel(title, f"No start succeeds. The best reaches {page.percent(study.accuracies.max())}.")
    angles, bin_width = study.successful_gaps(), 5
    counts, edges = np.histogram(angles, np.arange(0, max(180, angles.max()) + bin_width, bin_width))
    low, middle, high = np.percentile(angles, [5, 50, 95])
    spread = f"The median angle is {middle:.0f}°. The 5th and 95th percentiles are {low:.0f}° and {high:.0f}°."
    all_negative = (study.weights.w2[study.succeeded] < 0).all(axis=1)
    signs = f"Every neuron votes for class 0 in {all_negative.sum()} of {study.succeeded.sum()} that succeed."
    titles = ("degrees between neighbouring weight vectors", "angles")
    chart = histogram("angles", [Series(counts.tolist())], edges.tolist(), titles, spread)
    return page.panel(title, chart, page.small(f"{spread} {signs}"))
