"""A scikit-learn pipeline: a vectorizer, and then a linear classifier or an MLPClassifier."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from relulab.errors import ModelError
from relulab.reader.rows import printable
from relulab.text.data.phrases import LONGEST_PHRASE, Phrases, Vectorizer
from relulab.text.importing.classifiers import classifier_of
from relulab.text.importing.foreign import Answers, Foreign
from relulab.text.importing.originals import is_a, steps_of, unsupported
from relulab.text.importing.runs import imported_run, plain_labels
from relulab.text.results.run import Run


def _check_options(counter: Any) -> None:
    for option, usual in {"analyzer": "word", "tokenizer": None, "preprocessor": None, "input": "content"}.items():
        if (value := getattr(counter, option)) != usual:
            raise ModelError(
                f"A custom {option} ({getattr(value, '__name__', value)}) is not supported. Use {option}={usual!r}."
            )
    if callable(counter.strip_accents):
        raise ModelError("A custom strip_accents is not supported. Use 'ascii', 'unicode' or None.")
    if not hasattr(counter, "vocabulary_") and counter.vocabulary is None:
        raise ModelError(f"The {type(counter).__name__} has not been fitted. Call fit first.")
    if not 1 <= counter.ngram_range[0] <= counter.ngram_range[1] <= LONGEST_PHRASE:
        raise ModelError(
            f"ngram_range={counter.ngram_range} is not supported. A phrase has from 1 to {LONGEST_PHRASE} words."
        )


def phrases_of(steps: Sequence[Any]) -> Phrases:
    if not steps:
        raise unsupported("A model with no vectorizer before it")
    counter, *rest = steps
    has_transformer = len(rest) > 0 and is_a(rest[0], "TfidfTransformer") and not is_a(counter, "TfidfVectorizer")
    for step in rest[has_transformer:] if is_a(counter, "CountVectorizer") else [counter]:
        raise unsupported(f"The step {type(step).__name__}")
    _check_options(counter)
    weigher = rest[0] if has_transformer else counter if is_a(counter, "TfidfVectorizer") else None
    if weigher and weigher.use_idf and not hasattr(weigher, "idf_"):
        raise ModelError(f"The {type(weigher).__name__} has not been fitted. Call fit first.")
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
    words = list(map(str, counter.get_feature_names_out()))
    if "" in words:
        raise ModelError("The vectorizer counts the empty word. Use a token_pattern that needs at least one character.")
    for word in (word for word in (*words, *vectorizer.stop_words) if word != printable(word)):
        raise ModelError(
            f"The word {word!r} holds a lone surrogate, which is no character and cannot be saved. "
            "Read the texts in their right encoding, and fit again."
        )
    return Phrases.made_by(vectorizer, words)


def _only_presence(vocabulary: Phrases, threshold: float) -> Phrases:
    """As BernoulliNB sees its inputs. Whatever the weighting, an input is above zero just if its word occurs."""
    if not (threshold == 0 or (0 < threshold < 1 and not vocabulary.vectorizer.is_weighted)):
        raise ModelError(f"binarize={threshold} is not supported. Fit it with binarize=0.")
    vectorizer = msgspec.structs.replace(vocabulary.vectorizer, binary=True, sublinear_tf=False, idf=None, norm=None)
    return Phrases.made_by(vectorizer, vocabulary.words)


def from_sklearn(
    pipeline: Any,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    held_out: tuple[Iterable[str], Iterable[Any]] | None = None,
    classes: Sequence[Any] | None = None,
) -> Run:
    """A fitted pipeline as a Run. `texts` and `labels` are what it was fitted on.

    With `classes=(A, B)`, the score is B's minus A's. It raises unless its scores and classes can be reproduced.
    """
    if not is_a(pipeline, "BaseEstimator"):
        raise TypeError(f"Pass a fitted scikit-learn Pipeline first, not a {type(pipeline).__name__}.")
    *reading, estimator = steps_of(pipeline)
    classifier, vocabulary = classifier_of(estimator), phrases_of(reading)
    if classifier.binarize is not None:
        vocabulary = _only_presence(vocabulary, classifier.binarize)
    first_layer, known = classifier.hidden or classifier.output, plain_labels(estimator.classes_)
    if first_layer.weights.shape[1] != len(vocabulary):
        raise ModelError(
            "The classifier was fitted on other inputs than this vectorizer gives. Fit the whole pipeline."
        )

    def ask(texts: list[str]) -> Answers:
        predicted, inputs = np.asarray(pipeline.predict(texts)), texts
        if predicted.ndim != 1:
            raise ModelError("A multilabel classifier is not supported. Fit it with one label for each text.")
        for step in reading:
            inputs = step.transform(inputs)
        chances = pipeline.predict_proba(texts) if len(known) == 2 and hasattr(pipeline, "predict_proba") else None
        return Answers(classifier.scores(inputs), np.array(list(map(known.index, predicted.tolist()))), chances)

    has_32_bits = np.float32 in (first_layer.weights.dtype, np.dtype(reading[0].dtype))
    model = Foreign(
        f"scikit-learn's {type(estimator).__name__}",
        {"scikit-learn": sys.modules["sklearn"].__version__},
        vocabulary,
        known,
        classifier.hidden,
        classifier.output,
        ask,
        1e-5 if has_32_bits else 1e-10,
    )
    return imported_run(model, texts, labels, held_out, classes)
