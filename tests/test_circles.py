from collections import Counter
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import datasets

from relulab.circles import network
from relulab.circles.boundary import boundary
from relulab.circles.experiment import Setup, train
from relulab.circles.geometry import gaps, is_enclosed, pair_angles
from relulab.circles.points import make_circles, make_moons
from relulab.circles.study import study_steps
from relulab.kit.tasks import finish

REFERENCE = train(Setup())


def test_the_reference_experiment():
    assert (REFERENCE.losses[0], REFERENCE.losses[10]) == approx((0.6444, 0.3802), abs=5e-5)
    assert REFERENCE.accuracies[10:] == [0.998, 1.0]
    assert list(pair_angles(REFERENCE.weights[-1].w1).values()) == approx([118.31, 126.05, 115.64], abs=5e-3)
    assert sorted(gaps(REFERENCE.weights[-1].w1)) == approx([115.64, 118.31, 126.05], abs=5e-3)


def test_a_long_run_stays_finite_and_ends_near_the_even_triangle():
    history = train(Setup(updates=500))
    assert np.isfinite(history.losses).all() and history.accuracies[-1] == 1
    # At this rate the run is chaotic: a change in the start's last bit moves these angles by up to 5°.
    assert list(pair_angles(history.weights[-1].w1).values()) == approx([118.6, 121.0, 120.3], abs=5)


@given(st.integers(0, 10_000), st.integers(1, 16))
def test_gradients_match_autograd_and_finite_differences(seed, width):
    generator = np.random.RandomState(seed)
    weights = network.initial_weights(generator, width)._replace(b1=generator.randn(width))
    points, labels = (values[:20] for values in REFERENCE.points)
    ours = network.backward(weights, points, labels, network.forward(weights, points)).weights

    w1, b1, w2, b2 = leaves = [torch.tensor(layer, requires_grad=True) for layer in weights]
    logits = torch.relu(torch.tensor(points) @ w1 + b1) @ w2 + b2
    torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels), reduction="sum").backward()
    for found, leaf in zip(ours, leaves, strict=True):
        np.testing.assert_allclose(found, leaf.grad, atol=1e-10)

    direction = [generator.standard_normal(layer.shape) for layer in weights]

    def loss(distance):
        moved = network.Weights(*(layer + distance * way for layer, way in zip(weights, direction, strict=True)))
        return len(labels) * network.mean_loss(network.forward(moved, points).logits, labels)

    slope = sum((gradient * way).sum() for gradient, way in zip(ours, direction, strict=True))
    assert (loss(1e-7) - loss(-1e-7)) / 2e-7 == approx(slope, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "seeds", "successes", "by_positive_weights"),
    [
        ({"rate": 0.005, "updates": 11}, 500, 39, {}),
        ({}, 200, 139, {0: 139}),
        ({"hidden_biases": True}, 200, 149, {1: 31}),
    ],
)
def test_the_reference_study(changes, seeds, successes, by_positive_weights):
    study = finish(study_steps(Setup(**{"rate": 0.001, "updates": 1000} | changes), REFERENCE.points, range(seeds)))
    assert study.tally["success"] == approx(successes, abs=0.02 * seeds)
    signs = Counter((study.weights.w2[study.succeeded] > 0).sum(axis=1).tolist())
    assert {count: signs[count] for count in by_positive_weights} == approx(by_positive_weights, abs=0.02 * seeds)
    assert study.accuracies.max() == approx(1, abs=0.01)


@pytest.mark.parametrize(
    "changes", [{}, {"hidden_biases": True, "width": 5, "shape": "moons"}, {"width": 1, "shape": "XOR"}]
)
def test_the_study_agrees_with_training_one_start(changes):
    history = train(Setup(rate=0.001, start=2, **changes))
    study = finish(study_steps(history.setup, history.points, range(4)))
    for together, alone in zip(study.weights, history.weights[-1], strict=True):
        np.testing.assert_allclose(together[2], alone, atol=1e-4)


def test_removing_any_neuron_opens_the_boundary():
    weights = REFERENCE.weights[-1]
    assert is_enclosed(weights) and not any(is_enclosed(network.without(weights, [neuron])) for neuron in range(3))


@pytest.mark.parametrize(("count", "noise", "seed"), [(1000, 0.05, 231), (1000, 0, 0), (7, 0.5, 2**32 - 1)])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(make_circles, partial(datasets.make_circles, factor=0.5)), (make_moons, datasets.make_moons)]
)
def test_the_points_are_scikit_learns(ours, theirs, count, noise, seed):
    our_generator, their_generator = np.random.RandomState(seed), np.random.RandomState(seed)
    expected = theirs(count, noise=noise, random_state=their_generator)
    np.testing.assert_equal(tuple(ours(count, noise, our_generator)), expected)
    np.testing.assert_equal(our_generator.get_state(), their_generator.get_state())


@given(st.integers(0, 10_000), st.integers(1, 16), st.booleans())
def test_the_boundary_is_where_the_score_is_zero_and_nowhere_missing(seed, width, hidden_biases):
    generator = np.random.RandomState(seed)
    weights = network.initial_weights(generator, width)._replace(b1=hidden_biases * generator.randn(width))
    pieces = boundary(weights, 2)  # (piece, end, coordinate)
    for places in (pieces[:, 0], pieces[:, 1], pieces.mean(axis=1)):
        np.testing.assert_allclose(network.forward(weights, places).logits, 0, atol=1e-9)
    for height in generator.uniform(-2, 2, 5):  # walking across, the class changes once for each piece in the way
        walk = np.column_stack([np.linspace(-2, 2, 20_000), np.full(20_000, height)])
        changes = np.diff(network.forward(weights, walk).logits > 0).sum()
        assert changes == np.diff(pieces[..., 1] > height).sum()


def test_weights_that_blew_up_leave_no_false_boundary():
    weights = train(Setup(rate=1, width=1)).weights[-1]
    assert weights.w2 > 0 and weights.b2 > 0 and not len(boundary(weights, 2))


@pytest.mark.parametrize("rate", [0.0001, 0.005, 0.02])
def test_a_start_overshoots_only_if_its_loss_rose(rate):
    study = finish(study_steps(Setup(rate=rate), REFERENCE.points, range(60)))
    overshooting = [start for start in study.starts if study.outcomes[start] == "overshoots"]
    assert all(np.diff(train(Setup(rate=rate, start=start)).losses).max() > 0 for start in overshooting)
    if rate != 0.005:
        assert bool(overshooting) == (rate > 0.005)
