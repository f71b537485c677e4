"""What an autoencoder makes of a child feature that occurs only together with its parent.

One latent for "both" is sparser than a latent for each, so the demand for sparsity works against the truth:

    separate    the parent's latent and the child's latent both fire, as they should
    merged      one latent stands for the parent, with or without the child
    absorbed    the parent has a latent, but it gives way to one for "both" when the child is present

Absorption misleads most: the parent's latent looks clean, and yet it misses some of the parent's occurrences.
"""

from typing import Literal, NamedTuple

import numpy as np

from relulab.superposition.autoencoder import Weights, encode, unit_columns
from relulab.superposition.geometry import kept
from relulab.superposition.network import Array
from relulab.superposition.settings import Dependence

Verdict = Literal["separate", "merged", "absorbed", "unseen"]

PARENT, CHILD, BLEND = range(3)
PROBE_VALUE = 0.75  # high enough to pass the latents' negative biases
FAINT = 0.1  # a total of latents that says nothing
FAIR_SHARE = 0.2  # of the latents' total; separate latents would have half each


class PairReport(NamedTuple):
    verdict: Verdict  # "unseen" if the toy model dropped one of the two, or no latent answers to the pair
    parent_alone: Array  # (latent,) for an input that holds only the parent
    together: Array  # (latent,) for one that holds the parent and the child
    roles: list[int]  # (latent,) PARENT, CHILD or BLEND: the direction to which each latent is nearest


def judge_pair(W: Array, weights: Weights, dependence: Dependence, top_k: int | None = None) -> PairReport:
    """Show one autoencoder the parent alone and then the pair, and see which latents answer."""
    parent, child = W[:, dependence.parent], W[:, dependence.child]
    parent_alone, together = encode(weights, PROBE_VALUE * np.stack([parent, parent + child], axis=1), top_k).T
    role_directions = unit_columns(np.stack([parent, child, parent + child], axis=1))
    roles = (role_directions.T @ weights.decoder).argmax(axis=0)
    # Spare latents often copy one another and share the work, so add up each role's latents.
    alone_by_role, together_by_role = (np.bincount(roles, latents, minlength=3) for latents in (parent_alone, together))
    total = together.sum()
    detects_parent = alone_by_role.argmax() == PARENT and alone_by_role[PARENT] >= FAINT

    verdict: Verdict
    if not kept(W)[[dependence.parent, dependence.child]].all() or total < FAINT:
        verdict = "unseen"
    elif together_by_role[[PARENT, CHILD]].min() >= FAIR_SHARE * total and together_by_role[BLEND] < total / 2:
        verdict = "separate"
    elif dependence.chance < 1 and detects_parent and together_by_role.argmax() != PARENT:
        verdict = "absorbed"
    else:
        verdict = "merged"
    return PairReport(verdict, parent_alone, together, roles.tolist())


def nearest_feature(W: Array, feature: int) -> int:
    """The other feature that points most nearly the same way, which makes the clearest child.

    In a pentagon, two features that are not neighbours add up to the one between them, so their blend is ambiguous.
    """
    cosines = unit_columns(W).T @ unit_columns(W)[:, feature]
    cosines[~kept(W)] = -2  # below any cosine
    cosines[feature] = -3
    return int(cosines.argmax())
