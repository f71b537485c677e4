"""The texts on which a unit fires. A unit is an MLP's neuron, or an autoencoder's latent."""

import hashlib
import io
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from relulab.kit import browser
from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, part, task
from relulab.language.features.clean import is_clean
from relulab.language.features.dictionary import Dictionary
from relulab.language.features.samples import Sample, own_writing
from relulab.language.pushes import mlp_of
from relulab.nets import running
from relulab.nets.models import Model
from relulab.nets.parts import Array, likeliest, softmax
from relulab.nets.transformer import Point, changing, embed, logits, run

STRONG, WEAK = 6, 3  # texts for each unit
TOKENS = 7  # in a list of what it writes
WRITING_FILE = "features/writing"
_BEFORE, _AFTER = 9, 3  # tokens around the one that fires


class Units(NamedTuple):
    """One layer's neurons or, with a dictionary, the latents of the stream that enters that layer."""

    layer: int
    dictionary: Dictionary | None = None

    @property
    def point(self) -> Point:
        return "residual" if self.dictionary else "neurons"

    def direction(self, model: Model, unit: int) -> Array:
        """(stream,): what a value of 1 adds to the stream."""
        return self.dictionary.directions[unit] if self.dictionary else mlp_of(model, self.layer).write.weights[:, unit]

    def on(self, model: Model, texts: Sequence[Sequence[int]]) -> Steps[list[Array]]:
        """(place, unit) for each of a few texts."""
        values = yield from running.activations(model.transformer, texts, self.point, self.layer)
        return list(map(self.dictionary.encode, values)) if self.dictionary else values


class Firing(NamedTuple):
    """Where each unit fires in a sample. The start token is left out, since it is the same in every text."""

    frequency: Array  # (unit,): the share of tokens at which it is above zero
    peak: Array  # (unit,): its largest value
    strong: Array  # (unit, STRONG): the texts in which it is largest, with −1 where there are too few
    weak: Array  # (unit, WEAK): texts in which it fires, but at no more than half of its peak

    def to_bytes(self) -> bytes:
        np.savez(content := io.BytesIO(), *self)
        return content.getvalue()


def file_name(sample: Sample, units: Units) -> str:
    """Under which the site's build sets aside what a browser would take long over."""
    return f"features/{units.point}-{units.layer}-{hashlib.sha256(sample.ids.tobytes()).hexdigest()[:12]}"


@task("Fetching the model's own writing" if IN_BROWSER else "The model is writing texts to read")
def writing(model: Model) -> Steps[Sample]:
    """A clean sample, for reading neurons."""
    if IN_BROWSER and browser.has_file(WRITING_FILE):
        return Sample(np.load(io.BytesIO(browser.fetch(WRITING_FILE))))
    return (yield from own_writing(model, range(4)))


