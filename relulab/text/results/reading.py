"""Reading a run's files and checking that they are whole and belong together."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from relulab.errors import ArchiveError
from relulab.kit.process import collector_paused
from relulab.kit.records import check_hash
from relulab.text.results import format1, schema, zips
from relulab.text.results.folders import RUNS
from relulab.text.results.schema import ACTIVATIONS_FILE, FILES, FORMAT_VERSION, INTERPRETATION_FILE, RESULTS_FILE

T = TypeVar("T", schema.Results, schema.Activations, schema.Interpretation)
REMEDY = "Restore the three files from a copy, or train again."


class _Head(msgspec.Struct):
    format_version: int


def holds_run(folder: Path) -> bool:
    return zips.is_zip(folder) or any((folder / name).exists() for name in FILES) or bool(RUNS.unfinished_saves(folder))


def read_archives(folder: Path) -> schema.Archives:
    return read_run(folder)[1]


def read_run(folder: Path) -> tuple[dict[str, bytes], schema.Archives]:
    """The run in a zip, or in a folder once any save there has finished: its files' bytes, and what they say."""
    if zips.is_zip(folder):
        return (files := zips.unzipped(folder, str(folder))), parse(files)
    return RUNS.read(folder, lambda: (files := {name: _read(folder, name) for name in FILES}, parse(files)))


@collector_paused()
def parse(contents: Mapping[str, bytes]) -> schema.Archives:
    results = decode(RESULTS_FILE, contents[RESULTS_FILE], schema.Results)
    activations = decode(ACTIVATIONS_FILE, contents[ACTIVATIONS_FILE], schema.Activations)
    interpretation = decode(INTERPRETATION_FILE, contents[INTERPRETATION_FILE], schema.Interpretation)

    for name, run_id, recorded in (
        (RESULTS_FILE, results.run_id, interpretation.results.sha256),
        (ACTIVATIONS_FILE, activations.run_id, interpretation.activation_archive.sha256),
    ):
        if run_id != interpretation.run_id:
            raise ArchiveError(
                f"{name} and {INTERPRETATION_FILE} are from two different runs. Copy all three files of one run."
            )
        check_hash(name, contents[name], recorded, INTERPRETATION_FILE, REMEDY)
    archives = schema.Archives(results, activations, interpretation)
    _check_shapes(archives)
    return archives


def wrong(file: str, field: str, problem: str) -> ArchiveError:
    return ArchiveError(f"{file}: {field} {problem}. {REMEDY}")


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        if holds_run(folder):
            raise ArchiveError(f"{name} is missing from {folder}. {REMEDY}") from None
        raise ArchiveError(
            f"There is no run in {folder}. Name the folder that holds {RESULTS_FILE}, or make one with `relulab train`."
        ) from None
    except OSError as error:
        raise ArchiveError(f"{folder / name} cannot be read ({error.strerror}). Check its permissions.") from None


def _check_version(name: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ArchiveError(
            f"{name} has format {version}, newer than the format {FORMAT_VERSION} that this relulab reads. "
            "Upgrade relulab."
        )


def decode(name: str, content: bytes, kind: type[T]) -> T:
    try:
        try:
            archive = msgspec.json.decode(content, type=kind)
        except msgspec.ValidationError:  # a newer format would explain that
            _check_version(name, msgspec.json.decode(content, type=_Head).format_version)
            raise
        _check_version(name, archive.format_version)
        return archive
    except msgspec.ValidationError as error:
        raise ArchiveError(f"{name} does not follow the format: {error}. {REMEDY}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        is_cut_off = "truncated" in str(error) or (content.startswith(b"{") and not content.rstrip().endswith(b"}"))
        problem = "is truncated: it ends in mid-file" if is_cut_off else f"is damaged ({error})"
        raise ArchiveError(f"{name} {problem}. {REMEDY}") from None


def _check_imported(results: schema.Results, imported: schema.Imported, misfit: str) -> None:
    hidden, words, rest, how = results.settings.hidden, len(results.vocabulary), results.parameters, imported.vectorizer
    lengths = len(imported.read), len(rest.hidden_bias), list(map(len, rest.write)), len(rest.output_bias)
    if lengths != (8 * hidden * words, hidden, [hidden], 1) or len(how.idf or results.vocabulary) != words or not words:
        raise wrong(RESULTS_FILE, "imported and parameters", misfit)
    if results.settings.data is None or results.settings.sweep:
        raise wrong(RESULTS_FILE, "settings", "cannot be an imported model's")
    with suppress(re.error):
        if re.compile(how.token_pattern or "").groups <= 1:
            return
    raise wrong(RESULTS_FILE, "imported.vectorizer.token_pattern", "is not a pattern for words")


def _check_shapes(archives: schema.Archives) -> None:
    """Lists have the lengths that the settings call for, so that later code can rely on them."""
    results, activations, interpretation = archives
    settings, word_count = results.settings, len(results.vocabulary)
    sweep = interpretation.fixed_split_initialization_sweep

    def fits(parameters: schema.Parameters) -> bool:
        return (
            len(parameters.read) == len(parameters.hidden_bias) == settings.hidden
            and set(map(len, parameters.read)) == {word_count}
            and list(map(len, parameters.write)) == [settings.hidden]
            and len(parameters.output_bias) == 1
        )

    misfit = f"do not fit {word_count} words and {settings.hidden} neurons"
    if results.format_version != (version := results.imported.format_version if results.imported else 1):
        raise wrong(RESULTS_FILE, "format_version", f"should be {version} for a run with these fields")
    if results.imported:
        _check_imported(results, results.imported, misfit)
    elif not (word_count and fits(results.parameters)):
        raise wrong(RESULTS_FILE, "parameters", misfit)
    elif len(results.train_loss) != settings.epochs or min(results.train_loss) < 0:
        raise wrong(RESULTS_FILE, "train_loss", f"should hold {settings.epochs} losses, one an epoch")
    elif [row.epoch for row in interpretation.history] != format1.kept_epochs(
        settings.epochs, word_count, settings.hidden
    ):
        raise wrong(INTERPRETATION_FILE, "history", f"does not cover epochs 0 to {settings.epochs}")
    if [row.initialization_seed for row in sweep] != format1.sweep_seeds(settings.sweep or 0, settings.seed):
        raise wrong(INTERPRETATION_FILE, "fixed_split_initialization_sweep", "does not hold one row a seed, in order")
    for field in ("history", "fixed_split_initialization_sweep"):
        for at, row in enumerate(getattr(interpretation, field)):
            if not fits(row.parameters):
                raise wrong(INTERPRETATION_FILE, f"{field}[{at}].parameters", misfit)
    for at, row in enumerate(sweep):
        if not len(row.neuron_roles) == len(row.held_out_active_counts) == settings.hidden:
            raise wrong(INTERPRETATION_FILE, f"fixed_split_initialization_sweep[{at}]", "lacks a value for each neuron")
    for at, record in enumerate(activations.records):
        if len(record.contributions) != settings.hidden:
            raise wrong(ACTIVATIONS_FILE, f"records[{at}].contributions", misfit)
    is_tested = results.held_out_count > 0 or (results.imported and results.on_training)
    if not any(record.split == "train" for record in activations.records) or not is_tested:
        raise wrong(ACTIVATIONS_FILE, "records", "lacks a split")
