"""One forward pass for the toy, GPT-2 and GPT-NeoX, and one intervention: replacing what a head moves.

The *stream* is a vector at each place. Every head and every MLP reads from it, and adds its output to it.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import autograd.numpy as np

from relulab.attention.parts import Array, HeadFunction, Linear, Mlp, Norm, Rotation, attend, normed


class Head(NamedTuple):
    layer: int
    index: int  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"{self.layer}.{self.index}"


class Block(NamedTuple):
    """One layer's weights."""

    query: Linear  # stream → (head, channel), as are the next two
    key: Linear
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


class Layer(NamedTuple):
    """What happened in one layer."""

    queries: Array  # (text, head, place, channel), as are the next two
    keys: Array
    values: Array
    pattern: Array  # (text, head, query, key)
    moved: Array  # (text, head, place, channel), after any intervention
    from_mlp: Array | None  # (text, place, stream)
    stream: Array  # (text, place, stream), as the layer leaves it


Intervene = Callable[[int, Array], Array]  # from a layer's number and `moved` to what is used in its place


def unchanged(layer: int, moved: Array) -> Array:
    return moved


def replacing(heads: Collection[Head], values: Callable[[int], Array] = lambda _: 0) -> Intervene:
    """Zero, mean and patch differ only in `values`, which gives something to stand for a layer's `moved`."""

    def intervene(layer: int, moved: Array) -> Array:
        is_chosen = np.array([(layer, index) in heads for index in range(moved.shape[1])])
        return np.where(is_chosen[:, None, None], values(layer), moved) if is_chosen.any() else moved

    return intervene


def embed(model: Transformer, ids: Array) -> Array:
    """(text, place) → (text, place, stream)."""
    stream = model.embedding[ids]
    return stream if model.positions is None else stream + model.positions[: ids.shape[1]]


def run_layer(
    model: Transformer,
    number: int,
    stream: Array,
    intervene: Intervene = unchanged,
    earlier: tuple[Array, Array] | None = None,
    only_last: bool = False,
) -> Layer:
    """Two options save work: `earlier` holds the keys and values of places before the stream's first, and
    `only_last` gives the output of the last place alone."""
    block, (texts, places, _) = model.blocks[number], stream.shape
    end = places + (earlier[0].shape[2] if earlier else 0)

    def by_head(read: Linear, inputs: Array) -> Array:
        return np.swapaxes(np.reshape(read(inputs), (texts, inputs.shape[1], model.heads, -1)), 1, 2)

    inputs = normed(block.norm, stream)
    keys, values = by_head(block.key, inputs), by_head(block.value, inputs)
    if only_last:
        inputs, stream = inputs[:, -1:], stream[:, -1:]
    queries = by_head(block.query, inputs)
    if model.rotation:
        queries, keys = (model.rotation(each, end - each.shape[2]) for each in (queries, keys))
    if earlier:
        keys, values = (
            np.concatenate([old.repeat(texts, axis=0), new], axis=2)
            for old, new in zip(earlier, (keys, values), strict=True)
        )

    pattern, moved = model.head_function(queries, keys, values)
    moved = intervene(number, moved)
    after_heads = stream + block.write(np.reshape(np.swapaxes(moved, 1, 2), (*stream.shape[:2], -1)))
    if block.mlp is None:
        return Layer(queries, keys, values, pattern, moved, None, after_heads)
    from_mlp = block.mlp(stream if model.is_parallel else after_heads)
    return Layer(queries, keys, values, pattern, moved, from_mlp, after_heads + from_mlp)


def layers_from(model: Transformer, first: int, stream: Array, intervene: Intervene = unchanged) -> Iterator[Layer]:
    for number in range(first, len(model.blocks)):
        layer = run_layer(model, number, stream, intervene)
        stream = layer.stream
        yield layer


def forward(model: Transformer, ids: Array, intervene: Intervene = unchanged) -> list[Layer]:
    """`ids` is (text, place). `logits` of the last layer's stream gives the prediction."""
    return list(layers_from(model, 0, embed(model, ids), intervene))


def logits(model: Transformer, stream: Array, tokens: list[int] | None = None) -> Array:
    """(..., stream) → (..., token): a score for each token that could come next, or only for these."""
    unembedding = model.unembedding if tokens is None else Linear(model.unembedding.weights[tokens])
    return unembedding(normed(model.final_norm, stream))
