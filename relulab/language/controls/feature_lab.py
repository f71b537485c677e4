"""How the language lab answers about features and probes."""

from collections.abc import Sequence
from contextlib import suppress

from relulab.errors import ArchiveError, ModelError
from relulab.kit.frame import Topic, grouped
from relulab.kit.lab import Lab, Undoes
from relulab.kit.messages import Action
from relulab.kit.tasks import if_ready
from relulab.language.controls import feature_topics as topics
from relulab.language.controls.feature_keys import FeatureNames
from relulab.language.controls.feature_scene import keep_upload
from relulab.language.controls.state import LanguageState
from relulab.language.features import supply

TOPICS: list[Topic] = [
    *grouped(
        "Features",
        Topic(
            "features",
            "Cards",
            topics.cards,
            "Is a feature easier to read than a neuron?",
            "A sparse autoencoder rebuilds the stream at each token from a few of its <b>latents</b>. With luck, each "
            "is a <b>feature</b>: one thing that the model keeps track of.",
        ),
        Topic(
            "reading",
            "Test a reading",
            topics.try_a_reading,
            "Does the feature mean what you think?",
            "A card shows the texts that fire a feature, but not the similar ones that do not. So say what you think "
            "it stands for, and then try to prove yourself wrong.",
        ),
        Topic(
            "steer",
            "Steer",
            topics.steer,
            "Does the feature change what the model writes?",
            "To <b>steer</b> is to add a feature to the stream while the model writes. Any push changes a text, so a "
            "random one of the same size is the control.",
        ),
        Topic(
            "trust",
            "Can I trust it?",
            topics.trust,
            "Can I trust these features?",
            "Let the model run on the stream that the features rebuild. If they hold all that it uses, it predicts as "
            "well as before. If they hold nothing, it does no better than with the same mean stream at every token.",
        ),
    ),
    Topic(
        "probes",
        "Probes",
        topics.probe,
        "Does the model know spam when it sees it?",
        "A <b>probe</b> is a weighted sum that learns to read a label from the mean of a text's stream. It is a spam "
        "filter with the model's stream in place of word counts. Its score is <b>balanced accuracy</b>, the mean of "
        "the shares that it gets right in each class, so guessing scores 50%.",
    ),
]


def _as_a_key(state: LanguageState, control: str, text: str | None) -> tuple[str, str | None]:
    """The box for one feature's name changes the key that holds all names."""
    number = control.removeprefix(topics.NAME_CONTROL)
    if number == control or not number.isdecimal():
        return control, text
    names = dict(state.names) | {int(number): (text or "").replace(";", ",").strip()}
    return "names", FeatureNames().write(tuple(pair for pair in names.items() if pair[1]))


class FeatureLab(Lab[LanguageState]):
    undoes: Undoes = (
        (["search"], ["search_place"]),
        (["search", "search_place"], ["feature"]),
        (["probe_file"], ["probe_text", "probe_label", "probe_positive", "probe_removed"]),
    )

    def apply(self, state: LanguageState, changes: Sequence[tuple[str, str | None]]) -> LanguageState:
        return super().apply(state, [_as_a_key(state, *change) for change in changes])

    def settle(self, state: LanguageState, before: LanguageState | None) -> LanguageState:
        scene = self.scene(state)
        with suppress(ModelError, ArchiveError):  # the page says so, or offers to fetch the model
            model = if_ready(lambda: scene.model) if state.probe_layer or state.feature else None
            if model and (state.probe_layer or 0) > (last := len(model.transformer.blocks)):
                state = self.refuse(state, "probe_layer", f"This model's streams go from 0 to {last}.", before)
            study = if_ready(lambda: supply.at_hand(model)) if model and state.feature else None
            if study and (state.feature or 0) > (last := study.dictionary.latents - 1):
                why = f"There is no feature {state.feature}. The last is {last}."
                state = self.refuse(state, "feature", why, before)
        return super().settle(state, before)

    def act(self, action: Action, state: LanguageState) -> LanguageState:
        if action.name == "train-features":
            self.start(supply.usual_study.on(self.scene(state).model), action, state)
            return state
        if action.name == "probe-file":
            return self.apply(state, [("probe_file", keep_upload(action.value, action.content))])
        return super().act(action, state)
