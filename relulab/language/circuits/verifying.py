"""Checking a saved circuit by doing its experiment again.

Another processor rounds otherwise, and where two edges are nearly tied the search may then keep the other one. So the
saved edges are what is tested, and what follows from a search's choices gets some room.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from relulab.errors import ArchiveError, ModelError
from relulab.kit import records
from relulab.kit.numbers import counted, fixed, percent
from relulab.kit.tasks import Steps, part
from relulab.language.circuits import inputs, study
from relulab.language.circuits.evidence import evidence_of, share_of_gap
from relulab.language.circuits.record import EDGES_FILE, KIND, Record, as_csv, model_of, read
from relulab.language.circuits.scoring import graph_of
from relulab.nets import loading
from relulab.nets.models import Model
from relulab.nets.public import with_progress

_ROUNDING = 0.01  # in logits
_LEAST_SHARED = 0.9  # of the edges, between two runs of one search
_CURVE_ROOM = 0.05  # in faithfulness


def _differences(saved: Record, again: Record, is_same_search: bool) -> Iterator[str]:
    def differ(one: Any, other: Any, *, room: float = _ROUNDING) -> bool:
        return np.shape(one) != np.shape(other) or not np.allclose(one, other, rtol=0, atol=room)

    edges = [again.edge(edge.source, edge.target) or edge for edge in saved.edges]
    if differ([edge.score for edge in saved.edges], [edge.score for edge in edges], room=_ROUNDING / 5):
        yield "the edges' scores"
    if np.mean([one.found_again == other.found_again for one, other in zip(saved.edges, edges, strict=True)]) < (
        _LEAST_SHARED
    ):
        yield "the edges that a second search finds"
    cuts = ([(edge.cut.effect, edge.cut.faithfulness) for edge in each if edge.cut] for each in (saved.edges, edges))
    if differ(*cuts):
        yield "the effects of cutting edges"
    for name, one, other in (("search's", saved.search, again.search), ("held-out", saved.held_out, again.held_out)):
        if differ([one.clean, one.corrupted, one.circuit], [other.clean, other.corrupted, other.circuit]):
            yield f"the logit differences on the {name} pairs"
    if differ(*([each.controls.without, *each.controls.random] for each in (saved, again))):
        yield "the controls"
    curves = [
        {size.edges: share_of_gap(each.held_out, size.leads) for size in each.controls.sizes} for each in (saved, again)
    ]
    by_score = [[share_of_gap(each.held_out, each.controls.by_score_alone)] for each in (saved, again)]
    if differ(*by_score, room=_CURVE_ROOM) or any(
        abs(curves[0][size] - curves[1][size]) > _CURVE_ROOM for size in curves[0].keys() & curves[1] if is_same_search
    ):
        yield "the curve against size"
    looks = ([weight for seen in each.example.parts for weight in seen.looks] for each in (saved, again))
    if saved.example.clean != again.example.clean or differ(*looks):
        yield "the example"
    if (saved.model.layers, saved.model.heads, saved.model.edges) != (
        again.model.layers,
        again.model.heads,
        again.model.edges,
    ):
        yield "the model's size"


def verified(model: Model, saved: Record) -> Steps[str]:
    if model.revision != saved.model.revision:
        raise ModelError(
            f"The circuit was found in {saved.model.name} at revision {saved.model.revision[:19]}, and this is "
            f"{model.name} at {model.revision[:19]}. Give the same weights with --model."
        )
    graph = graph_of(model.transformer)
    inputs.check_settings(saved.settings, len(saved.search.pairs) + len(saved.held_out.pairs))
    inputs.check_size(model.name, graph, study.weight_count(model.transformer))
    search = yield from part(study.checked_again(model, saved.search.pairs), 0, 0)
    held_out = yield from part(study.checked_again(model, saved.held_out.pairs), 0, 0)
    seen = {text for each in search for text in each.pair[:2]}
    if any(text in seen for each in held_out for text in each.pair[:2]):
        raise ArchiveError("A held-out text is among the search's own. Find the circuit again.")
    edges, question = study.numbers_of(graph, saved.edges), inputs.Question("", "", (), search, held_out)
    again, chosen = yield from study.study(model, question, saved.settings, instead=edges)
    shared = 2 * len(np.intersect1d(edges, chosen)) / (len(edges) + len(chosen))
    found = [] if shared >= _LEAST_SHARED else [f"the search's choice, which shares {percent(shared, 0)} of the edges"]
    if found := found + list(_differences(saved, again, shared == 1)):
        raise ArchiveError(
            f"The saved circuit does not follow from its model and pairs. These differ: {'; '.join(found)}. "
            "Find the circuit again."
        )
    choice = "the same" if shared == 1 else f"{percent(shared, 0)} of the"
    return (
        f"Verified: the hashes match, and a new search chose {choice} {counted(len(edges), 'edge')}. Their scores, the "
        f"controls and the faithfulness of {fixed(evidence_of(saved).faithfulness.value)} follow from "
        f"{saved.model.name} and the {len(search) + len(held_out):,} saved pairs."
    )


def verify(folder: Path, model_name: str | None = None) -> str:
    """The sentence that says what was checked. `model_name` is for a model whose folder has moved."""
    saved = read(folder)
    if records.read_record(folder, KIND).get(EDGES_FILE) != as_csv(saved):
        raise ArchiveError(f"{EDGES_FILE} in {folder} does not list the circuit's edges. Find the circuit again.")
    return with_progress("Finding the circuit again", verified(loading.load(model_name or model_of(folder)), saved))
