"""The many-seed trainer against autograd and the plain loop, and the census against the reference tally."""

from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import relulab
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.failures import explain_failures, head_starts
from relulab.text.analysis.mechanisms import kind_name, kind_of, roles_and_routes, share_interval
from relulab.text.data.messages import SPAM_CLASSES
from relulab.text.network.batches import Batches
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.loop import train
from relulab.text.network.model import initial_model
from relulab.text.network.sweep import Block, reduce_batches, train_many


@given(seed=st.integers(0, 2**32 - 1), hidden=st.integers(1, 7), batch=st.integers(1, 400))
def test_starts_and_gradients_match_autograd(shipped, seed, hidden, batch):
    split = shipped.subject.train
    messages = torch.randperm(len(split.labels), generator=torch.Generator().manual_seed(seed))[:batch]
    start = Ensemble.initial([1, seed], 3, hidden)
    block = Block(start, 0.01)
    block.train(reduce_batches(split, messages, batch))

    model = initial_model(shipped.subject.vocabulary, hidden, seed)
    scores = model(split.dense(split.vector_of[messages]))
    torch.nn.functional.binary_cross_entropy_with_logits(scores, split.labels[messages].float()).backward()
    torch.testing.assert_close(start.state_of(1), dict(model.state_dict()), atol=2e-7, rtol=0)
    gradients = {name: weights.grad for name, weights in model.named_parameters()}
    torch.testing.assert_close(block.as_ensemble(block.gradients).state_of(1), gradients, atol=1e-6, rtol=1e-4)


def by_the_plain_loop(run, seed):
    settings = run.settings
    model = initial_model(run.subject.vocabulary, settings.hidden, seed)
    train(
        model, Batches(run.subject.train, settings.batch_size, settings.seed), settings.epochs, settings.learning_rate
    )
    return dict(model.double().state_dict())


@pytest.mark.parametrize("seed", [0, 8, 42, 94, 5000, 9999])
def test_sampled_seeds_agree_with_the_plain_loop(large_census, seed):
    torch.testing.assert_close(
        large_census.census.models.state_of(seed), by_the_plain_loop(large_census, seed), atol=1e-3, rtol=0
    )


def test_a_wide_model_agrees_with_the_plain_loop(tickets):
    settings = relulab.Settings(
        data=tickets, positive_label=["urgent"], top_words=150, hidden=32, epochs=3, sweep=2, batch_size=7
    )
    run = relulab.train_run(settings)
    assert run.census.seeds == [0, 1, 42]
    torch.testing.assert_close(run.census.models.state_of(1), by_the_plain_loop(run, 1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("seeds", [[8], [9999, 3, 8], list(range(70, 0, -1))])
def test_a_seed_does_not_depend_on_its_company(large_census, seeds):
    threads = torch.get_num_threads()
    models = train_many(large_census.subject.train, seeds, large_census.settings)
    torch.testing.assert_close(
        models.state_of(seeds.index(8)), large_census.census.models.state_of(8), atol=1e-6, rtol=0
    )
    assert torch.get_num_threads() == threads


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
    starts, _ = head_starts(Ensemble.initial(census.seeds, 3, 2), census.saved.train)
    assert (found.count, found.end_silent) == (818, 811)
    assert [sum(column) for column in zip(*found.by_head_starts, strict=True)] == [10_000, 818]
    assert found.auc == approx(roc_auc_score(census.beats_baseline, starts.amax(dim=1))) and found.auc > 0.95


@given(st.permutations([0, 1]), st.tuples(st.floats(0.01, 100), st.floats(0.01, 100)))
def test_a_mechanism_keeps_its_name_when_neurons_are_swapped_or_rescaled(shipped, order, scales):
    models, scale = shipped.census.models, torch.tensor(scales, dtype=torch.float64)
    layers = models.read * scale[:, None], models.hidden_bias * scale, models.write / scale
    roles, routes = roles_and_routes(
        Ensemble(*(layer[:, order] for layer in layers), models.output_bias), shipped.subject.train
    )
    assert (list(map(kind_of, roles)), routes) == (shipped.census.kinds, shipped.census.routes)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (811, 10_000), (7, 7)])
def test_intervals_match_scipy(count, total):
    assert share_interval(count, total) == approx(
        tuple(binomtest(count, total).proportion_ci(method="wilson")), abs=1e-6
    )
