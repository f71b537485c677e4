"""From a model's settings and named arrays to our own `Transformer`. An architecture is a row of `ARCHITECTURES`.

Whatever would make `transformers` compute something else than our pass is refused by name, and so is any array that
the pass would not use.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import ModelError
from relulab.kit.numbers import joined
from relulab.nets import parts
from relulab.nets.parts import Activation, Array, Linear, Mlp, Norm, Rotation
from relulab.nets.transformer import Block, Transformer

Config = Mapping[str, Any]

_ACTIVATIONS = {
    "relu": parts.relu,
    **dict.fromkeys(("gelu", "gelu_python"), parts.gelu),
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), parts.gelu_by_tanh),
    **dict.fromkeys(("silu", "swish"), parts.silu),
}
# Settings of any architecture that the pass follows only at these values.
_FIXED: dict[str, tuple[Any, ...]] = {
    "is_causal": (True, None),
    "add_cross_attention": (False, None),
    "pruned_heads": ({}, None),
    "quantization_config": (None,),
    "per_layer_config": ({}, None),
}
# Older files hold these as if they were weights. `transformers` works them out anew, and so do we.
_BUFFERS = (".attn.bias", ".attention.bias", ".masked_bias", ".inv_freq", "position_ids")
# GPT-2 has names of its own for the usual settings.
_GPT2_NAMES = {
    "n_embd": "hidden_size",
    "n_layer": "num_hidden_layers",
    "n_head": "num_attention_heads",
    "n_positions": "max_position_embeddings",
}


def is_buffer(name: str) -> bool:
    return name.endswith(_BUFFERS)


class Sizes(NamedTuple):
    tokens: int
    places: int  # the most that a text may have
    stream: int
    layers: int
    heads: int
    key_heads: int
    channels: int
    neurons: int


class Checked(NamedTuple):
    """A model's settings, with its architecture's defaults."""

    architecture: "Architecture"
    config: Config
    sizes: Sizes
    activation: Activation
    rotation: Rotation | None

    @property
    def weight_count(self) -> int:
        """Roughly, and before any weight is fetched."""
        sizes, tables = self.sizes, 1 if self.config["tie_word_embeddings"] else 2
        in_heads = 2 * (sizes.heads + sizes.key_heads) * sizes.channels
        in_mlp = self.architecture.mlp_matrices * sizes.neurons
        return sizes.stream * (tables * sizes.tokens + sizes.layers * (in_heads + in_mlp))


class _Arrays:
    """Hands out a model's arrays in 32 bits, checks their shapes, and knows which nobody has asked for."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str) -> None:
        self._arrays = arrays
        self.left = {name.removeprefix(prefix): name for name in arrays if not is_buffer(name)}
        if len(self.left) < sum(not is_buffer(name) for name in arrays):
            raise ModelError(f"its weights hold the same array twice, with and without {prefix!r} before its name.")

    def take(self, name: str, *shape: int) -> Array:
        if name not in self.left:
            raise ModelError(f"its config.json calls for the array {name}, and its weights lack it.")
        array = self._arrays[self.left.pop(name)]
        if array.shape != shape:
            raise ModelError(f"its array {name} has the shape {array.shape}, and its config.json calls for {shape}.")
        array = array.astype(np.float32, copy=False)
        if not np.isfinite(array.sum()):
            raise ModelError(f"its array {name} holds NaN or infinity.")
        return array

    def linear(self, name: str, outputs: int, inputs: int, has_bias: bool = True) -> Linear:
        weights = self.take(f"{name}.weight", outputs, inputs)
        return Linear(weights, self.take(f"{name}.bias", outputs) if has_bias else None)

    def norm(self, name: str, stream: int, epsilon: float, has_shift: bool = True) -> Norm:
        shift = self.take(f"{name}.bias", stream) if has_shift else None
        return Norm(self.take(f"{name}.weight", stream), shift, epsilon)

    def tables(self, model: Checked, inputs: str, *outputs: str) -> tuple[Array, Linear]:
        """The embedding and the unembedding. Tied ones may be stored under either name. Where a file holds both,
        `transformers` uses both, whatever the settings say."""
        shape = model.sizes.tokens, model.sizes.stream
        names = [inputs, next((name for name in outputs if name in self.left), outputs[0])]
        if model.config["tie_word_embeddings"]:
            names = [name for name in names if name in self.left] or [inputs]
        found = [self.take(name, *shape) for name in names]
        return found[0], Linear(found[-1])


