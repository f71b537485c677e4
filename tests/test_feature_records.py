"""Saved features: the record, SAELens both ways, the command, and what goes to a site."""

import json
import shutil

import numpy as np
import pytest
from feature_models import FROZEN, MODEL, TEXTS, parts, tiny, trained
from safetensors.numpy import save_file

import relulab
from relulab.cli.saved import SavedFeatures
from relulab.kit import browser, records
from relulab.language.features import firing, record, study, supply

STREAM = np.random.RandomState(0).randn(20, 16).astype(np.float32)
QUICK = ("--model", MODEL, "--layer", 1, "--latents", 16, "--top-k", 3)


@pytest.fixture
def saved(tmp_path):
    trained().save(tmp_path / "saved")
    return tmp_path / "saved"


def test_saved_features_load_as_they_were(saved):
    loaded = relulab.load_features(saved)
    assert repr(loaded) == repr(trained()) and "dead=" in repr(loaded)
    np.testing.assert_allclose(
        loaded.decode(loaded.encode(STREAM)), trained().decode(trained().encode(STREAM)), atol=1e-5
    )
    assert json.loads((saved / "features.json").read_text())["revision"] == tiny().revision
    assert record.holds(saved) and SavedFeatures(saved).verify(None).startswith("Verified")


@pytest.mark.parametrize(("layer", "hook"), [(0, "blocks.0.hook_resid_pre"), (2, "blocks.1.hook_resid_post")])
def test_the_first_stream_and_the_last_have_features_too(tmp_path, layer, hook):
    relulab.train_features(tiny(), layer, texts=TEXTS[:6], latents=3).save(tmp_path)
    assert json.loads((tmp_path / "cfg.json").read_text())["metadata"]["hook_name"] == hook
    assert relulab.load_features(tmp_path).layer == layer
    page, holds_a_users_texts = SavedFeatures(tmp_path).report(tmp_path / "report.html", None)
    assert holds_a_users_texts and page.count("Where it fires most") == 3


def test_features_of_the_first_format_open_and_verify():
    features = relulab.load_features(FROZEN / "format-1")
    assert (features.layer, features.latents, features.top_k) == (1, 16, 3)
    assert SavedFeatures(FROZEN / "format-1").verify(None).startswith("Verified")


@pytest.mark.parametrize(
    "name", ["cfg.json", "sae_weights.safetensors", "features.json", "evidence.safetensors", records.LIST_FILE]
)
def test_a_changed_or_missing_file_is_named(saved, name):
    (saved / name).write_bytes((saved / name).read_bytes()[:-3] + b"xyz")
    with pytest.raises(relulab.RelulabError, match=name):
        relulab.load_features(saved)
    (saved / name).unlink()
    with pytest.raises(relulab.RelulabError, match=name):
        relulab.load_features(saved)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda about: about["held_out"].update(rebuilt=1.0), "“rebuilt” for the held-out text as 1,"),
        (lambda about: about.update(dead=40), "dead latents as 40"),
        (lambda about: about.update(found_again=0), "found again as 0"),
        (lambda about: about.update(revision="abc"), "at revision abc"),
        (lambda about: about["settings"].update(layer=0), "do not fit together"),
        (lambda about: about.update(format_version=2), "format 2"),
    ],
)
def test_verify_finds_a_wrong_figure_under_a_right_hash(saved, change, words):
    files = records.read_record(saved, record.KIND)
    change(about := json.loads(files["features.json"]))
    records.save_record(saved, record.KIND, files | {"features.json": json.dumps(about).encode()})
    with pytest.raises(relulab.RelulabError, match=words):
        SavedFeatures(saved).verify(None)


@pytest.mark.slow
def test_saelens_loads_our_features(saved):
    import torch
    from sae_lens import SAE

    theirs = SAE.load_from_disk(saved)
    assert theirs.cfg.metadata.hook_name == "blocks.1.hook_resid_pre"
    with torch.no_grad():
        latents, rebuilt = theirs.encode(torch.from_numpy(STREAM)), theirs(torch.from_numpy(STREAM))
    np.testing.assert_allclose(latents, trained().encode(STREAM), atol=1e-5)
    np.testing.assert_allclose(rebuilt, trained().decode(trained().encode(STREAM)), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("apply_b_dec_to_input", [True, False])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("StandardSAE", {}),
        ("StandardSAE", {"dtype": "bfloat16"}),
        ("TopKSAE", {"k": 5}),
        ("TopKSAE", {"k": 5, "rescale_acts_by_decoder_norm": True}),
        ("TopKTrainingSAE", {"k": 5}),
    ],
)
def test_we_load_what_saelens_saves(tmp_path, kind, options, apply_b_dec_to_input):
    import sae_lens
    import torch

    torch.manual_seed(0)
    config = getattr(sae_lens, f"{kind}Config")(d_in=16, d_sae=40, apply_b_dec_to_input=apply_b_dec_to_input, **options)
    config.metadata.hook_name = "blocks.0.hook_resid_post"
    theirs = getattr(sae_lens, kind)(config).requires_grad_(False)
    for weights in theirs.parameters():
        weights += 0.3 * torch.randn_like(weights)
    theirs.save_model(tmp_path)
    ours, theirs = relulab.load_features(tmp_path), theirs.float()
    assert (ours.layer, ours.top_k, ours.recovered) == (1, options.get("k"), None)
    np.testing.assert_allclose(ours.encode(STREAM), theirs.encode(torch.from_numpy(STREAM)), atol=1e-4)
    np.testing.assert_allclose(ours.decode(ours.encode(STREAM)), theirs(torch.from_numpy(STREAM)), atol=1e-4)


