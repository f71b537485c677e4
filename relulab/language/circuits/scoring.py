"""An estimate of every edge's effect, from a few passes: edge attribution patching with integrated gradients (EAP-IG).

    score = (the writer's clean output − its corrupted output) · (the slope of the lead at the reader's input)

The slope is the mean over five embeddings on the way from the corrupted text to the clean one. See Hanna, Pezzelle and
Belinkov, "Have Faith in Faithfulness" (2024).

The score is linear in the slope. So the five slopes are added up first, and all edges then cost one product a layer.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.products import product
from relulab.kit.tasks import Steps, part
from relulab.language.circuits.batches import Batch, Batches, Block, Layer, Pass, side_by_side
from relulab.language.circuits.derivatives import attend_back, normalise_back, read, read_back, think_back, times
from relulab.language.circuits.graph import Graph
from relulab.nets.parts import Array
from relulab.nets.transformer import Transformer

STEPS = 5


def graph_of(model: Transformer) -> Graph:
    return Graph(len(model.blocks), model.heads, model.is_parallel)


def channels_of(model: Transformer, head: int, role: int = 0) -> slice:
    """A head's outputs in the matrix of the queries (role 0), the keys (1) or the values (2)."""
    own = head // model.group if role else head
    return slice(own * model.channels, (own + 1) * model.channels)


