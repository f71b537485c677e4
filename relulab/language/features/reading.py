"""Testing a reading of a feature, on texts that should fire it and texts that should not."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, task
from relulab.language.features.study import Study
from relulab.nets import running
from relulab.nets.models import Model
from relulab.nets.parts import Array

Encode = Callable[[Array, Array, Array, int], Array]
Verdict = Literal["too few", "holds", "too wide", "too narrow", "fails"]

FIRES_FROM = 0.25  # of the feature's peak. Below that, a latent is often just filling in for others.
FEWEST_TEXTS = 3  # of each kind


def top_k_latents(centred: Array, encoder: Array, bias: Array, top_k: int) -> Array:
    """(place, stream) → (place, latent): the plain form of `Dictionary.encode`. `encoder` is (latent, stream)."""
    latents = np.maximum(centred @ encoder.T + bias, 0)
    smallest_kept = np.sort(latents, axis=1)[:, -top_k]
    return np.where(latents >= smallest_kept[:, None], latents, 0)


@task("Reading your texts")
def latents_in(model: Model, study: Study, texts: tuple[tuple[int, ...], ...], encode: Encode) -> Steps[list[Array]]:
    """(place, latent) for each text."""
    streams = yield from running.activations(model.transformer, texts, "residual", study.settings.layer)
    (encoder, bias, _), centre = study.dictionary.weights, study.dictionary.centre
    # In 64 bits, so that two right ways to write `encode` do not part over a near tie.
    return [np.asarray(encode(each.astype(float) - centre, encoder, bias, study.settings.top_k)) for each in streams]


class Outcome(NamedTuple):
    """Each text's largest value of the feature, as a share of the feature's peak."""

    should: list[float]
    should_not: list[float]

    @property
    def missed(self) -> int:
        return sum(share < FIRES_FROM for share in self.should)

    @property
    def false_alarms(self) -> int:
        return sum(share >= FIRES_FROM for share in self.should_not)

    @property
    def verdict(self) -> Verdict:
        """One text can refute a reading, but it takes several to support one."""
        if self.missed:
            return "fails" if self.false_alarms else "too wide"
        if self.false_alarms:
            return "too narrow"
        return "holds" if min(len(self.should), len(self.should_not)) >= FEWEST_TEXTS else "too few"
