"""Models from scikit-learn and torch, against those libraries themselves."""

import json
import os
import re
import subprocess
import sys
import tracemalloc
from itertools import combinations

import msgspec
import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients
from hypothesis import given
from hypothesis import strategies as st
from labs import NO_HEAVY_LIBRARIES, Reader, lab_of, text_of
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.tree import DecisionTreeClassifier
from support import RESULTS
from torch import nn

import relulab
from relulab import corpus
from relulab.corpus.withheld import is_withheld
from relulab.text.results import encoding, reading, verifying
from relulab.text.views import message

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
CORPUS = corpus.parse(corpus.bundled())
TEXTS = [text for text, _ in CORPUS[:500]] + ["Café ﬁne İstanbul ΣΑΣ", "cafe\u0301 naïve <b>"]
LABELS = ["spam" if label else "ham" for _, label in CORPUS[:500]] + ["spam", "ham"]
HELD_OUT = [text for text, _ in CORPUS[500:700]], ["spam" if label else "ham" for _, label in CORPUS[500:700]]


def mlp(size=(5,), **options):
    return MLPClassifier(size, max_iter=15, learning_rate_init=0.02, random_state=0, **options)


def log_odds(pipeline, texts):
    chances = pipeline.predict_proba(texts)
    return np.log(chances[:, 1] / chances[:, 0])


STEPS = {
    "bigrams": lambda: (TfidfVectorizer(ngram_range=(1, 2)), mlp()),
    "linear": lambda: (
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, stop_words="english"),
        LogisticRegression(C=30),
    ),
    "counts": lambda: (CountVectorizer(lowercase=False, min_df=2, token_pattern=r"\b(\w+)\b"), LogisticRegression()),
    "two steps": lambda: (CountVectorizer(binary=True, strip_accents="unicode"), TfidfTransformer(norm="l1"), mlp()),
    "phrases only": lambda: (
        TfidfVectorizer(ngram_range=(2, 3), strip_accents="ascii", norm=None, use_idf=False),
        LogisticRegression(),
    ),
    "few words": lambda: (TfidfVectorizer(vocabulary=["free", "call", "ok"], dtype=np.float32), mlp((60,))),
}


@pytest.fixture(scope="module", params=STEPS)
def both(request):
    pipeline = make_pipeline(*STEPS[request.param]()).fit(TEXTS, LABELS)
    return pipeline, relulab.from_sklearn(pipeline, TEXTS, LABELS, held_out=HELD_OUT)


@given(words=st.lists(st.sampled_from(" ".join(TEXTS[:6] + TEXTS[-2:]).split()) | st.text(max_size=3), max_size=9))
def test_any_text_scores_the_same_its_credit_adds_up_and_its_flips_flip(both, words):
    (pipeline, run), text = both, " ".join(words)
    score, empty = log_odds(pipeline, [text, ""])
    assert run.subject.score(text) == pytest.approx(score, abs=2e-3)
    credit = relulab.word_credit(run, text)
    assert sum(credit.values()) == pytest.approx(score - empty, abs=2e-3)
    assert set(credit) <= set(pipeline[0].build_tokenizer()(pipeline[0].build_preprocessor()(text)))
    assert text_of(message.marked(run.subject.vocabulary, text, credit)).count("<") == text.count("<")
    found = relulab.flip(run, text)
    for change in filter(None, (found.remove, found.add)):
        assert len(set(pipeline.predict([text, change.message]))) == 2


def test_a_removal_that_is_called_smallest_is(both):
    pipeline, run = both
    words = ["win", "free", "prize", "call", "now", "to", "claim", "ok"]
    change, before = relulab.flip(run, " ".join(words)).remove, pipeline.predict([" ".join(words)])[0]
    fewest = next(
        (
            size
            for size in range(1, 9)
            if (pipeline.predict([" ".join(kept) for kept in combinations(words, 8 - size)]) != before).any()
        ),
        None,
    )
    assert (change and (len(change.words), change.smallest)) == (fewest and (fewest, True))


