"""One forward pass for every transformer, with one callback: `value = at(point, layer, value)`.

The *stream* is a vector at each place. Every head and every MLP reads from it, and adds its output to it. To read a
value, the callback keeps it. To ablate, patch or steer, it returns another. Nothing is changed in place, so autograd
can differentiate the pass.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import autograd.numpy as np

from relulab.nets.parts import Array, HeadFunction, Linear, Mlp, Norm, Rotation, attend, normed

Point = Literal["residual", "queries", "keys", "values", "attention", "heads", "neurons"]
At = Callable[[Point, int, Array], Array]

# In the order in which a layer reaches them. The callback gets each with one more axis in front, for the text.
AXES: dict[Point, tuple[str, ...]] = {
    "residual": ("place", "stream"),  # entering the layer. One more, after the last layer, enters the final norm.
    "queries": ("head", "place", "channel"),  # after any rotation, as are the keys
    "keys": ("key head", "place", "channel"),
    "values": ("key head", "place", "channel"),
    "attention": ("head", "query", "key"),
    "heads": ("head", "place", "channel"),  # what each head moves, before it is written to the stream
    "neurons": ("place", "neuron"),  # the input of the MLP's last matrix
}


class Head(NamedTuple):
    layer: int
    index: int  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"{self.layer}.{self.index}"


class Block(NamedTuple):
    """One layer's weights."""

    query: Linear  # stream → (head, channel)
    key: Linear  # stream → (key head, channel), as is the next
    value: Linear
    write: Linear  # (head, channel) → stream
    norm: Norm | None = None
    mlp: Mlp | None = None


@dataclass(frozen=True, eq=False)
class Transformer:
    embedding: Array  # (token, stream)
    positions: Array | None  # (place, stream), or None where `rotation` does their job
    blocks: tuple[Block, ...]
    unembedding: Linear  # stream → token
    heads: int  # in each layer
    final_norm: Norm | None = None
    rotation: Rotation | None = None
    is_parallel: bool = False  # the MLP reads the stream from before the heads add to it
    head_function: HeadFunction = attend

    @property
    def all_heads(self) -> list[Head]:
        return [Head(layer, index) for layer in range(len(self.blocks)) for index in range(self.heads)]

    @property
    def channels(self) -> int:
        """Of one head."""
        return len(self.blocks[0].query.weights) // self.heads

    @property
    def group(self) -> int:
        """So many neighbouring heads share their keys and values: head h uses key head h // group."""
        return len(self.blocks[0].query.weights) // len(self.blocks[0].key.weights)


class Layer(NamedTuple):
    """What happened in one layer, with whatever the callback changed."""

    queries: Array  # (text, head, place, channel)
    keys: Array  # (text, key head, place, channel), as is the next. Both include any earlier places.
    values: Array
    pattern: Array  # (text, head, query, key)
    moved: Array  # (text, head, place, channel)
    neurons: Array | None  # (text, place, neuron)
    from_mlp: Array | None  # (text, place, stream)
    stream: Array  # (text, place, stream), as the layer leaves it


Earlier = tuple[Array, Array]  # one layer's keys and values at the places before a stream's first


def unchanged(point: Point, layer: int, value: Array) -> Array:
    return value


def changing(point: Point, layer: int, change: Callable[[Array], Array]) -> At:
    return lambda here, number, value: change(value) if (here, number) == (point, layer) else value


def replacing(heads: Collection[Head], values: Callable[[int], Array] = lambda _: 0) -> At:
    """Zero, mean and patch differ only in `values`, which gives something to stand for what a layer's heads move."""

    def at(point: Point, layer: int, moved: Array) -> Array:
        if point != "heads":
            return moved
        is_chosen = np.array([(layer, index) in heads for index in range(moved.shape[1])])
        return np.where(is_chosen[:, None, None], values(layer), moved) if is_chosen.any() else moved

    return at


def embed(model: Transformer, ids: Array, first_place: int = 0) -> Array:
    """(text, place) → (text, place, stream)."""
    stream = model.embedding[ids]
    return stream if model.positions is None else stream + model.positions[first_place : first_place + ids.shape[1]]


