"""The grokking lab's maths, against torch, NumPy's Fourier transform and longhand sums."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import relulab
from relulab.grokking import by_hand, verdicts, waves
from relulab.grokking.network import Weights, batch_of, forward, gradients, held_out_accuracy, is_right
from relulab.grokking.sums import split
from relulab.grokking.training import Setup, initial_weights, train

MODULI, SEEDS = st.integers(4, 24), st.integers(0, 1000)


def torch_loss(W, V, pairs):
    a, b = torch.as_tensor(pairs).T
    return torch.nn.functional.cross_entropy(torch.relu(W.T[a] + W.T[b]) @ V.T, (a + b) % len(V))


def longhand_accuracy(W, V, pairs):
    return np.mean([(V @ np.maximum(W[:, a] + W[:, b], 0)).argmax() == (a + b) % len(V) for a, b in pairs])


@given(MODULI, st.integers(1, 9), SEEDS)
def test_the_gradients_are_autograds(modulus, hidden, seed):
    draw = np.random.RandomState(seed)
    weights, pairs = (
        Weights(draw.randn(hidden, modulus), draw.randn(modulus, hidden)),
        draw.randint(modulus, size=(30, 2)),
    )
    leaves = [torch.tensor(layer, requires_grad=True) for layer in weights]
    torch_loss(*leaves, pairs).backward()
    for ours, leaf in zip(gradients(weights, batch_of(pairs, modulus)), leaves, strict=True):
        np.testing.assert_allclose(ours, leaf.grad, atol=1e-12)


@given(MODULI, st.integers(1, 9), SEEDS)
def test_the_pass_is_torchs(modulus, hidden, seed):
    draw = np.random.RandomState(seed)
    W, V, counts = (
        draw.randint(-2, 3, (hidden, modulus)) / 2,
        draw.randn(modulus, hidden),
        split(modulus, 0.5, 0).counts,
    )
    ours, theirs = forward(W, V, counts), torch.relu(torch.tensor(W @ counts)).numpy()  # some inputs are exactly 0
    np.testing.assert_array_equal(ours.hidden, theirs)
    np.testing.assert_allclose(ours.scores, V @ theirs, atol=1e-12)


@pytest.mark.parametrize("weight_decay", [0, 1])
def test_training_is_torchs_adamw(weight_decay):
    adder = relulab.train_adder(modulus=13, hidden=16, weight_decay=weight_decay, steps=25, seed=3)
    leaves = [torch.tensor(layer, requires_grad=True) for layer in initial_weights(Setup(13, 16, seed=3))]
    optimizer = torch.optim.AdamW(leaves, lr=0.01, betas=(0.9, 0.98), weight_decay=weight_decay)
    for _ in range(25):
        optimizer.zero_grad()
        torch_loss(*leaves, adder.training).backward()
        optimizer.step()
    for ours, leaf in zip((adder.W, adder.V), leaves, strict=True):
        np.testing.assert_allclose(ours, leaf.detach(), atol=1e-4)


@given(st.integers(2, 30), st.floats(0.01, 0.99), SEEDS)
def test_every_pair_is_in_exactly_one_part(modulus, share, seed):
    adder = relulab.train_adder(modulus, 2, share, steps=0, seed=seed)
    pairs = sorted(map(tuple, [*adder.training.tolist(), *adder.held_out.tolist()]))
    assert pairs == [(a, b) for a in range(modulus) for b in range(a, modulus)]
    assert len(adder.held_out) and len(adder.training) and abs(len(adder.training) - share * len(pairs)) <= 1


def test_it_memorises_first_and_then_learns_all_but_some_doubles():
    moments, sums = train(Setup()), Setup().sums
    assert (moments[8].training, moments[8].held_out) == (1, approx(0, abs=0.01))
    memorised, learned = verdicts.grokked(moments, sums)
    assert memorised <= 80 and 300 <= learned <= 900 and moments[-1].held_out >= 0.94
    assert sums.is_double[~moments[-1].is_right].mean() >= 0.75

    spectra = waves.spectra(moments[-1].weights.W)
    assert np.median(spectra.max(axis=1)) == approx(0.9, abs=0.03) and len(set(spectra.argmax(axis=1))) == 20
    after = {how: held_out_accuracy(waves.cut(moments[-1].weights, how), sums) for how in ("keep", "remove", "control")}
    assert after["keep"] >= 0.99 and after["remove"] <= 0.03 and after["control"] >= 0.94
    assert held_out_accuracy(waves.cut(moments[8].weights, "keep"), sums) >= 0.7
    assert held_out_accuracy(waves.cut(moments[0].weights, "keep"), sums) <= 0.06  # the cut alone adds nothing


def test_the_public_adder_is_the_labs_and_its_figures_are_longhand_ones():
    adder, moment = relulab.train_adder(steps=280), train(Setup())[28]
    assert (adder.W == moment.weights.W).all() and (adder.V == moment.weights.V).all()
    assert [each.shape for each in (adder.W, adder.V, adder.training, adder.held_out)] == [
        (128, 41),
        (41, 128),
        (603, 2),
        (258, 2),
    ]
    assert 0.2 < adder.held_out_accuracy == longhand_accuracy(adder.W, adder.V, adder.held_out) < 0.8
    assert adder.training_accuracy == longhand_accuracy(adder.W, adder.V, adder.training)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"modulus": 1}, "modulus must be a whole number from 2"),
        ({"share": 70}, "share must be a number from 0.01 to 0.99"),
        ({"weight_decay": float("nan")}, "weight_decay must"),
        ({"hidden": 12.5}, "hidden must be a whole number"),
        ({"seed": "0"}, "seed must"),
        ({"modulus": 251, "hidden": 2048, "steps": 100_000}, "too long"),
    ],
)
def test_bad_settings_are_refused(arguments, words):
    with pytest.raises(relulab.RelulabError, match=words):
        relulab.train_adder(**arguments)


@given(MODULI, SEEDS)
def test_spectra_waves_and_cuts_are_numpys_fourier_transform(modulus, seed):
    draw = np.random.RandomState(seed)
    W, V = draw.randn(3, modulus), draw.randn(modulus, 3)

    def only(rows, frequencies):
        return np.fft.irfft(np.fft.rfft(rows) * np.eye(modulus // 2 + 1)[frequencies], modulus)

    shares = np.array([only(W, [k] * 3).var(axis=1) / W.var(axis=1) for k in range(1, modulus // 2 + 1)]).T
    np.testing.assert_allclose(waves.spectra(W), shares, atol=1e-12)
    main, second = (np.argsort(-shares, axis=1) + 1).T[:2]
    expected = {
        "keep": (only(W, main), only(V.T, main).T),
        "remove": (W - only(W, main), V - only(V.T, main).T),
        "control": (W - only(W, second), V - only(V.T, second).T),
    }
    for how, layers in expected.items():
        for ours, theirs in zip(waves.cut(Weights(W, V), how), layers, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-6)
    ends = waves.smooth_wave(W[0], int(main[0]))[[0, -1], 1]
    assert ends == approx(only(W, main)[0, [0, -1]] + W[0].mean())


def test_pure_waves_give_their_shifts_back_and_stand_on_a_circle():
    built = by_hand.build(41, 3, 5)
    read, _ = verdicts.shifts_of(built)
    assert np.exp(1j * read) == approx(np.exp(2j * np.pi * np.arange(15) / 5))
    assert verdicts.writes_double_the_shift(built) == 15
    assert verdicts.writes_double_the_shift(Weights(built.W, built.W.T)) == 3  # those whose shift is 0
    turned = 2 * np.pi * 3 * np.arange(41) / 41
    assert waves.clock(built.W[10:], built.W[10:], 3) == approx(np.column_stack([np.sin(turned), np.cos(turned)]))


@pytest.mark.parametrize("modulus", [15, 23, 41, 67])
def test_weights_from_the_formula_add_but_not_without_the_doubled_shift(modulus):
    sums, built = split(modulus, 0.5, 0), by_hand.build(modulus, modulus // 2, 6)
    assert is_right(built, sums).all() and longhand_accuracy(*built, sums.pairs) == 1
    assert is_right(Weights(built.W, built.W.T), sums).mean() < 0.2


def test_a_tie_is_not_right():
    # Opposite numbers cancel at every odd frequency, and the even ones cannot tell an answer from its opposite.
    sums = split(12, 0.5, 0)
    assert sums.pairs[~is_right(by_hand.build(12, 6, 8), sums)].tolist() == [[a, a + 6] for a in range(6)]
    assert not is_right(Weights(np.ones((2, 5)), np.zeros((5, 2))), split(5, 0.5, 0)).any()


@pytest.mark.slow
def test_the_figures_hold_over_seeds_and_it_needs_both_decay_and_data():
    assert min(relulab.train_adder(seed=seed).held_out_accuracy for seed in range(1, 5)) >= 0.93
    for adder in (relulab.train_adder(weight_decay=0), relulab.train_adder(share=0.3)):
        assert adder.training_accuracy == 1 and adder.held_out_accuracy < 0.1
