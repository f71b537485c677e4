"""The diagram of a circuit and its evidence, each laid out with its controls."""

from collections.abc import Callable

from relulab.errors import ArchiveError, ModelError
from relulab.kit import controls, numbers, page
from relulab.kit.frame import when_ready
from relulab.language.circuits import one_edge
from relulab.language.circuits.evidence import faithfulness
from relulab.language.circuits.inputs import USUAL_PAIRS
from relulab.language.circuits.published import ROLE_OF
from relulab.language.circuits.record import Edge, Record
from relulab.language.controls import common
from relulab.language.controls.circuit_keys import Ends
from relulab.language.controls.circuit_scene import (
    chosen_edge,
    cut_of,
    model_for,
    record_of,
    saved_folder,
    search_of,
    source_of,
)
from relulab.language.controls.scene import Scene
from relulab.language.views import circuit_diagram, circuit_evidence, circuit_parts
from relulab.language.views.circuit_diagram import MOST_DRAWN, Choice
from relulab.language.views.circuit_layout import node_of
from relulab.language.views.circuit_words import arrow
from relulab.nets import views

_COUNTS = (5, 10, 15, 25, 40, 60, 100, 150, 200, 300)  # of edges to draw
_QUICK = 30  # a model with no more heads than this takes seconds, and needs no button to start its search
_LISTED = 8


def _sources(scene: Scene) -> str:
    names = {"saved": "The saved one"} if saved_folder() else {}
    names |= {"gpt2": "GPT-2: the indirect object", "live": f"Find one in {views.model_title(scene.name)}"}
    chips = (
        controls.setter(words, {"circuit": name}, "chip", name == source_of(scene)) for name, words in names.items()
    )
    return f'<div class="rl-chips" role="group" aria-label="Circuit">{"".join(chips)}</div>'


def _searching(scene: Scene, draw: Callable[[Record], str]) -> str:
    """A behaviour that is still being typed, or a large model, waits for the button."""
    work = search_of(scene)
    if work.so_far or (scene.state.behaviour != "own" and len(scene.model.transformer.all_heads) <= _QUICK):
        return draw(work.result())
    pairs = scene.behaviour.pairs(USUAL_PAIRS, scene.state.pair_seed)
    return page.panel(
        f"The search uses half of {numbers.counted(len(pairs), 'pair')} like this one. The rest test it.",
        circuit_parts.pair(pairs[0]),
        "Searching…" if work.buttons else controls.action("Find the circuit", "find-circuit", look="primary"),
    )


def _with_record(scene: Scene, draw: Callable[[Record], str]) -> str:
    def found() -> str:
        try:
            return _searching(scene, draw) if source_of(scene) == "live" else draw(record_of(scene))
        except (ArchiveError, ModelError) as error:
            return page.problem("This circuit cannot be shown.", str(error))

    def body() -> str:
        return when_ready(f"found-{scene.state.topic}", lambda: common.or_why_not(found))

    if source_of(scene) != "live":
        return page.stack(_sources(scene), body())
    settings = (
        controls.number(scene.state, "edges", placeholder="the fewest"),
        controls.number(scene.state, "pair_seed"),
    )
    choices = common.behaviour_picker(scene, *settings)
    return page.stack(_sources(scene), views.with_model(scene.name, lambda: page.stack(choices, body())))


def _choosing(chosen: Choice) -> dict[str, object]:
    return {"cut": Ends(chosen.source, chosen.target)} if isinstance(chosen, Edge) else {"part": chosen}


def _link_to(edge: Edge) -> str:
    return controls.setter(arrow(edge), _choosing(edge), "link")


def _on_the_example(scene: Scene, record: Record, edge: Edge) -> str:
    if not (model := model_for(scene, record)):
        return ""
    score = scene.function("edge_score", one_edge.edge_score)(*one_edge.ingredients(model, record.example.pair, edge))
    formula = "(the writer's clean output − its corrupted output) · the gradient at the reader"
    return page.small(f"On the example alone, the score is {formula} = <b>{numbers.signed(float(score))}</b>.")


