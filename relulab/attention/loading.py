"""Getting a real model from a folder, from the Hugging Face Hub, or from the site. No code of a model's is ever run."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relulab.attention.architectures import Config, assembled, weight_count
from relulab.attention.models import Model, Tokenizer
from relulab.attention.parts import Array
from relulab.errors import ModelError
from relulab.kit import browser
from relulab.kit.files import user_path
from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import OnProgress, Steps, in_one_piece, task

PYTHIA = "EleutherAI/pythia-14m"
_PYTHIA_REVISION = "cf967c0a9a04383db6f7b1108d86b2962634b4ac"  # other weights once stood under the same name
_PYTHIA_SHA256 = "116a02532db461f91386a5b20f942ff2c8d4de7341e21b55caafc3d7b25f49a1"
MODEL_VARIABLE = "RELULAB_MODEL"  # the name or folder of the lab's real model
_WEIGHTS, _LIST_OF_SHARDS = "model.safetensors", "model.safetensors.index.json"
_MASKS = (".attn.bias", ".attention.bias", ".masked_bias")  # older files hold the causal mask as if it were a weight


class NotFetchedError(ModelError):
    """The model is not on this machine, and nobody has asked for it yet, or there is no connection."""


class Files(NamedTuple):
    config: Config
    tokenizer: list[Path]  # tokenizer.json, or an older model's vocab.json and merges.txt
    weights: list[Path]


def _find(name: str, file: str, may_download: bool, on_progress: OnProgress = lambda _: None) -> Path | None:
    """None if the model has no such file."""
    if (folder := user_path(name)).is_dir():
        return folder / file if (folder / file).is_file() else None
    import huggingface_hub as hub
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    revision = _PYTHIA_REVISION if name.lower() == PYTHIA.lower() else None
    try:
        if (cached := hub.try_to_load_from_cache(name, file, revision=revision)) is not None:
            return Path(cached) if isinstance(cached, str) else None
        if not may_download:
            raise NotFetchedError("it has not been fetched yet. Call relulab.load_language_model once.")
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision))  # fails at once if offline
        return Path(hub.hf_hub_download(name, file, revision=revision, tqdm_class=_progress_bar(hub, on_progress)))
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise ModelError("it is no folder, and no open model on the Hugging Face Hub. Check its spelling.") from None
    except (OSError, httpx.HTTPError) as error:
        raise NotFetchedError(
            f"its {file} could not be fetched from the Hugging Face Hub ({type(error).__name__}). "
            "Check the connection and the name, or give the folder of a copy."
        ) from None


def _progress_bar(hub: Any, on_progress: OnProgress) -> Any:
    class Reporting(hub.utils.tqdm):  # type: ignore[misc]
        received = 0

        def update(self, n: int = 1) -> None:
            self.received += n
            on_progress(min(1, self.received / max(self.total or 0, 10_000_000)))  # small files hardly move it
            super().update(n)

    return Reporting


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise type(error)(f"The model {name} cannot be used: {error}") from None
    except (KeyError, ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
        problem = f"they lack {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"The model {name} cannot be used: its files do not fit together ({problem}).") from error


def checked_config(name: str, may_download: bool) -> Config:
    """Quick, since it reads one small file."""
    import psutil

    with _naming(name):
        if (path := _find(name, "config.json", may_download)) is None:
            raise ModelError("it has no config.json.")
        config = json.loads(path.read_bytes())
        needed, free = 6 * weight_count(config), psutil.virtual_memory().available  # 4 bytes each, and room to work
        if needed > free:
            raise ModelError(f"it needs about {needed / 1e9:.1f} GB of memory, and only {free / 1e9:.1f} GB are free.")
    return config


def files_of(name: str, may_download: bool, on_progress: OnProgress = lambda _: None) -> Files:
    def found(*files: str) -> list[Path]:
        paths = [path for file in files if (path := _find(name, file, may_download, on_progress))]
        return paths if len(paths) == len(files) else []

    config = checked_config(name, may_download)
    with _naming(name):
        if not (tokenizer := found("tokenizer.json") or found("vocab.json", "merges.txt")):
            raise ModelError("it has no tokenizer.json. Save its tokenizer beside it.")
        if not (weights := found(_WEIGHTS)) and (lists := found(_LIST_OF_SHARDS)):
            shards = json.loads(lists[0].read_bytes())["weight_map"].values()
            weights = found(*sorted({Path(file).name for file in shards}))
        if not weights:
            raise ModelError(f"it has no {_WEIGHTS}. Other forms of weights can hold code, and are not read.")
        if name.lower() == PYTHIA.lower() and hashlib.sha256(weights[0].read_bytes()).hexdigest() != _PYTHIA_SHA256:
            raise ModelError(f"{weights[0]} has the wrong hash. Delete it, and fetch the model again.")
    return Files(config, tokenizer, weights)


def arrays_in(path: Path) -> dict[str, Array]:
    import safetensors

    try:
        with safetensors.safe_open(path, "numpy") as file:
            slices = {name: file.get_slice(name) for name in file.keys() if not name.endswith(_MASKS)}  # noqa: SIM118
            # The largest first, since each is in memory twice for a moment.
            names = sorted(slices, key=lambda name: -np.prod(slices[name].get_shape()))
            kinds = {name: slices[name].get_dtype() for name in names}
        if "BF16" not in kinds.values():
            # Opened anew for each array, or the file's pages would stay in memory beside their copies.
            return {name: safetensors.safe_open(path, "numpy").get_tensor(name) for name in kinds}
        raw = {name: each for name, each in safetensors.deserialize(path.read_bytes()) if name in kinds}
    except safetensors.SafetensorError as error:
        raise ModelError(f"{path.name} is damaged ({error}).") from None
    return {name: _widened(each["data"], each["dtype"]).reshape(each["shape"]) for name, each in raw.items()}


def _widened(content: bytes, kind: str) -> Array:
    """NumPy has no type for BF16, but each such number is the upper half of a 32-bit float."""
    if kind == "BF16":
        return (np.frombuffer(content, "<u2").astype("<u4") << 16).view("<f4")
    return np.frombuffer(content, {"F16": "<f2", "F32": "<f4"}[kind])


def _tokenizer(paths: list[Path], token_count: int) -> Tokenizer:
    import tokenizers

    try:
        read = tokenizers.Tokenizer.from_file if len(paths) == 1 else tokenizers.ByteLevelBPETokenizer
        cutter = read(*map(str, paths))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"{paths[0].name} is damaged ({error}).") from None
    cutter.no_truncation()
    cutter.no_padding()

    def encode(text: str) -> list[int]:
        if max(ids := cutter.encode(text, add_special_tokens=False).ids, default=0) >= token_count:
            raise ModelError("The model's tokenizer gives a token that its weights lack. They do not belong together.")
        return ids

    return Tokenizer(encode, cutter.id_to_token)


def load(name: str, may_download: bool = True) -> Model:
    config, tokenizer, weights = files_of(name, may_download)
    with _naming(name):
        arrays = {key: array for path in weights for key, array in arrays_in(path).items()}
        shown = user_path(name).resolve().name if user_path(name).is_dir() else name  # and never a folder's path
        return assembled(shown, config, arrays, _tokenizer(tokenizer, config["vocab_size"]))


def _from_the_site() -> Steps[Model]:
    """As site/language_model.py packs it."""
    config, content = json.loads(browser.fetch("model/config")), io.BytesIO()
    for number in range(config["pieces"]):
        yield number / (config["pieces"] + 1)
        content.write(browser.fetch(f"model/{number}"))
    cutter = browser.tokenizer(browser.fetch("model/tokenizer").decode())
    content.seek(0)
    tokenizer = Tokenizer(lambda text: cutter.encode(text).to_py(), cutter.spelling)
    return assembled(PYTHIA, config, np.load(content), tokenizer)


@task("Fetching the model", is_kept=False)
def fetch(name: str) -> Steps[None]:
    """Only a button starts this."""
    if IN_BROWSER:
        yield from opened.on(name)
    else:
        yield from in_one_piece(lambda on_progress: files_of(name, may_download=True, on_progress=on_progress))


@task("Opening the model")
def opened(name: str) -> Steps[Model]:
    if IN_BROWSER:
        return (yield from _from_the_site())
    return (yield from in_one_piece(lambda _: load(name, may_download=False)))


def at_hand(name: str) -> Model:
    """Raises NotFetchedError rather than use the network."""
    work = opened.on(name)
    if not work.is_over and IN_BROWSER:
        raise NotFetchedError("The model has not been fetched yet.")
    if not (work.is_over or work.is_elsewhere):
        files_of(name, may_download=False)
    return work.result()