class _Slopes(NamedTuple):
    """One layer's, over the steps.

    A head's slope at its own copy of the stream is as wide as the stream, and a layer has dozens. But going back
    through the norm only scales it, and takes away a multiple of the standardised stream. So the narrow slope at the
    head's channels is added up, with those multiples, and widened once at the end.
    """

    narrow: Array  # (role, head, pair, place, channel), divided by the norm's spread
    multiples: Array  # (pair, place, role, head, step)
    units: Array  # (pair, place, step, stream)
    at_mlp: Array  # (pair, place, stream)

    @classmethod
    def empty(cls, batch: Batch, steps: int) -> "_Slopes":
        heads, (pairs, places, stream) = batch.model.heads, batch.clean_input.shape
        shapes = (
            (3, heads, pairs, places, batch.model.channels),
            (pairs, places, 3, heads, steps),
            (pairs, places, steps, stream),
            (pairs, places, stream),
        )
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    def add(self, step: int, block: Block, layer: Layer, at_channels: list[Array]) -> None:
        unit, factor = layer.standardised
        self.units[:, :, step] = unit
        shift = np.zeros_like(block.norm.scale) if block.norm.shift is None else block.norm.shift
        for role, (linear, vectors, slope) in enumerate(zip(block.reads, layer.projected, at_channels, strict=True)):
            heads, places, channels = slope.shape[1:]
            slope = slope * factor[:, None, -places:]
            self.narrow[role, :, :, -places:] += slope.swapaxes(0, 1)
            # (slope · weights) · unit = slope · (weights · unit), which is the head's vector less its constant part.
            constant = read(linear, shift).reshape(-1, 1, channels)
            along_unit = np.vecdot(slope, vectors - constant.repeat(heads // len(constant), axis=0))
            self.multiples[:, -places:, role, :, step] = along_unit.swapaxes(1, 2) / unit.shape[-1]

    def widened(self, model: Transformer, block: Block, role: int) -> Array:
        """(head, pair, place, stream). LayerNorm's mean is left in, because the writers' outputs lose theirs."""
        wide = (self.multiples[:, :, role] @ self.units).transpose(2, 0, 1, 3)
        slopes = np.empty(wide.shape, np.float32)
        for head, narrow in enumerate(self.narrow[role]):
            weights = block.reads[role].weights[channels_of(model, head, role)] * block.norm.scale
            np.subtract(times(narrow, weights), wide[head], out=slopes[head])
        return slopes


def _backward(batch: Batch, passed: Pass, step: int, slopes: list[_Slopes]) -> Steps[Array]:
    """Add one pass's slopes to each layer's. Returns the slope at the logits' input."""
    model = batch.model
    slope = at_logits = normalise_back(batch.final_norm, batch.leads(passed.stream)[1], batch.direction)
    for number in reversed(range(len(batch.blocks))):
        block, layer, places = batch.blocks[number], passed.layers[number], slope.shape[1]
        at_mlp = think_back(block.mlp, layer.neurons, slope)
        slopes[number].at_mlp[:, -places:] += at_mlp
        at_moved = read_back(block.write, slope if model.is_parallel else slope + at_mlp)
        at_moved = at_moved.reshape(len(slope), places, model.heads, -1).swapaxes(1, 2)
        at_channels = [
            batch.turned(each, role, backwards=True)
            for role, each in enumerate(attend_back(layer.attention, at_moved, batch.places))
        ]
        slopes[number].add(step, block, layer, at_channels)
        if number:  # nothing before the first layer reads the stream
            at_inputs = np.zeros_like(layer.stream)
            for role, (linear, each) in enumerate(zip(block.reads, at_channels, strict=True)):
                if role and model.group > 1:
                    each = each.reshape(len(each), -1, model.group, *each.shape[2:]).sum(axis=2)
                at_inputs[:, -each.shape[2] :] += read_back(linear, side_by_side(each))
            past_heads = slope + at_mlp
            slope = normalise_back(block.norm, layer.standardised, at_inputs)
            slope[:, -places:] += past_heads
        yield 1 - number / len(batch.blocks)
    return at_logits


def _differences(batch: Batch, graph: Graph) -> Steps[Array]:
    """(writer, pair, place, stream): each one's clean output less its corrupted one."""
    clean = yield from batch.clean()
    differences = np.zeros((graph.logits, *batch.clean_input.shape), np.float32)
    differences[0] = batch.clean_input - batch.corrupted_input
    for number, (block, corrupted) in enumerate(zip(batch.blocks, batch.corrupted.layers, strict=True)):
        moved, first = clean.moved[number] - corrupted.moved, graph.first_node(number)
        own = differences[first : first + graph.heads + 1, :, -moved.shape[2] :]
        for head in range(graph.heads):
            own[head] = times(moved[:, head], block.write.weights[:, channels_of(batch.model, head)].T)
        own[-1] = clean.from_mlp[number] - corrupted.from_mlp
        yield 1
    if batch.final_norm.shift is not None:
        differences -= differences.mean(axis=-1, keepdims=True)  # no reader behind a LayerNorm sees the mean
    return differences


def _summed_scores(batch: Batch, steps: int) -> Steps[Array]:
    """(reader, writer), added up over the batch's pairs and the steps."""
    graph, slopes = graph_of(batch.model), [_Slopes.empty(batch, steps) for _ in batch.blocks]
    at_logits, share = np.zeros_like(batch.direction), 0.9 / steps
    for step in range(steps):
        passed, middle = batch.corrupted, (step + 0.5) * share
        if step:
            between = batch.corrupted_input + step / steps * (batch.clean_input - batch.corrupted_input)
            passed = yield from part(batch.run(between), step * share, middle)
        at_logits += yield from part(_backward(batch, passed, step, slopes), middle, (step + 1) * share)
    del passed

    differences = yield from part(_differences(batch, graph), 0.9, 0.95)
    outputs, rows = differences.reshape(graph.logits, -1), []
    for number, (block, layer) in enumerate(zip(batch.blocks, slopes, strict=True)):
        first = graph.first_node(number)
        at_heads = np.concatenate([layer.widened(batch.model, block, role) for role in range(3)])
        rows.append(product(at_heads.reshape(len(at_heads), -1), outputs[:first].T))
        rows.append(np.vecdot(outputs[: graph.writers_before(first + graph.heads)], layer.at_mlp.ravel())[None])
        yield 0.95 + 0.05 * (number + 1) / graph.layers
    rows.append(np.vecdot(differences[:, :, -1:], at_logits).sum(axis=(1, 2))[None])
    return np.concatenate([np.pad(each, [(0, 0), (0, graph.logits - each.shape[1])]) for each in rows])


def edge_scores(batches: Batches, steps: int = STEPS) -> Steps[Array]:
    """By the edges' numbers: the mean over the pairs, in logits. It is 0 at a number that is no edge."""
    graph = graph_of(batches.model)
    total = np.zeros((len(graph.readers), graph.logits))

    def add(_pairs: list[int], scores: Array) -> None:
        total[...] += scores

    yield from batches.each(lambda batch: _summed_scores(batch, steps), add)
    return total.ravel() / (steps * len(batches.pairs))
