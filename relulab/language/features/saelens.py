"""An autoencoder as the two files that SAELens reads and writes. SAELens itself is not needed."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from relulab.errors import ArchiveError
from relulab.language.features.dictionary import Dictionary
from relulab.language.features.samples import PLACES
from relulab.nets.autoencoder import Weights
from relulab.nets.parts import Array

CONFIG_FILE, WEIGHTS_FILE = "cfg.json", "sae_weights.safetensors"
_LAYOUT_VERSION = "6.0.0"  # without it, SAELens takes the file for one of its older layout
# SAELens folds these into the weights before it saves them.
_FOLDED_SCALINGS = (None, False, True, "none", "expected_average_only_in", "covariance_whitening")


def arrays_of(dictionary: Dictionary) -> dict[str, Array]:
    encoder, bias, decoder = dictionary.weights
    arrays = {"W_enc": encoder.T, "b_enc": bias, "W_dec": decoder.T, "b_dec": dictionary.centre}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def config_of(dictionary: Dictionary, model: str | None, layer: int | None, is_last: bool = False) -> bytes:
    """`is_last` if no layer follows this stream."""
    hook = (
        None
        if layer is None
        else f"blocks.{layer - 1}.hook_resid_post"
        if is_last
        else f"blocks.{layer}.hook_resid_pre"
    )
    config = {
        **(
            {"architecture": "standard"}
            if dictionary.top_k is None
            else {"architecture": "topk", "k": dictionary.top_k}
        ),
        "d_in": len(dictionary.centre),
        "d_sae": dictionary.latents,
        "dtype": "float32",
        "device": "cpu",
        "apply_b_dec_to_input": True,
        "normalize_activations": "none",
        "reshape_activations": "none",
        "metadata": {
            "sae_lens_version": _LAYOUT_VERSION,
            "sae_lens_training_version": None,
            "model_name": model,
            "hook_name": hook,
            "context_size": PLACES,
            "prepend_bos": True,
        },
    }
    return json.dumps(config, indent=2).encode() + b"\n"


def arrays_in(content: bytes, name: str) -> dict[str, Array]:
    import ml_dtypes
    import safetensors

    kinds = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": ml_dtypes.bfloat16, "I32": "<i4"}
    try:
        return {
            key: np.frombuffer(each["data"], kinds[each["dtype"]]).reshape(each["shape"])
            for key, each in safetensors.deserialize(content)
        }
    except (safetensors.SafetensorError, KeyError) as error:
        raise ArchiveError(f"{name} cannot be read ({error}). Save it again, with 32-bit floats.") from None


def _top_k(config: Mapping[str, Any]) -> int | None:
    """Refuses whatever would make SAELens compute something else than `Dictionary` does."""
    kind, top_k = config.get("architecture", "standard"), config.get("k")
    older = config.get("activation_fn_str") or config.get("activation_fn") or "relu"  # before version 6
    options = config.get("activation_fn_kwargs") or {}
    if kind in ("standard", "topk") and older != "relu":
        kind, top_k = "signed topk" if options.get("signed") else older, options.get("k", top_k)
    if kind not in ("standard", "topk"):
        raise ArchiveError(f"This autoencoder is of the kind {kind!r}. relulab reads the kinds 'standard' and 'topk'.")
    if (scaling := config.get("normalize_activations")) not in _FOLDED_SCALINGS:
        raise ArchiveError(f"This autoencoder rescales each input ({scaling!r}). relulab reads only those that do not.")
    if kind == "topk" and not (isinstance(top_k, int) and 1 <= top_k <= config["d_sae"]):
        raise ValueError(f"its k is {top_k!r}")
    return top_k if kind == "topk" else None


def _dictionary(config: Mapping[str, Any], arrays: Mapping[str, Array]) -> Dictionary:
    top_k, width, latents = _top_k(config), config["d_in"], config["d_sae"]
    shapes = {"W_enc": (width, latents), "b_enc": (latents,), "W_dec": (latents, width), "b_dec": (width,)}
    for name, array in arrays.items():
        if array.shape != shapes.get(name) and not (name == "scaling_factor" and (array == 1).all()):
            raise ValueError(f"it has no use for an array {name} of the shape {array.shape}")
    encoder, bias, directions, centre = (arrays[name].astype(np.float32) for name in shapes)
    if not config.get("apply_b_dec_to_input", True):
        bias = bias + centre @ encoder
    if config.get("rescale_acts_by_decoder_norm"):
        lengths = np.linalg.norm(directions, axis=1)
        encoder, bias = encoder * lengths, bias * lengths
        directions = directions / np.where(lengths > 0, lengths, 1)[:, None]
    if (config.get("model_from_pretrained_kwargs") or {}).get("center_writing_weights"):
        # It saw the stream without each place's mean. An encoder that ignores that mean reads both streams alike.
        bias, encoder = bias - centre.mean() * encoder.sum(axis=0), encoder - encoder.mean(axis=0)
    return Dictionary(Weights(encoder.T, bias, directions.T), centre, top_k)


def read(config_file: bytes, arrays: Mapping[str, Array]) -> tuple[Dictionary, int | None]:
    """Also the layer that its stream enters, if the file says that it was trained on the stream."""
    try:
        config = json.loads(config_file)
        config = {**(config.get("metadata") or {}), **config}  # version 6 moved these down
        dictionary = _dictionary(config, arrays)
        hook = re.fullmatch(
            r"blocks\.(\d+)\.hook_resid_(pre|post)", config.get("hook_name") or config.get("hook_point") or ""
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        problem = f"they lack {error}" if isinstance(error, KeyError) else error
        raise ArchiveError(
            f"{CONFIG_FILE} and {WEIGHTS_FILE} do not fit together ({problem}). Save them again."
        ) from None
    if not dictionary.is_finite:
        raise ArchiveError(f"{WEIGHTS_FILE} holds numbers that are not finite. Train the autoencoder again.")
    return dictionary, int(hook[1]) + (hook[2] == "post") if hook else None
