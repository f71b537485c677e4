"""What the command line prints."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from relulab.kit import numbers
from relulab.kit.numbers import counted, fixed, percent, signed
from relulab.text.analysis.mechanisms import kind_name, kind_of, share_interval
from relulab.text.results import schema

_MOST_NEURONS = 8
_MOST_WORDS = 4
# Control characters, the marks that reverse the direction of text, and bytes that were not text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(line: str) -> str:
    """One line that cannot move the cursor or recolour the terminal."""
    return _UNSAFE.sub(lambda match: ascii(match.group())[1:-1], line)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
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
    return [title, "", *_held_out(archives), "", *_neurons(results), *_sweep(archives)]


def _held_out(archives: schema.Archives) -> list[str]:
    held_out, names = archives.results.held_out, archives.results.dataset.class_names
    best = archives.interpretation.ceiling
    baseline = f"always {names[held_out.majority_label]}: {percent(held_out.baseline_accuracy, 2)}"
    called = held_out.true_positives + held_out.false_positives
    rows = [
        ("accuracy", percent(held_out.accuracy, 2), f"{held_out.correct:,}/{held_out.count:,}; {baseline}"),
        (
            f"{names.positive} precision",
            percent(held_out.spam_precision, 2) if called else "n/a",
            counted(held_out.false_positives, "false alarm"),
        ),
        (
            f"{names.positive} recall",
            percent(held_out.spam_recall, 2),
            f"{held_out.true_positives:,} of {held_out.positives:,} caught",
        ),
        ("MCC", fixed(held_out.mcc, 4), ""),
        (
            "cross-entropy",
            fixed(held_out.cross_entropy, 4),
            f"best possible with these words: {fixed(best.cross_entropy, 4)}",
        ),
        (
            "all-zero inputs",
            f"{held_out.all_zero_inputs:,}",
            f"no counted word, so one score for all; {held_out.all_zero_spam:,} are {names.positive}",
        ),
    ]
    return [f"Held out ({counted(held_out.count, 'message')})", *_table(rows)]


def _leading(values: Sequence[float], count: int) -> list[int]:
    return sorted(sorted(range(len(values)), key=lambda at: -abs(values[at]))[:count])


def _neurons(results: schema.Results) -> list[str]:
    parameters, names = results.parameters, results.dataset.class_names
    writes = parameters.write[0]
    rows = [("neuron", "reads", "bias", "writes")]
    for neuron in _leading(writes, _MOST_NEURONS):
        weights = parameters.read[neuron]
        words = [
            f"{numbers.shortened(results.vocabulary[at], 16)} {signed(weights[at], 3)}"
            for at in _leading(weights, _MOST_WORDS)
        ]
        reads = ", ".join(words) + (", ..." if len(weights) > _MOST_WORDS else "")
        write = f"{signed(writes[neuron], 3)} (towards {names[writes[neuron] > 0]})"
        rows.append((str(neuron), reads, signed(parameters.hidden_bias[neuron], 3), write))
    rows.append(("output", "", signed(parameters.output_bias[0], 3), ""))
    rest = len(writes) - _MOST_NEURONS
    return [
        "Weights",
        *_table(rows),
        *([f"  and {counted(rest, 'neuron')} with smaller outgoing weights"] if rest > 0 else []),
    ]


def _sweep(archives: schema.Archives) -> list[str]:
    results, sweep = archives.results, archives.interpretation.fixed_split_initialization_sweep
    if not sweep:
        return []
    learned = sum(row.held_out.accuracy > results.held_out.baseline_accuracy + 1e-9 for row in sweep)
    rows = [("the neurons write", "seeds", "share (95% interval)")]
    for kind, count in Counter(kind_of(row.neuron_roles) for row in sweep).most_common():
        low, high = share_interval(count, len(sweep))
        name = kind_name(kind, results.settings.hidden, results.dataset.class_names)
        rows.append((name, f"{count:,}", f"{percent(count / len(sweep))} ({percent(low)} to {percent(high)})"))
    return [
        "",
        f"Sweep: {learned:,} of {counted(len(sweep), 'initialization')} beat the baseline",
        *_table(rows),
    ]


def explanation(text: str, values: dict[str, Any], results: schema.Results) -> list[str]:
    """`values` is one of `explain`'s dicts."""
    names, logit = results.dataset.class_names, values["logit"]
    pairs = zip(results.vocabulary, values["counts"], strict=True)
    counts = [f"{word} {count:.0f}" for word, count in pairs if count or len(results.vocabulary) <= 8]
    contributions, writes = values["neuron_contributions"], results.parameters.write[0]
    shown = _leading(contributions, _MOST_NEURONS)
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
    verdict = names[logit > 0] + (" (exactly on the decision boundary)" if logit == 0 else "")
    return [
        f"Message: {numbers.shortened(text, 500)}",
        f"Counts: {', '.join(counts) or 'no counted word'}",
        *_table(rows),
        f"Class: {verdict}. Probability of {names.positive}: {numbers.probability(values['spam_probability'])}",
    ]
