"""How good a set of scores is."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from relulab.nets.regression import mcc_of_counts


class Metrics(msgspec.Struct, frozen=True):
    """A ratio with nothing to divide by is 0, as in scikit-learn."""

    count: int
    accuracy: float
    cross_entropy: float
    spam_precision: float
    spam_recall: float
    mcc: float
    always_nonspam_accuracy: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def correct(self) -> int:
        return self.true_positives + self.true_negatives

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def majority_label(self) -> int:
        return int(self.always_nonspam_accuracy < 0.5)

    @property
    def baseline_accuracy(self) -> float:
        """What always answering with the commoner class scores."""
        return max(self.always_nonspam_accuracy, 1 - self.always_nonspam_accuracy)


def beats_baseline(accuracy: ArrayLike, saved: Metrics) -> NDArray[np.bool_]:
    """More messages right than by always giving the commoner answer. `saved` is any model's, on the same split."""
    return np.asarray(accuracy) > saved.baseline_accuracy + 0.5 / saved.count


def measure_each(logits: ArrayLike, class_counts: ArrayLike) -> dict[str, NDArray[Any]]:
    """The fields of `Metrics` for many models: (seed, row) scores → (seed,) values.

    A row stands for a group of messages with one score. `class_counts` is (label, row).
    """
    scores = np.asarray(logits, dtype=np.float64)
    negatives, positives = np.asarray(class_counts, dtype=np.float64)
    count = negatives.sum() + positives.sum()

    called_spam = scores > 0  # the tie rule: exactly zero is non-spam
    caught, false_alarms = (called_spam * positives).sum(-1), (called_spam * negatives).sum(-1)
    missed, passed = positives.sum() - caught, negatives.sum() - false_alarms
    # logaddexp(0, -score) is -log(sigmoid(score)), and stays finite for any score.
    loss = (positives * np.logaddexp(0, -scores) + negatives * np.logaddexp(0, scores)).sum(-1)
    return {
        "count": np.full(len(scores), int(count)),
        "accuracy": (caught + passed) / count,
        "cross_entropy": loss / count,
        "spam_precision": caught / np.maximum(caught + false_alarms, 1),
        "spam_recall": caught / np.maximum(caught + missed, 1),
        "mcc": mcc_of_counts(caught, false_alarms, missed, passed),
        "always_nonspam_accuracy": np.full(len(scores), negatives.sum() / count),
        "true_positives": caught.astype(int),
        "false_positives": false_alarms.astype(int),
        "false_negatives": missed.astype(int),
        "true_negatives": passed.astype(int),
    }


def measure(logits: ArrayLike, class_counts: ArrayLike) -> Metrics:
    """One model's metrics, from (row,) scores and (label, row) counts."""
    columns = measure_each(np.asarray(logits)[None], class_counts)
    return Metrics(**{name: values.item() for name, values in columns.items()})
