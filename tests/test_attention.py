"""The transformer against `transformers`, and the toy against finite differences and its known figures."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labs import NO_HEAVY_LIBRARIES
from language_models import DISTIL, DRINK, NAME, PYTHIA, real, tiny_folder

import relulab
from relulab.attention import circuit, toy, toy_checks
from relulab.attention.models import real_model, toy_model
from relulab.attention.shares import shares_of
from relulab.nets import fetching, patching
from relulab.nets.parts import attend, attend_without_mask
from relulab.nets.transformer import Head, forward, logits

TINY = {
    "neox": {},
    "neox in sequence": {"use_parallel_residual": False, "attention_bias": False, "tie_word_embeddings": True},
    "neox in 16 bits and shards": {"dtype": "bfloat16", "hidden_act": "relu"},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True, "tie_word_embeddings": False},
}


@pytest.fixture(scope="module", params=[PYTHIA, DISTIL, *TINY])
def both(request, tmp_path_factory):
    """Our model, and transformers' with its tokenizer."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = request.param
    if name in TINY:
        name = str(tiny_folder(tmp_path_factory.mktemp("tiny"), name, **TINY[name]))
    ours, pinned = real(name), {"revision": fetching.PYTHIA_REVISION} if name == PYTHIA else {}
    theirs = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation="eager", **pinned)
    return ours, theirs.eval().requires_grad_(False), AutoTokenizer.from_pretrained(name, **pinned)


def their_pass(both, text, changes=()):
    """The output, and what each layer's heads moved. `changes` maps (layer, head) to what it moves instead."""
    import torch

    ours, model, tokenizer = both
    writes = [module for name, module in model.named_modules() if name.endswith(("attn.c_proj", "attention.dense"))]
    moved = []

    def swap(module, inputs):
        moved.append(inputs[0].clone().unflatten(-1, (ours.heads, -1)))
        for (layer, head), values in dict(changes).items():
            if writes[layer] is module:
                moved[-1][:, :, head] = values
        return (moved[-1].flatten(-2),)

    hooks = [module.register_forward_pre_hook(swap) for module in writes]
    ids = [model.config.bos_token_id, *tokenizer(text, add_special_tokens=False).input_ids]
    output = model(torch.tensor([ids]), output_attentions=True)
    for hook in hooks:
        hook.remove()
    return ids, output, moved


@pytest.mark.parametrize("zeroed", [[], [(0, 1), (1, 0), (1, 3)]])
def test_tokens_logits_and_attention_agree(both, zeroed):
    text = "  naïve 🙂 <b>\n\n\tMr and Mrs  Durs"
    seen = both[0].trace(text, zero_heads=zeroed)
    ids, output, _ = their_pass(both, text, dict.fromkeys(zeroed, 0.0))
    assert seen.ids.tolist() == ids
    np.testing.assert_allclose(seen.logits, output.logits[0], atol=5e-3)
    np.testing.assert_allclose(seen.attention, np.concatenate(output.attentions), atol=2e-3)


def test_patching_agrees_with_hooks(both, monkeypatch):
    ours, _, tokenizer = both
    clean, corrupted = DRINK.format("John"), DRINK.format("Mary")
    effects = relulab.patch_heads(ours, clean, corrupted, right=" Mary", wrong=" John")
    right, wrong = tokenizer(" Mary John", add_special_tokens=False).input_ids

    def lead(output):
        return (output.logits[0, -1, right] - output.logits[0, -1, wrong]).item()

    (_, high, moved), (_, low, _) = their_pass(both, clean), their_pass(both, corrupted)
    for layer in range(ours.layers):
        head = int(np.abs(effects[layer]).argmax())
        _, patched, _ = their_pass(both, corrupted, {(layer, head): moved[layer][:, :, head]})
        assert effects[layer, head] == pytest.approx((lead(patched) - lead(low)) / (lead(high) - lead(low)), abs=3e-3)
    monkeypatch.setattr(patching, "_ROWS_AT_A_TIME", 80)
    np.testing.assert_allclose(relulab.patch_heads(ours, clean, corrupted, " Mary", " John"), effects, atol=2e-3)


def test_the_shares_add_up_to_the_logit(both):
    model = both[0]._model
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


def test_it_needs_no_torch():
    real(DISTIL)
    code = f"import relulab; print(relulab.load_language_model({DISTIL!r}).trace('a b').logits.shape)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | NO_HEAVY_LIBRARIES, capture_output=True, text=True
    )
    assert done.stdout == "(3, 50257)\n", done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_folder(tmp_path_factory.mktemp("tiny"), "neox")


@pytest.fixture(scope="module")
def tiny(folder):
    return relulab.load_language_model(folder)


@given(text=st.text(max_size=12))
def test_any_tokens_are_legible_and_stay_text(tiny, text):
    seen = tiny.trace(text + "<img>")
    assert all(token.isprintable() and token and " " not in token for token in seen.tokens)
    assert "<img" not in seen._repr_html_()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.trace("a " * 3000), "limit here is 2,048"),
        (lambda model: model.trace("a" * 10**7), "10,000,000 characters"),
        (lambda model: model.trace("a", [(9, 0)]), "no head 9.0"),
        (lambda model: model.trace("a", [(-1, 0)]), "no head -1.0"),
        (lambda model: model.trace("a", (1, 1)), "pairs"),
        (lambda model: model.trace(["a"]), "one text"),
        (lambda model: relulab.patch_heads(model, "a b", "a", " a", " b"), r"has 3: .*\[a\] \[␣b\]"),
        (lambda model: relulab.patch_heads(model, "a", "b", " Dursley", " b"), r"3 tokens: \[␣D\] \[urs\] \[ley\]"),
        (lambda model: relulab.patch_heads(model, "a", "a", " a", " b"), "texts are the same"),
        (lambda model: relulab.patch_heads(model, "a", "b", " a", " a"), "same token"),
    ],
)
def test_a_mistake_names_its_cause(tiny, call, cause):
    with pytest.raises((relulab.RelulabError, TypeError), match=cause):
        call(tiny)


@pytest.mark.parametrize(
    ("changes", "lacks", "cause"),
    [
        ({"model_type": "bert"}, "", "architecture is 'bert'"),
        ({"hidden_size": 10**6}, "", "GB of memory"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "", "'yarn' scaling"),
        ({"num_hidden_layers": 3}, "", "the array layers.2"),
        ({"num_attention_heads": 5}, "", "do not fit together"),
        ({}, "model.safetensors", "can hold code"),
        ({}, "tokenizer.json", "no tokenizer.json"),
    ],
)
def test_a_model_that_cannot_be_followed_is_refused(folder, tmp_path, changes, lacks, cause):
    for path in folder.iterdir():
        if path.name not in (lacks, "config.json"):
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_bytes()) | changes))
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.load_language_model(tmp_path)


def test_open_refuses_a_bad_model_before_it_serves(command, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    assert "'bert'" in command("open", "--attention", "--model", tmp_path).err
    assert "not the circles lab" in command("open", "--circles", "--model", tmp_path).err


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
