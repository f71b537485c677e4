"""Why some initializations never learn, and how well their starting weights foretell it.

A ReLU passes no gradient while it is off, so a neuron that is off for every training message stays off.
And a neuron that is on mostly for the class that it argues against gets turned down, often until it is off.
A neuron's *head start* is its preactivation, before training, on messages of the class that it writes towards.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from relulab.text.analysis.census import Census
from relulab.text.data.counts import Split
from relulab.text.network.ensemble import Ensemble


@dataclass(frozen=True)
class Failures:
    count: int  # never beat the baseline
    end_silent: int  # of those, with every neuron off for every training message
    start_silent: int  # of those, so from the start
    by_head_starts: list[tuple[int, int]]  # (seeds, failures) with 0, 1, and 2 or more positive head starts
    auc: float | None  # the chance that a failure's best head start is below a success's


def head_starts(start: Ensemble, train: Split) -> tuple[Tensor, Tensor]:
    """(seed, neuron) head starts, and (seed,) whether every neuron starts off for every training message."""
    negatives, positives = train.class_counts
    spam_share = positives / train.sizes
    spam_vectors = spam_share >= spam_share.max().clamp(max=0.5)
    starts, silent = [], []
    for piece in start.pieces(len(train.bags)):
        preactivations = piece.trace(train.vectors).preactivations  # (seed, vector, neuron)
        on_spam, on_commonest_other = preactivations[:, spam_vectors].amax(dim=1), preactivations[:, negatives.argmax()]
        starts.append(torch.where(piece.write > 0, on_spam, on_commonest_other))
        silent.append(preactivations.amax(dim=(1, 2)) <= 0)
    return torch.cat(starts), torch.cat(silent)


def explain_failures(census: Census) -> Failures:
    saved, failed = census.saved, ~census.beats_baseline
    start = Ensemble.initial(census.seeds, len(saved.vocabulary.words), saved.hidden)
    starts, starts_silent = head_starts(start, saved.train)
    ends_silent = torch.tensor([kind == ("silent",) for kind in census.kinds])
    ahead = (starts > 0).sum(dim=1).clamp(max=2)
    best = starts.amax(dim=1)
    return Failures(
        count=int(failed.sum()),
        end_silent=int((failed & ends_silent).sum()),
        start_silent=int((failed & starts_silent).sum()),
        by_head_starts=[(int((ahead == number).sum()), int(failed[ahead == number].sum())) for number in range(3)],
        auc=_chance_below(best[failed], best[~failed]) if failed.any() and not failed.all() else None,
    )


def _chance_below(lower: Tensor, higher: Tensor) -> float:
    """The area under the ROC curve, without the second that importing scikit-learn adds to the lab's start."""
    return torch.searchsorted(lower.sort().values, higher).double().mean().item() / len(lower)
