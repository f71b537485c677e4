"""The batches in which training sees the messages. Both trainers take them from here."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.data.counts import Split
from relulab.text.network.randomness import epoch_orders
from relulab.text.settings import Settings

_DENSE_CELLS = 4_000_000  # counts made dense at a time: 16 MB
_MOST_BATCHES = 128


def epochs(split: Split, settings: Settings) -> Iterator[list[Array]]:
    """Each epoch's shuffled message numbers, in stretches of whole batches.

    Gathering a stretch's counts together costs far less than one row at a time, as DataLoader does.
    """
    batch_cells = settings.batch_size * split.vectors.shape[1]
    length = settings.batch_size * min(_MOST_BATCHES, max(1, _DENSE_CELLS // batch_cells))
    for order in islice(epoch_orders(len(split), settings.seed), settings.epochs):
        yield _cut(order, length)


def _cut(rows: Array, length: int) -> list[Array]:
    return [rows[start : start + length] for start in range(0, len(rows), length)]


def plain_batches(split: Split, stretch: Array, batch_size: int) -> Iterator[tuple[Array, Array]]:
    """(message, word) counts and (message,) labels."""
    counts, labels = split.vectors.dense(split.vector_of[stretch], np.float32), split.labels[stretch].astype(np.float32)
    return zip(_cut(counts, batch_size), _cut(labels, batch_size), strict=True)


class Batch(NamedTuple):
    """A batch as the many-seed trainer takes it."""

    inputs: Array  # (row, word + 1): the last column is 1, which makes the hidden bias a weight
    targets: Array  # (row, 1) the mean label of the row's messages
    shares: Array  # (row,) the row's part of the batch
    weighted_inputs: Array  # (word + 1, row) inputs × shares
    size: int  # messages
    emphasis: Array | None = None  # (row, seed) a further factor on the shares, where the seeds' data differ


def _inputs(split: Split, vectors: Array) -> Array:
    return np.pad(split.vectors.dense(vectors, np.float32), [(0, 0), (0, 1)], constant_values=1)


def reduced_batches(split: Split, stretch: Array, batch_size: int) -> list[Batch]:
    """Batches with one row for each distinct count vector. They have the same loss and gradients."""
    batch_of = np.arange(len(stretch)) // batch_size
    pairs = batch_of.astype(np.int64) * len(split.bags) + split.vector_of[stretch]
    rows, row_of, row_sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    batch_of_row, vector_of_row = (part.astype(np.intp) for part in np.divmod(rows, len(split.bags)))
    batch_sizes = np.bincount(batch_of)

    inputs = _inputs(split, vector_of_row)
    targets = (np.bincount(row_of, split.labels[stretch]) / row_sizes).astype(np.float32)
    shares = (row_sizes / batch_sizes[batch_of_row]).astype(np.float32)
    weighted = inputs * shares[:, None]
    ends = np.bincount(batch_of_row).cumsum().tolist()
    return [
        Batch(inputs[part], targets[part, None], shares[part], weighted[part].T, size)
        for part, size in zip(map(slice, [0, *ends], ends), batch_sizes.tolist(), strict=False)
    ]


def thinned_batches(split: Split, stretch: Array, batch_size: int, is_kept: Array) -> Iterator[Batch]:
    """`is_kept` is (message, seed). A message that is left out makes its batch smaller, and moves no other."""
    for messages in _cut(stretch, batch_size):
        inputs, kept = _inputs(split, split.vector_of[messages]), is_kept[messages]
        emphasis = (kept / np.maximum(kept.sum(axis=0), 1)).astype(np.float32)
        targets = split.labels[messages, None].astype(np.float32)
        yield Batch(inputs, targets, np.ones(len(messages), np.float32), inputs.T, len(messages), emphasis)
