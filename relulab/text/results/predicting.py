"""A saved model's scores for many new messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relulab.kit.spreadsheet import to_csv
from relulab.nets.sparse import Array
from relulab.reader.messages import ClassNames
from relulab.text.analysis.subject import Gives
from relulab.text.data.counts import count_words
from relulab.text.network.metrics import Metrics, measure
from relulab.text.network.weights import forward, sigmoid
from relulab.text.results.run import saved_network, vocabulary_of
from relulab.text.results.schema import Results

_AT_A_TIME = 10_000  # messages, so that a wide model's hidden values stay small


@dataclass(frozen=True)
class Predictions:
    texts: Sequence[str]
    logits: Array  # (message,)
    class_names: ClassNames
    gives: Gives

    @classmethod
    def of(cls, results: Results, texts: Sequence[str]) -> Self:
        network, vocabulary = saved_network(results), vocabulary_of(results)
        pieces = (texts[start : start + _AT_A_TIME] for start in range(0, len(texts), _AT_A_TIME))
        logits = np.concatenate([forward(network, count_words(vocabulary, piece)).logit for piece in pieces])
        return cls(texts, logits, results.dataset.class_names, results.gives)

    def csv(self, for_excel: bool = True) -> bytes:
        columns: dict[str, Sequence[object]] = {"message": self.texts, "logit": self.logits.tolist()}
        if self.gives == "probability":
            columns["probability"] = sigmoid(self.logits).tolist()
        higher = [self.class_names[is_positive] for is_positive in (self.logits > 0).tolist()]
        columns["higher_of_the_two" if self.gives == "comparison" else "predicted"] = higher
        return to_csv(list(columns), zip(*columns.values(), strict=True), for_excel)

    def metrics(self, labels: Sequence[int | None]) -> Metrics:
        """A message without a label counts for neither class."""
        return measure(self.logits, [[label == known for label in labels] for known in (0, 1)])
