"""Choosing a circuit's edges.

The largest scores alone make a poor circuit, because each was estimated with all other edges in place. So the search
begins with too many, runs that circuit, and drops the quarter that matters least *in it*, again and again.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.language.circuits.batches import Batches
from relulab.language.circuits.evidence import faithfulness
from relulab.language.circuits.graph import Edges, Graph
from relulab.language.circuits.running import leads_and_slopes
from relulab.language.circuits.scoring import edge_scores, graph_of
from relulab.nets.parts import Array

# A circuit is faithful on the search's own pairs if both of these hold. Each is a share of the gap.
MOST_DISTANCE = 0.1  # of its faithfulness from 1
MOST_ERROR = 0.2  # a pair's own, on average

_STARTS = (800, 3200)  # the second only if no circuit within the first is faithful
_KEPT, _KEPT_FOR_THE_CURVE = 0.75, 0.6  # the share of edges that a round leaves
_LEANS = sorted(np.linspace(-0.8, 0.8, 17), key=abs)  # how far the choice may favour edges of one sign
_HOPELESS = 0.25  # so far from a faithfulness of 1, a smaller circuit will not be faithful
_CURVE_REACH = 8  # the curve goes down to a circuit so many times smaller than the chosen one


class Stage(NamedTuple):
    """One circuit on the way down, on the search's own pairs."""

    edges: Edges
    leads: Array  # (pair,)
    faithfulness: float
    error: float

    @property
    def is_faithful(self) -> bool:
        return abs(self.faithfulness - 1) <= MOST_DISTANCE and self.error <= MOST_ERROR


class Found(NamedTuple):
    scores: Array  # by the edges' numbers
    stages: list[Stage]  # the largest first
    chosen: Stage
    by_score_alone: Edges  # as many as were chosen


def _weakest_first(stage: Stage, slopes: Array, scores: Array, dropped: int) -> Edges:
    """`slopes` and `scores` are those of the stage's edges, as shares of the gap.

    An edge is worth the size of its slope in the circuit as it stands. Its score counts too, because a strong edge
    whose reader is saturated has hardly any slope. Many small losses of one sign would add up, so the choice leans
    towards the sign that leaves the faithfulness nearest to 1.
    """
    orders = [np.argsort(np.abs(slopes) + lean * slopes + np.abs(scores) / 3, kind="stable") for lean in _LEANS]
    misses = np.array([abs(stage.faithfulness - slopes[order[:dropped]].sum() - 1) for order in orders])
    return stage.edges[orders[np.argmax(misses <= misses.min() + 0.005)]]  # the least lean that does about as well


def _smaller(graph: Graph, ranked: Edges, scores: Array, stage: Stage, weakest_first: Edges, size: int) -> Edges:
    """`size` of the stage's edges, all connected."""
    # Dropping a strong edge that works against the answer would flatter the circuit, and hide a true part of it.
    strongest = ranked[: size // 10]
    weakest_first = weakest_first[~np.isin(weakest_first, strongest[scores[strongest] < 0])]
    edges = graph.shrunk(stage.edges, size, weakest_first)
    for weakest in weakest_first:  # only chains are left: take whole ones, and then make the number up
        if len(edges) <= size:
            break
        edges = graph.connected(edges[edges != weakest])
    if len(edges) < size:
        nodes = [0, graph.logits, *graph.sources(edges)]
        fits = np.isin(graph.sources(ranked), nodes) & np.isin(graph.targets(ranked), nodes) & ~np.isin(ranked, edges)
        edges = np.concatenate([edges, ranked[fits][: size - len(edges)]])
    return edges


def _chosen(stages: list[Stage], size: int | None) -> Stage:
    if size is not None:
        return next((stage for stage in stages if len(stage.edges) <= size), stages[-1])
    faithful = [stage for stage in stages if stage.is_faithful]
    return faithful[-1] if faithful else min(stages, key=lambda stage: stage.error)


def _way_down(
    batches: Batches, leads: tuple[Array, Array], scores: Array, start: int, size: int | None, with_curve: bool
) -> Steps[list[Stage]]:
    graph, (clean, corrupted) = graph_of(batches.model), leads
    gap, ranked, stages = clean.mean() - corrupted.mean(), _ranked(graph, scores), list[Stage]()
    edges, done = graph.first_connected(ranked, min(start, len(ranked))), 0.0
    first, last = len(edges) ** 0.5, 0 if with_curve or size is None else (size * _KEPT) ** 0.5
    while True:
        # The time that is left goes roughly with the root of the size.
        after = min(1, (first - (len(edges) * _KEPT) ** 0.5) / (first - last))
        own, slopes = yield from part(leads_and_slopes(batches, edges), done, done := after)
        stage = Stage(edges, own, faithfulness(own, clean, corrupted), np.abs(own - clean).mean() / gap)
        stages.append(stage)
        is_choosing = abs(stage.faithfulness - 1) <= _HOPELESS if size is None else len(edges) > size
        end = len(_chosen(stages, size).edges) / _CURVE_REACH if with_curve else np.inf
        if len(edges) == 1 or (not is_choosing and len(edges) <= end):
            return stages
        fewer = max(int(len(edges) * _KEPT), size or 1) if is_choosing else int(len(edges) * _KEPT_FOR_THE_CURVE)
        weakest_first = _weakest_first(stage, slopes / gap, scores[edges] / gap, len(edges) - fewer)
        edges = _smaller(graph, ranked, scores, stage, weakest_first, fewer)
        if not (len(edges) < len(stage.edges) and len(edges)):
            return stages


def _ranked(graph: Graph, scores: Array) -> Edges:
    return graph.all_edges[np.argsort(-np.abs(scores[graph.all_edges]), kind="stable")]


def search(batches: Batches, leads: tuple[Array, Array], size: int | None, with_curve: bool = True) -> Steps[Found]:
    """A circuit of `size` edges, or the smallest that is faithful. `leads` are the clean and the corrupted ones."""
    graph = graph_of(batches.model)
    scores = yield from part(edge_scores(batches), 0, 0.4)
    starts = _STARTS if size is None else (max(_STARTS[0], 4 * size),)
    for start, span in zip(starts, ((0.4, 1), (1, 1)), strict=False):
        stages = yield from part(_way_down(batches, leads, scores, start, size, with_curve), *span)
        if (chosen := _chosen(stages, size)).is_faithful or start >= len(graph.all_edges):
            break
    return Found(scores, stages, chosen, _ranked(graph, scores)[: len(chosen.edges)])
