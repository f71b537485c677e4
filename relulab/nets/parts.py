"""The parts that a transformer is made of. `autograd.numpy` is NumPy, but can also work out gradients.

A `primitive` is a step that autograd does not look into. Its derivative stands beside it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import autograd.numpy as np
import numpy
from autograd.extend import defvjp, primitive
from autograd.tracer import getval

from relulab.kit.process import IN_BROWSER
from relulab.kit.products import product

Array = Any  # a NumPy array of 32-bit floats, or autograd's stand-in for one
_PIECE = 32_768  # so many numbers stay in the processor's cache through all the steps of an activation
_TABLE_REACH, _TABLE_STEPS = 8, 512  # how far from zero GELU's table goes, and its pieces in each unit


class Attended(NamedTuple):
    pattern: Array  # (..., query, key) each row adds up to 1
    moved: Array  # (..., query, channel)


HeadFunction = Callable[[Array, Array, Array], Attended]


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - getval(scores).max(axis=-1, keepdims=True))  # the shift only prevents overflow
    return weights * (1 / np.sum(weights, axis=-1, keepdims=True))


def surprise(scores: Array) -> Array:
    """(..., token) logits → −log of each token's probability."""
    shifted = scores - getval(scores).max(axis=-1, keepdims=True)
    return np.log(np.sum(np.exp(shifted), axis=-1, keepdims=True)) - shifted


def likeliest(values: Array, count: int) -> list[int]:
    """Where the largest values stand, the largest first."""
    count = min(count, len(values))
    best = numpy.argpartition(values, -count)[-count:]
    return best[numpy.argsort(-values[best], kind="stable")].tolist()


def attend(queries: Array, keys: Array, values: Array, is_masked: bool = True) -> Attended:
    """Each is (..., place, channel). There may be fewer queries than keys, and then they are the last places'."""
    # What all keys share moves a query's scores alike. In Pythia-14M it is so large that rounding would blur the rest.
    keys = keys - getval(keys)[..., :1, :]
    scores = queries @ np.swapaxes(keys, -1, -2) * queries.shape[-1] ** -0.5  # (..., query, key)
    rows, columns = scores.shape[-2:]
    if is_masked and rows > 1:
        scores = scores + numpy.triu(numpy.full((rows, columns), -np.inf, np.float32), 1 + columns - rows)
    pattern = softmax(scores)
    return Attended(pattern, pattern @ values)


def attend_without_mask(queries: Array, keys: Array, values: Array) -> Attended:
    return attend(queries, keys, values, is_masked=False)


def _weighted_sums(rows: Array, weights: Array, bias: Array) -> Array:
    sums = product(rows, weights.T)
    if bias is not None:
        sums += bias
    return sums


_weighted = primitive(_weighted_sums)
defvjp(
    _weighted,
    lambda _, rows, weights, bias: lambda slopes: product(slopes, getval(weights)),
    lambda _, rows, weights, bias: lambda slopes: product(slopes.T, getval(rows)),
    lambda _, rows, weights, bias: lambda slopes: slopes.sum(axis=0),
)


class Linear(NamedTuple):
    weights: Array  # (output, input)
    bias: Array = None  # (output,), if it has one

    def __call__(self, inputs: Array) -> Array:
        rows = inputs.reshape((-1, inputs.shape[-1]))  # one large product is quicker than many small ones
        return _weighted(rows, self.weights, self.bias).reshape((*inputs.shape[:-1], len(self.weights)))


def _mean(values: Array) -> Array:
    """Over the last axis. The gradient of `np.mean` would have 64 bits, and slow all that follows it."""
    return np.sum(values, axis=-1, keepdims=True) * (1 / values.shape[-1])


class Norm(NamedTuple):
    """LayerNorm: each place's vector gets a mean of 0 and a spread of 1, and then a learned scale and shift.

    RMSNorm has no shift, and leaves the mean in.
    """

    scale: Array  # (stream,)
    shift: Array | None  # (stream,), or None for RMSNorm
    epsilon: float

    def centred(self, stream: Array) -> Array:
        return stream if self.shift is None else stream - _mean(stream)

    def spread(self, stream: Array) -> Array:
        """(..., 1): what the centred stream is divided by."""
        centred = self.centred(stream)
        return np.sqrt(_mean_product(centred, centred) + self.epsilon)

    def __call__(self, stream: Array) -> Array:
        return _normed(stream, self)


def _mean_product(one: Array, other: Array) -> Array:
    return np.einsum("...i,...i->...", one, other)[..., None] * (1 / one.shape[-1])


def _norm(stream: Array, norm: Norm) -> Array:
    centred = norm.centred(stream)
    result = centred * (_mean_product(centred, centred) + norm.epsilon) ** -0.5
    result *= norm.scale
    if norm.shift is not None:
        result += norm.shift
    return result


def _through_norm(slopes: Array, stream: Array, norm: Norm) -> Array:
    """What would only move the mean, or only stretch the vector, has no effect."""
    spread = norm.spread(stream)
    unit, slopes = norm.centred(stream) / spread, norm.centred(slopes * norm.scale)
    return (slopes - unit * _mean_product(slopes, unit)) / spread


_normed = primitive(_norm)
defvjp(_normed, lambda _, stream, norm: lambda slopes: _through_norm(slopes, stream, norm))


