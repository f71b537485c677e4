"""Other ways to score GPT-2's edges. `circuit_speed.py` runs each in a process of its own.

This imports nothing of relulab, because auto-circuit needs an older TransformerLens, and so another environment.
Arguments: the baseline's name, a JSON file of pairs, and the size of a batch. The last line printed is the result.
"""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

STEPS = 5
Scorer = Callable[[], dict[str, float]]


def on_hooks(pairs: list[list[str]], batch_size: int) -> Scorer:
    """EAP-IG on TransformerLens's hooks, with frozen weights, and logits for the last place only.

    It also has one product a hook, and no copy of the stream for each head's output. Adding up the five steps'
    gradients before the product, as relulab does, made it no quicker.
    """
    from transformer_lens.model_bridge import TransformerBridge

    model = TransformerBridge.boot_transformers("openai-community/gpt2", device="cpu")
    model.enable_compatibility_mode(no_processing=True, disable_warnings=True)
    model.set_use_split_qkv_input(True)
    model.set_use_hook_mlp_in(True)
    model.requires_grad_(False)
    layers, heads = model.cfg.n_layers, model.cfg.n_heads
    first, last = "blocks.0.hook_resid_pre", f"blocks.{layers - 1}.hook_resid_post"
    readers = {last: (["logits"], 1 + layers * (heads + 1))}  # each hook's readers, and how many writers they see
    writers = ["input"]
    for layer in range(layers):
        for role in "qkv":
            names = [f"{layer}.{head} {role}" for head in range(heads)]
            readers[f"blocks.{layer}.hook_{role}_input"] = names, len(writers)
        writers += [f"{layer}.{head}" for head in range(heads)]
        readers[f"blocks.{layer}.hook_mlp_in"] = [f"mlp {layer}"], len(writers)
        writers.append(f"mlp {layer}")
    only_last = ("unembed.hook_in", lambda stream, hook: stream[:, -1:])
    write = model.W_O

    def outputs(tokens: torch.Tensor) -> dict[str, torch.Tensor]:
        kept: dict[str, torch.Tensor] = {}
        names = [f"blocks.{layer}.{point}" for layer in range(layers) for point in ("attn.hook_z", "hook_mlp_out")]
        hooks = [(name, lambda value, hook, name=name: kept.update({name: value})) for name in (first, *names)]
        with torch.no_grad():
            model.run_with_hooks(tokens, fwd_hooks=[*hooks, only_last])
        return kept

    def score() -> dict[str, float]:
        scores = {hook: torch.zeros(len(names), seen) for hook, (names, seen) in readers.items()}
        for start in range(0, len(pairs), batch_size):
            score_batch(pairs[start : start + batch_size], scores)
        return {
            f"{writer}>{reader}": value / (STEPS * len(pairs))
            for hook, (names, _) in readers.items()
            for reader, row in zip(names, scores[hook].tolist(), strict=True)
            for writer, value in zip(writers, row, strict=False)
        }

    def score_batch(batch: list[list[str]], scores: dict[str, torch.Tensor]) -> None:
        clean_texts, corrupted_texts, *answers = map(list, zip(*batch, strict=True))
        tokens, rows = model.to_tokens(clean_texts), torch.arange(len(batch))
        right, wrong = ([model.to_single_token(answer) for answer in each] for each in answers)
        clean, corrupted = outputs(tokens), outputs(model.to_tokens(corrupted_texts))
        differences = torch.empty(len(writers), *clean[first].shape)
        differences[0] = clean[first] - corrupted[first]
        for layer in range(layers):
            at, moved, mlp = 1 + layer * (heads + 1), f"blocks.{layer}.attn.hook_z", f"blocks.{layer}.hook_mlp_out"
            differences[at : at + heads] = torch.einsum("bphc,hcs->hbps", clean[moved] - corrupted[moved], write[layer])
            differences[at + heads] = clean[mlp] - corrupted[mlp]

        def multiply(name: str, gradient: torch.Tensor) -> None:
            by_reader = gradient.reshape(*tokens.shape, -1, gradient.shape[-1]).movedim(2, 0).flatten(1)
            scores[name] += by_reader @ differences[: readers[name][1]].flatten(1).T

        def watch(name: str) -> tuple[str, Callable[..., torch.Tensor]]:
            def own_copy(value: torch.Tensor, hook: Any) -> torch.Tensor:
                value = value.view_as(value)
                value.register_hook(lambda gradient: multiply(name, gradient))
                return value

            return name, own_copy

        for step in range(STEPS):
            between = (corrupted[first] + step / STEPS * differences[0]).requires_grad_()
            hooks = [(first, lambda _, hook, between=between: between), *map(watch, readers), only_last]
            logits = model.run_with_hooks(tokens, fwd_hooks=hooks)[:, -1]
            (logits[rows, right] - logits[rows, wrong]).sum().backward()

    return score


def by_auto_circuit(pairs: list[list[str]], batch_size: int) -> Scorer:
    """Its integrated gradients, in five passes, with its cache for the beginning that all texts share.

    It moves the edges' switches and not the embedding, so its scores are near ours, and not the same.
    """
    from auto_circuit.data import load_datasets_from_json
    from auto_circuit.experiment_utils import load_tl_model
    from auto_circuit.prune_algos.mask_gradient import mask_gradient_prune_scores
    from auto_circuit.utils.graph_utils import patchable_model

    device = torch.device("cpu")
    model = load_tl_model("gpt2", device)
    prompts = [{"clean": one, "corrupt": other, "answers": [a], "wrong_answers": [b]} for one, other, a, b in pairs]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "pairs.json")).write_text(json.dumps({"prompts": prompts * 2}))
        sizes = len(pairs), len(pairs)
        loader, _ = load_datasets_from_json(
            model, file, device, batch_size=batch_size, train_test_size=sizes, tail_divergence=True, shuffle=False
        )
    patchable = patchable_model(model, True, "last_seq", separate_qkv=True, kv_caches=(loader.kv_cache,), device=device)

    def score() -> dict[str, float]:
        mask_gradient_prune_scores(patchable, loader, None, "logit", "avg_diff", integrated_grad_samples=STEPS - 1)
        return {}

    return score


def main(name: str, file: str, batch_size: str) -> None:
    baseline = {"hooks": on_hooks, "auto-circuit": by_auto_circuit}[name]
    score = baseline(json.loads(Path(file).read_text()), int(batch_size))
    start = time.process_time()
    scores = score()
    print(json.dumps([time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, scores]))


if __name__ == "__main__":
    main(*sys.argv[1:])
