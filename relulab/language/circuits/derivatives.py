"""Each step of a transformer's layer, with the step that carries a gradient back through it.

`nets` can differentiate its pass with autograd. These do less: no gradient of a weight is taken, arrays are changed in
place, and a step keeps only what its way back needs. A `slope` is the gradient of the lead at some array.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.products import product
from relulab.nets.parts import Array, Linear, Mlp, Norm, in_pieces, softmax


def times(vectors: Array, matrix: Array) -> Array:
    """(..., inner) times (inner, outer), as one large product."""
    return product(vectors.reshape(-1, vectors.shape[-1]), matrix).reshape(*vectors.shape[:-1], -1)


def read(linear: Linear, inputs: Array, outputs: slice = slice(None)) -> Array:
    sums = times(inputs, linear.weights[outputs].T)
    if linear.bias is not None:
        sums += linear.bias[outputs]
    return sums


def read_back(linear: Linear, slope: Array, outputs: slice = slice(None)) -> Array:
    return times(slope, linear.weights[outputs])


class Standardised(NamedTuple):
    """A stream as a norm has it before its learned scale and shift."""

    unit: Array  # (..., stream), with a mean square of 1
    factor: Array  # (..., 1) one over the spread


def normalise(norm: Norm, stream: Array) -> tuple[Array, Standardised]:
    unit = stream.copy() if norm.shift is None else stream - stream.mean(axis=-1, keepdims=True)
    factor = (np.vecdot(unit, unit)[..., None] / unit.shape[-1] + norm.epsilon) ** -0.5
    unit *= factor
    output = unit * norm.scale
    if norm.shift is not None:
        output += norm.shift
    return output, Standardised(unit, factor)


def normalise_back(norm: Norm, kept: Standardised, slope: Array) -> Array:
    """A norm ignores the stream's length, and LayerNorm its mean too. So the slope loses its parts along those."""
    slope = slope * norm.scale
    slope -= kept.unit * (np.vecdot(slope, kept.unit)[..., None] / slope.shape[-1])
    if norm.shift is not None:
        slope -= slope.mean(axis=-1, keepdims=True)
    slope *= kept.factor
    return slope


class Attention(NamedTuple):
    """Of one head, or with an axis for the head after the pair's. There may be fewer queries than keys."""

    queries: Array  # (pair, query, channel)
    keys: Array  # (pair, key, channel), as is the next
    values: Array
    pattern: Array  # (pair, query, key)


def _apart(keys: Array) -> Array:
    """What all keys share changes no attention. In Pythia it is huge, and would round the rest away."""
    return keys - keys[..., -1:, :]


def attend(queries: Array, keys: Array, values: Array, mask: Array) -> tuple[Array, Attention]:
    """`mask` is added to the scores."""
    pattern = softmax(queries @ _apart(keys).swapaxes(-1, -2) * queries.shape[-1] ** -0.5 + mask)
    return pattern @ values, Attention(queries, keys, values, pattern)


def attend_back(kept: Attention, slope: Array, places: int) -> tuple[Array, Array, Array]:
    """The slopes at the queries, and at the keys and the values of the last so many places."""
    at_pattern = slope @ kept.values.swapaxes(-1, -2)  # (..., query, key)
    at_pattern -= np.vecdot(at_pattern, kept.pattern)[..., None]
    at_scores = at_pattern * kept.pattern * slope.shape[-1] ** -0.5
    return (
        at_scores @ _apart(kept.keys),
        at_scores[..., -places:].swapaxes(-1, -2) @ kept.queries,
        kept.pattern[..., -places:].swapaxes(-1, -2) @ slope,
    )


class Neurons(NamedTuple):
    inputs: Standardised
    sums: Array  # (..., neuron) that enter the activation
    gated: Array | None  # (..., neuron) the sums that a Llama multiplies the activations by


def think(mlp: Mlp, stream: Array) -> tuple[Array, Neurons]:
    """What an MLP writes."""
    inputs, standardised = normalise(mlp.norm, stream)
    sums, gated = read(mlp.gate or mlp.read, inputs), read(mlp.read, inputs) if mlp.gate else None
    neurons = in_pieces(mlp.activation.function, sums)
    if gated is not None:
        neurons *= gated
    return read(mlp.write, neurons), Neurons(standardised, sums, gated)


def think_back(mlp: Mlp, kept: Neurons, slope: Array) -> Array:
    at_neurons = read_back(mlp.write, slope)
    at_sums = in_pieces(mlp.activation.slope, kept.sums)
    at_sums *= at_neurons
    if mlp.gate is None:
        at_inputs = read_back(mlp.read, at_sums)
    else:
        at_inputs = read_back(mlp.gate, at_sums * kept.gated)
        at_inputs += read_back(mlp.read, at_neurons * in_pieces(mlp.activation.function, kept.sums))
    return normalise_back(mlp.norm, kept.inputs, at_inputs)
