"""Is it linear, what would flip it, and where did it learn that: against scikit-learn, brute force and autograd."""

import dataclasses
import itertools
import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from support import write_csv

import relulab
from relulab import corpus
from relulab.kit.tasks import finish
from relulab.nets import regression
from relulab.nets.sparse import Counts
from relulab.text.analysis import flipping, influence
from relulab.text.analysis.examples import has_outcome
from relulab.text.analysis.linearity import linearity
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network.module import module_of
from relulab.text.network.weights import Network, forward
from relulab.text.views.linearity import verdict

WORDS = Vocabulary.of(list("abcde"), Cutter())


def test_the_full_preset_is_nearly_linear_as_scikit_learn_finds(full_run):
    subject, found = full_run.subject, linearity(full_run.subject)
    train, test = subject.train.counts.dense(), subject.test.counts.dense()
    theirs = LogisticRegression(tol=1e-9, max_iter=1000).fit(train, subject.train.labels)
    np.testing.assert_allclose(found.regression_scores, theirs.decision_function(test), atol=0.02)
    imitator = LinearRegression().fit(train, subject.scores(subject.train))
    assert found.r_squared == approx(r2_score(subject.scores(subject.test), found.imitation))
    assert found.r_squared > imitator.score(test, subject.scores(subject.test))
    assert LinearRegression().fit(test, found.imitation).score(test, found.imitation) == approx(1)  # it is a sum
    strengths = np.linalg.svd(subject.network.read, compute_uv=False) ** 2
    assert found.one_direction == approx(strengths[0] / strengths.sum()) == approx(0.85, abs=0.01)
    assert (found.regression.correct, found.network.correct, round(found.r_squared, 3)) == (1026, 1026, 0.991)
    assert "nearly linear" in verdict(found)


@pytest.mark.parametrize("few_words", [0, 600], ids=["by conjugate gradients", "directly"])
@pytest.mark.parametrize("rows", [6, 900], ids=["many sums fit", "one fits best"])
def test_least_squares_finds_scikit_learns_sum(monkeypatch, few_words, rows):
    monkeypatch.setattr(regression, "_FEW_WORDS", few_words)
    draw = np.random.RandomState(rows)
    counts = Counts.of([(*bag, *[10, 11] * (0 in bag)) for bag in draw.randint(10, size=(rows, 4)).tolist()], 13)
    targets, sizes = draw.normal(size=rows), draw.randint(1, 5, rows).astype(float)
    theirs = LinearRegression().fit(counts.dense(), targets, sizes)
    ours = finish(regression.least_squares(counts, targets, sizes)).weights[0]
    np.testing.assert_allclose(ours, [*theirs.coef_, theirs.intercept_], atol=1e-4)


@pytest.mark.parametrize("few_words", [0, 600], ids=["by conjugate gradients", "directly"])
def test_each_penalty_gives_scikit_learns_ridge(monkeypatch, few_words):
    monkeypatch.setattr(regression, "_FEW_WORDS", few_words)
    draw = np.random.RandomState(0)
    counts = Counts.of(draw.randint(12, size=(30, 4)).tolist(), 12)
    targets, sizes = draw.normal(size=30), draw.randint(0, 4, 30).astype(float)
    fits = finish(regression.least_squares(counts, targets, sizes, [0.3, 30])).weights
    for penalty, ours in zip((0.3, 30), fits, strict=True):
        theirs = Ridge(penalty).fit(counts.dense(), targets, sizes)
        np.testing.assert_allclose(ours, [*theirs.coef_, theirs.intercept_], atol=1e-4)


@pytest.mark.parametrize("rows", [450, 650, 800])
def test_with_about_as_many_words_as_messages_a_straight_network_is_not_said_to_bend(tmp_path, rows):
    data = write_csv(tmp_path / "in.csv", corpus.parse(corpus.bundled())[:rows])
    subject = relulab.train_run(relulab.Settings.from_preset("full", data=data, sweep=0)).subject
    train, test = (split.counts.dense() for split in (subject.train, subject.test))
    network, scores = subject.network, subject.scores(subject.test)
    slope = ((train @ network.read.T + network.hidden_bias > 0) * network.write).mean(axis=0) @ network.read
    by_mean_slope = r2_score(scores, test @ slope + np.mean(subject.scores(subject.train) - train @ slope))
    found = linearity(subject)
    assert found.r_squared >= by_mean_slope > 0.9 and found.verdict == "nearly linear"


