"""One text on the bench: its pass, with or without an intervention, and what comes next."""

from typing import Literal, NamedTuple

import numpy as np

from relulab.attention.circuit import mean_outputs
from relulab.attention.models import Model
from relulab.kit.store import stored
from relulab.nets.parts import Array, Linear, likeliest, softmax
from relulab.nets.transformer import At, Head, Layer, forward, logits, replacing

Method = Literal["zero", "mean", "patch"]
Change = Literal["falls", "stays", "rises"]
STAYS = 0.05  # a probability that moves by less


class Intervention(NamedTuple):
    heads: tuple[Head, ...] = ()
    method: Method = "zero"
    donor: tuple[int, ...] = ()  # for a patch: the other text's tokens


def callback(model: Model, intervention: Intervention) -> At:
    def values(layer: int) -> Array:
        if intervention.method == "patch":
            return passed(model, intervention.donor, Intervention())[layer].moved
        return mean_outputs(model, layer) if intervention.method == "mean" else 0

    return replacing(intervention.heads, values)


@stored
def passed(model: Model, ids: tuple[int, ...], intervention: Intervention) -> list[Layer]:
    return forward(model.transformer, np.array([ids]), callback(model, intervention))


@stored
def next_tokens(model: Model, ids: tuple[int, ...], intervention: Intervention, place: int) -> Array:
    """(token,) probabilities."""
    return softmax(logits(model.transformer, passed(model, ids, intervention)[-1].stream[0, place]))


def change(before: float, after: float) -> Change:
    return "stays" if abs(after - before) < STAYS else "rises" if after > before else "falls"


def favoured_by(model: Model, layers: list[Layer], head: Head, place: int) -> list[int]:
    """The tokens whose logits this head's output lifts most, by itself. None if it moves nothing."""
    moved, transformer = layers[head.layer].moved[0, head.index, place], model.transformer
    written = np.split(transformer.blocks[head.layer].write.weights, transformer.heads, axis=1)[head.index] @ moved
    if norm := transformer.final_norm:
        written = norm.centred(written) * norm.scale
    return likeliest(Linear(transformer.unembedding.weights)(written), 3) if moved.any() else []
