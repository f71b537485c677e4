"""What a student might do to a model or pass by mistake. Each gives the right answer or an error."""

import copy
import dataclasses
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients
from pytest import approx
from support import ROOT
from torch import nn
from torch.nn.utils import prune

import relulab
from relulab import RelulabError, Settings
from train_sms import ReadWriteClassifier, explain, train

MESSAGE, COUNTS = "claim claim prize meeting", torch.tensor([[2.0, 1.0, 1.0]])


@pytest.fixture
def run(shipped):
    """The shipped run, with a model that no other test shares."""
    fresh = copy.copy(shipped)
    vars(fresh).pop("model", None)
    return fresh


class Squashing(nn.Linear):
    def forward(self, counts):
        return super().forward(counts).tanh()


def subclassed(model, **methods):
    model.__class__ = type("Subclass", (ReadWriteClassifier,), methods)


def doubled_in_trace(self, counts):
    traced = ReadWriteClassifier.trace(self, counts)
    return dataclasses.replace(traced, logit=2 * traced.logit)


def with_tanh(self, counts):
    return self.write(self.W(counts), self.W(counts).tanh())


def captums_credit(model):
    return IntegratedGradients(model).attribute(COUNTS, n_steps=2000, method="riemann_middle")[0].tolist()


def credit_by_word(model):
    credit = relulab.word_credit(model, MESSAGE)
    return [credit[word] for word in ("claim", "prize", "meeting")]


AROUND_THE_TRACE = {
    "forward": lambda model: subclassed(model, forward=lambda self, counts: -self.trace(counts).logit),
    "forward of one object": lambda model: setattr(model, "forward", lambda counts: -model.trace(counts).logit),
    "hook": lambda model: model.register_forward_hook(lambda _, inputs, scores: 2 * scores),
    "hook in place": lambda model: model.register_forward_hook(lambda _, inputs, scores: scores.mul_(2)),
    "pre-hook": lambda model: model.register_forward_pre_hook(lambda _, inputs: inputs[0] / 2),
}
INSIDE_THE_TRACE = {
    "tanh": lambda model: subclassed(model, trace=with_tanh),
    "hook on W": lambda model: model.W.register_forward_hook(lambda _, inputs, sums: sums * torch.tensor([0, 1])),
    "hook on V": lambda model: model.V.register_forward_hook(lambda _, inputs, scores: 2 * scores),
    "another layer": lambda model: setattr(model.W, "__class__", Squashing),
}
STILL_THE_WEIGHTS = {
    "edit": lambda model: model.W.weight.data[:, 0].mul_(0.3),
    "no bias": lambda model: setattr(model.W, "bias", None),
    "pruned": lambda model: prune.l1_unstructured(model.W, "weight", 2),
    "pruned, then edited": lambda model: prune.identity(model.V, "weight").weight_orig.data.mul_(2),
    "observer": lambda model: model.register_forward_hook(lambda *_: None),
    "same forward": lambda model: subclassed(model, forward=lambda self, x: self.V(self.W(x).relu())[:, 0]),
}


def each(changes):
    return pytest.mark.parametrize("change", changes.values(), ids=changes)


@each(AROUND_THE_TRACE)
def test_a_trace_that_would_not_explain_the_models_scores_is_refused(run, change):
    before = relulab.trace(run.model, [MESSAGE])
    change(run.model)
    for call in (relulab.trace, explain, lambda model, _: relulab.intervene(model, before, [0])):
        with pytest.raises(RelulabError, match="hook on the model"):
            call(run.model, [MESSAGE])


@each(INSIDE_THE_TRACE | STILL_THE_WEIGHTS)
def test_trace_and_intervene_follow_the_models_own_call(run, change):
    change(run.model)
    traced = relulab.trace(run.model, [MESSAGE])
    assert traced.contributions.equal(traced.activations * run.model.V.weight)
    assert traced.logit.item() == explain(run.model, [MESSAGE])[0]["logit"] == approx(run.model(COUNTS).item())
    after = relulab.intervene(run.model, traced, [0])
    run.model.V.register_forward_pre_hook(lambda _, inputs: inputs[0] * torch.tensor([0, 1]))
    assert after.logit.item() == approx(run.model(COUNTS).item())


@each(AROUND_THE_TRACE | INSIDE_THE_TRACE)
@pytest.mark.parametrize("call", [relulab.word_credit, relulab.flip])
def test_a_model_that_is_more_than_its_weights_is_not_explained_by_them(run, change, call):
    change(run.model)
    for model in (run, run.model):
        with pytest.raises(RelulabError, match="a hook, a subclass"):
            call(model, MESSAGE)


