"""The many-seed trainer against autograd and the plain loop, and the census against the reference tally."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import relulab
import train_sms
from relulab.kit.tasks import finish
from relulab.reader.messages import SPAM_CLASSES
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.failures import explain_failures, head_starts
from relulab.text.analysis.mechanisms import kind_name, kind_of, roles_and_routes, share_interval
from relulab.text.network.batches import epochs, reduced_batches
from relulab.text.network.block import Block
from relulab.text.network.module import module_of
from relulab.text.network.randomness import initial_networks
from relulab.text.network.sweep import train_many, train_one, train_without
from relulab.text.network.weights import Network, network_of
from relulab.text.network.with_torch import train_by_loop


def assert_alike(one, other, within):
    for found, expected in zip(one.arrays, other.arrays, strict=True):
        np.testing.assert_allclose(found, expected, atol=within, rtol=0)


def as_tensors(split, messages):
    return torch.tensor(split.counts.dense(messages)).float(), torch.tensor(split.labels[messages]).float()


@given(seed=st.integers(0, 2**32 - 1), hidden=st.integers(1, 7), size=st.integers(1, 400))
def test_gradients_match_autograd(shipped, seed, hidden, size):
    split, start = shipped.subject.train, initial_networks([1, seed], 3, hidden)
    messages = np.random.RandomState(seed).permutation(len(split))[:size]
    (batch,) = reduced_batches(split, messages, size)

    model, (counts, labels) = module_of(start[1], shipped.subject.vocabulary), as_tensors(split, messages)
    torch.nn.functional.binary_cross_entropy_with_logits(model(counts), labels).backward()
    expected = Network(model.W.weight.grad, model.W.bias.grad, model.V.weight.grad[0], model.V.bias.grad[0])
    block = Block(start, 0.01)
    block._find_gradients(batch, block._scratch_for([batch])[len(batch.inputs)])
    assert_alike(block.unpacked(block.gradients)[1], expected, 1e-6)


def by_the_plain_loop(run, seed):
    return train_by_loop(run.subject.train, run.subject.vocabulary, seed, run.settings).network


def test_one_start_has_the_plain_loops_losses_and_history(shipped):
    training = finish(train_one(shipped.subject.train, 42, shipped.settings, range(41)))
    assert training.losses == approx(shipped.archives.results.train_loss, abs=1e-5)
    for row in shipped.archives.interpretation.history:
        np.testing.assert_allclose(training.history[row.epoch].read, row.parameters.read, atol=1e-3)


def test_training_without_messages_is_the_plain_loop_on_the_thinned_batches(small_run):
    split, settings, left_out = small_run.subject.train, small_run.settings, list(range(0, 90, 4))
    with_all, without = (finish(train_without(split, 42, settings, [[], left_out]))[at] for at in (0, 1))
    model = module_of(initial_networks([42], 3, 2)[0], small_run.subject.vocabulary)
    batches = [order[start : start + 64] for (order,) in epochs(split, settings) for start in range(0, len(order), 64)]
    train_sms.train(model, [as_tensors(split, batch[~np.isin(batch, left_out)]) for batch in batches], epochs=1)
    assert_alike(without, network_of(model), 1e-5)
    assert_alike(with_all, small_run.subject.network, 1e-5)
    assert np.abs(without.read - with_all.read).max() > 1e-4


@pytest.mark.parametrize("seed", [0, 8, 94, 9999])
def test_sampled_seeds_agree_with_the_plain_loop(large_census, seed):
    assert_alike(large_census.census.networks[seed], by_the_plain_loop(large_census, seed), 1e-3)


def test_a_wide_model_agrees_with_the_plain_loop(tickets):
    settings = relulab.Settings(
        data=tickets, positive_label=["urgent"], top_words=150, hidden=32, epochs=3, sweep=2, batch_size=7
    )
    run = relulab.train_run(settings)
    assert run.census.seeds == [0, 1, 42]
    assert_alike(run.census.networks[1], by_the_plain_loop(run, 1), 1e-3)


@pytest.mark.parametrize("seeds", [[8], [9999, 3, 8], list(range(70, 0, -1))])
def test_a_seed_does_not_depend_on_its_company(large_census, seeds):
    networks = finish(train_many(large_census.subject.train, seeds, large_census.settings))
    assert_alike(networks[seeds.index(8)], large_census.census.networks[8], 1e-6)


def test_ten_thousand_seeds_give_the_reference_tally_and_verify(large_census, tmp_path):
    relulab.save_run(large_census, tmp_path)
    census = relulab.load_run(tmp_path).census
    assert Counter(kind_name(kind, 2, SPAM_CLASSES) for kind in census.kinds) == {
        "spam + non-spam": 2596,
        "non-spam + silent": 2268,
        "both non-spam": 1681,
        "spam + silent": 1668,
        "both spam": 976,
        "both silent": 811,
    }
    assert Counter((census.held_out["accuracy"] * 1031).round().tolist()) == {928: 9182, 903: 818}
    assert (census.routes[42], census.routes[8], census.contrasting_seed(42, 8)) == ("fires", "released", 8)


def test_the_search_finds_the_message_that_the_data_never_decides(large_census):
    atlas, vocabulary = Atlas.of(large_census.census), large_census.subject.vocabulary
    leading = {vocabulary.spell(dispute.bag): dispute for dispute in atlas.disputes[:2]}
    assert int(atlas.tied.sum()) == 9182
    assert (leading["prize meeting"].spam_share, leading["prize meeting"].occurrences) == (approx(0.567, abs=6e-4), 0)
    scores = large_census.census.scores([vocabulary.bag("prize meeting")])[[42, 8], 0]
    assert scores.tolist() == approx([2.28, -4.12], abs=6e-3)
    assert all(large_census.census.kinds[group.typical_seed] == group.kind for group in atlas.groups)


def test_failures_are_explained_and_foretold(large_census):
    census = large_census.census
    found = explain_failures(census)
    starts, _ = head_starts(initial_networks(census.seeds, 3, 2), census.saved.train)
    assert (found.count, found.end_silent) == (818, 811)
    assert [sum(column) for column in zip(*found.by_head_starts, strict=True)] == [10_000, 818]
    assert found.auc == approx(roc_auc_score(census.learned, starts.max(axis=1))) and found.auc > 0.95


@given(st.permutations([0, 1]), st.tuples(st.floats(0.01, 100), st.floats(0.01, 100)))
def test_a_mechanism_keeps_its_name_when_neurons_are_swapped_or_rescaled(shipped, order, scales):
    networks, scale = shipped.census.networks, np.array(scales)
    layers = networks.read * scale[:, None], networks.hidden_bias * scale, networks.write / scale
    swapped = Network(*(layer[:, order] for layer in layers), networks.output_bias)
    roles, routes = roles_and_routes(swapped, shipped.subject.train)
    assert (list(map(kind_of, roles)), routes) == (shipped.census.kinds, shipped.census.routes)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (811, 10_000), (7, 7)])
def test_intervals_match_scipy(count, total):
    assert share_interval(count, total) == approx(
        tuple(binomtest(count, total).proportion_ci(method="wilson")), abs=1e-6
    )
