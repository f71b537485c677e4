"""What follows from the state about features and probes."""

from dataclasses import dataclass
from functools import cached_property

from relulab.errors import DataError, ModelError, SettingsError
from relulab.kit import store
from relulab.kit.records import sha256
from relulab.kit.tasks import Steps, in_one_piece, task
from relulab.language.controls.scene import Scene
from relulab.language.features import firing, probes, reading, steering, supply
from relulab.language.features.samples import PLACES
from relulab.language.features.study import Study
from relulab.nets.parts import Array, likeliest

Ids = tuple[int, ...]

MOST_LINES = 20  # of each kind, in a test of a reading
_MOST_PROMPT_TOKENS = PLACES - steering.TOKENS


@dataclass(frozen=True)
class FeatureScene:
    scene: Scene
    study: Study

    @classmethod
    def of(cls, scene: Scene) -> "FeatureScene":
        if (study := supply.at_hand(scene.model)) is None:
            raise ModelError("This model's features have not been trained yet. Press “Train features” in the lab.")
        return cls(scene, study)

    def _ids(self, text: str, most: int = PLACES) -> Ids:
        return tuple(self.scene.model.ids(text, most)[0].tolist())

    def _latents(self, *texts: Ids) -> list[Array]:
        encode = self.scene.function("top_k_latents", reading.top_k_latents)
        return reading.latents_in(self.scene.model, self.study, texts, encode)

    @cached_property
    def search_ids(self) -> Ids:
        if len(ids := self._ids(self.scene.state.search)) < 2:
            raise SettingsError("Type a few words to search with, under “Cards”.")
        return ids

    @property
    def search_place(self) -> int:
        return min(self.scene.state.search_place or PLACES, len(self.search_ids) - 1)

    @property
    def found(self) -> Array:
        """(latent,) at the chosen token of the search."""
        return self._latents(self.search_ids)[0][self.search_place]

    @property
    def feature(self) -> int:
        chosen = self.scene.state.feature
        return likeliest(self.found, 1)[0] if chosen is None or chosen >= self.study.dictionary.latents else chosen

    def name_of(self, feature: int) -> str:
        return dict(self.scene.state.names).get(feature, "")

    @property
    def examples(self) -> firing.Examples:
        return firing.examples(self.scene.model, self.study.texts.training, self.study.units, self.feature)

    @property
    def peak(self) -> float:
        if not (peak := self.examples.peak):
            raise SettingsError(f"Feature {self.feature} is dead: it fires in none of the texts. Choose another.")
        return peak

    @property
    def neuron(self) -> int:
        """The neuron that is most like the feature."""
        study = self.study
        return firing.likest(self.scene.model, study.texts.training, study.units, self.feature, study.neurons)

    def tried(self, lines: str) -> tuple[list[Ids], list[Array]]:
        """Each line's tokens, and the feature at those, without the start token."""
        texts = [self._ids(line) for line in dict.fromkeys(map(str.strip, lines.split("\n"))) if line]
        if len(texts) > MOST_LINES:
            raise SettingsError(
                f"There are {len(texts)} texts of one kind, and the limit is {MOST_LINES}. Delete some."
            )
        texts = [text for text in texts if len(text) > 1]
        return [text[1:] for text in texts], [each[1:, self.feature] for each in self._latents(*texts)]

    @property
    def outcome(self) -> reading.Outcome:
        sides = (self.tried(lines)[1] for lines in (self.scene.state.should, self.scene.state.should_not))
        return reading.Outcome(*([float(values.max()) / self.peak for values in side] for side in sides))

    @property
    def prompt(self) -> Ids:
        return self._ids(self.scene.state.prompt, _MOST_PROMPT_TOKENS)

    @property
    def steered(self) -> steering.Steering:
        state = self.scene.state
        push = steering.Push(self.feature, state.amount * self.peak if state.steer == "add" else None)
        steer = self.scene.function("steered", steering.steered)
        return steering.steering(self.scene.model, self.study, self.prompt, state.seed, push, steer)


def _upload(fingerprint: str) -> store.Entry:
    return store.entry("labelled file", [fingerprint], store.Entry)


def keep_upload(name: str, content: bytes) -> str:
    """Returns what stands for the file in the link, which holds none of its texts."""
    fingerprint = sha256(name.encode(errors="replace") + content)[:16]
    store.fill(_upload(fingerprint), (name, content))
    return fingerprint


@task("Reading your file")
def _labelled(upload: tuple[str, bytes], text: str, label: str, positive: str) -> Steps[probes.Labelled]:
    def read(_: object) -> probes.Labelled:
        from relulab.reader.choices import Choices
        from relulab.reader.files import Upload
        from relulab.reader.reading import read_labelled

        found = read_labelled(Upload(*upload), Choices(text or None, label or None, (positive,) if positive else ()))
        return probes.sample_of(found.name, found.messages, found.class_names, found.notes)

    return (yield from in_one_piece(read))


@dataclass(frozen=True)
class ProbeScene:
    scene: Scene

    @property
    def data(self) -> probes.Labelled:
        state = self.scene.state
        if not state.probe_file:
            return probes.sms_corpus()
        if (upload := _upload(state.probe_file).value) is None:
            raise DataError(
                "The file of this link is not here, since a link does not carry its texts. Choose it again."
            )
        return _labelled(upload, state.probe_text.strip(), state.probe_label.strip(), state.probe_positive.strip())

    @property
    def layer(self) -> int:
        layers, chosen = len(self.scene.model.transformer.blocks), self.scene.state.probe_layer
        return layers // 2 if chosen is None else min(chosen, layers)

    @property
    def fitted(self) -> probes.Probes:
        return probes.probes(self.scene.model, self.data)

    @property
    def removal(self) -> probes.Removal:
        remove = self.scene.function("without_direction", probes.without_direction)
        return probes.removal(self.scene.model, self.data, self.layer, remove)
