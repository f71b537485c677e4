"""A scikit-learn pipeline: a vectorizer, and then an MLPClassifier or a LogisticRegression."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from relulab.errors import ModelError
from relulab.nets.sparse import Array
from relulab.text.data.phrases import Phrases, Vectorizer
from relulab.text.importing.runs import Foreign, imported_run, plain_labels
from relulab.text.results.run import Run

_WANTED = (
    "relulab takes a CountVectorizer or a TfidfVectorizer, perhaps a TfidfTransformer, and then an MLPClassifier or a "
    "LogisticRegression."
)


def _is(thing: object, name: str) -> bool:
    return any(each.__name__ == name and each.__module__.startswith("sklearn.") for each in type(thing).__mro__)


def steps_of(pipeline: Any) -> Iterator[Any]:
    """A pipeline may hold others, and a search holds its best."""
    pipeline = getattr(pipeline, "best_estimator_", pipeline)
    if not _is(pipeline, "Pipeline"):
        yield from () if pipeline in (None, "passthrough") else (pipeline,)
        return
    for _, step in pipeline.steps:
        yield from steps_of(step)


def _refused(what: str) -> ModelError:
    return ModelError(f"{what} is not supported. {_WANTED}")


def phrases_of(steps: Sequence[Any]) -> Phrases:
    if not steps:
        raise _refused("A model with no vectorizer before it")
    counter, *rest = steps
    has_transformer = len(rest) > 0 and _is(rest[0], "TfidfTransformer") and not _is(counter, "TfidfVectorizer")
    for step in rest[has_transformer:] if _is(counter, "CountVectorizer") else [counter]:
        raise _refused(f"The step {type(step).__name__}")
    for option, usual in {"analyzer": "word", "tokenizer": None, "preprocessor": None, "input": "content"}.items():
        if (value := getattr(counter, option)) != usual:
            raise ModelError(
                f"A custom {option} ({getattr(value, '__name__', value)}) is not supported. Use {option}={usual!r}."
            )
    if callable(counter.strip_accents):
        raise ModelError("A custom strip_accents is not supported. Use 'ascii', 'unicode' or None.")
    if not hasattr(counter, "vocabulary_") and counter.vocabulary is None:
        raise ModelError(f"The {type(counter).__name__} has not been fitted. Call fit first.")
    weigher = rest[0] if has_transformer else counter if _is(counter, "TfidfVectorizer") else None
    shortest, longest = map(int, counter.ngram_range)
    vectorizer = Vectorizer(
        counter.token_pattern,
        bool(counter.lowercase),
        counter.strip_accents,
        frozenset(map(str, counter.get_stop_words() or ())),
        (shortest, longest),
        bool(counter.binary),
        bool(weigher and weigher.sublinear_tf),
        tuple(weigher.idf_.tolist()) if weigher and weigher.use_idf else None,
        weigher.norm if weigher else None,
    )
    return Phrases.made_by(vectorizer, list(map(str, counter.get_feature_names_out())))


def _layers(classifier: Any) -> list[tuple[Array, Array]]:
    name = type(classifier).__name__
    if not (_is(classifier, "MLPClassifier") or _is(classifier, "LogisticRegression")):
        raise _refused(f"The step {name}")
    if not hasattr(classifier, "classes_"):
        raise ModelError(f"The {name} has not been fitted. Call fit first.")
    if _is(classifier, "LogisticRegression"):
        weights = classifier.coef_.toarray() if hasattr(classifier.coef_, "toarray") else classifier.coef_
        return [(weights, np.broadcast_to(classifier.intercept_, len(weights)))]
    if len(classifier.coefs_) != 2:
        which = "A second hidden layer" if len(classifier.coefs_) > 2 else "Having no hidden layer"
        raise ModelError(
            f"{which} (hidden_layer_sizes={classifier.hidden_layer_sizes}) is not supported. Fit exactly one."
        )
    if classifier.activation != "relu":
        raise ModelError(f"The activation {classifier.activation!r} is not supported. Fit it with activation='relu'.")
    if classifier.out_activation_ == "logistic" and classifier.n_outputs_ > 1:
        raise ModelError("A multilabel MLPClassifier is not supported. Fit it with one label for each text.")
    return [(weights.T, biases) for weights, biases in zip(classifier.coefs_, classifier.intercepts_, strict=True)]


def from_sklearn(
    pipeline: Any,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    held_out: tuple[Iterable[str], Iterable[Any]] | None = None,
    classes: Sequence[Any] | None = None,
) -> Run:
    """A fitted pipeline as a Run. `texts` and `labels` are what it was fitted on.

    With `classes=(A, B)`, the score is B's minus A's. It raises unless its scores can be reproduced.
    """
    if not type(pipeline).__module__.startswith("sklearn.") and not _is(pipeline, "Pipeline"):
        raise TypeError(f"Pass a fitted scikit-learn Pipeline first, not a {type(pipeline).__name__}.")
    *reading, classifier = steps_of(pipeline)
    (*hidden, output), vocabulary = _layers(classifier), phrases_of(reading)
    precision = np.finfo(np.result_type(output[0], np.float32))
    if (hidden or [output])[0][0].shape[1] != len(vocabulary):
        raise ModelError(
            "The classifier was fitted on other inputs than this vectorizer gives. Fit the whole pipeline."
        )

    def scores(texts: list[str], negative: int, positive: int) -> Array:
        if hidden:  # an MLP gives only probabilities, which keep no score where one has rounded to 0 or 1
            chances = pipeline.predict_proba(texts).astype(float)
            least = precision.eps**0.5 if chances.shape[1] == 2 else precision.tiny**0.5
            own = np.log(np.where(chances > least, chances, np.nan))
        else:
            own = pipeline.decision_function(texts)
            own = own if own.ndim == 2 else np.column_stack([0 * own, own])
        return own[:, positive] - own[:, negative]

    name, versions = f"scikit-learn's {type(classifier).__name__}", {"scikit-learn": sys.modules["sklearn"].__version__}
    rounding = 1e-3 if 4 in (precision.dtype.itemsize, np.dtype(reading[0].dtype).itemsize) else 1e-7
    model = Foreign(
        name,
        versions,
        vocabulary,
        plain_labels(classifier.classes_),
        hidden[0] if hidden else None,
        output,
        scores,
        rounding,
    )
    return imported_run(model, texts, labels, held_out, classes)
