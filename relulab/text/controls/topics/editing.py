"""Editing the bench's weights by hand."""

from dataclasses import replace

import numpy as np

from relulab.kit import controls, numbers, page
from relulab.text.analysis.editing import Place, hand_chosen_edits
from relulab.text.analysis.ranking import largest, leading_neurons
from relulab.text.controls.scene import Scene
from relulab.text.controls.state import WEIGHT, SmsState, WeightEdit
from relulab.text.controls.topics import bench
from relulab.text.views import intervention

BOX_PREFIX = "weight-"
_MOST_NEURONS, _MOST_WORDS = 3, 3
_EDIT = WeightEdit()


def with_typed(scene: Scene, box: str, text: str) -> SmsState:
    """Raises ValueError with what was wanted."""
    place, value = _EDIT.read(f"{box.removeprefix(BOX_PREFIX).replace('-', '.')}:{WEIGHT.read(text)!r}")
    edits = dict(scene.state.weights)
    if (
        place not in edits
        and place.is_in(scene.subject.network)
        and value == round(place.value_in(scene.subject.network), 3)
    ):
        return scene.state  # what the box showed, so the weight keeps all of its digits
    return replace(scene.state, weights=tuple(sorted((edits | {place: value}).items())))


def _box(scene: Scene, place: Place, label: str) -> str:
    value, is_edited = place.value_in(scene.subject.network), place in dict(scene.state.weights)
    name = BOX_PREFIX + _EDIT.name(place).replace(".", "-")
    return controls.box(
        name, label + (" ✎" if is_edited else ""), WEIGHT.write(value if is_edited else round(value, 3)), WEIGHT
    )


def _shown_words(scene: Scene) -> list[int]:
    vocabulary, counts = scene.subject.vocabulary, scene.counts[0]
    if len(vocabulary) <= _MOST_WORDS:
        return list(range(len(vocabulary)))
    chosen = [] if scene.state.word is None else [vocabulary.position[scene.state.word]]
    # By the unedited weights, so that a box stays where it is while its number changes.
    reach = np.abs(scene.trained(scene.seed).network.read).sum(axis=0) * (counts + 1e-6)
    return sorted(list(dict.fromkeys([*chosen, *largest(reach, _MOST_WORDS)]))[:_MOST_WORDS])


def editor(scene: Scene) -> str:
    state, subject, vocabulary = scene.state, scene.subject, scene.subject.vocabulary
    words = _shown_words(scene)
    neurons = sorted(
        list(dict.fromkeys([scene.neuron, *leading_neurons(scene.trained(scene.seed), _MOST_NEURONS)]))[:_MOST_NEURONS]
    )
    groups = []
    for neuron in neurons:
        boxes = [
            _box(scene, Place("read", (neuron, word)), numbers.shortened(vocabulary.name(word), 15)) for word in words
        ]
        boxes += [
            _box(scene, Place("hidden_bias", (neuron,)), "bias"),
            _box(scene, Place("write", (neuron,)), "writes"),
        ]
        groups.append(page.group(f"Neuron {neuron}", page.toolbar(*boxes)))

    shown_word = "" if state.word is None else vocabulary.name(vocabulary.position[state.word])
    pickers = [
        controls.number(state, "neuron", "Show neuron", scene.neuron) if subject.hidden > _MOST_NEURONS else "",
        controls.text(state, "word", "Show word", shown_word, "any counted word")
        if len(vocabulary) > _MOST_WORDS
        else "",
    ]
    by_hand = ",".join(map(_EDIT.write, hand_chosen_edits(subject.network)))
    buttons = page.toolbar(
        _box(scene, Place("output_bias"), "Output bias"),
        controls.setter("Hand-chosen weights", {"weights": by_hand}) if by_hand else "",
        controls.setter("Undo all edits", {"weights": None}) if state.weights else "",
    )
    unedited = scene.trained(scene.seed, state.epoch)
    metrics = {"unedited": unedited.metrics(subject.test), "yours": subject.metrics(subject.test)}
    table = page.named(
        "edited",
        intervention.metrics_table(subject, page.caption("Held out" if subject.has_held_out else "Training"), metrics),
    )
    left = page.stack(page.toolbar(*pickers) if any(pickers) else "", *groups, buttons, table)
    return page.columns(left, bench.network_panel(scene), widths=(1, 1.05))
