"""What an autoencoder makes of a child feature that occurs only together with its parent.

One latent for "both" is sparser than a latent for each, so the demand for sparsity can work against the truth:

    separate    the parent's latent and the child's latent both fire, as they should
    merged      the child's own latents do little, and the parent's or the blend's stand for the pair
    absorbed    the parent has a latent, but it gives way to one for "both" when the child is present
    mistaken    the two add up to a third, true feature, whose own latent answers

Absorption misleads most: the parent's latent looks clean, and yet it misses some of the parent's occurrences.
"""

from typing import Literal, NamedTuple

import numpy as np

from relulab.nets.arrays import Array
from relulab.nets.autoencoder import Weights, encode, unit_columns
from relulab.superposition.geometry import SAME_WAY, kept, twinned
from relulab.superposition.settings import Dependence

Verdict = Literal["separate", "merged", "absorbed", "mistaken", "unclear"]

PARENT, CHILD, BLEND = range(3)
PROBE_VALUE = 0.75  # high enough to pass the latents' negative biases
FAINT = 0.1  # a total of latents that says nothing
FAIR_SHARE = 0.2  # of the latents' total; separate latents would have half each


class PairReport(NamedTuple):
    verdict: Verdict
    alone: Array  # (role,) the total of the latents nearest to PARENT, CHILD and BLEND, for the parent alone
    together: Array  # (role,) for the parent and the child
    third: int | None  # another feature that points the blend's way


def judge_pair(W: Array, weights: Weights, dependence: Dependence, top_k: int | None = None) -> PairReport:
    """Show one autoencoder the parent alone and then the pair, and see which latents answer."""
    pair = [dependence.parent, dependence.child]
    parent, child = W.T[pair]
    answers = encode(weights, PROBE_VALUE * np.stack([parent, parent + child], axis=1), top_k).T
    role_directions = unit_columns(np.stack([parent, child, parent + child], axis=1))
    roles = (role_directions.T @ weights.decoder).argmax(axis=0)
    # Spare latents often copy one another and share the work, so add up each role's latents.
    alone, together = (np.bincount(roles, latents, minlength=3).astype(float) for latents in answers)
    lookalikes = np.flatnonzero(kept(W) & (role_directions[:, BLEND] @ unit_columns(W) > SAME_WAY))
    third = next((feature for feature in lookalikes.tolist() if feature not in pair), None)
    total, detects_parent = together.sum(), alone.argmax() == PARENT and alone[PARENT] >= FAINT

    verdict: Verdict = "unclear"
    if not kept(W)[pair].all() or twinned(W)[pair].any() or total < FAINT:
        pass
    elif together[[PARENT, CHILD]].min() >= FAIR_SHARE * total and together[BLEND] < total / 2:
        verdict = "separate"
    elif third is not None and together[BLEND] >= total / 2:
        verdict = "mistaken"
    elif dependence.chance < 1 and detects_parent and together[PARENT] <= 0.75 * alone[PARENT]:
        verdict = "absorbed"
    elif together[CHILD] < FAIR_SHARE * total or together[BLEND] >= 2 / 3 * total:
        verdict = "merged"
    return PairReport(verdict, alone, together, third)


def nearest_feature(W: Array, feature: int) -> int:
    """The other feature that points most nearly the same way, which makes the clearest child.

    In a pentagon, two features that are not neighbours add up to the one between them, so their blend is ambiguous.
    """
    cosines = unit_columns(W).T @ unit_columns(W)[:, feature]
    cosines[~kept(W)] = -2  # below any cosine
    cosines[feature] = -3
    return int(cosines.argmax())
