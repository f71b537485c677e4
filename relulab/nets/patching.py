"""Activation patching: run the corrupted text with one value taken from the clean text, for each value in turn.

It is the usual pass with the usual callback, and quick for three reasons. Many patches share a batch. Each joins the
batch only at its own layer. And the places before a patch, which it cannot touch, are not run again.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, part, task
from relulab.nets.pairs import Pair, check_gap
from relulab.nets.parts import Array, attend
from relulab.nets.running import batches, value_at
from relulab.nets.transformer import Layer, Point, Transformer, embed, layers_from, leads, run_layer

PatchedPoint = Literal["residual", "heads", "neurons"]
Site = tuple[int, int]  # a layer, and a head or a place

_ROWS_AT_A_TIME = 600 if IN_BROWSER else 2400  # patches × places in one batch
_ROWS_BY_PLACE = 400  # fewer, since a batch runs from the earliest place that it patches
_LARGE_EFFECT, _CLEAR_GAP = 2, 1


class Patched(NamedTuple):
    """A lead is the right token's logit minus the wrong one's. Over many pairs it is their mean."""

    clean_lead: float
    corrupted_lead: float
    effects: Array  # (layer, head or place): the share of the way from the corrupted lead back to the clean one


def _with_patches(point: Point, sites: list[Site], clean: Array, here: Point, layer: int, value: Array) -> Array:
    """The texts at the end of the batch are those of these sites. `value` may hold only the last places."""
    if not sites or (here, layer) != (point, sites[0][0]):
        return value
    value, places = value.copy(), value.shape[-2]
    for text, (_, index) in enumerate(sites, len(value) - len(sites)):
        if point == "heads":
            value[text, index] = clean[index, -places:]
        elif (from_end := len(clean) - index) <= places:
            value[text, -from_end] = clean[index]
    return value


def _in_batches(model: Transformer, pair: Pair, point: Point) -> Iterator[tuple[int, list[Site]]]:
    """The first place to run, and the sites to patch. Patching a place before the texts differ changes nothing."""
    is_causal, places = model.head_function is attend, len(pair.clean)
    first = pair.first_difference if is_causal else 0
    by_place = [(layer, place) for place in range(first, places) for layer in range(len(model.blocks))]
    sites: list[Site] = [*model.all_heads] if point == "heads" else by_place
    while sites:
        start = sites[0][1] if point != "heads" and is_causal else first
        size = max(1, (_ROWS_AT_A_TIME if point == "heads" else _ROWS_BY_PLACE) // (places - start))
        yield start, sites[:size]
        sites = sites[size:]


def _last_streams(
    model: Transformer, point: Point, sites: list[Site], start: int, entering: list[Array], both: list[Layer]
) -> Steps[Array]:
    """(site, stream), for sites in the order of their layers. `both` and `entering` have the clean text first."""
    stream = entering[0][:0, start:]
    for number in range(sites[0][0], len(both)):
        joining, known = [site for site in sites if site[0] == number], both[number]
        stream = np.concatenate([stream, entering[number][1:, start:].repeat(len(joining), axis=0)])
        clean = {"residual": entering[number], "heads": known.moved, "neurons": known.neurons}[point]
        earlier = known.keys[1:, :, :start], known.values[1:, :, :start]
        is_last = model.head_function is attend and number == len(both) - 1
        at = partial(_with_patches, point, joining, clean[0])
        stream = run_layer(model, number, stream, at, earlier, is_last).stream
        yield (number + 1) / len(both)
    return stream[:, -1]


def _one_pair(model: Transformer, pair: Pair, point: Point, is_alone: bool) -> Steps[tuple[float, float, Array]]:
    """The two leads, and how far each patch moves the corrupted one."""
    entering, both = [embed(model, np.array([pair.clean, pair.corrupted]))], []
    for layer in layers_from(model, 0, entering[0]):
        entering.append(layer.stream)
        both.append(layer)
        yield 0
    clean, corrupted = leads(model, entering[-1][:, -1], pair.right, pair.wrong).tolist()
    if is_alone:
        check_gap(clean, corrupted)
    moves = np.zeros((len(both), model.heads if point == "heads" else len(pair.clean)), np.float32)
    plan = list(_in_batches(model, pair, point))
    for done, (start, sites) in enumerate(plan):
        steps = _last_streams(model, point, sorted(sites), start, entering, both)
        last = yield from part(steps, done / len(plan), (done + 1) / len(plan))
        moves[tuple(np.transpose(sorted(sites)))] = leads(model, last, pair.right, pair.wrong) - corrupted
    return clean, corrupted, moves


def leads_of(model: Transformer, pairs: Sequence[Pair]) -> Steps[Array]:
    """(pair, 2): on the clean text, and on the corrupted one."""
    texts = [text for pair in pairs for text in (pair.clean, pair.corrupted)]
    found, done = np.zeros(len(texts)), 0
    for chosen, ids in batches(texts):
        start, done = done, done + len(chosen)
        steps = value_at(model, ids, "residual", len(model.blocks))
        streams = yield from part(steps, start / len(texts), done / len(texts))
        for at, stream in zip(chosen, streams, strict=True):
            found[at] = leads(model, stream[len(texts[at]) - 1], pairs[at // 2].right, pairs[at // 2].wrong)
    return found.reshape(-1, 2)


def patch(model: Transformer, pairs: Sequence[Pair], point: PatchedPoint) -> Steps[Patched]:
    """Pairs of different lengths are lined up at their ends, where the answer is read."""
    if len(pairs) > 1:  # so that a refusal comes before the work
        check_gap(*(yield from part(leads_of(model, pairs), 0, 0.05)).mean(axis=0))
    across = model.heads if point == "heads" else max(len(pair.clean) for pair in pairs)
    total, both_leads = np.zeros((len(model.blocks), across), np.float32), np.zeros(2)
    marks = np.linspace(0.05, 1, len(pairs) + 1).tolist()
    for done, pair in enumerate(pairs):
        *own, moves = yield from part(_one_pair(model, pair, point, len(pairs) == 1), marks[done], marks[done + 1])
        total[:, -moves.shape[1] :] += moves
        both_leads += own
    clean, corrupted = (both_leads / len(pairs)).tolist()
    effects = total / (len(pairs) * (clean - corrupted))
    if np.abs(effects).max() > _LARGE_EFFECT:  # then a small gap is only what is left of larger parts that cancel
        check_gap(clean, corrupted, _CLEAR_GAP)
    return Patched(clean, corrupted, effects)


@task("Patching every head")
def patch_every_head(model: Transformer, pair: Pair) -> Steps[Patched]:
    return patch(model, [pair], "heads")
