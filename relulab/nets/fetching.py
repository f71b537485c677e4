"""Finding a model's files in a folder, or on the Hugging Face Hub and in its cache."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from relulab.errors import ModelError
from relulab.kit.files import user_path
from relulab.kit.process import Borrowed
from relulab.nets.architectures import Config, checked

PYTHIA = "EleutherAI/pythia-14m"
PYTHIA_REVISION = "cf967c0a9a04383db6f7b1108d86b2962634b4ac"  # other weights once stood under the same name
_PYTHIA_SHA256 = "116a02532db461f91386a5b20f942ff2c8d4de7341e21b55caafc3d7b25f49a1"
_WEIGHTS, _LIST_OF_SHARDS = "model.safetensors", "model.safetensors.index.json"
_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json")

OnProgress = Callable[[float], object]


class NotFetchedError(ModelError):
    """The model is not on this machine, and nobody has asked for it yet, or there is no connection."""


class Files(NamedTuple):
    config: Config
    tokenizer: list[Path]  # tokenizer.json, or an older model's vocab.json and merges.txt
    tokenizer_settings: dict[str, Any]
    weights: list[Path]
    commit: str | None  # None for a folder


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts the model's name before an error's cause."""
    try:
        yield
    except ModelError as error:
        raise type(error)(f"The model {name} cannot be used: {error}") from None
    except OSError as error:
        raise ModelError(f"The model {name} cannot be used: a file of it cannot be read ({error}).") from None
    except (KeyError, ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
        problem = f"they lack {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"The model {name} cannot be used: its files do not fit together ({problem}).") from error


@cache
def _without_xet() -> Borrowed:
    """The Hub's Xet client reports progress from threads of its own, and there Stop could not end a download."""
    from huggingface_hub import constants

    name = "HF_HUB_DISABLE_XET"
    return Borrowed(partial(getattr, constants, name), partial(setattr, constants, name), True)


def _download(name: str, file: str, revision: str | None, on_progress: OnProgress) -> Path | None:
    """None if the model has no such file."""
    import huggingface_hub as hub
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx, tqdm  # type: ignore[attr-defined]

    class Reporting(tqdm):
        received = 0

        def update(self, n: Any = 1) -> None:
            self.received += n
            on_progress(min(1, self.received / max(self.total or 0, 10_000_000)))  # small files hardly move the bar
            super().update(n)

    on_progress(0)
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision))  # fails at once if offline
        with _without_xet()():
            return Path(hub.hf_hub_download(name, file, revision=revision, tqdm_class=Reporting))
    except errors.GatedRepoError:
        raise ModelError(
            "it is gated. Ask for access on its page on the Hugging Face Hub, and then run `hf auth login`."
        ) from None
    except errors.RepositoryNotFoundError:
        raise ModelError("it is no folder, and no open model on the Hugging Face Hub. Check its spelling.") from None
    except (OSError, httpx.HTTPError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 404:  # by the status, since a mirror need not send the Hub's own error codes
            return None
        cause = f"HTTP status {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise NotFetchedError(
            f"its {file} could not be fetched from the Hugging Face Hub ({cause}). "
            "Check the connection, the name and the free disk space, or give the folder of a copy."
        ) from None


class _Source:
    """A folder, or one commit of a model on the Hub."""

    def __init__(self, name: str, may_download: bool, on_progress: OnProgress) -> None:
        self._name, self._may_download, self._on_progress = name, may_download, on_progress
        self._folder = user_path(name) if name and user_path(name).is_dir() else None
        self.is_pythia = not self._folder and name.lower() == PYTHIA.lower()
        self.commit = PYTHIA_REVISION if self.is_pythia else None

    def _find(self, file: str) -> Path | None:
        if self._folder:
            return self._folder / file if (self._folder / file).is_file() else None
        import huggingface_hub as hub
        from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

        try:
            validate_repo_id(self._name)
        except ValueError:
            raise ModelError("it is no folder, and no name on the Hugging Face Hub. Check its spelling.") from None
        if (cached := hub.try_to_load_from_cache(self._name, file, revision=self.commit)) is not None:
            return Path(cached) if isinstance(cached, str) else None
        return _download(self._name, file, self.commit, self._on_progress) if self._may_download else None

    def found(self, *files: str) -> list[Path]:
        """All of these, or none."""
        paths = []
        for file in files:
            if (path := self._find(file)) is None:
                return []
            paths.append(path)
        return paths

    def lacking(self, problem: str) -> ModelError:
        if self._folder or self._may_download:
            return ModelError(problem)
        return NotFetchedError("it has not been fetched yet. Call relulab.load_language_model once.")

    def config(self) -> Config:
        import psutil

        if (path := self._find("config.json")) is None:
            where = "" if self._folder else " on the Hugging Face Hub. Check its spelling"
            raise self.lacking(f"it has no config.json{where}.")
        self.commit = None if self._folder else path.parent.name  # so that all files are of the same commit
        config = settings_in(path)
        needed, free = 6 * checked(config).weight_count, psutil.virtual_memory().available  # 4 bytes each, and room
        if needed > free:
            raise ModelError(f"it needs about {needed / 1e9:.1f} GB of memory, and only {free / 1e9:.1f} GB are free.")
        return config

    def files(self) -> Files:
        config = self.config()
        if not (tokenizer := self.found("tokenizer.json") or self.found("vocab.json", "merges.txt")):
            raise self.lacking("it has no tokenizer.json. Save its tokenizer beside it.")
        settings: dict[str, Any] = {}
        for file in _SETTINGS:
            if "added_tokens_decoder" not in settings and (paths := self.found(file)):  # which replaced the second file
                settings |= settings_in(paths[0])
        if not (weights := self.found(_WEIGHTS)) and (lists := self.found(_LIST_OF_SHARDS)):
            shards = sorted({Path(file).name for file in settings_in(lists[0])["weight_map"].values()})
            if not (weights := self.found(*shards)):
                raise self.lacking(f"it lacks one of the {len(shards)} files that {_LIST_OF_SHARDS} lists.")
        if not weights:
            raise self.lacking(f"it has no {_WEIGHTS}. Other forms of weights can hold code, and are not read.")
        if self.is_pythia and hash_of(weights[0]) != _PYTHIA_SHA256:
            raise ModelError(f"{weights[0]} has the wrong hash. Delete it, and fetch the model again.")
        return Files(config, tokenizer, settings, weights, self.commit)


def settings_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()).items())
    except (ValueError, AttributeError):
        raise ModelError(f"{path.name} is damaged: it is not a JSON object.") from None


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checked_config(name: str, may_download: bool) -> Config:
    """Quick, since it reads one small file."""
    with naming(name):
        return _Source(name, may_download, lambda _: None).config()


def files_of(name: str, may_download: bool, on_progress: OnProgress = lambda _: None) -> Files:
    with naming(name):
        try:
            return _Source(name, may_download, on_progress).files()
        except NotFetchedError as failure:
            # Without a connection nobody can say whether the Hub has more files. Those in the cache may be enough.
            try:
                return _Source(name, False, on_progress).files()
            except NotFetchedError:
                raise failure from None
