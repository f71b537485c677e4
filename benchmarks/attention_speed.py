"""GPT-2 against TransformerLens, each in a new process, and typing on Pythia-14M against a bare slider."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from controls import BARE, TEXT, compare
from timing import report

import relulab

# isort: split
from browser import chromium, notebook, open_page, settled  # `controls` puts it on the path

SHARED = """
import json, resource, time
NAME = "openai-community/gpt2"
CLEAN, CORRUPTED = (f"When Mary and John went to the store, {name} gave a drink to" for name in ("John", "Mary"))
"""
OURS = """
import relulab
model = relulab.load_language_model(NAME)
model.trace(CLEAN)
def patch():
    return relulab.patch_heads(model, CLEAN, CORRUPTED, " Mary", " John")
"""
THEIRS = """
import torch
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge
torch.set_grad_enabled(False)
model = TransformerBridge.boot_transformers(NAME, device="cpu")
model.enable_compatibility_mode(no_processing=IS_LEAN, disable_warnings=True)
model(CLEAN)
def patch():
    clean, corrupted = model.to_tokens(CLEAN), model.to_tokens(CORRUPTED)
    right, wrong = model.to_single_token(" Mary"), model.to_single_token(" John")
    lead = lambda logits: logits[0, -1, right] - logits[0, -1, wrong]
    logits, cache = model.run_with_cache(clean)
    high, low = lead(logits), lead(model(corrupted))
    effect = lambda logits: (lead(logits) - low) / (high - low)
    return patching.get_act_patch_attn_head_out_all_pos(model, corrupted, cache, effect)
"""
MEASURE = """
first = time.time()
effects = patch().tolist()
print(json.dumps([first, time.time() - first, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, effects]))
"""


def measured(code: str) -> tuple[float, float, float, np.ndarray]:
    """Seconds to the first logits, seconds to patch, peak megabytes, and the effects."""
    start = time.time()
    done = subprocess.run([sys.executable, "-c", SHARED + code + MEASURE], capture_output=True, text=True, check=True)
    first, seconds, megabytes, effects = json.loads(done.stdout.splitlines()[-1])
    return first - start, seconds, megabytes, np.array(effects)


def main() -> None:
    relulab.load_language_model()
    measured(OURS)  # fetches the model, so that neither side waits for the network or the disk
    ours = measured(OURS)
    for mode, is_lean in (("as it comes", False), ("with no_processing, which is leaner", True)):
        theirs = measured(THEIRS.replace("IS_LEAN", str(is_lean)))
        print(f"Against TransformerLens's compatibility mode, {mode}:")
        report("from process start to the first logits", ours[0], theirs[0])
        report("speed-up in patching all 144 heads", theirs[1], ours[1])
        print(f"{'peak memory':<62}{ours[2] / theirs[2]:>10.2f}x  ({ours[2]:.0f} MB against {theirs[2]:.0f} MB)")
        print(f"{'largest difference between the effects':<62}{np.abs(ours[3] - theirs[3]).max():>10.1e}")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        (slider := Path(folder, "slider.py")).write_text(BARE.format(library="math"))
        with notebook(slider) as bare, notebook("attention_notebook.py") as lab:
            compare(settled(open_page(browser, lab)), [TEXT], open_page(browser, bare, "#out"))


if __name__ == "__main__":
    main()
