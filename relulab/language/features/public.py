"""The public names for features. docs/features.md describes them."""

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from relulab.errors import ArchiveError, SettingsError
from relulab.kit import numbers, page
from relulab.kit.files import user_path
from relulab.language.features import record, saelens
from relulab.language.features.dictionary import Dictionary
from relulab.language.features.study import Study, conduct, settings_for
from relulab.nets.parts import Array
from relulab.nets.public import LanguageModel, inner, with_progress
from relulab.nets.results import read_only


def _checked(name: str, values: ArrayLike, axis: str, size: int) -> Array:
    try:
        array = np.asarray(values, np.float32)
    except (TypeError, ValueError):
        raise TypeError(f"Pass the {name} as one array of numbers, of the shape (place, {axis}).") from None
    if array.shape[-1:] != (size,):
        raise SettingsError(f"The {name} must have the shape (place, {size}), and not {array.shape}.")
    return array


class Features:
    """A sparse autoencoder on a language model's stream. `train_features` and `load_features` make one."""

    def __init__(
        self, dictionary: Dictionary, layer: int | None, study: Study | None = None, model_folder: str | None = None
    ) -> None:
        self._dictionary, self._study, self._model_folder = dictionary, study, model_folder
        self.layer, self.latents, self.top_k = layer, dictionary.latents, dictionary.top_k
        self.directions = read_only(dictionary.directions)  # (latent, stream)
        # The evidence. An autoencoder from elsewhere brings none.
        self.recovered = study and study.trust.held_out.recovered
        self.recovered_on_prose = study and study.trust.prose.recovered
        self.dead = study and study.trust.dead_share
        self.found_again = study and study.trust.found_again_share

    def encode(self, stream: ArrayLike) -> Array:
        """(place, stream) → (place, latent). Most latents are zero."""
        return self._dictionary.encode(_checked("stream", stream, "stream", self.directions.shape[1]))

    def decode(self, latents: ArrayLike) -> Array:
        """(place, latent) → (place, stream)."""
        return self._dictionary.decode(_checked("latents", latents, "latent", self.latents))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Into a new or empty folder, whole or not at all. Other features that stand there move under `earlier/`."""
        if self._study is None:
            raise ArchiveError("Only features that relulab trained can be saved. Copy this autoencoder's own folder.")
        record.save(self._study, user_path(folder), self._model_folder)

    def _facts(self) -> list[tuple[str, str]]:
        shares = {name: getattr(self, name) for name in ("recovered", "recovered_on_prose", "dead", "found_again")}
        sizes = [(name, str(getattr(self, name))) for name in ("layer", "latents", "top_k")]
        return sizes + [(name, numbers.percent(share)) for name, share in shares.items() if share is not None]

    def __repr__(self) -> str:
        return f"Features({', '.join(map('='.join, self._facts()))})"

    def _repr_html_(self) -> str:
        return page.bare_table((name, page.escape(value)) for name, value in self._facts())


def train_features(
    model: LanguageModel,
    layer: int,
    texts: Iterable[str] | None = None,
    latents: int | None = None,
    top_k: int | None = None,
    seed: int = 0,
) -> Features:
    """Train a sparse autoencoder on the stream that enters a layer, and test it on texts that are held out.

    The stream at a token is rebuilt from the `top_k` strongest of many latents, each of which stands for a direction.
    The hope is that each is one feature. Without `texts`, the model writes its own. Of very many, a sample is taken.
    """
    network = inner(model)
    settings = settings_for(network, layer, latents, top_k, seed)
    if texts is not None and (isinstance(texts, str | bytes) or not isinstance(texts, Iterable)):
        raise TypeError(f"Pass a list of texts, and not a {type(texts).__name__}. For a file, pass its lines.")
    study = with_progress("Training features", conduct(network, settings, texts))
    return Features(study.dictionary, settings.layer, study, network.folder)


def load_features(folder: str | os.PathLike[str]) -> Features:
    """Features that relulab saved, whose hashes are checked, or a standard or top-k autoencoder that SAELens saved."""
    path = user_path(folder)
    if record.is_ours(path):
        study = record.read(path)
        return Features(study.dictionary, study.settings.layer, study, record.model_folder_of(path))
    try:
        config, weights = ((path / name).read_bytes() for name in (saelens.CONFIG_FILE, saelens.WEIGHTS_FILE))
    except OSError as error:
        raise ArchiveError(
            f"{error.filename} cannot be read ({error.strerror}). "
            f"Name a folder that holds {saelens.CONFIG_FILE} and {saelens.WEIGHTS_FILE}."
        ) from None
    return Features(*saelens.read(config, saelens.arrays_in(weights, saelens.WEIGHTS_FILE)))
