"""Letting a model write, a token at a time. Earlier places' keys and values are kept, so each is run only once."""

from collections.abc import Callable, Sequence

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.tasks import Steps, part
from relulab.nets.models import Model
from relulab.nets.parts import Array
from relulab.nets.running import Text
from relulab.nets.transformer import At, Earlier, embed, layers_from, logits, unchanged

Choose = Callable[[Array], Array]  # from logits, (text, token), to the next token of each text

_TEXTS_AT_A_TIME = 64
_BLOCK = 256  # tokens


def greedy(scores: Array) -> Array:
    return scores.argmax(axis=-1)


def sampler(temperature: float, seed: int) -> Choose:
    """Draws each token by its probability, from the logits divided by the temperature. At 0 it takes the likeliest."""
    generator = np.random.RandomState(seed)

    def drawn(weights: Array) -> int:
        totals = np.cumsum(weights, dtype=float)
        return int(np.searchsorted(totals, generator.rand() * totals[-1], side="right"))

    def choose(scores: Array) -> Array:
        chosen = []
        for row in scores:
            weights = np.exp((row - row.max()) * (1 / temperature))
            # A block of tokens first, and then one of those. A running total over them all would take far longer.
            first = _BLOCK * drawn(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)))
            chosen.append(first + drawn(weights[first : first + _BLOCK]))
        return np.array(chosen)

    return choose if temperature > 1e-6 else greedy


def _written(
    model: Model, prompts: Sequence[Text], count: int, choose: Choose, at: At, ends: Sequence[int], keeps: bool
) -> Steps[list[list[int]]]:
    """The texts go on in step from the end of the shortest prompt. A longer one is given its own tokens meanwhile."""
    transformer, lengths = model.transformer, np.array([len(prompt) for prompt in prompts])
    ids, stops = np.zeros((len(prompts), lengths.max() + count), int), lengths + count
    for row, prompt in zip(ids, prompts, strict=True):
        row[: len(prompt)] = prompt
    earlier: list[Earlier] = []
    for place in range(lengths.min(), ids.shape[1]):
        if place >= stops.max():
            break
        first = place - 1 if earlier else 0
        stream, kept = embed(transformer, ids[:, first:place], first), []
        for layer in layers_from(transformer, 0, stream, at, earlier, only_last=at is unchanged):
            kept.append((layer.keys, layer.values))
        earlier = kept if keeps else []
        is_writing = (lengths <= place) & (place < stops)
        ids[is_writing, place] = np.asarray(choose(logits(transformer, layer.stream[:, -1])))[is_writing]
        stops[is_writing & np.isin(ids[:, place], ends)] = place
        yield (place + 1 - lengths.min()) / (ids.shape[1] - lengths.min())
    return [row[length:stop].tolist() for row, length, stop in zip(ids, lengths, stops, strict=True)]


def generate(
    model: Model,
    prompts: Sequence[Text],
    count: int,
    choose: Choose = greedy,
    at: At = unchanged,
    stops_at_end: bool = True,
    keeps: bool = True,
) -> Steps[list[list[int]]]:
    """Up to `count` new tokens for each prompt, without the token that ends a text.

    `at` meets each place once: first the prompts' places, and then one at a time. Without `keeps`, the whole text is
    run again for each token.
    """
    if (longest := max(map(len, prompts), default=0)) + count > model.most_tokens:
        raise SettingsError(
            f"The text has {longest:,} tokens, and with {count:,} more it would pass this model's limit of "
            f"{model.most_tokens:,}. Shorten it, or ask for fewer."
        )
    written, ends = [], model.ends if stops_at_end else ()
    for first in range(0, len(prompts), _TEXTS_AT_A_TIME):
        batch = prompts[first : first + _TEXTS_AT_A_TIME]
        steps = _written(model, batch, count, choose, at, ends, keeps)
        written += yield from part(steps, first / len(prompts), (first + len(batch)) / len(prompts))
    return written
