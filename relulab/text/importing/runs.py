"""From a model's weights and its messages to a run, once an experiment has shown that we score as it does."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import DataError, ModelError
from relulab.kit.numbers import joined, shortened
from relulab.nets.sparse import Array
from relulab.reader.labels import spelled_class
from relulab.reader.limits import MESSAGE_CHARACTERS, ROWS
from relulab.reader.messages import ClassNames, Message, duplicate_key
from relulab.reader.rows import as_text
from relulab.text import limits
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset
from relulab.text.data.phrases import Phrases
from relulab.text.data.words import listed_texts
from relulab.text.network.weights import Network, forward
from relulab.text.results import schema
from relulab.text.results.derive import Trained, derive
from relulab.text.results.format1 import messages_sha256
from relulab.text.results.run import Run
from relulab.text.settings import WHOLE_RANGES, Settings
from relulab.version import VERSION


class Foreign(NamedTuple):
    """A fitted model, as its library's module here has read it."""

    name: str  # such as "scikit-learn's MLPClassifier"
    versions: dict[str, str]
    vocabulary: Phrases
    classes: list[Any]  # a label for each output. A model with one output has two, and that output is the second's.
    hidden: tuple[Array, Array] | None  # (neuron, word) and (neuron,), or None for a plain weighted sum
    output: tuple[Array, Array]  # (output, neuron or word) and (output,)
    scores: Callable[[list[str], int, int], Array]  # its own, for one class against another. NaN where they are lost.
    rounding: float  # relative to the size of the terms that are added up


def plain_labels(labels: Iterable[Any]) -> list[Any]:
    if isinstance(labels, str) or not isinstance(labels, Iterable) or len(getattr(labels, "shape", (0,))) != 1:
        raise TypeError("Pass the labels as a list or one column, with one label for each text.")
    return [label.item() if hasattr(label, "item") else label for label in labels]


def _two_of(known: list[Any], classes: Sequence[Any] | None) -> tuple[int, int]:
    listed = shortened(joined([repr(each) for each in known]), 200)
    if classes is None and len(known) == 2:
        return 0, 1
    if classes is None:
        raise ModelError(f"The model has {len(known)} classes: {listed}. Choose two to compare, with classes=(A, B).")
    pair = [] if isinstance(classes, str | set | frozenset) else plain_labels(classes)
    if len(pair) != 2 or pair[0] == pair[1] or not all(each in known for each in pair):
        raise ModelError(f"`classes` takes two of the model's classes, the negative first. It has {listed}.")
    return known.index(pair[0]), known.index(pair[1])


def _network(model: Foreign, negative: int, positive: int) -> Network:
    """Its score is the positive class's minus the negative's."""
    weights, biases = (np.asarray(each, dtype=float) for each in model.output)
    if len(weights) == 1:
        weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
    write, bias = weights[positive] - weights[negative], biases[positive] - biases[negative]
    if model.hidden:
        return Network(*model.hidden, write, bias)
    # No input is negative, so these two neurons never bend: one adds up the evidence for, and the other that against.
    return Network(np.maximum([write, -write], 0), np.zeros(2), np.array([1, -1]), bias)


def _messages(
    texts: Iterable[str], labels: Iterable[Any], known: list[Any], pair: tuple[int, int], what: str
) -> tuple[list[Message], int]:
    """Those of the two classes, and how many others there were."""
    listed, given = listed_texts(texts, "texts"), plain_labels(labels)
    if len(listed) != len(given):
        raise DataError(f"There are {len(listed):,} {what} texts and {len(given):,} labels. Give one label for each.")
    if strangers := [label for label in given if label not in known]:
        raise DataError(f"The {what} label {strangers[0]!r} is none of the model's classes, such as {known[0]!r}.")
    if len(listed) > ROWS or max(map(len, listed), default=0) > MESSAGE_CHARACTERS:
        raise DataError(f"The limits are {ROWS:,} texts, of {MESSAGE_CHARACTERS:,} characters each. Give a sample.")
    sides = [known[at] for at in pair]
    messages = [
        Message(as_text(text), sides.index(label)) for text, label in zip(listed, given, strict=True) if label in sides
    ]
    if missing := [side for label, side in enumerate(sides) if all(each.label != label for each in messages)]:
        raise DataError(f"No {what} text has the label {missing[0]!r}. Give texts of both classes.")
    return messages, len(listed) - len(messages)


