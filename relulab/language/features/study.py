"""From a model to tested features: the texts, two seeds' training, and the evidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from relulab.errors import ModelError
from relulab.kit import checks
from relulab.kit.tasks import Steps, part
from relulab.language.features import samples, training, trust
from relulab.language.features.dictionary import Dictionary
from relulab.language.features.firing import Units
from relulab.language.features.trust import Texts, Trust
from relulab.nets.models import Model
from relulab.nets.parts import Array

TOP_K = 32
MOST_LATENTS = 16_384
MOST_TOP_K = 256
_TRAINING_BATCHES = range(16)  # of the model's own writing
_HELD_OUT_BATCH = range(1000, 1001)
_MOST_EPOCHS, _FEWEST_STEPS = 20, 100  # a few texts are soon learned by heart


class Settings(NamedTuple):
    layer: int
    latents: int
    top_k: int
    seed: int

    @classmethod
    def checked(
        cls, layers: int, width: int, layer: int, latents: int | None = None, top_k: int | None = None, seed: int = 0
    ) -> Self:
        """For a model of so many layers, whose stream has this width."""
        layer = checks.whole_number("layer", layer, 0, layers)
        usual = min(4 * width, MOST_LATENTS)
        latents = checks.whole_number("latents", usual if latents is None else latents, 1, MOST_LATENTS)
        top_k = checks.whole_number(
            "top_k", min(TOP_K, latents) if top_k is None else top_k, 1, min(latents, MOST_TOP_K)
        )
        return cls(layer, latents, top_k, checks.whole_number("seed", seed, 0, checks.MAX_SEED))


def settings_for(
    model: Model, layer: int, latents: int | None = None, top_k: int | None = None, seed: int = 0
) -> Settings:
    transformer = model.transformer
    return Settings.checked(len(transformer.blocks), transformer.embedding.shape[1], layer, latents, top_k, seed)


@dataclass(frozen=True, eq=False)
class Study:
    """Features, with all that is needed to read them and to measure their evidence again."""

    model: str
    revision: str
    settings: Settings
    is_after_last_layer: bool
    is_own_writing: bool  # or else the texts are a user's
    texts: Texts
    dictionary: Dictionary
    other_directions: Array  # (latent, stream), from the next seed
    trust: Trust

    @property
    def units(self) -> Units:
        return Units(self.settings.layer, self.dictionary)

    @property
    def neurons(self) -> Units:
        """Those of the MLP that last wrote to this stream. No MLP comes before layer 0, so there it is the first."""
        return Units(max(self.settings.layer - 1, 0))

    @cached_property
    def cosines(self) -> Array:
        """(latent,): with the nearest direction of the other seed."""
        return trust.nearest_cosines(self.dictionary.directions, self.other_directions)

    def check_model(self, model: Model) -> None:
        if model.revision != self.revision:
            raise ModelError(
                f"These features belong to {self.model} at revision {self.revision[:19]}, and this is {model.name} at "
                f"{model.revision[:19]}. Use that model, or train them again."
            )


def _texts(model: Model, given: Iterable[str] | None) -> Steps[Texts]:
    if given is not None:
        return Texts(*(yield from samples.drawn_from(model, given)), samples.prose(model))
    written = yield from part(samples.own_writing(model, _TRAINING_BATCHES), 0, 0.9)
    fresh = yield from part(samples.own_writing(model, _HELD_OUT_BATCH), 0.9, 1)
    seen = set(map(tuple, written.texts))  # a short text can be written twice
    held_out = [text for text in fresh.texts if tuple(text) not in seen]
    if not held_out:
        raise ModelError(f"{model.name} writes the same few texts again and again. Give texts of your own.")
    return Texts(written, samples.Sample.of(held_out), samples.prose(model))


def conduct(model: Model, settings: Settings, given: Iterable[str] | None = None) -> Steps[Study]:
    layer, latents, top_k, seed = settings
    start = 0.5 if given is None else 0.02  # writing takes about half of the time

    def stretch(first: float, last: float) -> tuple[float, float]:
        return start + (1 - start) * first, start + (1 - start) * last

    texts = yield from part(_texts(model, given), 0, start)
    stream = yield from part(trust.stream_of(model, texts.training, layer), *stretch(0, 0.15))
    steps = min(training.STEPS, max(_FEWEST_STEPS, _MOST_EPOCHS * len(stream) // training.BATCH_SIZE))
    dictionary = yield from part(training.fit(stream, latents, top_k, seed, steps), *stretch(0.15, 0.5))
    other = yield from part(training.fit(stream, latents, top_k, seed + 1, steps), *stretch(0.5, 0.85))
    measuring = trust.measure(model, layer, texts, stream, dictionary, other.directions)
    found = yield from part(measuring, *stretch(0.85, 1))
    about = model.name, model.revision, settings, layer == len(model.transformer.blocks)
    return Study(*about, given is None, texts, dictionary, other.directions, found)
