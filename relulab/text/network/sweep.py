"""The many-seed trainer: the plain loop's batches and Adam updates, for thousands of starts and without torch.

Each batch shrinks to its distinct count vectors, and seeds are cut into blocks that stay in a core's cache.
It uses one core: the operations are so short that threads lose more in waiting for Python than they gain.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relulab.errors import RelulabError
from relulab.kit.tasks import Steps
from relulab.text.data.counts import Split
from relulab.text.network import batches
from relulab.text.network.block import Block
from relulab.text.network.randomness import initial_networks
from relulab.text.network.weights import Network, joined
from relulab.text.settings import Settings, parameter_count

_BLOCK_PARAMETERS = 60_000  # with gradients and Adam's two sums, about 1 MB
_LANES = 16  # floats that a vector loop takes at once. It rounds leftovers differently, so leave none.


class Training(NamedTuple):
    losses: list[float]  # each epoch's mean
    history: dict[int, Network]  # by epoch, where 0 is the start

    @property
    def network(self) -> Network:
        return self.history[len(self.losses)]


def train_many(split: Split, seeds: Sequence[int], settings: Settings) -> Steps[Network]:
    """A model from each initialization seed. `settings.seed` sets the batch order for all."""
    blocks = [Block(start, settings.learning_rate) for start in _starts(split, seeds, settings)]
    for epoch, stretches in enumerate(batches.epochs(split, settings)):
        for number, stretch in enumerate(stretches):
            reduced = batches.reduced_batches(split, stretch, settings.batch_size)
            for done, block in enumerate(blocks, 1):
                block.train(reduced)
                yield (epoch + (number + done / len(blocks)) / len(stretches)) / settings.epochs
    return checked(joined([block.unpacked(block.weights) for block in blocks])[: len(seeds)], "in the sweep")


def train_one(split: Split, seed: int, settings: Settings, kept_epochs: Collection[int] = ()) -> Steps[Training]:
    """One start, as `train_many` trains it, with its weights after the kept epochs and the last."""
    (start,) = _starts(split, [seed], settings)
    block = Block(start, settings.learning_rate, keep_losses=True)
    training = Training([], {0: start[0]})
    for epoch, stretches in enumerate(batches.epochs(split, settings), 1):
        block.losses = []
        for done, stretch in enumerate(stretches, 1):
            block.train(batches.reduced_batches(split, stretch, settings.batch_size))
            yield (epoch - 1 + done / len(stretches)) / settings.epochs
        training.losses.append(max(0.0, sum(block.losses)) / len(split))
        if epoch in kept_epochs or epoch == settings.epochs:
            training.history[epoch] = checked(block.unpacked(block.weights)[0], f"in epoch {epoch}")
    return training


def train_without(split: Split, seed: int, settings: Settings, omissions: Sequence[Sequence[int]]) -> Steps[Network]:
    """One start and one batch order, trained once for each list of messages to leave out."""
    is_kept = np.ones((len(split), len(omissions)), dtype=bool)
    for column, messages in enumerate(omissions):
        is_kept[list(messages), column] = False
    start = initial_networks([seed] * len(omissions), split.vectors.shape[1], settings.hidden)
    block = Block(start, settings.learning_rate)
    for epoch, stretches in enumerate(batches.epochs(split, settings)):
        for done, stretch in enumerate(stretches, 1):
            block.train(list(batches.thinned_batches(split, stretch, settings.batch_size, is_kept)))
            yield (epoch + done / len(stretches)) / settings.epochs
    return checked(block.unpacked(block.weights), "without those messages")


def checked(network: Network, where: str) -> Network:
    if not all(np.isfinite(array).all() for array in network.arrays):  # JSON would hold NaN as null
        raise RelulabError(f"Training diverged {where}. Lower the learning rate.")
    return network


def _starts(split: Split, seeds: Sequence[int], settings: Settings) -> Iterator[Network]:
    """Equal blocks, the last one padded. Each seed gets the same arithmetic whatever its company."""
    word_count = split.vectors.shape[1]
    parameters = parameter_count(word_count, settings.hidden)
    lanes = _LANES if parameters * _LANES <= _BLOCK_PARAMETERS // 4 else 1
    block_count = math.ceil(len(seeds) * parameters / _BLOCK_PARAMETERS)
    size = lanes * math.ceil(len(seeds) / block_count / lanes) if lanes > 1 else 1
    padded = [*seeds, *[0] * (-len(seeds) % lanes)]
    for first in range(0, len(padded), size):
        yield initial_networks(padded[first : first + size], word_count, settings.hidden)
