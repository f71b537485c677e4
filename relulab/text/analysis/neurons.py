"""What one neuron reads, what it writes, and how much it matters."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.nets.sparse import Array
from relulab.text.analysis.examples import presentable
from relulab.text.analysis.interventions import Intervention, SplitEffect, effect_on_split
from relulab.text.analysis.ranking import largest, sway
from relulab.text.analysis.subject import Subject

Verdict = Literal["silent", "nearly a bias", "dispensable", "replaceable", "needed", "moves decisions", "sharpens"]


@dataclass(frozen=True)
class Overview:
    """Each field has a column a neuron, and is measured on the training messages."""

    firing_rates: Array  # (label, neuron)
    sway: Array
    label_correlation: Array
    length_correlation: Array | None  # with the number of counted words, if enough are counted to call that length


def _correlations(activations: Array, quantity: Array) -> Array:
    """(message, neuron) and (message,) → (neuron,), with 0 where one of the two never varies."""
    spreads = activations.std(axis=0) * quantity.std()
    covariances = (quantity - quantity.mean()) @ activations / len(quantity)
    return np.divide(covariances, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)


@stored
def overview(subject: Subject) -> Overview:
    train, passed = subject.train, subject.on_vectors(subject.train)
    activations = passed.activations[train.vector_of]
    lengths = np.array(list(map(len, train.bags)))[train.vector_of]
    return Overview(
        firing_rates=train.class_counts @ (passed.activations > 0) / train.class_counts.sum(axis=1, keepdims=True),
        sway=sway(passed.contributions, train.sizes),
        label_correlation=_correlations(activations, train.labels),
        length_correlation=_correlations(activations, lengths) if lengths.mean() >= 2 else None,
    )


class Sample(NamedTuple):
    number: int  # of a training message
    activation: float
    drivers: list[tuple[int, float]]  # the words that moved the neuron most, with count × weight


@dataclass(frozen=True)
class NeuronCard:
    neuron: int
    reads: list[tuple[int, float]]  # the words that move it most over the training data, with their weights
    reads_share: float  # those words' part of all that words move it
    activations: Array  # (training message,)
    resting_share: float  # of training messages that leave it at relu(bias)
    samples: list[Sample]  # from across its range, strongest first
    zeroed: SplitEffect  # on the held-out split
    at_mean: SplitEffect

    @property
    def verdict(self) -> Verdict:
        loss = self.zeroed.before.cross_entropy
        zero_cost, mean_cost = self.zeroed.after.cross_entropy - loss, self.at_mean.after.cross_entropy - loss
        if not self.activations.any():
            return "silent"
        # Zeroing it hurts, yet a constant in its place does at least nine tenths of its work.
        if zero_cost > 0.01 and mean_cost < 0.1 * zero_cost and not self.at_mean.changed:
            return "nearly a bias"
        if zero_cost <= 1e-9:
            return "dispensable"
        if mean_cost <= 1e-9:
            return "replaceable"
        if self.at_mean.after.correct < self.at_mean.before.correct:
            return "needed"
        return "moves decisions" if self.at_mean.changed else "sharpens"


@stored
def neuron_card(subject: Subject, neuron: int, words: int = 6, samples: int = 5) -> NeuronCard:
    train, weights = subject.train, subject.network.read[neuron]
    activations = subject.on_vectors(train).activations[train.vector_of, neuron]
    # A large weight on a word that never occurs moves nothing, so weigh each by how often it does.
    moves = np.abs(weights) * (train.sizes @ train.vectors)
    leading = [word for word in largest(moves, words) if weights[word]]
    return NeuronCard(
        neuron=neuron,
        reads=[(word, float(weights[word])) for word in leading],
        reads_share=float(moves[leading].sum() / (moves.sum() or 1)),
        activations=activations,
        resting_share=float(np.mean(activations == max(0, subject.network.hidden_bias[neuron]))),
        samples=_samples(subject, neuron, activations, samples) if activations.any() else [],
        zeroed=effect_on_split(subject, subject.test, Intervention((neuron,), "zero")),
        at_mean=effect_on_split(subject, subject.test, Intervention((neuron,), "mean")),
    )


def _samples(subject: Subject, neuron: int, activations: Array, count: int) -> list[Sample]:
    """The messages nearest to evenly spaced values. The strongest alone would make any neuron look specific."""
    train, by_vector = subject.train, {}
    for target in np.linspace(activations.max(), activations.min(), count):
        for row in islice(presentable(train, np.argsort(np.abs(activations - target), kind="stable")), 1):
            inflows = subject.counts(train.messages[row].text)[0] * subject.network.read[neuron]
            drivers = [(word, float(inflows[word])) for word in largest(np.abs(inflows), 3) if inflows[word]]
            by_vector[train.vector_of[row]] = Sample(row, float(activations[row]), drivers)
    return list(by_vector.values())
