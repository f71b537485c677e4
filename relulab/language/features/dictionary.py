"""A sparse autoencoder on a language model's stream. Its latents are the candidates for features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relulab.kit.products import product
from relulab.nets.autoencoder import Weights, spread_out, strongest
from relulab.nets.parts import Array


@dataclass(frozen=True, eq=False)
class Dictionary:
    """latents = top_k(ReLU(encoder (stream − centre) + bias))        rebuilt = decoder latents + centre"""

    weights: Weights
    centre: Array  # (stream,)
    top_k: int | None  # None keeps every latent that is above zero

    @property
    def latents(self) -> int:
        return len(self.weights.bias)

    @property
    def directions(self) -> Array:
        """(latent, stream): what one unit of each latent adds to the stream."""
        return self.weights.decoder.T

    @cached_property
    def is_finite(self) -> bool:
        return all(np.isfinite(each).all() for each in (*self.weights, self.centre))

    def encode(self, stream: Array) -> Array:
        """(..., stream) → (..., latent)."""
        rows = stream.reshape(-1, len(self.centre)) - self.centre
        if self.top_k is None:
            latents = np.maximum(product(rows, self.weights.encoder.T) + self.weights.bias, 0)
        else:
            latents = spread_out(*strongest(self.weights, rows, self.top_k), self.latents)
        return latents.reshape(*stream.shape[:-1], self.latents)

    def decode(self, latents: Array) -> Array:
        """(..., latent) → (..., stream)."""
        return product(latents, self.directions) + self.centre

    def rebuilt(self, stream: Array) -> Array:
        return self.decode(self.encode(stream))
