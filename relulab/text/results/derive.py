"""Everything in the archives that follows from the messages and the weights.

Training writes what this computes, and verifying computes it again and compares.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import torch

from relulab.text.analysis.ceiling import ceiling
from relulab.text.analysis.census import Census
from relulab.text.analysis.interventions import standard_ablations
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset
from relulab.text.data.messages import Message
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.model import explain
from relulab.text.results import plan, schema
from relulab.text.results.run import Run, model_from, parameters_of_each
from relulab.text.settings import Settings

_MOST_WORDS_WITH_COUNTS = 32
_BRIEF_FIELDS = schema.BriefMetrics.__struct_fields__


@dataclass(frozen=True)
class Trained:
    """What only training can tell."""

    parameters: schema.Parameters
    train_loss: list[float]
    history: Mapping[int, schema.Parameters]  # by epoch
    sweep: Ensemble | None
    versions: dict[str, str]


def derive(settings: Settings, dataset: Dataset, subject: Subject, trained: Trained) -> Run:
    """`subject` holds `trained.parameters` and the counted `dataset`."""
    digest = messages_sha256(dataset.train, dataset.test)
    head = schema.FORMAT_VERSION, plan.run_id(settings, dataset.sha256, digest)
    census = None
    if trained.sweep is not None:
        census = Census.take(subject, plan.sweep_seeds(settings.sweep or 0, settings.seed), trained.sweep)

    results = schema.Results(
        *head,
        settings=settings,
        versions=trained.versions,
        dataset=schema.DatasetInfo(dataset.name, dataset.credit, dataset.class_names, dataset.notes, digest),
        dataset_sha256=dataset.sha256,
        vocabulary=list(subject.vocabulary.words),
        train_count=len(dataset.train),
        train_loss=trained.train_loss,
        parameters=trained.parameters,
        held_out=_held_out(subject),
        examples=_examples(subject),
    )
    records = _records(subject, subject.train, "train") + _records(subject, subject.test, "test")
    activations = schema.Activations(*head, dataset.sha256, trained.parameters, records)
    best = ceiling(subject.test)
    interpretation = schema.Interpretation(
        *head,
        activation_archive=schema.FileHash(""),  # hashes are of bytes, so saving fills them in
        results=schema.FileHash(""),
        ceiling=schema.EncodingCeiling(len(subject.train.bags | subject.test.bags), best.accuracy, best.cross_entropy),
        ablations=[
            schema.Ablation(list(change.neurons), change.method, effect.after, len(effect.changed))
            for change, effect in standard_ablations(subject).items()
        ],
        history=snapshots(subject, trained.train_loss, trained.history),
        fixed_split_initialization_sweep=sweep_rows(census) if census else [],
    )
    return Run(schema.Archives(results, activations, interpretation), subject, census)


def messages_sha256(train: Sequence[Message], test: Sequence[Message]) -> str:
    """Covers the words that are not counted, which no recomputed number does."""
    return hashlib.sha256(msgspec.json.encode([train, test])).hexdigest()


def sweep_rows(census: Census) -> list[schema.SweepRow]:
    return list(
        map(
            schema.SweepRow,
            census.seeds,
            parameters_of_each(census.models),
            map(schema.BriefMetrics, *(census.held_out[name].tolist() for name in _BRIEF_FIELDS)),
            census.active_counts.tolist(),
            census.disagreements.tolist(),
            census.roles,
            census.routes,
        )
    )


def _held_out(subject: Subject) -> schema.HeldOut:
    negatives, positives = subject.test.occurrences(())
    metrics = msgspec.structs.asdict(subject.metrics(subject.test))
    return schema.HeldOut(**metrics, all_zero_inputs=negatives + positives, all_zero_spam=positives)


def _examples(subject: Subject) -> list[schema.Example]:
    """The first held-out message of each outcome: caught, missed, false alarm, and rightly passed."""
    test = subject.test
    called_spam = subject.trace_messages(test).logit > 0
    examples = []
    for label, called in ((1, True), (1, False), (0, True), (0, False)):
        for row in ((test.labels == label) & (called_spam == called)).nonzero()[:1, 0].tolist():
            text = test.messages[row].text
            (values,) = explain(subject.model, [text])
            counts = zip(subject.vocabulary.words, values.pop("counts"), strict=True)
            examples.append(schema.Example(text, label, {word: count for word, count in counts if count}, **values))
    return examples


def _records(subject: Subject, split: Split, name: schema.SplitName) -> list[schema.Record]:
    traced = subject.trace_vectors(split)
    columns: dict[str, torch.Tensor] = traced._asdict() | {"probability": traced.probability}
    if len(subject.vocabulary.words) <= _MOST_WORDS_WITH_COUNTS:
        columns["counts"] = split.vectors.to_dense()
    as_lists = [(values + 0.0).tolist() for values in columns.values()]  # adding zero turns -0.0 into 0.0
    by_vector = [dict(zip(columns, values, strict=True)) for values in zip(*as_lists, strict=True)]
    return [
        schema.Record(split=name, split_index=index, message=text, label=1 if label else 0, **by_vector[vector])
        for index, ((text, label), vector) in enumerate(zip(split.messages, split.vector_of.tolist(), strict=True))
    ]


def snapshots(
    subject: Subject, train_loss: Sequence[float], history: Mapping[int, schema.Parameters]
) -> list[schema.Snapshot]:
    rows = []
    for epoch, parameters in history.items():
        metrics = subject.with_model(model_from(subject.vocabulary, parameters)).metrics(subject.test)
        brief = schema.BriefMetrics(*(getattr(metrics, name) for name in _BRIEF_FIELDS))
        rows.append(schema.Snapshot(epoch, train_loss[epoch - 1] if epoch else None, parameters, brief))
    return rows
