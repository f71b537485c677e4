"""An imported model is its owner's model, or is refused."""

import csv
import io
import json

import numpy as np
import pytest
import torch
from labs import Reader, lab_of, text_of
from sklearn import linear_model, naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, LinearSVC
from support import ACTIVATIONS, read_json, write_csv
from torch import nn
from torch.nn.utils import parametrizations, prune

import relulab
from relulab import RelulabError, corpus

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)
CORPUS = corpus.parse(corpus.bundled())
TEXTS, NEW = [text for text, _ in CORPUS[:150]], [text for text, _ in CORPUS[150:200]]
NUMBERS = [label for _, label in CORPUS[:150]]
LABELS = ["spam" if label else "ham" for label in NUMBERS]
THREE = ["question" if "?" in text and label == "ham" else label for text, label in zip(TEXTS, LABELS, strict=True)]


def imported(*steps, texts=TEXTS, labels=LABELS, **options):
    pipeline = make_pipeline(*steps).fit(texts, labels)
    return pipeline, relulab.from_sklearn(pipeline, texts, labels, **options)


def predicted(command, folder, rows):
    write_csv(folder / "new.csv", rows)
    done = command("predict", "new.csv")
    return list(csv.DictReader(io.StringIO(done.out))), done.err


LINEAR = [  # and whether its probability is the sigmoid of its score
    (LinearSVC(), False),
    (SVC(kernel="linear"), False),
    (linear_model.SGDClassifier(random_state=0), False),
    (linear_model.SGDClassifier(loss="log_loss", random_state=0), True),
    (linear_model.SGDClassifier(loss="modified_huber", random_state=0), False),
    (linear_model.RidgeClassifier(), False),
    (linear_model.RidgeClassifierCV(), False),
    (linear_model.Perceptron(), False),
    (naive_bayes.MultinomialNB(), True),
    (naive_bayes.ComplementNB(), True),
    (naive_bayes.BernoulliNB(), True),
    (OneVsRestClassifier(LinearSVC()), False),
    (OneVsRestClassifier(naive_bayes.BernoulliNB()), True),
    (OneVsOneClassifier(LinearSVC()), False),
    (CalibratedClassifierCV(LinearSVC(), ensemble=False, cv=2), True),
    (GridSearchCV(LogisticRegression(), {"C": [1, 30]}, cv=2), True),
]


@pytest.mark.parametrize(("classifier", "has_probability"), LINEAR, ids=repr)
def test_a_linear_classifier_gives_its_own_answers_on_new_texts(classifier, has_probability, command, tmp_path):
    pipeline, run = imported(TfidfVectorizer(), classifier)
    relulab.save_run(run, tmp_path)
    relulab.verify_run(tmp_path)
    rows, _ = predicted(command, tmp_path, [["text"], *([text] for text in NEW)])
    assert [row["predicted"] for row in rows] == pipeline.predict(NEW).tolist()
    assert ("probability" in rows[0]) == has_probability
    if has_probability:
        assert [float(row["probability"]) for row in rows] == pytest.approx(pipeline.predict_proba(NEW)[:, 1])


@pytest.mark.parametrize(
    ("classifier", "method"),
    [
        (LinearSVC(), "decision_function"),
        (OneVsRestClassifier(LogisticRegression()), "decision_function"),
        (naive_bayes.MultinomialNB(), "predict_log_proba"),
    ],
    ids=repr,
)
def test_two_of_three_classes_are_compared_by_their_own_scores(classifier, method):
    pipeline, run = imported(CountVectorizer(), classifier, labels=THREE, classes=("spam", "question"))
    _, question, spam = getattr(pipeline, method)(NEW).T
    assert list(map(run.subject.score, NEW)) == pytest.approx(question - spam)


def everything_said(run, command, folder, message):
    relulab.save_run(run, folder)
    lab = lab_of("notebook.py").opened_on(folder, folder)
    topics = ("workbench", "words", "messages", "neurons", "editor", "train")
    said = [Reader(lab, f"topic={topic}&neurons=0").text for topic in topics]
    assert command("report").status == command("export", "--records", "records.csv").status == 0
    said += [text_of((folder / "report.html").read_text("utf-8")), (folder / "records.csv").read_text("utf-8")[:300]]
    return "\n".join([*said, command("show").out, command("explain", message).out, run._repr_html_()])


