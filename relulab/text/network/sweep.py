"""Thousands of initializations trained at once, with the plain loop's batches and Adam updates.

The speed has four sources:

- A batch shrinks to its distinct count vectors, each weighted by its share of the batch.
- The seed is the last axis, so every operation runs along long, contiguous rows.
- Gradients are written by hand into buffers that are made once.
- Seeds are cut into blocks that stay in a core's cache, and each core takes whole blocks.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat
from typing import NamedTuple

import torch
from torch import Tensor

from relulab.errors import RelulabError
from relulab.text.data.counts import Split
from relulab.text.network.batches import Batches
from relulab.text.network.ensemble import Ensemble
from relulab.text.settings import Settings, parameter_count

_BLOCK_PARAMETERS = 60_000  # with gradients and Adam's two averages, about 1 MB
_SMALLEST_BLOCK_PARAMETERS = 30_000  # below this, threads lose more in waiting for Python than they gain
_LANES = 32  # floats that a vector loop takes at once. It rounds leftovers differently, so leave none.
_FEW_NEURONS = 4


class Step(NamedTuple):
    """One batch, reduced to its distinct count vectors."""

    inputs: Tensor  # (row, word + 1): the last column is 1, which makes the hidden bias a weight
    targets: Tensor  # (row, 1) the mean label of the row's messages
    shares: Tensor  # (1, row) the row's part of the batch
    weighted_inputs: Tensor  # (word + 1, row) inputs × shares


def reduce_batches(split: Split, messages: Tensor, batch_size: int) -> list[Step]:
    """The steps for consecutive batches of these message numbers."""
    batch_of = torch.arange(len(messages)) // batch_size
    vector_count = len(split.bags)
    # A row is a pair of a batch and a vector.
    rows, row_of, sizes = torch.unique(
        batch_of * vector_count + split.vector_of[messages], return_inverse=True, return_counts=True
    )
    batch_of_row = rows // vector_count
    inputs = torch.nn.functional.pad(split.dense(rows % vector_count), (0, 1), value=1.0)
    targets = row_of.bincount(split.labels[messages].float()) / sizes
    shares = sizes / batch_of.bincount()[batch_of_row]
    cuts = batch_of_row.bincount().tolist()
    weighted = (inputs * shares[:, None]).T
    return list(
        map(
            Step, inputs.split(cuts), targets[:, None].split(cuts), shares[None].split(cuts, 1), weighted.split(cuts, 1)
        )
    )


class _Workspace:
    """Views of a block's buffers, for steps with one number of rows. Making a view costs as much as a sum."""

    def __init__(self, hidden: Tensor, output: Tensor) -> None:
        self.hidden, self.hidden_flat, self.each_neuron = hidden, hidden.flatten(1), hidden.unbind(1)
        # (row, neuron + 1, seed): a product for each neuron and then the score, in the order of V and its bias.
        self.output_flat = output.flatten(1)
        self.product, self.score, self.score_spread = output[:, :-1], output[:, -1], output[:, -1:]


