"""The default experiment against an independent implementation's figures, and against torch and scikit-learn."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sklearn_metrics
from support import ACTIVATIONS, INTERPRETATION, RESULTS, ROOT, read_json, snapshot
from torch.utils.data import DataLoader, TensorDataset

import relulab
import train_sms
from relulab.nets.sparse import Counts
from relulab.reader import messages
from relulab.text.data.counts import count_words
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network import batches, randomness
from relulab.text.network.by_hand import HAND_CHOSEN
from relulab.text.network.metrics import measure
from relulab.text.network.module import module_of
from relulab.text.network.weights import forward, network_of
from relulab.text.network.with_torch import Loader
from relulab.text.results.encoding import encode

SAMPLES = ROOT / "tests" / "samples"
SEEDS = st.integers(0, 2**32 - 1) | st.integers(2**32, 2**63)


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
    rows = TensorDataset(torch.tensor(split.counts.dense()).float(), torch.tensor(split.labels).float())
    loader = DataLoader(rows, batch_size=64, shuffle=True, generator=torch.Generator().manual_seed(7))
    ours = Loader(split, relulab.Settings(seed=7))
    for _ in range(3):
        for found, expected in zip(ours, loader, strict=True):
            assert all(map(torch.equal, found, expected))


@given(SEEDS, st.sampled_from([1, 3, 7, 110, 111, 500]), st.integers(1, 9))
def test_a_start_is_what_torch_draws_from_that_seed(seed, word_count, hidden):
    torch.manual_seed(seed)
    model = train_sms.ReadWriteClassifier([f"w{at}" for at in range(word_count)], hidden)
    ours = randomness.initial_networks([5, seed], word_count, hidden)[1]
    for found, expected in zip(ours.arrays, network_of(model).arrays, strict=True):
        np.testing.assert_allclose(found, expected, atol=1.2e-7, rtol=0)  # the last bit depends on the CPU


@given(SEEDS, st.integers(1, 3000))
def test_a_shuffle_is_torchs(seed, count):
    expected = torch.randperm(count, generator=torch.Generator().manual_seed(seed))
    assert randomness.permutation(randomness.generator(seed), count).tolist() == expected.tolist()


@given(st.integers(0, 2**32 - 1), st.integers(0, 300))
def test_the_split_shuffles_as_python_does(seed, count):
    rows = [messages.Message(str(at), 0) for at in range(count)]
    train, test = messages.hold_out(rows, 0.2, seed)
    random.Random(seed).shuffle(rows)
    assert test + train == rows


def test_nothing_reads_or_moves_a_global_generator(tickets, tmp_path):
    def trained(global_seed):
        for seeder in (torch.manual_seed, np.random.seed, random.seed):
            seeder(global_seed)
        before = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()
        run = relulab.train_run(relulab.Settings(data=tickets, positive_label=["urgent"], epochs=2, sweep=2))
        relulab.save_run(run, tmp_path)
        relulab.trace(relulab.load_run(tmp_path).model, ["server"])
        assert (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()) == before
        return encode(run.archives)

    assert trained(1) == trained(2)


def test_torchs_default_type_changes_nothing(small_run, tickets):
    torch.set_default_dtype(torch.float64)
    try:
        again = relulab.train_run(msgspec.structs.replace(small_run.settings, data=tickets))
        assert relulab.load_run(ROOT).model.W.weight.dtype == torch.float32
    finally:
        torch.set_default_dtype(torch.float32)
    assert encode(again.archives) == encode(small_run.archives)


def test_eight_threads_give_the_bytes_that_each_gives_alone(tmp_path):
    def work(seed, folder):
        relulab.save_run(relulab.train_run(relulab.Settings(seed=seed, epochs=2, sweep=20)), folder / str(seed))
        return relulab.load_run(folder / str(seed)).model.W.weight.tolist()

    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(work, range(8), [tmp_path / "together"] * 8))
    assert together == [work(seed, tmp_path / "alone") for seed in range(8)]
    assert snapshot(tmp_path / "together") == snapshot(tmp_path / "alone")


@given(st.integers(0, 999), st.sampled_from([3, 100]), st.integers(1, 12))
def test_the_forward_pass_is_torchs_on_sparse_counts_and_many_seeds(seed, word_count, hidden):
    generator = np.random.RandomState(seed)
    bags = [tuple(sorted(generator.randint(word_count, size=size))) for size in (0, 5, 0, 1, 30, 0)]
    dense = np.array([np.bincount(np.array(bag, dtype=int), minlength=word_count) for bag in bags])
    networks = randomness.initial_networks([0, seed], word_count, hidden)
    model = module_of(networks[1], Vocabulary.of([f"w{at}" for at in range(word_count)], Cutter())).double()
    counts = Counts.of(bags, word_count)
    traced = model.trace(torch.tensor(dense))
    for name, found in forward(networks, counts)._asdict().items():
        expected = getattr(traced, name)
        np.testing.assert_allclose(found[1], expected.detach(), atol=1e-12)
    np.testing.assert_allclose(np.arange(6.0) @ counts, np.arange(6) @ dense)


def test_hand_chosen_weights_and_a_batch_of_one(shipped):
    classifier = module_of(HAND_CHOSEN, shipped.subject.vocabulary)
    assert classifier(torch.tensor([[2.0, 1, 0]])).tolist() == [4]
    first, tie = train_sms.explain(classifier, ["Claim, CLAIM the prize! claims", ""])
    assert (first["counts"], first["hidden_activations"], first["logit"]) == ([2, 1, 0], [4, 0], 4)
    assert (tie["logit"], tie["spam_probability"]) == (0, 0.5)
    assert train_sms.explain(classifier, []) == []


def test_the_check_by_hand_notices_a_broken_model(monkeypatch):
    monkeypatch.setattr(torch, "relu", torch.abs)
    with pytest.raises(relulab.RelulabError, match="check by hand"):
        relulab.train_run(relulab.Settings(epochs=1, sweep=0))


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


@given(
    st.text(st.sampled_from("İıΣς aAbJ_9.!\n中文\u0301\u030c\u093f\u0915\u0e31") | st.characters()),
    st.sampled_from(["words", "shapes"]),
    st.sampled_from([1, 2]),
)
@hypothesis.settings(max_examples=300)
def test_any_token_can_be_a_word_and_is_found_where_it_is_written(text, tokenizer, rule):
    cutter = Cutter(tokenizer, rule)
    tokens = cutter.words(text)
    vocabulary = Vocabulary.of(list(dict.fromkeys(tokens)), cutter)
    assert count_words(vocabulary, [text]).dense()[0].tolist() == [tokens.count(word) for word in vocabulary.words]
    for token, (word, start, end) in zip(tokens, vocabulary.find(text), strict=True):
        written = "".join(cutter.words(cutter.composed(text)[start:end]))
        assert vocabulary.words[word] == token and token.replace("ς", "σ") in written.replace("ς", "σ")


def test_shapes_make_one_word_of_all_phone_numbers():
    assert " ".join(Cutter("shapes").words("Call 0871-555, 150p!! 中文")) == "call 0000 - 000 , 000 p !! 中 文"


@pytest.mark.parametrize("tokenizer", ["words", "shapes"])
def test_a_combining_mark_belongs_to_its_word(tokenizer):
    def top_words(name):
        settings = relulab.Settings(data=SAMPLES / name, tokenizer=tokenizer, top_words=5, epochs=1, sweep=0)
        return relulab.train_run(settings).subject.vocabulary.words

    assert "इनाम" in top_words("hindi.csv")
    assert top_words("vietnamese_nfd.csv") == top_words("vietnamese_nfc.csv") and "miễn" in top_words(
        "vietnamese_nfd.csv"
    )
    assert Cutter(tokenizer, rule=1).words("इनाम")[0] == "इन"