def test_it_saves_verifies_and_opens(both, command, tmp_path):
    pipeline, run = both
    relulab.save_run(run, tmp_path)
    assert relulab.load_run(tmp_path).held_out.accuracy == pipeline.score(*HELD_OUT)
    assert all(command(*each).status == 0 for each in (["show"], ["report"], ["export", "--records", "r.csv"]))
    assert json.loads(command("show", "--json").out)["settings"].keys() <= {"data", "hidden", "sweep"}
    (explained,) = json.loads(command("explain", TEXTS[2], "--json").out)
    assert explained["logit"] == pytest.approx(log_odds(pipeline, TEXTS[2:3])[0], abs=2e-3)
    (tmp_path / "new.txt").write_text("\n".join(HELD_OUT[0][:40]), encoding="utf-8")
    predicted = [
        row.rpartition(",")[2].strip('"') for row in command("predict", "new.txt", "--lines").out.splitlines()[1:]
    ]
    assert predicted == pipeline.predict(HELD_OUT[0][:40]).tolist()
    hidden = next(text for text in TEXTS if is_withheld(text))
    assert run.subject.score(run.subject.vocabulary.stand_in(hidden)) == pytest.approx(run.subject.score(hidden))
    quick = verifying.taken_as_verified(run.archives).subject
    assert quick.metrics(quick.test) == run.subject.metrics(run.subject.test)
    np.testing.assert_allclose(relulab.trace(run.model, TEXTS[:9]).logit, log_odds(pipeline, TEXTS[:9]), atol=2e-3)
    del vars(run)["model"]


@pytest.fixture(scope="module")
def bigrams():
    return make_pipeline(*STEPS["bigrams"]()).fit(TEXTS, LABELS)


@pytest.mark.parametrize("held_out", [HELD_OUT, None])
def test_every_topic_draws_and_nothing_is_called_held_out_that_is_not(bigrams, held_out, command, tmp_path):
    relulab.save_run(run := relulab.from_sklearn(bigrams, TEXTS, LABELS, held_out=held_out), tmp_path)
    lab = lab_of("notebook.py").opened_on(tmp_path, tmp_path)
    pages = {topic: Reader(lab, f"topic={topic}&neurons=1&method=resample&weights=b0:1") for topic in lab.topic_keys}
    left_out = {topic for topic, reader in pages.items() if reader.notices}
    assert left_out == {
        "sources",
        "replay",
        "how",
        "census",
        "pair",
        "ceiling",
        *(() if held_out else ("linear", "probes")),
    }
    first = Reader(lab, "seed=3&epoch=1")
    assert "left out: they need relulab's own training" in first.text and "no other seed" in first.notices
    assert "was imported" in first.act("census").notices and len(
        relulab.from_link("", tmp_path).records["logit"]
    ) == 502 + 200 * bool(held_out)
    command("report")
    said = [reader.text for reader in pages.values()] + [command("show").out, repr(run), run._repr_html_()]
    said.append(text_of((tmp_path / "report.html").read_text(encoding="utf-8")))
    assert any("held-out" in text.lower().replace("held out", "held-out") for text in said) == bool(held_out)
    assert (run.held_out is None) == (held_out is None)


def test_it_opens_with_neither_library(bigrams, tmp_path):
    relulab.save_run(relulab.from_sklearn(bigrams, TEXTS, LABELS), tmp_path)
    code = "import relulab; run = relulab.load_run(); "
    code += "print(relulab.from_link('?message=free+call').score, relulab.flip(run, 'a'))"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | NO_HEAVY_LIBRARIES, capture_output=True, text=True
    )
    assert float(done.stdout.split()[0]) == pytest.approx(log_odds(bigrams, ["free call"])[0]), done.stderr


@pytest.mark.parametrize("field", ["read", "idf", "vocabulary", "token_pattern"])
def test_an_edit_is_caught_even_with_new_hashes(bigrams, field):
    archives = relulab.from_sklearn(bigrams, TEXTS, LABELS).archives
    imported = archives.results.imported
    if field == "read":
        imported.read = imported.read[:-8] + bytes(8)
    elif field == "vocabulary":
        archives.results.vocabulary[-1] = "other"
    else:
        changed = {"idf": (9.0, *imported.vectorizer.idf[1:]), "token_pattern": "("}[field]
        imported.vectorizer = msgspec.structs.replace(imported.vectorizer, **{field: changed})
    with pytest.raises(relulab.RelulabError, match=RESULTS):
        verifying.verified(reading.parse(encoding.encode(archives)))


@pytest.mark.parametrize("classifier", [mlp, LogisticRegression])
def test_two_of_several_classes(classifier, tmp_path):
    labels = [
        label if label == "spam" else ("short", "long")[len(text) > 50]
        for text, label in zip(TEXTS, LABELS, strict=True)
    ]
    pipeline = make_pipeline(TfidfVectorizer(), classifier()).fit(TEXTS, labels)
    with pytest.raises(relulab.RelulabError, match="3 classes"):
        relulab.from_sklearn(pipeline, TEXTS, labels)
    run = relulab.from_sklearn(pipeline, TEXTS, np.array(labels), classes=("spam", "long"))
    long, _, spam = pipeline.predict_log_proba(["free call"])[0]
    assert run.subject.score("free call") == pytest.approx(long - spam)
    assert "the score is long's minus spam's" in Reader(lab_of("notebook.py").opened_on(run, tmp_path)).text