class Block:
    """Some seeds' weights in one (parameter, seed) tensor, with their gradients and Adam's state."""

    def __init__(self, start: Ensemble, learning_rate: float) -> None:
        self.seed_count, self.hidden, _ = start.read.shape
        self.learning_rate = learning_rate
        read = start.read.permute(2, 1, 0).flatten(0, 1)
        self.weights = torch.cat([read, start.hidden_bias.T, start.write.T, start.output_bias[None]]).contiguous()
        self.gradients, self.mean, self.mean_square = (torch.zeros_like(self.weights) for _ in range(3))
        self.steps_taken = torch.zeros(())

        read, output = self._layers(self.weights)
        self.read_flat, self.write, self.output_bias = read.flatten(1), output[:-1], output[-1]
        self.each_write = self.write.unbind()
        self.read_gradient, output_gradient = self._layers(self.gradients)
        self.read_gradient_flat, self.output_gradient_flat = self.read_gradient.flatten(1), output_gradient.view(1, -1)

    def _layers(self, packed: Tensor) -> tuple[Tensor, Tensor]:
        """Views of both layers, each with its bias last: (word + 1, neuron, seed) and (neuron + 1, seed)."""
        return packed[: -self.hidden - 1].view(-1, self.hidden, self.seed_count), packed[-self.hidden - 1 :]

    def as_ensemble(self, packed: Tensor) -> Ensemble:
        read, output = self._layers(packed)
        return Ensemble(read[:-1].permute(2, 1, 0), read[-1].T, output[:-1].T, output[-1])

    @torch.inference_mode()
    def train(self, steps: Sequence[Step]) -> None:
        row_counts = [step.inputs.shape[0] for step in steps]
        hidden = torch.empty(max(row_counts), self.hidden, self.seed_count)
        output = torch.empty(max(row_counts), self.hidden + 1, self.seed_count)
        spaces = {rows: _Workspace(hidden[:rows], output[:rows]) for rows in set(row_counts)}
        steps_taken = self.steps_taken.numpy()  # the same memory, and quicker to add to
        for step, rows in zip(steps, row_counts, strict=True):
            self._find_gradients(step, spaces[rows])
            steps_taken += 1
            # The kernel behind torch.optim.Adam(fused=True), without the bookkeeping that outweighs it here.
            torch._fused_adam_(
                [self.weights], [self.gradients], [self.mean], [self.mean_square], [], [self.steps_taken],
                lr=self.learning_rate, beta1=0.9, beta2=0.999, eps=1e-8,
                weight_decay=0.0, amsgrad=False, maximize=False,
            )  # fmt: skip

    def _find_gradients(self, step: Step, space: _Workspace) -> None:
        # Forward: activations = relu(inputs @ W), and score = activations · V + bias.
        torch.mm(step.inputs, self.read_flat, out=space.hidden_flat)
        activations = space.hidden.relu_()  # (row, neuron, seed)
        if self.hidden <= _FEW_NEURONS:
            total = self.output_bias
            for activation, write in zip(space.each_neuron, self.each_write, strict=True):
                total = torch.addcmul(total, activation, write, out=space.score)
        else:
            torch.mul(activations, self.write, out=space.product)
            torch.add(space.product.sum(dim=1), self.output_bias, out=space.score)

        # The error, d loss / d score, is probability − label.
        space.score.sigmoid_().sub_(step.targets)
        # d loss / d V is error × activation, and d loss / d bias is the error. One product averages both.
        torch.mul(activations, space.score_spread, out=space.product)
        torch.mm(step.shares, space.output_flat, out=self.output_gradient_flat)
        # d loss / d W is error × V × count, where the neuron is on.
        activations.sign_().mul_(space.score_spread)
        torch.mm(step.weighted_inputs, space.hidden_flat, out=self.read_gradient_flat)
        self.read_gradient.mul_(self.write)


def train_many(
    split: Split, seeds: Sequence[int], settings: Settings, after_epoch: Callable[[int], object] | None = None
) -> Ensemble:
    """Train a model from each initialization seed. `settings.seed` sets the batch order for all."""
    word_count = split.vectors.shape[1]
    threads = torch.get_num_threads()
    blocks = [
        Block(Ensemble.initial(block_seeds, word_count, settings.hidden), settings.learning_rate)
        for block_seeds in _cut_into_blocks(seeds, parameter_count(word_count, settings.hidden), threads)
    ]
    batches = Batches(split, settings.batch_size, settings.seed)
    with _one_core_each(min(threads, len(blocks))) as workers:
        for epoch in range(1, settings.epochs + 1):
            for messages in batches.next_epoch():
                steps = reduce_batches(split, messages, settings.batch_size)
                list(workers.map(Block.train, blocks, repeat(steps)))
            if after_epoch:
                after_epoch(epoch)

    parts = zip(*(block.as_ensemble(block.weights).tensors for block in blocks), strict=True)
    trained = Ensemble(*(torch.cat(part).double() for part in parts))[: len(seeds)]
    if not all(tensor.isfinite().all() for tensor in trained.tensors):
        raise RelulabError("Training diverged in the sweep. Lower the learning rate.")
    return trained


def _cut_into_blocks(seeds: Sequence[int], parameters: int, threads: int) -> list[Sequence[int]]:
    """Equal blocks, the last one padded. Each seed gets the same arithmetic whatever its company."""
    if parameters * _LANES > 2 * _BLOCK_PARAMETERS:
        return [[seed] for seed in seeds]
    total = len(seeds) * parameters
    workers = max(1, min(threads, total // _SMALLEST_BLOCK_PARAMETERS))
    block_count = workers * math.ceil(total / _BLOCK_PARAMETERS / workers)
    size = _LANES * math.ceil(len(seeds) / block_count / _LANES)
    padded = [*seeds, *[0] * (-len(seeds) % _LANES)]
    return [padded[start : start + size] for start in range(0, len(padded), size)]


@contextmanager
def _one_core_each(worker_count: int) -> Iterator[ThreadPoolExecutor]:
    """Workers that keep torch from splitting their small operations over more threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        # A dead neuron's Adam averages decay into denormal floats, which CPUs handle slowly.
        with ThreadPoolExecutor(worker_count, initializer=torch.set_flush_denormal, initargs=(True,)) as workers:
            yield workers
    finally:
        torch.set_num_threads(threads)
