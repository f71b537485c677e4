"""GPT-2 and SmolLM2 against TransformerLens, nnsight and transformers.

Each side runs in a process of its own, on one thread, and the times are CPU seconds without loading. Name some of
activations, stream, heads, generate and growth to run only those.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from timing import report

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
PYTHIA = "EleutherAI/pythia-14m"
CLEAN, CORRUPTED = (f"When Mary and John went to the store, {name} gave a drink to" for name in ("John", "Mary"))
LAYER, NEW_TOKENS, BATCH = 6, 50, 16
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Job = Callable[[], Any]  # returns numbers by which the sides can be compared


def messages(count: int) -> list[str]:
    """The first 200 of the SMS corpus, over and over."""
    import gzip
    from pathlib import Path

    (path,) = (Path(__file__).parent.parent / "relulab").rglob("SMSSpamCollection.gz")
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()[:200]
    return [line.partition("\t")[2] for line in lines] * (count // 200)


def ours(job: str, name: str) -> Job:
    import relulab

    model, pairs = relulab.load_language_model(name), [(CLEAN, CORRUPTED, " Mary", " John")]
    model.trace(CLEAN)
    if job.isdigit():
        texts = messages(int(job))
        layer = min(LAYER, model.layers - 1)
        return lambda: [float(each[-1].mean()) for each in model.activations(texts, "neurons", layer)]
    if job == "generate":
        return lambda: model.encode(model.generate("Once upon a time, there was a", NEW_TOKENS))
    return lambda: relulab.patch(model, pairs, job).tolist()


def in_batches(tokenizer: Any, run: Callable[[Any], Any], is_sorted: bool) -> Job:
    """Filled up at their ends, which needs no mask. Sorting by length saves most of that filling."""
    import torch

    texts = messages(200)

    def job() -> list[float]:
        ids = [[tokenizer.bos_token_id, *tokenizer.encode(text, add_special_tokens=False)] for text in texts]
        order, kept = sorted(range(len(ids)), key=lambda at: len(ids[at]) if is_sorted else at), {}
        for first in range(0, len(order), BATCH):
            chosen = order[first : first + BATCH]
            batch = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids[at]) for at in chosen], batch_first=True)
            kept |= {at: row[: len(ids[at])].clone() for at, row in zip(chosen, run(batch), strict=True)}
        return [kept[at][-1].mean().item() for at in range(len(ids))]

    return job


def transformer_lens(job: str, name: str) -> Job:
    from transformer_lens import patching
    from transformer_lens.model_bridge import TransformerBridge

    model = TransformerBridge.boot_transformers(name, device="cpu")
    model.enable_compatibility_mode(no_processing=True, disable_warnings=True)  # its leanest form
    model(CLEAN)
    if job.startswith("200"):
        hook = f"blocks.{LAYER}.mlp.hook_post"

        def run(batch: Any) -> Any:
            return model.run_with_cache(batch, names_filter=hook, stop_at_layer=LAYER + 1)[1][hook]

        return in_batches(model.tokenizer, run, job.endswith("sorted"))
    right, wrong = model.to_single_token(" Mary"), model.to_single_token(" John")
    each = patching.get_act_patch_attn_head_out_all_pos if job == "heads" else patching.get_act_patch_resid_pre

    def lead(logits: Any) -> Any:
        return logits[0, -1, right] - logits[0, -1, wrong]

    def patch() -> Any:
        corrupted, (logits, cache) = model.to_tokens(CORRUPTED), model.run_with_cache(model.to_tokens(CLEAN))
        high, low = lead(logits), lead(model(corrupted))
        return each(model, corrupted, cache, lambda logits: (lead(logits) - low) / (high - low)).tolist()

    return patch


def nnsight(job: str, name: str) -> Job:
    import torch
    from nnsight import TransformersModel

    model = TransformersModel(name, task="text-generation", device_map="cpu", dispatch=True)
    blocks, tokenizer = model.transformer.h, model.tokenizer

    def run(batch: Any) -> Any:
        with model.trace(batch) as tracer:
            neurons = blocks[LAYER].mlp.c_proj.input.save()
            tracer.stop()
        return neurons

    clean, corrupted = (
        torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]]) for text in (CLEAN, CORRUPTED)
    )
    run(clean)
    if job.startswith("200"):
        return in_batches(tokenizer, run, job.endswith("sorted"))
    right, wrong = tokenizer.encode(" Mary John")
    modules = [block.attn.c_proj if job == "heads" else block for block in blocks]
    across = 12 if job == "heads" else clean.shape[1]

    def patch() -> Any:
        """A layer's patches share a batch, and only the last place gets logits."""
        known, leads = [], []
        with model.trace(torch.cat([clean, corrupted]), logits_to_keep=1):
            for module in modules:
                known.append(module.input[0].clone())
            leads.append(model.lm_head.output[:, -1, right] - model.lm_head.output[:, -1, wrong])
        for module, value in zip(modules, known, strict=True):
            with model.trace(corrupted.repeat(across, 1), logits_to_keep=1):
                for at in range(across):
                    where = (slice(None), slice(64 * at, 64 * at + 64)) if job == "heads" else (at,)
                    module.input[at][where] = value[where]
                leads.append(model.lm_head.output[:, -1, right] - model.lm_head.output[:, -1, wrong])
        high, low = leads[0]
        return ((torch.stack(leads[1:]) - low) / (high - low)).tolist()

    return patch


