"""What is on the superposition lab's bench, for a reader's own code. docs/python.md lists the fields."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property

from relulab.nets.arrays import Array
from relulab.nets.autoencoder import Weights
from relulab.superposition import geometry
from relulab.superposition.controls import results
from relulab.superposition.controls.scene import Scene


@dataclass(frozen=True, eq=False)
class Bench:
    W: Array  # (hidden, feature)
    bias: Array  # (feature,)
    loss: float
    x: Array  # (feature,)
    hidden: Array  # (hidden,)
    output: Array  # (feature,)
    link: str
    _scene: Scene = field(repr=False)

    @cached_property
    def larger_W(self) -> Array:
        state = self._scene.state
        return geometry.rotated(results.larger(state.larger_setup).W, state.rotation)

    @cached_property
    def autoencoder(self) -> Weights:
        scene, state = self._scene, self._scene.state
        is_pair = state.topic == "pair" or (state.topic, state.steer) == ("steer", "pair")
        trained = scene.autoencoders(is_pair).result()
        return deepcopy(trained.weights.select(scene.start_shown(trained)))


def bench_of(scene: Scene, link: str) -> Bench:
    model = deepcopy(scene.model_at_step)  # the page goes on using its arrays
    hidden, _, output = scene.passed(model)
    return Bench(model.W, model.bias, model.loss, scene.state.x, hidden, output, link, scene)