@each(STILL_THE_WEIGHTS)
def test_credit_and_flip_follow_a_runs_edited_model(run, change):
    change(run.model)
    assert credit_by_word(run) == approx(captums_credit(run.model), abs=0.02)
    added = relulab.flip(run, MESSAGE).add
    counts = torch.tensor([[added.message.split().count(word) for word in ("claim", "prize", "meeting")]]).float()
    assert added.logit == approx(run.model(counts).item(), abs=1e-4)


def test_a_constant_changes_no_credit_but_does_change_a_flip(run):
    run.model.register_forward_hook(lambda _, inputs, scores: scores - 2.9)
    assert credit_by_word(run) == approx(captums_credit(run.model), abs=0.02)
    with pytest.raises(RelulabError):
        relulab.flip(run, MESSAGE)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_rounding_is_not_taken_for_a_change(dtype):
    torch.manual_seed(0)
    model = ReadWriteClassifier([f"w{at}" for at in range(2000)], 64).to(dtype)
    model.register_forward_hook(lambda *_: None)
    assert relulab.word_credit(model, "w1 w2 " * 50) and relulab.flip(model, "w1 w2")
    relulab.intervene(model, relulab.trace(model, ["w1"]), [0])


def test_a_hook_on_a_layer_sees_one_pass_a_call(run):
    seen = []
    run.model.V.register_forward_hook(lambda *_: seen.append(1))
    relulab.intervene(run.model, relulab.trace(run.model, [MESSAGE]), [0])
    assert len(seen) == 2


def test_dropout_is_traced_as_the_model_would_draw_it(run):
    run.model.V.register_forward_pre_hook(lambda _, inputs: nn.functional.dropout(inputs[0]))
    run.model.register_forward_hook(lambda *_: None)
    torch.manual_seed(0)
    traced = relulab.trace(run.model, [MESSAGE] * 20)
    torch.manual_seed(0)
    assert traced.logit.equal(run.model(COUNTS.repeat(20, 1)))
    torch.manual_seed(0)
    assert relulab.intervene(run.model, traced, []).logit.equal(traced.logit)


@pytest.mark.parametrize("call", [relulab.word_credit, relulab.flip])
@each(
    {
        "NaN": lambda model: model.W.weight.data[0, 2:].fill_(torch.nan),
        "infinite": lambda model: model.V.bias.data.fill_(torch.inf),
        "two layers": lambda model: setattr(model, "W", nn.Sequential(model.W, nn.Tanh())),
        "two scores": lambda model: setattr(model, "V", nn.Linear(2, 2)),
        "other words": lambda model: setattr(model, "W", nn.Linear(4, 2)),
    }
)
def test_weights_that_give_no_score_are_refused(run, change, call):
    change(run.model)
    with pytest.raises(RelulabError):
        call(run, "claim")


def test_saving_warns_of_a_replaced_layer(run, tmp_path):
    run.model.W = nn.Sequential(run.model.W)
    with pytest.warns(UserWarning, match="was changed"):
        relulab.save_run(run, tmp_path)


def test_a_dict_gives_each_neuron_its_value(run):
    before, (write,), bias = relulab.trace(run.model, [MESSAGE, "prize"]), run.model.V.weight, run.model.V.bias
    for value in (2.0, 0, torch.tensor([1.0, 3.0])):
        longhand = before.activations[:, 0] * write[0] + value * write[1] + bias
        assert relulab.intervene(run.model, before, {1: value}).logit.tolist() == approx(longhand.tolist())
    assert relulab.intervene(run.model, before, {1: 2.0}, 2.0).activations[:, 1].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("neurons", "values"),
    [
        ({1: 2.0}, 3.0), ({0: True, 1: False}, 0), ({1: [1, 2, 3]}, 0), ({1: torch.nan}, 0), ({2: 1.0}, 0),
        ([1], torch.nan), ([1], None), ([1], {1: 2.0}), ([1], {1.0, 2.0}), ([1], torch.ones(3, 2)), ([1], [1, 2, 3]),
    ],
)  # fmt: skip
def test_values_that_mean_nothing_are_refused(run, neurons, values):
    with pytest.raises(RelulabError):
        relulab.intervene(run.model, relulab.trace(run.model, [MESSAGE, "prize"]), neurons, values)


def test_one_message_takes_many_values_and_other_neurons_values_are_ignored(run):
    after = relulab.intervene(run.model, relulab.trace(run.model, [MESSAGE]), [1], [[torch.nan, at] for at in range(3)])
    assert after.activations[:, 1].tolist() == [0, 1, 2] and len(after.preactivations) == len(after.logit) == 3


