"""The confusion matrix, and the table of messages that its cells filter."""

import math
from collections.abc import Callable

import numpy as np

from relulab.kit import controls, numbers, page
from relulab.nets.sparse import Array
from relulab.text.analysis.examples import OUTCOMES, Outcome, has_outcome, matching, wrongness
from relulab.text.analysis.interventions import effect_on_split
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics.bench import split_picker
from relulab.text.views import errors, intervention, message

_PAGE_SIZE = 10


def _chosen(scene: Scene) -> tuple[Array, dict[str, Callable[[int], str]]]:
    """(message,) which to list, and any column that the choice adds."""
    state = scene.state
    chosen, more = _with_outcome(scene)
    if state.search.strip():
        chosen = chosen & matching(scene.run.subject, scene.split, state.search, state.whole_words)
    return chosen, more


def _with_outcome(scene: Scene) -> tuple[Array, dict[str, Callable[[int], str]]]:
    state, subject, split = scene.state, scene.subject, scene.split
    if state.outcome == "changed":
        effect = effect_on_split(subject, split, scene.intervention)
        changed = np.isin(np.arange(len(split)), [] if scene.is_guessing else effect.changed)
        return changed, {"after": lambda row: page.score(effect.scores_after[row])}
    if state.outcome == "wrong":
        return (subject.scores(split) > 0) != split.labels, {}
    listed = [has_outcome(subject, split, outcome) for outcome in OUTCOMES if state.outcome in ("all", outcome)]
    return np.any(listed, axis=0), {}


def _page_count(chosen: Array) -> int:
    return max(1, math.ceil(chosen.sum() / _PAGE_SIZE))


def last_page(scene: Scene) -> int:
    chosen, _ = _chosen(scene)
    return _page_count(chosen)


def _listing(scene: Scene) -> str:
    state, subject, split = scene.state, scene.subject, scene.split
    chosen, more = _chosen(scene)
    activations = subject.on_vectors(split).activations[split.vector_of, scene.neuron]
    if state.sort == "neuron":
        more[f"neuron {scene.neuron}"] = lambda row: numbers.fixed(activations[row])
    scores = subject.scores(split)
    first = {"worst": wrongness(subject, split), "highest": scores, "lowest": -scores, "neuron": activations}[
        state.sort
    ]
    rows = np.flatnonzero(chosen)[np.argsort(-first[chosen], kind="stable")]
    if not len(rows):
        return page.note(
            "No message fits." + (" Reveal your prediction first." if scene.is_guessing and "after" in more else "")
        )

    number, last = state.page, _page_count(chosen)
    shown = rows[(number - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
    pager = page.row(
        page.named("found", f"<b>{numbers.counted(len(rows), 'message')}</b>, page {number:,} of {last:,}"),
        controls.setter("Previous", {"page": max(1, number - 1)}) if last > 1 else "",
        controls.setter("Next", {"page": min(last, number + 1)}) if last > 1 else "",
    )
    return page.stack(pager, page.named("listed", errors.message_table(subject, split, shown, scene.quote, more)))


def messages(scene: Scene) -> str:
    state, subject = scene.state, scene.subject

    def cell(outcome: Outcome, content: str) -> str:
        is_chosen = state.outcome == outcome
        return controls.setter(content, {"outcome": None if is_chosen else outcome}, "cell", pressed=is_chosen)

    kinds = {"all": "all", "wrong": "every error"}
    kinds.update(errors.outcome_names(subject.class_names).items())
    if state.neurons or state.outcome == "changed":
        kinds["changed"] = "changed by the intervention"
    orders = {
        "worst": "worst errors first",
        "highest": "highest score",
        "lowest": "lowest score",
        "neuron": "by a neuron",
    }
    side = page.stack(
        errors.confusion_matrix(subject, scene.split, cell),
        page.toolbar(
            split_picker(scene),
            controls.select(state, "outcome", kinds),
            controls.select(state, "sort", orders),
            controls.number(state, "neuron", value=scene.neuron) if state.sort == "neuron" else "",
        ),
        page.toolbar(page.wide(controls.text(state, "search", is_live=True)), controls.checkbox(state, "whole_words")),
        controls.action("This model's records as CSV", "download", "records"),
        page.small(message.WITHHOLDING if scene.run.settings.data is None else ""),
    )
    is_changed = state.outcome == "changed" and state.neurons
    remark = page.note(f"With {intervention.describe(scene.intervention)}." if is_changed else "")
    return page.columns(side, page.stack(remark, _listing(scene)), widths=(1, 2.4))