@pytest.mark.parametrize(
    ("classifier", "labels", "classes", "is_shown"),
    [
        (LogisticRegression(), LABELS, None, True),
        (LinearSVC(), LABELS, None, False),
        (LogisticRegression(), THREE, ("ham", "question"), False),
    ],
)
def test_a_probability_is_shown_only_where_it_is_the_models(classifier, labels, classes, is_shown, command, tmp_path):
    _, run = imported(CountVectorizer(), classifier, labels=labels, classes=classes)
    said = everything_said(run, command, tmp_path, "free call")
    assert [phrase in said for phrase in ("probability", "Probability of", "P(", "cross-entropy")] == [is_shown] * 4
    (explained,) = json.loads(command("explain", "free call", "--json").out)
    record = read_json(tmp_path / ACTIVATIONS)["records"][0]
    assert (explained["spam_probability"] is not None) == (record["probability"] is not None) == is_shown


def test_a_comparison_is_never_given_as_the_models_answer(command, tmp_path):
    pipeline, run = imported(CountVectorizer(), LogisticRegression(), labels=THREE, classes=("ham", "question"))
    spam = TEXTS[2]
    assert pipeline.predict([spam]) == ["spam"]
    said = everything_said(run, command, tmp_path, spam)
    assert "Comparison of two classes: ham over question" in said and "higher of the two" in said
    assert not any(phrase in said for phrase in ("Class:", "called question", "the model says", "has it right"))
    rows, notes = predicted(command, tmp_path, [("text", "label"), (spam, "spam"), (spam, "spam"), ("Hi", "ham")])
    assert list(rows[0]) == ["message", "logit", "higher_of_the_two"] and "labels (1 message)" in notes


@pytest.mark.parametrize("other", [None, "ham"])
def test_classes_that_differ_only_in_case_stay_apart(other, command, tmp_path):
    labels = [{"ham": "Spam", "question": other or "Spam", "spam": "spam"}[label] for label in THREE]
    pipeline, run = imported(CountVectorizer(), LinearSVC(), labels=labels, classes=(other or "Spam", "spam"))
    relulab.save_run(run, tmp_path)
    _, notes = predicted(command, tmp_path, [("text", "label"), *zip(TEXTS, labels, strict=True)])
    judged = len(labels) - (labels.count("Spam") if other else 0)
    assert pipeline.score(TEXTS, labels) == 1 and f"{judged}/{judged};" in notes


class Stricter(LogisticRegression):
    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.5001).astype(int)]


class OwnTokens(CountVectorizer):
    def build_tokenizer(self):
        usual = super().build_tokenizer()
        return lambda text: usual(text.replace("fr33", "free"))


class OwnCleaning(CountVectorizer):
    def build_preprocessor(self):
        return lambda text: text.lower().replace("fr33", "free")


class OwnFit(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=np.linspace(1, 2, len(y)))


@pytest.mark.parametrize(
    ("steps", "options", "cause"),
    [
        ((CountVectorizer(), Stricter()), {}, "own `predict`"),
        ((CountVectorizer(), OneVsRestClassifier(Stricter())), {}, "own `predict`"),
        ((OwnTokens(), LogisticRegression()), {}, "own `build_tokenizer`"),
        ((OwnCleaning(), LogisticRegression()), {}, "own `build_preprocessor`"),
        ((CountVectorizer(), FixedThresholdClassifier(LogisticRegression(), threshold=0.3)), {}, "FixedThreshold"),
        ((CountVectorizer(ngram_range=(0, 1)), LogisticRegression()), {}, r"ngram_range=\(0, 1\)"),
        ((CountVectorizer(token_pattern=r"\w*"), LogisticRegression()), {}, "empty word"),
        ((CountVectorizer(), SVC()), {}, "kernel 'rbf'"),
        ((CountVectorizer(), SVC(kernel="linear")), {"labels": THREE}, "takes a vote"),
        ((CountVectorizer(), CalibratedClassifierCV(LinearSVC(), cv=2)), {}, "ensemble=False"),
        ((TfidfVectorizer(), naive_bayes.BernoulliNB(binarize=0.2)), {}, "binarize=0.2"),
        ((CountVectorizer(), LinearSVC(fit_intercept=False)), {"classes": ("spam", "ham")}, "has a tie"),
        ((CountVectorizer(token_pattern=r"\S+"), LinearSVC()), {"texts": ["a\udc80", *TEXTS[1:]]}, "lone surrogate"),
    ],
)
def test_what_could_answer_otherwise_is_refused(steps, options, cause):
    with pytest.raises(RelulabError, match=cause):
        imported(*steps, **options)


