"""A model's files are read as `transformers` reads them, or are refused. The Hub here is a server of our own."""

import dataclasses
import hashlib
import json
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from labs import Reader, lab_of
from language_models import NAME, tiny_folder
from safetensors.numpy import load_file, save_file

import relulab
from relulab.nets import architectures, loading


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return {kind: tiny_folder(tmp_path_factory.mktemp(kind), kind) for kind in ("gpt2", "neox", "llama")}


@pytest.fixture
def copy_of(originals, tmp_path):
    def copied(kind, config=(), arrays=(), tokenizer=()):
        folder = shutil.copytree(originals[kind], tmp_path / kind)
        for name, changes in (("config.json", config), ("tokenizer_config.json", tokenizer)):
            (folder / name).write_text(json.dumps(json.loads((folder / name).read_bytes()) | dict(changes)))
        if arrays:
            stored = load_file(folder / "model.safetensors") | arrays
            save_file({name: each for name, each in stored.items() if each is not None}, folder / "model.safetensors")
        return folder

    return copied


def check_it_agrees(folder, text=NAME):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = relulab.load_language_model(folder), AutoTokenizer.from_pretrained(folder)
    seen, ids = model.trace(text), [tokenizer.bos_token_id, *tokenizer(text, add_special_tokens=False).input_ids]
    assert seen.ids.tolist() == ids
    with torch.no_grad():
        expected = AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([ids])).logits[0]
    np.testing.assert_allclose(seen.logits, expected, atol=1e-4)
    return model


def test_an_unembedding_of_its_own_is_used_though_the_config_says_tied(copy_of):
    own = np.random.RandomState(0).randn(50257, 32).astype(np.float32)
    assert (check_it_agrees(copy_of("gpt2", arrays={"lm_head.weight": own})).unembedding == own).all()


def test_a_folder_from_save_model_has_only_one_of_the_tied_arrays(copy_of):
    from safetensors.torch import save_model
    from transformers import AutoModelForCausalLM

    folder = copy_of("gpt2")
    save_model(AutoModelForCausalLM.from_pretrained(folder), folder / "other")
    (folder / "other").replace(folder / "model.safetensors")
    assert "transformer.wte.weight" not in load_file(folder / "model.safetensors")
    check_it_agrees(folder)


def test_buffers_of_older_files_are_passed_over(copy_of):
    buffers = {
        "gpt_neox.layers.0.attention.bias": np.ones((1, 1, 4, 4), np.uint8),
        "gpt_neox.layers.0.attention.rotary_emb.inv_freq": np.ones(1, np.float16),
        "gpt_neox.position_ids": np.arange(4),
    }
    check_it_agrees(copy_of("neox", arrays=buffers))


def test_the_start_token_and_the_leading_space_are_the_tokenizers(copy_of):
    model = check_it_agrees(copy_of("gpt2", tokenizer={"add_prefix_space": True, "bos_token": "#"}))
    assert model.trace("Mr").tokens == ["#", "␣Mr"]
    assert [model._model.token(model._model.one_token(each, "answer")) for each in ("ley", " Mr")] == ["ley", "␣Mr"]


def test_an_older_tokenizer_of_two_files(copy_of):
    folder = copy_of("gpt2")
    described = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    (folder / "vocab.json").write_text(json.dumps(described["vocab"]))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *described["merges"]]), encoding="utf-8")
    (folder / "tokenizer.json").unlink()
    check_it_agrees(folder, "naïve<|endoftext|> 🙂")


def test_sentencepiece_tokens_are_shown_and_written_with_their_spaces(copy_of):
    from transformers import LlamaTokenizer

    folder = copy_of("llama")
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "b", "é", "▁a", "▁b"]
    LlamaTokenizer({piece: at for at, piece in enumerate(pieces)}, [("▁", "a"), ("▁", "b")]).save_pretrained(folder)
    model = check_it_agrees(folder, text := "a bé\n€")
    assert model.trace(text).tokens == ["<s>", "␣a", "␣b", "é", "↵", "\\xe2", "\\x82", "\\xac"]
    assert model.decode(model.encode(text)) == " " + text
    assert [model._model.token(model._model.one_token(each, "answer")) for each in ("a", " a")] == ["a", "␣a"]
    settings = folder / "tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_bytes()) | {"add_prefix_space": False}))
    assert check_it_agrees(folder, "a b").trace("a b").tokens == ["<s>", "a", "␣b"]


