"""Which of a circuit's edges to draw, and where their parts stand. Rows follow the model's layers, from the bottom."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.language.circuits.graph import part_named
from relulab.language.circuits.record import Edge
from relulab.nets.parts import Array

BOX_WIDTH, BOX_HEIGHT = 48, 28
PORTS = {"q": -14, "k": 0, "v": 14, "": 0}  # where an edge enters a box, from its middle

BARS = ("input", "logits")  # these span the whole picture, so that their edges can run straight up

_SWEEPS = 5
_HIDDEN_COST, _PULL_TO_MIDDLE = 160, 0.03  # against a cost of 1 for each unit by which an edge runs sideways


class Layout(NamedTuple):
    places: dict[str, tuple[float, float]]  # the middle of each part's box
    height: float


def node_of(edge: Edge) -> str:
    return part_named(edge.target).node


def strongest(edges: Sequence[Edge], count: int, also: Sequence[Edge] = ()) -> tuple[Edge, ...]:
    """The first `count`, with the strongest edges that join them to the input and to the logits."""
    best_into = {node_of(edge): edge for edge in reversed(edges)}
    best_out_of = {edge.source: edge for edge in reversed(edges)}
    shown = {*edges[:count], *also}
    while True:
        fed, read = set(map(node_of, shown)), {edge.source for edge in shown}
        more = [best_into[node] for node in read - fed if node in best_into]
        more += [best_out_of[node] for node in fed - read if node in best_out_of]
        if not more:
            return tuple(edge for edge in edges if edge in shown)
        shown.update(more)


def _rows(edges: Sequence[Edge], most: int) -> list[list[str]]:
    """A layer is one row, unless it is too full, or its MLP reads one of its heads."""
    parts = {part_named(name) for edge in edges for name in (edge.source, node_of(edge))}
    inner = sorted(
        (part for part in parts if part.layer >= 0), key=lambda part: (part.layer, len(part.node), part.node)
    )
    above_heads = {edge.target for edge in edges if part_named(edge.source).layer == part_named(edge.target).layer}
    rows = [["input"]]
    for _, members in groupby(inner, lambda part: (part.layer, part.node in above_heads)):
        names = [part.node for part in members]
        pieces = -(-len(names) // most)
        rows += [names[piece::pieces] for piece in range(pieces)]
    return [*rows, ["logits"]]


def _sideways(shares: Array) -> Array:
    """How far across an edge's curve has come at a share of its height. See `path` in `circuit_diagram.py`."""
    return shares * shares * (3 - 2 * shares)


@stored
def layout(edges: tuple[Edge, ...], width: int) -> Layout:
    """Each part in turn moves to where its edges are shortest, and the fewest strong edges pass behind a box."""
    slot = 28 if width < 500 else 34  # between two places for a box. Neighbours are at least two slots apart.
    slots = width / 2 + slot * np.arange(-(reach := (width - BOX_WIDTH - 4) // (2 * slot)), reach + 1)
    rows = _rows(edges, reach + 1)
    step = float(np.clip(480 / (len(rows) - 1), 46, 76))
    names = [name for row in rows for name in row]
    x = np.array([slots[reach + 2 * at - (len(row) - 1)] for row in rows for at in range(len(row))])
    y = np.array([step * (len(rows) - 1 - number) + BOX_HEIGHT / 2 + 2 for number, row in enumerate(rows) for _ in row])

    starts, ends = np.array([[names.index(edge.source), names.index(node_of(edge))] for edge in edges]).T
    weights = np.sqrt(np.abs([edge.score for edge in edges]) / (max(abs(edge.score) for edge in edges) or 1))
    passes = (y[ends, None] < y) & (y < y[starts, None])  # (edge, part): it crosses that part's row
    rise = np.maximum(y[starts] - y[ends] - BOX_HEIGHT, 1)[:, None]
    entering, leaving = (_sideways((y[starts, None] - y - drop) / rise) for drop in (BOX_HEIGHT, 0))
    across, sweep = (entering + leaving) / 2, (leaving - entering) / 2  # the stretch of its way that lies in the row
    starts, ends = np.where(starts == 0, ends, starts), np.where(ends == len(names) - 1, starts, ends)  # at a bar

    def hidden(tried: Array, some: Array, parts: Array) -> Array:
        """(slot,) the weight of these edges that pass behind these parts, for each (slot, part) arrangement."""
        left, right = tried[:, starts[some], None], tried[:, ends[some], None]
        apart = np.abs(left + (right - left) * across[some][:, parts] - tried[:, None, parts])
        apart -= np.abs(right - left) * sweep[some][:, parts]
        return ((apart < BOX_WIDTH / 2 + 8) & passes[some][:, parts]).sum(axis=2) @ weights[some]

    everything = np.arange(len(names))
    for _ in range(_SWEEPS):
        for part in reversed(everything[1:-1]):
            tried = np.where(everything == part, slots[:, None], x)
            own = (starts == part) | (ends == part)
            cost = np.abs(tried[:, starts[own]] - tried[:, ends[own]]) ** 2 / 700 @ weights[own]
            cost += _HIDDEN_COST * (hidden(tried, own, everything) + hidden(tried, ~own, np.array([part])))
            cost += _PULL_TO_MIDDLE * np.abs(slots - width / 2)
            neighbours = x[(y == y[part]) & (everything != part)]
            is_taken = (np.abs(slots[:, None] - neighbours) < 2 * slot - 1).any(axis=1)
            x[part] = slots[np.argmin(np.where(is_taken, np.inf, cost))]
    if len(set(inner := x[1:-1])) > 1:  # centre the picture, and let a small one use some of the spare width
        inner[:] = width / 2 + (inner - (inner.min() + inner.max()) / 2) * min(1.4, np.ptp(slots) / np.ptp(inner))
    places = {name: (float(x[at]), float(y[at])) for at, name in enumerate(names)}
    return Layout(places, float(y[0]) + BOX_HEIGHT / 2 + 2)
