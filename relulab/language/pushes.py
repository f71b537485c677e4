"""What each neuron reads from the stream, and how far it pushes one token.

A token's *lift* is its logit minus the average token's. With the final norm's spread held as it is, the lift is a sum
over all that wrote to the stream. A neuron's *push* is its part of that sum: its activation times what it writes.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.language.passes import Ids, Neuron, Passed, passed
from relulab.nets.models import Model
from relulab.nets.parts import Array, Mlp, Norm, likeliest

CONTROLS = 5


def lift(logits: Array, token: int) -> float:
    return float(logits[token] - logits.mean(dtype=float))


def mlp_of(model: Model, layer: int) -> Mlp:
    mlp = model.transformer.blocks[layer].mlp
    assert mlp, "every real model has one"
    return mlp


def _through(norm: Norm | None, stream: Array, weights: Array) -> Array:
    """(stream,): these weights as they apply before the norm, while it divides by this stream's spread."""
    return weights if norm is None else norm.centred(weights * norm.scale) / norm.spread(stream)


@stored
def _average_token(model: Model) -> Array:
    return model.transformer.unembedding.weights.mean(axis=0)


class Pushes(NamedTuple):
    activations: Array  # (layer, neuron)
    writes: Array  # (layer, neuron): the lift that an activation of 1 adds

    @property
    def pushes(self) -> Array:
        return self.activations * self.writes

    def strongest(self, count: int, sign: int = 1) -> list[Neuron]:
        """Those that push most for the token or, with a `sign` of −1, against it."""
        flat = sign * self.pushes.ravel()
        return [Neuron(*divmod(at, self.pushes.shape[1])) for at in likeliest(flat, count) if flat[at] > 0]

    def controls_for(self, off: tuple[Neuron, ...]) -> list[tuple[Neuron, ...]]:
        """Sets of as many other neurons. Each stands in the same layer as one of these, and is nearly as active."""
        taken, sets = set(off), list[list[Neuron]]([] for _ in range(CONTROLS))
        for neuron in off:
            by_likeness = np.argsort(np.abs(self.activations[neuron.layer] - self.activations[neuron]), kind="stable")
            others = (other for index in by_likeness if (other := Neuron(neuron.layer, int(index))) not in taken)
            for members, other in zip(sets, others, strict=False):
                members.append(other)
                taken.add(other)
        return [tuple(members) for members in sets if len(members) == len(off)]


def direction_of(model: Model, ids: Ids, place: int, token: int) -> Array:
    """(stream,): the lift that this token gets from 1 more in each number of the stream."""
    above_average = model.transformer.unembedding.weights[token] - _average_token(model)
    return _through(model.transformer.final_norm, passed(model, ids).streams[-1, place], above_average)


@stored
def pushes_on(model: Model, ids: Ids, place: int, token: int) -> Pushes:
    whole, direction = passed(model, ids), direction_of(model, ids, place, token)
    writes = [direction @ mlp_of(model, layer).write.weights for layer in range(len(whole.layers))]
    return Pushes(np.stack([np.asarray(layer.neurons)[0, place] for layer in whole.layers]), np.stack(writes))


class Reads(NamedTuple):
    """What each kind of writer adds to a neuron's weighted sum. The rest of that sum is bias."""

    embedding: float
    heads: float
    neurons: float


def reads_of(model: Model, whole: Passed, place: int, neuron: Neuron) -> Reads:
    """For a Llama's neuron, which has two sums, it is the one that opens the gate."""
    mlp, embedding = mlp_of(model, neuron.layer), whole.streams[0, place]
    from_mlps = [np.asarray(layer.from_mlp)[0, place] for layer in whole.layers[: neuron.layer + 1]]
    if model.transformer.is_parallel:
        stream = whole.streams[neuron.layer, place]
    else:  # it also reads the heads of its own layer
        stream = whole.streams[neuron.layer + 1, place] - from_mlps[-1]
    from_neurons = sum(from_mlps[:-1], np.zeros_like(stream))
    weights = _through(mlp.norm, stream, (mlp.gate or mlp.read).weights[neuron.index])
    return Reads(*(float(weights @ part) for part in (embedding, stream - embedding - from_neurons, from_neurons)))


class Trial(NamedTuple):
    """What switching some neurons off does to the lift."""

    expected: float  # from their pushes alone
    measured: float
    controls: list[float]

    @property
    def stands_out(self) -> bool:
        """By enough to be seen in two decimals."""
        return bool(self.controls) and abs(self.measured) >= max(map(abs, self.controls)) + 0.02

    @property
    def is_direct(self) -> bool:
        return abs(self.measured - self.expected) <= max(0.02, 0.25 * abs(self.expected))
