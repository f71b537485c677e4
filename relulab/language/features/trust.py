"""Can these features be trusted? Judged by the model's own loss, since explained variance flatters.

One direction can hold most of a stream's variance, so an autoencoder that knows only that one "explains" most of it.
"""

from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.language.features.dictionary import Dictionary
from relulab.language.features.losses import summed_losses
from relulab.language.features.samples import Sample
from relulab.nets import running
from relulab.nets.autoencoder import unit_columns
from relulab.nets.models import Model
from relulab.nets.parts import Array

Verdict = Literal["unclear", "poor", "partial", "good"]

ENOUGH, ENOUGH_ON_PROSE = 0.8, 0.7  # of the loss, recovered
FEW_DEAD = 0.05
SAME = 0.8  # the cosine from which two directions count as one feature
MOST_FOUND_AGAIN = 0.5
LEAST_GAP = 0.1  # nats between the mean's loss and the model's. A share of less than that would be noise.
_ROWS = 1024


class Losses(NamedTuple):
    """The model's mean surprise at a token, in nats, with three streams."""

    own: float
    rebuilt: float
    mean: float
    tokens: int

    @property
    def recovered(self) -> float | None:
        """0 is no better than the mean, and 1 as good as the model. None if the mean does about as well."""
        gap = self.mean - self.own
        return (self.mean - self.rebuilt) / gap if gap >= LEAST_GAP else None


class Trust(NamedTuple):
    held_out: Losses
    prose: Losses
    latents: int
    dead: int  # latents that fire at no token of the training texts
    found_again: int  # live latents that another seed also has

    @property
    def dead_share(self) -> float:
        return self.dead / self.latents

    @property
    def found_again_share(self) -> float:
        return self.found_again / max(self.latents - self.dead, 1)

    @property
    def doubts(self) -> list[Literal["prose", "dead", "seed"]]:
        fails: dict[Literal["prose", "dead", "seed"], bool] = {
            "prose": (self.prose.recovered or 0) < ENOUGH_ON_PROSE,
            "dead": self.dead_share >= FEW_DEAD,
            "seed": self.found_again_share < MOST_FOUND_AGAIN,
        }
        return [name for name, is_failed in fails.items() if is_failed]

    @property
    def verdict(self) -> Verdict:
        if self.held_out.recovered is None:
            return "unclear"
        if self.held_out.recovered < ENOUGH:
            return "poor"
        return "partial" if self.doubts else "good"


def stream_of(model: Model, sample: Sample, layer: int) -> Steps[Array]:
    """(token, stream), text after text, with the start tokens."""
    texts, done = sample.texts, 0
    starts = np.cumsum([0, *map(len, texts)])
    stream = np.empty((starts[-1], model.transformer.embedding.shape[1]), np.float32)
    for batch in running.each_batch(model.transformer, texts, "residual", layer):
        for text, value in batch.items():
            stream[starts[text] : starts[text + 1]] = value
        done += len(batch)
        yield done / len(texts)
    return stream


def losses_on(model: Model, sample: Sample, layer: int, dictionary: Dictionary, mean: Array) -> Steps[Losses]:
    """The stream is replaced at every place, the start token's too."""
    changes = (lambda stream: stream), dictionary.rebuilt, (lambda stream: np.zeros_like(stream) + mean)
    sums = yield from summed_losses(model.transformer, sample.texts, layer, changes)
    own, rebuilt, with_mean = (sums.sum(axis=1) / sample.tokens).tolist()
    return Losses(own, rebuilt, with_mean, sample.tokens)


def _live(dictionary: Dictionary, sample: Sample, stream: Array) -> Steps[Array]:
    """(latent,): whether each fires anywhere but at a start token."""
    is_live, is_after_start = np.zeros(dictionary.latents, bool), np.nonzero(sample.ids >= 0)[1] > 0
    for first in range(0, len(stream), _ROWS):
        rows = slice(first, first + _ROWS)
        is_live |= (dictionary.encode(stream[rows][is_after_start[rows]]) > 0).any(axis=0)
        yield first / len(stream)
        if is_live.all():
            break
    return is_live


def nearest_cosines(directions: Array, others: Array) -> Array:
    """(latent,): each direction's cosine with the nearest of the others. Both are (latent, stream)."""
    ours, theirs = unit_columns(directions.T).T, unit_columns(others.T)
    return np.concatenate([(ours[at : at + _ROWS] @ theirs).max(axis=1) for at in range(0, len(ours), _ROWS)])


class Texts(NamedTuple):
    training: Sample
    held_out: Sample
    prose: Sample


def measure(
    model: Model, layer: int, texts: Texts, stream: Array, dictionary: Dictionary, others: Array
) -> Steps[Trust]:
    """`stream` is the training texts', and `others` are the directions that another seed found."""
    mean = stream.mean(axis=0, dtype=np.float64).astype(np.float32)
    held_out = yield from part(losses_on(model, texts.held_out, layer, dictionary, mean), 0, 0.6)
    prose = yield from part(losses_on(model, texts.prose, layer, dictionary, mean), 0.6, 0.9)
    is_live = yield from part(_live(dictionary, texts.training, stream), 0.9, 1)
    is_found = nearest_cosines(dictionary.directions, others) >= SAME
    return Trust(held_out, prose, dictionary.latents, int((~is_live).sum()), int((is_found & is_live).sum()))
