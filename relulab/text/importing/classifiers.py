"""The weights of scikit-learn's classifiers, each with a way to ask the classifier itself for its scores."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import ModelError
from relulab.nets.sparse import Array
from relulab.text.importing.foreign import Layer
from relulab.text.importing.originals import is_a, steps_of, unsupported


class Classifier(NamedTuple):
    output: Layer  # a row for each class or, with two classes, one row for the second against the first
    scores: Callable[[Any], Array]  # its own, from the vectorizer's (text, word) matrix to (text, output)
    hidden: Layer | None = None
    binarize: float | None = None  # it asks of each input only whether it is above this


def classifier_of(estimator: Any) -> Classifier:
    name = type(estimator).__name__
    if not is_a(estimator, "ClassifierMixin"):
        raise unsupported(f"The step {name}")
    if not hasattr(estimator, "classes_"):
        raise ModelError(f"The {name} has not been fitted. Call fit first.")
    if is_a(estimator, "MLPClassifier"):
        return _network(estimator)
    if is_a(estimator, "MultinomialNB", "ComplementNB", "BernoulliNB"):
        return _naive_bayes(estimator)
    if is_a(estimator, "OneVsRestClassifier", "OneVsOneClassifier"):
        return _one_for_each(estimator)
    if is_a(estimator, "CalibratedClassifierCV"):
        return _calibrated(estimator)
    if is_a(estimator, "BaseSVC"):
        if estimator.kernel != "linear":
            raise ModelError(f"The kernel {estimator.kernel!r} is not supported. Fit a LinearSVC.")
        _check_no_vote(estimator)
    elif not is_a(estimator, "LinearClassifierMixin"):
        raise unsupported(f"The step {name}")
    weights = np.atleast_2d(estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_)
    return Classifier(Layer(weights, np.broadcast_to(estimator.intercept_, len(weights))), estimator.decision_function)


def _network(mlp: Any) -> Classifier:
    if len(mlp.coefs_) != 2:
        which = "A second hidden layer" if len(mlp.coefs_) > 2 else "Having no hidden layer"
        raise ModelError(f"{which} (hidden_layer_sizes={mlp.hidden_layer_sizes}) is not supported. Fit exactly one.")
    if mlp.activation != "relu":
        raise ModelError(f"The activation {mlp.activation!r} is not supported. Fit it with activation='relu'.")
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        raise ModelError("A multilabel MLPClassifier is not supported. Fit it with one label for each text.")
    # It gives only probabilities, and one that has rounded to 0 or 1 tells no score. So a copy leaves that step off.
    bare = copy.copy(mlp)
    bare.out_activation_ = "identity"
    hidden, output = (Layer(weights.T, biases) for weights, biases in zip(mlp.coefs_, mlp.intercepts_, strict=True))
    return Classifier(output, lambda inputs: bare.predict_proba(inputs)[:, -mlp.n_outputs_ :], hidden)


def _naive_bayes(bayes: Any) -> Classifier:
    """The logarithm of a product of the words' probabilities is a weighted sum."""
    weights, biases = bayes.feature_log_prob_, bayes.class_log_prior_
    if is_a(bayes, "ComplementNB"):
        biases = np.zeros_like(biases)  # it uses no prior
    if is_a(bayes, "BernoulliNB"):  # a word that is absent counts too
        absent = np.log(1 - np.exp(weights))
        weights, biases = weights - absent, biases + absent.sum(axis=1)
    return Classifier(Layer(weights, biases), bayes.predict_joint_log_proba, None, getattr(bayes, "binarize", None))


def _check_no_vote(estimator: Any) -> None:
    if len(estimator.classes_) > 2:
        raise ModelError(
            f"With more than two classes, a {type(estimator).__name__} takes a vote among all pairs, which is no "
            "weighted sum. Fit a LinearSVC, or one against the rest."
        )


def _one_sum(estimator: Any) -> Classifier:
    """A linear classifier of two classes that stands inside another, with one row of weights."""
    *before, last = steps_of(estimator)
    if before or (found := classifier_of(last)).hidden:
        raise unsupported(f"A {type(estimator).__name__} inside another classifier")
    if len(found.output.weights) == 1:
        return found
    output = Layer(*(np.diff(part, axis=0) for part in found.output))
    return found._replace(output=output, scores=lambda inputs: np.diff(found.scores(inputs)))


def _one_for_each(estimator: Any) -> Classifier:
    if is_a(estimator, "OneVsOneClassifier"):
        _check_no_vote(estimator)
    members = list(map(_one_sum, estimator.estimators_))
    output = Layer(*map(np.concatenate, zip(*(member.output for member in members), strict=True)))
    return members[0]._replace(
        output=output, scores=lambda inputs: np.column_stack([member.scores(inputs) for member in members])
    )


def _calibrated(estimator: Any) -> Classifier:
    """Platt's calibration only scales and shifts a score."""
    first, *others = estimator.calibrated_classifiers_
    is_a_line = estimator.method == "sigmoid" and hasattr(first.estimator, "decision_function")
    if others or not is_a_line or len(estimator.classes_) > 2:
        raise ModelError(
            "This CalibratedClassifierCV is no weighted sum. It is one with two classes, method='sigmoid', "
            "ensemble=False, and a classifier that has a decision_function."
        )
    inner, scale, shift = _one_sum(first.estimator), -first.calibrators[0].a_, -first.calibrators[0].b_
    output = Layer(scale * inner.output.weights, scale * inner.output.biases + shift)
    return inner._replace(output=output, scores=lambda inputs: scale * inner.scores(inputs) + shift)
