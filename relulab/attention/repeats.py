"""Sequences that repeat, and what they show of a model and of its heads."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import autograd.numpy as np
from autograd.tracer import getval

from relulab.nets.parts import Array, surprise
from relulab.nets.transformer import Layer, Transformer, logits


@dataclass(frozen=True, eq=False)
class Repeats:
    tokens: Array  # (text, place + 1). The model reads all but the last, and each next one is its target.

    @property
    def ids(self) -> Array:
        return self.tokens[:, :-1]

    @cached_property
    def answers(self) -> Array:
        """(text, query, key): true just after each earlier occurrence of the query's token, where its answer stands."""
        is_same = self.ids[:, :, None] == self.ids[:, None, :]
        return np.roll(np.tril(is_same, -1), 1, axis=-1)

    @cached_property
    def is_predictable(self) -> Array:
        """(text, place): the token has been seen before."""
        return self.answers.any(axis=-1)

    @property
    def targets(self) -> Array:
        """(predictable place,)."""
        return self.tokens[:, 1:][self.is_predictable]


class Scores(NamedTuple):
    """Each is (layer, head): a head's mean attention to one kind of place."""

    previous: Array  # the place just before
    induction: Array  # the place just after this token's last occurrence
    ahead: Array  # any later place, which the causal mask forbids


def scores_of(layers: list[Layer], repeats: Repeats) -> Scores:
    patterns = np.stack([getval(layer.pattern) for layer in layers])  # (layer, text, head, query, key)
    # Only in the first repeat. Later, the answer stands in several places, and any of them will do.
    texts, queries, keys = np.nonzero(repeats.answers & (repeats.answers.sum(axis=-1, keepdims=True) == 1))
    return Scores(
        previous=patterns.diagonal(-1, -2, -1).mean(axis=(1, 3)),
        induction=patterns[:, texts, :, queries, keys].mean(axis=0),
        ahead=np.triu(patterns.mean(axis=1), 1).sum(axis=-1).mean(axis=-1),
    )


class Performance(NamedTuple):
    loss: float
    accuracy: float


def performance(model: Transformer, stream: Array, repeats: Repeats) -> Performance:
    """On the places that can be predicted, from the last layer's stream."""
    scores, targets = logits(model, stream[repeats.is_predictable]), repeats.targets
    loss = surprise(scores)[np.arange(len(targets)), targets].mean()
    return Performance(float(loss), float((scores.argmax(axis=-1) == targets).mean()))
