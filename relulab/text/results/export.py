"""A run's records and sweep as CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from relulab.kit.spreadsheet import to_csv
from relulab.text.analysis.subject import Subject
from relulab.text.results import format1, schema


def record_columns(subject: Subject) -> dict[str, list[Any]]:
    """Every message and its way through the network, as columns, in the order of the archive's records."""
    splits = subject.splits
    texts, labels = zip(*subject.messages, strict=True)
    columns: dict[str, list[Any]] = {
        "split": [name for name, split in splits.items() for _ in range(len(split))],
        "split_index": [index for split in splits.values() for index in range(len(split))],
        "message": list(texts),
        "label": list(labels),
        "class": [subject.class_names[label] for label in labels],
    }
    if len(subject.vocabulary) <= format1.MOST_WORDS_WITH_COUNTS:
        counts = np.concatenate([split.counts.dense() for split in splits.values()])
        counts = counts.astype(int) if (counts == counts.round()).all() else counts  # an imported model may weigh them
        columns |= zip((f"count_{word}" for word in subject.vocabulary.words), counts.T.tolist(), strict=True)
    parts = ["preactivations", "activations", "contributions", "logit"]
    for part in [*parts, "probability"] if subject.gives == "probability" else parts:
        by_split = [getattr(subject.on_vectors(split), part)[split.vector_of] for split in splits.values()]
        values = np.concatenate(by_split) + 0.0  # adding zero turns -0.0 into 0.0
        names = [f"{part[:-1]}_{neuron}" for neuron in range(subject.hidden)] if values.ndim > 1 else [part]
        columns |= zip(names, values.reshape(len(values), -1).T.tolist(), strict=True)
    return columns


def records_csv(subject: Subject) -> bytes:
    columns = record_columns(subject)
    return to_csv(list(columns), zip(*columns.values(), strict=True))


def sweep_csv(sweep: Sequence[schema.SweepRow], vocabulary: Sequence[str], hidden: int) -> bytes:
    # A spreadsheet has 16,384 columns, so a large model's incoming weights stay in the archive.
    words = vocabulary if len(vocabulary) * hidden <= 1000 else []
    header = [
        "initialization_seed",
        "accuracy",
        "cross_entropy",
        "mcc",
        "predictions_disagree_with_saved",
        "route",
    ]
    for part in ("role", "held_out_active_count", "V_weight", "W_bias"):
        header += [f"{part}_{neuron}" for neuron in range(hidden)]
    header += ["V_bias", *(f"W_weight_{neuron}_{word}" for neuron in range(hidden) for word in words)]
    rows = (
        [
            *(row.initialization_seed, row.held_out.accuracy, row.held_out.cross_entropy, row.held_out.mcc),
            *(row.predictions_disagree_with_saved, row.route, *row.neuron_roles, *row.held_out_active_counts),
            *(*row.parameters.write[0], *row.parameters.hidden_bias, *row.parameters.output_bias),
            *(weight for weights in row.parameters.read for weight in weights[: len(words)]),
        ]
        for row in sweep
    )
    return to_csv(header, rows)
