import zlib
from collections import Counter

import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import relulab
from relulab.reader.messages import Message
from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.analysis.ceiling import best_next_words, ceiling, has_ceiling, one_line_rule
from relulab.text.analysis.editing import Place, edited, hand_chosen_edits
from relulab.text.analysis.examples import matching, nearest_message
from relulab.text.analysis.interventions import Intervention, effect_on_split
from relulab.text.analysis.neurons import neuron_card, overview
from relulab.text.analysis.probes import probe
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary, most_telling_words
from relulab.text.network.module import module_of
from relulab.text.network.randomness import initial_networks
from relulab.text.network.weights import forward

METHODS = ["zero", "mean", "resample", "scale", "patch"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("neurons", [(), (0,), (1,), (0, 1)])
def test_interventions_match_a_longhand_calculation(shipped, method, neurons):
    subject, records = shipped.subject, shipped.archives.activations.records
    training, held_out = ([row for row in records if row.split == name] for name in ("train", "test"))
    donors, expected = (np.array([row.activations for row in rows]) for rows in (training, held_out))
    shuffled = torch.randperm(len(donors), generator=torch.Generator().manual_seed(3)).numpy()
    values = {
        "zero": 0 * expected,
        "mean": donors.mean(axis=0) + 0 * expected,
        "scale": -1.5 * expected,
        "patch": next(row.activations for row in training if row.counts == [0, 0, 1]) + 0 * expected,
        "resample": donors[shuffled[[zlib.crc32(row.message.encode()) % len(donors) for row in held_out]]],
    }[method]
    expected[:, neurons] = values[:, neurons]
    parameters = shipped.archives.results.parameters
    for own_forward in (None, forward):
        change = Intervention(neurons, method, factor=-1.5, seed=3, donor="meeting")
        found = effect_on_split(subject.following(own_forward), subject.test, change).scores_after
        np.testing.assert_allclose(found, expected @ parameters.write[0] + parameters.output_bias, atol=1e-9)


def test_resampling_is_seeded_and_the_same_for_a_message_alone(shipped):
    subject, test = shipped.subject, shipped.subject.test
    one, other = (effect_on_split(subject, test, Intervention((0,), "resample", seed=seed)) for seed in (1, 2))
    assert one.changed != other.changed
    text = test.messages[one.changed[0]].text
    alone = forward(subject.network, subject.counts(text), Intervention((0,), "resample", seed=1).on(subject, [text]))
    assert alone.logit.item() == approx(one.scores_after[one.changed[0]])


@pytest.mark.parametrize(("seed", "expected"), [(42, [16.945, 8.272, 0]), (8, [2.539, 1.250, 0])])
def test_reference_attributions(shipped, seed, expected):
    credit = integrated_gradients(shipped.census.networks[seed], np.array([[2.0, 1, 0]]))
    assert credit[0].tolist() == approx(expected, abs=2e-3)


@given(st.integers(0, 1000), st.integers(1, 6), st.lists(st.integers(0, 5), min_size=4, max_size=4))
def test_attributions_sum_to_the_change_and_captum_converges_to_them(seed, hidden, counts):
    network = initial_networks([seed], 4, hidden)[0]
    model = module_of(network, Vocabulary.of(["a", "b", "c", "d"], Cutter())).double()
    credit, counts = integrated_gradients(network, np.array([counts])), torch.tensor([counts], dtype=torch.float64)
    assert credit.sum() == approx((model(counts) - model(0 * counts)).item(), abs=1e-12)
    for steps in (50, 2000):
        estimate = IntegratedGradients(model).attribute(counts, n_steps=steps, method="riemann_middle")
        np.testing.assert_allclose(estimate.detach(), credit, atol=5 / steps, rtol=0)


def test_cards(shipped):
    first, second = (neuron_card(shipped.subject, neuron) for neuron in (0, 1))
    assert overview(shipped.subject).firing_rates[:, 0] == approx([0, 95 / 514])
    assert (first.verdict, second.verdict) == ("needed", "nearly a bias")
    assert [first.samples[at].activation for at in (0, -1)] == [first.activations.max(), 0]
    assert neuron_card(shipped.census.subject(8), 1).verdict == "silent"


def test_a_real_models_cards_agree_with_their_numbers(full_run):
    subject = full_run.subject
    lengths = [len(subject.vocabulary.bag(text)) for text, _ in subject.train.messages]
    activations = relulab.trace(full_run.model, [text for text, _ in subject.train.messages]).activations
    expected = np.corrcoef(lengths, activations[:, 3])[0, 1]
    assert overview(subject).length_correlation[3] == approx(expected, abs=1e-5) == approx(0.89, abs=0.005)
    cards = [neuron_card(subject, neuron) for neuron in range(8)]
    for card in cards:
        helps = (
            min(card.zeroed.after.cross_entropy, card.at_mean.after.cross_entropy) > card.zeroed.before.cross_entropy
        )
        assert helps or card.verdict in ("dispensable", "replaceable", "nearly a bias", "silent")
        assert (
            card.verdict != "dispensable" or card.zeroed.after.cross_entropy <= card.zeroed.before.cross_entropy + 1e-9
        )
    assert len({card.verdict for card in cards}) > 2 and not has_ceiling(subject)


@pytest.mark.parametrize("which", ["shipped", "full_run"])
def test_a_probe_matches_plain_scikit_learn(request, which):
    subject = request.getfixturevalue(which).subject
    splits, scores = (subject.train, subject.test), probe(subject, "digit")
    truth, held_out_truth = ([any(map(str.isdigit, text)) for text, _ in split.messages] for split in splits)
    hidden = [subject.on_vectors(split).activations[split.vector_of] for split in splits]
    for (train, test), found in ((hidden, scores.hidden), ([split.counts.dense() for split in splits], scores.counts)):
        scale = np.maximum(train.max(axis=0), 1e-12)
        regression = LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=2000).fit(train / scale, truth)
        assert found == approx(balanced_accuracy_score(held_out_truth, regression.predict(test / scale)), abs=2e-3)
    assert len(scores.shuffled) >= 20 and scores.luck[0] < 0.5 < scores.luck[1]


