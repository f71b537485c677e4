"""Inputs on which equally good models disagree: what the data left undecided."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.analysis.census import Census
from relulab.text.analysis.ranking import leading_words
from relulab.text.data.words import Bag

_WORDS_SEARCHED = 8
_LONGEST_MESSAGE = 3


class Dispute(NamedTuple):
    bag: Bag
    spam_share: float  # of the tied models
    occurrences: int  # in both splits


def tied_models(census: Census) -> Array:
    """(seed,) the largest group that beats the baseline with one and the same held-out confusion matrix."""
    pool = census.learned if census.learned.any() else ~census.learned
    caught, false_alarms = (census.held_out[name].astype(np.int64) for name in ("true_positives", "false_positives"))
    outcome = caught * (len(census.saved.test.messages) + 1) + false_alarms
    outcomes, sizes = np.unique(outcome[pool], return_counts=True)
    return outcome == outcomes[sizes.argmax()]


def find_disputes(census: Census, among: Array) -> list[Dispute]:
    """Short messages of the leading words, with those that split these models first."""
    words = leading_words(census.saved, _WORDS_SEARCHED)
    bags = [bag for length in range(1, _LONGEST_MESSAGE + 1) for bag in combinations_with_replacement(words, length)]
    shares = (census.scores(bags)[among] > 0).mean(axis=0).tolist()
    splits = census.saved.train, census.saved.test
    disputes = [
        Dispute(bag, share, sum(sum(split.occurrences(bag)) for split in splits))
        for bag, share in zip(bags, shares, strict=True)
    ]
    return sorted(disputes, key=lambda dispute: (abs(dispute.spam_share - 0.5), len(dispute.bag)))
