from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from relulab.attention.circuit import Measured
from relulab.attention.controls.scene import Scene
from relulab.attention.models import Model, with_head_function
from relulab.course.trying import Case, Exercise, Function, drawn, usual
from relulab.nets.parts import Array, Attended, attend, softmax
from relulab.nets.transformer import Head, forward, replacing


def attention_head(queries: Array, keys: Array, values: Array) -> tuple[Array, Array]:
    """Return pattern, moved.

    queries, keys, values: (place, channel)
    pattern: (query, key), each row adding up to 1
    moved:   (place, channel)
    """
    scores = queries @ keys.T / np.sqrt(queries.shape[1])
    is_allowed = np.tri(len(scores), dtype=bool)  # no later place
    scores = np.where(is_allowed, scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    pattern = weights / weights.sum(axis=1, keepdims=True)
    return pattern, pattern @ values


def induction_score(pattern: Array, period: int) -> float:
    """The mean attention to the answer.

    pattern: (query, key)
    period:  from this place on, each token
             repeats the one `period` places back
    """
    places = range(period, len(pattern))
    return float(np.mean([pattern[at, at - period + 1] for at in places]))


def _head_cases() -> Iterator[Case]:
    for seed, shape in enumerate(((3, 2), (2, 4), (4, 4), (6, 3))):
        yield tuple(each / 2 for each in drawn(shape, shape, shape, seed=seed))


def _score_cases() -> Iterator[Case]:
    for seed, (places, period) in enumerate(((4, 2), (6, 3), (7, 4), (10, 5))):
        yield attention_head(*drawn(*[(places, 2)] * 3, seed=seed))[0], period


def _by_head(function: Function) -> dict[str, Any]:
    def each_head(queries: Array, keys: Array, values: Array) -> Attended:
        # Some real heads have scores in the thousands, which all keys share. Taking that away changes no weight.
        keys = keys.astype(float) - keys[..., :1, :]
        found = [
            function(queries[at].astype(float), keys[at], values[at].astype(float))
            for at in np.ndindex(queries.shape[:2])
        ]
        return Attended(
            *(
                np.reshape(each, (*queries.shape[:2], *each[0].shape)).astype(np.float32)
                for each in zip(*found, strict=True)
            )
        )

    def model(scene: Scene) -> Model:
        own = usual(scene, "model")
        return with_head_function(own, each_head) if own.transformer.head_function is attend else own

    return {"model": cached_property(model)}


def _by_score(function: Function) -> dict[str, Any]:
    def measured(scene: Scene, without: tuple[Head, ...]) -> Measured:
        own, model, repeats = Scene.measured(scene, without), scene.model, scene.model.repeats
        layers, totals = (
            forward(model.transformer, repeats.ids, replacing(without)),
            np.zeros(own.scores.induction.shape),
        )
        in_first_repeat = repeats.answers.sum(axis=-1) == 1  # (text, place)
        for text, places in enumerate(map(np.flatnonzero, in_first_repeat)):
            begins = repeats.answers[text, places[0]].argmax() - 1
            twice = slice(begins, places[-1] + 1)
            for head in model.transformer.all_heads:
                pattern = layers[head.layer].pattern[text, head.index, twice, twice]
                totals[head] += len(places) * function(pattern, int(places[0] - begins))
        return own._replace(scores=own.scores._replace(induction=totals / in_first_repeat.sum()))

    return {"measured": measured}


def _moving(scores: Array, values: Array, is_masked: bool = True) -> tuple[Array, Array]:
    pattern = softmax(np.where(np.tri(len(scores), dtype=bool) | (not is_masked), scores, -np.inf))
    return pattern, pattern @ values


def _masked_afterwards(queries: Array, keys: Array, values: Array) -> tuple[Array, Array]:
    pattern = np.tril(softmax(queries @ keys.T / queries.shape[1] ** 0.5))
    return pattern, pattern @ values


EXERCISES = (
    Exercise(
        attention_head,
        _head_cases,
        {
            lambda q, k, v: _moving(
                q @ k.T / q.shape[1] ** 0.5, v, False
            ): "The causal mask is missing. Set each later place's score to -np.inf before the softmax.",
            lambda q, k, v: _moving(q @ k.T, v): "Divide the scores by the square root of the number of channels.",
            lambda q, k, v: _moving(
                k @ q.T / q.shape[1] ** 0.5, v
            ): "The scores are transposed. A row is a query, so write queries @ keys.T.",
            _masked_afterwards: "The mask must come before the softmax, or a row no longer adds up to 1.",
        },
        _by_head,
        "Every head on the bench now runs on it. Type another text.",
    ),
    Exercise(
        induction_score,
        _score_cases,
        {
            lambda pattern, period: pattern.diagonal(
                -period
            ).mean(): "That is the attention to the same token. The answer stands one place after it.",
            lambda pattern, period: pattern.diagonal(
                1 - period
            ).mean(): "That begins one place too early. The first repeated token is at the place `period`.",
            lambda pattern, period: induction_score(
                pattern.T, period
            ): "The pattern is transposed. Its row is the place that looks.",
        },
        _by_score,
        "The map of induction scores now comes from it.",
    ),
)
