"""Where the lab's features come from: a folder that was opened, the site, or this machine's cache."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from relulab.errors import ArchiveError, SettingsError
from relulab.kit import browser, records
from relulab.kit.process import IN_BROWSER
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, finish, task
from relulab.language.features import firing, record, saelens
from relulab.language.features.study import Study, conduct, settings_for
from relulab.nets.models import Model

FOLDER_VARIABLE = "RELULAB_FEATURES"
_STUDY_FILE = "features/study"
_RECIPE = ("samples.py", "clean.py", "training.py", "trust.py", "study.py", "shipped/prose.txt", "shipped/unfit.txt")

Files = dict[str, bytes]


def _cache_folder(model: Model, purpose: str, *more_sources: str) -> Path:
    """Its name follows from the model and from the code, so that what another release made is never taken."""
    import platformdirs

    sources = b"".join((Path(__file__).parent / name).read_bytes() for name in (*_RECIPE, *more_sources))
    cache = Path(os.environ.get("RELULAB_CACHE") or platformdirs.user_cache_dir("relulab"))
    return cache / f"{purpose}-{records.sha256(model.revision.encode() + sources)[:16]}"


@task("Training features")
def usual_study(model: Model) -> Steps[Study]:
    """On the stream that enters the middle layer, from the model's own writing. It is trained once on a machine."""
    folder = _cache_folder(model, "features")
    with suppress(ArchiveError):
        return record.read(folder)
    study = yield from conduct(model, settings_for(model, len(model.transformer.blocks) // 2))
    with suppress(ArchiveError):  # a cache that cannot be written only costs time
        record.save(study, folder)
    return study


@stored
def _opened(folder: Path, _listed: bytes) -> Study:
    """The second argument tells the store when other features have been saved there."""
    return record.read(folder)


def _saved_in(folder: Path) -> Study:
    try:
        return _opened(folder, (folder / records.LIST_FILE).read_bytes())
    except OSError:
        return record.read(folder)  # it says what is wrong


@task("Fetching the features")
def _from_the_site() -> Steps[Study]:
    yield None
    arrays = dict(np.load(io.BytesIO(browser.fetch(_STUDY_FILE))))
    description, config = (arrays.pop(name).tobytes() for name in ("description", "config"))
    weights = {name: arrays.pop(name) for name in ("W_enc", "b_enc", "W_dec", "b_dec")}
    return record.assembled(description, config, weights, arrays)


def at_hand(model: Model) -> Study | None:
    """None if they have yet to be trained, which only a button starts."""
    if IN_BROWSER:
        return _from_the_site() if browser.has_file(_STUDY_FILE) else None
    if folder := os.environ.get(FOLDER_VARIABLE):
        study = _saved_in(Path(folder))
        study.check_model(model)
        return study
    if (trained := usual_study.on(model).so_far) is not None:
        return trained
    with suppress(ArchiveError):
        return _saved_in(_cache_folder(model, "features"))
    return None


def _as_bytes(save: Callable[[io.BytesIO], None]) -> bytes:
    save(content := io.BytesIO())
    return content.getvalue()


def _study_files(model: Model, study: Study) -> Files:
    """A browser has no safetensors, so the arrays go in NumPy's own format. No folder's path goes with them."""
    texts = {"description": record.description_of(study), "config": record.config_of(study)}
    arrays = saelens.arrays_of(study.dictionary) | record.evidence_of(study)
    arrays |= {name: np.frombuffer(content, np.uint8) for name, content in texts.items()}
    files = {_STUDY_FILE: _as_bytes(lambda file: np.savez(file, **arrays))}
    for units in (study.units, study.neurons):
        sample = study.texts.training
        files[firing.file_name(sample, units)] = firing.firing(model, sample, units).to_bytes()
    return files


def _writing_files(model: Model) -> Files:
    sample = firing.writing(model)
    files = {firing.WRITING_FILE: _as_bytes(lambda file: np.save(file, sample.ids))}
    for units in map(firing.Units, range(len(model.transformer.blocks))):
        files[firing.file_name(sample, units)] = firing.firing(model, sample, units).to_bytes()
    return files


def _cached(model: Model, purpose: str, make: Callable[[], Files]) -> Files:
    folder = _cache_folder(model, purpose, "firing.py", "record.py", "saelens.py", "supply.py")
    with suppress(ArchiveError):
        return {f"features/{name}": content for name, content in records.read_record(folder, purpose).items()}
    files = make()
    with suppress(ArchiveError):
        records.save_record(folder, purpose, {name.removeprefix("features/"): each for name, each in files.items()})
    return files


def to_publish(folder: Path, publish_messages: bool) -> Study:
    """Quick, so that a site's build can refuse before it does any work."""
    study = record.read(folder)
    if not (study.is_own_writing or publish_messages):
        raise SettingsError(
            f"The features in {folder} were trained on your own texts, and a site would give those to every reader. "
            "If they may be public, add --publish-messages."
        )
    return study


def site_files(model: Model, say: Callable[[str], None], own: Study | None = None) -> Files:
    """By the names under which the lab fetches them. `own`, from `to_publish`, replaces the usual features."""

    def usual() -> Files:
        say("Training the features of the language lab. That takes a minute or two, once.")
        return _study_files(model, usual_study(model))

    if own:
        finish(record.verify(own, model))
    study_files = _study_files(model, own) if own else _cached(model, "site-features", usual)
    return study_files | _cached(model, "site-writing", lambda: _writing_files(model))
