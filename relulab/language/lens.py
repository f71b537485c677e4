"""The logit lens: what the model would say if the layers that are still to come added nothing."""

from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, task
from relulab.language.passes import Ids, passed
from relulab.nets.models import Model
from relulab.nets.parts import Array, softmax
from relulab.nets.transformer import logits


class Lens(NamedTuple):
    """At one place. Row 0 is the embedding, and row n the stream after n layers."""

    probabilities: Array  # (layer + 1, token)
    best: Array  # (layer + 1,) the likeliest token

    @classmethod
    def of(cls, scores: Array) -> "Lens":
        return cls(softmax(scores), scores.argmax(axis=-1))

    def ranks(self, token: int) -> Array:
        """(layer + 1,), where 1 is the likeliest."""
        return 1 + (self.probabilities > self.probabilities[:, token, None]).sum(axis=-1)


@task("Looking through the lens")
def lens_at(model: Model, ids: Ids, place: int) -> Steps[Lens]:
    streams = passed(model, ids).streams[:, place]
    yield None
    return Lens.of(logits(model.transformer, streams))


class Arrival(NamedTuple):
    """When a token becomes the likeliest."""

    outcome: Literal["stays", "passes", "never"]
    row: int  # from which it stays the likeliest, or else where its rank is best


def arrival(ranks: Array) -> Arrival:
    if ranks[-1] == 1:
        return Arrival("stays", int(np.flatnonzero(ranks > 1).max(initial=-1)) + 1)
    row = len(ranks) - 1 - int(ranks[::-1].argmin())
    return Arrival("passes" if ranks[row] == 1 else "never", row)
