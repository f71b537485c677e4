"""Patching maps for a behaviour, and what can be read from them."""

from typing import NamedTuple

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, task
from relulab.language.behaviours import Texts
from relulab.nets.models import Model
from relulab.nets.pairs import Pair, pair_of
from relulab.nets.patching import Patched, PatchedPoint, patch

TRIED = 200  # pairs of a behaviour, among which those of one pattern are sought
HALF = 0.5


@stored
def pairs_like_the_first(model: Model, rows: tuple[Texts, ...], count: int, most_tokens: int) -> tuple[Pair, ...]:
    """They are as long, and differ at the same places, so that a map's column means the same in each."""
    pairs, problems = list[Pair](), list[SettingsError]()
    for row in rows:
        try:
            pair = pair_of(model, *row, most_tokens)
        except SettingsError as error:  # a word may be several tokens in this model
            problems.append(error)
            continue
        if not pairs or pair.differs == pairs[0].differs:
            pairs.append(pair)
        if len(pairs) == count:
            break
    if not pairs:
        raise problems[0]
    return tuple(pairs)


@task("Patching")
def patched(model: Model, pairs: tuple[Pair, ...], point: PatchedPoint) -> Steps[Patched]:
    return patch(model.transformer, pairs, point)


class Holding(NamedTuple):
    """What the map of the stream shows."""

    is_done: bool  # the model prefers the right answer on the clean text, and more so than on the corrupted one
    arrives: int | None  # from the stream that enters this layer on, the last place alone restores half of the gap


def holding(stream: Patched) -> Holding:
    from_layer = int(np.flatnonzero(stream.effects[:, -1] < HALF).max(initial=-1)) + 1
    is_done = stream.clean_lead > max(0, stream.corrupted_lead)
    return Holding(is_done, from_layer if from_layer < len(stream.effects) else None)
