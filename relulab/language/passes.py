"""One text's pass through the model, with some neurons switched off or none."""

from typing import NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.kit.tasks import Steps, task
from relulab.nets.models import Model
from relulab.nets.parts import Array
from relulab.nets.transformer import At, Layer, Point, embed, layers_from, logits

Ids = tuple[int, ...]


class Neuron(NamedTuple):
    layer: int
    index: int  # type: ignore[assignment]

    def __str__(self) -> str:
        return f"{self.layer}.{self.index}"


def switching_off(neurons: tuple[Neuron, ...], place: int) -> At:
    def at(point: Point, layer: int, value: Array) -> Array:
        if point == "neurons" and (chosen := [each.index for each in neurons if each.layer == layer]):
            value = value.copy()
            value[:, place, chosen] = 0
        return value

    return at


class Passed(NamedTuple):
    streams: Array  # (layer + 1, place, stream): entering each layer, and then the final norm
    layers: list[Layer]


@task("Running the model")
def passed(model: Model, ids: Ids) -> Steps[Passed]:
    streams, layers = [embed(model.transformer, np.array([ids]))], []
    for layer in layers_from(model.transformer, 0, streams[0]):
        streams.append(layer.stream)
        layers.append(layer)
        yield len(layers) / len(model.transformer.blocks)
    return Passed(np.concatenate(streams), layers)


@stored
def next_logits(model: Model, ids: Ids, place: int) -> Array:
    """(token,)"""
    return logits(model.transformer, passed(model, ids).streams[-1, place])


@task("Running the model without those neurons")
def next_logits_without(model: Model, ids: Ids, place: int, off: tuple[Neuron, ...]) -> Steps[Array]:
    """(token,). They are off at this place alone, so earlier places and layers need not run again."""
    whole, first = passed(model, ids), min(neuron.layer for neuron in off)
    earlier = [(layer.keys[:, :, :place], layer.values[:, :, :place]) for layer in whole.layers]
    stream = whole.streams[None, first, place : place + 1]
    for layer in layers_from(model.transformer, first, stream, switching_off(off, 0), earlier):
        stream = layer.stream
        yield None
    return logits(model.transformer, stream[0, 0])
