"""Feeding the plain loop, and keeping its weights after each epoch."""

from collections.abc import Callable, Collection, Iterator

import torch
from torch import Tensor

from relulab.text.data.counts import Split
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network import batches
from relulab.text.network.by_hand import check_by_hand
from relulab.text.network.loop import train
from relulab.text.network.module import module_of
from relulab.text.network.randomness import initial_networks
from relulab.text.network.sweep import Training, checked
from relulab.text.network.weights import network_of
from relulab.text.settings import DEFAULT_WORDS, Settings

TORCH_VERSION = str(torch.__version__)


class Loader:
    """What a shuffling DataLoader with the run's seed would give. Each pass over it is the next epoch."""

    def __init__(self, split: Split, settings: Settings) -> None:
        self._split, self._batch_size = split, settings.batch_size
        self._epochs = batches.epochs(split, settings)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        for stretch in next(self._epochs):
            for counts, labels in batches.plain_batches(self._split, stretch, self._batch_size):
                # Copies, because torch's sums can round by where in memory their numbers lie.
                yield torch.tensor(counts), torch.tensor(labels)


@torch.enable_grad()
def train_by_loop(
    split: Split,
    vocabulary: Vocabulary,
    seed: int,
    settings: Settings,
    kept_epochs: Collection[int] = (),
    report: Callable[[float], object] = lambda _: None,
) -> Training:
    three_words = Vocabulary.of(DEFAULT_WORDS, Cutter())
    check_by_hand(lambda network, counts: module_of(network, three_words).trace(torch.from_numpy(counts)))

    history = {0: initial_networks([seed], len(vocabulary), settings.hidden)[0]}
    model = module_of(history[0], vocabulary)

    def after_epoch(epoch: int) -> None:
        if epoch in kept_epochs or epoch == settings.epochs:
            history[epoch] = checked(network_of(model), f"in epoch {epoch}")
        report(epoch / settings.epochs)

    losses = train(model, Loader(split, settings), settings.epochs, settings.learning_rate, after_epoch=after_epoch)
    return Training(losses, history)
