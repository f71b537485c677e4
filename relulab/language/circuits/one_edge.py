"""One edge's score on one pair, with the three arrays that it is made of."""

from typing import NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, part, task
from relulab.language.behaviours import Texts
from relulab.language.circuits.batches import Batch
from relulab.language.circuits.derivatives import times
from relulab.language.circuits.graph import INPUT
from relulab.language.circuits.record import Edge
from relulab.language.circuits.running import Run
from relulab.language.circuits.scoring import STEPS, channels_of, graph_of
from relulab.language.circuits.study import numbers_of
from relulab.nets.models import Model
from relulab.nets.pairs import pair_of
from relulab.nets.parts import Array


def edge_score(clean_output: Array, corrupted_output: Array, gradient: Array) -> float:
    """Each is (place, stream). The outputs are the writer's, and the gradient is the lead's at the reader's input."""
    return float(np.sum((clean_output - corrupted_output) * gradient))


class Ingredients(NamedTuple):
    """At the last places, where the two texts differ and the reader matters."""

    clean_output: Array
    corrupted_output: Array
    gradient: Array


@task("Following the edge")
def ingredients(model: Model, texts: Texts, edge: Edge) -> Steps[Ingredients]:
    graph = graph_of(model.transformer)
    reader, writer = divmod(int(numbers_of(graph, [edge])[0]), graph.logits)
    batch = yield from part(Batch.of(model.transformer, [pair_of(model, *texts)]), 0, 0.1)
    clean, slopes = (yield from part(batch.clean(), 0.1, 0.2)), []
    for step in range(STEPS):
        run = Run(batch, graph.all_edges, goes_back=True, watched=graph.readers[reader])
        run.changes[INPUT] *= step / STEPS
        start, middle, end = (0.2 + 0.8 * (step + share) / STEPS for share in (0, 0.5, 1))
        yield from part(run.forward(), start, middle)
        yield from part(run.backward(), middle, end)
        slopes.append(run.watched_slope[0])

    layer, head = graph.place_of(writer)
    if writer == INPUT:
        outputs = [batch.clean_input, batch.corrupted_input]
    elif graph.is_mlp(writer):
        outputs = [clean.from_mlp[layer], batch.corrupted.layers[layer].from_mlp]
    else:
        write = batch.blocks[layer].write.weights[:, channels_of(model.transformer, head)].T
        outputs = [times(moved[:, head], write) for moved in (clean.moved[layer], batch.corrupted.layers[layer].moved)]
    places = len(slopes[0])
    clean_output, corrupted_output = (each[0, -places:].astype(float) for each in outputs)
    return Ingredients(clean_output, corrupted_output, np.mean(slopes, axis=0, dtype=float))
