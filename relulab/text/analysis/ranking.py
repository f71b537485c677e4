"""Which neurons and words to show when there is no room for all."""

import numpy as np

from relulab.kit.store import stored
from relulab.nets.sparse import Array
from relulab.text.analysis.subject import Subject


def largest(values: Array, count: int) -> list[int]:
    """Positions of the largest values, largest first, and the earlier first in a tie."""
    return np.argsort(-np.asarray(values, dtype=float), kind="stable")[:count].tolist()


def sway(contributions: Array, sizes: Array | None = None) -> Array:
    """(row, neuron) → (neuron,) standard deviations. A neuron that always adds the same decides nothing."""
    deviations = contributions - np.average(contributions, axis=0, weights=sizes)
    return np.sqrt(np.average(deviations**2, axis=0, weights=sizes))


def leading(contributions: Array, count: int, sizes: Array | None = None) -> list[int]:
    """The neurons with the most sway over the training messages, in the model's order."""
    return sorted(largest(sway(contributions, sizes), count))


@stored
def leading_neurons(subject: Subject, count: int) -> list[int]:
    return leading(subject.on_vectors(subject.train).contributions, count, subject.train.sizes)


@stored
def leading_words(subject: Subject, count: int) -> list[int]:
    """The words with the most influence (how often they occur × their weights), in the vocabulary's order."""
    network, occurrences = subject.network, subject.train.sizes @ subject.train.vectors
    return sorted(largest(occurrences * (np.abs(network.write) @ np.abs(network.read)), count))
