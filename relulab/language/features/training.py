"""Training a top-k autoencoder on the stream at many tokens.

A real stream has two traps. A few tokens, such as the start token and a text's first line break, are ten times as
long as the rest, so a plain squared error is almost all theirs. And a few directions hold most of the variance. So
a long token counts for less, and the stream is partly whitened. Both are undone in the weights that are returned.

With many latents on at once, almost any directions can rebuild a stream, and each seed would find others. So three
steps in four keep fewer than `top_k`. The strongest latents must then mean something on their own.
"""

from typing import NamedTuple

import numpy as np

from relulab.kit.tasks import Steps
from relulab.language.features.dictionary import Dictionary
from relulab.nets.adam import Adam
from relulab.nets.autoencoder import Weights, across, top_k_gradients, unit_columns
from relulab.nets.parts import Array
from relulab.nets.trainer import descend

STEPS = 2000
BATCH_SIZE = 256
RATE = 0.06  # for a stream of one number: a direction of length 1 has smaller entries in more
BIAS_RATE = 0.001
WHITENING = 0.7  # 1 would give every direction the same variance, and spend latents on those that hardly matter
_TOP_K_DIVISORS = (8, 1, 4, 2)  # of the steps, in turn
_WARM_UP = 10  # steps
_PATIENCE = 100  # steps without firing, after which a latent starts anew
_ROWS_TO_MEASURE = 16_384


class Frame(NamedTuple):
    """The coordinates in which training happens: (stream − centre) @ inward. A typical token has length 1 there."""

    centre: Array  # (stream,)
    inward: Array  # (stream, stream), and symmetric
    outward: Array  # its inverse


def _lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _typical(lengths: Array) -> float:
    return float(np.median(lengths)) or float(lengths.max()) or 1.0


def frame_of(rows: Array) -> Frame:
    """`rows` is (token, stream). The long tokens are shrunk first, or the mean and the variances would be theirs."""
    rows = rows.astype(np.float64)
    lengths = _lengths(rows - np.median(rows, axis=0))
    shrink = 1 / np.maximum(lengths / (1.5 * _typical(lengths)), 1)
    centre = np.average(rows, axis=0, weights=shrink**2)
    shrunk = (rows - centre) * shrink[:, None]
    variances, axes = np.linalg.eigh(shrunk.T @ shrunk / len(rows))
    stretch = np.maximum(variances, 1e-3 * variances.mean() + 1e-30) ** (-WHITENING / 2)
    stretch /= _typical(_lengths((rows - centre) @ axes * stretch))
    return Frame(*(each.astype(np.float32) for each in (centre, axes * stretch @ axes.T, axes / stretch @ axes.T)))


def _initial_weights(examples: Array, draw: np.random.Generator) -> Weights:
    """Each latent starts near one token's stream, so that it fires from the first step. Noise parts the repeats."""
    noise = draw.standard_normal(examples.shape, np.float32) * (0.45 / examples.shape[1] ** 0.5)
    decoder = unit_columns(unit_columns(examples.T) + noise.T)  # kept in this order, a direction lies in one piece
    return Weights(0.5 * decoder.T, np.zeros(len(examples), np.float32), decoder)


def fit(stream: Array, latents: int, top_k: int, seed: int, steps: int = STEPS) -> Steps[Dictionary]:
    """`stream` is (token, stream)."""
    draw = np.random.default_rng(seed)
    frame = frame_of(stream[:: -(-len(stream) // _ROWS_TO_MEASURE) | 1])
    yield 0

    def some_tokens(count: int) -> Array:
        return (stream[draw.integers(len(stream), size=count)] - frame.centre) @ frame.inward

    weights = _initial_weights(some_tokens(latents), draw)
    last_fired = np.zeros(latents, int)

    def slopes_at(step: int) -> Weights:
        rows = some_tokens(BATCH_SIZE)
        kept = max(top_k // _TOP_K_DIVISORS[step % len(_TOP_K_DIVISORS)], min(top_k, 4))
        slopes = top_k_gradients(weights, rows, np.maximum(_lengths(rows), 1) ** -2, kept)
        last_fired[slopes.bias != 0] = step
        return slopes._replace(decoder=across(weights.decoder, slopes.decoder))

    def rate_at(step: int) -> list[float]:
        share = min(1, (step + 1) / _WARM_UP, 2 * (1 - step / steps))
        rate = share * RATE / stream.shape[1] ** 0.5
        return [rate, share * BIAS_RATE, rate]

    def after_step(taken: int) -> None:
        weights.decoder[:] /= _lengths(weights.decoder.T)
        (dead,) = np.nonzero(taken - last_fired > _PATIENCE)
        if len(dead) and taken < 0.8 * steps:  # a latent that never fires gets no slope, and would stay as it is
            weights.encoder[dead], weights.bias[dead], weights.decoder[:, dead] = _initial_weights(
                some_tokens(len(dead)), draw
            )
            last_fired[dead] = taken

    yield from descend(Adam(weights, square_decay=0.99), steps, slopes_at, rate_at, after_step)
    directions = weights.decoder.T @ frame.outward
    return Dictionary(Weights(weights.encoder @ frame.inward, weights.bias, directions.T), frame.centre, top_k)
