"""Linear probes: can a text's class be read off the stream with a straight line, and does the model use that line?

A probe sees the mean of a text's stream. Its score means little alone. The same probe on the counts of the words
shows what was there to begin with, and on shuffled labels what it scores with nothing to find. All are scored by
balanced accuracy on held-out texts, so guessing scores 0.5.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from relulab import corpus
from relulab.errors import DataError
from relulab.kit.tasks import Steps, part, task
from relulab.language.features.losses import summed_losses
from relulab.language.features.steering import random_like
from relulab.nets import running
from relulab.nets.models import Model
from relulab.nets.parts import Array
from relulab.nets.regression import balanced_accuracy, balanced_logistic
from relulab.nets.sparse import Counts
from relulab.nets.transformer import embed, layers_from
from relulab.reader.messages import SPAM_CLASSES, ClassNames, Message, hold_out, without_duplicates

Remove = Callable[[Array, Array], Array]
Verdict = Literal["nothing", "unclear", "worse", "same", "better"]
Use = Literal["used", "not shown"]

MOST_OF_A_CLASS, FEWEST_OF_A_CLASS = 400, 12
PLACES = 48
SHUFFLES, CONTROLS = 20, 5
_HELD_OUT = 0.3
_TEXTS_TO_PREDICT = 30  # of each class
_NEAR = 0.03  # balanced accuracies this close are not worth telling apart
_WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True, eq=False)
class Labelled:
    """A sample of a file's texts, without duplicates."""

    name: str
    class_names: ClassNames
    training: list[Message]
    held_out: list[Message]
    notes: Sequence[str] = ()


def sample_of(name: str, messages: Sequence[Message], class_names: ClassNames, notes: Sequence[str] = ()) -> Labelled:
    distinct, _ = without_duplicates(messages)
    kept = []
    for label, class_name in enumerate(class_names):
        members = [message for message in distinct if message.label == label]
        if len(members) < FEWEST_OF_A_CLASS:
            raise DataError(
                f"{name}: a probe needs {FEWEST_OF_A_CLASS} different texts of each class, "
                f"and “{class_name}” has {len(members)}. Add more."
            )
        kept += [members[at] for at in np.random.RandomState(0).permutation(len(members))[:MOST_OF_A_CLASS]]
    return Labelled(name, class_names, *hold_out(kept, _HELD_OUT, 0), notes)


@cache
def sms_corpus() -> Labelled:
    return sample_of(corpus.NAME, corpus.parse(corpus.bundled()), SPAM_CLASSES)


def _tokens(model: Model, messages: Sequence[Message]) -> Steps[list[list[int]]]:
    assert model.start is not None
    texts = []
    for number, (text, _) in enumerate(messages):
        texts.append([model.start, *model.cut(text[: 100 * PLACES])][: min(PLACES, model.most_tokens)])
        if number % 50 == 0:
            yield number / len(messages)
    return texts


def _mean_streams(model: Model, texts: Sequence[Sequence[int]]) -> Steps[Array]:
    """(layer + 1, text, stream), over the places after the start token."""
    transformer, done = model.transformer, 0
    means = np.zeros((len(transformer.blocks) + 1, len(texts), transformer.embedding.shape[1]))
    for chosen, ids in running.batches(texts):
        lengths, places = np.array([len(texts[text]) for text in chosen])[:, None], np.arange(ids.shape[1])
        shares = (((places > 0) & (places < lengths)) / np.maximum(lengths - 1, 1))[:, None, :]  # (text, 1, place)
        stream = embed(transformer, ids)
        means[0, chosen] = (shares @ stream)[:, 0]
        for number, layer in enumerate(layers_from(transformer, 0, stream), 1):
            means[number, chosen] = (shares @ layer.stream)[:, 0]
            yield done / len(texts)
        done += len(chosen)
    return means


class Probe(NamedTuple):
    """Of the stream that enters one layer."""

    score: float
    shuffled: Array  # (shuffle,)
    direction: Array  # (stream,), of length 1
    centre: Array  # (stream,): the training texts' mean

    @property
    def luck(self) -> tuple[float, float]:
        return float(self.shuffled.min()), float(self.shuffled.max())


class Probes(NamedTuple):
    layers: list[Probe]
    counts: float  # the score of the same probe on word counts

    def verdict(self, layer: int) -> Verdict:
        """A probe gets credit only for a score that no shuffle reaches. It is then compared with the word counts."""
        probe = self.layers[layer]
        if probe.score <= max(probe.luck[1], 0.5 + _NEAR):
            return "nothing" if probe.score <= 0.5 + _NEAR else "unclear"
        return (
            "better" if probe.score > self.counts + _NEAR else "worse" if probe.score < self.counts - _NEAR else "same"
        )