def _gpt2(model: Checked, arrays: _Arrays) -> Transformer:
    config, sizes, stream = model.config, model.sizes, model.sizes.stream
    norm = partial(arrays.norm, stream=stream, epsilon=config["layer_norm_epsilon"])

    def linear(name: str, outputs: int, inputs: int) -> Linear:
        return Linear(arrays.take(f"{name}.weight", inputs, outputs).T, arrays.take(f"{name}.bias", outputs))

    def block(number: int) -> Block:
        at = f"h.{number}"
        together = linear(f"{at}.attn.c_attn", 3 * stream, stream)
        query, key, value = map(Linear, np.split(np.ascontiguousarray(together.weights), 3), np.split(together.bias, 3))
        # Some of these models scale their scores otherwise, which comes to the same as scaling the queries.
        factor = 1 if config["scale_attn_weights"] else sizes.channels**0.5
        factor /= number + 1 if config["scale_attn_by_inverse_layer_idx"] else 1
        query = query if factor == 1 else Linear(query.weights * factor, query.bias * factor)
        read, write = linear(f"{at}.mlp.c_fc", sizes.neurons, stream), linear(f"{at}.mlp.c_proj", stream, sizes.neurons)
        mlp = Mlp(norm(f"{at}.ln_2"), read, model.activation, write)
        return Block(query, key, value, linear(f"{at}.attn.c_proj", stream, stream), norm(f"{at}.ln_1"), mlp)

    embedding, unembedding = arrays.tables(model, "wte.weight", "lm_head.weight")
    positions, blocks = arrays.take("wpe.weight", sizes.places, stream), tuple(map(block, range(sizes.layers)))
    return Transformer(embedding, positions, blocks, unembedding, sizes.heads, norm("ln_f"))


def _gpt_neox(model: Checked, arrays: _Arrays) -> Transformer:
    config, sizes, stream = model.config, model.sizes, model.sizes.stream
    norm = partial(arrays.norm, stream=stream, epsilon=config["layer_norm_eps"])

    def of_role(role: int, array: Array) -> Array:
        """Each head's query, key and value lie side by side."""
        return None if array is None else array.reshape(sizes.heads, 3, -1)[:, role].reshape(stream, *array.shape[1:])

    def block(number: int) -> Block:
        at = f"layers.{number}"
        together = arrays.linear(f"{at}.attention.query_key_value", 3 * stream, stream, config["attention_bias"])
        query, key, value = (Linear(*(of_role(role, array) for array in together)) for role in range(3))
        write = arrays.linear(f"{at}.attention.dense", stream, stream, config["attention_bias"])
        mlp = Mlp(
            norm(f"{at}.post_attention_layernorm"),
            arrays.linear(f"{at}.mlp.dense_h_to_4h", sizes.neurons, stream),
            model.activation,
            arrays.linear(f"{at}.mlp.dense_4h_to_h", stream, sizes.neurons),
        )
        return Block(query, key, value, write, norm(f"{at}.input_layernorm"), mlp)

    embedding, unembedding = arrays.tables(model, "embed_in.weight", "embed_out.weight", "lm_head.weight")
    blocks = tuple(map(block, range(sizes.layers)))
    rest = norm("final_layer_norm"), model.rotation, config["use_parallel_residual"]
    return Transformer(embedding, None, blocks, unembedding, sizes.heads, *rest)


