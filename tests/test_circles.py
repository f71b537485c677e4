from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from relulab.circles import network
from relulab.circles.experiment import Setup, train
from relulab.circles.geometry import gaps, is_enclosed, pair_angles
from relulab.circles.study import run_study
from relulab.circles.views import training as training_view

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
        ({"width": 2}, 200, 0, {}),
        ({}, 200, 139, {0: 139}),
        ({"hidden_biases": True}, 200, 149, {1: 31}),
        ({"width": 8}, 200, 200, {}),
    ],
)
def test_the_reference_study(changes, seeds, successes, by_positive_weights):
    study = run_study(Setup(**{"rate": 0.001, "updates": 1000} | changes), REFERENCE.points, range(seeds))
    assert study.tally["success"] == approx(successes, abs=0.02 * seeds)
    signs = Counter((study.weights.w2[study.succeeded] > 0).sum(axis=1).tolist())
    assert {count: signs[count] for count in by_positive_weights} == approx(by_positive_weights, abs=0.02 * seeds)
    assert study.accuracies.max() == approx(1 if successes else 0.75, abs=0.01)


@pytest.mark.parametrize(
    "changes", [{}, {"hidden_biases": True, "width": 5, "shape": "moons"}, {"width": 1, "shape": "XOR"}]
)
def test_the_study_agrees_with_training_one_start(changes):
    history = train(Setup(rate=0.001, weight_seed=2, **changes))
    study = run_study(history.setup, history.points, range(4))
    for together, alone in zip(study.weights, history.weights[-1], strict=True):
        np.testing.assert_allclose(together[2], alone, atol=1e-4)


def test_removing_any_neuron_opens_the_boundary():
    weights = REFERENCE.weights[-1]
    assert is_enclosed(weights) and not any(is_enclosed(network.without(weights, [neuron])) for neuron in range(3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [0.05, 1, 1000])
@pytest.mark.parametrize("width", [1, 16])
def test_a_rate_that_is_too_large_is_explained(rate, width):
    history = train(Setup(rate=rate, width=width, updates=60, hidden_biases=True))
    assert "too large" in training_view.rate_note(history)
    assert "nan" not in training_view.at_step(history, len(history.weights) - 1).split("base64")[-1].split(">", 1)[1]
    assert np.isfinite(run_study(history.setup, history.points, range(5)).accuracies).all()
