"""A sparse autoencoder, with its backward pass written by hand.

It sees only hidden values `h`, a toy model's or a language model's, and rebuilds them from a few active latents:

    latents = ReLU(encoder h + bias)        ĥ = decoder latents        loss = ‖h − ĥ‖² + penalty · Σ latents

The hope is that each latent becomes one true feature. Many sets of directions rebuild `h` perfectly, so only the
demand for sparsity can pick out the true one. Top-k makes that demand directly, by keeping the k largest latents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relulab.kit.products import product
from relulab.nets.arrays import Array, relu, sum_over_inputs


class Weights(NamedTuple):
    """One autoencoder, or many along a leading seed axis."""

    encoder: Array  # (latent, hidden)
    bias: Array  # (latent,)
    decoder: Array  # (hidden, latent): each column has length 1, or a long one would dodge the penalty

    def select(self, rows: int | slice) -> "Weights":
        return Weights(self.encoder[rows], self.bias[rows], self.decoder[rows])


def encode(weights: Weights, hidden: Array, top_k: int | None = None) -> Array:
    """(latent, input) from `hidden`, which is (hidden, input). Weights with a seed axis give the result one too."""
    preactivations = weights.encoder @ hidden
    preactivations += weights.bias[..., None]
    latents = relu(preactivations, in_place=True)
    if top_k is not None:
        latents *= _among_largest(latents, top_k)
    return latents


def gradients(weights: Weights, hidden: Array, input_weights: Array, penalty: float, top_k: int | None) -> Weights:
    """The slopes of the loss, summed over the inputs with these (input,) weights."""
    latents = encode(weights, hidden, top_k)
    rebuilt = weights.decoder @ latents

    # loss = ‖rebuilt − hidden‖² + penalty · Σ latents
    d_rebuilt = 2 * input_weights * (rebuilt - hidden)
    d_latents_from_penalty = penalty * input_weights
    # rebuilt = decoder latents
    d_decoder = d_rebuilt @ latents.mT
    d_latents = weights.decoder.mT @ d_rebuilt + d_latents_from_penalty
    # latents = ReLU(preactivations): a latent that is off, or outside the top k, passes nothing back
    d_preactivations = d_latents * (latents > 0)
    # preactivations = encoder hidden + bias
    return Weights(encoder=d_preactivations @ hidden.T, bias=sum_over_inputs(d_preactivations), decoder=d_decoder)


def strongest(weights: Weights, rows: Array, top_k: int) -> tuple[NDArray[np.intp], Array]:
    """`encode` for one wide autoencoder, without the zeros. `rows` is (input, hidden), as a model's stream is.

    It gives the numbers of each input's `top_k` largest latents, and their values. Both are (input, top_k).
    """
    preactivations = product(rows, weights.encoder.T)
    preactivations += weights.bias
    # Finding the smallest that is kept, and comparing with it, takes half as long as np.argpartition.
    is_kept = preactivations >= np.partition(preactivations, -top_k, axis=1)[:, -top_k, None]
    if len(cells := np.flatnonzero(is_kept)) == len(rows) * top_k:
        chosen = cells.reshape(-1, top_k) - _row_starts(preactivations)
    else:  # a tie
        chosen = np.argpartition(preactivations, -top_k, axis=1)[:, -top_k:]
    return chosen, np.maximum(preactivations.take(chosen + _row_starts(preactivations)), 0)


def _row_starts(table: Array) -> NDArray[np.intp]:
    """(row, 1): where each row begins, with the cells counted row after row."""
    return np.arange(0, table.size, table.shape[1])[:, None]


def spread_out(chosen: NDArray[np.intp], values: Array, latents: int) -> Array:
    """(input, top_k) values at their places among zeros: (input, latent)."""
    whole = np.zeros((len(chosen), latents), values.dtype)
    whole.put(chosen + _row_starts(whole), values)
    return whole


def top_k_gradients(weights: Weights, rows: Array, input_weights: Array, top_k: int) -> Weights:
    """`gradients` without a penalty, for one wide autoencoder. It follows only the few latents that are on."""
    chosen, values = strongest(weights, rows, top_k)
    directions = weights.decoder.T.take(chosen, axis=0)  # (input, top_k, hidden)
    rebuilt = (values[:, None, :] @ directions)[:, 0]

    d_rebuilt = 2 * input_weights[:, None] * (rebuilt - rows)
    d_values = (directions @ d_rebuilt[:, :, None])[:, :, 0] * (values > 0)
    count = len(weights.bias)
    return Weights(
        encoder=product(spread_out(chosen, d_values, count).T, rows),
        bias=np.bincount(chosen.ravel(), d_values.ravel(), count).astype(rows.dtype),
        decoder=product(spread_out(chosen, values, count).T, d_rebuilt).T,
    )


def unit_columns(directions: Array) -> Array:
    """Each column scaled to length 1. A column of zeros stays as it is."""
    lengths = np.sqrt((directions * directions).sum(axis=-2, keepdims=True))
    return directions / np.where(lengths > 0, lengths, 1)


def across(decoder: Array, d_decoder: Array) -> Array:
    """The part of the slope that turns each column. The rest would only change a length that has to stay 1."""
    return d_decoder - decoder * (decoder * d_decoder).sum(axis=-2, keepdims=True)


def _among_largest(latents: Array, top_k: int) -> Array:
    """1 for each input's `top_k` largest latents, and 0 for the others."""
    first_kept = latents.shape[-2] - top_k  # in rising order
    smallest_kept = np.sort(latents, axis=-2)[..., first_kept : first_kept + 1, :]
    return (latents >= smallest_kept).astype(latents.dtype)
