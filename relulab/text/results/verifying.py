"""Checking a saved run by computing it again from its own messages and weights."""

import dataclasses
import gc
import math
import os
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from relulab.errors import DataError, SettingsError
from relulab.text.analysis.subject import Subject
from relulab.text.data import corpus
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset, from_corpus
from relulab.text.data.messages import Message
from relulab.text.data.words import Vocabulary, choose_vocabulary
from relulab.text.network.model import initial_model
from relulab.text.results import plan, schema
from relulab.text.results.derive import Trained, derive, messages_sha256
from relulab.text.results.reading import read_archives, wrong
from relulab.text.results.run import Run, ensemble_from, model_from, parameters_of
from relulab.text.results.schema import ACTIVATIONS_FILE, INTERPRETATION_FILE, RESULTS_FILE

TOLERANCE = 1e-5  # absolute or relative. CPUs differ in the sixth decimal of a 32-bit float.


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A large run is a million small lists and no cycles. Searching them for cycles would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def load_run(folder: str | os.PathLike[str] = ".") -> Run:
    """Read the run in a folder and verify it. Raises RelulabError, naming the file and field, if it fails."""
    archives = read_archives(Path(folder))
    results, activations, interpretation = archives
    _compare(RESULTS_FILE, "parameters", results.parameters, activations.parameters, f"{ACTIVATIONS_FILE} has")
    try:
        dataset = _dataset(archives)
        vocabulary = choose_vocabulary(results.settings, dataset.train)
    except (SettingsError, DataError) as error:
        raise wrong(RESULTS_FILE, "settings", f"cannot have made this run ({error})") from None
    _compare(RESULTS_FILE, "vocabulary", results.vocabulary, list(vocabulary.words))

    splits = Split.count(dataset.train, vocabulary), Split.count(dataset.test, vocabulary)
    subject = Subject(model_from(vocabulary, results.parameters), *splits, dataset.class_names)
    run = derive(results.settings, dataset, subject, _trained(archives, vocabulary))
    recomputed = run.archives.interpretation
    recomputed.results, recomputed.activation_archive = (
        interpretation.results,
        interpretation.activation_archive,
    )
    for name, saved, expected in zip(schema.FILES, archives, run.archives, strict=True):
        _compare(name, "", saved, expected)
    return Run(archives, subject, run.census)


def verify_run(folder: str | os.PathLike[str] = ".") -> None:
    """Return if the run in a folder is whole and recomputes, and raise RelulabError if not."""
    load_run(folder)


def _dataset(archives: schema.Archives) -> Dataset:
    """The records' messages, once they are known to be the ones that were trained on."""
    results, records = archives.results, archives.activations.records
    info, settings = results.dataset, results.settings
    train, test = (
        [Message(row.message, row.label) for row in records if row.split == name] for name in ("train", "test")
    )
    if (len(train), len(test)) != (results.train_count, results.held_out.count):
        raise wrong(
            ACTIVATIONS_FILE,
            "records",
            f"holds {len(train):,} training and {len(test):,} held-out messages, but train_count and held_out.count "
            f"in {RESULTS_FILE} say {results.train_count:,} and {results.held_out.count:,}",
        )
    if settings.data is None:  # the corpus is at hand, so the split itself can be made again
        original = from_corpus(corpus.bundled(), settings)
        for at, (found, expected) in enumerate(zip(train + test, original.train + original.test, strict=False)):
            if found != expected:
                field = "message" if found.text != expected.text else "label"
                raise wrong(ACTIVATIONS_FILE, f"records[{at}].{field}", "is not what the corpus and the settings give")
        return dataclasses.replace(original, credit=info.credit, notes=info.notes)  # wording is not checked
    if messages_sha256(train, test) != info.messages_sha256:
        raise wrong(
            ACTIVATIONS_FILE,
            "records",
            f"has a message or label that does not match messages_sha256 in {RESULTS_FILE}",
        )
    if not all({label for _, label in split} == {0, 1} for split in (train, test)):
        raise wrong(ACTIVATIONS_FILE, "records", "lacks a class in one split")
    return Dataset(info.name, results.dataset_sha256, info.credit, info.class_names, train, test, info.notes)


def _trained(archives: schema.Archives, vocabulary: Vocabulary) -> Trained:
    """The saved weights, with the two ends of the history that are known without training."""
    results, _, interpretation = archives
    settings = results.settings
    plan.check_size(settings, len(vocabulary.words), len(archives.activations.records))
    history = {row.epoch: row.parameters for row in interpretation.history}
    start = parameters_of(initial_model(vocabulary, settings.hidden, settings.seed))
    _compare(INTERPRETATION_FILE, "history[0].parameters", history[0], start, "the seed gives")
    history[settings.epochs] = results.parameters
    sweep = [row.parameters for row in interpretation.fixed_split_initialization_sweep]
    return Trained(
        results.parameters,
        results.train_loss,
        history,
        ensemble_from(sweep) if sweep else None,
        results.versions,
    )


def _compare(file: str, path: str, saved: Any, expected: Any, source: str = "recomputing gives") -> None:
    """Raise at the first field that differs by more than rounding."""
    if saved == expected:  # on the machine that made the run, this is all the work
        return
    if isinstance(saved, float) and isinstance(expected, float):
        if math.isclose(saved, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            return
    elif isinstance(saved, msgspec.Struct):
        for name, key in zip(saved.__struct_fields__, saved.__struct_encode_fields__, strict=True):
            _compare(file, f"{path}.{key}" if path else key, getattr(saved, name), getattr(expected, name), source)
        return
    elif isinstance(saved, list) and isinstance(expected, list):
        if len(saved) != len(expected):
            raise wrong(file, path, f"has {len(saved):,} entries, but {source} {len(expected):,}")
        for at, pair in enumerate(zip(saved, expected, strict=True)):
            if pair[0] != pair[1]:
                _compare(file, f"{path}[{at}]", pair[0], pair[1], source)
        return
    raise wrong(file, path, f"is {reprlib.repr(saved)}, but {source} {reprlib.repr(expected)}")