def _cutting(scene: Scene, record: Record, edge: Edge) -> str:
    state = scene.state
    if state.predict and not state.guess:
        words = {
            "falls": "It falls",
            "stays": f"It stays within {circuit_parts.STAYS:.0%} of the gap",
            "rises": "It rises",
        }
        guesses = page.row(*(controls.setter(words[each], {"guess": each}) for each in words))
        return page.stack("With this one edge cut, what happens to the whole model's logit difference?", guesses)
    if not (cut := cut_of(scene, record, edge)):
        name = page.literal(record.model.name)
        return page.note(f"Its score is {page.signed(edge.score)}. To cut it, the lab needs {name}, which is not here.")
    mark = "Right." if circuit_parts.outcome(record, cut) == state.guess else f"You guessed that it {state.guess}."
    return page.stack(
        f"<b>{mark}</b>" if state.predict else "",
        circuit_parts.cut_result(record, edge, cut),
        when_ready("one-pair", lambda: _on_the_example(scene, record, edge)),
    )


def _one_edge(scene: Scene, record: Record, edge: Edge) -> str:
    return page.stack(
        page.heading(f"Cut {arrow(edge)}") + circuit_parts.what_it_carries(edge),
        when_ready("cutting", lambda: _cutting(scene, record, edge)),
    )


def _one_part(scene: Scene, record: Record, name: str) -> str:
    seen = next(each for each in record.example.parts if each.name == name)
    own = [edge for edge in record.edges if name in (edge.source, node_of(edge))]
    role = ROLE_OF.get(name) if source_of(scene) == "gpt2" else None
    return page.stack(
        circuit_parts.title_of(name)
        + (f"Wang et al., who found this circuit by hand, call it {role}." if role else ""),
        circuit_parts.part_seen(record, seen),
        circuit_parts.edge_table(own[:5], abs(record.edges[0].score), _link_to),
    )


def _beside(scene: Scene, record: Record, how_many: str) -> str:
    state, parts = scene.state, {each.name: each.name for each in record.example.parts}
    edges = {Ends(each.source, each.target): arrow(each) for each in record.edges[:MOST_DRAWN]}
    pickers = page.toolbar(
        controls.select(state, "part", {None: "none"} | parts),
        controls.select(state, "cut", {None: "none"} | edges),
        controls.checkbox(state, "predict"),
    )
    if edge := chosen_edge(scene, record):
        about = _one_edge(scene, record, edge)
    elif state.part in parts:
        about = _one_part(scene, record, state.part)
    else:
        missing = " → ".join(state.cut) if state.cut else state.part
        about = page.stack(
            page.note(f"This circuit does not hold {missing}.", warning=True) if missing else "",
            "Choose a head to see where it looks and what it writes. Choose an edge to cut it.",
            circuit_parts.edge_table(record.edges[:_LISTED], abs(record.edges[0].score), _link_to),
        )
    return page.stack(
        pickers, page.named("chosen", page.panel(about)), circuit_parts.pair(record.example.pair), how_many
    )


def _diagram(scene: Scene, record: Record) -> str:
    state, most = scene.state, min(len(record.edges), MOST_DRAWN)
    counts, count = [*(each for each in _COUNTS if each < most), most], min(state.strongest, most)
    chosen = chosen_edge(scene, record) or state.part
    if not any(chosen in (edge, edge.source) for edge in record.edges):
        chosen = None

    def click(on: Choice) -> str:
        if on is None:
            return controls.setting({"strongest": next((each for each in counts if each > count), most)})
        return controls.setting({"part": None, "cut": None} if on == chosen else _choosing(on))

    width = circuit_diagram.NARROW if scene.narrow else circuit_diagram.WIDE
    how_many = controls.slider(state, "strongest", counts, value=count)
    drawn = circuit_diagram.diagram(record, count, chosen, width, click)
    why = controls.setter("See the evidence", {"topic": "evidence"}, "link")
    return page.stack(
        circuit_evidence.verdict(record, why),
        circuit_evidence.notes(record),
        page.columns(drawn, _beside(scene, record, how_many), widths=(13, 8)),
    )


def _evidence(scene: Scene, record: Record) -> str:
    files = {"report": "Save the report", "edges": "Save the edges as CSV", "record": "Save the record as a zip"}
    return page.stack(
        circuit_evidence.verdict(record),
        circuit_evidence.evidence(record, scene.function("faithfulness", faithfulness)),
        page.row(*(controls.action(words, "save-circuit", name) for name, words in files.items())),
    )


def diagram(scene: Scene) -> str:
    return _with_record(scene, lambda record: _diagram(scene, record))


def evidence(scene: Scene) -> str:
    return _with_record(scene, lambda record: _evidence(scene, record))
