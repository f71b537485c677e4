"""Reading a circuit from a transformer's weights."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from relulab.attention.controls.scene import Scene
from relulab.attention.models import Model
from relulab.course.trying import Case, Exercise, Function, drawn, usual
from relulab.nets.parts import Array, Linear
from relulab.nets.transformer import Block, Head, Transformer


def qk_matrix(W_Q: Array, W_K: Array) -> Array:
    """QK, (stream, stream).

    W_Q, W_K: (channel, stream)
    A row of QK is on the query's side.
    """
    return W_Q.T @ W_K


def ov_matrix(W_V: Array, W_O: Array) -> Array:
    """OV, (stream, stream).

    W_V: (channel, stream)
    W_O: (stream, channel)
    """
    return W_O @ W_V


def copying_score(OV: Array, embedding: Array, unembedding: Array) -> float:
    """A share from 0 to 1.

    OV:          (stream, stream)
    embedding:   (token, stream)
    unembedding: (token, stream)
    """
    logits = embedding @ OV.T @ unembedding.T  # (token looked at, token)
    return float(np.mean(logits.argmax(axis=1) == np.arange(len(logits))))


def composition_score(QK: Array, OV: Array) -> float:
    """How much a head's keys read another's output.

    QK: (stream, stream) of the later head
    OV: (stream, stream) of the earlier head
    """
    return float(np.linalg.norm(QK @ OV) / (np.linalg.norm(QK) * np.linalg.norm(OV)))


class HeadWeights(NamedTuple):
    query: Array  # (channel, stream), as are the next two
    key: Array
    value: Array
    output: Array  # (stream, channel)


def weights_of(model: Transformer, head: Head) -> HeadWeights:
    """Of the toy, whose heads have no biases and share no keys."""
    block, own = model.blocks[head.layer], slice(head.index * model.channels, (head.index + 1) * model.channels)
    return HeadWeights(
        block.query.weights[own], block.key.weights[own], block.value.weights[own], block.write.weights[:, own]
    )


def _running_on(rewritten: Callable[[HeadWeights], HeadWeights]) -> dict[str, Any]:
    """The toy, with heads that have a channel for each number of the stream, and so can hold a whole QK or OV."""

    def widened(head: HeadWeights) -> HeadWeights:
        channels, stream = head.query.shape
        head = rewritten(HeadWeights(*(each.astype(float) for each in head)))
        query, key, value, output = (
            np.pad(each, ((0, stream - len(each)), (0, 0))) for each in (*head[:3], head.output.T)
        )
        return HeadWeights(query * (stream / channels) ** 0.5, key, value, output.T)  # a score is divided by √channels

    @lru_cache(1)  # or nothing that is stored for the model could be found again
    def rebuilt(own: Model) -> Model:
        toy, blocks = own.transformer, []
        for layer in range(len(toy.blocks)):
            *reading, writing = zip(
                *(widened(weights_of(toy, Head(layer, at))) for at in range(toy.heads)), strict=True
            )
            query, key, value = (Linear(np.vstack(each).astype(np.float32)) for each in reading)
            blocks.append(Block(query, key, value, Linear(np.hstack(writing).astype(np.float32))))
        return replace(own, transformer=replace(toy, blocks=tuple(blocks)))

    def model(scene: Scene) -> Model:
        own: Model = usual(scene, "model")
        return rebuilt(own) if scene.is_toy and not scene.edit.is_in_use else own

    return {"model": cached_property(model)}


def _by_qk(function: Function) -> dict[str, Any]:
    return _running_on(lambda head: head._replace(query=function(head.query, head.key).T, key=np.eye(len(head.output))))


def _by_ov(function: Function) -> dict[str, Any]:
    return _running_on(
        lambda head: head._replace(value=function(head.value, head.output), output=np.eye(len(head.output)))
    )


_SHAPES = ((2, 2), (1, 2), (2, 3), (2, 4))  # (channel, stream)


def _copying_cases() -> Iterator[Case]:
    yield np.eye(2), np.eye(2), np.array([[1.0, 0], [2, 1]])
    for seed, (tokens, stream) in enumerate(((3, 3), (5, 3), (8, 4), (12, 6), (16, 8))):
        draw = np.random.RandomState(seed)
        embedding, turn = draw.randn(tokens, stream), draw.randn(stream, stream)
        yield turn, embedding, embedding @ turn.T + 0.5 * stream**0.5 * draw.randn(tokens, stream)


def _share_on_the_diagonal(logits: Array) -> float:
    return float(np.mean(logits.argmax(axis=1) == np.arange(len(logits))))


EXERCISES = (
    Exercise(
        qk_matrix,
        lambda: (tuple(drawn(shape, shape, seed=seed)) for seed, shape in enumerate(_SHAPES)),
        {
            lambda Q, K: K.T @ Q: "That is transposed. The query's side is on the left.",
            lambda Q, K: Q @ K.T: "That adds up over the stream. The channels are the axis that must go.",
        },
        _by_qk,
        "The toy's heads now use your matrix in the place of their query and key weights, and look where they did.",
    ),
    Exercise(
        ov_matrix,
        lambda: (tuple(drawn(shape, shape[::-1], seed=seed)) for seed, shape in enumerate(_SHAPES)),
        {
            lambda V, O: V @ O: "That is the wrong order. W_V meets the stream first, so it stands on the right.",  # noqa: E741
            lambda *case: ov_matrix(*case).T: "That is transposed. `OV @ y` must be what the head writes.",
        },
        _by_ov,
        "The toy's heads now use your matrix in the place of their value and output weights, to the same effect.",
    ),
    Exercise(
        copying_score,
        _copying_cases,
        {
            lambda OV, E, U: copying_score(OV.T, E, U): "OV is the wrong way round. For rows, write embedding @ OV.T.",
            lambda OV, E, U: _share_on_the_diagonal(
                U @ OV @ E.T
            ): "That takes the largest along the wrong axis. Compare the logits for one token that is looked at.",
            lambda OV, E, U: copying_score(OV, E, U) * len(E): "That is the count. Divide it by the number of tokens.",
        },
    ),
    Exercise(
        composition_score,
        lambda: (tuple(drawn((size, size), (size, size), seed=size)) for size in (2, 3, 4, 5)),
        {
            lambda QK, OV: composition_score(QK.T, OV): "That puts OV on the query's side. The key's is on the right.",
            lambda QK, OV: np.linalg.norm(QK @ OV): "Divide by both sizes, or large weights alone would score highly.",
            lambda QK, OV: (
                np.linalg.norm(QK * OV) / np.linalg.norm(QK) / np.linalg.norm(OV)
            ): "* multiplies number by number. The product of two matrices is written with @.",
        },
    ),
)