def test_the_outer_object_counts_too_and_a_harmless_subclass_passes():
    class Cleaning(Pipeline):
        def predict(self, X):
            return super().predict([text.replace("fr33", "free") for text in X])

    pipeline, _ = imported(CountVectorizer(), OwnFit(), texts=["good \ud800 day", *TEXTS[1:]])
    with pytest.raises(RelulabError, match="Cleaning has its own `predict`"):
        relulab.from_sklearn(Cleaning(pipeline.steps), TEXTS, LABELS)
    pipeline[0].build_tokenizer = lambda: str.split
    with pytest.raises(RelulabError, match="own `build_tokenizer`"):
        relulab.from_sklearn(pipeline, TEXTS, LABELS)


def test_scores_are_compared_where_probabilities_have_saturated(monkeypatch):
    pipeline, _ = imported(CountVectorizer(), MLPClassifier(4, max_iter=20, learning_rate_init=0.1, random_state=0))
    pipeline[1].coefs_[1] *= 1e6
    pipeline[1].intercepts_[1] *= 1e6
    assert set(pipeline.predict_proba(TEXTS).ravel()) == {0, 1}
    relulab.from_sklearn(pipeline, TEXTS, LABELS)
    usual = CountVectorizer.transform
    monkeypatch.setattr(CountVectorizer, "transform", lambda self, texts: 1.01 * usual(self, texts))
    with pytest.raises(RelulabError, match=r"has the score .* but its weights give"):
        relulab.from_sklearn(pipeline, TEXTS, LABELS)


@pytest.mark.parametrize("longest", [1, 2])
def test_a_space_as_a_token_gets_its_own_credit(longest, command, tmp_path):
    pipeline, run = imported(CountVectorizer(token_pattern=r"\w+| ", ngram_range=(1, longest)), LinearSVC())
    credit = relulab.word_credit(run, "call to you")
    whole, empty = pipeline.decision_function(["call to you", ""])
    assert set(credit) == {"call", "to", "you", " "} and sum(credit.values()) == pytest.approx(whole - empty)
    relulab.save_run(run, tmp_path)
    assert "\n  (space) " in command("explain", "call to you").out


def test_the_lab_speaks_of_an_import_as_it_is(tmp_path):
    pipeline, run = imported(CountVectorizer(), LogisticRegression())
    lab = lab_of("notebook.py").opened_on(run, tmp_path)
    others = (pipeline[1].coef_ > 0).sum() - 6
    assert f"It also reads {others:,} other words" in Reader(lab, "topic=neurons&neuron=0").text
    reader = Reader(lab, "topic=train")
    assert "What was imported?" in reader.text and "Can I train my own?" not in reader.text
    assert reader.act("download", "records").reply.download.name == "records-imported.csv"
    tiny = Reader(lab, "run=tiny&topic=train")
    assert "Can I train my own?" in tiny.text and "Train and open" in tiny.text and not tiny.notices
    assert round(relulab.from_link("sms/?run=tiny&message=Claim+your+prize", run).score, 2) == 15.05


VECTORIZER = CountVectorizer(max_features=30).fit(TEXTS)