def normed(norm: Norm | None, stream: Array) -> Array:
    return stream if norm is None else norm(stream)


def in_pieces(function: Callable[[Array], Array], values: Array) -> Array:
    """`function(values)`, for one that treats each number by itself. On a large array this is quicker."""
    if values.size <= _PIECE:
        return function(values)
    flat, results = values.ravel(), numpy.empty(values.size, values.dtype)
    for first in range(0, len(flat), _PIECE):
        results[first : first + _PIECE] = function(flat[first : first + _PIECE])
    return results.reshape(values.shape)


class Activation(NamedTuple):
    """What a neuron does with its weighted sum."""

    function: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    def __call__(self, sums: Array) -> Array:
        return _activated(sums, self)


_activated = primitive(lambda sums, activation: in_pieces(activation.function, sums))
defvjp(_activated, lambda _, sums, activation: lambda slopes: slopes * in_pieces(activation.slope, sums))


def _odds_against(x: Array, log_odds: tuple[float, ...], reach: float) -> Array:
    """exp(−(a x + b x³ + c x⁵ + …)), with these factors. Past its reach, x is as good as infinite."""
    near = x.clip(-reach, reach)
    square, total = near * near, -log_odds[-1]
    for factor in reversed(log_odds[:-1]):
        total *= square
        total -= factor
    near *= total
    return numpy.exp(near, out=near)


def _smooth_relu(*log_odds: float, reach: float) -> Activation:
    """x times a share that rises from 0 to 1 as x does. GELU and SiLU differ only in how it rises."""

    def slope(x: Array) -> Array:
        share, near = 1 / (1 + _odds_against(x, log_odds, reach)), x.clip(-reach, reach)
        square, rise = near * near, 0.0
        for power, factor in reversed(list(enumerate(log_odds))):
            rise = rise * square + (2 * power + 1) * factor
        return share + near * share * (1 - share) * rise

    return Activation(lambda x: x / (1 + _odds_against(x, log_odds, reach)), slope)


def by_table(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """The same curve in short straight pieces, of which the first and the last go on for ever."""
    ends = numpy.linspace(-_TABLE_REACH, _TABLE_REACH, 2 * _TABLE_REACH * _TABLE_STEPS + 1)
    heights = function(ends)
    exact = (numpy.diff(heights) * _TABLE_STEPS).round(8)
    slopes, offsets = exact.astype(np.float32), (heights[:-1] - exact * ends[:-1]).astype(np.float32)

    def looked_up(x: Array) -> Array:
        pieces = (x * _TABLE_STEPS + _TABLE_REACH * _TABLE_STEPS).clip(0, len(slopes) - 1).astype(numpy.intp)
        return slopes.take(pieces, mode="clip") * x + offsets.take(pieces, mode="clip")

    return looked_up


relu = Activation(lambda x: numpy.maximum(x, 0), lambda x: (x > 0).astype(x.dtype))
silu = _smooth_relu(1, reach=40)
gelu_by_tanh = _smooth_relu(1.5957691216, 0.0713548163, reach=7)  # since (1 + tanh u) / 2 = 1 / (1 + exp(−2u))
# The share is the chance that a normal number lies below x. NumPy has no erf, and this fit to it is within 1e-7.
gelu = _smooth_relu(
    1.595768985, 0.07266782236, -6.5909213e-5, -1.10555984e-4, 7.94624075e-6, -2.67294643e-7, 3.61874716e-9, reach=6.5
)
if IN_BROWSER:  # where each step over an array is slow, and looking up takes fewer
    gelu = Activation(*map(by_table, gelu))


class Mlp(NamedTuple):
    """A layer of neurons, as in the other labs. It works on each place by itself."""

    norm: Norm
    read: Linear  # stream → neuron
    activation: Activation
    write: Linear  # neuron → stream
    gate: Linear | None = None  # a Llama's neuron reads twice, and one sum says how much of the other passes

    def neurons(self, stream: Array) -> Array:
        inputs = self.norm(stream)
        if self.gate is None:
            return self.activation(self.read(inputs))
        return self.activation(self.gate(inputs)) * self.read(inputs)


class Rotation(NamedTuple):
    """Tells a head where a token stands, by turning pairs of channels through angles that grow with the place."""

    speeds: Array  # (pair,) the angle for each place. Pair i is the channels i and i + len(speeds).

    def __call__(self, vectors: Array, first_place: int, backwards: bool = False) -> Array:
        """(..., place, channel). Turning backwards undoes it, and so it also carries a gradient back."""
        return _turned(vectors, -self.speeds if backwards else self.speeds, first_place)


def _turn(vectors: Array, speeds: Array, first_place: int) -> Array:
    half, places = len(speeds), numpy.arange(first_place, first_place + vectors.shape[-2], dtype=np.float32)
    angles = places[:, None] * speeds  # (place, pair)
    x, y, rest = vectors[..., :half], vectors[..., half : 2 * half], vectors[..., 2 * half :]
    cos, sin = numpy.cos(angles), numpy.sin(angles)
    return numpy.concatenate([x * cos - y * sin, x * sin + y * cos, rest], axis=-1)


_turned = primitive(_turn)
defvjp(_turned, lambda _, vectors, speeds, first_place: lambda slopes: _turn(slopes, -speeds, first_place))
