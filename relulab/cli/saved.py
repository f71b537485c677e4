"""What a folder can hold: a run, a circuit or features. `verify`, `show`, `report` and `open` take any of them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import click

from relulab.cli.common import run_folder

if TYPE_CHECKING:
    from relulab.language.features.study import Study
    from relulab.nets.models import Model
    from relulab.text.results.run import Run


class Saved(Protocol):
    @property
    def folder(self) -> Path: ...

    def verify(self, model: str | None) -> str:
        """The sentence that says what was checked. `model` is for one whose folder has moved."""

    def summary(self) -> Iterable[str]: ...

    def as_json(self) -> str: ...

    def report(self, output: Path, model: str | None) -> tuple[str, bool]:
        """The page, and whether it quotes the user's texts."""


class SavedRun(NamedTuple):
    folder: Path

    def load_for(self, outputs: Sequence[Path]) -> "Run":
        from relulab.text.results.outputs import check_not_data_of
        from relulab.text.results.verifying import load_run

        run = load_run(self.folder)
        check_not_data_of(run.archives.results, outputs)
        return run

    def verify(self, model: str | None) -> str:
        _, activations, interpretation = self.load_for([]).archives
        return (
            f"Verified: the hashes match, and {len(activations.records):,} records, the metrics, "
            f"{len(interpretation.ablations)} ablations and {len(interpretation.fixed_split_initialization_sweep):,} "
            "sweep rows follow from the saved messages and weights."
        )

    def summary(self) -> Iterable[str]:
        from relulab.text.results.reading import read_archives
        from relulab.text.views import terminal

        return terminal.summary(read_archives(self.folder))

    def as_json(self) -> str:
        import msgspec

        from relulab.text.results.encoding import fields_of
        from relulab.text.results.reading import read_archives

        return json.dumps(msgspec.to_builtins(fields_of(read_archives(self.folder).results)), indent=2)

    def report(self, output: Path, model: str | None) -> tuple[str, bool]:
        from relulab.text.views.report import report_page

        run = self.load_for([output])
        return report_page(run), bool(run.settings.data)


class SavedCircuit(NamedTuple):
    folder: Path

    def verify(self, model: str | None) -> str:
        from relulab.language.circuits import verifying

        return verifying.verify(self.folder, model)

    def summary(self) -> Iterable[str]:
        from relulab.language.circuits import record
        from relulab.language.views import circuit_words

        return circuit_words.summary(record.read(self.folder))

    def as_json(self) -> str:
        from relulab.language.circuits import record

        return json.dumps(json.loads(record.as_json(record.read(self.folder))), indent=2)

    def report(self, output: Path, model: str | None) -> tuple[str, bool]:
        from relulab.language.circuits import record
        from relulab.language.views.circuit_report import report_page

        return report_page(record.read(self.folder)), False  # it lists the pairs, which are what it is about

    def for_the_lab(self, model: str | None) -> dict[str, str]:
        """The environment in which the language lab opens on it."""
        from relulab.language.circuits import record
        from relulab.language.controls.circuit_scene import CIRCUIT_VARIABLE
        from relulab.nets.loading import MODEL_VARIABLE

        return {CIRCUIT_VARIABLE: str(self.folder.resolve()), MODEL_VARIABLE: model or record.model_of(self.folder)}


class SavedFeatures(NamedTuple):
    folder: Path

    def _verified(self, name: str | None) -> tuple["Model", "Study"]:
        from relulab.language.features import record
        from relulab.nets import loading
        from relulab.nets.public import with_progress

        study = record.read(self.folder)
        model = loading.load(name or record.model_of(self.folder))
        with_progress("Measuring again", record.verify(study, model))
        return model, study

    def verify(self, model: str | None) -> str:
        _, study = self._verified(model)
        return (
            "Verified: the hashes match, and the losses, the dead latents and the agreement with another seed follow "
            f"from the saved weights and texts, and from {study.model} at revision {study.revision[:19]}."
        )

    def summary(self) -> Iterable[str]:
        from relulab.language.features import record
        from relulab.language.views import feature_trust

        return feature_trust.summary(record.read(self.folder))

    def as_json(self) -> str:
        from relulab.language.features import record

        return json.dumps(json.loads(record.description_of(record.read(self.folder))), indent=2)

    def report(self, output: Path, model: str | None) -> tuple[str, bool]:
        from relulab.language.views.feature_report import report

        loaded, study = self._verified(model)
        return report(loaded, study), not study.is_own_writing

    def for_the_lab(self, model: str | None) -> dict[str, str]:
        from relulab.language.features import record, supply
        from relulab.nets.loading import MODEL_VARIABLE

        return {
            supply.FOLDER_VARIABLE: str(self.folder.resolve()),
            MODEL_VARIABLE: model or record.model_of(self.folder),
        }


def of_a_language_model(folder: Path | None) -> SavedCircuit | SavedFeatures | None:
    from relulab.text.results.reading import holds_run

    if holds_run(folder := folder or Path()):  # asked first, so that a run's commands need not import the others
        return None
    from relulab.language.circuits import record as circuits
    from relulab.language.features import record as features

    return SavedCircuit(folder) if circuits.holds(folder) else SavedFeatures(folder) if features.holds(folder) else None


def saved_in(folder: Path | None, model: str | None = None) -> Saved:
    if saved := of_a_language_model(folder):
        return saved
    if model is not None:
        raise click.UsageError("--model is for a circuit or features, and this folder holds neither.")
    return SavedRun(run_folder(folder))
