"""The whole experiment: search on half of the pairs, and test what was found on the other half."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relulab.errors import ArchiveError
from relulab.kit.tasks import Steps, part, task
from relulab.language.behaviours import Behaviour, Texts
from relulab.language.circuits import inputs
from relulab.language.circuits.batches import Batches
from relulab.language.circuits.example import example_of
from relulab.language.circuits.graph import Edges, Graph
from relulab.language.circuits.inputs import Checked, Listed, Question
from relulab.language.circuits.record import (
    FORMAT_VERSION,
    Controls,
    Cut,
    Edge,
    Leads,
    ModelUsed,
    Record,
    Settings,
    Side,
    Size,
)
from relulab.language.circuits.running import all_but, leads_of
from relulab.language.circuits.scoring import graph_of
from relulab.language.circuits.search import Stage, search
from relulab.nets.models import Model
from relulab.nets.pairs import check_gap
from relulab.nets.parts import Array
from relulab.nets.transformer import Transformer
from relulab.version import VERSION

RANDOM_CIRCUITS = 10
_CURVE_SPACING = 1.5  # neighbouring sizes on the curve differ by this factor or more


class Studied(NamedTuple):
    record: Record
    chosen: Edges  # by this search, which the record also holds unless it was given others


def weight_count(model: Transformer) -> int:
    """As `architectures.Checked` counts them from a model's settings, before it is loaded."""
    mlps = [block.mlp for block in model.blocks if block.mlp]
    matrices = [each for block in model.blocks for each in (block.query, block.key, block.value, block.write)]
    matrices += [each for mlp in mlps for each in (mlp.read, mlp.write, mlp.gate) if each]
    if not np.may_share_memory(model.embedding, model.unembedding.weights):
        matrices.append(model.unembedding)
    return model.embedding.size + sum(each.weights.size for each in matrices)


def numbers_of(graph: Graph, edges: Sequence[Edge]) -> Edges:
    numbers = [graph.edge(edge.source, edge.target) for edge in edges]
    if None in numbers:
        odd = edges[numbers.index(None)]
        raise ArchiveError(f"The model has no edge {odd.source} → {odd.target}. The circuit belongs to another model.")
    return np.array(numbers)


def _saved(leads: Array) -> Leads:
    return tuple(round(lead, 4) for lead in leads.tolist())


def _side(pairs: Sequence[Checked], clean: Array, corrupted: Array, circuit: Array) -> Side:
    return Side(tuple(each.texts for each in pairs), _saved(clean), _saved(corrupted), _saved(circuit))


def _cuts(batches: Batches, leads: tuple[Array, Array], circuit: Edges, edges: Edges) -> Steps[list[Cut]]:
    clean, corrupted = (each.mean() for each in leads)
    cuts = []
    for at, edge in enumerate(edges[:, None]):
        both = leads_of(batches, [all_but(batches, edge), np.setdiff1d(circuit, edge)])
        in_model, in_circuit = (yield from part(both, at / len(edges), (at + 1) / len(edges))).mean(axis=1)
        cuts.append(Cut(*_saved(np.array([clean - in_model, (in_circuit - corrupted) / (clean - corrupted)]))))
    return cuts


def _for_the_curve(stages: list[Stage], size: int) -> list[Edges]:
    """Some of the circuits on the way down, well spaced on both sides of this size."""
    kept, sizes = [], [size]
    for stage in sorted(stages, key=lambda stage: abs(np.log(len(stage.edges) / size))):
        if all(max(len(stage.edges), each) >= _CURVE_SPACING * min(len(stage.edges), each) for each in sizes):
            kept.append(stage.edges)
            sizes.append(len(stage.edges))
    return kept


def _spans(costs: Mapping[str, int]) -> dict[str, tuple[float, float]]:
    """Where each piece of work starts and ends on the progress bar."""
    ends = np.cumsum([0, *costs.values()]) / sum(costs.values())
    return dict(zip(costs, pairwise(ends.tolist()), strict=True))


