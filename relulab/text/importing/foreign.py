"""A model that was fitted elsewhere, and the experiment which shows that its weights give its answers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import ModelError
from relulab.kit.numbers import shortened
from relulab.nets.sparse import Array, Counts
from relulab.reader.rows import printable
from relulab.text.data.counts import count_words
from relulab.text.data.phrases import Phrases
from relulab.text.network.weights import sigmoid


class Layer(NamedTuple):
    weights: Array  # (output, input)
    biases: Array  # (output,)


class Answers(NamedTuple):
    """What the user's own object says of some texts."""

    scores: Array  # (text, output)
    chosen: Array  # (text,) places in `Foreign.classes`
    chances: Array | None  # (text, class), if it has two classes and gives probabilities


class Foreign(NamedTuple):
    """A fitted model, as its library's module here has read it."""

    name: str  # such as "scikit-learn's MLPClassifier"
    versions: dict[str, str]
    vocabulary: Phrases
    classes: list[Any]  # a label for each output. A model with one output has two, and that output is the second's.
    hidden: Layer | None  # None for a plain weighted sum
    output: Layer
    ask: Callable[[list[str]], Answers]
    rounding: float  # relative to the size of the terms that are added up


def by_class(scores: Array) -> Array:
    """(text, class). A single output is the second class's score, against a zero for the first."""
    scores = np.asarray(scores, dtype=float).reshape(len(scores), -1)
    return scores if scores.shape[1] > 1 else np.column_stack([np.zeros(len(scores)), scores])


def expected(model: Foreign, inputs: Counts | Array, rounding: float) -> tuple[Array, Array]:
    """The (text, class) scores that its weights give, and how far rounding can move each."""
    values: Counts | Array = inputs
    sizes: Counts | Array = inputs  # no input is negative
    for layer in filter(None, (model.hidden, model.output)):
        weights, biases = (np.asarray(part, dtype=float) for part in layer)
        scores, sizes = values @ weights.T + biases, sizes @ np.abs(weights.T) + np.abs(biases)
        values = np.maximum(scores, 0)
    return by_class(scores), rounding * (1 + by_class(np.asarray(sizes)))


def first_difference(theirs: Array, ours: Array, slack: Array) -> tuple[int, float, float] | None:
    """The row, their score and ours. A NaN differs from everything."""
    for row, column in np.argwhere(~(np.abs(theirs - ours) <= slack))[:1]:
        return int(row), theirs[row, column], ours[row, column]
    return None


def check_by_experiment(model: Foreign, texts: list[str], pair: tuple[int, int]) -> bool:
    """Raise unless each text gets the same scores and class. Returns whether a score is the model's log odds."""
    texts = [*texts, ""]  # like any text with no known word, the empty one is where a tie would show
    try:
        answers = model.ask(texts)
    except (ValueError, TypeError, AttributeError) as error:
        raise ModelError(f"The model fails on these texts ({shortened(str(error), 200)}). Mend that first.") from error
    ours, slack = expected(model, count_words(model.vocabulary, map(printable, texts)), model.rounding)

    def refused(row: int, difference: str, remedy: str = "") -> ModelError:
        if texts[row] != printable(texts[row]):
            remedy = "The text holds a lone surrogate, which cannot be saved. Read it in its right encoding."
        remedy = remedy or "It does something that relulab cannot follow, so it is not imported."
        return ModelError(f"For {shortened(texts[row], 60)!r}, the model {difference}. {remedy}")

    theirs = by_class(answers.scores)
    if found := first_difference(theirs, ours, slack):
        raise refused(found[0], f"has the score {found[1]:.6g}, but its weights give {found[2]:.6g}")
    best, rows = ours.argmax(axis=1), np.arange(len(texts))
    is_close = ours[rows, best] - ours[rows, answers.chosen] <= 2 * slack.max(axis=1)  # then either will do
    for row in np.flatnonzero(~is_close)[:1]:
        raise refused(row, f"predicts {model.classes[answers.chosen[row]]!r}, which is not what its weights give")
    if len(model.classes) == 2:
        for row in np.flatnonzero((theirs[:, 0] == theirs[:, 1]) & (answers.chosen != pair[0]))[:1]:
            tie = f"has a tie and predicts {model.classes[pair[1]]!r}, while relulab gives ties to the negative class"
            raise refused(row, tie, "Give `classes` in the other order.")
    if answers.chances is None:
        return False
    gaps = np.abs(answers.chances[:, 1] - sigmoid(ours[:, 1] - ours[:, 0]))
    return bool((gaps <= 1e-6 + slack.sum(axis=1)).all())
