"""Running a circuit.

Each reader gets the corrupted text's stream, plus, for each of its edges in the circuit, the writer's *change*: what it
now gives, less what it gave on the corrupted text. So a part that no edge reaches need not run at all, and one that is
read only at the last place runs only there.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.language.circuits import derivatives
from relulab.language.circuits.batches import Batch, Batches
from relulab.language.circuits.derivatives import Attention, Neurons, Standardised, normalise, normalise_back, times
from relulab.language.circuits.graph import INPUT, ROLES, Edges
from relulab.language.circuits.scoring import channels_of, graph_of
from relulab.nets.parts import Array

Reader = tuple[int, str]  # a node and a role


class Run:
    """One circuit on one batch: `forward`, and then, if it was made to go back, `backward`."""

    def __init__(self, batch: Batch, edges: Edges, goes_back: bool = False, watched: Reader | None = None) -> None:
        self.batch, self.graph, self._goes_back = batch, graph_of(batch.model), goes_back
        self._writers: dict[Reader, list[int]] = defaultdict(list)
        self._places = {self.graph.logits: 1}  # for each node that runs: at how many of the last places
        for edge in np.sort(self.graph.connected(edges))[::-1].tolist():  # a node's readers come before the node
            reader, writer = divmod(edge, self.graph.logits)
            node, role = self.graph.readers[reader]
            self._writers[node, role].append(writer)
            needed = batch.places if role in ("k", "v") else self._places[node]
            self._places[writer] = max(self._places.get(writer, 1), needed)
        self._nodes = sorted(self._places.keys() - {INPUT, self.graph.logits})

        self.changes = {INPUT: batch.clean_input - batch.corrupted_input}  # (pair, place, stream) for each writer
        self.slopes: dict[int, Array] = {}  # of the lead, at each change
        self.switch_slopes: dict[tuple[Reader, int], float] = {}  # at each edge's switch, added up over the pairs
        self._watched, self.watched_slope = watched, np.empty(0)  # at that reader's input
        self._standardised: dict[Reader, Standardised] = {}
        self._attention: dict[int, Attention] = {}
        self._neurons: dict[int, Neurons] = {}
        self._inputs: dict[tuple[int, ...], tuple[Array, Standardised]] = {}  # of this layer's heads, by their edges

    def forward(self) -> Steps[Array]:
        """(pair,) leads."""
        layer_before = -1
        for done, node in enumerate(self._nodes):
            layer, head = self.graph.place_of(node)
            if layer != layer_before:
                self._inputs, layer_before = {}, layer
                yield done / len(self._nodes)
            self.changes[node] = self._mlp(node, layer) if head == self.graph.heads else self._head(node, layer, head)
        reader = self.graph.logits, ""
        leads, self._standardised[reader] = self.batch.leads(self._stream_for(reader, self.batch.corrupted.stream, 1))
        return leads

    def backward(self) -> Steps[None]:
        reader, batch = (self.graph.logits, ""), self.batch
        self._hand_back(reader, normalise_back(batch.final_norm, self._standardised[reader], batch.direction))
        for done, node in enumerate(reversed(self._nodes)):
            layer, head = self.graph.place_of(node)
            if head == self.graph.heads:
                mlp = batch.blocks[layer].mlp
                self._hand_back((node, ""), derivatives.think_back(mlp, self._neurons.pop(node), self.slopes[node]))
            else:
                self._head_back(node, layer, head)
            yield (done + 1) / len(self._nodes)

    def _stream_for(self, reader: Reader, corrupted: Array, places: int) -> Array:
        stream = corrupted[:, -places:].copy()
        for writer in self._writers.get(reader, ()):
            stream += self.changes[writer][:, -places:]
        return stream

    def _hand_back(self, reader: Reader, slope: Array) -> None:
        """`_stream_for`, backwards."""
        places = slope.shape[1]
        if reader == self._watched:
            self.watched_slope = slope
        for writer in self._writers.get(reader, ()):
            change = self.changes[writer]
            self.switch_slopes[reader, writer] = float(np.vecdot(slope, change[:, -places:]).sum())
            if writer not in self.slopes:
                self.slopes[writer] = np.zeros_like(change)
            self.slopes[writer][:, -places:] += slope

    def _mlp(self, node: int, layer: int) -> Array:
        corrupted, places = self.batch.corrupted.layers[layer], self._places[node]
        stream = self._stream_for((node, ""), corrupted.before_mlp, places)
        output, neurons = derivatives.think(self.batch.blocks[layer].mlp, stream)
        if self._goes_back:
            self._neurons[node] = neurons
        return output - corrupted.from_mlp[:, -places:]

    def _head(self, node: int, layer: int, head: int) -> Array:
        batch, places = self.batch, self._places[node]
        block, corrupted = batch.blocks[layer], batch.corrupted.layers[layer]
        vectors = [each[:, head] for each in corrupted.attention[:3]]  # a reader without edges keeps these
        vectors[0] = vectors[0][:, -places:]
        for role, name in enumerate(ROLES):
            if (reader := (node, name)) not in self._writers:
                continue
            wanted = batch.places if role else places
            if (edges := (wanted, *self._writers[reader])) not in self._inputs:
                self._inputs[edges] = normalise(block.norm, self._stream_for(reader, corrupted.stream, wanted))
            inputs, standardised = self._inputs[edges]
            ending = derivatives.read(block.reads[role], inputs, channels_of(batch.model, head, role))
            vectors[role] = np.concatenate([vectors[role][:, :-wanted], batch.turned(ending, role)], axis=1)
            if self._goes_back:
                self._standardised[reader] = standardised
        moved, attention = derivatives.attend(vectors[0], vectors[1], vectors[2], batch.mask(places))
        if self._goes_back:
            self._attention[node] = attention
        moved -= corrupted.moved[:, head, -places:]
        return times(moved, block.write.weights[:, channels_of(batch.model, head)].T)

    def _head_back(self, node: int, layer: int, head: int) -> None:
        batch, block = self.batch, self.batch.blocks[layer]
        at_moved = times(self.slopes[node], block.write.weights[:, channels_of(batch.model, head)])
        for role, slope in enumerate(derivatives.attend_back(self._attention.pop(node), at_moved, batch.places)):
            if (reader := (node, ROLES[role])) in self._writers:
                slope = batch.turned(slope, role, backwards=True)
                at_inputs = derivatives.read_back(block.reads[role], slope, channels_of(batch.model, head, role))
                self._hand_back(reader, normalise_back(block.norm, self._standardised.pop(reader), at_inputs))


def leads_of(batches: Batches, circuits: Sequence[Edges]) -> Steps[Array]:
    """(circuit, pair)."""

    def on_batch(batch: Batch) -> Steps[Array]:
        leads = np.zeros((len(batch.pairs), len(circuits)))
        for at, edges in enumerate(circuits):
            leads[:, at] = yield from part(Run(batch, edges).forward(), at / len(circuits), (at + 1) / len(circuits))
        return leads

    return (yield from batches.by_pair(on_batch, len(circuits))).T


def leads_and_slopes(batches: Batches, edges: Edges) -> Steps[tuple[Array, Array]]:
    """A circuit's (pair,) leads, and (edge,) slopes: how quickly the mean lead grows as each edge is turned up."""
    graph, leads, slopes = graph_of(batches.model), np.zeros(len(batches.pairs)), np.zeros(len(edges))
    switches = [(graph.readers[edge // graph.logits], edge % graph.logits) for edge in edges.tolist()]

    def on_batch(batch: Batch) -> Steps[tuple[Array, list[float]]]:
        run = Run(batch, edges, goes_back=True)
        own_leads = yield from part(run.forward(), 0, 0.5)
        yield from part(run.backward(), 0.5, 1)
        return own_leads, [run.switch_slopes.get(switch, 0.0) for switch in switches]

    def add(pairs: list[int], found: tuple[Array, list[float]]) -> None:
        leads[pairs] = found[0]
        slopes[...] += found[1]

    yield from batches.each(on_batch, add)
    return leads, slopes / len(leads)


def all_but(batches: Batches, edges: Edges) -> Edges:
    """The circuit in which only these edges are corrupted."""
    return np.setdiff1d(graph_of(batches.model).all_edges, edges)