def test_one_word_or_the_other_but_not_both_needs_the_neurons(tmp_path):
    rows = [(at % 2 ^ at // 2 % 2, f"note {at} {'left' * (at % 2)} {'right' * (at // 2 % 2)}") for at in range(400)]
    data = write_csv(tmp_path / "in.csv", rows)
    found = linearity(
        relulab.train_run(relulab.Settings(data=data, words=["left", "right"], hidden=8, sweep=0)).subject
    )
    assert found.network.accuracy == 1 and found.regression.accuracy <= 0.8 and found.r_squared < 0.2
    assert verdict(found).startswith("The network needs its neurons")


def test_a_network_with_no_bend_is_never_said_to_need_or_have_one(tmp_path):
    rows = [(int(at % 10 == 0), f"{f'rare{at // 10 % 40}' if at % 10 == 0 else 'plain'} n{at}") for at in range(2000)]
    data = write_csv(tmp_path / "rare.csv", rows)
    one_neuron = relulab.train_run(relulab.Settings(data=data, top_words=41, hidden=1, sweep=0)).subject
    assert "needs" not in verdict(linearity(one_neuron))

    few = relulab.train_run(relulab.Settings(top_words=2000, test_fraction=0.95, epochs=1, sweep=0)).subject
    always_on = few.with_network(dataclasses.replace(few.network, hidden_bias=np.full(2, 100.0)))
    assert linearity(always_on).r_squared == approx(1)


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_sign_test_is_scipys(shipped, wins, losses):
    found = dataclasses.replace(linearity(shipped.subject), only_network_right=wins, only_regression_right=losses)
    assert (found.winner is not None) == (binomtest(wins, wins + losses).pvalue < 0.05)


def test_a_network_with_one_score_gets_no_fit(shipped):
    silent = shipped.census.subject(shipped.census.kinds.index(("silent",)))
    assert "one score" in verdict(linearity(silent))


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.integers(1, 5), st.lists(st.sampled_from("abcdex"), max_size=9), st.booleans())
def test_a_flip_is_as_small_as_brute_force_finds(seed, hidden, message, removing):
    draw = np.random.RandomState(seed).randn
    network = Network(draw(hidden, 5), draw(hidden), draw(hidden), 2 * draw())
    counts = np.array([message.count(word) for word in WORDS.words])

    def is_spam(counts):
        return np.maximum(counts @ network.read.T + network.hidden_bias, 0) @ network.write + network.output_bias > 0

    changes = np.array(list(itertools.product(*(range(count + 1 if removing else 6) for count in counts))))
    sizes = changes[is_spam(counts + (-changes if removing else changes)) != is_spam(counts)].sum(axis=1)
    found = flipping.fewest_words(network, WORDS, " ".join(message), removing)
    if len(sizes) and (removing or sizes.min() <= 5):
        assert len(found.words) == sizes.min() and found.smallest
    else:
        assert found is None or (not removing and len(found.words) > 5)
    if found:
        after = np.array([found.message.split().count(word) for word in WORDS.words])
        assert is_spam(after) == (found.logit > 0) != is_spam(counts) and np.abs(after - counts).sum() == len(
            found.words
        )


def test_one_removal_flips_nine_caught_spam_and_a_cut_short_search_says_found(full_run, monkeypatch):
    test = full_run.subject.test
    caught = [test.messages[row].text for row in np.flatnonzero(has_outcome(full_run.subject, test, "caught"))]
    flips = [relulab.flip(full_run, text) for text in caught]
    assert (len(flips), sum(len(flip.remove.words) == 1 for flip in flips)) == (123, 9)
    changed = [change.message for flip in flips for change in (flip.remove, flip.add)]
    assert (relulab.trace(full_run.model, changed).logit <= 0).all()

    monkeypatch.setattr(flipping, "_BUDGET", 0)
    unproved = [flip for text in caught if not (flip := relulab.flip(full_run, text)).remove.smallest]
    assert unproved and "found by search" in unproved[0]._repr_html_()


def test_a_push_is_a_product_of_gradients(small_run):
    subject, text = small_run.subject, "outage of the server"
    model, train = module_of(subject.network, subject.vocabulary).double(), subject.train

    def gradient(value):
        return torch.autograd.grad(value, model.W.weight)[0].numpy()

    ours, rarity = (
        gradient(model(torch.tensor(subject.counts(text)))),
        1 / np.sqrt((train.counts.dense() > 0).sum(axis=0)),
    )
    expected = []
    for message, label in train.messages:
        score = model(torch.tensor(subject.counts(message)))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(score, torch.tensor([label]).double())
        expected.append(-(gradient(loss) * ours * rarity).sum())
    assert np.any(expected) and influence.pushes(subject, [subject.network], text) == approx(np.array(expected))


def test_retraining_without_planted_messages_undoes_what_they_taught(tmp_path):
    chooser = random.Random(0)
    rows = [(at % 2, f"{chooser.choice(['fine', 'great'] if at % 2 else ['dull', 'poor'])} {at}") for at in range(300)]
    data = write_csv(tmp_path / "in.csv", rows + [(1, f"dull zebra z{at}") for at in range(8)])
    words = ["fine", "great", "dull", "poor", "zebra"]
    run = relulab.train_run(relulab.Settings(data=data, words=words, hidden=8, learning_rate=0.03, sweep=0))
    subject = run.subject
    planted = {row for row, (text, _) in enumerate(subject.train.messages) if "zebra" in text}
    chosen = np.argsort(-influence.pushes(subject, [subject.network], "dull zebra"))[: len(planted)].tolist()
    result, counts = finish(influence.retrain(subject, 42, run.settings, chosen)), subject.counts("dull zebra")
    assert set(chosen) == planted and forward(result.with_all, counts).logit == approx(
        subject.score("dull zebra"), abs=1e-3
    )
    assert forward(result.without_chosen, counts).logit < 0 < forward(result.without_random, counts).logit.min()


@pytest.mark.parametrize("word", ["00000000000", "0"])
def test_a_numbers_shape_is_named_for_people(full_run, word):
    vocabulary = full_run.subject.vocabulary
    assert vocabulary.name(vocabulary.position[word]) == f"{len(word)}-digit number"
    assert vocabulary.bag(vocabulary.written(vocabulary.position[word])) == (vocabulary.position[word],)
