"""One step of training for many seeds at once, with the gradients written by hand.

The seed is the last axis, so every operation runs along long, contiguous rows, into buffers that are made once.
"""

import math
from collections.abc import Sequence

import numpy as np

from relulab.nets.adam import Adam
from relulab.nets.sparse import Array
from relulab.text.network.batches import Batch
from relulab.text.network.weights import Network

_FEW_NEURONS = 4
_LINE = 16  # floats in a cache line
_TINY = 1e-30  # a dead neuron's sums decay into denormal floats, which CPUs handle slowly


def _buffer(*shape: int) -> Array:
    """Zeros that start on a cache line. NumPy's own often do not, which halves the speed of a sum."""
    room = np.zeros(math.prod(shape) + _LINE, np.float32)
    start = -room.ctypes.data // room.itemsize % _LINE
    return room[start : start + math.prod(shape)].reshape(shape)


class _Scratch:
    """Views of the buffers for batches with one number of rows. Making a view costs as much as a sum."""

    def __init__(self, hidden: Array, on: Array, output: Array) -> None:
        self.hidden, self.hidden_flat, self.on = hidden, hidden.reshape(len(hidden), -1), on
        # (row, neuron + 1, seed): a product for each neuron and then the score, in the order of V and its bias.
        self.output_flat = output.reshape(len(output), -1)
        self.product, self.score, self.score_spread = output[:, :-1], output[:, -1], output[:, -1:]
        self.each_product = list(self.product.swapaxes(0, 1))


class Block:
    """Some seeds' weights in one (parameter, seed) array, with their gradients and Adam's state."""

    def __init__(self, start: Network, learning_rate: float, keep_losses: bool = False) -> None:
        self.seed_count, self.hidden = start.write.shape
        self.learning_rate = learning_rate
        layers = [
            start.read.T.reshape(-1, self.seed_count),
            start.hidden_bias.T,
            start.write.T,
            start.output_bias[None],
        ]
        shape = sum(map(len, layers)), self.seed_count
        self.weights, self.gradients = _buffer(*shape), _buffer(*shape)
        self.weights[:] = np.concatenate(layers)
        self._adam = Adam([self.weights], zeros_like=lambda _: _buffer(*shape))
        self.losses: list[float] | None = [] if keep_losses else None  # the first seed's, summed over each batch

        read, output = self._layers(self.weights)
        self._read_flat, self._write, self._output_bias = read.reshape(len(read), -1), output[:-1], output[-1]
        self._read_gradient, output_gradient = self._layers(self.gradients)
        self._read_gradient_flat = self._read_gradient.reshape(len(read), -1)
        self._output_gradient_flat = output_gradient.reshape(-1)

    def _layers(self, packed: Array) -> tuple[Array, Array]:
        """Views of both layers, each with its bias last: (word + 1, neuron, seed) and (neuron + 1, seed)."""
        first, second = np.split(packed, [len(packed) - (self.hidden + 1)])
        return first.reshape(-1, self.hidden, self.seed_count), second

    def unpacked(self, packed: Array) -> Network:
        read, output = self._layers(packed)
        return Network(read[:-1].T, read[-1].T, output[:-1].T, output[-1])

    def train(self, batches: Sequence[Batch]) -> None:
        with np.errstate(all="ignore"):  # a diverged run is refused at its end
            scratch = self._scratch_for(batches)
            for batch in batches:
                self._find_gradients(batch, scratch[len(batch.inputs)])
                self._adam.step([self.gradients], [self.learning_rate])
            for sums in self._adam.sums[0]:
                sums[np.abs(sums) < _TINY] = 0

    def _scratch_for(self, batches: Sequence[Batch]) -> dict[int, _Scratch]:
        row_counts = {len(batch.inputs) for batch in batches}
        hidden, on, output = (_buffer(max(row_counts), self.hidden + extra, self.seed_count) for extra in (0, 0, 1))
        return {rows: _Scratch(hidden[:rows], on[:rows], output[:rows]) for rows in row_counts}

    def _find_gradients(self, batch: Batch, scratch: _Scratch) -> None:
        # Forward: activations = relu(inputs @ W), and score = activations · V + bias.
        activations, score = scratch.hidden, scratch.score  # (row, neuron, seed) and (row, seed)
        np.matmul(batch.inputs, self._read_flat, out=scratch.hidden_flat)
        on = np.greater(activations, 0, out=scratch.on)  # as 1.0 and 0.0
        activations *= on
        np.multiply(activations, self._write, out=scratch.product)
        total = self._output_bias
        for product in scratch.each_product if self.hidden <= _FEW_NEURONS else [scratch.product.sum(axis=1)]:
            total = np.add(total, product, out=score)
        if self.losses is not None:
            losses = np.logaddexp(0, score[:, 0], dtype=float) - batch.targets[:, 0] * score[:, 0]
            self.losses.append(batch.size * float(batch.shares @ losses))

        # The error, d loss / d score, is probability − label. It takes the score's place.
        np.exp(np.negative(score, out=score), out=score)
        score += 1
        np.divide(1, score, out=score)
        score -= batch.targets
        if batch.emphasis is not None:
            score *= batch.emphasis
        # d loss / d V is error × activation, and d loss / d bias is the error. One product averages both.
        np.multiply(activations, scratch.score_spread, out=scratch.product)
        np.matmul(batch.shares, scratch.output_flat, out=self._output_gradient_flat)
        # d loss / d W is error × V × count, where the neuron is on.
        np.multiply(on, scratch.score_spread, out=scratch.hidden)
        np.matmul(batch.weighted_inputs, scratch.hidden_flat, out=self._read_gradient_flat)
        self._read_gradient *= self._write
