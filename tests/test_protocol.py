"""The default experiment against an independent implementation's figures, and against torch and scikit-learn."""

import json
import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sklearn_metrics
from support import ACTIVATIONS, INTERPRETATION, RESULTS, ROOT, read_json
from torch.utils.data import DataLoader, TensorDataset

import relulab
import train_sms
from relulab.text.data.counts import count_words
from relulab.text.data.words import Vocabulary, tokenize
from relulab.text.network import batches, model
from relulab.text.network.metrics import measure
from relulab.text.results.saving import encode


@pytest.fixture(scope="module", params=["shipped", "trained now"])
def files(request):
    if request.param == "shipped":
        return {name: read_json(ROOT / name) for name in (RESULTS, ACTIVATIONS, INTERPRETATION)}
    return {name: json.loads(content) for name, content in encode(relulab.train_run().archives).items()}


def test_reference_figures(files):
    results = files[RESULTS]
    held_out = results["held_out"]
    assert (results["train_count"], held_out["count"]) == (4128, 1031)
    assert (held_out["accuracy"], held_out["always_nonspam_accuracy"]) == approx((928 / 1031, 903 / 1031))
    assert (held_out["true_positives"], held_out["false_positives"], held_out["false_negatives"]) == (25, 0, 103)
    assert (held_out["all_zero_inputs"], held_out["all_zero_spam"]) == (996, 103)
    losses = held_out["cross_entropy"], results["train_loss"][0], results["train_loss"][-1]
    assert losses == approx((0.3215, 0.6189, 0.3255), abs=6e-5)
    expected = {
        "W.weight": [[2.552, 2.475, -0.135], [-1.254, -1.317, 2.806]],
        "W.bias": [-0.125, 1.299],
        "V.weight": [[3.107, -1.586]],
        "V.bias": [-0.176],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(results["parameters"][name], values, atol=6e-4)


def test_reference_ablations_and_ceiling(files):
    interpretation = files[INTERPRETATION]
    rows = {(*row["neurons"], row["method"]): row for row in interpretation["ablations"]}
    expected = {(0, "zero"): (0.3409, 25), (0, "mean"): (0.3388, 9), (1, "zero"): (0.6119, 0), (1, "mean"): (0.3224, 0)}
    for key, figures in expected.items():
        assert (rows[key]["held_out"]["cross_entropy"], rows[key]["predictions_changed"]) == approx(figures, abs=6e-5)
    assert interpretation["ceiling"] == approx(
        {"distinct_count_vectors": 9, "accuracy": 928 / 1031, "cross_entropy": 0.32123}, abs=6e-6
    )
    assert [row["epoch"] for row in interpretation["history"]] == list(range(41))
    eight = interpretation["fixed_split_initialization_sweep"][8]
    assert (eight["initialization_seed"], eight["predictions_disagree_with_saved"]) == (8, 0)
    assert eight["parameters"]["V.bias"] == approx([1.557], abs=1e-3)
    assert eight["held_out_active_counts"] == [1006, 0]


def test_every_record_matches_a_longhand_calculation(files):
    weights = {name: np.array(values) for name, values in files[RESULTS]["parameters"].items()}
    records = files[ACTIVATIONS]["records"]
    counts = np.array(
        [
            [re.findall(r"\w+", row["message"].lower()).count(word) for word in ("claim", "prize", "meeting")]
            for row in records
        ]
    )
    preactivations = counts @ weights["W.weight"].T + weights["W.bias"]
    contributions = np.maximum(preactivations, 0) * weights["V.weight"]
    logits = contributions.sum(axis=1) + weights["V.bias"]
    longhand = {
        "counts": counts,
        "preactivations": preactivations,
        "activations": np.maximum(preactivations, 0),
        "contributions": contributions,
        "logit": logits,
        "probability": 1 / (1 + np.exp(-logits)),
    }
    for name, values in longhand.items():
        np.testing.assert_allclose([row[name] for row in records], values, atol=1e-9)
    assert (len(records), sum(row["label"] for row in records)) == (5159, 642)
    assert type(records[0]["counts"][0]) is float


@pytest.mark.parametrize("dense_cells", [8_000_000, 1000])
def test_batches_come_in_the_order_of_dataloader(shipped, monkeypatch, dense_cells):
    monkeypatch.setattr(batches, "_DENSE_CELLS", dense_cells)
    split = shipped.subject.train
    rows = TensorDataset(split.dense(split.vector_of), split.labels.float())
    loader = DataLoader(rows, batch_size=64, shuffle=True, generator=torch.Generator().manual_seed(7))
    ours = batches.Batches(split, 64, 7)
    for _ in range(3):
        for found, expected in zip(ours, loader, strict=True):
            assert all(map(torch.equal, found, expected))


def test_the_model_starts_as_the_seed_says_and_leaves_global_randomness_alone():
    torch.manual_seed(42)
    layers = torch.nn.Linear(3, 2), torch.nn.Linear(2, 1)
    state = torch.get_rng_state()
    ours = model.initial_model(Vocabulary.of(["a", "b", "c"]), 2, 42)
    assert torch.equal(ours.W.weight, layers[0].weight) and torch.equal(ours.V.bias, layers[1].bias)
    assert torch.equal(state, torch.get_rng_state())


def test_hand_chosen_weights_and_a_batch_of_one():
    classifier = train_sms.ReadWriteClassifier()
    classifier.load_state_dict({name: torch.tensor(values) for name, values in model.HAND_CHOSEN.items()})
    assert classifier(torch.tensor([[2.0, 1, 0]])).tolist() == [4]
    first, tie = train_sms.explain(classifier, ["Claim, CLAIM the prize! claims", ""])
    assert (first["counts"], first["hidden_activations"], first["logit"]) == ([2, 1, 0], [4, 0], 4)
    assert (tie["logit"], tie["spam_probability"]) == (0, 0.5)
    assert train_sms.explain(classifier, []) == []


def test_the_check_by_hand_notices_a_broken_model(monkeypatch):
    monkeypatch.setattr(torch, "relu", torch.abs)
    with pytest.raises(relulab.RelulabError, match="check by hand"):
        model.check_by_hand()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.sampled_from([0.0, -0.5, 3.0]) | st.floats(-9, 9), st.integers(0, 1)), min_size=2))
