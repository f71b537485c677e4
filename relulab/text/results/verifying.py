"""Checking a saved run by computing it again from its own messages and weights."""

import dataclasses
import math
import os
import reprlib
import unicodedata
from functools import cache
from typing import Any

import msgspec
import numpy as np

from relulab import corpus
from relulab.errors import ArchiveError, DataError, SettingsError
from relulab.kit.files import user_path
from relulab.kit.process import collector_paused
from relulab.reader.messages import Message
from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset, from_corpus
from relulab.text.data.words import Bag, choose_vocabulary
from relulab.text.network import randomness, sweep
from relulab.text.results import derive, schema
from relulab.text.results.format1 import TOLERANCE, messages_sha256, run_id
from relulab.text.results.reading import REMEDY, read_archives, wrong
from relulab.text.results.run import Run, network_from, networks_from, parameters_of, saved_network, vocabulary_of
from relulab.text.results.schema import ACTIVATIONS_FILE, INTERPRETATION_FILE, RESULTS_FILE


@collector_paused()
def load_run(folder: str | os.PathLike[str] = ".") -> Run:
    """Read the run in a folder or a zip, and verify it. Raises RelulabError, naming the file and field, if it fails."""
    return verified(read_archives(user_path(folder)))


@collector_paused()
def verified(archives: schema.Archives) -> Run:
    try:
        return _recomputed(archives)
    except ArchiveError as error:
        then, now = archives.results.unicode_version, unicodedata.unidata_version
        if then in (None, now) or not _may_be_unicode(archives, error):
            raise
        raise ArchiveError(
            f"{str(error).removesuffix(REMEDY)}The run counted words by Unicode {then}, and this Python has "
            f"Unicode {now}, which may cut them otherwise. Use the Python that made the run, or train again."
        ) from None


@collector_paused()
def taken_as_verified(archives: schema.Archives) -> Run:
    """For archives that were recomputed before, as a site's were by its builder. Their hashes have been checked."""
    results, activations, interpretation = archives
    vocabulary = vocabulary_of(results)

    @cache
    def bag_of(*counts: float) -> Bag:
        return tuple(word for word, count in enumerate(counts) for _ in range(int(count)))

    has_counts = activations.records[0].counts and not results.imported
    bags = [bag_of(*row.counts or ()) if has_counts else vocabulary.bag(row.message) for row in activations.records]
    train, test = _messages(activations)
    trained_on = Split.of(train, bags[: len(train)], vocabulary)
    tested_on = Split.of(test, bags[len(train) :], vocabulary) if test else trained_on
    subject = Subject(
        saved_network(results), vocabulary, trained_on, tested_on, results.dataset.class_names, results.gives
    )
    rows = interpretation.fixed_split_initialization_sweep
    seeds, networks = [row.initialization_seed for row in rows], [row.parameters for row in rows]
    return Run(archives, subject, Census.take(subject, seeds, networks_from(networks)) if rows else None)


def _messages(activations: schema.Activations) -> list[list[Message]]:
    """The training ones, and the held-out ones."""
    return [
        [Message(row.message, row.label) for row in activations.records if row.split == name]
        for name in ("train", "test")
    ]


def _may_be_unicode(archives: schema.Archives, error: ArchiveError) -> bool:
    """Unicode's versions agree on all of the corpus, and on ASCII."""
    has_other_letters = not all(row.message.isascii() for row in archives.activations.records)
    return archives.results.settings.data is not None and has_other_letters and "run_id" not in str(error)


def _recomputed(archives: schema.Archives) -> Run:
    results, activations, interpretation = archives
    _compare(RESULTS_FILE, "parameters", results.parameters, activations.parameters, f"{ACTIVATIONS_FILE} has")
    try:
        dataset = _dataset(archives)
        vocabulary = (
            vocabulary_of(results)
            if results.imported
            else choose_vocabulary(results.settings, dataset.train, results.word_rule)
        )
    except (SettingsError, DataError) as error:
        raise wrong(RESULTS_FILE, "settings", f"cannot have made this run ({error})") from None
    _compare(RESULTS_FILE, "vocabulary", results.vocabulary, list(vocabulary.words))
    if not results.imported and results.run_id != run_id(
        results.settings, dataset, messages_sha256(dataset.train, dataset.test), results.word_rule
    ):
        raise wrong(RESULTS_FILE, "run_id", "does not follow from the settings, the data's hashes and class_names")

    trained_on = Split.count(dataset.train, vocabulary)
    tested_on = Split.count(dataset.test, vocabulary) if dataset.test else trained_on
    subject = Subject(saved_network(results), vocabulary, trained_on, tested_on, dataset.class_names, results.gives)
    run = derive.derive(results.settings, dataset, subject, _trained(archives, subject))
    recomputed = run.archives.interpretation
    recomputed.results, recomputed.activation_archive = interpretation.results, interpretation.activation_archive
    for name, saved, expected in zip(schema.FILES, archives, run.archives, strict=True):
        _compare(name, "", saved, expected)
    return Run(archives, subject, run.census)


def verify_run(folder: str | os.PathLike[str] = ".") -> None:
    """Return if the run in a folder or a zip is whole and recomputes, and raise RelulabError if not."""
    load_run(folder)


def _dataset(archives: schema.Archives) -> Dataset:
    """The records' messages, once they are known to be the ones that were trained on."""
    results = archives.results
    info, settings = results.dataset, results.settings
    train, test = _messages(archives.activations)
    if (len(train), len(test)) != (results.train_count, results.held_out_count):
        raise wrong(
            ACTIVATIONS_FILE,
            "records",
            f"holds {len(train):,} training and {len(test):,} held-out messages, but train_count and held_out.count "
            f"in {RESULTS_FILE} say {results.train_count:,} and {results.held_out_count:,}",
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
    if not all({label for _, label in split} == {0, 1} for split in (train, test or train)):
        raise wrong(ACTIVATIONS_FILE, "records", "lacks a class in one split")
    return Dataset(
        info.name, results.dataset_sha256, info.credit, info.class_names, train, test, info.notes, info.test_sha256
    )


def _trained(archives: schema.Archives, subject: Subject) -> derive.Trained:
    """The saved weights, with the two ends of the history that are known without training."""
    results, _, interpretation = archives
    if results.imported:
        return derive.Trained(None, None, results.versions, results.unicode_version, results.imported)
    settings = results.settings
    start = parameters_of(randomness.initial_networks([settings.seed], len(subject.vocabulary), settings.hidden)[0])
    _compare(
        INTERPRETATION_FILE, "history[0].parameters", interpretation.history[0].parameters, start, "the seed gives"
    )
    history = {row.epoch: network_from(row.parameters) for row in interpretation.history}
    training = sweep.Training(results.train_loss, history | {settings.epochs: subject.network})
    swept = [row.parameters for row in interpretation.fixed_split_initialization_sweep]
    return derive.Trained(training, networks_from(swept) if swept else None, results.versions, results.unicode_version)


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
        if len(saved) > 32 and type(saved[0]) is float and np.abs(np.subtract(saved, expected)).max() <= TOLERANCE:
            return  # a wide layer is too slow to compare number by number
        for at, pair in enumerate(zip(saved, expected, strict=True)):
            if pair[0] != pair[1]:
                _compare(file, f"{path}[{at}]", pair[0], pair[1], source)
        return
    raise wrong(file, path, f"is {reprlib.repr(saved)}, but {source} {reprlib.repr(expected)}")
