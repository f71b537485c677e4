"""Inputs on which equally good models disagree: what the data left undecided."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import torch
from torch import Tensor

from relulab.text.analysis.census import Census
from relulab.text.analysis.neurons import leading_words
from relulab.text.data.words import Bag

_WORDS_SEARCHED = 8
_LONGEST_MESSAGE = 3


@dataclass(frozen=True)
class Dispute:
    bag: Bag
    spam_share: float  # of the tied models
    occurrences: int  # in both splits


def tied_models(census: Census) -> Tensor:
    """(seed,) the largest group that beats the baseline with one and the same held-out confusion matrix."""
    pool = census.beats_baseline if census.beats_baseline.any() else ~census.beats_baseline
    caught, false_alarms = (torch.from_numpy(census.held_out[name]) for name in ("true_positives", "false_positives"))
    outcome = caught * (len(census.saved.test.messages) + 1) + false_alarms
    return outcome == outcome[pool].mode().values


def find_disputes(census: Census, among: Tensor) -> list[Dispute]:
    """Short messages of the leading words, with those that split these models first."""
    words = leading_words(census.saved, _WORDS_SEARCHED)
    bags = [bag for length in range(1, _LONGEST_MESSAGE + 1) for bag in combinations_with_replacement(words, length)]
    shares = (census.scores(bags)[among] > 0).double().mean(dim=0).tolist()
    splits = census.saved.train, census.saved.test
    disputes = [
        Dispute(bag, share, sum(sum(split.occurrences(bag)) for split in splits))
        for bag, share in zip(bags, shares, strict=True)
    ]
    return sorted(disputes, key=lambda dispute: (abs(dispute.spam_share - 0.5), len(dispute.bag)))