class Net(nn.Module):
    def __init__(self, before=None, bend=torch.relu, after=None, outputs=1):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.last = nn.Linear(30, 5), nn.Linear(5, outputs)
        self.before, self.bend, self.after = before or torch.clone, bend, after or torch.clone

    def forward(self, counts):
        return self.after(self.last(self.bend(self.first(self.before(counts)))))


def leaky(values):
    return nn.functional.leaky_relu(values, 0.01)


@pytest.mark.parametrize(
    "module",
    [
        Net(before=lambda counts: counts.clamp(max=100)),
        Net(bend=lambda values: values.clamp(0, 100)),
        Net(after=lambda scores: scores.clamp(min=-1000)),
        Net(after=lambda scores: scores.clamp(max=1000)),
        Net(bend=leaky).half(),
        Net(bend=leaky).bfloat16(),
    ],
)
def test_a_forward_that_differs_only_on_other_texts_or_within_16_bits_is_refused(module):
    with pytest.raises(RelulabError, match="does more than Linear, ReLU, Linear"):
        relulab.from_torch(module, VECTORIZER, TEXTS, NUMBERS)


def test_16_bits_are_taken_unless_they_change_a_class():
    module = Net().bfloat16()
    module.last.bias.data += 5
    assert relulab.from_torch(module, VECTORIZER, TEXTS, NUMBERS).subject.score("") > 0
    module = Net(outputs=2).bfloat16()
    module.last.bias.data[:] = 1000
    with pytest.raises(RelulabError, match="Rounding to 16 bits"):
        relulab.from_torch(module, VECTORIZER, TEXTS, NUMBERS)


def pruned(module):
    prune.l1_unstructured(module[0], "weight", 0.5)
    module[0].weight_orig.data *= 2  # as a step of training would, which leaves `weight` out of date
    return module


def normed(module):
    parametrizations.weight_norm(module[0])
    return module


@pytest.mark.parametrize(
    "changed", [pruned, normed, torch.jit.script, lambda module: torch.jit.trace(module.eval(), torch.ones(2, 30))]
)
def test_pruned_and_scripted_modules_are_followed(changed):
    module = changed(nn.Sequential(nn.Linear(30, 5), nn.ReLU(), nn.Dropout(), nn.Linear(5, 1)))
    run = relulab.from_torch(module, VECTORIZER, TEXTS, NUMBERS)
    theirs = module.eval()(torch.tensor(VECTORIZER.transform(NEW).toarray(), dtype=torch.float32))
    assert list(map(run.subject.score, NEW)) == pytest.approx(theirs.ravel().tolist(), abs=1e-5)


def test_a_list_of_words_needs_the_inputs_and_they_must_be_counts():
    weigher = TfidfVectorizer(max_features=30).fit(TEXTS)
    words = weigher.get_feature_names_out().tolist()
    for inputs, cause in ((None, "inputs=..."), (weigher.transform(TEXTS), "relulab makes"), (np.ones(3), "a row for")):
        with pytest.raises(RelulabError, match=cause):
            relulab.from_torch(Net(), words, TEXTS, NUMBERS, inputs=inputs)


def test_labels_are_never_matched_to_outputs_by_a_guess():
    module = Net(outputs=2)
    for labels in (LABELS, [1 + label for label in NUMBERS]):
        with pytest.raises(RelulabError, match="output_labels"):
            relulab.from_torch(module, VECTORIZER, TEXTS, labels)
    run = relulab.from_torch(module, VECTORIZER, TEXTS, LABELS, output_labels=["spam", "ham"], classes=("ham", "spam"))
    spam, ham = module(torch.zeros(30)).tolist()
    assert run.subject.score("") == pytest.approx(spam - ham, abs=1e-6)


@pytest.mark.slow
def test_the_lessons_model_is_trained_where_an_import_has_taken_its_place(tmp_path, monkeypatch):
    relulab.save_run(imported(CountVectorizer(), LinearSVC())[1], tmp_path)
    monkeypatch.setattr("relulab.text.controls.library.shipped_folder", lambda: tmp_path)
    shown = relulab.from_link("sms/?run=tiny&message=Claim+your+prize", tmp_path)
    assert round(shown.score, 2) == 15.05 and len(shown.run.census.seeds) == 1000
