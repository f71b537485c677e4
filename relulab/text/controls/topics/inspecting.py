"""The topics that look into the bench's model and change nothing."""

from relulab.errors import RelulabError
from relulab.kit import controls, page
from relulab.kit.frame import when_ready
from relulab.text.analysis.probes import Property, probe
from relulab.text.analysis.ranking import leading_neurons
from relulab.text.controls.scene import Scene
from relulab.text.views import ceiling as ceiling_view
from relulab.text.views import linearity
from relulab.text.views import neurons as neurons_view
from relulab.text.views import probes as probes_view

_MOST_LISTED = 12
_PROPERTIES: dict[Property, str] = {
    "label": "its label",
    "word": "whether a word occurs",
    "length": "whether it is longer than the median",
    "digit": "whether it has a digit",
}


def neurons(scene: Scene) -> str:
    def button(neuron: int) -> str:
        return controls.setter(f"neuron {neuron}", {"neuron": neuron}, "link", pressed=neuron == scene.neuron)

    subject = scene.subject
    return page.stack(
        neurons_view.overview_table(subject, leading_neurons(subject, _MOST_LISTED), button),
        page.toolbar(controls.number(scene.state, "neuron", value=scene.neuron))
        if subject.hidden > _MOST_LISTED
        else "",
        neurons_view.card(subject, scene.neuron, scene.quote, tells_effects=not scene.state.predict),
    )


def ceiling(scene: Scene) -> str:
    return ceiling_view.section(scene.subject)


def linear(scene: Scene) -> str:
    return linearity.section(scene.subject, scene.quote)


def probes(scene: Scene) -> str:
    state, vocabulary = scene.state, scene.subject.vocabulary
    typed = vocabulary.written(0) if state.probe_word is None else state.probe_word
    box = controls.text(state, "probe_word", value=typed, is_live=True) if state.probe == "word" else ""
    result = when_ready("probe-result", lambda: _probed(scene, vocabulary.cutter.words(typed) if box else [""]))
    return page.stack(page.toolbar(controls.select(state, "probe", _PROPERTIES), box), result)


def _probed(scene: Scene, words: list[str]) -> str:
    try:
        if len(words) != 1:
            raise RelulabError("Type one word, as it would be counted in a message.")
        return probes_view.result(probe(scene.subject, scene.state.probe, words[0]))
    except RelulabError as error:
        return page.note(page.escape(str(error)), warning=True)