def test_metrics_match_scikit_learn(rows):
    logits, labels = map(np.array, zip(*rows, strict=True))
    ours, said = measure(logits, [1 - labels, labels]), logits > 0
    assert ours.accuracy == approx(sklearn_metrics.accuracy_score(labels, said))
    assert ours.mcc == approx(sklearn_metrics.matthews_corrcoef(labels, said))
    assert ours.spam_precision == approx(sklearn_metrics.precision_score(labels, said, zero_division=0))
    assert ours.spam_recall == approx(sklearn_metrics.recall_score(labels, said, zero_division=0))
    assert ours.cross_entropy == approx(sklearn_metrics.log_loss(labels, 1 / (1 + np.exp(-logits)), labels=[0, 1]))


@given(st.text(st.sampled_from("İıΣς aAb_9.!\n中文") | st.characters()), st.sampled_from(["words", "shapes"]))
def test_any_token_can_be_a_word_and_is_found_where_it_is_written(text, tokenizer):
    tokens = tokenize(text, tokenizer)
    vocabulary = Vocabulary.of(list(dict.fromkeys(tokens)), tokenizer)
    assert count_words(vocabulary, [text])[0].tolist() == [tokens.count(word) for word in vocabulary.words]
    for token, (start, end) in zip(tokens, vocabulary.find(text), strict=True):
        assert token.replace("ς", "σ") in "".join(tokenize(text[start:end], tokenizer)).replace("ς", "σ")


def test_shapes_make_one_word_of_all_phone_numbers():
    assert tokenize("Call 0871-555, 150p!! 中文", "shapes") == [
        "call",
        "0000",
        "-",
        "000",
        ",",
        "000",
        "p",
        "!!",
        "中",
        "文",
    ]
