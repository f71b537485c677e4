"""The parts that a transformer is made of. `autograd.numpy` is NumPy, but can also work out gradients."""

from collections.abc import Callable
from typing import Any, NamedTuple

import autograd.numpy as np
from autograd.tracer import getval

from relulab.kit.process import IN_BROWSER

Array = Any  # a NumPy array of 32-bit floats, or autograd's stand-in for one


class Attended(NamedTuple):
    pattern: Array  # (..., query, key) each row adds up to 1
    moved: Array  # (..., query, channel)


HeadFunction = Callable[[Array, Array, Array], Attended]


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - getval(scores).max(axis=-1, keepdims=True))  # the shift only prevents overflow
    return weights * (1 / np.sum(weights, axis=-1, keepdims=True))


def attend(queries: Array, keys: Array, values: Array, is_masked: bool = True) -> Attended:
    """Each is (..., place, channel). There may be fewer queries than keys, and then they are the last places'."""
    scores = queries @ np.swapaxes(keys, -1, -2) * queries.shape[-1] ** -0.5  # (..., query, key)
    if is_masked:
        rows, columns = scores.shape[-2:]
        scores = scores + np.triu(np.full((rows, columns), -np.inf, np.float32), 1 + columns - rows)
    pattern = softmax(scores)
    return Attended(pattern, pattern @ values)


def attend_without_mask(queries: Array, keys: Array, values: Array) -> Attended:
    return attend(queries, keys, values, is_masked=False)


class Linear(NamedTuple):
    weights: Array  # (output, input)
    bias: Array = None  # (output,), if it has one

    def __call__(self, inputs: Array) -> Array:
        rows = np.reshape(inputs, (-1, inputs.shape[-1]))  # one large product is quicker than many small ones
        # A browser's NumPy has no library for matrices, and there einsum is twice as quick.
        rows = np.einsum("ri,oi->ro", rows, self.weights) if IN_BROWSER else rows @ self.weights.T
        if self.bias is not None:
            rows += self.bias
        return np.reshape(rows, (*inputs.shape[:-1], -1))


class Norm(NamedTuple):
    """LayerNorm: each place's vector gets a mean of 0 and a spread of 1, and then a learned scale and shift."""

    scale: Array  # (stream,)
    shift: Array  # (stream,)
    epsilon: float

    def spread(self, stream: Array) -> Array:
        return np.sqrt(stream.var(axis=-1, keepdims=True) + self.epsilon)

    def __call__(self, stream: Array) -> Array:
        return (stream - stream.mean(axis=-1, keepdims=True)) / self.spread(stream) * self.scale + self.shift


def normed(norm: Norm | None, stream: Array) -> Array:
    return stream if norm is None else norm(stream)


class Mlp(NamedTuple):
    """A layer of neurons, as in the other labs. It works on each place by itself."""

    norm: Norm
    read: Linear
    activation: Callable[[Array], Array]
    write: Linear

    def __call__(self, stream: Array) -> Array:
        hidden = self.read(self.norm(stream))  # (..., neuron)
        rows = hidden.reshape(-1, hidden.shape[-1])
        for first in range(0, len(rows), 32):  # so that the activation's many steps stay in the processor's cache
            rows[first : first + 32] = self.activation(rows[first : first + 32])
        return self.write(hidden)


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


def gelu_by_tanh(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))


def gelu(x: Array) -> Array:
    """x times the chance that a normal number lies below it."""
    # NumPy has no erf, so this is formula 7.1.26 of Abramowitz and Stegun.
    t = 1 / (1 + 0.3275911 * 0.5**0.5 * np.abs(x))
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return relu(x) - np.abs(x) * 0.5 * series * np.exp(-0.5 * x * x)


class Rotation(NamedTuple):
    """Tells a head where a token stands, by turning pairs of channels through angles that grow with the place."""

    channels: int  # the first so many are turned
    base: float

    def __call__(self, vectors: Array, first_place: int) -> Array:
        half = self.channels // 2
        places = first_place + np.arange(vectors.shape[-2])
        angles = np.outer(places, self.base ** (-np.arange(half) / half)).astype(np.float32)  # (place, pair)
        x, y, rest = vectors[..., :half], vectors[..., half : 2 * half], vectors[..., 2 * half :]
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([x * cos - y * sin, x * sin + y * cos, rest], axis=-1)