def _llama(model: Checked, arrays: _Arrays, with_bias: tuple[str, ...] | None = None) -> Transformer:
    """`with_bias` names the matrices that have a bias, in an architecture that leaves no choice."""
    config, sizes, stream = model.config, model.sizes, model.sizes.stream
    norm = partial(arrays.norm, stream=stream, epsilon=config["rms_norm_eps"], has_shift=False)
    in_heads, in_keys = sizes.heads * sizes.channels, sizes.key_heads * sizes.channels

    def block(number: int) -> Block:
        def linear(part: str, name: str, outputs: int, inputs: int) -> Linear:
            setting = "mlp_bias" if part == "mlp" else "attention_bias"
            has_bias = config[setting] if with_bias is None else name in with_bias
            return arrays.linear(f"layers.{number}.{part}.{name}_proj", outputs, inputs, has_bias)

        query, write = linear("self_attn", "q", in_heads, stream), linear("self_attn", "o", stream, in_heads)
        key, value = (linear("self_attn", name, in_keys, stream) for name in "kv")
        read, gate = (linear("mlp", name, sizes.neurons, stream) for name in ("up", "gate"))
        down = linear("mlp", "down", stream, sizes.neurons)
        mlp = Mlp(norm(f"layers.{number}.post_attention_layernorm"), read, model.activation, down, gate)
        return Block(query, key, value, write, norm(f"layers.{number}.input_layernorm"), mlp)

    embedding, unembedding = arrays.tables(model, "embed_tokens.weight", "lm_head.weight")
    blocks = tuple(map(block, range(sizes.layers)))
    return Transformer(embedding, None, blocks, unembedding, sizes.heads, norm("norm"), model.rotation)


class Architecture(NamedTuple):
    title: str
    build: Callable[[Checked, _Arrays], Transformer]
    prefix: str  # may stand before an array's name
    mlp_matrices: int
    defaults: Config  # those of `transformers`, for each setting that is read. A size must be given.


_GPT2 = {
    "activation_function": "gelu_new",
    "n_inner": None,
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
    "max_position_embeddings": 1024,
}
_ROTATED = {"tie_word_embeddings": False, "max_position_embeddings": 2048, "rope_parameters": None}
_NEOX = _ROTATED | {"hidden_act": "gelu", "layer_norm_eps": 1e-5, "use_parallel_residual": True, "attention_bias": True}
_GATED = _ROTATED | {"hidden_act": "silu", "rms_norm_eps": 1e-6}
_LLAMA = _GATED | {"num_key_value_heads": None, "attention_bias": False, "mlp_bias": False}
_MISTRAL = _GATED | {"num_key_value_heads": 8, "max_position_embeddings": 131_072, "sliding_window": 4096}
_QWEN2 = _MISTRAL | {"num_key_value_heads": 32, "max_position_embeddings": 32_768, "use_sliding_window": False}

ARCHITECTURES = {
    "gpt2": Architecture("GPT-2", _gpt2, "transformer.", 2, _GPT2),
    "gpt_neox": Architecture("GPT-NeoX", _gpt_neox, "gpt_neox.", 2, _NEOX),
    "llama": Architecture("Llama", _llama, "model.", 3, _LLAMA),
    "mistral": Architecture("Mistral", partial(_llama, with_bias=()), "model.", 3, _MISTRAL),
    "qwen2": Architecture("Qwen2", partial(_llama, with_bias=("q", "k", "v")), "model.", 3, _QWEN2),
}


