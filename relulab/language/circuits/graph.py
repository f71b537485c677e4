"""A transformer as a graph, and a circuit as a set of its edges.

The embedding, each head and each MLP *writes* to the stream. Each head's query, key and value, each MLP and the logits
*read* it. An edge joins a writer to a later reader. Its number is its place in a (reader, writer) table.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Edges = NDArray[np.integer[Any]]  # (edge,) their numbers
ROLES = ("q", "k", "v")
INPUT = 0  # the node of the embedding


class Part(NamedTuple):
    """What a source's or a target's name says."""

    node: str  # "8.6" for "8.6 q"
    kind: str  # "input", "head", "mlp" or "logits"
    layer: int  # −1 for the input and the logits
    role: str  # "q", "k" or "v" for a head's reader, and otherwise empty


def part_named(name: str) -> Part:
    if head := re.fullmatch(r"((\d+)\.\d+) ?([qkv]?)", name):
        return Part(head[1], "head", int(head[2]), head[3])
    return Part(name, "mlp", int(name[4:]), "") if name.startswith("mlp ") else Part(name, name, -1, "")


@dataclass(frozen=True)
class Graph:
    """Nodes are numbered in the order in which they run: the input, each layer's heads and its MLP, and the logits."""

    layers: int
    heads: int
    is_parallel: bool  # an MLP cannot read the heads of its own layer

    @property
    def logits(self) -> int:
        """The last node. Its number is also the count of writers."""
        return 1 + self.layers * (self.heads + 1)

    def first_node(self, layer: int) -> int:
        return 1 + layer * (self.heads + 1)

    def place_of(self, node: int) -> tuple[int, int]:
        """A head's layer and index. An MLP has the index after its layer's last head."""
        return divmod(node - 1, self.heads + 1)

    def is_mlp(self, node: int) -> bool:
        return INPUT < node < self.logits and self.place_of(node)[1] == self.heads

    @cached_property
    def node_names(self) -> list[str]:
        within = [
            name
            for layer in range(self.layers)
            for name in (*(f"{layer}.{head}" for head in range(self.heads)), f"mlp {layer}")
        ]
        return ["input", *within, "logits"]

    @cached_property
    def readers(self) -> list[tuple[int, str]]:
        """Each one's node and role. In a layer, the queries come first, then the keys, the values and the MLP."""
        found = []
        for first in map(self.first_node, range(self.layers)):
            found += [(first + head, role) for role in ROLES for head in range(self.heads)]
            found.append((first + self.heads, ""))
        return [*found, (self.logits, "")]

    @cached_property
    def _node_of_reader(self) -> Edges:
        return np.array([node for node, _ in self.readers])

    def writers_before(self, node: int) -> int:
        """How many it can read. They are the nodes below this number."""
        if node == self.logits or (self.is_mlp(node) and not self.is_parallel):
            return node
        return self.first_node(self.place_of(node)[0])

    @property
    def edge_count(self) -> int:
        return sum(self.writers_before(node) for node, _ in self.readers)

    @cached_property
    def all_edges(self) -> Edges:
        seen = np.array([self.writers_before(node) for node, _ in self.readers])
        return np.flatnonzero(np.arange(self.logits) < seen[:, None])

    def sources(self, edges: Edges) -> Edges:
        return edges % self.logits

    def targets(self, edges: Edges) -> Edges:
        """The nodes, whichever of their readers an edge goes to."""
        return self._node_of_reader[edges // self.logits]

    def names(self, edge: int) -> tuple[str, str]:
        reader, writer = divmod(int(edge), self.logits)
        node, role = self.readers[reader]
        return self.node_names[writer], f"{self.node_names[node]} {role}".strip()

    @cached_property
    def _reader_named(self) -> dict[str, int]:
        return {self.names(reader * self.logits)[1]: reader for reader in range(len(self.readers))}

    def edge(self, source: str, target: str) -> int | None:
        """None if the model has no such edge."""
        if source not in self.node_names or target not in self._reader_named:
            return None
        reader, writer = self._reader_named[target], self.node_names.index(source)
        return reader * self.logits + writer if writer < self.writers_before(self.readers[reader][0]) else None

    def connected(self, edges: Edges) -> Edges:
        """Those that lie on a path from the input to the logits, in their order. The others can change nothing."""
        sources, targets = self.sources(edges), self.targets(edges)
        while True:
            is_fed, is_read = np.zeros((2, self.logits + 1), bool)
            is_fed[targets] = is_read[sources] = is_fed[INPUT] = is_read[self.logits] = True
            if (is_kept := is_fed[sources] & is_read[targets]).all():
                return edges
            edges, sources, targets = edges[is_kept], sources[is_kept], targets[is_kept]

    def first_connected(self, ranked: Edges, size: int) -> Edges:
        """The shortest beginning of a ranking that holds `size` connected edges, and of it only those."""
        low, high = size, len(ranked)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if len(self.connected(ranked[:middle])) >= size else (middle + 1, high)
        return self.connected(ranked[:high])

    def shrunk(self, edges: Edges, size: int, weakest_first: Edges) -> Edges:
        """Drop these edges in turn, each with whatever then leads nowhere, until `size` are left.

        An edge stays if its loss would leave fewer than that, or would cut off an edge that is not on the list.
        """
        is_protected = np.ones(len(self.readers) * self.logits, bool)
        is_protected[weakest_first] = False
        protected = is_protected[edges].sum()
        for edge in weakest_first:
            if len(edges) <= size:
                break
            rest = self.connected(edges[edges != edge])
            if len(rest) >= size and is_protected[rest].sum() == protected:
                edges = rest
        return edges

    def random_like(self, edges: Edges, draw: np.random.RandomState) -> Edges:
        """A control: as many edges among as many heads and MLPs, each on a path from the input to the logits."""
        inner = np.arange(1, self.logits)
        is_mlp, is_used = np.array([self.is_mlp(node) for node in inner.tolist()]), np.isin(inner, self.sources(edges))
        unused = np.concatenate([draw.permutation(inner[kind])[is_used[kind].sum() :] for kind in (is_mlp, ~is_mlp)])
        pool = draw.permutation(self.all_edges)
        pool = pool[~np.isin(self.sources(pool), unused) & ~np.isin(self.targets(pool), unused)]
        if len(self.connected(pool)) < len(edges):  # these parts have too few edges between them
            pool = draw.permutation(self.all_edges)
        enough = self.first_connected(pool, len(edges))
        return self.shrunk(enough, len(edges), enough[::-1])