def _chosen_texts(peaks: Array) -> tuple[list[int], list[int]]:
    """From one unit's largest value in each text: the strong texts, and weak ones from across the lower half."""
    strong = [text for text in likeliest(peaks, STRONG) if peaks[text] > 0]
    is_weak = (peaks > 0) & (peaks <= peaks.max() / 2)
    is_weak[strong] = False
    (weak,) = np.nonzero(is_weak)
    weak = weak[np.argsort(-peaks[weak], kind="stable")]
    ranks = sorted({len(weak) * (2 * each + 1) // (2 * WEAK) for each in range(WEAK)}) if len(weak) else []
    return strong, weak[ranks].tolist()


@task("Finding the texts on which each one fires")
def firing(model: Model, sample: Sample, units: Units) -> Steps[Firing]:
    if IN_BROWSER and browser.has_file(name := file_name(sample, units)):
        return Firing(*np.load(io.BytesIO(browser.fetch(name))).values())
    neurons = running.shape_at(model.transformer, "neurons", 1)[1]
    count = units.dictionary.latents if units.dictionary else neurons
    peaks, fired = np.zeros((count, len(sample)), np.float32), np.zeros(count)
    texts, done = sample.texts, 0
    for chosen, ids in running.batches(texts):
        start, done = done, done + len(chosen)
        batch = running.value_at(model.transformer, ids, units.point, units.layer)
        values = yield from part(batch, start / len(texts), done / len(texts))
        for text, value in zip(chosen, units.dictionary.encode(values) if units.dictionary else values, strict=True):
            own = value[1 : len(texts[text])]  # (place, unit)
            peaks[:, text] = own.max(axis=0, initial=0)
            fired += np.count_nonzero(own > 0, axis=0)
        yield done / len(texts)
    strong, weak = np.full((count, STRONG), -1, np.int32), np.full((count, WEAK), -1, np.int32)
    for unit in range(count):
        for row, numbers in zip((strong[unit], weak[unit]), _chosen_texts(peaks[unit]), strict=True):
            row[: len(numbers)] = numbers
        if unit % 128 == 0:
            yield 1
    return Firing(fired / sample.tokens, peaks.max(axis=1), strong, weak)


class Snippet(NamedTuple):
    """The stretch of a text around the token at which a unit is largest."""

    ids: list[int]
    values: Array  # (place,): the unit at each of those tokens
    is_cut: tuple[bool, bool]  # whether the text goes on before it, and after it

    @property
    def peak(self) -> float:
        return float(self.values.max())


class Examples(NamedTuple):
    strong: list[Snippet]
    weak: list[Snippet]
    frequency: float
    peak: float
    tokens: int  # in the sample


def _snippet(text: list[int], values: Array) -> Snippet:
    place = 1 + int(values[1:].argmax())
    first, end = max(1, place - _BEFORE), place + _AFTER + 1
    return Snippet(text[first:end], values[first:end].copy(), (first > 1, end < len(text)))


@task("Reading the texts")
def examples(model: Model, sample: Sample, units: Units, unit: int) -> Steps[Examples]:
    found = yield from part(firing.on(model, sample, units), 0, 0.9)
    strong, weak = ([sample.text(text) for text in row[unit] if text >= 0] for row in (found.strong, found.weak))
    values = yield from part(units.on(model, strong + weak), 0.9, 1)
    shown = [_snippet(text, value[:, unit]) for text, value in zip(strong + weak, values, strict=True)]
    figures = float(found.frequency[unit]), float(found.peak[unit]), sample.tokens
    return Examples(shown[: len(strong)], shown[len(strong) :], *figures)


@task("Finding the neuron that is most like it")
def likest(model: Model, sample: Sample, units: Units, unit: int, others: Units) -> Steps[int]:
    """Which of the others comes nearest to its own peak, at the tokens where this unit fires most."""
    own = yield from part(firing.on(model, sample, units), 0, 0.45)
    theirs = yield from part(firing.on(model, sample, others), 0.45, 0.9)
    texts = [sample.text(text) for text in own.strong[unit] if text >= 0]
    places = [1 + int(values[1:, unit].argmax()) for values in (yield from part(units.on(model, texts), 0.9, 0.95))]
    values = yield from part(others.on(model, texts), 0.95, 1)
    there = sum(value[place] for value, place in zip(values, places, strict=True))
    return int(np.argmax(there / np.where(theirs.peak > 0, theirs.peak, np.inf)))


def _best_tokens(model: Model, gains: Array) -> list[int]:
    """Those that gain most, without unfit words."""
    ranked = ((token, model.text([token])) for token in likeliest(gains, 50 * TOKENS) if gains[token] > 0)
    return list(islice((token for token, text in ranked if text and is_clean(text)), TOKENS))


def tokens_written(model: Model, sample: Sample, direction: Array) -> list[int]:
    """The tokens whose logits rise most if this direction goes straight to the final norm.

    Only tokens that occur three times in the sample count. Rare ones swing widely with any direction, and would
    fill the list.
    """
    norm, tokens = model.transformer.final_norm, np.flatnonzero(np.bincount(sample.ids[sample.ids >= 0]) >= 3)
    scaled = direction if norm is None else norm.centred(direction) * norm.scale
    rises, gains = model.transformer.unembedding.weights[tokens] @ scaled, np.zeros(len(model.transformer.embedding))
    gains[tokens] = rises - rises.mean()
    return _best_tokens(model, gains)


@task("Switching it off in its strongest texts")
def tokens_helped(model: Model, sample: Sample, units: Units, unit: int) -> Steps[list[int]]:
    """The next tokens that lose most probability without this unit, where it fires most. Later layers take part."""
    found = yield from part(firing.on(model, sample, units), 0, 0.5)
    texts = [sample.text(text) for text in found.strong[unit] if text >= 0]
    transformer, gains = model.transformer, np.zeros(len(model.transformer.embedding))
    for text, values in zip(texts, (yield from part(units.on(model, texts), 0.5, 0.6)), strict=True):
        place = 1 + int(values[1:, unit].argmax())
        direction = units.direction(model, unit) if units.dictionary else np.arange(values.shape[1]) == unit
        taken = np.zeros((2, place + 1, len(direction)), np.float32)  # nothing from the first copy of the text
        taken[1, place] = values[place, unit] * direction
        at = changing(units.point, units.layer, lambda value, taken=taken: value - taken)  # type: ignore[misc]
        stream = run(transformer, embed(transformer, np.array([text[: place + 1]] * 2)), at)
        with_it, without = softmax(logits(transformer, stream[:, -1]))
        gains += with_it - without
        yield None
    return _best_tokens(model, gains)
