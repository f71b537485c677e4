"""A model together with its data: what every analysis starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from relulab.errors import EditError
from relulab.kit.store import stored
from relulab.nets.sparse import Array, Counts
from relulab.reader.messages import SPAM_CLASSES, ClassNames, Message
from relulab.text.data.counts import Split, count_words
from relulab.text.data.words import Vocabulary
from relulab.text.network.metrics import Metrics, measure
from relulab.text.network.weights import Forward, Network, Pass, Replace, forward, unchanged

_MOST_DENSE_COUNTS = 100_000_000

# What a score tells: the model's class and its probability, only its class, or only the higher of two classes.
Gives = Literal["probability", "class", "comparison"]


def loss_name(gives: Gives) -> str:
    """One formula, which is a cross-entropy only if the scores stand for probabilities."""
    return "cross-entropy" if gives == "probability" else "logistic loss"


@dataclass(frozen=True, eq=False)
class Subject:
    network: Network
    vocabulary: Vocabulary
    train: Split
    test: Split
    class_names: ClassNames = SPAM_CLASSES
    gives: Gives = "probability"
    edited_forward: Forward | None = None  # a notebook's, in place of the pass that training used

    @property
    def hidden(self) -> int:
        return self.network.hidden

    @property
    def message_count(self) -> int:
        return sum(map(len, self.splits.values()))

    @property
    def has_held_out(self) -> bool:
        """An imported model may have none. Then `test` is `train`, and no figure may be called held-out."""
        return self.test is not self.train

    @property
    def test_name(self) -> str:
        return "held-out" if self.has_held_out else "training"

    @property
    def splits(self) -> dict[Literal["train", "test"], Split]:
        return {"train": self.train, "test": self.test} if self.has_held_out else {"train": self.train}

    @property
    def messages(self) -> list[Message]:
        """By their numbers."""
        return [message for split in self.splits.values() for message in split.messages]

    def with_network(self, network: Network) -> "Subject":
        return replace(self, network=network)

    @stored
    def following(self, edited_forward: Forward) -> "Subject":
        return replace(self, edited_forward=edited_forward)

    def run(self, counts: Counts | Array, intervene: Replace = unchanged) -> Pass:
        """The forward pass on (message, word) counts."""
        if self.edited_forward is None:
            return forward(self.network, counts, intervene)
        if counts.shape[0] * counts.shape[1] > _MOST_DENSE_COUNTS:
            raise EditError("forward gets its counts as one ordinary array, and this run's are too many for that.")
        return self.edited_forward(self.network, counts.dense() if isinstance(counts, Counts) else counts, intervene)

    def counts(self, text: str) -> Array:
        """(1, word): a batch of one message."""
        return count_words(self.vocabulary, [text]).dense()

    def score(self, text: str) -> float:
        return self.run(count_words(self.vocabulary, [text])).logit.item()

    def number_of(self, split: Split, row: int) -> int:
        """Messages are numbered as the archive's records are: the training ones, then the held-out ones."""
        return int(row) + (0 if split is self.train else len(self.train))

    def message(self, number: int) -> Message:
        is_held_out = number >= len(self.train)
        return self.test.messages[number - len(self.train)] if is_held_out else self.train.messages[number]

    @stored
    def on_vectors(self, split: Split) -> Pass:
        """The forward pass on each distinct count vector of a split."""
        return self.run(split.vectors)

    def scores(self, split: Split) -> Array:
        """(message,)."""
        return self.on_vectors(split).logit[split.vector_of]

    @stored
    def metrics(self, split: Split) -> Metrics:
        return measure(self.on_vectors(split).logit, split.class_counts)

    @cached_property
    def mean_activations(self) -> Array:
        """(neuron,) over the training messages."""
        return self.train.sizes @ self.on_vectors(self.train).activations / len(self.train)