def run_layer(
    model: Transformer,
    number: int,
    stream: Array,
    at: At = unchanged,
    earlier: Earlier | None = None,
    only_last: bool = False,
) -> Layer:
    """Two options save work. With `earlier`, the stream goes on from places that have been run, by each text or by
    one that they all share. `only_last` gives the output of the last place alone."""
    block, (texts, places, _) = model.blocks[number], stream.shape
    end = places + (earlier[0].shape[2] if earlier else 0)

    def by_head(point: Point, read: Linear, inputs: Array) -> Array:
        vectors = read(inputs).reshape((texts, inputs.shape[1], -1, model.channels)).swapaxes(1, 2)
        if model.rotation and point != "values":
            vectors = model.rotation(vectors, end - inputs.shape[1])
        return at(point, number, vectors)

    stream = at("residual", number, stream)
    inputs = normed(block.norm, stream)
    queries = by_head("queries", block.query, inputs[:, -1:] if only_last else inputs)
    keys, values = by_head("keys", block.key, inputs), by_head("values", block.value, inputs)
    if only_last:
        stream = stream[:, -1:]
    if earlier:
        keys, values = (
            np.concatenate([old if len(old) == texts else old.repeat(texts, axis=0), new], axis=2)
            for old, new in zip(earlier, (keys, values), strict=True)
        )

    own_keys, own_values = (each if model.group == 1 else each.repeat(model.group, axis=1) for each in (keys, values))
    usual_pattern, moved = model.head_function(queries, own_keys, own_values)
    if (pattern := at("attention", number, usual_pattern)) is not usual_pattern:
        moved = pattern @ own_values
    moved = at("heads", number, moved)
    output = stream + block.write(moved.swapaxes(1, 2).reshape((*stream.shape[:2], -1)))

    neurons = from_mlp = None
    if block.mlp:
        neurons = at("neurons", number, block.mlp.neurons(stream if model.is_parallel else output))
        from_mlp = block.mlp.write(neurons)
        output = output + from_mlp
    if number == len(model.blocks) - 1:
        output = at("residual", number + 1, output)
    return Layer(queries, keys, values, pattern, moved, neurons, from_mlp, output)


def layers_from(
    model: Transformer,
    first: int,
    stream: Array,
    at: At = unchanged,
    earlier: Sequence[Earlier] | None = None,
    only_last: bool = False,
) -> Iterator[Layer]:
    """From the stream that enters layer `first`. A layer runs only when it is asked for, so a caller can stop early,
    or pause. `earlier` has an entry for every layer of the model."""
    for number in range(first, len(model.blocks)):
        is_cut = only_last and number == len(model.blocks) - 1
        layer = run_layer(model, number, stream, at, earlier[number] if earlier else None, is_cut)
        stream = layer.stream
        yield layer


def forward(model: Transformer, ids: Array, at: At = unchanged) -> list[Layer]:
    """`ids` is (text, place). `logits` of the last layer's stream gives the prediction."""
    return list(layers_from(model, 0, embed(model, ids), at))


def run(model: Transformer, stream: Array, at: At = unchanged, first: int = 0, stop: int | None = None) -> Array:
    """From the stream that enters layer `first` to the one that enters layer `stop`, or the final norm."""
    for number in range(first, len(model.blocks) if stop is None else stop):
        stream = run_layer(model, number, stream, at).stream
    return stream


def logits(model: Transformer, stream: Array, tokens: Sequence[int] | None = None) -> Array:
    """(..., stream) → (..., token): a score for each token that could come next, or only for these."""
    unembedding = model.unembedding if tokens is None else Linear(model.unembedding.weights[list(tokens)])
    return unembedding(normed(model.final_norm, stream))


def leads(model: Transformer, stream: Array, right: Array, wrong: Array) -> Array:
    """(..., stream) → (...): the right token's logit minus the wrong one's. Give one token, or one for each row."""
    direction = model.unembedding.weights[right] - model.unembedding.weights[wrong]
    return np.sum(normed(model.final_norm, stream) * direction, axis=-1)
