"""What a language model gives to a user's program. Each shows itself in marimo and Jupyter."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from relulab.kit import page
from relulab.kit.tasks import finish
from relulab.nets import running, views
from relulab.nets.changes import checked_layer
from relulab.nets.models import Model
from relulab.nets.parts import Array, likeliest, softmax
from relulab.nets.running import Text, shape_at
from relulab.nets.transformer import AXES, At, Point, embed, logits, run, unchanged

_TOKENS_SHOWN = 100


def _shape(name: str, array: Array, *axes: str) -> tuple[str, str]:
    return name, f"({', '.join(axes)}) = {array.shape}"


@dataclass(frozen=True, eq=False)
class Seen:
    """One text's way through a model. Each point of the pass is an array with the layer as its first axis."""

    tokens: list[str]  # for people to read
    ids: Array = field(repr=False)  # (place,)
    logits: Array = field(repr=False)  # (place, token)
    residual: Array = field(repr=False)  # (layer + 1, place, stream)
    queries: Array = field(repr=False)  # (layer, head, place, channel)
    keys: Array = field(repr=False)  # (layer, key head, place, channel), as is the next
    values: Array = field(repr=False)
    attention: Array = field(repr=False)  # (layer, head, query, key)
    heads: Array = field(repr=False)  # (layer, head, place, channel)
    neurons: Array = field(repr=False)  # (layer, place, neuron)
    _model: Model = field(repr=False)

    @classmethod
    def of(cls, model: Model, text: Text, at: At = unchanged) -> Self:
        transformer, layers = model.transformer, len(model.transformer.blocks)
        kept: dict[str, Array] = {
            point: np.zeros((layers + (point == "residual"), *shape_at(transformer, point, len(text))), np.float32)
            for point in AXES
        }

        def keeping(point: Point, layer: int, value: Array) -> Array:
            value = at(point, layer, value)
            kept[point][layer] = value[0]
            return value

        stream = run(transformer, embed(transformer, np.array([text])), keeping)[0]
        return cls(list(map(model.token, text)), np.array(text), logits(transformer, stream), _model=model, **kept)

    def _repr_html_(self) -> str:
        chances = softmax(self.logits[-1])
        best = (f"{views.token(self._model.token(at))} {page.probability(chances[at])}" for at in likeliest(chances, 5))
        more = "… | " if len(self.tokens) > _TOKENS_SHOWN else ""
        return page.bare_table(
            [
                ("tokens", more + " | ".join(map(views.token, self.tokens[-_TOKENS_SHOWN:]))),
                ("likeliest next", ", ".join(best)),
                _shape("logits", self.logits, "place", "token"),
                *(_shape(point, getattr(self, point), "layer", *axes) for point, axes in AXES.items()),
            ]
        )


@dataclass(frozen=True, eq=False)
class LogitLens:
    """What the model would predict if the stream that enters each layer went straight to the final norm."""

    tokens: list[str]  # the text's
    predictions: list[list[str]] = field(repr=False)  # (layer + 1, place): the likeliest next token
    probabilities: Array = field(repr=False)  # (layer + 1, place): that token's
    _residual: Array = field(repr=False)
    _model: Model = field(repr=False)

    @classmethod
    def of(cls, model: Model, text: Text, at: At) -> Self:
        residual = finish(running.streams(model.transformer, text, at))
        found = finish(running.lens_of(model.transformer, residual))
        predictions = [list(map(model.token, row)) for row in found.best]
        return cls(list(map(model.token, text)), predictions, found.probability, residual, model)

    def logits(self, layer: int) -> Array:
        """(place, token)."""
        transformer = self._model.transformer
        return logits(transformer, self._residual[checked_layer(transformer, "residual", layer)])

    def _repr_html_(self) -> str:
        return views.lens_table(self.tokens[-12:], [row[-12:] for row in self.predictions], self.probabilities[:, -12:])


class Effects(np.ndarray):
    """A (layer, head) or (layer, place) array that shows itself as a map. What is computed from it is a plain array."""

    tokens: list[str] | None = None  # for a map by place: the first clean text's, or for unlike pairs −n to −1

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __array_finalize__(self, source: Any) -> None:
        self.tokens = getattr(source, "tokens", None)

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def _repr_html_(self) -> str:
        values = np.asarray(self)
        if values.ndim != 2 or not values.size or (self.tokens and len(self.tokens) != values.shape[1]):
            return f"<pre>{values}</pre>"
        if self.tokens is None:
            return views.standing_alone(views.effects_map(values))
        return views.standing_alone(views.place_map("patching", "The effect of each patch", values, self.tokens))


def read_only(array: Array) -> Array:
    """So that a user's program cannot change the model by accident."""
    view = array.view()
    view.flags.writeable = False
    return view


class _Matrices:
    def _shapes(self: Any) -> list[tuple[str, str]]:
        named = ((each.name, getattr(self, each.name)) for each in fields(self))
        return [(name, str(array.shape)) for name, array in named if array is not None]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(' '.join, self._shapes()))})"

    def _repr_html_(self) -> str:
        return page.bare_table(self._shapes())


@dataclass(frozen=True, eq=False, repr=False)
class HeadWeights(_Matrices):
    """They read the stream after the layer's norm. Biases and rotation are left out."""

    query: Array  # (channel, stream), as are the next two
    key: Array
    value: Array
    output: Array  # (stream, channel)

    @property
    def QK(self) -> Array:
        """(stream, stream): a place with the vector x scores one with y as x @ QK @ y / √channels."""
        return self.query.T @ self.key

    @property
    def OV(self) -> Array:
        """(stream, stream): from a place with the vector y, the head writes OV @ y."""
        return self.output @ self.value


@dataclass(frozen=True, eq=False, repr=False)
class MlpWeights(_Matrices):
    read: Array  # (neuron, stream)
    gate: Array | None  # (neuron, stream), in a Llama
    write: Array  # (stream, neuron)