def study(model: Model, question: Question, settings: Settings, instead: Edges | None = None) -> Steps[Studied]:
    """With `instead`, those edges are tested in place of the ones that the search chooses."""
    graph = graph_of(model.transformer)
    costs = {"leads": 7, "search": 38, "cuts": 2 * settings.cuts, "held out": 7, "again": 29, "tests": 18, "example": 1}
    span = _spans(costs)
    batches = Batches(model.transformer, [each.pair for each in question.search])
    leads = yield from part(batches.leads(), *span["leads"])
    inputs.check_ability(model, *leads)
    found = yield from part(search(batches, leads, settings.edges), *span["search"])
    edges = found.chosen.edges if instead is None else instead
    edges = edges[np.argsort(-np.abs(found.scores[edges]), kind="stable")]
    own = found.chosen.leads
    if instead is not None:
        (own,) = yield from part(leads_of(batches, [edges]), span["cuts"][0], span["cuts"][0])
    search_side = _side(question.search, *leads, own)
    cuts = yield from part(_cuts(batches, leads, edges, edges[: settings.cuts]), *span["cuts"])

    batches = Batches(model.transformer, [each.pair for each in question.held_out])
    clean, corrupted = yield from part(batches.leads(), *span["held out"])
    if not clean.mean() > corrupted.mean():
        inputs.check_ability(model, clean, corrupted)
    check_gap(clean.mean(), corrupted.mean())
    # The circuit is settled by now, so the held-out pairs can also serve a second search, which tests its stability.
    again = yield from part(search(batches, (clean, corrupted), len(edges), with_curve=False), *span["again"])
    draw, curve, random = np.random.RandomState(settings.seed), _for_the_curve(found.stages, len(edges)), []
    for _ in range(RANDOM_CIRCUITS):
        random.append(graph.random_like(edges, draw))
        yield span["tests"][0]
    circuits = [edges, all_but(batches, edges), found.by_score_alone, *random, *curve]
    circuit, without, by_score, *others = yield from part(leads_of(batches, circuits), *span["tests"])
    sizes = zip([edges, *curve], [circuit, *others[len(random) :]], strict=True)
    controls = Controls(
        _saved(without),
        _saved(by_score),
        tuple(map(_saved, others[: len(random)])),
        tuple(sorted((Size(len(each), _saved(found)) for each, found in sizes), key=lambda size: size.edges)),
    )
    del batches

    shown = question.held_out[int(np.argmax(clean > 0))]  # the first on which the model is right
    record = Record(
        FORMAT_VERSION,
        VERSION,
        question.title,
        question.about,
        question.notes,
        ModelUsed(model.name, model.revision, graph.layers, graph.heads, graph.edge_count),
        settings,
        tuple(
            Edge(*graph.names(edge), round(float(found.scores[edge]), 5), edge in again.chosen.edges, cut)
            for edge, cut in zip(edges, [*cuts, *[None] * len(edges)], strict=False)
        ),
        search_side,
        _side(question.held_out, clean, corrupted, circuit),
        controls,
        (yield from part(example_of(model, shown, edges), *span["example"])),
    )
    return Studied(record, found.chosen.edges)


@task("Finding the circuit")
def find(model: Model, given: Behaviour | Listed, settings: Settings, count: int) -> Steps[Record]:
    inputs.check_settings(settings, count)
    inputs.check_size(model.name, graph_of(model.transformer), weight_count(model.transformer), settings.edges)
    question = yield from part(inputs.question_of(model, given, count, settings.seed), 0, 0.01)
    return (yield from part(study(model, question, settings), 0.01, 1)).record


def checked_again(model: Model, pairs: Sequence[Texts]) -> Steps[list[Checked]]:
    return inputs.checked(model, pairs, [f"Saved pair {number}" for number in range(1, len(pairs) + 1)])


@task("Cutting the edge")
def cut(model: Model, record: Record, edge: Edge) -> Steps[Cut]:
    graph = graph_of(model.transformer)
    pairs = yield from part(checked_again(model, record.search.pairs), 0, 0.05)
    batches = Batches(model.transformer, [each.pair for each in pairs])
    leads = np.array(record.search.clean), np.array(record.search.corrupted)
    return (yield from part(_cuts(batches, leads, numbers_of(graph, record.edges), numbers_of(graph, [edge]))))[0]