@pytest.mark.parametrize(
    ("kind", "config", "arrays", "cause"),
    [
        ("neox", {"model_type": "bert"}, {}, "architecture is 'bert'"),
        ("neox", {"hidden_size": 10**6}, {}, "GB of memory"),
        ("neox", {"rope_parameters": {"rope_type": "yarn"}}, {}, "'yarn' scaling"),
        ("neox", {"num_hidden_layers": 3}, {}, r"the array layers\.2\."),
        ("neox", {"num_hidden_layers": 1}, {}, r"hold gpt_neox\.layers\.1\..* and 9 more"),
        ("neox", {"num_hidden_layers": "2"}, {}, "num_hidden_layers as a whole number"),
        ("neox", {"num_attention_heads": 5}, {}, "do not fit together"),
        ("neox", {"attention_bias": False}, {}, r"attention\.dense\.bias"),
        ("neox", {"intermediate_size": 50}, {}, r"shape \(48, 32\).*\(50, 32\)"),
        ("neox", {"hidden_act": "mish"}, {}, "'mish'"),
        ("gpt2", {"is_causal": False}, {}, "is_causal"),
        ("gpt2", {"add_cross_attention": True}, {}, "add_cross_attention"),
        ("gpt2", {"architectures": ["GPT2ForSequenceClassification"]}, {}, "GPT2ForSequenceClassification"),
        ("gpt2", {"architectures": None}, {"score.weight": np.ones((2, 32), np.float32)}, r"hold score\.weight"),
        ("gpt2", {"tie_word_embeddings": False}, {}, r"array lm_head\.weight"),
        ("gpt2", {}, {"transformer.ln_f.bias": np.ones(32, np.int8)}, r"ln_f\.bias .* I8"),
        ("gpt2", {}, {"transformer.ln_f.bias": np.full(32, np.nan, np.float32)}, r"ln_f\.bias .*NaN"),
        ("llama", {"quantization_config": {"bits": 4}}, {}, "quantization_config"),
        ("llama", {"partial_rotary_factor": 0.5}, {}, "partial_rotary_factor"),
    ],
)
def test_what_the_pass_cannot_follow_is_refused_by_name(copy_of, kind, config, arrays, cause):
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.load_language_model(copy_of(kind, config, arrays))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("model.safetensors", None, "can hold code"),
        ("model.safetensors", b"version https://git-lfs", r"model\.safetensors is damaged"),
        ("tokenizer.json", None, r"no tokenizer\.json"),
        ("tokenizer.json", b"{", r"tokenizer\.json is damaged"),
        ("tokenizer_config.json", b"{", r"tokenizer_config\.json is damaged"),
        ("config.json", None, r"no config\.json"),
        ("config.json", b"[]", r"config\.json is damaged"),
    ],
)
def test_a_missing_or_damaged_file_is_named(copy_of, file, content, cause):
    path = copy_of("neox") / file
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.load_language_model(path.parent)


@pytest.mark.parametrize("kind", architectures.ARCHITECTURES)
def test_every_setting_that_transformers_has_is_accounted_for(kind):
    """If this fails after an upgrade, read what the new setting does."""
    import transformers

    sizes = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads head_dim"
    checked = "architectures add_cross_attention bos_token_id eos_token_id n_embd n_layer n_head n_positions"
    # For training, for other heads than the next token's, for the order of sums, or within the window's limit.
    harmless = (
        "initializer_range use_cache pad_token_id pretraining_tp reorder_and_upcast_attn is_decoder dtype "
        "transformers_version output_hidden_states return_dict chunk_size_feed_forward is_encoder_decoder id2label "
        "label2id problem_type max_window_layers layer_types"
    )
    defaults = architectures.ARCHITECTURES[kind].defaults
    known = {*defaults, *f"{sizes} {checked} {harmless}".split()}
    fields = {each.name: each.default for each in dataclasses.fields(transformers.CONFIG_MAPPING[kind])}
    assert [name for name in fields.keys() - known if "drop" not in name and not name.startswith("summary_")] == []
    assert all(fields[name] == value for name, value in defaults.items() if name in fields)


