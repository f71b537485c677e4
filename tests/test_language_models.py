"""Every point of the pass, its gradients, writing and patching, against `transformers` and torch."""

import os
import subprocess
import sys
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import NO_HEAVY_LIBRARIES
from language_models import DISTIL, DRINK, GPT2, NAME, PYTHIA, SMOL, real, tiny_folder

import relulab
from relulab.nets import generating, parts, patching
from relulab.nets.transformer import AXES

LLAMA3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
FAMILIES = {
    "gpt2": {"scale_attn_by_inverse_layer_idx": True, "tie_word_embeddings": False},
    "neox": {},
    "llama": {"tie_word_embeddings": True},
}
VARIANTS = {
    "gpt2 unscaled": {"scale_attn_weights": False, "n_inner": 40, "activation_function": "silu"},
    "neox in sequence": {"use_parallel_residual": False, "attention_bias": False, "tie_word_embeddings": True},
    "neox in 16 bits and shards": {"dtype": "bfloat16", "hidden_act": "relu"},
    "neox turning an odd number": {"rotary_pct": 0.625},
    "llama with biases": {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "num_key_value_heads": 1},
    "llama 3": {"rope_parameters": LLAMA3 | {"original_max_position_embeddings": 64}},
    "llama stretched": {"rope_parameters": {"rope_type": "linear", "rope_theta": 100.0, "factor": 2.0}},
    "mistral": {"sliding_window": 40},
    "qwen2": {"dtype": "float16"},
}
REAL = [PYTHIA, *(pytest.param(name, marks=pytest.mark.slow) for name in (DISTIL, SMOL))]
TEXT = "  naïve 🙂 <b>\n\n\tMr and Mrs  Durs"
PAIRS = [
    (DRINK.format("John"), DRINK.format("Mary"), " Mary", " John"),
    ("The keys near the table", "The key near the table", " are", " is"),
]
# The modules of `transformers` whose input is at one of our points.
INPUT_OF = {"heads": ("attn.c_proj", "attention.dense", "o_proj"), "neurons": ("mlp.c_proj", "4h_to_h", "down_proj")}


class Both(NamedTuple):
    ours: Any
    theirs: Any
    tokenizer: Any
    tolerance: float

    def ids(self, text):
        import torch

        return torch.tensor([[self.tokenizer.bos_token_id, *self.tokenizer(text, add_special_tokens=False).input_ids]])

    def module(self, point, layer):
        named = list(self.theirs.named_modules())
        if point == "residual":
            found = [each for name, each in named if name.rpartition(".")[2].isdigit()]
            return [*found, next(each for name, each in named[::-1] if name.endswith(("ln_f", "norm")))][layer]
        return [each for name, each in named if name.endswith(INPUT_OF[point])][layer]

    @contextmanager
    def changing(self, point, layer, change):
        """`change` gets the value in our shape."""

        def hook(_, inputs):
            value = inputs[0][0].clone()
            if point == "heads":
                value = change(value.unflatten(-1, (self.ours.heads, -1)).transpose(0, 1)).transpose(0, 1).flatten(-2)
            return ((value if point == "heads" else change(value))[None], *inputs[1:])

        with self.module(point, layer).register_forward_pre_hook(hook):
            yield

    def value(self, text, point, layer):
        found = []
        with self.changing(point, layer, lambda value: found.append(value) or value):
            self.theirs(self.ids(text), logits_to_keep=1)
        return found[0]

    def lead(self, text, right, wrong):
        scores = self.theirs(self.ids(text), logits_to_keep=1).logits[0, -1]
        return scores[self.ids(right)[0, 1]] - scores[self.ids(wrong)[0, 1]]

    def agree(self, ours, theirs):
        assert ours.shape == theirs.shape and ours.dtype == np.float32
        np.testing.assert_allclose(ours, theirs, atol=self.tolerance * max(1, np.abs(np.asarray(theirs)).max()))


def opened(name, tmp_path_factory):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tiny = FAMILIES | VARIANTS
    source = str(tiny_folder(tmp_path_factory.mktemp("tiny"), name, **tiny[name])) if name in tiny else name
    ours = real(source)
    pinned = {} if name in tiny else {"revision": ours.revision}
    theirs = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32, attn_implementation="eager", **pinned)
    tokenizer = opened.tokenizers.get(key := DISTIL if name in tiny else name)
    tokenizer = opened.tokenizers[key] = tokenizer or AutoTokenizer.from_pretrained(key, **pinned)
    # Pythia-14M's attention scores are in the tens of thousands, so rounding in 32 bits shows in its numbers.
    return Both(ours, theirs.eval().requires_grad_(False), tokenizer, 4e-3 if name == PYTHIA else 5e-5)


