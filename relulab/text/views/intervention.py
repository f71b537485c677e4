"""An intervention's before and after, on one message and on a split."""

from collections.abc import Callable, Mapping, Sequence

from relulab.kit import numbers, page
from relulab.text.analysis.interventions import Intervention, SplitEffect
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.messages import ClassNames
from relulab.text.network.metrics import Metrics
from relulab.text.network.model import Trace

SCORE_GUESSES = ("rises", "stays", "falls")
CLASS_GUESSES = ("stays", "flips")
_MOST_LISTED = 100
_NOT_YET = page.coloured("–", 0)


def describe(intervention: Intervention) -> str:
    neurons = intervention.neurons
    listed = numbers.joined([str(neuron) for neuron in neurons])
    who = f"{len(neurons)} neurons" if len(neurons) > 4 else f"neuron{'s' * (len(neurons) > 1)} {listed}"
    how = {
        "zero": "set to zero",
        "mean": "set to the training mean",
        "resample": "taken from a random training message",
        "scale": f"scaled by {numbers.fixed(intervention.factor, 1)}",
        "patch": f"taken from {page.quoted(intervention.donor, 30)}",
    }
    return f"{who} {how[intervention.method]}"


def on_message(names: ClassNames, before: Trace, after: Trace | None) -> str:
    def column(traced: Trace | None) -> list[str]:
        if traced is None:
            return [_NOT_YET] * 3
        logit = traced.logit.item()
        return [
            f"<b>{page.score(logit)}</b>",
            numbers.probability(traced.probability.item()),
            page.verdict(names, logit),
        ]

    rows = zip(["score", "probability", "class"], column(before), column(after), strict=True)
    return page.named("message-effect", page.table([page.caption("This message"), "before", "after"], rows))


def metrics_table(
    names: ClassNames, title: str, columns: Mapping[str, Metrics | None], extra: Sequence[Sequence[str]] = ()
) -> str:
    measures: dict[str, Callable[[Metrics], str]] = {
        "accuracy": lambda metrics: numbers.percent(metrics.accuracy),
        f"{page.escaped_names(names).positive} recall": lambda metrics: numbers.percent(metrics.spam_recall),
        "false alarms": lambda metrics: f"{metrics.false_positives:,}",
        "cross-entropy": lambda metrics: numbers.fixed(metrics.cross_entropy, 4),
    }
    rows = [
        [name, *(show(metrics) if metrics else _NOT_YET for metrics in columns.values())]
        for name, show in measures.items()
    ]
    return page.table([title, *columns], [*rows, *extra])


def on_split(names: ClassNames, effect: SplitEffect, shown: bool) -> str:
    changed = ["change class", "", f"{len(effect.changed):,}" if shown else _NOT_YET]
    columns = {"before": effect.before, "after": effect.after if shown else None}
    return page.named(
        "split-effect", metrics_table(names, page.caption(f"{effect.before.count:,} messages"), columns, [changed])
    )


def changed_messages(names: ClassNames, split: Split, intervention: Intervention, effect: SplitEffect) -> str:
    count = len(effect.changed)
    title = f"With {describe(intervention)}, <b>{count:,} of {len(split.messages):,} messages change class</b>."
    if not count:
        return page.named("changed", page.note(title))
    # One block of text, because this is redrawn at every key press and each element costs time.
    lines = [
        f"{numbers.score(effect.scores_before[at].item())} → {numbers.score(effect.scores_after[at].item())}\t"
        f"{names[split.messages[at].label]}\t{numbers.shortened(split.messages[at].text, 1000)}"
        for at in effect.changed[:_MOST_LISTED]
    ]
    listed = page.scrolling(page.literal("\n".join(lines)), "Messages that change class")
    which = f"The first {_MOST_LISTED}, with" if count > _MOST_LISTED else "With"
    return page.named("changed", page.note(f"{title} {which} score and true label:{listed}"))


def mark_prediction(
    subject: Subject, intervention: Intervention, before: Trace, after: Trace, guess: Mapping[str, str]
) -> str:
    """Right or wrong, and the reason in the actual numbers."""
    old, new = before.logit.item(), after.logit.item()
    truth = {
        "score": "stays" if abs(new - old) < 1e-9 else "rises" if new > old else "falls",
        "class": "stays" if (old > 0) == (new > 0) else "flips",
    }
    marks = [
        f'<b class="rl-good">✓ Right:</b> the {what} {outcome}.'
        if guess[what] == outcome
        else f"<b>✗ Wrong:</b> the {what} {outcome}."
        for what, outcome in truth.items()
    ]
    reasons = [
        f"Neuron {neuron} goes from {numbers.fixed(before.activations[0, neuron].item())} to "
        f"{numbers.fixed(after.activations[0, neuron].item())}, and its weight is "
        f"{numbers.signed(subject.model.V.weight[0, neuron].item())}."
        for neuron in intervention.neurons[:2]
    ]
    together = f"With the other {len(intervention.neurons) - 2}, that" if len(intervention.neurons) > 2 else "That"
    crossing = "crosses zero" if truth["class"] == "flips" else "does not cross zero"
    outcome = f"{together} moves the score by {numbers.score(new - old)}, so it {crossing}."
    return page.named("prediction", page.note(f"{' '.join(marks)} {' '.join(reasons)} {outcome}", warning=True))
