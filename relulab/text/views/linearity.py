"""The network beside a weighted sum of the same counts."""

from itertools import islice

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.svg import Axes, dots, drawing, polyline, stroke
from relulab.text.analysis.examples import presentable
from relulab.text.analysis.linearity import Linearity, Verdict, linearity
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.views import names
from relulab.text.views.message import Quote

QUESTION = "Does it need its neurons?"
_HEADLINES: dict[Verdict, str] = {
    "constant": "The network gives every held-out message one score, so its neurons do nothing",
    "worse": "The network does worse than a plain weighted sum",
    "a sum would do": "The network beats the regression, though a weighted sum could do as well",
    "needs them": "The network needs its neurons",
    "nearly linear": "The network is nearly linear, and shows no need of its neurons",
    "unclear": "The network bends its scores, but with no clear gain from its neurons",
}


def verdict(found: Linearity) -> str:
    """One sentence of plain text."""
    scores = (
        f"logistic regression on the same counts gets {found.regression.correct:,} of {found.network.count:,} "
        f"held-out messages right, against the network's {found.network.correct:,}"
    )
    fit = f", and a weighted sum fits the network's scores with R² {numbers.fixed(found.r_squared or 0, 3)}"
    return f"{_HEADLINES[found.verdict]}: {scores}{'' if found.r_squared is None else fit}."


def section(subject: Subject, quote: Quote) -> str:
    found = linearity(subject)
    headline, _, reasons = verdict(found).partition(": ")
    rows = [
        [name, f"{metrics.correct:,}", numbers.fixed(metrics.mcc, 3), numbers.fixed(metrics.cross_entropy, 4)]
        for name, metrics in (("this network", found.network), ("logistic regression", found.regression))
    ]
    parting = (
        f"Only the network gets {found.only_network_right:,} right, and only the regression "
        f"{found.only_regression_right:,}. "
    )
    if found.only_network_right != found.only_regression_right:
        parting += f"A gap like that is {'more than' if found.winner else 'within'} luck (a sign test, at 5%)."
    comparison = page.stack(
        page.table([page.caption(f"{found.network.count:,} held out"), "right", "MCC", loss_name(subject.gives)], rows),
        page.small(parting),
        page.panel(page.heading("How alike are the neurons?") + _likeness(found)) if subject.hidden > 1 else "",
    )
    return page.stack(
        page.named("verdict", page.note(f"<b>{headline}:</b> {reasons}")),
        page.columns(comparison, _scatter(subject, found)),
        _partings(subject, found, quote),
    )


def _likeness(found: Linearity) -> str:
    meaning = (
        "So the neurons mostly read one and the same sum of words, at different strengths and signs."
        if found.one_direction > 0.8
        else "So the neurons read different sums of words."
    )
    return f"<b>{page.percent(found.one_direction, 0)}</b> of the squared input weights lie in one direction. {meaning}"


def _scatter(subject: Subject, found: Linearity) -> str:
    scores = subject.scores(subject.test)
    points = np.column_stack([found.imitation, scores])
    span = (points.min() - 0.5, points.max() + 0.5)
    axes = Axes((400, 250), span, span)
    parts = [
        *axes.frame("the weighted sum that fits best", "the network's score, for each held-out message"),
        stroke(polyline(axes.place([(end, end) for end in span])), extra='opacity=".4"'),
        dots(axes.place(points[subject.test.labels == 0]), "rl-negative", 5, 'opacity=".7"'),
        dots(axes.place(points[subject.test.labels == 1]), "rl-positive", 5, 'opacity=".7"'),
    ]
    negative, positive = (names.coloured_class(subject.class_names, label) for label in (0, 1))
    return drawing(
        "linear-fit", axes.size, "The network's scores against a weighted sum's.", parts, zoom=1.2
    ) + page.small(f"A network with no bend in it would keep every dot on the line. Labels: {positive}, {negative}.")


def _partings(subject: Subject, found: Linearity, quote: Quote) -> str:
    test, scores = subject.test, subject.scores(subject.test)
    differing = np.flatnonzero((scores > 0) != (found.regression_scores > 0))
    by_gap = differing[np.argsort(-np.abs(scores - found.regression_scores)[differing], kind="stable")]
    rows = [
        [
            quote(subject.number_of(test, row)),
            names.classes(subject.class_names)[test.labels[row]],
            page.score(scores[row]),
            page.score(found.regression_scores[row]),
        ]
        for row in islice(presentable(test, by_gap), 6)
    ]
    if not len(differing):
        return "The network and the regression make the same decision on every held-out message."
    title = f"They part on {numbers.counted(len(differing), 'held-out message')}"
    table = page.table(["the widest gaps", "label", "network", "regression"], rows, "rl-messages") if rows else ""
    return page.named("partings", page.heading(title) + table)
