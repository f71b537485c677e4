"""Refusing, before any work, an output that would replace saved work, a user's data or another output."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from relulab.errors import ArchiveError
from relulab.kit.files import check_replaceable, check_writable, is_same_file, is_stream, real
from relulab.kit.records import is_part_of_a_record
from relulab.reader.labels import quoted
from relulab.text.results import schema


def check_outputs(outputs: Sequence[Path], run_folder: Path, inputs: Iterable[Path] = ()) -> None:
    for one, other in combinations(outputs, 2):
        if is_same_file(one, other):
            raise ArchiveError(f"{one} and {other} are the same file. Give each output a name of its own.")
    run_files = [run_folder, *(run_folder / name for name in schema.FILES)]  # a zip is its own file
    for path in (path for path in outputs if not is_stream(path)):
        if real(path).is_dir():
            raise ArchiveError(f"{path} is a folder. Give a file's name.")
        if real(path).name in schema.FILES or any(is_same_file(path, file) for file in run_files):
            raise ArchiveError(f"{path} is a run's file, or has the name of one. Choose another name.")
        if is_part_of_a_record(real(path)):
            raise ArchiveError(f"{path} belongs to what is saved in its folder. Choose another name.")
        check_replaceable(path)
        check_not_input(path, inputs)
        check_writable(real(path).parent)


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    """An input may be a folder of messages, and then so is everything in it."""
    for source in inputs:
        if any(is_same_file(place, source) for place in (path, *real(path).parents)):
            raise ArchiveError(f"{path} would be written over, or into, your data {source}. Choose another name.")


def check_not_data_of(results: schema.Results, outputs: Iterable[Path]) -> None:
    """A saved run holds no paths, so its data is recognized by name or by content."""
    names = {results.settings.data, results.settings.test_data}
    hashes = {results.dataset_sha256, results.dataset.test_sha256}
    for path in outputs:
        if (target := real(path)).is_file():
            with target.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if digest in hashes or names & {path.name, target.name} or _is_in_a_class_folder(results, target):
                raise ArchiveError(f"{path} has the name or the content of your data. Choose another name.")


def _is_in_a_class_folder(results: schema.Results, file: Path) -> bool:
    """Such a message lies at DATA/LABEL/name. The notes list the labels that were read."""
    is_label = any(quoted(file.parent.name) in note for note in results.dataset.notes)
    return is_label and file.parent.parent.name in (results.settings.data, results.settings.test_data)
