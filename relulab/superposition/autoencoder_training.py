"""Training sparse autoencoders on one toy model, from many starts at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from relulab.errors import SettingsError
from relulab.kit.tasks import Steps, finish, part
from relulab.nets.arrays import Array
from relulab.nets.autoencoder import Weights, across, gradients, unit_columns
from relulab.nets.trainer import Slopes, descend
from relulab.superposition import checks
from relulab.superposition.inputs import training_batches
from relulab.superposition.pieces import Adam, generators, groups
from relulab.superposition.recovery import Recovery, Usage, measure_usage, recovery
from relulab.superposition.settings import AutoencoderSetup, Data

STEPS = 1_000
BATCH_SIZE = 64
RATE = 0.14  # for one hidden dimension: a direction of length 1 has smaller entries in more
BIAS_RATE = 0.002  # slow, because a latent that is switched off early never learns again


@dataclass(frozen=True, eq=False)
class Autoencoders:
    """Trained sparse autoencoders, one for each seed, in the order of the seeds."""

    encoder: Array  # (seed, latent, hidden)
    bias: Array  # (seed, latent)
    decoder: Array  # (seed, hidden, latent), with columns of length 1
    loss: Array  # (seed,) on fresh inputs, with the penalty
    explained: Array  # (seed,) the share of ‖h‖² that is rebuilt
    cosine: Array  # (seed, feature) from each true feature to the nearest live latent's direction


@dataclass(frozen=True, eq=False)
class AutoencoderTraining:
    """The autoencoders, with all the scores that the lab shows."""

    setup: AutoencoderSetup
    seeds: tuple[int, ...]
    weights: Weights  # with a seed axis
    usage: Usage
    recovery: Recovery

    def best_row(self) -> int:
        """The start with the lowest loss: the one to choose without knowing the true features."""
        return int(self.usage.loss.argmin())


def train_autoencoders(
    W: ArrayLike,
    probability: float,
    latents: int,
    penalty: float = 0.3,
    top_k: int | None = None,
    seeds: Iterable[int] = range(16),
) -> Autoencoders:
    """Train a sparse autoencoder on one toy model's hidden values, once from each seed.

    `W` is (hidden, feature), such as `train_toy_models(...).W[0]`. Each feature of `x` is present with `probability`,
    and the autoencoder sees only `h = W x`:

        latents = ReLU(encoder h + bias)        ĥ = decoder latents        loss = E[ ‖h − ĥ‖² + penalty · Σ latents ]

    With `top_k`, only that many of the largest latents stay on for each input, and `penalty` is not used.

    Here the true features are known, so compare `explained` with `cosine`: a perfect reconstruction can hold the
    wrong features. A seed gives the same autoencoder whichever seeds are trained with it.
    """
    directions = _checked(W)
    setup = AutoencoderSetup(Data(directions.shape[1], probability), latents, penalty, top_k)
    trained = finish(train(setup, directions, seeds))
    return Autoencoders(*trained.weights, trained.usage.loss, trained.usage.explained, trained.recovery.cosine)


def initial_weights(hidden: int, latents: int, seeds: tuple[int, ...]) -> Weights:
    """Random directions, each of which starts by reading what it writes."""
    decoder = unit_columns(np.array([generator.randn(hidden, latents) for generator in generators(seeds)]))
    layers = decoder.mT, np.zeros((len(seeds), latents)), decoder
    return Weights(*(layer.astype(np.float32, order="C") for layer in layers))


def train(setup: AutoencoderSetup, W: Array, starts: Iterable[int]) -> Steps[AutoencoderTraining]:
    """Train and score an autoencoder from each seed."""
    seeds = checks.seed_list(starts, len(W), setup.latents)
    # Train as if the longest feature had length 1, so that one rate suits every W. Scaling h, the bias and the
    # penalty together scales the loss and changes nothing else.
    scale = float(np.linalg.norm(W, axis=0).max())
    scaled_W, penalty = (W / scale).astype(np.float32), setup.penalty / scale

    weights = initial_weights(len(W), setup.latents, seeds)
    slopes = Weights(*(np.zeros_like(layer) for layer in weights))
    rate = RATE / len(W) ** 0.5
    seed_groups = groups(len(seeds), max(setup.latents, len(W)) * BATCH_SIZE)
    training_share = 0.9  # of the time; the rest is scoring
    batches = training_batches(setup.data, STEPS, BATCH_SIZE)

    def slopes_at(_step: int) -> Steps[Slopes]:
        x, input_weights = next(batches)
        hidden = scaled_W @ x
        for group in seed_groups:
            found = gradients(weights.select(group), hidden, input_weights, penalty, setup.top_k)
            slopes.encoder[group], slopes.bias[group] = found.encoder, found.bias
            slopes.decoder[group] = across(weights.decoder[group], found.decoder)
            yield group.start / len(seeds)
        return slopes

    def rates_at(step: int) -> list[float]:
        return [each * (1 - step / STEPS) for each in (rate, BIAS_RATE, rate)]

    def keep_unit_length(_taken: int) -> None:
        weights.decoder[:] = unit_columns(weights.decoder)

    yield from part(descend(Adam(weights), STEPS, slopes_at, rates_at, keep_unit_length), 0, training_share)
    trained = Weights(weights.encoder.astype(float), weights.bias.astype(float) * scale, weights.decoder.astype(float))
    usage = yield from part(measure_usage(setup, W, trained), training_share, 1)
    return AutoencoderTraining(setup, seeds, trained, usage, recovery(W, trained.decoder * ~usage.dead[:, None, :]))


def _checked(W: ArrayLike) -> Array:
    directions = checks.number_array("W", W, ("hidden", "feature"), -checks.MAX_MAGNITUDE, checks.MAX_MAGNITUDE)
    hidden, features = directions.shape
    if hidden > checks.MAX_HIDDEN or features > checks.MAX_FEATURES:
        raise SettingsError(
            f"W can have up to {checks.MAX_HIDDEN} hidden rows and {checks.MAX_FEATURES} feature columns, "
            f"but its shape is {directions.shape}."
        )
    if np.abs(directions).max() < 1 / checks.MAX_MAGNITUDE:
        raise SettingsError("W must have a weight of size 1e-06 or more, or there is nothing to rebuild.")
    return directions
