"""A run's records and sweep as CSV."""

from collections.abc import Sequence

from relulab.kit.spreadsheet import to_csv
from relulab.text.results import schema


def records_csv(results: schema.Results, records: Sequence[schema.Record]) -> bytes:
    counted = results.vocabulary if records[0].counts is not None else []
    header = ["split", "split_index", "message", "label", "class", *(f"count_{word}" for word in counted)]
    for part in ("preactivation", "activation", "contribution"):
        header += [f"{part}_{neuron}" for neuron in range(results.settings.hidden)]
    rows = (
        [
            *(row.split, row.split_index, row.message, row.label, results.dataset.class_names[row.label]),
            *map(int, row.counts or ()),
            *(*row.preactivations, *row.activations, *row.contributions, row.logit, row.probability),
        ]
        for row in records
    )
    return to_csv([*header, "logit", "probability"], rows)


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