def test_probes_find_only_what_the_counts_hold(shipped):
    assert probe(shipped.subject, "word", "meeting").hidden == 1 and probe(shipped.subject, "length").hidden < 0.55
    with pytest.raises(relulab.RelulabError, match="No training message"):
        probe(shipped.subject, "word", "zzzzzz")


def test_the_rule_matches_every_held_out_decision(shipped):
    subject = shipped.subject
    rule = one_line_rule(subject.train)
    assert rule.words == (0, 1)
    assert np.array_equal(rule.scores(subject.test) > 0, subject.on_vectors(subject.test).logit > 0)


def test_a_suggested_word_raises_the_ceiling_by_what_is_promised(shipped):
    train, words = shipped.subject.train, shipped.subject.vocabulary.words

    def gain(word):
        with_word = Split.count(train.messages, Vocabulary.of([*words, word], Cutter()))
        return ceiling(with_word).correct - ceiling(train).correct

    suggestions = best_next_words(shipped.subject)
    assert all(gain(word) == promised for word, promised in suggestions)
    in_spam = Counter(word for text, label in train.messages if label for word in set(Cutter().words(text)))
    assert suggestions[0][1] == max(gain(word) for word, _ in in_spam.most_common(25) if word not in words)


_TEXTS = st.lists(st.sampled_from("abcde"), max_size=5).map(" ".join)


@given(st.lists(st.builds(Message, _TEXTS, st.integers(0, 1)), min_size=2, max_size=25), _TEXTS)
def test_answers_about_uncounted_words_match_brute_force(shipped, messages, sought):
    def counted(words, part):
        return Split.count(part, Vocabulary.of(words, Cutter()))

    train, test = counted(["a"], messages[1:]), counted(["a"], messages[:1])
    subject = Subject(shipped.subject.network, Vocabulary.of(["a"], Cutter()), train, test)
    gains = {word: ceiling(counted(["a", word], train.messages)).correct - ceiling(train).correct for word in "bcde"}
    assert dict(best_next_words(subject, 9)) == {word: gain for word, gain in gains.items() if gain}

    wanted, held = set(sought.split()), [set(text.split()) for text, _ in [*train.messages, *test.messages]]
    found = [*matching(subject, train, sought, True), *matching(subject, test, sought, True)]
    assert found == [bool(wanted) and wanted <= words for words in held]
    overlaps = [len(wanted & words) / (len(wanted | words) + 1) for words in held]
    assert overlaps[nearest_message(subject, sought)] == max(overlaps)


def test_top_words_are_the_forty_that_scikit_learn_scores_highest(shipped):
    train = shipped.subject.train
    counter = CountVectorizer(token_pattern=r"\w+", binary=True, dtype=np.int8)
    present = counter.fit_transform(text for text, _ in train.messages)
    # scikit-learn's statistic covers only the cells where a word occurs. This scales it to the whole 2 × 2 table.
    statistic = chi2(present.astype(float), train.labels)[0] / (1 - np.asarray(present.mean(axis=0))[0])
    by_word = dict(zip(counter.get_feature_names_out(), statistic, strict=True))
    ours = [by_word[word] for word in most_telling_words(train.messages, 40, Cutter())]
    assert ours == approx(sorted(statistic, reverse=True)[:40])


def test_editing_changes_only_what_was_touched(shipped):
    network = shipped.subject.network
    changed = edited(network, [(Place("read", (1, 2)), 7.0)])
    assert np.argwhere(changed.read != network.read).tolist() == [[1, 2]] and changed.read[1, 2] == 7
    assert changed.output_bias == network.output_bias
    assert forward(edited(network, hand_chosen_edits(network)), np.array([[3.0, 0, 1]])).logit.item() == 0
