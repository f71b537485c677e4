from collections import Counter

import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import relulab
from relulab.text.analysis import probes
from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.analysis.ceiling import best_next_words, ceiling, one_line_rule
from relulab.text.analysis.editing import WeightSheet, with_hand_chosen
from relulab.text.analysis.interventions import Intervention, effect_on_split
from relulab.text.analysis.neurons import neuron_card
from relulab.text.data.counts import Split, count_words
from relulab.text.data.words import Vocabulary, most_telling_words, tokenize
from relulab.text.network.model import initial_model

METHODS = ["zero", "mean", "resample", "scale", "patch"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("neurons", [(), (0,), (1,), (0, 1)])
def test_interventions_match_a_longhand_calculation(shipped, method, neurons):
    subject, records = shipped.subject, shipped.archives.activations.records
    training = np.array([row.activations for row in records if row.split == "train"])
    texts = ["claim", "meeting prize"]
    before = relulab.trace(subject.model, texts)
    after = Intervention(neurons, method, factor=-1.5, seed=3, donor="meeting").apply(subject, texts, before)

    expected = before.activations.numpy().copy()
    values = {
        "zero": 0 * expected,
        "mean": np.tile(training.mean(axis=0), (2, 1)),
        "scale": -1.5 * expected,
        "patch": relulab.trace(subject.model, ["meeting"] * 2).activations.numpy(),
        "resample": after.activations.numpy(),
    }[method]
    expected[:, neurons] = values[:, neurons]
    if method == "resample" and neurons:
        assert all(np.isclose(training[:, neurons], row[list(neurons)]).all(axis=1).any() for row in expected)
    parameters = shipped.archives.results.parameters
    np.testing.assert_allclose(after.logit, expected @ parameters.write[0] + parameters.output_bias, atol=1e-12)


def test_resampling_is_seeded_and_the_same_for_a_message_alone(shipped):
    subject, test = shipped.subject, shipped.subject.test
    one, again, other = (
        effect_on_split(subject, test, Intervention((0,), "resample", seed=seed)) for seed in (1, 1, 2)
    )
    assert one.changed == again.changed != other.changed
    text = test.messages[one.changed[0]].text
    alone = Intervention((0,), "resample", seed=1).apply(subject, [text], relulab.trace(subject.model, [text]))
    assert alone.logit.item() == approx(one.scores_after[one.changed[0]].item())


@pytest.mark.parametrize(("seed", "expected"), [(42, [16.945, 8.272, 0]), (8, [2.539, 1.250, 0])])
def test_reference_attributions(shipped, seed, expected):
    credit = integrated_gradients(shipped.census.subject(seed).model, torch.tensor([[2.0, 1, 0]]))
    assert credit[0].tolist() == approx(expected, abs=2e-3)


@given(st.integers(0, 1000), st.integers(1, 6), st.lists(st.integers(0, 5), min_size=4, max_size=4))
def test_attributions_sum_to_the_change_and_captum_converges_to_them(seed, hidden, counts):
    model = initial_model(Vocabulary.of(["a", "b", "c", "d"]), hidden, seed).double()
    counts = torch.tensor([counts], dtype=torch.float64)
    credit = integrated_gradients(model, counts)
    assert credit.sum().item() == approx((model(counts) - model(0 * counts)).item(), abs=1e-12)
    for steps in (50, 2000):
        estimate = IntegratedGradients(model).attribute(counts, n_steps=steps, method="riemann_middle")
        torch.testing.assert_close(estimate, credit, atol=5 / steps, rtol=0)


def test_cards(shipped):
    first, second = (neuron_card(shipped.subject, neuron) for neuron in (0, 1))
    assert first.firing_rates == approx((0, 95 / 514)) and second.firing_rates[0] == approx(1)
    assert (first.is_nearly_a_bias, second.is_nearly_a_bias) == (False, True)
    assert len({shipped.subject.vocabulary.bag(message.text) for message, _ in first.strongest}) == 3
    assert neuron_card(shipped.census.subject(8), 1).is_silent


def test_a_probe_matches_plain_scikit_learn(shipped):
    subject = shipped.subject
    train, test = (subject.trace_messages(split).activations.numpy() for split in (subject.train, subject.test))
    scale = train.max(axis=0)
    regression = LogisticRegression(class_weight="balanced").fit(train / scale, subject.train.labels)
    scores = probes.probe(subject, probes.is_positive)
    assert scores.hidden == approx(balanced_accuracy_score(subject.test.labels, regression.predict(test / scale)))
    assert scores.shuffled == approx(0.5, abs=0.05)


def test_probes_find_only_what_the_counts_hold(shipped):
    subject = shipped.subject
    assert probes.probe(subject, probes.contains("meeting", "words")).hidden == 1
    assert probes.probe(subject, probes.longer_than_median(subject.train)).hidden < 0.55
    with pytest.raises(relulab.RelulabError, match="No training message"):
        probes.probe(subject, probes.contains("zzzzzz", "words"))


def test_the_rule_matches_every_held_out_decision(shipped):
    subject = shipped.subject
    rule = one_line_rule(subject.train)
    assert rule.words == (0, 1)
    assert torch.equal(rule.scores(subject.test) > 0, subject.trace_vectors(subject.test).logit > 0)


def test_a_suggested_word_raises_the_ceiling_by_what_is_promised(shipped):
    train, vocabulary = shipped.subject.train, shipped.subject.vocabulary

    def gain(word):
        return (
            ceiling(Split.count(train.messages, Vocabulary.of([*vocabulary.words, word]))).correct
            - ceiling(train).correct
        )

    suggestions = best_next_words(train, vocabulary)
    assert all(gain(word) == promised for word, promised in suggestions)
    in_spam = Counter(word for text, label in train.messages if label for word in set(tokenize(text, "words")))
    assert suggestions[0][1] == max(gain(word) for word, _ in in_spam.most_common(25) if word not in vocabulary.words)


def test_top_words_rank_as_scikit_learn_scores_them(shipped):
    train = shipped.subject.train
    words = most_telling_words(train.messages, 40, "words")
    present = count_words(Vocabulary.of(words), [text for text, _ in train.messages]).numpy() > 0
    statistic = chi2(present, train.labels)[0] + chi2(~present, train.labels)[0]
    assert (np.diff(statistic) <= 1e-6).all()


def test_editing_changes_only_what_was_touched(shipped):
    subject = shipped.subject
    sheet = WeightSheet(subject, [0, 1], [0, 1, 2])
    grid = sheet.grid
    grid[1][2] = 7.0
    edited = sheet.edited(grid, sheet.output_bias).model
    assert (edited.W.weight != subject.model.W.weight).nonzero().tolist() == [[1, 2]] and edited.W.weight[1, 2] == 7
    assert edited.V.bias == subject.model.V.bias
    assert with_hand_chosen(subject).model(torch.tensor([[3.0, 0, 1]])).item() == 0