def _word_counts(texts: Sequence[str], training: int) -> tuple[Counts, Counts]:
    """Of the first so many texts, and of the rest, whose new words are left out."""
    bags = [_WORD.findall(text.lower()) for text in texts]
    numbers = {word: at for at, word in enumerate(sorted({word for bag in bags[:training] for word in bag}))}
    known = [[numbers[word] for word in bag if word in numbers] for bag in bags]
    return Counts.of(known[:training], len(numbers)), Counts.of(known[training:], len(numbers))


@task("Fitting probes")
def probes(model: Model, data: Labelled) -> Steps[Probes]:
    messages, split = data.training + data.held_out, len(data.training)
    truth = np.array([label == 1 for _, label in messages])
    texts = yield from part(_tokens(model, messages), 0, 0.05)
    means = yield from part(_mean_streams(model, texts), 0.05, 0.8)
    shuffler = np.random.RandomState(0)
    truths = np.array([truth[:split], *(shuffler.permutation(truth[:split]) for _ in range(SHUFFLES))])

    found = []
    for layer, streams in enumerate(means):
        # A channel's scale must not sway the penalty, so each gets a spread of 1.
        centre, spread = streams[:split].mean(axis=0), streams[:split].std(axis=0) + 1e-9
        scaled = (streams - centre) / spread
        lines = yield from balanced_logistic(scaled[:split], truths)
        scores = balanced_accuracy(lines.scores(scaled[split:]) > 0, truth[split:])
        direction = lines.weights[0, :-1] / spread
        direction /= np.linalg.norm(direction) or 1
        found.append(Probe(float(scores[0]), scores[1:], direction.astype(np.float32), centre.astype(np.float32)))
        yield 0.8 + 0.2 * layer / len(means)

    # The baseline reads as much of each text as the model did.
    training, held_out = _word_counts([model.text(text[1:]) for text in texts], split)
    lines = yield from balanced_logistic(training, truths[:1])
    return Probes(found, float(balanced_accuracy(lines.scores(held_out) > 0, truth[split:])[0]))


def without_direction(centred: Array, direction: Array) -> Array:
    """`centred` is (place, stream), and `direction` is (stream,), of length 1."""
    return centred - (centred @ direction)[:, None] * direction


class Removal(NamedTuple):
    """The model's loss on held-out texts, as it is and with a probe's direction removed."""

    sums: Array  # (change, text): untouched, without the direction, and then each control
    tokens: Array  # (text,)
    labels: Array  # (text,)

    def losses(self, label: int | None = None) -> Array:
        """(change,) in nats a token, for one class or for both."""
        chosen = np.full(len(self.labels), True) if label is None else self.labels == label
        return self.sums[:, chosen].sum(axis=1) / self.tokens[chosen].sum()

    @property
    def verdict(self) -> Use:
        """It counts as used if its loss passes the untouched one and every control's, by two standard errors."""
        extra = self.sums[1] - np.delete(self.sums, 1, axis=0)  # (other change, text)
        is_clear = extra.mean(axis=1) > 2 * extra.std(axis=1, ddof=1) / extra.shape[1] ** 0.5
        return "used" if is_clear.all() else "not shown"


@task("Removing the probe's direction")
def removal(model: Model, data: Labelled, layer: int, remove: Remove) -> Steps[Removal]:
    """Each control moves the stream at each place just as far, but along a random direction."""
    probe = (yield from part(probes.on(model, data), 0, 0)).layers[layer]
    messages = [each for label in (0, 1) for each in [m for m in data.held_out if m.label == label][:_TEXTS_TO_PREDICT]]
    texts = yield from part(_tokens(model, messages), 0, 0)

    def changed(along: Array | None, stream: Array) -> Array:
        centred = stream.reshape(-1, stream.shape[-1]) - probe.centre
        shift = np.asarray(remove(centred, probe.direction), np.float32) - centred
        shift = (shift if along is None else (shift @ probe.direction)[:, None] * along).reshape(stream.shape)
        shift[:, 0] = 0  # the probe never saw the start token
        return stream + shift

    controls = [partial(changed, random_like(probe.direction, seed)) for seed in range(CONTROLS)]
    sums = yield from summed_losses(model.transformer, texts, layer, [lambda s: s, partial(changed, None), *controls])
    return Removal(sums, np.array([len(text) - 1 for text in texts]), np.array([label for _, label in messages]))
