"""All neurons at a glance, and a card for one, in sentences made from its numbers."""

from collections.abc import Callable, Sequence

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.charts import Series, histogram
from relulab.text.analysis.interventions import SplitEffect
from relulab.text.analysis.neurons import NeuronCard, Verdict, neuron_card, overview
from relulab.text.analysis.ranking import largest
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.views import names
from relulab.text.views.message import Quote

QUESTION = "What does each neuron do?"
_HEADLINES: dict[Verdict, str] = {
    "silent": "It is silent: no training message turns it on, so it gets no gradient.",
    "nearly a bias": "It is nearly a bias, so zeroing misleads.",
    "dispensable": "Zeroing it does not raise the {split} loss.",
    "replaceable": "A constant would do: with its mean in its place, the {split} loss is no higher.",
    "needed": "Right decisions depend on what it reads.",
    "moves decisions": "What it reads lowers the loss, but gets no more messages right.",
    "sharpens": "What it reads lowers the loss, but no {split} decision needs it.",
}
_STRONG_CORRELATION = 0.7


def overview_table(subject: Subject, neurons: Sequence[int], name: Callable[[int], str] = "neuron {}".format) -> str:
    found, classes = overview(subject), names.classes(subject.class_names)
    correlations = {"label": found.label_correlation, "length": found.length_correlation}
    shown = {title: values for title, values in correlations.items() if values is not None}
    rows = [
        [
            name(neuron),
            page.signed(subject.network.write[neuron]),
            *(page.percent(rate, 0) for rate in found.firing_rates[::-1, neuron]),
            *(numbers.signed(values[neuron]) for values in shown.values()),
            numbers.fixed(found.sway[neuron]),
        ]
        for neuron in neurons
    ]
    header = ["", "writes", f"on for {classes.positive}", f"on for {classes.negative}"]
    explanation = (
        "Over the training messages. <i>Follows</i> is a correlation, from −1 to +1. "
        + ("<i>Length</i> is the number of counted words. " if "length" in shown else "")
        + "<i>Sway</i> is the standard deviation of what it adds to the score."
        + (
            f" These are the {len(neurons)} with the most sway, of {subject.hidden}."
            if len(neurons) < subject.hidden
            else ""
        )
    )
    table = page.table([*header, *(f"follows {title}" for title in shown), "sway"], rows)
    return page.named("overview", table + page.small(explanation))


def card(subject: Subject, neuron: int, quote: Quote, tells_effects: bool = True) -> str:
    found = neuron_card(subject, neuron)
    story = page.stack(
        page.heading(f"Neuron {neuron}") + _reading(subject, found),
        page.note(_length(subject, neuron), warning=True),
        page.note(
            _importance(subject, found)
            if tells_effects
            else "What removing it does is hidden while “Predict first” is on."
        ),
    )
    top = page.columns(story, _histogram(subject, found), widths=(3, 2)) if found.samples else story
    return page.named("card", page.panel(top, _samples(subject, found, quote)))


def _reading(subject: Subject, found: NeuronCard) -> str:
    bias, write = subject.network.hidden_bias[found.neuron], subject.network.write[found.neuron]
    towards = names.coloured_class(subject.class_names, int(write > 0))
    clauses = [
        f"turned {verb} by {numbers.joined(names.with_values(subject.vocabulary, words))}"
        for verb, sign in (("up", 1), ("down", -1))
        if (words := [(word, weight) for word, weight in found.reads if sign * weight > 0])
    ]
    sentences = [
        f"It is {'on' if bias > 0 else 'off'} by default (bias {numbers.signed(bias)}), "
        f"and writes {f'towards {towards}' if write else 'nothing'} ({numbers.signed(write)}).",
        f"It is {', and '.join(clauses)}." if clauses else "",
    ]
    weights = subject.network.read[found.neuron]
    if others := int(np.count_nonzero(weights)) - len(found.reads):
        sentences.append(
            f"<b>It also reads {numbers.counted(others, 'other word')}</b>, which together do "
            f"{page.percent(1 - found.reads_share, 0)} of the turning on the training messages."
        )
        places = [at for at in largest(np.abs(weights), 4) if weights[at]]
        heaviest = names.with_values(subject.vocabulary, [(at, weights[at]) for at in places])
        sentences.append(f"Common words move it most often. Its largest weights are on {numbers.joined(heaviest)}.")
    return " ".join(sentences)


def _length(subject: Subject, neuron: int) -> str:
    found = overview(subject)
    if found.length_correlation is None:
        return ""
    length, label = found.length_correlation[neuron], found.label_correlation[neuron]
    if abs(length) < _STRONG_CORRELATION or abs(length) <= abs(label):
        return ""
    return (
        f"<b>It mostly measures length:</b> its correlation with the number of counted words is "
        f"{numbers.fixed(length)}, and with the label {numbers.fixed(label)}."
    )


def _importance(subject: Subject, found: NeuronCard) -> str:
    def outcome(effect: SplitEffect) -> str:
        return (
            f"{numbers.fixed(effect.after.cross_entropy, 4)} "
            f"({effect.after.correct:,} right; {len(effect.changed):,} change class)"
        )

    before, split = found.zeroed.before, subject.test_name
    facts = (
        f"{split.capitalize()} {loss_name(subject.gives)} goes from {numbers.fixed(before.cross_entropy, 4)} "
        f"({before.correct:,} right) to "
        f"{outcome(found.zeroed)} when it is zeroed, and to {outcome(found.at_mean)} at its mean."
    )
    if found.verdict == "nearly a bias" and found.resting_share > 0.5:
        facts = f"{page.percent(found.resting_share, 0)} of training messages give it the same value. {facts}"
    return f"<b>{_HEADLINES[found.verdict].format(split=split)}</b> {facts}"


def _histogram(subject: Subject, found: NeuronCard) -> str:
    edges = np.linspace(0, found.activations.max(), 17)
    series = []
    for label in (0, 1):
        values = found.activations[subject.train.labels == label]
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        name = page.escape(numbers.shortened(subject.class_names[label], 14))
        series.append(Series(shares.tolist(), page.sign_class(label - 0.5), name))
    titles = f"neuron {found.neuron}'s value on training messages", "% of the class"
    description = f"Neuron {found.neuron}'s values by class, from 0 to {numbers.fixed(edges[-1])}."
    return histogram(f"neuron-{found.neuron}", series, edges.tolist(), titles, description)


def _samples(subject: Subject, found: NeuronCard, quote: Quote) -> str:
    rows = [
        [
            quote(sample.number) + page.small(", ".join(names.with_values(subject.vocabulary, sample.drivers))),
            names.coloured_class(subject.class_names, subject.message(sample.number).label),
            numbers.fixed(sample.activation),
        ]
        for sample in found.samples
    ]
    header = ["training messages from across its range, with the words that moved it most", "label", "value"]
    return page.table(header, rows, "rl-messages") if rows else ""
