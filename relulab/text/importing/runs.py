"""From a model's weights and its messages to a run, once an experiment has shown that we score as it does."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from relulab.errors import DataError, ModelError
from relulab.kit.numbers import joined, shortened
from relulab.reader.labels import spelled_class
from relulab.reader.limits import MESSAGE_CHARACTERS, ROWS
from relulab.reader.messages import ClassNames, Message, duplicate_key
from relulab.reader.rows import as_text
from relulab.text import limits
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset
from relulab.text.data.words import listed_texts
from relulab.text.importing.foreign import Foreign, check_by_experiment
from relulab.text.network.weights import Network
from relulab.text.results import schema
from relulab.text.results.derive import Trained, derive
from relulab.text.results.format1 import messages_sha256
from relulab.text.results.run import Run
from relulab.text.settings import WHOLE_RANGES, Settings
from relulab.version import VERSION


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
    listed: list[str], labels: Iterable[Any], known: list[Any], pair: tuple[int, int], what: str
) -> tuple[list[Message], int]:
    """Those of the two classes, and how many others there were."""
    given = plain_labels(labels)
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


def check_size(model: Foreign, message_count: int) -> None:
    neurons, words = len(model.hidden.weights) if model.hidden else 2, len(model.vocabulary)
    for count, limit, what in (
        (neurons, WHOLE_RANGES["hidden"][1], "neurons"),
        (words, limits.IMPORTED_WORDS, "words and phrases"),
        (neurons * words, limits.IMPORTED_WEIGHTS, "weights"),
        (neurons * message_count, limits.MESSAGES_TIMES_NEURONS, "messages × neurons"),
    ):
        if count > limit:
            raise ModelError(
                f"It has {count:,} {what}, and the limit is {limit:,}. Use a smaller model, or a sample of the texts."
            )
    if not all(np.isfinite(array).all() for array in (*(model.hidden or ()), *model.output)):
        raise ModelError("Some of its weights are NaN or infinite. Fit it again.")


def imported_run(
    model: Foreign, texts: Iterable[str], labels: Iterable[Any], held_out: Any, classes: Sequence[Any] | None
) -> Run:
    if held_out is not None and not (isinstance(held_out, tuple | list) and len(held_out) == 2):
        raise TypeError("`held_out` takes a pair: (texts, labels).")
    pair, vocabulary = _two_of(model.classes, classes), model.vocabulary
    texts = listed_texts(texts, "texts")
    test_texts = listed_texts(held_out[0], "texts") if held_out else []
    train, others = _messages(texts, labels, model.classes, pair, "training")
    test, more = _messages(test_texts, held_out[1], model.classes, pair, "held-out") if held_out else ([], 0)
    check_size(model, len(train) + len(test))
    gives_probability = check_by_experiment(model, texts + test_texts, pair)

    network, every_name = _network(model, *pair), [spelled_class(as_text(label)) for label in model.classes]
    imported = schema.Imported(
        model.name,
        len(model.classes),
        model.hidden is None,
        vocabulary.vectorizer,
        network.read.astype("<f8").tobytes(),
        gives_probability,
        [name for at, name in enumerate(every_name) if at not in pair],
    )
    names, trained_on = ClassNames(*(every_name[at] for at in pair)), Split.count(train, vocabulary)
    tested_on = Split.count(test, vocabulary) if test else trained_on
    subject = Subject(network, vocabulary, trained_on, tested_on, names, imported.gives)

    checked = f"On each of the {len(texts) + len(test_texts):,} texts, its weights gave its own scores and class"
    notes = [f"Imported from {model.name}. {checked}, apart from rounding."]
    if others + more:
        notes.append(f"Messages of its other classes are left out: {others + more:,}.")
    seen = {duplicate_key(text) for text, _ in train}
    if repeats := sum(duplicate_key(text) in seen for text, _ in test):
        if repeats == len(test):
            raise DataError("Every held-out text is also a training text. Give other texts, or leave `held_out` out.")
        notes.append(f"Warning: {repeats:,} of the held-out messages are also among the training ones.")
    dataset = Dataset("your texts", messages_sha256(train, test), None, names, train, test, notes)
    versions = {"relulab": VERSION, **model.versions, "numpy": np.__version__}
    settings = Settings(data=dataset.name, hidden=network.hidden, sweep=0)
    return derive(settings, dataset, subject, Trained(None, None, versions, unicodedata.unidata_version, imported))