def test_a_folders_revision_follows_its_files(originals, copy_of):
    revisions = [
        relulab.load_language_model(folder).revision
        for folder in (originals["gpt2"], originals["gpt2"], copy_of("gpt2", {"layer_norm_epsilon": 0.1}))
    ]
    assert revisions[0] == revisions[1] != revisions[2]


@pytest.fixture
def hub(originals, tmp_path, monkeypatch):
    """Serves a tiny model under any name. "gated", "missing", "unmirrored", "broken" and "endless" go wrong."""
    from huggingface_hub import constants

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, path = self.path.split("/")[2], originals["neox"] / self.path.split("/")[-1]
            is_weights = path.suffix == ".safetensors"
            refusals = {"gated": (401, "GatedRepo"), "missing": (404, "RepoNotFound"), "unmirrored": (404, "")}
            status, code = refusals.get(name, (200, ""))
            if status == 200 and not path.exists():
                status, code = 404, "" if name == "mirrored" else "EntryNotFound"
            status = 403 if name == "broken" and is_weights else status
            content = path.read_bytes() if status == 200 else b""
            is_endless = name == "endless" and is_weights
            self.send_response(status)
            self.send_header("Content-Length", str(10**9 if is_endless else len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", code)
            self.end_headers()
            if self.command == "GET" and is_endless:
                server.is_sending.set()
                try:
                    for _ in range(1000):
                        self.wfile.write(bytes(10**6))
                        time.sleep(0.005)
                except OSError:
                    server.was_cut_off.set()
            elif self.command == "GET":
                self.wfile.write(content)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.is_sending, server.was_cut_off = threading.Event(), threading.Event()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_fetched_model_opens_without_a_connection(hub):
    with pytest.raises(loading.NotFetchedError):
        loading.load("some/model", may_download=False)
    first = relulab.load_language_model("some/model")
    hub.shutdown()
    hub.server_close()
    assert relulab.load_language_model("some/model").revision == first.revision == "a" * 40
    with pytest.raises(relulab.RelulabError, match="Check the connection"):
        relulab.load_language_model("some/other")


@pytest.mark.parametrize("name", ["some/model", "some/mirrored"])
def test_a_file_that_a_model_can_do_without_may_be_missing(hub, originals, name):
    assert not (originals["neox"] / "special_tokens_map.json").exists()
    fetched, original = map(relulab.load_language_model, (name, originals["neox"]))
    assert fetched.encode("a b") == original.encode("a b")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("some/gated", "gated.*hf auth login"),
        ("some/missing", "Check its spelling"),
        ("some/unmirrored", "Hugging Face Hub. Check its spelling"),
        ("some/broken", r"model\.safetensors could not be fetched.*403"),
        ("./no such/folder", "no folder"),
    ],
)
def test_a_failed_download_names_its_cause(hub, name, cause):
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.load_language_model(name)


def test_open_refuses_a_bad_model_before_it_serves(command, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    assert "'bert'" in command("open", "--attention", "--model", tmp_path).err
    assert "not the circles lab" in command("open", "--circles", "--model", tmp_path).err


def test_stop_ends_a_download(hub, monkeypatch):
    monkeypatch.setenv("RELULAB_MODEL", "some/endless")
    reader = Reader(lab_of("attention_notebook.py")).act("fetch", wait=False)
    while not hub.is_sending.wait(0.05):
        assert reader.act("tick", wait=False).reply.job
    reader.act("stop", wait=False)
    assert hub.was_cut_off.wait(30)
