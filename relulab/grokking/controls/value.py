"""What is on the grokking lab's bench, for a reader's own code. docs/grokking.md lists the fields."""

from dataclasses import dataclass, field

from relulab.grokking import waves
from relulab.grokking.controls.scene import Scene
from relulab.grokking.network import is_right
from relulab.grokking.sums import Indices
from relulab.nets.arrays import Array


@dataclass(frozen=True, eq=False)
class Bench:
    step: int
    training_accuracy: float
    held_out_accuracy: float
    link: str
    W: Array = field(repr=False)  # (neuron, number)
    V: Array = field(repr=False)  # (answer, neuron)
    training: Indices = field(repr=False)  # (pair, 2)
    held_out: Indices = field(repr=False)  # (pair, 2)
    spectra: Array = field(repr=False)  # (neuron, frequency), from frequency 1


def bench_of(scene: Scene, link: str) -> Bench:
    """The network that the topic shows: as it was trained, after the cut, or built by hand."""
    sums, topic = scene.sums, scene.state.topic
    if topic == "hand":
        step, weights = 0, scene.built
    else:
        step, weights = scene.step, scene.cut_weights[scene.cut] if topic == "test" else scene.moment.weights
    right, parts = is_right(weights, sums), (~sums.is_held_out, sums.is_held_out)
    training, held_out = (float(right[part].mean()) for part in parts)
    W, V = (layer.astype(float) for layer in weights)  # copies, because the page goes on using its own
    return Bench(step, training, held_out, link, W, V, sums.pairs[parts[0]], sums.pairs[parts[1]], waves.spectra(W))
