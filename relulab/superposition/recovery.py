"""Scoring sparse autoencoders: by what anyone can measure, and against the true features, which only a toy has."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.kit.tasks import Steps
from relulab.nets.arrays import Array
from relulab.nets.autoencoder import Weights, encode, unit_columns
from relulab.superposition.geometry import kept, lengths, twinned
from relulab.superposition.inputs import SCORING_BATCH, scoring_batch_count, scoring_batches
from relulab.superposition.pieces import generators, groups
from relulab.superposition.settings import AutoencoderSetup

FOUND_COSINE = 0.99  # about 8°
_GOOD_RECONSTRUCTION = 0.95
DEAD_SHARE = 0.001  # a latent is dead if it is on for less than this share of the inputs that hold a feature


class Usage(NamedTuple):
    """What can be measured without knowing the true features, on fresh inputs."""

    loss: Array  # (seed,) with the penalty
    explained: Array  # (seed,) 1 − E‖h − ĥ‖² / E‖h‖²
    active: Array  # (seed,) the mean number of latents that are on, over inputs that hold a feature
    true_active: float  # the mean number of features in those inputs, which is what `active` should be
    dead: NDArray[np.bool_]  # (seed, latent)
    shrinkage: Array  # (seed,) 1 − E‖ĥ‖ / E‖h‖: the penalty pays the latents to be too small


class Recovery(NamedTuple):
    """How near a set of directions comes to the true ones. A dropped feature has no direction, and does not count."""

    cosine: Array  # (seed, feature) from each feature to the nearest direction
    mean_cosine: Array  # (seed,) over the kept features
    found: NDArray[np.intp]  # (seed,) how many kept features have a direction of their own
    to_find: int  # how many features are kept
    has_truth: bool  # if none is, all are counted
    twins: list[int]  # kept features that point the same way as another, which no direction can single out


def measure_usage(setup: AutoencoderSetup, W: Array, weights: Weights) -> Steps[Usage]:
    """Score autoencoders, whose weights have a seed axis, on the hidden values of `W`."""
    seeds = len(weights.bias)
    weights, W = Weights(*(layer.astype(np.float32) for layer in weights)), W.astype(np.float32)
    # Each of these becomes an expected value, as the batches add up.
    squared_error, latent_total, rebuilt_length = np.zeros((3, seeds))
    is_on = np.zeros((seeds, setup.latents))
    hidden_square = hidden_length = holds_a_feature = features_present = 0.0

    for done, (x, input_weights) in enumerate(scoring_batches(setup.data)):
        hidden = W @ x
        # Most inputs are empty, and counting them would make any autoencoder look sparse.
        weights_if_held = input_weights * x.any(axis=0)
        holds_a_feature += float(weights_if_held.sum())
        features_present += float(np.count_nonzero(x, axis=0) @ input_weights)
        hidden_square += float(lengths(hidden) ** 2 @ input_weights)
        hidden_length += float(lengths(hidden) @ input_weights)
        for group in groups(seeds, max(setup.latents, len(W)) * SCORING_BATCH):
            latents = encode(weights.select(group), hidden, setup.top_k)
            rebuilt = weights.decoder[group] @ latents
            squared_error[group] += ((rebuilt - hidden) ** 2 @ input_weights).sum(axis=1)
            latent_total[group] += (latents @ input_weights).sum(axis=1)
            rebuilt_length[group] += (lengths(rebuilt) * input_weights).sum(axis=1)
            is_on[group] += (latents > 0).astype(np.float32) @ weights_if_held
            yield (done + group.start / seeds) / scoring_batch_count(setup.data)

    firing = is_on / holds_a_feature
    return Usage(
        loss=squared_error + setup.penalty * latent_total,
        explained=1 - squared_error / hidden_square,
        active=firing.sum(axis=1),
        true_active=features_present / holds_a_feature,
        dead=firing < DEAD_SHARE,
        shrinkage=1 - rebuilt_length / hidden_length,
    )


def recovery(W: Array, directions: Array) -> Recovery:
    """Match each true feature with the nearest of `directions`, which is (seed, hidden, latent).

    A column of zeros, as for a dead latent, has a cosine of 0 with everything.
    """
    true_directions = unit_columns(W).T
    cosine = np.empty((len(directions), W.shape[1]))
    for group in groups(len(directions), W.shape[1] * directions.shape[2]):
        cosines = true_directions @ unit_columns(directions[group])  # (seed, feature, latent)
        cosine[group] = cosines.max(axis=2)
    counted = kept(W) if kept(W).any() else np.ones(W.shape[1], bool)
    # The others are more than twice FOUND_COSINE's angle apart, so one direction never finds two of them.
    found = (cosine[:, kept(W) & ~twinned(W)] > FOUND_COSINE).sum(axis=1)
    twins = np.flatnonzero(twinned(W)).tolist()
    return Recovery(cosine, cosine[:, counted].mean(axis=1), found, int(counted.sum()), bool(kept(W).any()), twins)


def nearest_features(W: Array, decoder: Array) -> tuple[list[int], Array]:
    """For each latent, the kept feature that points most nearly its way, and their cosine."""
    cosines = np.where(kept(W)[:, None], unit_columns(W).T @ decoder, -1)
    return cosines.argmax(axis=0).tolist(), cosines.max(axis=0)


class Finding(NamedTuple):
    verdict: Literal["finds all", "twins", "too few latents", "misleads", "fails", "unclear"]
    explained: float
    shrinkage: float
    found: int
    to_find: int
    twins: list[int]


def judge_recovery(setup: AutoencoderSetup, usage: Usage, matched: Recovery, row: int) -> Finding:
    explained, shrinkage = float(usage.explained[row]), float(usage.shrinkage[row])
    figures = explained, shrinkage, int(matched.found[row]), matched.to_find, matched.twins
    if not matched.has_truth:
        return Finding("unclear", *figures)
    if matched.found[row] == matched.to_find:
        return Finding("finds all", *figures)
    if matched.twins:
        return Finding("twins", *figures)
    if setup.latents < matched.to_find:
        return Finding("too few latents", *figures)
    return Finding("misleads" if explained >= _GOOD_RECONSTRUCTION else "fails", *figures)


def random_recovery(W: Array, latents: int, trials: int = 200) -> Recovery:
    """The same scores for directions that have learnt nothing. In few dimensions their mean cosine is high."""
    return recovery(W, np.array([generator.randn(len(W), latents) for generator in generators(tuple(range(trials)))]))
