"""What one neuron reads, what it writes, and how much it matters."""

from dataclasses import dataclass

import torch
from torch import Tensor

from relulab.text.analysis.interventions import Intervention, SplitEffect, effect_on_split
from relulab.text.analysis.subject import Subject
from relulab.text.data.messages import Message


@dataclass(frozen=True)
class NeuronCard:
    neuron: int
    reads: list[tuple[str, float]]  # its largest incoming weights
    bias: float
    write: float
    firing_rates: tuple[float, float]  # on non-spam and on spam training messages
    resting_share: float  # of training messages that leave it at relu(bias)
    strongest: list[tuple[Message, float]]  # training messages, no two with the same counts
    zeroed: SplitEffect  # on the held-out split
    at_mean: SplitEffect

    @property
    def is_silent(self) -> bool:
        return not any(self.firing_rates)

    @property
    def is_nearly_a_bias(self) -> bool:
        """Zeroing it hurts, yet a constant in its place does at least nine tenths of its work."""
        loss = self.zeroed.before.cross_entropy
        zero_cost, mean_cost = self.zeroed.after.cross_entropy - loss, self.at_mean.after.cross_entropy - loss
        return zero_cost > 0.01 and mean_cost < 0.1 * zero_cost and not self.at_mean.changed


def neuron_card(subject: Subject, neuron: int, words: int = 4, messages: int = 3) -> NeuronCard:
    model, train = subject.model, subject.train
    weights, bias = model.W.weight[neuron], model.W.bias[neuron]
    activations = subject.trace_vectors(train).activations[:, neuron]  # (vector,)
    negative_rate, positive_rate = (
        train.class_counts @ (activations > 0).double() / train.class_counts.sum(1)
    ).tolist()
    strongest = [
        (train.messages[int((train.vector_of == vector).nonzero()[0])], activations[vector].item())
        for vector in largest(activations, messages)
        if activations[vector] > 0
    ]
    return NeuronCard(
        neuron=neuron,
        reads=[(subject.vocabulary.words[word], weights[word].item()) for word in largest(weights.abs(), words)],
        bias=bias.item(),
        write=model.V.weight[0, neuron].item(),
        firing_rates=(negative_rate, positive_rate),
        resting_share=train.sizes[activations == bias.relu()].sum().item() / len(train.messages),
        strongest=strongest,
        zeroed=effect_on_split(subject, subject.test, Intervention((neuron,), "zero")),
        at_mean=effect_on_split(subject, subject.test, Intervention((neuron,), "mean")),
    )


def largest(values: Tensor, count: int) -> list[int]:
    """Positions of the largest values, largest first, and the earlier first in a tie."""
    return torch.argsort(values, descending=True, stable=True)[:count].tolist()


def leading_neurons(subject: Subject, count: int) -> list[int]:
    """The neurons whose contributions vary most over the training messages, in the model's order."""
    deviations = subject.trace_vectors(subject.train).activations - subject.mean_activations
    return sorted(largest(subject.train.sizes @ (deviations * subject.model.V.weight[0]) ** 2, count))


def leading_words(subject: Subject, count: int) -> list[int]:
    """The words with the most influence (how often they occur × their weights), in the vocabulary's order."""
    occurrences = subject.train.vectors.double().T @ subject.train.sizes
    return sorted(largest(occurrences * (subject.model.V.weight[0].abs() @ subject.model.W.weight.abs()), count))
