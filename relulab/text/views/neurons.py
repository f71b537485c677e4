"""A card for each neuron, in sentences made from its weights."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.text.analysis.interventions import SplitEffect
from relulab.text.analysis.neurons import NeuronCard, neuron_card
from relulab.text.analysis.subject import Subject
from relulab.text.data.messages import ClassNames
from relulab.text.data.words import Vocabulary
from relulab.text.views.message import marked


def section(subject: Subject, neurons: Sequence[int], control: object = "") -> str:
    lead = (
        "A neuron <i>reads</i> a weighted sum of the counts, passes it on only if it is above zero, "
        "and <i>writes</i> that to the score, times its outgoing weight."
    )
    cards = [_card(subject, neuron_card(subject, neuron)) for neuron in neurons]
    pairs = [page.columns(*cards[at : at + 2], widths=(1, 1)) for at in range(0, len(cards), 2)]
    return page.section("neurons", "What does each neuron do?", lead, control, *pairs)


def _card(subject: Subject, card: NeuronCard) -> str:
    names = subject.class_names
    read_most = Vocabulary.of([word for word, _ in card.reads], subject.vocabulary.tokenizer)
    rates = [
        [
            f"on for {page.class_name(names, label)}",
            numbers.percent(rate),
            page.bar(rate, 0, 1, classes=page.sign_class(label - 0.5)),
        ]
        for label, rate in enumerate(card.firing_rates)
    ]
    strongest = [[marked(read_most, message.text), numbers.fixed(value)] for message, value in card.strongest]
    return page.named(
        f"neuron-{card.neuron}",
        page.panel(
            page.heading(f"Neuron {card.neuron}") + _sentence(names, card),
            page.bar_table([], rates),
            page.note(_importance(card)),
            page.table(["strongest training messages, no two with the same counts", "value"], strongest)
            if strongest
            else "",
        ),
    )


def _sentence(names: ClassNames, card: NeuronCard) -> str:
    strongest = max(abs(weight) for _, weight in card.reads)
    clauses = []
    for verb, sign in (("up", 1), ("down", -1)):
        words = [
            f"{page.quoted(word, 20)} ({numbers.signed(weight)})"
            for word, weight in card.reads
            if sign * weight > 0.1 * strongest
        ]
        if words:
            clauses.append(f"turned {verb} by {numbers.joined(words)}")
    resting = "on" if card.bias > 0 else "off"
    reads = f"It is {resting} by default (bias {numbers.signed(card.bias)})" + "".join(
        f", {clause}" for clause in clauses
    )
    return f"{reads}. It writes towards {page.class_name(names, card.write > 0)} ({numbers.signed(card.write)})."


def _importance(card: NeuronCard) -> str:
    if card.is_silent:
        return "<b>It is silent:</b> no training message turns it on, so it gets no gradient and adds nothing."

    def outcome(effect: SplitEffect) -> str:
        return f"{numbers.fixed(effect.after.cross_entropy, 4)} ({len(effect.changed):,} change class)"

    facts = (
        "Held-out cross-entropy goes from "
        f"{numbers.fixed(card.zeroed.before.cross_entropy, 4)} to {outcome(card.zeroed)} "
        f"when it is zeroed, and to {outcome(card.at_mean)} at its mean."
    )
    if card.is_nearly_a_bias:
        same = f"{numbers.percent(card.resting_share, 0)} of training messages give it one and the same value. " * (
            card.resting_share > 0.5
        )
        return f"<b>It is nearly a bias, so zeroing misleads.</b> {same}{facts}"
    if card.at_mean.changed:
        return f"<b>Decisions depend on what it reads.</b> {facts}"
    return f"<b>No held-out decision needs what it reads.</b> {facts}"
