"""What the command line prints."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from relulab.kit import numbers
from relulab.kit.numbers import counted, fixed, percent, signed
from relulab.kit.shell import safe
from relulab.text.analysis.ceiling import vectors_repeat
from relulab.text.analysis.mechanisms import kind_name, kind_of, share_interval
from relulab.text.analysis.ranking import largest, leading
from relulab.text.analysis.subject import loss_name
from relulab.text.data.words import Vocabulary
from relulab.text.network.metrics import Metrics, beats_baseline
from relulab.text.results import schema
from relulab.text.results.run import saved_network, vocabulary_of
from relulab.text.views.names import standing

_MOST_NEURONS = 8
_MOST_WORDS = 4
_MOST_CREDITS = 12


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[safe(cell).replace(numbers.MINUS, "-") for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in cells) for column in range(len(cells[0]))]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def summary(archives: schema.Archives) -> list[str]:
    results = archives.results
    settings = results.settings
    title = (
        f"{results.dataset.name}: {counted(len(results.vocabulary), 'word')}, {counted(settings.hidden, 'neuron')}, "
        f"{counted(settings.epochs, 'epoch')}, seed {settings.seed}"
    )
    if imported := results.imported:
        size = f"{counted(len(results.vocabulary), 'input')}, {counted(settings.hidden, 'neuron')}"
        title = f"Imported from {imported.model}: {size}"
        negative, positive = results.dataset.class_names
        if imported.gives == "comparison":
            title += f". Of its {imported.class_count} classes, this compares only {positive} with {negative}"
    return [title, "", *_held_out(archives), "", *_neurons(archives), *_sweep(archives)]


def metrics_rows(
    metrics: Metrics, results: schema.Results, best_loss: float | None = None
) -> list[tuple[str, str, str]]:
    names = results.dataset.class_names
    baseline = f"always {names[metrics.majority_label]}: {percent(metrics.baseline_accuracy, 2)}"
    called = metrics.true_positives + metrics.false_positives
    precision = percent(metrics.spam_precision, 2) if called else "n/a"
    recall = percent(metrics.spam_recall, 2) if metrics.positives else "n/a"
    best = "" if best_loss is None else f"best possible with these words: {fixed(best_loss, 4)}"
    return [
        ("accuracy", percent(metrics.accuracy, 2), f"{metrics.correct:,}/{metrics.count:,}; {baseline}"),
        (f"{names.positive} precision", precision, counted(metrics.false_positives, "false alarm")),
        (f"{names.positive} recall", recall, f"{metrics.true_positives:,} of {metrics.positives:,} caught"),
        ("MCC", fixed(metrics.mcc, 4), ""),
        (loss_name(results.gives), fixed(metrics.cross_entropy, 4), best),
    ]


def _held_out(archives: schema.Archives) -> list[str]:
    results, _, interpretation = archives
    held_out, names, best = results.tested, results.dataset.class_names, interpretation.ceiling
    has_ceiling = not results.imported and vectors_repeat(
        best.distinct_count_vectors, results.train_count + held_out.count
    )
    all_zero = f"no counted word, so one score for all; {held_out.all_zero_spam:,} are {names.positive}"
    rows = [
        *metrics_rows(held_out, results, best.cross_entropy if has_ceiling else None),
        ("all-zero inputs", f"{held_out.all_zero_inputs:,}", all_zero),
    ]
    split = "Held out" if results.held_out else "On the training messages"
    return [f"{split} ({counted(held_out.count, 'message')})", *table(rows)]


def _neurons(archives: schema.Archives) -> list[str]:
    results, vocabulary = archives.results, vocabulary_of(archives.results)
    contributions = np.array([row.contributions for row in archives.activations.records if row.split == "train"])
    parameters, names = results.parameters, results.dataset.class_names
    read, writes = saved_network(results).read, parameters.write[0]
    rows = [("neuron", "reads", "bias", "writes")]
    for neuron in leading(contributions, _MOST_NEURONS):
        weights = read[neuron]
        words = [
            f"{numbers.shortened(vocabulary.name(at), 16)} {signed(weights[at], 3)}"
            for at in sorted(largest(np.abs(weights), _MOST_WORDS))
            if weights[at]
        ]
        reads = ", ".join(words) + (", ..." if np.count_nonzero(weights) > _MOST_WORDS else "")
        write = f"{signed(writes[neuron], 3)} (towards {names[writes[neuron] > 0]})"
        rows.append((str(neuron), reads, signed(parameters.hidden_bias[neuron], 3), write))
    rows.append(("output", "", signed(parameters.output_bias[0], 3), ""))
    rest = len(writes) - _MOST_NEURONS
    return [
        "Weights",
        *table(rows),
        *([f"  and {counted(rest, 'neuron')} with less sway"] if rest > 0 else []),
    ]


def _sweep(archives: schema.Archives) -> list[str]:
    results, sweep = archives.results, archives.interpretation.fixed_split_initialization_sweep
    if not sweep:
        return []
    learned = beats_baseline([row.held_out.accuracy for row in sweep], results.tested).sum()
    rows = [("the neurons write", "seeds", "share (95% interval)")]
    for kind, count in Counter(kind_of(row.neuron_roles) for row in sweep).most_common():
        low, high = share_interval(count, len(sweep))
        name = kind_name(kind, results.settings.hidden, results.dataset.class_names)
        rows.append((name, f"{count:,}", f"{percent(count / len(sweep))} ({percent(low)} to {percent(high)})"))
    return [
        "",
        f"Sweep: {learned:,} of {counted(len(sweep), 'initialization')} beat the baseline",
        *table(rows),
    ]


def explanation(text: str, values: dict[str, Any], results: schema.Results, vocabulary: Vocabulary) -> list[str]:
    """`values` is one of `explain`'s dicts."""
    names, logit = results.dataset.class_names, values["logit"]
    listed = [(word, count) for word, count in enumerate(values["counts"]) if count or len(vocabulary) <= 8]
    counts = [f"{vocabulary.name(word)} {round(count, 3):g}" for word, count in listed]
    contributions, writes = values["neuron_contributions"], results.parameters.write[0]
    shown = sorted(largest(np.abs(contributions), _MOST_NEURONS))
    rows = [("", "activation", "x weight", "= contribution")]
    rows += [
        (
            f"neuron {at}",
            fixed(values["hidden_activations"][at], 3),
            signed(writes[at], 3),
            signed(contributions[at], 3),
        )
        for at in shown
    ]
    if rest := [value for at, value in enumerate(contributions) if at not in shown]:
        rows.append((counted(len(rest), "other"), "", "", signed(sum(rest), 3)))
    rows += [
        ("bias", "", "", signed(results.parameters.output_bias[0], 3)),
        ("score", "", "", signed(logit, 3)),
    ]
    verdict = standing(names, results.gives, logit) + (" (exactly on the decision boundary)" if logit == 0 else "")
    if results.gives == "comparison":
        answer = f"Comparison of two classes: {verdict}. The model's own answer may be another class."
    elif results.gives == "class":
        answer = f"Class: {verdict}."
    else:
        answer = f"Class: {verdict}. Probability of {names.positive}: {numbers.probability(values['spam_probability'])}"
    return [
        f"Message: {numbers.shortened(text, 500)}",
        f"{'Inputs' if results.imported else 'Counts'}: {', '.join(counts) or 'no counted word'}",
        *table(rows),
        answer,
    ]


def word_credit(credit: Mapping[str, float], logit: float, vocabulary: Vocabulary) -> list[str]:
    """`credit` holds the largest first."""
    values = list(credit.values())
    rows = [("the empty message", signed(logit - sum(values), 3))]
    rows += [(vocabulary.name_of(word), signed(credit[word], 3)) for word in list(credit)[:_MOST_CREDITS]]
    if rest := values[_MOST_CREDITS:]:
        rows.append((counted(len(rest), "other word"), signed(sum(rest), 3)))
    return ["Word credit, which adds up to the score:", *table(rows)]
