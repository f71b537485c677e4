"""From the settings and the named arrays of a GPT-2 or a GPT-NeoX to our own `Transformer`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from relulab.attention import parts
from relulab.attention.models import Model, Tokenizer, random_repeats
from relulab.attention.parts import Array, Linear, Mlp, Norm, Rotation
from relulab.attention.transformer import Block, Transformer, forward, logits
from relulab.errors import ModelError

Config = Mapping[str, Any]

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": parts.gelu,
    "relu": parts.relu,
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), parts.gelu_by_tanh),
}


def _activation(config: Config) -> Callable[[Array], Array]:
    is_gpt2 = config["model_type"] == "gpt2"
    name = config.get("activation_function", "gelu_new") if is_gpt2 else config.get("hidden_act", "gelu")
    if name not in _ACTIVATIONS:
        raise ModelError(f"its MLPs use {name!r}, and relulab knows only GELU and ReLU.")
    return _ACTIVATIONS[name]


def _rotation(config: Config) -> Rotation:
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if (kind := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise ModelError(f"it stretches its positions by {kind!r} scaling, which relulab does not follow.")
    share = rope.get("partial_rotary_factor", config.get("rotary_pct", 0.25))
    channels = int(config["hidden_size"] // config["num_attention_heads"] * share)
    return Rotation(channels, rope.get("rope_theta") or config.get("rotary_emb_base", 10_000))


def weight_count(config: Config) -> int:
    """Roughly, and before any weight is fetched. It also refuses what the forward pass cannot follow."""
    if (kind := config.get("model_type")) not in ("gpt2", "gpt_neox"):
        raise ModelError(f"its architecture is {kind!r}, and relulab reads only GPT-2 and GPT-NeoX models.")
    _activation(config)
    if kind == "gpt2":
        stream, layers, tables, inner = config["n_embd"], config["n_layer"], 1, config.get("n_inner")
    else:
        _rotation(config)
        stream, layers = config["hidden_size"], config["num_hidden_layers"]
        tables, inner = 2, config["intermediate_size"]
    return stream * (tables * config["vocab_size"] + layers * (4 * stream + 2 * (inner or 4 * stream)))


def _gpt2(config: Config, arrays: Mapping[str, Array]) -> Transformer:
    def linear(name: str) -> Linear:
        return Linear(arrays[f"{name}.weight"].T, arrays[f"{name}.bias"])

    def norm(name: str) -> Norm:
        return Norm(arrays[f"{name}.weight"], arrays[f"{name}.bias"], config.get("layer_norm_epsilon", 1e-5))

    def block(number: int) -> Block:
        at = f"h.{number}"
        query, key, value = map(Linear, *(np.split(each, 3) for each in linear(f"{at}.attn.c_attn")))
        # Some of these models scale their scores otherwise, which comes to the same as scaling the queries.
        factor = 1 if config.get("scale_attn_weights", True) else (config["n_embd"] / config["n_head"]) ** 0.5
        factor /= number + 1 if config.get("scale_attn_by_inverse_layer_idx") else 1
        query = query if factor == 1 else Linear(query.weights * factor, query.bias * factor)
        mlp = Mlp(norm(f"{at}.ln_2"), linear(f"{at}.mlp.c_fc"), _activation(config), linear(f"{at}.mlp.c_proj"))
        return Block(query, key, value, linear(f"{at}.attn.c_proj"), norm(f"{at}.ln_1"), mlp)

    unembedding = Linear(arrays["wte.weight" if config.get("tie_word_embeddings", True) else "lm_head.weight"])
    blocks = tuple(map(block, range(config["n_layer"])))
    return Transformer(arrays["wte.weight"], arrays["wpe.weight"], blocks, unembedding, config["n_head"], norm("ln_f"))


def _gpt_neox(config: Config, arrays: Mapping[str, Array]) -> Transformer:
    heads, stream = config["num_attention_heads"], config["hidden_size"]

    def linear(name: str) -> Linear:
        weights = arrays[f"{name}.weight"]
        return Linear(weights, arrays.get(f"{name}.bias", np.zeros(len(weights), np.float32)))

    def norm(name: str) -> Norm:
        return Norm(arrays[f"{name}.weight"], arrays[f"{name}.bias"], config.get("layer_norm_eps", 1e-5))

    def block(number: int) -> Block:
        at = f"layers.{number}"
        # Each head's query, key and value lie side by side.
        both = linear(f"{at}.attention.query_key_value")
        weights, bias = (np.reshape(each, (heads, 3, stream // heads, -1)) for each in both)
        query, key, value = (Linear(weights[:, role].reshape(stream, -1), bias[:, role].ravel()) for role in range(3))
        read, write = linear(f"{at}.mlp.dense_h_to_4h"), linear(f"{at}.mlp.dense_4h_to_h")
        mlp = Mlp(norm(f"{at}.post_attention_layernorm"), read, _activation(config), write)
        return Block(query, key, value, linear(f"{at}.attention.dense"), norm(f"{at}.input_layernorm"), mlp)

    outputs = "lm_head" if "lm_head.weight" in arrays else "embed_out"
    unembedding = Linear(arrays["embed_in.weight" if config.get("tie_word_embeddings") else f"{outputs}.weight"])
    blocks = tuple(map(block, range(config["num_hidden_layers"])))
    rest = norm("final_layer_norm"), _rotation(config), config.get("use_parallel_residual", True)
    return Transformer(arrays["embed_in.weight"], None, blocks, unembedding, heads, *rest)


def assembled(name: str, config: Config, arrays: Mapping[str, Array], tokenizer: Tokenizer) -> Model:
    named = {
        key.removeprefix("transformer.").removeprefix("gpt_neox."): array.astype(np.float32, copy=False)
        for key, array in arrays.items()
    }
    transformer = (_gpt2 if config["model_type"] == "gpt2" else _gpt_neox)(config, named)
    start = next((config[key] for key in ("bos_token_id", "eos_token_id") if isinstance(config.get(key), int)), -1)
    if not 0 <= start < len(transformer.embedding):
        raise ModelError("its config.json names no start token among its tokens. Set bos_token_id there.")
    most = config.get("n_positions") or config.get("max_position_embeddings", 1024)
    # Arrays that do not fit the settings show here, and not later in the middle of a page.
    logits(transformer, forward(transformer, np.array([[start]]))[-1].stream, [start])
    return Model(name, transformer, tokenizer, start, most, random_repeats(len(transformer.embedding), start, most))