class Shifted(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) + 0.01


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ((CountVectorizer(), mlp((3, 3))), "second hidden layer"),
        ((CountVectorizer(), mlp(activation="tanh")), "'tanh'"),
        ((CountVectorizer(analyzer="char"), mlp()), r"custom analyzer \(char\)"),
        ((CountVectorizer(analyzer=str.split), mlp()), r"custom analyzer \(split\)"),
        ((CountVectorizer(tokenizer=str.split, token_pattern=None), mlp()), "custom tokenizer"),
        ((HashingVectorizer(n_features=9), mlp()), "HashingVectorizer"),
        ((CountVectorizer(), MaxAbsScaler(), mlp()), "MaxAbsScaler"),
        ((CountVectorizer(), DecisionTreeClassifier()), "DecisionTreeClassifier"),
        ((CountVectorizer(), Shifted()), "its own `decision_function`"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(steps, name):
    with pytest.raises(relulab.RelulabError, match=name):
        relulab.from_sklearn(make_pipeline(*steps).fit(TEXTS[:60], LABELS[:60]), TEXTS[:60], LABELS[:60])


@pytest.mark.parametrize(
    ("texts", "labels", "options", "cause"),
    [
        (TEXTS, LABELS[1:], {}, "502 training texts and 501 labels"),
        (TEXTS, [0, 1] * 251, {}, "none of the model's classes"),
        (TEXTS[:2], LABELS[:2], {}, "both classes"),
        (TEXTS, LABELS, {"held_out": (TEXTS, LABELS)}, "also a training text"),
        (TEXTS, LABELS, {"classes": ("ham", "eggs")}, "two of the model's classes"),
        ([*TEXTS[1:], float("nan")], LABELS, {}, "Entry 501 is a float"),
    ],
)
def test_bad_data_names_its_cause(bigrams, texts, labels, options, cause):
    with pytest.raises((relulab.RelulabError, TypeError), match=cause):
        relulab.from_sklearn(bigrams, texts, labels, **options)


class Own(nn.Module):
    def __init__(self, inputs, bend=torch.relu):
        super().__init__()
        self.last, self.first, self.bend = nn.Linear(4, 1), nn.Linear(inputs, 4), bend

    def forward(self, x):
        return self.last(self.bend(self.first(x))).squeeze(-1)


def test_a_torch_module_agrees_with_captum_and_is_left_alone():
    torch.manual_seed(0)
    vectorizer = TfidfVectorizer(max_features=80).fit(TEXTS)
    module = nn.Sequential(nn.Linear(80, 6), nn.ReLU(), nn.Dropout(0.5), nn.Linear(6, 2))
    run = relulab.from_torch(module, vectorizer, TEXTS, LABELS, output_labels=["ham", "spam"])
    assert module.training and module[0].weight.requires_grad and run.subject.class_names == ("ham", "spam")
    inputs = torch.tensor(vectorizer.transform(TEXTS[2:3]).toarray(), dtype=torch.float32)
    theirs = IntegratedGradients(lambda x: module.eval()(x) @ torch.tensor([-1.0, 1.0])).attribute(
        inputs, n_steps=2000
    )[0]
    for word, credit in relulab.word_credit(run, TEXTS[2]).items():
        assert credit == pytest.approx(theirs[vectorizer.vocabulary_[word]].item(), abs=1e-4)


def test_a_list_of_words_will_do_with_the_inputs():
    inputs = torch.tensor(
        [[re.findall(r"\w+", text.lower()).count(word) for word in ("free", "call")] for text in TEXTS]
    )
    module, labels = Own(2), torch.tensor([float(label == "spam") for label in LABELS])
    run = relulab.from_torch(module, ["free", "Call"], TEXTS, labels, inputs=inputs)
    assert run.subject.score("FREE call, free") == pytest.approx(module(torch.tensor([2.0, 1])).item(), abs=1e-6)
    for other, cause in (
        (Own(2, torch.tanh), "but its weights give"),
        (Own(3), "reads 3 inputs"),
        (nn.Sequential(nn.Linear(2, 2), nn.GELU(), nn.Linear(2, 1)), "GELU"),
        (nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2), nn.Linear(2, 1)), "second hidden layer"),
    ):
        with pytest.raises(relulab.RelulabError, match=cause):
            relulab.from_torch(other, ["free", "call"], TEXTS, labels, inputs=inputs)


def test_bigrams_of_the_whole_corpus_fit_without_a_dense_matrix(tmp_path):
    texts, labels = zip(*CORPUS, strict=True)
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()).fit(texts, labels)
    tracemalloc.start()
    relulab.save_run(relulab.from_sklearn(pipeline, texts, labels), tmp_path)
    words = len(relulab.load_run(tmp_path).subject.vocabulary)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert words > 47_000 and peak < words * len(texts)  # an eighth of that matrix