opened.tokenizers = {}


@pytest.fixture(scope="module", params=[*FAMILIES, *REAL])
def both(request, tmp_path_factory):
    return opened(request.param, tmp_path_factory)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return relulab.load_language_model(tiny_folder(tmp_path_factory.mktemp("tiny"), "llama"))


@pytest.mark.parametrize("name", VARIANTS)
def test_each_setting_is_followed(name, tmp_path_factory):
    both = opened(name, tmp_path_factory)
    both.agree(both.ours.trace(TEXT).logits, both.theirs(both.ids(TEXT)).logits[0])
    assert name != "mistral" or both.ours.most_tokens == 40


def test_every_point_agrees(both):
    seen, ids = both.ours.trace(TEXT), both.ids(TEXT)
    output = both.theirs(ids, output_attentions=True, use_cache=True)
    assert seen.ids.tolist() == ids[0].tolist() and both.ours.decode(both.ours.encode(TEXT)) == TEXT
    both.agree(seen.logits, output.logits[0])
    both.agree(seen.attention, np.concatenate(output.attentions))
    for point in ("keys", "values"):
        both.agree(
            getattr(seen, point), np.concatenate([getattr(each, point) for each in output.past_key_values.layers])
        )
    for point, layer in (
        ("residual", 0),
        ("residual", 1),
        ("residual", both.ours.layers),
        ("heads", 1),
        ("neurons", 1),
    ):
        both.agree(getattr(seen, point)[layer], both.value(TEXT, point, layer))
    keys = seen.keys[1].repeat(seen.queries.shape[1] // seen.keys.shape[1], axis=0)
    both.agree(parts.attend(seen.queries[1], keys, keys).pattern, output.attentions[1][0])


@pytest.mark.parametrize("point", ["residual", "heads", "neurons"])
def test_a_change_and_a_gradient_agree(both, point):
    import torch

    with both.changing(point, 1, lambda value: value / 2):
        expected = both.theirs(both.ids(NAME)).logits[0]
    both.agree(both.ours.trace(NAME, change={(point, 1): lambda value: value / 2}).logits, expected)
    half = getattr(both.ours.trace(NAME), point)[1] / 2
    both.agree(both.ours.trace(NAME, change={(point, 1): half}).logits, expected)
    nudge = torch.zeros(half.shape, requires_grad=True)
    with both.changing(point, 1, lambda value: value + nudge):
        both.lead(NAME, " the", " a").backward()
    both.agree(both.ours.gradient(NAME, point, 1, right=" the", wrong=" a"), nudge.grad)


def test_zeroed_heads_agree(both):
    import torch

    with both.changing("heads", 1, lambda moved: moved.index_fill(0, torch.tensor([0, 3]), 0)):
        both.agree(both.ours.trace(TEXT, zero_heads=[(1, 0), (1, 3)]).logits, both.theirs(both.ids(TEXT)).logits[0])


@pytest.mark.parametrize(("point", "layer"), [*((point, 0) for point in AXES), ("residual", 2)])
def test_each_points_gradient_predicts_a_small_change(tiny, point, layer):
    slopes = tiny.gradient(NAME, point, layer, " the", " a")
    step, answers = 0.01 * slopes / np.linalg.norm(slopes), tiny.encode(" the a")
    up, down = (
        np.subtract(*tiny.trace(NAME, change={(point, layer): lambda value, by=by: value + by}).logits[-1, answers])
        for by in (step, -step)
    )
    assert (up - down) / 2 == pytest.approx(np.vdot(slopes, step), rel=0.02)
    assert up - down > 1e-4


@pytest.mark.parametrize("point", AXES)
@settings(max_examples=4, deadline=None)
@given(texts=st.lists(st.text("ab ,1", max_size=30), max_size=6))
def test_texts_in_batches_give_what_each_gives_alone(tiny, point, texts):
    found = tiny.activations(iter(texts), point, 1)
    for text, values in zip(texts, found, strict=True):
        np.testing.assert_allclose(values, getattr(tiny.trace(text), point)[1], atol=1e-4, strict=True)
        assert values.base is None


def test_greedy_writing_agrees(both):
    ids = both.ids("Once upon a")
    expected = both.theirs.generate(ids, max_new_tokens=6, do_sample=False)[0, ids.shape[1] :]
    assert both.ours.generate("Once upon a", tokens=6) == both.tokenizer.decode(expected)


def at_place_1(value):
    value[..., 1, :] = 3
    return value


def at_the_last_place(value):
    value[..., -1, :] *= -2
    return value


@pytest.mark.parametrize("point", AXES)
@pytest.mark.parametrize("change", [lambda value: 1 - value, at_place_1, at_the_last_place])
def test_writing_with_a_change_is_tracing_again_and_again(tiny, point, change):
    model, ids = tiny._model, [50256, *tiny.encode("Once upon a")]
    for _ in range(4):
        at = relulab.nets.transformer.changing(point, 0, lambda value: change(value[0].copy())[None])
        ids.append(int(relulab.nets.results.Seen.of(model, ids, at).logits[-1].argmax()))
    assert tiny.generate("Once upon a", 4, change={(point, 0): change}) == tiny.decode(ids[4:])


def test_an_array_changes_the_prompts_places_while_the_model_writes(tiny):
    donor = tiny.trace("Twice in a").residual[1][:4]

    def by_hand(stream):
        return np.concatenate([donor, stream[4:]])

    written = [tiny.generate("Once upon a", 5, change={("residual", 1): each}) for each in (donor, by_hand)]
    assert written[0] == written[1] != tiny.generate("Once upon a", 5)


def test_many_prompts_write_what_each_writes_alone_and_stop_at_the_end_token(tiny):
    from dataclasses import replace

    from relulab.kit.tasks import finish

    prompts = [[50256, *tiny.encode(text)] for text in ("", "a b c d e f", "Once upon")]
    alone = [finish(generating.generate(tiny._model, [prompt], 5))[0] for prompt in prompts]
    assert finish(generating.generate(tiny._model, prompts, 5)) == alone
    end = alone[1][2]
    cut = [each[: each.index(end)] if end in each else each for each in alone]
    assert finish(generating.generate(replace(tiny._model, ends=(end,)), prompts, 5)) == cut != alone


def test_sampling_follows_the_probabilities_and_its_seed(tiny):
    scores = np.full(700, -100, np.float32)
    scores[[3, 255, 256, 699]] = 2 * np.log([0.1, 0.2, 0.3, 0.4])
    tokens, counts = np.unique(generating.sampler(2, 0)(np.tile(scores, (4000, 1))), return_counts=True)
    assert tokens.tolist() == [3, 255, 256, 699] and counts / 4000 == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.025)
    one, again, other = (tiny.generate("a", 4, temperature=1, seed=seed) for seed in (1, 1, 2))
    assert one == again != other


