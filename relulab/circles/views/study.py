"""What hundreds of other starts do."""

from collections.abc import Mapping

import numpy as np

from relulab.circles.experiment import SUCCESS, History
from relulab.circles.study import Outcome, Study
from relulab.kit import numbers, page
from relulab.kit.svg import histogram

OUTCOME_NAMES: dict[Outcome, str] = {
    "success": "succeeds",
    "open side": "a side stays open",
    "overshoots": "the steps overshoot",
    "stuck": "not there yet, or stuck",
}


def lead(history: History, study: Study) -> str:
    share, won = study.succeeded.mean(), history.accuracies[-1] >= SUCCESS
    verdict = (
        ("It was lucky" if share < 0.5 else "That is usual")
        if won
        else ("It was unlucky" if share > 0.5 else "That is usual")
    )
    return (
        f"The start above {'succeeds' if won else 'fails'}, "
        f"where success is at least {numbers.percent(SUCCESS, 0)} accuracy after the "
        f"last update. <b>{verdict}:</b> {study.succeeded.sum()} of {len(study.seeds)} other starts succeed, "
        "with the same points and settings."
    )


def results(studies: Mapping[int, Study], width: int) -> str:
    study = studies[width]
    by_width = [
        [
            f"<b>{own}</b>" if own == width else own,
            f"{each.succeeded.sum()} of {len(each.seeds)}",
            page.bar(each.succeeded.mean(), 0, 1, classes="rl-muted"),
        ]
        for own, each in studies.items()
    ]
    kinds = [[name, study.tally[outcome]] for outcome, name in OUTCOME_NAMES.items() if study.tally[outcome]]
    return page.named(
        "study-results",
        page.columns(
            page.panel(page.heading("Success by width"), page.bar_table(["neurons", "succeed", ""], by_width)),
            page.panel(page.heading(f"Angles in the successes at width {width}"), _angles(study)),
            page.panel(
                page.heading(f"What happens at width {width}"), page.table(["", "starts"], kinds), _signs(study)
            ),
        ),
    )


def _angles(study: Study) -> str:
    angles = study.successful_gaps()
    if not len(angles):
        return f"None succeeds. The best reaches {numbers.percent(study.accuracies.max())}."
    counts, edges = np.histogram(angles, np.arange(0, max(180, angles.max()) + 5, 5))
    low, middle, high = np.percentile(angles, [5, 50, 95])
    summary = f"The median is {middle:.0f}°, and nine in ten lie between {low:.0f}° and {high:.0f}°."
    return histogram(
        counts.tolist(), edges.tolist(), "degrees between neighbouring weight vectors", summary
    ) + page.small(summary)


def _signs(study: Study) -> str:
    if not study.succeeded.any():
        return ""
    all_negative = int((study.weights.w2[study.succeeded] < 0).all(axis=1).sum())
    return page.small(f"In {all_negative} of the {study.succeeded.sum()} successes, every outgoing weight is negative.")
