"""Figures for patching and circuits. Those of a circuit are about the one that the lab shows."""

from dataclasses import replace

import numpy as np

from relulab.errors import DataError, SettingsError
from relulab.kit.tasks import finish
from relulab.language import maps
from relulab.language.behaviours import SHIPPED
from relulab.language.circuits import inputs
from relulab.language.circuits.evidence import evidence_of, share_of_gap
from relulab.language.circuits.graph import part_named
from relulab.language.circuits.record import Cut, PartSeen
from relulab.language.circuits.scoring import graph_of
from relulab.language.controls.circuit_scene import chosen_edge, cut_of, record_of
from relulab.language.controls.scene import Scene
from relulab.language.controls.state import MOST_TOKENS
from relulab.nets.patching import Patched, PatchedPoint


def _patched(scene: Scene, point: PatchedPoint) -> Patched:
    rows = tuple(scene.behaviour.pairs(maps.TRIED))
    pairs = maps.pairs_like_the_first(scene.model, rows, scene.state.mean_of, MOST_TOKENS)
    return maps.patched(scene.model, pairs, point)


def clean_difference(scene: Scene) -> float:
    """The logit difference on the clean texts of the patching maps."""
    return _patched(scene, "residual").clean_lead


def corrupted_difference(scene: Scene) -> float:
    return _patched(scene, "residual").corrupted_lead


def head_effect(scene: Scene, head: str) -> float:
    """Of patching it."""
    layer, index = map(int, head.split("."))
    return float(_patched(scene, "heads").effects[layer, index])


def arrives_at(scene: Scene) -> int:
    """The first layer from whose stream on the last place holds half of the difference, or the number of layers."""
    arrives = maps.holding(_patched(scene, "residual")).arrives
    return len(scene.model.transformer.blocks) if arrives is None else arrives


def edges_into(scene: Scene, layer: int) -> int:
    """In the whole model."""
    graph = graph_of(scene.model.transformer)
    return sum(graph.writers_before(node) for node, _ in graph.readers[:-1] if graph.place_of(node)[0] == layer)


def usable_pairs(scene: Scene) -> int:
    """How many pairs of the behaviour a search would get. It is 0 if they cannot be used."""
    try:
        question = finish(inputs.question_of(scene.model, scene.behaviour, inputs.USUAL_PAIRS, scene.state.pair_seed))
    except (DataError, SettingsError):
        return 0
    return len(question.search) + len(question.held_out)


def is_new_behaviour(scene: Scene) -> bool:
    """It is the student's own, has 20 usable pairs or more, and has other templates than the shipped ones."""
    shipped = {template for each in SHIPPED.values() for template in each.templates}
    return usable_pairs(scene) >= 20 and not shipped.issuperset(scene.behaviour.templates)


def templates(scene: Scene) -> int:
    return len(set(scene.behaviour.templates))


def model_edges(scene: Scene) -> int:
    return record_of(scene).model.edges


def circuit_edges(scene: Scene) -> int:
    return len(record_of(scene).edges)


def circuit_verdict(scene: Scene) -> str:
    """One of holds, one of several, fails and unclear."""
    return evidence_of(record_of(scene)).verdict


def circuit_is(scene: Scene, what: str) -> str:
    """Yes, no or unclear, for "enough", "needed", "better than chance" or "stable"."""
    return evidence_of(record_of(scene)).answers[what]


def circuit_faithfulness(scene: Scene) -> float:
    return evidence_of(record_of(scene)).faithfulness.value


def best_random(scene: Scene) -> float:
    """The highest faithfulness of a random circuit."""
    return max(evidence_of(record_of(scene)).random)


def held_out_pairs(scene: Scene) -> int:
    return len(record_of(scene).held_out.pairs)


def held_out_clean(scene: Scene) -> float:
    """The mean logit difference."""
    return float(np.mean(record_of(scene).held_out.clean))


def held_out_corrupted(scene: Scene) -> float:
    return float(np.mean(record_of(scene).held_out.corrupted))


def seed_of_pairs(scene: Scene) -> int:
    return scene.state.pair_seed


def shared_with_seed(scene: Scene, seed: int, count: int) -> int:
    """How many of its `count` strongest edges are also in the circuit from that seed of the pairs."""
    other = record_of(replace(scene, state=replace(scene.state, pair_seed=seed)))
    return sum(other.edge(edge.source, edge.target) is not None for edge in record_of(scene).edges[:count])


def in_the_circuit(scene: Scene, part: str) -> bool:
    return any(edge.source == part for edge in record_of(scene).edges)


def strongest_writer(scene: Scene) -> str:
    """The head or MLP with the highest score into the logits."""
    edges = [edge for edge in record_of(scene).edges if edge.target == "logits" and edge.source != "input"]
    return max(edges, key=lambda edge: edge.score).source if edges else ""


def reads_through(scene: Scene, head: str) -> str:
    """Query, key or value: the one whose edges have the largest scores in all."""
    roles = {"query": "q", "key": "k", "value": "v"}
    edges = [edge for edge in record_of(scene).edges if part_named(edge.target).node == head]
    return max(roles, key=lambda role: sum(abs(edge.score) for edge in edges if edge.target[-1] == roles[role]))


def chosen_part(scene: Scene) -> str:
    return scene.state.part or ""


def _seen(scene: Scene, part: str) -> PartSeen | None:
    return next((seen for seen in record_of(scene).example.parts if seen.name == part), None)


def matters_at(scene: Scene, part: str) -> int:
    """The place in the example. It is −1 for a part that the circuit lacks."""
    return seen.place if (seen := _seen(scene, part)) else -1


def place_looked_at(scene: Scene, head: str, text: str = "clean") -> int:
    """From there, on the "clean" or the "corrupted" text. It is −1 for anything but a head of the circuit."""
    seen = _seen(scene, head)
    return int(np.argmax(seen.looks if text == "clean" else seen.looks_when_corrupted)) if seen and seen.looks else -1


def _cut(scene: Scene) -> Cut:
    record = record_of(scene)
    cut = cut_of(scene, record, edge) if (edge := chosen_edge(scene, record)) else None
    return cut or Cut(0.0, share_of_gap(record.search, record.search.circuit))


def cut_score(scene: Scene) -> float:
    """Of the edge that is cut, or 0."""
    return edge.score if (edge := chosen_edge(scene, record_of(scene))) else 0.0


def cut_effect(scene: Scene) -> float:
    return _cut(scene).effect


def faithfulness_after_cut(scene: Scene) -> float:
    """On the search's pairs."""
    return _cut(scene).faithfulness


def cut_is_from(scene: Scene, source: str) -> bool:
    return scene.state.cut is not None and scene.state.cut.source == source