@pytest.mark.parametrize("point", ["residual", "heads", "neurons"])
def test_patching_agrees_with_hooks(both, point, monkeypatch):
    monkeypatch.setattr(patching, "check_gap", lambda *_: None)  # a random model's gap may be small
    effects = relulab.patch(both.ours, PAIRS, point)
    gap = sum(both.lead(clean, *rest) - both.lead(corrupted, *rest) for clean, corrupted, *rest in PAIRS)
    for layer in {0, both.ours.layers // 2, both.ours.layers - 1}:
        for index in {int(np.abs(effects[layer]).argmax()) - effects.shape[1], -1}:
            moved = 0
            for clean, corrupted, *answers in PAIRS:
                donor = both.value(clean, point, layer)

                def patched(value, donor=donor, index=index):
                    if -index <= len(value):
                        value[index] = donor[index]
                    return value

                with both.changing(point, layer, patched):
                    moved += both.lead(corrupted, *answers)
                moved -= both.lead(corrupted, *answers)
            assert effects[layer, index] == pytest.approx((moved / gap).item(), abs=3e-3)


@pytest.mark.parametrize("point", ["residual", "heads", "neurons"])
@pytest.mark.parametrize("rows", [7, 2400])
def test_the_quick_patcher_gives_the_plain_passes_whole_map(tiny, point, rows, monkeypatch):
    for name in ("_ROWS_AT_A_TIME", "_ROWS_BY_PLACE"):
        monkeypatch.setattr(patching, name, rows)
    monkeypatch.setattr(patching, "check_gap", lambda *_: None)
    clean, corrupted, *answers = PAIRS[1]

    def lead(text, **options):
        return np.subtract(*tiny.trace(text, **options).logits[-1, tiny.encode("".join(answers))])

    donor, low, high = getattr(tiny.trace(clean), point), lead(corrupted), lead(clean)
    for (layer, index), effect in np.ndenumerate(relulab.patch(tiny, PAIRS[1:], point)):

        def patched(value, layer=layer, index=index):
            value[index] = donor[layer, index]
            return value

        expected = (lead(corrupted, change={(point, layer): patched}) - low) / (high - low)
        assert effect == pytest.approx(expected, abs=1e-3)


def test_the_lens_is_the_final_norm_and_unembedding_of_each_stream(both):
    lens, layer = both.ours.logit_lens(NAME), both.ours.layers // 2
    final_norm = both.module("residual", both.ours.layers)
    expected = both.theirs.get_output_embeddings()(final_norm(both.value(NAME, "residual", layer)))
    both.agree(lens.logits(layer), expected)
    both.agree(lens.probabilities[layer], expected.softmax(-1).max(-1).values)
    for said, row in zip(lens.predictions[layer], expected, strict=True):
        assert said in map(both.ours._model.token, np.flatnonzero(row >= row.max() - 1e-4))  # two can tie


def test_the_weights_explain_what_a_head_and_an_mlp_do(tiny):
    seen, block, head = tiny.trace(NAME), tiny._model.transformer.blocks[1], tiny.head_weights(1, 2)
    inputs = block.norm(seen.residual[1])
    written = seen.attention[1, 2] @ inputs @ head.OV.T
    np.testing.assert_allclose(written, seen.heads[1, 2] @ head.output.T, atol=1e-4)
    # A place's query and its own key are turned alike, so there the rotation drops out.
    own_scores = np.einsum("pi,ij,pj->p", inputs, head.QK, inputs)
    np.testing.assert_allclose(own_scores, (seen.queries[1, 2] * seen.keys[1, 1]).sum(-1), atol=1e-3)
    added = sum(seen.heads[1, at] @ tiny.head_weights(1, at).output.T for at in range(4))
    added += seen.neurons[1] @ tiny.mlp_weights(1).write.T
    np.testing.assert_allclose(seen.residual[1] + added, seen.residual[2], atol=1e-4)
    with pytest.raises(ValueError, match="read-only"):
        head.query[0] = 0


@given(text=st.text(max_size=12))
@settings(max_examples=15, deadline=None)
def test_any_tokens_are_legible_and_stay_text(tiny, text):
    seen = tiny.trace(text + "<img>")
    assert all(token.isprintable() and token and " " not in token for token in seen.tokens)
    assert "&lt;" in seen._repr_html_() and "<img" not in seen._repr_html_()


def test_results_display():
    model = real(PYTHIA)
    maps = [relulab.patch(model, [("<a> keys", "<a> key", " are", " is")], point) for point in ("residual", "heads")]
    shown = [each._repr_html_() for each in (model.logit_lens("<a>"), *maps, model, model.head_weights(0, 0))]
    assert all("<table" in each or "<svg" in each for each in shown) and all("&lt;" in each for each in shown[:2])
    assert type(maps[0] * 2) is np.ndarray and "(512, 128)" in model.mlp_weights(0)._repr_html_()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.trace("a " * 3000), "limit here is 2,048"),
        (lambda model: model.trace("a" * 10**7), "10,000,000 characters"),
        (lambda model: model.trace("a", [(9, 0)]), "no head 9.0"),
        (lambda model: model.trace("a", [(-1, 0)]), "no head -1.0"),
        (lambda model: model.trace("a", (1, 1)), "pairs"),
        (lambda model: model.trace(["a"]), "one text"),
        (lambda model: model.trace("a", change={("mlp", 0): 0}), "'residual', 'queries', .* 'neurons'"),
        (lambda model: model.trace("a", change={("neurons", 2): 0}), "no layer 2. .* 0 to 1"),
        (lambda model: model.trace("a", change={"neurons": 0}), "not a point and a layer"),
        (lambda model: model.trace("a", change=abs), "dictionary"),
        (
            lambda model: model.trace("a", change={("neurons", 0): np.ones(48)}),
            r"\(2, 48\): \(place, neuron\).*\(48,\)",
        ),
        (lambda model: model.trace("a", change={("heads", 0): lambda moved: moved[None]}), r"\(4, 2, 8\)"),
        (lambda model: model.trace("a", change={("keys", 0): lambda keys: None}), "return its array"),
        (lambda model: model.trace("a", change={("keys", 0): np.nan}), "NaN"),
        (lambda model: model.activations("a b", "neurons", 0), "list of texts"),
        (lambda model: model.activations(["a", None], "neurons", 0), "Text 2: Pass one text"),
        (lambda model: model.activations(["a"], "residual", 3), "0 to 2, where 2 is"),
        (lambda model: model.generate("a", 2047), "limit of 2,048"),
        (lambda model: model.generate("a", temperature=-1), "temperature must"),
        (lambda model: model.decode([50257]), "0 to 50,256"),
        (lambda model: model.decode("a"), "whole number"),
        (lambda model: model.head_weights(0, 4), "no head 0.4"),
        (lambda model: relulab.patch(model, PAIRS, "keys"), "'residual', 'heads' and 'neurons'"),
        (lambda model: relulab.patch(model, PAIRS[0]), "list of pairs"),
        (lambda model: relulab.patch(model, []), "no pairs"),
        (lambda model: relulab.patch(PAIRS, model), "load_language_model"),
    ],
)
def test_a_mistake_names_its_cause(tiny, call, cause):
    with pytest.raises((relulab.RelulabError, TypeError), match=cause):
        call(tiny)


