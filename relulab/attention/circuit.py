"""Finding an induction circuit from the heads' scores, and checking it by cutting it."""

from typing import Literal, NamedTuple

import numpy as np

from relulab.attention.models import Model
from relulab.attention.repeats import Performance, Scores, performance, scores_of
from relulab.attention.toy_checks import INDUCTION
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, growing_task, task
from relulab.nets.parts import Array
from relulab.nets.transformer import Head, Layer, embed, forward, layers_from, replacing

PREVIOUS = 0.3  # a score from which a head can count as a previous-token head
_CONTROLS = 5  # sets of other heads
_CLEAR = 0.5  # of loss


@stored
def intact(model: Model) -> list[Layer]:
    return forward(model.transformer, model.repeats.ids)


def mean_outputs(model: Model, layer: int) -> Array:
    """(head, 1, channel), over the model's repeated random tokens."""
    return intact(model)[layer].moved.mean(axis=(0, 2))[:, None]


class Measured(NamedTuple):
    performance: Performance
    scores: Scores


@stored
def measured(model: Model, without: tuple[Head, ...] = ()) -> Measured:
    """On the repeated random tokens, with these heads zeroed. The layers before the first of them stay as they were."""
    layers = intact(model)[: min((head.layer for head in without), default=None)]
    stream = layers[-1].stream if layers else embed(model.transformer, model.repeats.ids)
    layers += layers_from(model.transformer, len(layers), stream, replacing(without))
    return Measured(performance(model.transformer, layers[-1].stream, model.repeats), scores_of(layers, model.repeats))


@growing_task("Zeroing each head in turn", dict[Head, float])
def losses_without(losses: dict[Head, float], model: Model) -> Steps[dict[Head, float]]:
    """The heads with the highest scores come first, since those are what the reader waits for."""
    scores = measured(model, ()).scores
    heads = sorted(model.transformer.all_heads, key=lambda head: -max(scores.previous[head], scores.induction[head]))
    for head in heads:
        yield len(losses) / len(heads)
        losses[head] = measured(model, (head,)).performance.loss
    return losses


class Cut(NamedTuple):
    heads: tuple[Head, ...]
    after: Measured
    controls: list[float]  # the loss without as many other heads, for each set that was tried. There may be too few.

    def matters(self, before: float) -> bool:
        return self.after.performance.loss >= max([before, *self.controls]) + _CLEAR


class Circuit(NamedTuple):
    before: Measured
    previous: Cut
    induction: Cut
    whole: Cut

    @property
    def induction_scores(self) -> tuple[float, float]:
        """The induction heads' mean score, with the previous-token heads and without them."""
        with_them, without = (
            float(np.mean([each.scores.induction[head] for head in self.induction.heads]))
            for each in (self.before, self.previous.after)
        )
        return with_them, without

    @property
    def verdict(self) -> Literal["confirmed", "unclear"]:
        with_them, without = self.induction_scores
        all_matter = all(
            cut.matters(self.before.performance.loss) for cut in (self.previous, self.induction, self.whole)
        )
        return "confirmed" if all_matter and without <= with_them / 2 else "unclear"


def candidates(model: Model) -> tuple[tuple[Head, ...], tuple[Head, ...]]:
    """Previous-token heads, and induction heads in later layers. Both are empty if either would be."""
    scores, heads = measured(model, ()).scores, model.transformer.all_heads
    induction = [head for head in heads if scores.induction[head] >= INDUCTION and head.layer > 0]
    earlier = [head for head in heads if induction and head.layer < induction[0].layer]
    # Many heads glance at the token before, so only those near the best count.
    lowest = max([PREVIOUS, *(0.7 * scores.previous[head] for head in earlier)])
    previous = [head for head in earlier if scores.previous[head] >= lowest]
    return (tuple(previous), tuple(induction)) if previous else ((), ())


@task("Cutting the circuit")
def find_circuit(model: Model) -> Steps[Circuit | None]:
    previous, induction = candidates(model)
    if not previous:
        return None
    others = [head for head in model.transformer.all_heads if head not in previous + induction]
    # Heads before the circuit can feed it, so cutting those would cut it too.
    others = [head for head in others if head.layer >= previous[0].layer]
    draw, cuts = np.random.RandomState(0), list[Cut]()
    for heads in (previous, induction, previous + induction):
        orders = [draw.permutation(len(others))[: len(heads)] for _ in range(_CONTROLS) if len(heads) <= len(others)]
        controls = []
        for chosen in dict.fromkeys(tuple(others[at] for at in sorted(order)) for order in orders):
            controls.append(measured(model, chosen).performance.loss)
            yield (len(cuts) + len(controls) / _CONTROLS) / 3
        cuts.append(Cut(heads, measured(model, heads), controls))
    return Circuit(measured(model, ()), *cuts)
