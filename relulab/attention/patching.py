"""Activation patching: run the corrupted text with one head's output taken from the clean text."""

from functools import partial
from typing import NamedTuple

import numpy as np

from relulab.attention.models import Model
from relulab.attention.parts import Array, attend
from relulab.attention.transformer import Head, Layer, Transformer, embed, forward, logits, run_layer
from relulab.errors import SettingsError
from relulab.kit.tasks import Steps, part, task

_ROWS_AT_A_TIME = 2400  # texts × places in one batch
_SMALLEST_GAP = 1e-3


class Pair(NamedTuple):
    clean: tuple[int, ...]
    corrupted: tuple[int, ...]
    right: int
    wrong: int


def pair_of(model: Model, clean: str, corrupted: str, right: str, wrong: str, most_tokens: int) -> Pair:
    one, other = (tuple(model.ids(text, most_tokens)[0].tolist()) for text in (clean, corrupted))
    if len(one) != len(other):
        raise SettingsError(
            f"The two texts need as many tokens each. The clean one has {len(one)}: {model.listed(one)}. "
            f"The corrupted one has {len(other)}: {model.listed(other)}."
        )
    if one == other:
        raise SettingsError(
            "The two texts are the same. Change the token in the corrupted one that decides the answer."
        )
    pair = Pair(one, other, model.one_token(right, "right answer"), model.one_token(wrong, "wrong answer"))
    if pair.right == pair.wrong:
        raise SettingsError("The right and the wrong answer are the same token. Give two different ones.")
    return pair


class Patched(NamedTuple):
    """A lead is the right token's logit minus the wrong one's."""

    clean_lead: float
    corrupted_lead: float
    effects: Array  # (layer, head): the share of the way from the corrupted lead back to the clean one


def _with_patches(heads: list[Head], clean: Array, layer: int, moved: Array) -> Array:
    """The texts at the end of the batch are those whose heads lie in this layer."""
    for text, head in enumerate(heads, len(moved) - len(heads)):
        moved[text, head.index] = clean[0, head.index, -moved.shape[2] :]
    return moved


def _patched_streams(model: Transformer, heads: list[Head], pair: Pair, both: list[Layer]) -> Steps[Array]:
    """(head, stream) at the last place. Each head has a text in one batch, which it joins at its own layer."""
    # Under the causal mask, nothing differs before the first token that does.
    is_causal = model.head_function is attend
    first = int(np.argmax(np.not_equal(pair.clean, pair.corrupted))) if is_causal else 0
    inputs = [embed(model, np.array([pair.corrupted])), *(layer.stream[1:] for layer in both)]
    stream = inputs[0][:0, first:]
    for number in range(heads[0].layer, len(both)):
        joining, known = [head for head in heads if head.layer == number], both[number]
        stream = np.concatenate([stream, inputs[number][:, first:].repeat(len(joining), axis=0)])
        earlier = known.keys[1:, :, :first], known.values[1:, :, :first]
        is_last = is_causal and number == len(both) - 1
        stream = run_layer(model, number, stream, partial(_with_patches, joining, known.moved), earlier, is_last).stream
        yield (number + 1) / len(both)
    return stream[:, -1]


@task("Patching every head")
def patch_every_head(model: Transformer, pair: Pair) -> Steps[Patched]:
    def leads(stream: Array) -> Array:
        right, wrong = logits(model, stream, [pair.right, pair.wrong]).T
        return right - wrong

    both = forward(model, np.array([pair.clean, pair.corrupted]))
    clean, corrupted = leads(both[-1].stream[:, -1]).tolist()
    if abs(clean - corrupted) < _SMALLEST_GAP:
        raise SettingsError("The model favours the right answer equally on both texts, so there is nothing to restore.")
    heads, size, streams = model.all_heads, max(1, _ROWS_AT_A_TIME // len(pair.clean)), []
    for first in range(0, len(heads), size):
        steps = _patched_streams(model, heads[first : first + size], pair, both)
        streams.append((yield from part(steps, first / len(heads), min(1, (first + size) / len(heads)))))
    effects = (leads(np.concatenate(streams)) - corrupted) / (clean - corrupted)
    return Patched(clean, corrupted, effects.reshape(-1, model.heads))
