"""Reading one point of the pass for many texts, the logit lens, and a gradient. A text is a list of its tokens."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from autograd import grad

from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, finish, part
from relulab.nets.parts import Array
from relulab.nets.transformer import (
    AXES,
    At,
    Point,
    Transformer,
    changing,
    embed,
    layers_from,
    leads,
    logits,
    run,
    unchanged,
)

Text = Sequence[int]  # with its start token

_ROWS = 512 if IN_BROWSER else 768  # texts × places in one batch
_LENS_ROWS = 32 if IN_BROWSER else 256  # each has a logit for every token
_PLACE_AXES = ("place", "query", "key")


def shape_at(model: Transformer, point: Point, places: int) -> tuple[int, ...]:
    """For one text."""
    mlp = model.blocks[0].mlp
    sizes = dict.fromkeys(_PLACE_AXES, places) | {
        "stream": model.embedding.shape[1],
        "head": model.heads,
        "key head": model.heads // model.group,
        "channel": model.channels,
        "neuron": len(mlp.read.weights) if mlp else 0,
    }
    return tuple(sizes[axis] for axis in AXES[point])


class _ReachedError(Exception):
    """Ends a pass at the point that was wanted."""


def value_at(model: Transformer, ids: Array, point: Point, layer: int, at: At = unchanged) -> Steps[Array]:
    """For a batch of `ids`, (text, place). Nothing after that point is computed."""
    found = []

    def reading(here: Point, number: int, value: Array) -> Array:
        value = at(here, number, value)
        if (here, number) == (point, layer):
            found.append(value)
            raise _ReachedError
        return value

    with suppress(_ReachedError):
        for number, _ in enumerate(layers_from(model, 0, embed(model, ids), reading), 1):
            yield number / (layer + 1)
    return found[0]


def batches(texts: Sequence[Text]) -> Iterator[tuple[list[int], Array]]:
    """Which texts, and their ids as (text, place). Texts of like length go together, and the shorter ones are filled
    up at their ends, where the causal mask keeps the filling from touching them."""
    order, first = sorted(range(len(texts)), key=lambda at: -len(texts[at])), 0
    while first < len(order):
        places = len(texts[order[first]])
        chosen = order[first : first + max(1, _ROWS // places)]
        chosen = [at for at in chosen if len(texts[at]) >= 0.92 * places - 1]  # or much of the work would be filling
        ids = np.zeros((len(chosen), places), int)
        for row, at in zip(ids, chosen, strict=True):
            row[: len(texts[at])] = texts[at]
        yield chosen, ids
        first += len(chosen)


def _without_filling(value: Array, point: Point, places: int) -> Array:
    return value[tuple(slice(places if axis in _PLACE_AXES else None) for axis in AXES[point])]


def each_batch(model: Transformer, texts: Sequence[Text], point: Point, layer: int) -> Iterator[dict[int, Array]]:
    """The values by the text's number, the longest texts first, for a caller that does not keep them all."""
    for chosen, ids in batches(texts):
        values = finish(value_at(model, ids, point, layer))
        yield {at: _without_filling(value, point, len(texts[at])) for at, value in zip(chosen, values, strict=True)}


def activations(model: Transformer, texts: Sequence[Text], point: Point, layer: int) -> Steps[list[Array]]:
    """An array for each text."""
    results: list[Array] = [None] * len(texts)
    done, total = 0, sum(map(len, texts))
    for chosen, ids in batches(texts):
        start, done = done, done + sum(len(texts[at]) for at in chosen)
        values = yield from part(value_at(model, ids, point, layer), start / total, done / total)
        for at, value in zip(chosen, values, strict=True):
            results[at] = _without_filling(value, point, len(texts[at])).copy()  # or it would keep its whole batch
        yield done / total
    return results


def streams(model: Transformer, text: Text, at: At = unchanged) -> Steps[Array]:
    """(layer + 1, place, stream): what enters each layer, and last what enters the final norm."""
    found = []

    def reading(point: Point, layer: int, value: Array) -> Array:
        value = at(point, layer, value)
        if point == "residual":
            found.append(value[0])
        return value

    for number, _ in enumerate(layers_from(model, 0, embed(model, np.array([text])), reading), 1):
        yield number / len(model.blocks)
    return np.stack(found)


class Lens(NamedTuple):
    """What the model would predict if the stream went straight to its final norm. Each is (layer + 1, place)."""

    best: Array  # the likeliest next token
    probability: Array  # of that token


def lens_of(model: Transformer, stream: Array) -> Steps[Lens]:
    rows, found = stream.reshape(-1, stream.shape[-1]), []
    for first in range(0, len(rows), _LENS_ROWS):
        scores = logits(model, rows[first : first + _LENS_ROWS])  # (row, token)
        best = scores.argmax(axis=-1)
        scores -= scores.max(axis=-1, keepdims=True)
        found.append((best, 1 / np.exp(scores, out=scores).sum(axis=-1)))
        yield (first + len(scores)) / len(rows)
    return Lens(*(np.concatenate(pieces).reshape(stream.shape[:2]) for pieces in zip(*found, strict=True)))


def gradient(model: Transformer, text: Text, point: Point, layer: int, right: int, wrong: int) -> Array:
    """Of the last place's right logit minus its wrong one, for each number at this point."""

    def lead(nudge: Array) -> Array:
        stream = run(model, embed(model, np.array([text])), changing(point, layer, lambda value: value + nudge))
        return leads(model, stream[0, -1], right, wrong)

    return grad(lead)(np.zeros((1, *shape_at(model, point, len(text))), np.float32))[0]
