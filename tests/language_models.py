"""Real models by name, and tiny random ones from `transformers`."""

import shutil
from functools import cache

import pytest

import relulab
from relulab.nets.loading import PYTHIA, files_of

DISTIL = "distilbert/distilgpt2"
GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "Mr and Mrs Dursley were proud. Mr and Mrs Durs"
DRINK = "When Mary and John went to the store, {} gave a drink to"


@cache
def real(name):
    try:
        return relulab.load_language_model(name)
    except relulab.RelulabError as error:
        if name in (PYTHIA, SMOL) and "Hugging Face Hub" in str(error):
            pytest.skip(str(error))
        raise


def tiny_folder(folder, kind, dtype="float32", **settings):
    """With DistilGPT-2's tokenizer. `kind` begins with gpt2, neox, llama, mistral or qwen2."""
    import torch
    import transformers

    torch.manual_seed(0)
    shared = {"vocab_size": 50257, "bos_token_id": 50256, "eos_token_id": 50256} | settings
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    family = kind.split()[0].replace("neox", "gpt_neox")
    sizes |= {} if family == "gpt2" else {"intermediate_size": 48}
    sizes |= {} if family.startswith("gpt") else {"num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(family, **sizes | shared)
    model = transformers.AutoModelForCausalLM.from_config(config).requires_grad_(False)
    for weights in model.parameters():
        weights += 0.2 * torch.randn_like(weights)  # biases and norms too, or a mistake in them would not show
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size="4MB" if "shards" in kind else "1GB")
    shutil.copy(files_of(DISTIL, may_download=True).tokenizer[0], folder / "tokenizer.json")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    return folder
