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

from relulab.data.counts import Split
from relulab.errors import RelulabError
from relulab.network.batches import Batches
from relulab.network.ensemble import Ensemble
from relulab.settings import Settings, parameter_count

_BLOCK_PARAMETERS = 60_000  # with gradients and Adam's two averages, about 1 MB
_SMALLEST_BLOCK_PARAMETERS = 30_000  # below this, threads lose more in waiting for Python than they gain
_LANES = 32  # floats that a vector loop takes at once. It rounds leftovers differently, so leave none.
_FEW_NEURONS = 4


class Step(NamedTuple):
    """One batch, reduced to its distinct count vectors."""

    inputs: Tensor  # (row, word + 1): the last column is 1, which makes the hidden bias a weight
    inputs_transposed: Tensor
    share: Tensor  # (row, 1) of the batch's messages, those with this vector
    minus_spam_share: Tensor  # (row, 1) of the batch's messages, spam with this vector, negated


def reduce_batches(split: Split, messages: Tensor, batch_size: int) -> list[Step]:
    """The steps for consecutive batches of these message numbers."""
    batch_of = torch.arange(len(messages)) // batch_size
    vector_count = len(split.bags)
    pairs, pair_of = torch.unique(batch_of * vector_count + split.vector_of[messages], return_inverse=True)
    batch_of_pair = pairs // vector_count
    batch_sizes = batch_of.bincount()[batch_of_pair]
    share = pair_of.bincount() / batch_sizes
    spam_share = pair_of.bincount(split.labels[messages].float()) / batch_sizes
    inputs = torch.nn.functional.pad(split.dense(pairs % vector_count), (0, 1), value=1.0)
    rows = batch_of_pair.bincount().tolist()
    columns = (
        inputs.split(rows),
        inputs.T.split(rows, 1),
        share[:, None].split(rows),
        (-spam_share)[:, None].split(rows),
    )
    return list(map(Step, *columns))


class _Workspace:
    """Views of a block's buffers for a step with a given number of rows. Making a view costs as much as a sum."""

    def __init__(self, hidden: Tensor, product: Tensor, score: Tensor) -> None:
        self.hidden, self.hidden_flat = hidden, hidden.flatten(1)  # (row, neuron, seed)
        self.each_neuron = hidden.unbind(1)
        self.product, self.product_flat = product, product.flatten(1)  # (row, neuron, seed)
        self.score, self.score_spread = score, score[:, None]  # (row, seed)
        self.ones = torch.ones(1, len(score))  # multiplying by ones sums the rows, faster than `sum`


class Block:
    """Some seeds' weights in one (parameter, seed) tensor, with their gradients and Adam's state."""

    def __init__(self, start: Ensemble, learning_rate: float) -> None:
        self.seed_count, self.hidden, _ = start.read.shape
        self.learning_rate = learning_rate
        layers = (
            start.read.permute(2, 1, 0).flatten(0, 1),
            start.hidden_bias.T,
            start.write.T,
            start.output_bias[None],
        )
        self.weights = torch.cat(layers).contiguous()
        self.gradients, self.mean, self.mean_square = (torch.zeros_like(self.weights) for _ in range(3))
        self.steps_taken = torch.zeros(())

        self.read, self.write, self.output_bias = self._layers(self.weights)
        self.read_flat, self.each_write = self.read.flatten(1), self.write.unbind()
        self.read_gradient, write_gradient, self.bias_gradient = self._layers(self.gradients)
        self.read_gradient_flat, self.write_gradient_flat = (
            self.read_gradient.flatten(1),
            write_gradient.view(1, -1),
        )

    def _layers(self, packed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Views: (word + 1, neuron, seed), (neuron, seed) and (1, seed)."""
        read, write, output_bias = packed.split([len(packed) - self.hidden - 1, self.hidden, 1])
        return read.view(-1, self.hidden, self.seed_count), write, output_bias

    def as_ensemble(self, packed: Tensor) -> Ensemble:
        read, write, output_bias = self._layers(packed)
        return Ensemble(read[:-1].permute(2, 1, 0), read[-1].T, write.T, output_bias[0])

    @torch.inference_mode()
    def train(self, steps: Sequence[Step]) -> None:
        row_counts = {len(step.inputs) for step in steps}
        hidden, product = torch.empty(2, max(row_counts), self.hidden, self.seed_count)
        score = torch.empty(max(row_counts), self.seed_count)
        spaces = {rows: _Workspace(hidden[:rows], product[:rows], score[:rows]) for rows in row_counts}
        steps_taken = self.steps_taken.numpy()  # the same memory, and quicker to add to
        for step in steps:
            self._find_gradients(step, spaces[step.inputs.shape[0]])
            steps_taken += 1
            # The kernel behind torch.optim.Adam(fused=True), without the bookkeeping that outweighs it here.
            torch._fused_adam_(
                [self.weights], [self.gradients], [self.mean], [self.mean_square], [], [self.steps_taken],
                lr=self.learning_rate, beta1=0.9, beta2=0.999, eps=1e-8,
                weight_decay=0.0, amsgrad=False, maximize=False,
            )  # fmt: skip

    def _find_gradients(self, step: Step, space: _Workspace) -> None:
        # Forward: activations = relu(inputs @ W), score = activations · V + bias.
        torch.mm(step.inputs, self.read_flat, out=space.hidden_flat)
        activations = space.hidden.relu_()
        if self.hidden <= _FEW_NEURONS:
            total = self.output_bias
            for activation, write in zip(space.each_neuron, self.each_write, strict=True):
                total = torch.addcmul(total, activation, write, out=space.score)
        else:
            torch.mul(activations, self.write, out=space.product)
            torch.sum(space.product, dim=1, out=space.score).add_(self.output_bias)

        # d loss / d score is probability − label. Here it is summed over a row's messages.
        error = space.score.sigmoid_().mul_(step.share).add_(step.minus_spam_share)
        torch.mm(space.ones, error, out=self.bias_gradient)
        # d loss / d V is error × activation.
        torch.mul(activations, space.score_spread, out=space.product)
        torch.mm(space.ones, space.product_flat, out=self.write_gradient_flat)
        # d loss / d W is error × V × count, where the neuron is on.
        activations.sign_().mul_(space.score_spread)
        torch.mm(step.inputs_transposed, space.hidden_flat, out=self.read_gradient_flat)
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
