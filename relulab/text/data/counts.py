"""A split as the network sees it: word counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from relulab.text.data.messages import Message
from relulab.text.data.words import Bag, Vocabulary


def count_matrix(bags: Sequence[Bag], word_count: int) -> Tensor:
    """Counts as a sparse (bag, word) matrix: a message holds only a few words of a large vocabulary."""
    rows = [row for row, bag in enumerate(bags) for _ in bag]
    columns = [word for bag in bags for word in bag]
    positions = torch.tensor([rows, columns], dtype=torch.int64)
    shape = (len(bags), word_count)
    # Coalescing adds up the entries of a repeated word.
    return torch.sparse_coo_tensor(positions, torch.ones(len(rows)), shape, check_invariants=False).coalesce()


def count_words(vocabulary: Vocabulary, texts: Sequence[str]) -> Tensor:
    """Dense (message, word) counts."""
    if isinstance(texts, str):
        raise TypeError("Pass a list of messages, not one string.")
    return count_matrix([vocabulary.bag(text) for text in texts], len(vocabulary.words)).to_dense()


@dataclass(frozen=True, eq=False)
class Split:
    """Messages grouped by count vector.

    Messages with equal counts are one input to the network, so each distinct vector is stored and
    computed once. With the three default words, 5,159 messages have 9 vectors between them.
    """

    messages: Sequence[Message]
    bags: dict[Bag, int]  # each distinct bag of words, and its row in `vectors`
    vectors: Tensor  # (vector, word), sparse
    vector_of: Tensor  # (message,) row in `vectors`
    labels: Tensor  # (message,)
    class_counts: Tensor  # (label, vector) how many messages of each class have the vector

    @classmethod
    def count(cls, messages: Sequence[Message], vocabulary: Vocabulary) -> Self:
        bags: dict[Bag, int] = {}
        vector_of = torch.tensor([bags.setdefault(vocabulary.bag(text), len(bags)) for text, _ in messages])
        labels = torch.tensor([label for _, label in messages])
        class_counts = torch.stack([vector_of[labels == label].bincount(minlength=len(bags)) for label in (0, 1)])
        vectors = count_matrix(list(bags), len(vocabulary.words))
        return cls(messages, bags, vectors, vector_of, labels, class_counts.double())

    @property
    def sizes(self) -> Tensor:
        """(vector,) how many messages have each vector."""
        return self.class_counts.sum(dim=0)

    def dense(self, vector_rows: Tensor) -> Tensor:
        """(row, word) counts of the given vectors."""
        return self.vectors.index_select(0, vector_rows).to_dense()

    def occurrences(self, bag: Bag) -> tuple[int, int]:
        """How many (non-spam, spam) messages have exactly these words."""
        if bag not in self.bags:
            return 0, 0
        negatives, positives = self.class_counts[:, self.bags[bag]].tolist()
        return int(negatives), int(positives)