def test_a_text_that_would_not_fit_in_memory_is_refused(tiny, monkeypatch):
    import psutil

    assert len(tiny.activations(["a " * 1500], "residual", 1)[0]) == 1502
    monkeypatch.setattr(psutil, "virtual_memory", lambda real=psutil.virtual_memory(): real._replace(available=10**8))  # noqa: B008
    with pytest.raises(relulab.RelulabError, match=r"1,502 tokens needs about .* 0\.1 GB are free"):
        tiny.trace("a " * 1500)


MET = "Ann met Bob. Ann met", "Ann met Tom. Ann met"
SPACED = tuple(text + " " for text in MET)


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([("a b", "a", " a", " b")], r"has 3: .*\[a\] \[␣b\]"),
        ([("a", "b", " Dursley", " b")], r"3 tokens: \[␣D\] \[urs\] \[ley\]"),
        ([("a", "a", " a", " b")], "texts are the same"),
        ([("a", "b", " a", " a")], "same token"),
        ([(*SPACED, " Bob", " Tom")], r"ends in a space.*\[␣met\] \[␣\].*Delete it"),
        ([(*SPACED, "Bob", "Tom")], 'ends in a space.*as " Bob"'),
        ([(*(text + "\n" for text in MET), " Bob", " Tom")], "ends in a line break"),
        ([(*MET, "Bob", " Tom")], r'right answer \[Bob\] has no space.*\[␣Bob\].*" Bob"'),
        ([(*MET, " Bob", "Tom")], r"wrong answer \[Tom\] has no space"),
        ([PAIRS[1], ("The keys", "The key", "are", "is")], 'Pair 2 of 2: .*" are"'),
        ([("On Monday the keys near the table", "On Tuesday the keys near the table", " are", " is")], "hardly tells"),
        ([(*MET, " Bob", " Tom"), (*MET, " Tom", " Bob")], "hardly tells"),
    ],
)
def test_a_pair_that_means_nothing_is_refused(pairs, cause):
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.patch(real(PYTHIA), pairs, "heads")


