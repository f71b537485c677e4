"""Why some initializations never learn, and how well their starting weights foretell it.

A ReLU passes no gradient while it is off, so a neuron that is off for every training message stays off.
And a neuron that is on mostly for the class that it argues against gets turned down, often until it is off.
A neuron's *head start* is its preactivation, before training, on messages of the class that it writes towards.
"""

from dataclasses import dataclass

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.analysis.census import Census
from relulab.text.data.counts import Split
from relulab.text.network.randomness import initial_networks
from relulab.text.network.weights import Network, forward


@dataclass(frozen=True)
class Failures:
    count: int  # never beat the baseline
    end_silent: int  # of those, with every neuron off for every training message
    start_silent: int  # of those, so from the start
    by_head_starts: list[tuple[int, int]]  # (seeds, failures) with 0, 1, and 2 or more positive head starts
    auc: float | None  # the chance that a failure's best head start is below a success's


def head_starts(start: Network, train: Split) -> tuple[Array, Array]:
    """(seed, neuron) head starts, and (seed,) whether every neuron starts off for every training message."""
    negatives, positives = train.class_counts
    spam_share = positives / train.sizes
    spam_vectors = spam_share >= min(spam_share.max(), 0.5)
    starts, silent = [], []
    for piece in start.pieces(len(train.bags)):
        preactivations = forward(piece, train.vectors).preactivations  # (seed, vector, neuron)
        on_spam, on_commonest_other = preactivations[:, spam_vectors].max(axis=1), preactivations[:, negatives.argmax()]
        starts.append(np.where(piece.write > 0, on_spam, on_commonest_other))
        silent.append(preactivations.max(axis=(1, 2)) <= 0)
    return np.concatenate(starts), np.concatenate(silent)


def explain_failures(census: Census) -> Failures:
    saved, failed = census.saved, ~census.learned
    start = initial_networks(census.seeds, len(saved.vocabulary.words), saved.hidden)
    starts, starts_silent = head_starts(start, saved.train)
    ends_silent = np.array([kind == ("silent",) for kind in census.kinds])
    ahead = (starts > 0).sum(axis=1).clip(max=2)
    best = starts.max(axis=1)
    return Failures(
        count=int(failed.sum()),
        end_silent=int((failed & ends_silent).sum()),
        start_silent=int((failed & starts_silent).sum()),
        by_head_starts=[(int((ahead == number).sum()), int(failed[ahead == number].sum())) for number in range(3)],
        auc=_chance_below(best[failed], best[~failed]) if failed.any() and not failed.all() else None,
    )


def _chance_below(lower: Array, higher: Array) -> float:
    """The area under the ROC curve."""
    return float(np.searchsorted(np.sort(lower), higher).mean()) / len(lower)
