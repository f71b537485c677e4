"""The order in which training sees the messages. Both trainers take it from here."""

from collections.abc import Iterator

import torch
from torch import Tensor

from relulab.text.data.counts import Split

_DENSE_CELLS = 8_000_000  # counts made dense at a time: 32 MB


class Batches:
    """The batches of `DataLoader(..., shuffle=True, generator=torch.Generator().manual_seed(seed))`.

    DataLoader fetches and stacks one row at a time, which for a model this small costs as much as
    the training. This gathers many batches at once. Each pass over it is the next epoch.
    """

    def __init__(self, split: Split, batch_size: int, seed: int) -> None:
        self.split = split
        self.batch_size = batch_size
        self._generator = torch.Generator().manual_seed(seed)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        """(message, word) counts and (message,) labels."""
        for messages in self.next_epoch():
            counts = self.split.dense(self.split.vector_of[messages])
            labels = self.split.labels[messages].float()
            yield from zip(counts.split(self.batch_size), labels.split(self.batch_size), strict=True)

    def next_epoch(self) -> tuple[Tensor, ...]:
        """The shuffled message numbers, in stretches of whole batches that fit in memory."""
        message_count, word_count = len(self.split.labels), self.split.vectors.shape[1]
        # DataLoader draws three times an epoch: a seed for its workers, the order, and an unused order.
        torch.empty((), dtype=torch.int64).random_(generator=self._generator)
        order = torch.randperm(message_count, generator=self._generator)
        torch.randperm(message_count, generator=self._generator)
        batches_per_stretch = max(1, _DENSE_CELLS // (self.batch_size * word_count))
        return order.split(batches_per_stretch * self.batch_size)