@pytest.mark.parametrize(
    "pair",
    [
        (NAME, NAME.replace("ley", "man"), "ley", "man"),
        ("We saw it (the key", "We saw it [the key", ")", "]"),
        ("Ann\nBob\nAnn\n", "Ann\nTom\nAnn\n", "Bob", "Tom"),
    ],
)
def test_an_answer_without_a_space_is_taken_where_it_belongs(pair):
    assert relulab.patch_heads(real(PYTHIA), *pair).max() > 0.1


@pytest.mark.slow
def test_gpt2_finds_the_indirect_object():
    effects = relulab.patch_heads(real(GPT2), *PAIRS[0])
    assert effects[[10, 8, 9, 8], [7, 10, 9, 6]] == pytest.approx([-0.46, 0.25, 0.24, 0.22], abs=0.006)
    for pair in ((*(text + " " for text in PAIRS[0][:2]), " Mary", " John"), (*PAIRS[0][:2], "Mary", "John")):
        with pytest.raises(relulab.RelulabError, match='as " Mary"'):
            relulab.patch_heads(real(GPT2), *pair)


def test_it_needs_no_torch():
    real(PYTHIA)
    code = "import relulab; m = relulab.load_language_model(); print(m.gradient(m.generate('a', 2), 'neurons', 2, '.', ',').ndim)"  # noqa: E501
    environment = os.environ | NO_HEAVY_LIBRARIES
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr


def test_the_browsers_table_gives_torchs_gelu_and_its_slope():
    import torch

    x = np.concatenate([np.linspace(-9, 9, 100_001), [-1e4, 1e4]]).astype(np.float32)
    exact = torch.tensor(x, dtype=torch.float64, requires_grad=True)
    (values := torch.nn.functional.gelu(exact)).sum().backward()
    for function, expected in zip(parts.gelu, (values.detach(), exact.grad), strict=True):
        np.testing.assert_allclose(parts.by_table(function)(x), expected.numpy(), rtol=5e-7, atol=2e-6)
