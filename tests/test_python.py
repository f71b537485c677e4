"""The public Python names: right answers or clear refusals, never a silent wrong one."""

import pickle
import warnings

import marimo
import numpy as np
import pandas
import pytest
import torch
from pytest import approx
from support import ROOT

import relulab
import train_sms
from relulab import RelulabError, Settings

MESSAGES = ["claim", "meeting"]


@pytest.mark.parametrize(
    "spelled",
    [
        lambda: (neuron for neuron in [1]),
        lambda: torch.tensor([False, True]),
        lambda: np.array([False, True]),
        lambda: [False, True],
        lambda: torch.tensor([1]),
        lambda: np.array([1, 1]),
        lambda: {1},
    ],
)
def test_neurons_can_be_given_in_any_usual_form(shipped, spelled):
    before = relulab.trace(shipped.model, MESSAGES)
    after = relulab.intervene(shipped.model, before, spelled())
    assert after.logit.tolist() == approx((before.logit - before.contributions[:, 1]).tolist(), abs=1e-5)


@pytest.mark.parametrize("neurons", [[0.5], torch.tensor([1.0]), [True], [True, 1], [2], [-1], 0, "0", [[0, 1]]])
def test_neurons_that_mean_nothing_are_refused(shipped, neurons):
    with pytest.raises(RelulabError):
        relulab.intervene(shipped.model, relulab.trace(shipped.model, MESSAGES), neurons)


@pytest.mark.parametrize("texts", ["claim", pandas.DataFrame({"claim": MESSAGES}), {"claim": MESSAGES}, ["a", None]])
def test_what_is_not_a_list_of_texts_is_refused(shipped, texts):
    for call in (relulab.trace, train_sms.explain):
        with pytest.raises(TypeError, match="Pass a list"):
            call(shipped.model, texts)


def test_one_word_is_not_a_list_of_letters():
    with pytest.raises(TypeError, match="Pass a list of words"):
        train_sms.ReadWriteClassifier(words="claim")


@pytest.mark.parametrize("wrap", [pandas.Series, np.array, iter])
def test_a_column_of_texts_is_a_list_of_texts(shipped, wrap):
    assert train_sms.explain(shipped.model, wrap(MESSAGES)) == train_sms.explain(shipped.model, MESSAGES)


def test_saving_warns_that_an_edited_model_is_not_saved(tmp_path):
    run = relulab.load_run(ROOT)
    with warnings.catch_warnings(action="error"):
        run.model.double()
        relulab.save_run(run, tmp_path)
    run.model.V.bias.data += 1
    with pytest.warns(UserWarning, match="torch.save"):
        relulab.save_run(run, tmp_path)
    assert relulab.load_run(tmp_path).model.V.bias.item() == approx(-0.176, abs=1e-3)


def test_settings_take_numpys_numbers_and_arrays(tmp_path):
    theirs = Settings(
        epochs=np.int64(1), seed=np.uint32(3), sweep=np.array(2), hidden=np.int8(3), words=np.array(["free", "txt"]),
        learning_rate=np.float32(0.01), test_fraction=np.float64(0.25), keep_duplicates=np.True_,
        tokenizer=np.str_("words"),
    )  # fmt: skip
    plain = Settings(
        epochs=1, seed=3, sweep=2, hidden=3, words=["free", "txt"], test_fraction=0.25, keep_duplicates=True
    )
    relulab.save_run(relulab.train_run(theirs), tmp_path)
    assert relulab.load_run(tmp_path).settings == theirs == plain
    for wrong in ({"epochs": np.float64(2.5)}, {"epochs": True}, {"hidden": np.arange(3)}, {"words": np.array([])}):
        with pytest.raises(RelulabError):
            Settings(**wrong)


def test_a_loader_that_runs_dry_is_named():
    with pytest.raises(RelulabError, match="no batch in epoch 2"):
        train_sms.train(train_sms.ReadWriteClassifier(), iter([(torch.eye(3), torch.ones(3))]), epochs=2)


def test_credit_and_flip_use_the_module_that_they_are_given():
    run = relulab.load_run(ROOT)
    assert relulab.word_credit(run.model, "claim prize") == approx(relulab.word_credit(run, "claim prize"))
    run.model.W.weight.data[:, 0] = 0
    assert relulab.word_credit(run.model, "claim prize")["claim"] == 0
    assert relulab.flip(run.model, "claim prize").remove.words == ("prize",)
    assert relulab.flip(run, "claim prize").remove.words == ("prize",)


def test_results_display_as_html_and_words_stay_text(shipped):
    model = train_sms.ReadWriteClassifier(["<", "b"], tokenizer="shapes")
    shown = {
        "25 of 128": shipped,
        "+8.74": relulab.word_credit(shipped, "claim prize"),
        "Remove 2 words": relulab.flip(shipped, "claim prize"),
        "&lt;": relulab.word_credit(model, "<b"),
    }
    for words, result in shown.items():
        assert words in result._repr_html_() and result._repr_html_() in marimo.as_html(result).text


def test_a_run_crosses_between_processes(shipped):
    relulab.flip(shipped, "claim")
    again = pickle.loads(pickle.dumps(shipped))
    assert again.held_out == shipped.held_out and again.subject.metrics(again.subject.test).correct == 928


def test_a_misspelled_tokenizer_is_refused():
    with pytest.raises(RelulabError, match="words or shapes"):
        train_sms.ReadWriteClassifier(tokenizer="shape")
