"""The loss curve and the weights."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.kit.charts import Curve, loss_chart
from relulab.text.analysis.ranking import leading_neurons, leading_words
from relulab.text.analysis.subject import Subject
from relulab.text.results.schema import Snapshot
from relulab.text.views import names


def loss_curves(history: Sequence[Snapshot], epoch: int | None = None) -> str:
    epochs, held_out = [row.epoch for row in history], [row.held_out.cross_entropy for row in history]
    trained = [row.train_loss or 0 for row in history[1:]]  # epoch 0 has none
    curves = [Curve("training loss", epochs[1:], trained), Curve("held-out loss", epochs, held_out, dashed=True)]
    return loss_chart(curves, "epoch", epoch)


def weights_table(subject: Subject) -> str:
    network, words, neurons = subject.network, leading_words(subject, 4), leading_neurons(subject, 6)
    header = ["", *(names.word(subject.vocabulary, word, 16) for word in words), "bias", "writes"]
    rows = [
        [
            f"neuron {neuron}",
            *(numbers.signed(weight, 3) for weight in [*network.read[neuron, words], network.hidden_bias[neuron]]),
            page.signed(network.write[neuron], 3),
        ]
        for neuron in neurons
    ]
    rows.append(["output", *[""] * len(words), numbers.signed(float(network.output_bias), 3), ""])
    partial = len(words) < len(subject.vocabulary.words) or len(neurons) < subject.hidden
    return page.table(header, rows) + (
        page.small("Only the most influential words and neurons are shown.") if partial else ""
    )
