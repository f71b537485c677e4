"""Everything in the archives that follows from the messages and the weights.

Training writes what this computes, and verifying computes it again and compares.
"""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from relulab.kit.process import collector_paused
from relulab.text.analysis.ceiling import ceiling
from relulab.text.analysis.census import Census
from relulab.text.analysis.examples import OUTCOMES, has_outcome
from relulab.text.analysis.interventions import standard_ablations
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset
from relulab.text.network.sweep import Training
from relulab.text.network.weights import Network, explained, forward
from relulab.text.results import format1, schema
from relulab.text.results.run import Run, parameters_of, parameters_of_each
from relulab.text.settings import Settings

_BRIEF_FIELDS = schema.BriefMetrics.__struct_fields__


class Trained(NamedTuple):
    """What only training can tell."""

    training: Training | None  # None for an imported model
    sweep: Network | None
    versions: dict[str, str]
    unicode_version: str | None
    imported: schema.Imported | msgspec.UnsetType = msgspec.UNSET


@collector_paused()
def derive(settings: Settings, dataset: Dataset, subject: Subject, trained: Trained) -> Run:
    """`subject` holds the trained network and the counted `dataset`."""
    digest, word_rule = format1.messages_sha256(dataset.train, dataset.test), subject.vocabulary.cutter.rule
    head, census = (1, format1.run_id(settings, dataset, digest, word_rule)), None
    if trained.imported:  # it holds the incoming weights, and nothing but they and the messages says which run it is
        parameters = parameters_of(replace(subject.network, read=np.zeros((0, 0))))
        identity = [head[1], trained.imported, parameters, subject.vocabulary.words]
        digest_of_all = hashlib.sha256(msgspec.json.encode(identity, order="deterministic")).hexdigest()
        head = trained.imported.format_version, digest_of_all[:16]
    else:
        parameters = parameters_of(subject.network)
    if trained.sweep is not None:
        census = Census.take(subject, format1.sweep_seeds(settings.sweep or 0, settings.seed), trained.sweep)
    has_probabilities = not trained.imported or trained.imported.gives_probability is not False

    results = schema.Results(
        *head,
        settings=settings,
        versions=trained.versions,
        dataset=schema.DatasetInfo(
            dataset.name, dataset.credit, dataset.class_names, dataset.notes, digest, dataset.test_sha256
        ),
        dataset_sha256=dataset.sha256,
        vocabulary=list(subject.vocabulary.words),
        train_count=len(dataset.train),
        train_loss=trained.training.losses if trained.training else [],
        parameters=parameters,
        held_out=_tested(subject) if subject.has_held_out else None,
        examples=_examples(subject, has_probabilities),
        word_rule=word_rule,
        unicode_version=trained.unicode_version,
        imported=trained.imported,
        on_training=msgspec.UNSET if subject.has_held_out else _tested(subject),
    )
    activations = schema.Activations(*head, dataset.sha256, parameters, records(subject, has_probabilities))
    best = ceiling(subject.test)
    interpretation = schema.Interpretation(
        *head,
        activation_archive=schema.FileHash(""),  # hashes are of bytes, so saving fills them in
        results=schema.FileHash(""),
        ceiling=schema.EncodingCeiling(len(subject.train.bags | subject.test.bags), best.accuracy, best.cross_entropy),
        ablations=[
            schema.Ablation(list(change.neurons), change.method, effect.after, len(effect.changed))
            for change, effect in (standard_ablations(subject).items() if subject.has_held_out else ())
        ],
        history=snapshots(subject, trained.training) if trained.training else [],
        fixed_split_initialization_sweep=sweep_rows(census) if census else [],
    )
    return Run(schema.Archives(results, activations, interpretation), subject, census)


def sweep_rows(census: Census) -> list[schema.SweepRow]:
    return list(
        map(
            schema.SweepRow,
            census.seeds,
            parameters_of_each(census.networks),
            map(schema.BriefMetrics, *(census.held_out[name].tolist() for name in _BRIEF_FIELDS)),
            census.active_counts.tolist(),
            census.disagreements.tolist(),
            census.roles,
            census.routes,
        )
    )


def _tested(subject: Subject) -> schema.HeldOut:
    negatives, positives = subject.test.occurrences(())
    metrics = msgspec.structs.asdict(subject.metrics(subject.test))
    return schema.HeldOut(**metrics, all_zero_inputs=negatives + positives, all_zero_spam=positives)


def _examples(subject: Subject, has_probabilities: bool) -> list[schema.Example]:
    """The first held-out message of each outcome: caught, missed, false alarm, and rightly passed."""
    examples = []
    for outcome in OUTCOMES:
        for row in np.flatnonzero(has_outcome(subject, subject.test, outcome))[:1]:
            text, label = subject.test.messages[row]
            (values,) = explained(subject.counts(text), forward(subject.network, subject.counts(text)))
            if not has_probabilities:
                values["spam_probability"] = None
            counts = zip(subject.vocabulary.words, values.pop("counts"), strict=True)
            examples.append(schema.Example(text, label, {word: count for word, count in counts if count}, **values))
    return examples


def records(subject: Subject, has_probabilities: bool = True) -> list[schema.Record]:
    rows = [record for name, split in subject.splits.items() for record in _records(subject, split, name)]
    for row in () if has_probabilities else rows:
        row.probability = None
    return rows


def _records(subject: Subject, split: Split, name: schema.SplitName) -> list[schema.Record]:
    passed = subject.on_vectors(split)
    columns = passed._asdict() | {"probability": passed.probability}
    if len(subject.vocabulary) <= format1.MOST_WORDS_WITH_COUNTS:
        columns["counts"] = split.vectors.dense()
    as_lists = [(values + 0.0).tolist() for values in columns.values()]  # adding zero turns -0.0 into 0.0
    by_vector = [dict(zip(columns, values, strict=True)) for values in zip(*as_lists, strict=True)]
    return [
        schema.Record(split=name, split_index=index, message=text, label=1 if label else 0, **by_vector[vector])
        for index, ((text, label), vector) in enumerate(zip(split.messages, split.vector_of.tolist(), strict=True))
    ]


def snapshots(subject: Subject, training: Training) -> list[schema.Snapshot]:
    rows = []
    for epoch, network in training.history.items():
        metrics = subject.with_network(network).metrics(subject.test)
        brief = schema.BriefMetrics(*(getattr(metrics, name) for name in _BRIEF_FIELDS))
        rows.append(
            schema.Snapshot(epoch, training.losses[epoch - 1] if epoch else None, parameters_of(network), brief)
        )
    return rows
