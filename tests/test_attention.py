"""The induction circuit in Pythia, and the toy against finite differences and its known figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from language_models import NAME, PYTHIA, real, tiny_folder

import relulab
from relulab.attention import circuit, toy, toy_checks
from relulab.attention.models import real_model, toy_model
from relulab.attention.shares import shares_of
from relulab.nets.parts import attend, attend_without_mask
from relulab.nets.transformer import Head, forward, logits


@pytest.mark.parametrize("kind", ["gpt2", "neox", "llama"])
def test_the_shares_add_up_to_the_logit(kind, tmp_path):
    model = relulab.load_language_model(tiny_folder(tmp_path, kind))._model
    layers = forward(model.transformer, ids := model.ids(NAME))
    for place, token in ((-1, 300), (3, 5)):
        logit = logits(model.transformer, layers[-1].stream[0, place])[token]
        assert shares_of(model.transformer, ids, layers, place, token).total == pytest.approx(logit, abs=1e-3)


def test_pythia_has_the_circuit_and_forgets_the_name_without_it():
    model = real(PYTHIA)
    found = circuit.find_circuit(real_model(model._model))
    assert (found.previous.heads, found.induction.heads, found.verdict) == (((2, 2),), ((3, 1), (3, 3)), "confirmed")
    assert found.before.scores.previous[2, 2] == pytest.approx(0.91, abs=0.02)
    ley = model._model.one_token("ley", "answer")
    for heads, expected in (((), 0.981), (found.previous.heads, 0.0265)):
        chances = np.exp(model.trace(NAME, heads).logits[-1].astype(float))
        assert chances[ley] / chances.sum() == pytest.approx(expected, abs=0.001)


def test_the_toys_gradients_match_finite_differences():
    draw = np.random.RandomState(0)
    weights = [0.3 * draw.randn(rows, toy.STREAM) for rows in (16, 16, 16, *[toy.STREAM] * 8)]
    batch, nudges = toy.draw_repeats(draw, 4, toy.PERIODS), [draw.randn(*each.shape) for each in weights]
    _, slopes, _ = toy.loss_and_slopes(weights, batch, attend)
    up, down = (
        toy.loss_and_slopes([each + size * nudge for each, nudge in zip(weights, nudges, strict=True)], batch, attend)[
            0
        ]
        for size in (1e-6, -1e-6)
    )
    assert sum(map(np.vdot, slopes, nudges)) == pytest.approx((up - down) / 2e-6, rel=1e-4)


@given(seed=st.integers(0, 999), period=st.integers(3, 9))
def test_a_predictable_places_answer_follows_its_earlier_occurrences(seed, period):
    repeats = toy.draw_repeats(np.random.RandomState(seed), 1, [period])
    (tokens,) = repeats.tokens.tolist()
    for place, token in enumerate(tokens[:-1]):
        answers = [at + 1 for at in range(place) if tokens[at] == token]
        assert np.flatnonzero(repeats.answers[0, place]).tolist() == answers
        assert all(tokens[at] == tokens[place + 1] for at in answers)


def test_the_toy_grows_the_circuit():
    history = toy.train(toy.Setup())
    model = history.moments[-1].model
    report = toy_checks.report(model, toy.PERIODS)
    assert 70 <= history.solved_at <= 130 and min(report.trained, report.other) > 0.98
    assert report.scores.previous[0].max() > 0.5 and report.scores.induction[1].max() > 0.9
    assert toy_checks.accuracy(model, toy.PERIODS, (Head(0, 0), Head(0, 1))) < 0.4
    assert circuit.find_circuit(toy_model(model)).verdict == "confirmed"


@pytest.mark.parametrize(
    ("setup", "outcome"),
    [
        (toy.Setup(layers=1), "unsolved"),
        (toy.Setup(period=8), "shortcut"),
        (toy.Setup(head_function=attend_without_mask), "peeks"),
    ],
)
def test_the_toy_can_be_made_to_fail(setup, outcome):
    model = toy.train(setup).moments[-1].model
    assert toy_checks.report(model, setup.periods).outcome == outcome
    assert circuit.find_circuit(toy_model(model)) is None
