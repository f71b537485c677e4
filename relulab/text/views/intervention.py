"""An intervention's before and after, on one message and on a split."""

from collections.abc import Callable, Mapping, Sequence

from relulab.kit import numbers, page
from relulab.text.analysis.interventions import Intervention, SplitEffect
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.network.metrics import Metrics
from relulab.text.network.weights import Pass
from relulab.text.views import names

SCORE_GUESSES = ("rises", "stays", "falls")
CLASS_GUESSES = ("stays", "flips")
_NOT_YET = page.coloured("–", 0)


def describe(intervention: Intervention) -> str:
    neurons = intervention.neurons
    who = f"{len(neurons)} neurons" if len(neurons) > 4 else numbers.named("neuron", neurons)
    how = {
        "zero": "set to zero",
        "mean": "set to the training mean",
        "resample": "taken from a random training message",
        "scale": f"scaled by {intervention.factor:g}",
        "patch": f"taken from {page.quoted(intervention.donor, 30)}",
    }
    return f"{who} {how[intervention.method]}"


def on_message(subject: Subject, before: Pass, after: Pass | None) -> str:
    shown: dict[str, Callable[[Pass], str]] = {"score": lambda passed: f"<b>{page.score(passed.logit.item())}</b>"}
    if subject.gives == "probability":
        shown["probability"] = lambda passed: page.probability(passed.probability.item())
    shown[names.answer_heading(subject.gives, "class")] = lambda passed: names.verdict(
        subject.class_names, passed.logit.item()
    )
    rows = [[name, show(before), show(after) if after else _NOT_YET] for name, show in shown.items()]
    return page.named("message-effect", page.table([page.caption("This message"), "before", "after"], rows))


def metrics_table(
    subject: Subject, title: str, columns: Mapping[str, Metrics | None], extra: Sequence[Sequence[str]] = ()
) -> str:
    measures: dict[str, Callable[[Metrics], str]] = {
        "accuracy": lambda metrics: page.percent(metrics.accuracy),
        f"{names.classes(subject.class_names).positive} recall": lambda metrics: page.percent(metrics.spam_recall),
        "false alarms": lambda metrics: f"{metrics.false_positives:,}",
        loss_name(subject.gives): lambda metrics: numbers.fixed(metrics.cross_entropy, 4),
    }
    rows = [
        [name, *(show(metrics) if metrics else _NOT_YET for metrics in columns.values())]
        for name, show in measures.items()
    ]
    return page.table([title, *columns], [*rows, *extra])


def on_split(subject: Subject, effect: SplitEffect, shown: bool) -> str:
    changed = ["change class", "", f"{len(effect.changed):,}" if shown else _NOT_YET]
    columns = {"before": effect.before, "after": effect.after if shown else None}
    return page.named(
        "split-effect", metrics_table(subject, page.caption(f"{effect.before.count:,} messages"), columns, [changed])
    )


def mark_prediction(
    subject: Subject, intervention: Intervention, before: Pass, after: Pass, guess: Mapping[str, str]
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
        else f"<b>✗ Not so:</b> you said that the {what} {guess[what]}, but it {outcome}."
        for what, outcome in truth.items()
    ]
    reasons = [
        f"Neuron {neuron} goes from {numbers.fixed(before.activations[0, neuron].item())} to "
        f"{numbers.fixed(after.activations[0, neuron].item())}, and its weight is "
        f"{numbers.signed(subject.network.write[neuron])}."
        for neuron in intervention.neurons[:2]
    ]
    together = f"With the other {len(intervention.neurons) - 2}, that" if len(intervention.neurons) > 2 else "That"
    crossing = "crosses zero" if truth["class"] == "flips" else "does not cross zero"
    outcome = f"{together} moves the score by {numbers.score(new - old)}, so it {crossing}."
    return page.named("prediction", page.note(f"{' '.join(marks)} {' '.join(reasons)} {outcome}", warning=True))
