"""Steering: set one latent by hand, and see which of the toy model's outputs move.

If the latent is a true feature, that feature's output follows it. If it is a blend, several outputs move together.
"""

from typing import NamedTuple

import numpy as np

from relulab.superposition import checks
from relulab.superposition.autoencoder import Weights, encode
from relulab.superposition.network import Array, forward


class Steered(NamedTuple):
    latents: Array  # (latent,) before the change
    hidden_before: Array  # (hidden,)
    hidden_after: Array
    output_before: Array  # (feature,)
    output_after: Array


def steer(
    W: Array,
    bias: Array,
    autoencoder: Weights,
    x: Array,
    latent: int,
    value: float,
    top_k: int | None = None,
    use_relu: bool = True,
) -> Steered:
    """Run one toy model on `x`, which is (feature,), with one latent of one autoencoder set to `value`."""
    latent = checks.whole_number("latent", latent, 0, len(autoencoder.bias) - 1)
    value = checks.number("value", value, -checks.MAX_MAGNITUDE, checks.MAX_MAGNITUDE)
    before = forward(W, bias, x, use_relu)
    latents = encode(autoencoder, before.hidden[:, None], top_k)[:, 0]
    # Adding only the change leaves the autoencoder's own error out, so whatever moves is this latent's doing.
    hidden = before.hidden + (value - latents[latent]) * autoencoder.decoder[:, latent]
    preactivations = W.T @ hidden + bias
    output = np.maximum(preactivations, 0) if use_relu else preactivations
    return Steered(latents, before.hidden, hidden, before.output, output)
