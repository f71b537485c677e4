"""What a folder can hold: a run, a circuit or features. `verify`, `show`, `report` and `open` take any of them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import click

from relulab.cli.common import run_folder

if TYPE_CHECKING:
    from relulab.text.results.run import Run


class Saved(Protocol):
    @property
    def folder(self) -> Path: ...

    def verify(self, model: str | None) -> str:
        """The sentence that says what was checked. `model` is for one whose folder has moved."""

    def summary(self) -> Iterable[str]: ...

    def as_json(self) -> str: ...

    def report(self, output: Path) -> tuple[str, bool]:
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
        if model is not None:
            raise click.UsageError("--model is for a circuit or features, and this folder holds neither.")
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

    def report(self, output: Path) -> tuple[str, bool]:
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

    def report(self, output: Path) -> tuple[str, bool]:
        from relulab.language.circuits import record
        from relulab.language.views.circuit_report import report_page

        return report_page(record.read(self.folder)), False

    def for_the_lab(self) -> dict[str, str]:
        """The environment in which the language lab opens on it."""
        from relulab.language.circuits import record
        from relulab.nets.loading import MODEL_VARIABLE

        return {"RELULAB_CIRCUIT": str(self.folder.resolve()), MODEL_VARIABLE: record.model_of(self.folder)}


def of_a_language_model(folder: Path | None) -> SavedCircuit | None:
    from relulab.kit.records import kind_in

    folder = folder or Path()
    return SavedCircuit(folder) if kind_in(folder) == "circuit" else None


def saved_in(folder: Path | None) -> Saved:
    return of_a_language_model(folder) or SavedRun(run_folder(folder))
