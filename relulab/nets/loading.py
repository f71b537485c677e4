"""Opening a real model, from a folder, the Hugging Face Hub or the site. No code of a model's is ever run."""

import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from relulab.errors import ModelError
from relulab.kit import browser
from relulab.kit.files import user_path
from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, in_one_piece, part, task
from relulab.nets import tokens
from relulab.nets.architectures import Config, assembled, checked, is_buffer
from relulab.nets.fetching import (
    PYTHIA,
    PYTHIA_REVISION,
    Files,
    NotFetchedError,
    checked_config,
    files_of,
    hash_of,
    naming,
)
from relulab.nets.models import Model, Tokenizer
from relulab.nets.parts import Array

__all__ = [
    "MODEL_VARIABLE",
    "PYTHIA",
    "NotFetchedError",
    "StoredArrays",
    "at_hand",
    "checked_config",
    "chosen_name",
    "fetch",
    "files_of",
    "load",
    "opened",
]

MODEL_VARIABLE = "RELULAB_MODEL"  # the name or folder of a lab's real model
_ASKED_FOR = Path("/workspace/wants-the-model")  # in a browser's storage, once its reader has pressed the button


def chosen_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or PYTHIA


class StoredArrays(Mapping[str, Array]):
    """The weights in some safetensors files. Each is read when it is asked for, so only one is in memory twice."""

    def __init__(self, paths: Sequence[Path]) -> None:
        import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
        import safetensors

        self._paths: dict[str, Path] = {}
        for path in paths:
            try:
                names = [name for name in safetensors.safe_open(path, "numpy").keys() if not is_buffer(name)]  # noqa: SIM118
            except safetensors.SafetensorError as error:
                raise ModelError(f"{path.name} is damaged ({error}).") from None
            if twice := self._paths.keys() & names:
                raise ModelError(f"two of its files hold the array {min(twice)}.")
            self._paths |= dict.fromkeys(names, path)

    def __getitem__(self, name: str) -> Array:
        import safetensors

        # Opened anew for each array, or the file's pages would stay in memory beside their copies.
        file = safetensors.safe_open(self._paths[name], "numpy")
        if (kind := file.get_slice(name).get_dtype()) not in ("BF16", "F16", "F32", "F64"):
            raise ModelError(f"its array {name} holds numbers of the type {kind}. Use a copy that is not quantized.")
        return file.get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _model(
    name: str, revision: str, config: Config, arrays: Mapping[str, Array], tokenizer: Tokenizer, named: dict[str, int]
) -> Model:
    """`named` holds the tokenizer's special tokens, which count for more than those of config.json."""
    settings = checked(config)

    def numbers(role: str) -> list[int]:
        given = [named.get(role), *np.ravel(config.get(f"{role}_id", ())).tolist()]
        return [number for number in given if isinstance(number, int) and 0 <= number < settings.sizes.tokens]

    if not (starts := numbers("bos_token") + numbers("eos_token")):
        raise ModelError("it names no start token among its tokens. Set bos_token in its tokenizer_config.json.")
    ends = tuple(dict.fromkeys(numbers("eos_token")))
    return Model(name, assembled(settings, arrays), tokenizer, starts[0], settings.sizes.places, revision, ends)


def _revision(files: Files) -> str:
    """Saved circuits and features hold this, so the same files must give the same in every release."""
    if files.commit:
        return files.commit
    hashes = [hash_of(path) for path in (*files.tokenizer, *files.weights)]
    described = json.dumps([files.config, files.tokenizer_settings, hashes], sort_keys=True)
    return "sha256:" + hashlib.sha256(described.encode()).hexdigest()


def where_it_is(name: str, revision: str, folder: str | None) -> str:
    """The name or the folder by which to load the model of a saved circuit, or of saved features."""
    if revision.startswith("sha256:") and not (folder and Path(folder).is_dir()):
        raise ModelError(f"This was made with the model in the folder {name}. Say where that is now with --model.")
    return folder or name


def load(name: str, may_download: bool = True) -> Model:
    files = files_of(name, may_download)
    with naming(name):
        tokenizer, named = tokens.read(files.tokenizer, files.tokenizer_settings, files.config["vocab_size"])
        model = _model(name, _revision(files), files.config, StoredArrays(files.weights), tokenizer, named)
    folder = user_path(name).resolve()
    return model if files.commit else replace(model, name=folder.name, folder=str(folder))


def _from_the_site() -> Steps[Model]:
    """As site/language_model.py packs it."""
    config, content = json.loads(browser.fetch("model/config")), io.BytesIO()
    for number in range(config["pieces"]):
        yield number / (config["pieces"] + 1)
        content.write(browser.fetch(f"model/{number}"))
    content.seek(0)
    return _model(PYTHIA, PYTHIA_REVISION, config, np.load(content), tokens.from_the_site(), {})


@task("Fetching the model", is_kept=False)
def fetch(name: str) -> Steps[None]:
    """Only a button starts this."""
    if IN_BROWSER:
        yield from part(opened.on(name))
        browser.save(_ASKED_FOR, b"")
    else:
        yield from in_one_piece(lambda on_progress: files_of(name, True, on_progress))


@task("Opening the model")
def opened(name: str) -> Steps[Model]:
    if IN_BROWSER:
        return (yield from _from_the_site())
    return (yield from in_one_piece(lambda _: load(name, may_download=False)))


def at_hand(name: str) -> Model:
    """Raises NotFetchedError rather than fetch what the reader has never asked for."""
    work = opened.on(name)
    if IN_BROWSER:
        if not (work.is_over or (_ASKED_FOR.exists() and browser.has_file("model/config"))):
            raise NotFetchedError("The model has not been fetched yet.")
    elif not (work.is_over or work.is_elsewhere):
        files_of(name, may_download=False)
    return work.result()
