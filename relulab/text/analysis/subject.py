"""A model together with its data: what every analysis starts from."""

from dataclasses import dataclass, field
from functools import cached_property

from torch import Tensor

from relulab.text.data.counts import Split, count_words
from relulab.text.data.messages import SPAM_CLASSES, ClassNames
from relulab.text.data.words import Vocabulary
from relulab.text.network.metrics import Metrics, measure
from relulab.text.network.model import ReadWriteClassifier, Trace


@dataclass(frozen=True, eq=False)
class Subject:
    model: ReadWriteClassifier  # from `frozen_model`, so that what is remembered below stays true
    train: Split
    test: Split
    class_names: ClassNames = SPAM_CLASSES
    _traces: dict[Split, Trace] = field(default_factory=dict, init=False, repr=False)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary

    @property
    def hidden(self) -> int:
        return self.model.W.out_features

    def with_model(self, model: ReadWriteClassifier) -> "Subject":
        return Subject(model, self.train, self.test, self.class_names)

    def counts(self, text: str) -> Tensor:
        """(1, word): a batch of one message."""
        return count_words(self.vocabulary, [text]).double()

    def trace_vectors(self, split: Split) -> Trace:
        """The forward pass on each distinct count vector of a split."""
        if split not in self._traces:
            self._traces[split] = self.model.trace(split.vectors)
        return self._traces[split]

    def trace_messages(self, split: Split) -> Trace:
        return Trace(*(values[split.vector_of] for values in self.trace_vectors(split)))

    def metrics(self, split: Split) -> Metrics:
        return measure(self.trace_vectors(split).logit, split.class_counts)

    @cached_property
    def mean_activations(self) -> Tensor:
        """(neuron,) over the training messages."""
        return self.train.sizes @ self.trace_vectors(self.train).activations / len(self.train.messages)
