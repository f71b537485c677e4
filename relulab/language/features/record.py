"""Saved features: SAELens's two files, and beside them the settings, the texts and the evidence."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from relulab.errors import ArchiveError
from relulab.kit import records
from relulab.kit.files import keep_out_of_git, way_to
from relulab.kit.tasks import Steps, part
from relulab.language.features import saelens, trust
from relulab.language.features.samples import PLACES, Sample
from relulab.language.features.study import Settings, Study
from relulab.language.features.trust import Losses, Texts, Trust
from relulab.nets.loading import where_it_is
from relulab.nets.models import Model
from relulab.nets.parts import Array

KIND = "features"
DESCRIPTION_FILE, EVIDENCE_FILE = "features.json", "evidence.safetensors"
FORMAT_VERSION = 1
_LOSS_TOLERANCE = 0.005  # nats. Another machine rounds otherwise, and a near tie may then keep another latent.


class _Description(msgspec.Struct):
    format_version: int
    model: str
    revision: str
    settings: dict[str, int]
    is_own_writing: bool
    held_out: dict[str, float | int]
    prose: dict[str, float | int]
    dead: int
    found_again: int
    model_folder: str | None = None  # the way from this folder to the model's, if it did not come from the Hub


def description_of(study: Study, model_folder: str | None = None) -> bytes:
    found = study.trust
    about = study.model, study.revision, study.settings._asdict(), study.is_own_writing
    evidence = found.held_out._asdict(), found.prose._asdict(), found.dead, found.found_again
    return (
        msgspec.json.format(msgspec.json.encode(_Description(FORMAT_VERSION, *about, *evidence, model_folder))) + b"\n"
    )


def evidence_of(study: Study) -> dict[str, Array]:
    ids = {name: sample.ids for name, sample in study.texts._asdict().items()}
    return ids | {"other_directions": np.ascontiguousarray(study.other_directions)}


def config_of(study: Study) -> bytes:
    return saelens.config_of(study.dictionary, study.model, study.settings.layer, study.is_after_last_layer)


def _described(content: bytes) -> _Description:
    try:
        if (version := msgspec.json.decode(content, type=dict[str, Any]).get("format_version")) != FORMAT_VERSION:
            raise ArchiveError(f"These features are in format {version}, which this relulab cannot read. Upgrade it.")
        return msgspec.json.decode(content, type=_Description)
    except msgspec.MsgspecError as error:
        raise ArchiveError(f"{DESCRIPTION_FILE} is damaged ({error}). Train the features again.") from None


def assembled(description: bytes, config: bytes, weights: Mapping[str, Array], evidence: Mapping[str, Array]) -> Study:
    about = _described(description)
    dictionary, layer = saelens.read(config, weights)
    try:
        settings, others = Settings(**about.settings), evidence["other_directions"]
        texts = Texts(*(Sample(evidence[name]) for name in Texts._fields))
        held_out, prose = Losses(**about.held_out), Losses(**about.prose)  # type: ignore[arg-type]
        if (layer, dictionary.latents, dictionary.top_k) != settings[:3] or others.shape != dictionary.directions.shape:
            raise ValueError("the settings are not those of the weights")
        if any(each.ids.shape[1:] != (PLACES,) or each.ids.dtype != np.int32 or not each.tokens for each in texts):
            raise ValueError("the texts are not rows of tokens")
    except (KeyError, TypeError, ValueError) as error:
        raise ArchiveError(f"The files of these features do not fit together ({error}). Train them again.") from None
    found = Trust(held_out, prose, dictionary.latents, about.dead, about.found_again)
    is_last = b"hook_resid_post" in config
    return Study(about.model, about.revision, settings, is_last, about.is_own_writing, texts, dictionary, others, found)


def save(study: Study, folder: Path, model_folder: str | None = None) -> Path | None:
    """Returns where other features that stood there have moved."""
    from safetensors.numpy import save as to_bytes

    way = model_folder and way_to(model_folder, folder)
    files = {
        saelens.CONFIG_FILE: config_of(study),
        saelens.WEIGHTS_FILE: to_bytes(saelens.arrays_of(study.dictionary)),
        DESCRIPTION_FILE: description_of(study, way),
        EVIDENCE_FILE: to_bytes(evidence_of(study)),
    }
    moved_to = records.save_record(folder, KIND, files)
    if not study.is_own_writing:
        keep_out_of_git(folder)  # it holds a sample of the user's texts
    return moved_to


def _files(folder: Path) -> dict[str, bytes]:
    if records.kind_in(folder) is None and (folder / saelens.WEIGHTS_FILE).exists() and not is_ours(folder):
        raise ArchiveError(
            f"{folder} holds an autoencoder that relulab did not train, so it has no texts and no evidence. "
            "Load it in Python, with relulab.load_features."
        )
    files = records.read_record(folder, KIND)
    if missing := {DESCRIPTION_FILE, EVIDENCE_FILE, saelens.CONFIG_FILE, saelens.WEIGHTS_FILE} - files.keys():
        raise ArchiveError(f"{records.LIST_FILE} in {folder} does not list {min(missing)}. Train the features again.")
    return files


def is_ours(folder: Path) -> bool:
    """Also when a part of it is lost, so that the rest is never read without its hashes."""
    return records.kind_in(folder) == KIND or any(
        (folder / name).exists() for name in (DESCRIPTION_FILE, EVIDENCE_FILE)
    )


def holds(folder: Path) -> bool:
    return is_ours(folder) or (folder / saelens.WEIGHTS_FILE).exists()


def read(folder: Path) -> Study:
    files = _files(folder)
    weights, evidence = (saelens.arrays_in(files[name], name) for name in (saelens.WEIGHTS_FILE, EVIDENCE_FILE))
    return assembled(files[DESCRIPTION_FILE], files[saelens.CONFIG_FILE], weights, evidence)


def model_folder_of(folder: Path) -> str | None:
    way = _described(_files(folder)[DESCRIPTION_FILE]).model_folder
    return way and str((folder.resolve() / way).resolve())


def model_of(folder: Path) -> str:
    """The name or the folder by which to load the features' model."""
    described = _described(_files(folder)[DESCRIPTION_FILE])
    return where_it_is(described.model, described.revision, model_folder_of(folder))


def verify(study: Study, model: Model) -> Steps[None]:
    """Measure the evidence again from the saved weights and texts, and compare."""
    study.check_model(model)
    layer, saved = study.settings.layer, study.trust
    stream = yield from part(trust.stream_of(model, study.texts.training, layer), 0, 0.4)
    measuring = trust.measure(model, layer, study.texts, stream, study.dictionary, study.other_directions)
    found = yield from part(measuring, 0.4, 1)
    slack = saved.latents // 500  # for a latent that is within rounding of a threshold
    compared = [
        ("the number of dead latents", saved.dead, found.dead, slack),
        ("the number of features found again", saved.found_again, found.found_again, slack),
    ]
    for text, *both in (("held-out text", saved.held_out, found.held_out), ("prose", saved.prose, found.prose)):
        for name, *values in zip(Losses._fields, *both, strict=True):
            compared.append((f"“{name}” for the {text}", *values, _LOSS_TOLERANCE))  # type: ignore[arg-type]
    for name, recorded, measured, tolerance in compared:
        if not math.isclose(recorded, measured, rel_tol=0, abs_tol=tolerance):
            raise ArchiveError(
                f"{DESCRIPTION_FILE} gives {name} as {recorded:.6g}, but the saved weights and texts give "
                f"{measured:.6g}. Train the features again."
            )