@pytest.mark.parametrize("hidden", [1, 2, 3])
def test_another_models_trace_is_refused(run, hidden):
    other = ReadWriteClassifier(hidden=hidden)
    other.W.bias.data += 5
    for traced in (relulab.trace(other, [MESSAGE]), other.trace(COUNTS)):
        with pytest.raises(RelulabError, match="another model"):
            relulab.intervene(run.model, traced, [0])


def test_a_trace_lasts_until_the_weights_that_read_change(run):
    before = pickle.loads(pickle.dumps(relulab.trace(run.model, [MESSAGE])))
    relulab.intervene(run.model, relulab.intervene(run.model, run.model.trace(COUNTS), [0]), [1])
    run.model.V.weight.data *= 2
    assert relulab.intervene(copy.deepcopy(run.model), before, []).logit.item() == approx(run.model(COUNTS).item())
    run.model.W.weight.data *= 2
    with pytest.raises(RelulabError, match="Trace again"):
        relulab.intervene(run.model, before, [])


def test_an_intervention_that_would_skip_part_of_a_subclass_is_refused(run):
    subclassed(run.model, trace=doubled_in_trace)
    with pytest.raises(RelulabError, match="Move it into `write`"):
        relulab.intervene(run.model, relulab.trace(run.model, [MESSAGE]), [0])


def test_an_argument_of_the_wrong_kind_is_named(run, tmp_path):
    for call in (
        lambda: relulab.trace(run, [MESSAGE]),
        lambda: relulab.intervene(run.model, [MESSAGE], [0]),
        lambda: relulab.save_run(run.model, tmp_path),
        lambda: relulab.train_run({"epochs": 1}),
    ):
        with pytest.raises(TypeError, match="Pass"):
            call()


@pytest.mark.parametrize("labels", [[-1, 1, 1], [1, 2, 2], [0, 1, torch.nan]])
def test_labels_outside_0_to_1_are_refused_before_they_move_a_weight(run, labels):
    with pytest.raises(RelulabError, match="from 0 to 1"):
        train(run.model, [(torch.eye(3), torch.tensor(labels))])
    assert not run.model_was_changed


@pytest.mark.parametrize("labels", [[0.1, 0.9, 0.5], [True, False, True], [0, 1, 1]])
def test_labels_from_0_to_1_give_the_longhand_loss(run, labels):
    spam, share = run.model(torch.eye(3)).sigmoid(), torch.tensor(labels).float()
    longhand = -(share * spam.log() + (1 - share) * (1 - spam).log()).mean().item()
    assert train(run.model, [(torch.eye(3), torch.tensor(labels))], epochs=1) == approx([longhand], rel=1e-3)


@pytest.mark.parametrize("bad", [{"epochs": -1}, {"epochs": True}, {"learning_rate": True}, {"learning_rate": np.inf}])
def test_a_schedule_that_means_nothing_is_refused(run, bad):
    with pytest.raises(RelulabError, match=next(iter(bad))):
        train(run.model, [(torch.eye(3), torch.ones(3))], **bad)


def test_keep_duplicates_means_what_it_says():
    assert not any(Settings(keep_duplicates=no).keep_duplicates for no in ("False", "no", "0", 0, None, np.False_))
    assert all(Settings(keep_duplicates=yes).keep_duplicates for yes in ("True", "yes", "1", 1, np.True_))


@pytest.mark.parametrize(
    "bad",
    [
        {"keep_duplicates": "never"},
        {"keep_duplicates": [False]},
        {"learning_rate": True},
        {"words": ["free", None]},
        {"words": ["free", np.nan]},
        {"class_names": {"good", "bad"}},
        {"class_names": {0: "bad", 1: "good"}},
        {"class_names": {"good": 1, "bad": 0}},
        {"positive_label": {"late": 1, "fine": 0}},
    ],
)
def test_a_setting_that_would_be_misread_is_refused(bad):
    with pytest.raises(RelulabError, match=next(iter(bad)).replace("_", ".")):
        Settings(data="mail.csv", **bad)


def test_a_set_is_sorted_and_a_dict_keeps_its_order():
    words = ["txt", "free", "win", "call", "now", "stop", "cash"]
    for given, expected in ((set(words), sorted(words)), (dict.fromkeys(words, 1).keys(), words)):
        settings = Settings(data="mail.csv", words=given, positive_label=given)
        assert list(settings.words) == list(settings.positive_label) == expected
        assert explain(ReadWriteClassifier(given), ["txt"])[0]["counts"].index(1) == expected.index("txt")


def test_a_run_whose_model_was_never_read_is_explained_without_torch():
    program = "import relulab; run = relulab.load_run(); relulab.word_credit(run, 'claim'); relulab.flip(run, 'claim')"
    without_torch = os.environ | {"PYTHONPATH": str(ROOT / "tests" / "unimportable")}
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=without_torch, check=True)
