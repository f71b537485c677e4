from collections import Counter
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from relulab.errors import SettingsError
from relulab.kit.tasks import finish
from relulab.nets import autoencoder
from relulab.nets.adam import Adam
from relulab.superposition import autoencoder_training, geometry, inputs, network, phases
from relulab.superposition.absorption import judge_pair, nearest_feature
from relulab.superposition.autoencoder_training import train_autoencoders
from relulab.superposition.census import take_census
from relulab.superposition.packing import loss_without_sharing
from relulab.superposition.recovery import measure_usage, random_recovery
from relulab.superposition.settings import AutoencoderSetup, Data, Dependence, ToySetup
from relulab.superposition.steering import steer
from relulab.superposition.training import score, train, train_toy_models

SEEDS = st.integers(0, 10_000)
few_examples = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def share_finding_all(recovery):
    return np.mean(recovery.found == recovery.to_find)


def directions(*degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def best_model(probability, **options):
    return finish(train(ToySetup(Data(5, probability), 2, **options))).best()


@pytest.fixture(scope="module")
def pentagon():
    return best_model(0.05, importance=1)


def autoencoders(W, latents, penalty=0.3, top_k=None, dependence=None, seeds=range(16)):
    setup = AutoencoderSetup(Data(W.shape[1], 0.05, dependence), latents, penalty, top_k)
    return finish(autoencoder_training.train(setup, W, seeds))


# Gradients


@few_examples
@given(SEEDS, st.integers(1, 8), st.integers(1, 4), st.booleans())
def test_the_toy_models_gradients_match_autograd(seed, features, hidden, use_relu):
    generator = np.random.RandomState(seed)
    W, bias = generator.randn(3, hidden, features), generator.randn(3, features)
    x, costs = generator.rand(2, features, 20)

    W_leaf, bias_leaf = torch.tensor(W, requires_grad=True), torch.tensor(bias, requires_grad=True)
    output = W_leaf.mT @ W_leaf @ torch.tensor(x) + bias_leaf[:, :, None]
    output = output.relu() if use_relu else output
    (torch.tensor(costs) * (output - torch.tensor(x)) ** 2).sum().backward()

    d_W, d_bias = network.gradients(W, bias, x, costs, use_relu)
    assert d_W == approx(W_leaf.grad.numpy()) and d_bias == approx(bias_leaf.grad.numpy())
    assert network.forward(W, bias, x, use_relu).output == approx(output.detach().numpy())
    assert network.forward(W[1], bias[1], x[:, 4], use_relu).output == approx(output[1, :, 4].detach().numpy())


@few_examples
@given(SEEDS, st.sampled_from([None, 1, 3, 6]))
def test_the_autoencoders_gradients_match_autograd(seed, top_k):
    generator = np.random.RandomState(seed)
    decoder = autoencoder.unit_columns(generator.randn(3, 2, 6))
    weights = autoencoder.Weights(generator.randn(3, 6, 2), generator.randn(3, 6), decoder)
    hidden, input_weights = generator.randn(2, 20), generator.rand(20)

    encoder, bias, raw_decoder = leaves = [torch.tensor(layer, requires_grad=True) for layer in weights]
    latents = (encoder @ torch.tensor(hidden) + bias[:, :, None]).relu()
    if top_k:
        largest = latents.topk(top_k, dim=1)
        latents = torch.zeros_like(latents).scatter(1, largest.indices, largest.values)
    rebuilt = raw_decoder / raw_decoder.norm(dim=1, keepdim=True) @ latents
    losses = ((rebuilt - torch.tensor(hidden)) ** 2).sum(dim=1) + 0.3 * latents.sum(dim=1)
    (losses @ torch.tensor(input_weights)).sum().backward()

    ours = autoencoder.gradients(weights, hidden, input_weights, 0.3, top_k)
    ours = ours._replace(decoder=autoencoder.across(decoder, ours.decoder))
    for slope, leaf in zip(ours, leaves, strict=True):
        assert slope == approx(leaf.grad.numpy(), abs=1e-9)


@pytest.mark.parametrize(("square_decay", "epsilon"), [(0.999, 1e-8), (0.99, 1e-3)])
def test_adam_matches_torch(square_decay, epsilon):
    draw = np.random.RandomState(0)
    layer = draw.randn(3, 4)
    leaf = torch.tensor(layer, requires_grad=True)
    ours, theirs = Adam([layer], square_decay, epsilon), torch.optim.Adam([leaf], 0.1, (0.9, square_decay), epsilon)
    for slope in draw.randn(20, 3, 4):
        leaf.grad = torch.tensor(slope)
        theirs.step(), ours.step([slope], [0.1])
    assert layer == approx(leaf.detach().numpy())


def test_a_child_never_occurs_without_its_parent():
    data = Data(5, 0.1, Dependence(parent=3, child=1))
    for x in [inputs.plain_inputs(data, 1000), next(inputs.scoring_batches(data)).x]:
        assert x[1].any() and not x[1, x[3] == 0].any()


def test_the_loss_is_that_of_plain_fresh_inputs():
    model, x = best_model(0.2), inputs.plain_inputs(Data(5, 0.2), 500_000)
    errors = np.maximum(model.W.T @ model.W @ x + model.bias[:, None], 0) - x
    assert model.loss == approx(0.9 ** np.arange(5) @ (errors**2).mean(axis=1), rel=0.01)
    trained_on = np.hstack([batch.x for batch in inputs.training_batches(Data(5, 1), 300, 64)])
    assert not set(map(bytes, trained_on.T)) & set(map(bytes, next(inputs.scoring_batches(Data(5, 1))).x.T))


# The toy model


@pytest.mark.parametrize(
    ("probability", "shape", "loss", "share"),
    [
        (1, "right angles", 0.184, 1),
        (0.3, "opposite pairs", 0.1015, 1 / 2),
        (0.2, "opposite pairs", 0.0600, 1 / 2),
        (0.1, "pentagon", 0.0215, 2 / 5),
        (0.02, "pentagon", 0.00192, 2 / 5),
    ],
)
def test_five_features_in_a_plane(probability, shape, loss, share):
    model = best_model(probability)
    assert geometry.shape_name(model.W) == shape
    # The reference losses come from 200,000 plain inputs, which hold few collisions when features are rare.
    assert model.loss == approx(loss, rel=0.04 if probability < 0.1 else 0.015)
    assert geometry.dimension_shares(model.W)[geometry.kept(model.W)] == approx(share, abs=0.08)
    if shape == "pentagon":
        assert geometry.gaps(model.W) == approx(72, abs=3)


def test_the_quick_starts_find_the_pentagon_at_every_low_probability():
    assert {geometry.shape_name(best_model(p).W) for p in np.geomspace(0.001, 0.1, 12)} == {"pentagon"}


@pytest.mark.parametrize(("probability", "kept", "loss"), [(0.1, {9}, 0.0076), (0.01, {11, 12, 13}, 0.00032)])
def test_twenty_features_in_five_dimensions(probability, kept, loss):
    models = train_toy_models(20, 5, probability, importance=0.7)
    assert geometry.kept(models.W[models.loss.argmin()]).sum() in kept  # the last few cost almost nothing either way
    assert models.loss.min() == approx(loss, rel=0.04)


def test_a_hundred_features_fill_twenty_dimensions():
    (W,) = train_toy_models(100, 20, 0.02, importance=0.97, seeds=[0]).W
    assert geometry.kept(W).sum() > 60 and geometry.dimension_shares(W).sum() == approx(20, abs=1)
    assert min(map(len, geometry.carried_features(W))) > 1


@pytest.mark.parametrize("probability", [1, 0.1, 0.01])
def test_without_the_relu_only_the_two_most_important_features_are_kept(probability):
    assert geometry.kept(best_model(probability, use_relu=False).W).tolist() == [True, True, False, False, False]


def test_the_bias_is_what_holds_leaks_back():
    with_bias, without = best_model(0.05), best_model(0.05, use_bias=False)
    assert (with_bias.bias < -0.1).all() and not without.bias.any() and without.loss > 1.3 * with_bias.loss


def test_a_listed_importance_decides_what_is_kept():
    models = train_toy_models(4, 2, 1, importance=[1, 5, 1, 5], seeds=[0])
    assert geometry.kept(models.W[0]).tolist() == [False, True, False, True]


def test_a_seed_gives_the_same_model_in_any_company():
    crowd, few = train_toy_models(5, 2, 0.15, seeds=range(400)), train_toy_models(5, 2, 0.15, seeds=[399, 7])
    alone = train_toy_models(5, 2, 0.15, seeds=[399])
    for name in ["W", "bias", "loss"]:
        assert np.array_equal(getattr(few, name), getattr(crowd, name)[[399, 7]])
        assert np.array_equal(getattr(alone, name)[0], getattr(crowd, name)[399])


def test_the_history_runs_from_the_start_to_the_model():
    setup = ToySetup(Data(5, 0.1), 2)
    training = finish(train(setup, [3], keep_history=True))
    steps, (W,), (bias,) = training.history
    assert len(steps) == len(W) == len(bias) and steps[0] == 0 and not bias[0].any()
    assert np.array_equal(W[-1], finish(train(setup, [3])).W[0])
    losses = finish(score(setup, W, bias)).sum(axis=1)
    assert losses[-1] == training.loss[0] < losses[0] / 2


def test_the_commonest_shape_need_not_be_the_best():
    setup = ToySetup(Data(5, 0.15), 2)
    census = finish(take_census(setup))
    assert (census.commonest.name, census.best.name) == ("opposite pairs", "pentagon")
    assert sum(shape.starts for shape in census.shapes) == 200
    for shape in census.shapes:
        loaded = finish(train(setup, [shape.typical.seed])).best()
        assert (geometry.shape_name(loaded.W), loaded.loss) == (shape.name, shape.typical.loss)
        assert shape.best.loss <= shape.typical.loss


def test_at_one_in_five_some_starts_keep_five_features_and_lose_more():
    census = finish(take_census(ToySetup(Data(5, 0.2), 2)))
    assert geometry.kept(census.best.best.W).sum() == 4 and any(
        geometry.kept(each.best.W).all() for each in census.shapes
    )


# Geometry


@pytest.mark.parametrize(
    ("W", "name"),
    [
        (np.zeros((2, 3)), "nothing kept"),
        (directions(10, 70) * [1, 0.1], "one feature"),
        (directions(10, 100), "right angles"),
        (directions(10, 190), "one opposite pair"),
        (np.array([[1.0, -1.0]]), "one opposite pair"),
        (directions(0, 90, 180), "a pair and a single"),
        (directions(0, 120, 240), "triangle"),
        (directions(0, 180, 92, 272), "opposite pairs"),
        (directions(*range(0, 360, 72)), "pentagon"),
        (directions(0, 20, 40), "3 features, unevenly spread"),
        (np.eye(3), "3 features"),
    ],
)
def test_shape_names(W, name):
    assert geometry.shape_name(W) == name


def test_shares_and_carried_features():
    W = np.array([[1.0, 0, 0, 0], [0, -0.9, 1, 0]])
    assert geometry.dimension_shares(W) == approx([1, 0.81 / 1.81, 1 / 1.81, 0])
    assert geometry.carried_features(W) == [[0], [2, 1]]
    assert geometry.carried_features(geometry.rotated(W, 40)) == [[0, 2, 1], [2, 1, 0]]


@few_examples
@given(SEEDS, st.integers(1, 6), st.floats(-360, 360))
def test_turning_the_hidden_space_changes_no_overlap(seed, hidden, degrees):
    W = np.random.RandomState(seed).randn(hidden, 4)
    for turned in [geometry.rotated(W, degrees), geometry.upright(W) @ W]:
        assert turned.shape == W.shape and geometry.overlaps(turned) == approx(geometry.overlaps(W), abs=1e-9)
    assert geometry.dimension_shares(W).sum() <= hidden + 1e-9


def test_upright_undoes_any_rotation(pentagon):
    turned = geometry.rotated(pentagon.W, 123)[::-1]
    assert geometry.upright(turned) @ turned == approx(geometry.upright(pentagon.W) @ pentagon.W)


def test_sparsity_trades_dropped_features_for_interference():
    dense, sparse = best_model(1), best_model(0.05)
    assert dense.feature_losses[2:].sum() == approx((0.9**2 + 0.9**3 + 0.9**4) / 12, rel=0.03)
    assert geometry.kept(dense.W).tolist() == [True, True, False, False, False] and geometry.kept(sparse.W).all()


# The phase diagram


def integrated_loss(W, bias, p, importance):
    values = np.append(0, (np.arange(200) + 0.5) / 200)
    chances = np.append(1 - p, np.full(200, p / 200))
    x = np.array(np.meshgrid(values, values)).reshape(2, -1)
    errors = np.maximum(np.outer(W, W) @ x + np.array(bias)[:, None], 0) - x
    return [1, importance] @ errors**2 @ np.outer(chances, chances).ravel()


@few_examples
@given(st.floats(0.01, 1), st.floats(0.1, 10))
def test_the_candidates_losses_match_integration_and_their_biases_are_best(p, importance):
    paired = float(phases.best_paired_bias(p))
    candidates = [([1, 0], [0, p / 2]), ([0, 1], [p / 2, 0]), ([1, -1], [paired, paired])]
    for (W, bias), exact in zip(candidates, phases.candidate_losses(p, importance), strict=True):
        loss = integrated_loss(W, bias, p, importance)
        assert exact == approx(loss, rel=1e-3)
        for change in [(0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01)]:
            assert integrated_loss(W, np.add(bias, change), p, importance) >= loss


def test_training_finds_the_phases():
    p, importance = np.geomspace(0.02, 1, 12), np.geomspace(0.1, 10, 12)
    grid = finish(phases.train_grid(p, importance))
    exact = phases.candidate_losses(p[:, None], importance)
    assert np.mean(grid.phase == exact.argmin(axis=0)) > 0.9 and set(grid.phase.ravel()) == {0, 1, 2}
    assert (grid.loss < 1.03 * exact.min(axis=0)).all()
    assert grid.loss[8, 3] == approx(integrated_loss(grid.W[8, 3], grid.bias[8, 3], p[8], importance[3]), rel=0.01)
    lower, upper = phases.boundaries(p[:, None])
    assert np.array_equal((lower < importance) & (importance < upper), exact.argmin(axis=0) == phases.BOTH)


# The autoencoder


@pytest.mark.parametrize(
    ("latents", "penalty", "explained", "finding_all", "mean_cosine"),
    [(5, 0.02, 1.000, 0, 0.914), (5, 0.3, 0.904, 1, 1.000), (10, 0.1, 0.989, 0.06, 0.981), (10, 0.3, 0.904, 1, 1.000)],
)
def test_a_perfect_reconstruction_can_hold_the_wrong_features(
    pentagon, latents, penalty, explained, finding_all, mean_cosine
):
    trained = autoencoders(pentagon.W, latents, penalty, seeds=range(40))
    assert trained.usage.explained.mean() == approx(explained, abs=0.01)
    assert share_finding_all(trained.recovery) == approx(finding_all, abs=0.1)
    assert trained.recovery.mean_cosine.mean() == approx(mean_cosine, abs=0.01)
    assert trained.usage.shrinkage.mean() == approx(penalty, rel=0.2)


@pytest.mark.parametrize(("latents", "mean_cosine"), [(5, 0.793), (10, 0.927)])
def test_random_directions_score_well_on_the_mean_cosine(pentagon, latents, mean_cosine):
    chance = random_recovery(pentagon.W, latents, trials=2000)
    assert chance.mean_cosine.mean() == approx(mean_cosine, abs=0.01) and share_finding_all(chance) < 0.01


def test_top_k_finds_the_features_without_shrinking_them(pentagon):
    trained = autoencoders(pentagon.W, 10, top_k=1)
    assert share_finding_all(trained.recovery) > 0.7 and trained.usage.shrinkage[trained.best_row()] < 0.03
    assert trained.usage.active == approx(1, abs=0.02) and trained.usage.dead.any()


def test_the_scores_of_an_autoencoder_made_by_hand():
    # Two latents give back half of two features, and the third never fires.
    weights = autoencoder.Weights(np.eye(3, 2)[None] / 2, np.zeros((1, 3)), np.array([[[1.0, 0, 1], [0, 1, 0]]]))
    usage = finish(measure_usage(AutoencoderSetup(Data(2, 0.2), 3, penalty=0.1), np.eye(2), weights))
    assert (usage.explained[0], usage.shrinkage[0]) == approx((0.75, 0.5), rel=1e-4)
    assert (usage.active[0], usage.true_active) == approx((0.4 / 0.36, 0.4 / 0.36), rel=0.01)
    assert usage.loss[0] == approx(2 * (0.2 / 3 / 4 + 0.1 * 0.2 / 4), rel=0.01)
    assert usage.dead.tolist() == [[False, False, True]]


@pytest.mark.parametrize(
    ("in_superposition", "latents", "top_k", "chance", "verdict"),
    [
        (True, 10, None, 0.5, "separate"),
        (True, 10, None, 1, "merged"),
        (True, 10, 1, 0.5, "absorbed"),
        (False, 10, None, 0.5, "absorbed"),
    ],
)
def test_a_dependent_pair(pentagon, in_superposition, latents, top_k, chance, verdict):
    W = pentagon.W if in_superposition else np.eye(5)
    dependence = Dependence(0, nearest_feature(W, 0), chance)
    weights = autoencoders(W, latents, top_k=top_k, dependence=dependence, seeds=range(8)).weights
    verdicts = Counter(judge_pair(W, weights.select(row), dependence, top_k).verdict for row in range(8))
    assert verdicts[verdict] > 4


def test_a_dropped_child_is_unclear():
    W = np.eye(2, 3)
    weights = autoencoder.Weights(np.eye(2), np.zeros(2), np.eye(2))
    assert judge_pair(W, weights, Dependence(0, 2)).verdict == "unclear"
    assert judge_pair(W, weights, Dependence(0, 1)).verdict == "separate"


def test_a_parent_that_no_latent_detects_cannot_be_absorbed():
    only_for_both = autoencoder.Weights(np.ones((1, 2)), np.array([-1.0]), np.full((2, 1), 0.5**0.5))
    assert judge_pair(np.eye(2), only_for_both, Dependence(0, 1)).verdict == "merged"


@pytest.mark.parametrize("use_bias", [True, False])
def test_the_loss_without_sharing_is_that_of_a_model_made_by_hand(use_bias):
    setup = ToySetup(Data(5, 0.3), 2, use_bias=use_bias)
    bias = np.array([0, 0, 0.15, 0.15, 0.15]) * use_bias
    assert loss_without_sharing(setup) == approx(finish(score(setup, np.eye(2, 5)[None], bias[None])).sum(), rel=0.01)


def test_steering_a_true_feature_moves_its_output(pentagon):
    trained = autoencoders(pentagon.W, 5, seeds=range(4))
    row = trained.best_row()
    weights, x = trained.weights.select(row), np.zeros(5)
    nearest = (pentagon.W.T @ weights.decoder).argmax(axis=1)
    for feature, latent in enumerate(nearest):
        steered = steer(pentagon.W, pentagon.bias, weights, x, latent, 0.6)
        assert np.flatnonzero(steered.output_after - steered.output_before > 0.05).tolist() == [feature]
    x[2] = 0.8
    latent = nearest[2]
    off = steer(pentagon.W, pentagon.bias, weights, x, latent, 0)
    unchanged = steer(pentagon.W, pentagon.bias, weights, x, latent, off.latents[latent])
    assert off.output_after[2] < 0.1 and unchanged.output_after == approx(unchanged.output_before)


@pytest.mark.parametrize("top_k", [None, 2])
def test_a_seed_gives_the_same_autoencoder_in_any_company(pentagon, top_k):
    crowd, alone = (train_autoencoders(pentagon.W, 0.05, 7, top_k=top_k, seeds=seeds) for seeds in [range(20), [19]])
    for name, values in vars(alone).items():
        assert np.array_equal(values[0], getattr(crowd, name)[19]), name


def test_the_scale_of_w_only_rescales_the_penalty(pentagon):
    plain, large = (train_autoencoders(pentagon.W * scale, 0.05, 5, 0.3 * scale, seeds=[0]) for scale in [1, 64])
    assert large.decoder == approx(plain.decoder) and large.loss == approx(plain.loss * 64**2)


# The public functions


def test_the_public_records():
    state = np.random.get_state()[1].copy()
    models = train_toy_models(np.int32(6), np.int64(3), np.float32(0.1), np.float64(0.8), seeds=np.arange(2))
    assert {name: array.shape for name, array in vars(models).items()} == {"W": (2, 3, 6), "bias": (2, 6), "loss": (2,)}
    trained = train_autoencoders(models.W[0].tolist(), 0.1, np.int8(7), seeds=(4, 5))
    assert {name: array.shape for name, array in vars(trained).items()} == {
        "encoder": (2, 7, 3),
        "bias": (2, 7),
        "decoder": (2, 3, 7),
        "loss": (2,),
        "explained": (2,),
        "cosine": (2, 6),
    }
    assert all(array.dtype == np.float64 for array in [*vars(models).values(), *vars(trained).values()])
    assert np.linalg.norm(trained.decoder, axis=1) == approx(1)
    assert np.array_equal(np.random.get_state()[1], state)
    with pytest.raises(FrozenInstanceError):
        models.loss = None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("probability", [0.001, 1])
def test_the_ends_of_every_range_stay_finite(probability):
    records = [
        train_toy_models(1, 1, probability, seeds=[2**32 - 1]),
        train_toy_models(2, 100, probability, importance=0, seeds=[0]),
        train_toy_models(2, 1, probability, importance=[1e6, 1e-30], seeds=[0]),
        train_autoencoders([[1e-6, 0]], probability, 1, penalty=100, seeds=[0]),
        train_autoencoders([[1e6, -1e6]], probability, 2, penalty=0, seeds=[0]),
    ]
    assert all(np.isfinite(array).all() for record in records for array in vars(record).values())


@pytest.mark.parametrize(
    "bad",
    [
        {"features": 0},
        {"features": 10**9},
        {"features": 5.0},
        {"hidden": True},
        {"hidden": 101},
        {"probability": 0},
        {"probability": float("nan")},
        {"probability": "0.1"},
        {"importance": 1.5},
        {"importance": None},
        {"importance": [1, 2]},
        {"importance": [0] * 5},
        {"importance": [1, 1, 1, 1, -1]},
        {"seeds": 16},
        {"seeds": []},
        {"seeds": [-1]},
        {"seeds": [0.5]},
        {"seeds": range(10**15)},
        {"seeds": range(1000), "features": 400, "hidden": 100},
    ],
    ids=str,
)
def test_a_bad_toy_setting_is_named(bad):
    with pytest.raises(SettingsError, match=f"{next(iter(bad))} must"):
        train_toy_models(**{"features": 5, "hidden": 2, "probability": 0.1, **bad})


@pytest.mark.parametrize(
    "bad",
    [
        {"W": np.ones((16, 2, 5))},
        {"W": [[1, 2], [3]]},
        {"W": "W"},
        {"W": [[np.inf]]},
        {"W": np.zeros((2, 5))},
        {"W": np.ones((2, 401))},
        {"probability": 2},
        {"latents": 0},
        {"penalty": -1},
        {"top_k": 6},
        {"seeds": range(10**6)},
    ],
)
def test_a_bad_autoencoder_setting_is_named(bad):
    with pytest.raises(SettingsError, match=f"^{next(iter(bad))} (must|can)"):
        train_autoencoders(**{"W": np.eye(2), "probability": 0.1, "latents": 5, **bad})


def test_long_work_reports_rising_progress():
    for steps in [
        take_census(ToySetup(Data(5, 0.1), 2), range(30)),
        phases.train_grid([0.1, 1], [1]),
        autoencoder_training.train(AutoencoderSetup(Data(2, 0.1), 2), np.eye(2), [0]),
    ]:
        progress = list(steps)
        assert progress == sorted(progress) and progress[0] == 0 and 0.85 < progress[-1] <= 1