def transformers(job: str, name: str) -> Job:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32),
        AutoTokenizer.from_pretrained(name),
    )
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode("Once upon a time, there was a")]])
    model(ids)
    options = {"max_new_tokens": NEW_TOKENS, "do_sample": False, "attention_mask": torch.ones_like(ids)}
    return lambda: model.generate(ids, **options)[0, ids.shape[1] :].tolist()


SIDES = {each.__name__: each for each in (ours, transformer_lens, nnsight, transformers)}


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the whole process's peak
    numbers: Any


def in_this_process(side: str, job: str, name: str) -> None:
    if side != "ours":
        import torch

        torch.set_grad_enabled(False)
    work, times = SIDES[side](job, name), []
    while len(times) < 3 and sum(times) < 10:  # the best of three, unless one is slow enough to be steady
        start, numbers = time.process_time(), work()
        times.append(time.process_time() - start)
    print(json.dumps([min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, numbers]))


def measured(side: str, job: str, name: str = GPT2) -> Measured:
    command = [sys.executable, __file__, "--side", side, job, name]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if done.returncode:
        sys.exit(done.stderr)
    return Measured(*json.loads(done.stdout.splitlines()[-1]))


def compare(title: str, own: Measured, other: Measured) -> None:
    report(title, own.seconds, other.seconds)
    difference = np.abs(np.subtract(own.numbers, other.numbers)).max()
    print(f"    {own.megabytes:,.0f} MB against {other.megabytes:,.0f} MB; they differ by {difference:.0e}", flush=True)


def main(wanted: list[str]) -> None:
    if "activations" in wanted:
        own = measured("ours", "200")
        for side in ("transformer_lens", "nnsight"):
            for job in ("200", "200 sorted"):
                compare(f"neurons of {job} texts, against {side}", own, measured(side, job))
    for job, point in (("stream", "residual"), ("heads", "heads")):
        if job in wanted:
            own = measured("ours", point)
            for side in ("transformer_lens", "nnsight"):
                compare(f"patching the {job}, against {side}", own, measured(side, point))
    for name in (GPT2, SMOL) if "generate" in wanted else ():
        own, other = (measured(side, "generate", name) for side in ("ours", "transformers"))
        compare(f"{NEW_TOKENS} tokens of {name.partition('/')[2]}, against transformers", own, other)
    if "growth" in wanted:
        few, many = (measured("ours", count, PYTHIA) for count in ("1000", "10000"))
        report("Pythia-14M's neurons of 10,000 texts, against 1,000", many.seconds, few.seconds)
        import relulab

        model = relulab.load_language_model(PYTHIA)
        needed = 45 * sum(each.nbytes for each in model.activations(messages(200), "neurons", 5)) / 1.024e6
        print(f"    {many.megabytes - few.megabytes:,.0f} MB more, for results that are {needed:,.0f} MB larger")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        in_this_process(*sys.argv[2:])
    else:
        main(sys.argv[1:] or ["activations", "stream", "heads", "generate", "growth"])