def foreign(folder, **config):
    draw = np.random.RandomState(1)
    shapes = {"W_enc": (16, 8), "b_enc": (8,), "W_dec": (8, 16), "b_dec": (16,)}
    save_file(
        {name: draw.randn(*shape).astype(np.float32) for name, shape in shapes.items()},
        folder / "sae_weights.safetensors",
    )
    (folder / "cfg.json").write_text(json.dumps({"d_in": 16, "d_sae": 8} | config))
    return relulab.load_features(folder)


def test_an_older_layout_and_a_centred_stream_are_read_rightly(tmp_path):
    older = foreign(
        tmp_path, activation_fn_str="topk", activation_fn_kwargs={"k": 2}, hook_point="blocks.4.hook_resid_pre"
    )
    assert (older.top_k, older.layer) == (2, 4)
    plain = foreign(tmp_path, hook_name="blocks.4.hook_mlp_out")
    centring = foreign(tmp_path, metadata={"model_from_pretrained_kwargs": {"center_writing_weights": True}})
    assert plain.layer is None
    np.testing.assert_allclose(centring.encode(STREAM + 2), plain.encode(STREAM - STREAM.mean(1)[:, None]), atol=1e-4)
    with pytest.raises(relulab.RelulabError, match="did not train"):
        SavedFeatures(tmp_path).verify(None)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"architecture": "jumprelu"}, "of the kind 'jumprelu'"),
        ({"activation_fn_str": "tanh-relu"}, "of the kind 'tanh-relu'"),
        ({"normalize_activations": "layer_norm"}, "rescales each input"),
        ({"architecture": "topk", "k": 9}, "its k is 9"),
        ({"d_sae": 9}, "do not fit together"),
    ],
)
def test_an_autoencoder_that_would_be_misread_is_refused(tmp_path, config, words):
    with pytest.raises(relulab.RelulabError, match=words):
        foreign(tmp_path, **config)


def test_the_command_trains_on_a_file_and_its_folder_verifies_and_reports(command, tmp_path):
    rows = "".join(f'{at};"<b>{text.replace(chr(34), "")}"\n' for at, text in enumerate(TEXTS[:20]))
    (tmp_path / "texts.csv").write_text(f"id;Text\n{rows}", encoding="utf-8")
    done = command("features", *QUICK, "--data", "texts.csv", "--output", "mine")
    assert done.status == 0 and "Read 20 texts" in done.err and "Can you trust them?" in done.out
    assert "holds a sample of your texts" in done.out
    assert command("verify", "mine").out.startswith("Verified")
    assert command("report", "mine", "--output", "report.html").status == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("Where it fires most") == 16 and "&lt;" in page and "<script" not in page
    assert "moved to" in command("features", *QUICK, "--data", "texts.csv", "--seed", 1, "--output", "mine").out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--output", "."), "holds other files"),
        (("--output", "new", "--data", "nowhere.txt"), "nowhere.txt"),
        (("--output", "new", "--data", "few.txt"), "at least 2 different texts"),
        (("--output", "new", "--lines"), "Name it with --data"),
        (("--output", "new", "--layer", 7), "from 0 to 2"),
    ],
)
def test_the_command_refuses_in_a_line_and_writes_nothing(command, tmp_path, flags, words):
    (tmp_path / "few.txt").write_text("Too few words.\n")
    done = command("features", *QUICK, *flags)
    assert done.status != 0 and words in done.err and "Traceback" not in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["few.txt"]


def test_a_record_and_its_model_can_move_together(tmp_path):
    shutil.copytree(FROZEN, tmp_path / "moved")
    assert record.model_of(tmp_path / "moved" / "format-1") == str((tmp_path / "moved" / "model").resolve())


def test_a_users_texts_reach_a_site_only_when_that_is_asked_for(saved):
    with pytest.raises(relulab.RelulabError, match="--publish-messages"):
        supply.to_publish(saved, publish_messages=False)
    assert not supply.to_publish(saved, publish_messages=True).is_own_writing


def test_a_browser_reads_what_the_sites_build_sets_aside(monkeypatch, tmp_path, empty_store):
    monkeypatch.setenv("RELULAB_CACHE", str(tmp_path))
    monkeypatch.setattr(study, "_TRAINING_BATCHES", range(1))
    monkeypatch.setattr(study.training, "STEPS", 5)
    model, said = parts()[0], []
    files = supply.site_files(model, said.append)
    assert supply.site_files(model, said.append) == files and len(said) == 1  # the second build trains nothing
    assert not any(str(MODEL.parent).encode() in content for content in files.values())
    built = supply.at_hand(model)
    expected = firing.firing(model, built.texts.training, built.units)

    for module in (supply, firing):
        monkeypatch.setattr(module, "IN_BROWSER", True)
    monkeypatch.setattr(browser, "has_file", files.__contains__)
    monkeypatch.setattr(browser, "fetch", files.__getitem__)
    monkeypatch.setattr(firing.running, "value_at", None)  # so that nothing can be computed
    fetched = supply.at_hand(model)
    assert fetched is not built and fetched.trust == built.trust and fetched.is_own_writing
    for found, wanted in zip(firing.firing(model, fetched.texts.training, fetched.units), expected, strict=True):
        assert np.array_equal(found, wanted)
