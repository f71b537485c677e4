"""The loss curve and the weights."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.kit.svg import Curve, loss_chart
from relulab.text.analysis.neurons import leading_neurons, leading_words
from relulab.text.analysis.subject import Subject
from relulab.text.results.schema import Snapshot


def loss_curves(history: Sequence[Snapshot], epoch: int | None = None) -> str:
    trained = [(row.epoch, row.train_loss) for row in history if row.train_loss is not None]
    curves = [
        Curve("training loss (the epoch's mean)", [epoch for epoch, _ in trained], [loss for _, loss in trained]),
        Curve(
            "held-out loss",
            [row.epoch for row in history],
            [row.held_out.cross_entropy for row in history],
            dashed=True,
        ),
    ]
    return loss_chart(curves, "epoch", epoch)


def weights_table(subject: Subject) -> str:
    model, words, neurons = subject.model, leading_words(subject, 5), leading_neurons(subject, 6)
    header = [
        "",
        *(page.escape(numbers.shortened(subject.vocabulary.words[word], 10)) for word in words),
        "bias",
        "writes",
    ]
    rows = [
        [
            f"neuron {neuron}",
            *(
                numbers.signed(weight, 3)
                for weight in [*model.W.weight[neuron, words].tolist(), model.W.bias[neuron].item()]
            ),
            page.coloured(numbers.signed(write := model.V.weight[0, neuron].item(), 3), write),
        ]
        for neuron in neurons
    ]
    rows.append(["output", *[""] * len(words), numbers.signed(model.V.bias.item(), 3), ""])
    partial = len(words) < len(subject.vocabulary.words) or len(neurons) < subject.hidden
    return page.table(header, rows) + (
        page.small("Only the most influential words and neurons are shown.") if partial else ""
    )
