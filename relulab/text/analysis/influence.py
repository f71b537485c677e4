"""Which training messages taught the network a score, and a check of that by training again without them.

A training message pulls the weights along its own gradient, in proportion to its error. That moves another
message's score as far as their two gradients overlap. Adding up this product over the saved epochs estimates each
message's push (the idea of TracIn, Pruthi et al. 2020). It is only an estimate, which is why we also retrain.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.kit.tasks import Steps
from relulab.nets.sparse import Array
from relulab.text.analysis.subject import Subject
from relulab.text.network.sweep import train_without
from relulab.text.network.weights import Network, forward
from relulab.text.settings import Settings

RANDOM_DRAWS = 5
_MOST_CHECKPOINTS = 8


def checkpoints(history: Mapping[int, Network]) -> tuple[Network, ...]:
    epochs = sorted(history)
    spread = dict.fromkeys(np.linspace(0, len(epochs) - 1, _MOST_CHECKPOINTS).round().astype(int).tolist())
    return tuple(history[epochs[at]] for at in spread)


@stored
def _pulls(subject: Subject, network: Network) -> Array:
    """(message, neuron) how hard each training message pulls on each neuron's incoming weights, for each count."""
    train = subject.train
    passed = forward(network, train.vectors)
    errors = train.labels - passed.probability[train.vector_of]
    return errors[:, None] * ((passed.preactivations > 0) * network.write)[train.vector_of]


def pushes(subject: Subject, networks: Sequence[Network], text: str) -> Array:
    """(training message,) each one's push on this text's score, on a scale of its own. Only shared words carry it."""
    train, counts = subject.train, subject.counts(text)
    # Adam takes steps of much the same size for every weight, so a rare word learns more from each message.
    rarity = 1 / np.sqrt(np.maximum(train.holding.sum(axis=0), 1))
    overlap = (train.vectors @ (counts[0] * rarity))[train.vector_of]
    through_neurons = sum(
        _pulls(subject, network) @ ((forward(network, counts).preactivations[0] > 0) * network.write)
        for network in networks
    )
    return overlap * through_neurons


class Retraining(NamedTuple):
    """The same start and batch order, trained again."""

    with_all: Network
    without_chosen: Network
    without_random: Network  # with a draw on the seed axis


class Check(NamedTuple):
    verdict: Literal["mattered", "mattered a little", "opposite", "unclear"]
    before: float
    after: float
    by_chance: Array  # (draw,)
    widest: float  # the largest move by chance


def judge_retraining(result: Retraining, counts: Array) -> Check:
    before, after = (forward(network, counts).logit.item() for network in (result.with_all, result.without_chosen))
    by_chance = forward(result.without_random, counts).logit[:, 0]
    back = before - after if before > 0 else after - before  # how far it went the way that it should
    figures = before, after, by_chance, (widest := float(np.abs(by_chance - before).max()))
    if abs(back) <= max(widest, 0.005):  # a smaller move does not show on the page
        return Check("unclear", *figures)
    return Check("opposite" if back < 0 else "mattered" if back > 2 * widest else "mattered a little", *figures)


def retrain(subject: Subject, seed: int, settings: Settings, chosen: Sequence[int]) -> Steps[Retraining]:
    draws = (np.random.RandomState(draw).permutation(len(subject.train)) for draw in range(RANDOM_DRAWS))
    # The same trainer also trains with every message, so that no difference is put down to its rounding.
    omissions = [[], chosen, *(order[: len(chosen)].tolist() for order in draws)]
    networks = yield from train_without(subject.train, seed, settings, omissions)
    return Retraining(networks[0], networks[1], networks[2:])
