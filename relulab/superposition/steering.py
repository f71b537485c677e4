"""Setting the input or one latent by hand, and judging the toy model's outputs.

If the latent is a true feature, that feature's output follows it. If it is a blend, several outputs move together.
"""

from typing import Literal, NamedTuple

import numpy as np

from relulab.nets.arrays import Array
from relulab.nets.autoencoder import Weights, encode
from relulab.superposition.geometry import kept, overlaps
from relulab.superposition.network import forward, read
from relulab.superposition.recovery import FOUND_COSINE, nearest_features

CLEAN = 0.1  # an output this near its input counts as right
MOVED = 0.05  # an output that changes by less stays put


class Fault(NamedTuple):
    verdict: Literal["clean", "short arrow", "leak", "unclear"]
    worst: int  # the output
    leaks: Array  # (feature,) what reaches it from each other feature


def judge_input(W: Array, x: Array, output: Array) -> Fault:
    worst = int(np.abs(output - x).argmax())
    leaks, error = overlaps(W)[worst] * x * (np.arange(len(x)) != worst), output[worst] - x[worst]
    if abs(error) <= CLEAN:
        return Fault("clean", worst, leaks)
    if leaks.sum() * np.sign(error) > max(CLEAN, abs(error) / 2):  # it pushes the wrong way, and far enough
        return Fault("leak", worst, leaks)
    return Fault("short arrow" if error < 0 < x[worst] and not kept(W)[worst] else "unclear", worst, leaks)


class Steered(NamedTuple):
    latents: Array  # (latent,) before the change
    hidden_before: Array  # (hidden,)
    hidden_after: Array
    output_before: Array  # (feature,)
    output_after: Array
    nearest: int  # the feature that points most nearly the latent's way
    cosine: float

    @property
    def moved(self) -> list[int]:
        return np.flatnonzero(np.abs(self.output_after - self.output_before) > MOVED).tolist()

    @property
    def verdict(self) -> Literal["no feature", "clean", "spills", "unclear"]:
        if self.cosine <= FOUND_COSINE:
            return "no feature"
        return "unclear" if not self.moved else "clean" if self.moved == [self.nearest] else "spills"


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
    before = forward(W, bias, x, use_relu)
    latents = encode(autoencoder, before.hidden[:, None], top_k)[:, 0]
    # Adding only the change leaves the autoencoder's own error out, so whatever moves is this latent's doing.
    hidden = before.hidden + (value - latents[latent]) * autoencoder.decoder[:, latent]
    after, (features, cosines) = read(W, bias, hidden, use_relu), nearest_features(W, autoencoder.decoder)
    return Steered(latents, before.hidden, hidden, before.output, after.output, features[latent], cosines[latent])
