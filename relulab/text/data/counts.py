"""Messages as the network sees them: word counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relulab.nets.sparse import Array, Counts
from relulab.reader.messages import Message
from relulab.text.data.words import Bag, Vocabulary, listed_texts


def inputs_of(bags: Sequence[Bag], vocabulary: Vocabulary) -> Counts:
    """(bag, word). They are the counts themselves, unless an imported model weighs them."""
    counts = Counts.of(bags, len(vocabulary))
    return counts.with_values(vocabulary.weighed(counts.rows, counts.words, counts.values))


def count_words(vocabulary: Vocabulary, texts: Iterable[str]) -> Counts:
    """(message, word)."""
    return inputs_of([vocabulary.bag(text) for text in listed_texts(texts, "messages")], vocabulary)


@dataclass(frozen=True, eq=False)
class Split:
    """Messages grouped by count vector.

    Messages with equal counts are one input to the network, so each distinct vector is stored and
    computed once. With the three default words, 5,159 messages have 9 vectors between them.
    """

    messages: Sequence[Message]
    bags: dict[Bag, int]  # each distinct bag of words, and its row in `vectors`
    vectors: Counts  # (vector, word)
    vector_of: Array  # (message,) row in `vectors`
    labels: Array  # (message,)
    class_counts: Array  # (label, vector) how many messages of each class have the vector

    @classmethod
    def count(cls, messages: Sequence[Message], vocabulary: Vocabulary) -> Self:
        return cls.of(messages, (vocabulary.bag(text) for text, _ in messages), vocabulary)

    @classmethod
    def of(cls, messages: Sequence[Message], their_bags: Iterable[Bag], vocabulary: Vocabulary) -> Self:
        bags: dict[Bag, int] = {}
        vector_of = np.array([bags.setdefault(bag, len(bags)) for bag in their_bags])
        labels = np.array([label for _, label in messages])
        class_counts = np.stack([np.bincount(vector_of[labels == label], minlength=len(bags)) for label in (0, 1)])
        return cls(messages, bags, inputs_of(list(bags), vocabulary), vector_of, labels, class_counts.astype(float))

    def __len__(self) -> int:
        return len(self.messages)

    @cached_property
    def sizes(self) -> Array:
        """(vector,) how many messages have each vector."""
        return self.class_counts.sum(axis=0)

    @cached_property
    def counts(self) -> Counts:
        """(message, word), for work that tells messages with equal counts apart."""
        return self.vectors.taken(self.vector_of)

    @cached_property
    def holding(self) -> Array:
        """(label, word) how many messages of each class hold the word."""
        return self.class_counts @ self.vectors.presence

    def occurrences(self, bag: Bag) -> tuple[int, int]:
        """How many (non-spam, spam) messages have exactly these words."""
        if bag not in self.bags:
            return 0, 0
        negatives, positives = self.class_counts[:, self.bags[bag]].tolist()
        return int(negatives), int(positives)