def _sizes(config: Config, known: Config) -> Sizes:
    def whole(name: str, otherwise: int | None = None) -> int:
        value = otherwise if config.get(name) is None else config[name]
        if not isinstance(value, int) or isinstance(value, bool) or value < 1:
            raise ModelError(f"its config.json must give {name} as a whole number above 0, and has {value!r}.")
        return value

    stream, heads, places = whole("hidden_size"), whole("num_attention_heads"), whole("max_position_embeddings")
    is_llama = "num_key_value_heads" in known
    key_heads = whole("num_key_value_heads", heads) if is_llama else heads
    channels = whole("head_dim", stream // heads) if "rope_parameters" in known else stream // heads
    if heads % key_heads or not (is_llama or channels * heads == stream):
        raise ModelError(f"its sizes do not fit together: {heads} heads, {key_heads} of keys, a stream of {stream}.")
    if "sliding_window" in known and config["sliding_window"] and config.get("use_sliding_window", True):
        places = min(places, whole("sliding_window"))  # up to this length, the window hides nothing
    neurons = whole("n_inner", 4 * stream) if "n_inner" in known else whole("intermediate_size")
    return Sizes(whole("vocab_size"), places, stream, whole("num_hidden_layers"), heads, key_heads, channels, neurons)


def _rotation(config: Config, channels: int) -> Rotation:
    rope = config.get("rope_scaling") or config["rope_parameters"] or {}
    if config["model_type"] == "gpt_neox":
        base, share = config.get("rotary_emb_base", 10_000), config.get("rotary_pct", 0.25)
        turned = int(channels * {"partial_rotary_factor": share, **rope}["partial_rotary_factor"])
    else:
        base, turned = config.get("rope_theta", 10_000), channels
        if rope.get("partial_rotary_factor", config.get("partial_rotary_factor")) not in (1, None):
            raise ModelError("it sets partial_rotary_factor, which relulab follows only in a GPT-NeoX.")
    # An odd number of channels is rounded up to whole pairs, but the speeds still go by the odd number.
    speeds = 1 / np.float32(rope.get("rope_theta", base)) ** (np.arange(0, turned, 2, dtype=np.float32) / turned)
    if 2 * len(speeds) > channels:
        raise ModelError(f"it turns {len(speeds)} pairs of channels by position, and a head has only {channels}.")
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "linear":
        speeds = speeds / rope["factor"]
    elif kind == "llama3":  # slow pairs are slowed further, quick ones stay, and those between are blended
        places = {"original_max_position_embeddings": config["max_position_embeddings"], **rope, **config}
        turns = speeds * places["original_max_position_embeddings"] / (2 * np.pi)
        kept = np.clip((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0, 1)
        speeds = speeds * (kept + (1 - kept) / rope["factor"])
    elif kind != "default":
        raise ModelError(f"it stretches its positions by {kind!r} scaling, which relulab does not follow.")
    return Rotation(speeds)


def checked(config: Config) -> Checked:
    """Refuses the settings that the pass cannot follow."""
    if (kind := config.get("model_type")) not in ARCHITECTURES:
        titles = joined([each.title for each in ARCHITECTURES.values()])
        raise ModelError(f"its architecture is {kind!r}, and relulab reads only {titles} models.")
    for name in config.get("architectures") or ():
        if "For" in name and not name.endswith("ForCausalLM"):
            raise ModelError(f"it is a {name}, which does not predict the next token. Give a language model.")
    for name, allowed in _FIXED.items():
        if config.get(name) not in allowed:
            raise ModelError(f"its config.json sets {name}, and relulab follows only {name} = {allowed[0]}.")
    architecture = ARCHITECTURES[kind]
    renamed = {usual: config[own] for own, usual in _GPT2_NAMES.items() if kind == "gpt2" and own in config}
    config = {**architecture.defaults, **renamed, **config}
    sizes = _sizes(config, architecture.defaults)
    if (name := config["activation_function" if kind == "gpt2" else "hidden_act"]) not in _ACTIVATIONS:
        raise ModelError(f"its MLPs use {name!r}, and relulab knows only GELU, ReLU and SiLU.")
    rotation = None if kind == "gpt2" else _rotation(config, sizes.channels)
    return Checked(architecture, config, sizes, _ACTIVATIONS[name], rotation)


def assembled(model: Checked, named: Mapping[str, Array]) -> Transformer:
    arrays = _Arrays(named, model.architecture.prefix)
    transformer = model.architecture.build(model, arrays)
    if left := sorted(arrays.left.values()):
        listed = ", ".join(left[:3]) + (f" and {len(left) - 3} more" if len(left) > 3 else "")
        raise ModelError(f"its weights hold {listed}, for which its config.json has no place.")
    return transformer