def _check_size(network: Network, message_count: int) -> None:
    (neurons, words), most = network.read.shape, WHOLE_RANGES["hidden"][1]
    for count, limit, what in (
        (neurons, most, "neurons"),
        (words, limits.IMPORTED_WORDS, "words and phrases"),
        (neurons * words, limits.IMPORTED_WEIGHTS, "weights"),
        (neurons * message_count, limits.MESSAGES_TIMES_NEURONS, "messages × neurons"),
    ):
        if count > limit:
            raise ModelError(
                f"It has {count:,} {what}, and the limit is {limit:,}. Use a smaller model, or a sample of the texts."
            )
    if not all(np.isfinite(array).all() for array in network.arrays):
        raise ModelError("Some of its weights are NaN or infinite. Fit it again.")


def _check_by_experiment(model: Foreign, subject: Subject, pair: tuple[int, int]) -> None:
    sizes = Network(*map(np.abs, subject.network.arrays))
    for split in subject.splits.values():
        texts = [text for text, _ in split.messages]
        ours, theirs = subject.scores(split), model.scores(texts, *pair)
        slack = model.rounding * (1 + forward(sizes, split.vectors).logit[split.vector_of])
        if len(wrong := np.flatnonzero(np.abs(ours - theirs) > slack)) or np.isnan(theirs).all():
            at = wrong[0] if len(wrong) else 0
            raise ModelError(
                f"The model scores {shortened(texts[at], 60)!r} as {theirs[at]:.6g}, but its weights give "
                f"{ours[at]:.6g}. It does something that relulab cannot see, in a subclass, a hook or its `forward`, "
                "so it is not imported."
            )


def imported_run(
    model: Foreign, texts: Iterable[str], labels: Iterable[Any], held_out: Any, classes: Sequence[Any] | None
) -> Run:
    if held_out is not None and not (isinstance(held_out, tuple | list) and len(held_out) == 2):
        raise TypeError("`held_out` takes a pair: (texts, labels).")
    pair, vocabulary = _two_of(model.classes, classes), model.vocabulary
    train, others = _messages(texts, labels, model.classes, pair, "training")
    test, more = _messages(held_out[0], held_out[1], model.classes, pair, "held-out") if held_out else ([], 0)
    _check_size(network := _network(model, *pair), len(train) + len(test))

    names = ClassNames(*(spelled_class(as_text(model.classes[at])) for at in pair))
    trained_on = Split.count(train, vocabulary)
    subject = Subject(network, vocabulary, trained_on, Split.count(test, vocabulary) if test else trained_on, names)
    _check_by_experiment(model, subject, pair)

    notes = [f"Imported from {model.name}, which gave the same scores on all {len(train) + len(test):,} messages."]
    notes += [f"Messages of its other classes are left out: {others + more:,}."] * bool(others + more)
    seen = {duplicate_key(text) for text, _ in train}
    if repeats := sum(duplicate_key(text) in seen for text, _ in test):
        if repeats == len(test):
            raise DataError("Every held-out text is also a training text. Give other texts, or leave `held_out` out.")
        notes.append(f"Warning: {repeats:,} of the held-out messages are also among the training ones.")
    dataset = Dataset("your texts", messages_sha256(train, test), None, names, train, test, notes)
    read = network.read.astype("<f8").tobytes()
    imported = schema.Imported(model.name, len(model.classes), model.hidden is None, vocabulary.vectorizer, read)
    versions = {"relulab": VERSION, **model.versions, "numpy": np.__version__}
    settings = Settings(data=dataset.name, hidden=network.hidden, sweep=0)
    return derive(settings, dataset, subject, Trained(None, None, versions, unicodedata.unidata_version, imported))
