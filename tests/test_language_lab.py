"""The language lab's first four topics, against transformers."""

import re

import numpy as np
import pytest
import torch
from browser import go_to, notebook, open_page, settled
from hypothesis import given
from hypothesis import strategies as st
from labs import (
    NO_HEAVY_LIBRARIES,
    Reader,
    check_every_topic_fits,
    check_the_address_is_the_state,
    lab_of,
    rewrite,
    text_of,
)
from language_models import real, tiny_folder
from support import HOSTILE_TEXTS

import relulab
from relulab.language import passes, pushes, sampling
from relulab.language.lens import arrival, lens_at
from relulab.language.maps import holding
from relulab.language.passes import Neuron
from relulab.language.views import neurons as neuron_views
from relulab.nets import loading
from relulab.nets.patching import Patched

NOTEBOOK = "language_notebook.py"
TEXT, PLACE, TOKEN = "The keys near the table", 4, 389
PARTS = {  # in transformers: the layers, the final norm, and an MLP's first and last matrix
    "gpt2": ("h", "ln_f", "c_fc", "c_proj"),
    "neox": ("layers", "final_layer_norm", "dense_h_to_4h", "dense_4h_to_h"),
    "llama": ("layers", "norm", "gate_proj", "down_proj"),
}


class Both:
    """One tiny model, as we read it and as transformers does."""

    def __init__(self, folder, kind):
        import transformers

        self.ours, self.theirs = loading.load(str(folder)), transformers.AutoModelForCausalLM.from_pretrained(folder)
        self.ids = tuple(self.ours.ids(TEXT)[0].tolist())
        layers, norm, first, last = PARTS[kind]
        self.layers, self.norm = (getattr(self.theirs.base_model, name) for name in (layers, norm))
        self.reads, self.writes = ([getattr(layer.mlp, name) for layer in self.layers] for name in (first, last))

    def run(self, *hooks):
        with torch.no_grad():
            output = self.theirs(torch.tensor([self.ids]), output_hidden_states=True)
        for hook in hooks:
            hook.remove()
        return output


@pytest.fixture(scope="module", params=PARTS)
def both(request, tmp_path_factory):
    return Both(tiny_folder(tmp_path_factory.mktemp("model"), request.param), request.param)


@pytest.fixture
def lab():
    real(loading.PYTHIA)
    return lab_of(NOTEBOOK)


def part(reader, name):
    return text_of(reader.html.split(f'id="{name}">')[1].split("</table>")[0])


def test_the_lens_reads_each_layers_stream_as_the_model_reads_its_last(both):
    output = both.run()
    with torch.no_grad():
        early = [both.theirs.lm_head(both.norm(each[0, PLACE])) for each in output.hidden_states[:-1]]
    expected = torch.stack([*early, output.logits[0, PLACE]]).softmax(-1).numpy()
    lens = lens_at(both.ours, both.ids, PLACE)
    assert lens.probabilities == pytest.approx(expected, rel=1e-3)
    assert lens.ranks(int(lens.best[1]))[1] == 1 and lens.best.tolist() == expected.argmax(-1).tolist()


def test_a_switch_zeroes_the_neuron_at_that_place_alone(both):
    def zeroed(_, inputs):
        inputs[0][0, PLACE, [3, 7]] = 0

    expected = both.run(both.writes[0].register_forward_pre_hook(zeroed)).logits[0, PLACE].numpy()
    found = passes.next_logits_without(both.ours, both.ids, PLACE, (Neuron(0, 3), Neuron(0, 7)))
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.abs(found - passes.next_logits(both.ours, both.ids, PLACE)).max() > 1e-2


def test_a_push_is_what_the_lift_loses_while_the_norms_spread_is_held(both):
    entering = []
    logits = both.run(both.norm.register_forward_pre_hook(lambda _, inputs: entering.append(inputs[0][0, PLACE])))
    logits, ours = logits.logits[0, PLACE].numpy(), both.ours.transformer
    found = pushes.pushes_on(both.ours, both.ids, PLACE, TOKEN)
    (neuron,) = found.strongest(1)
    less = (
        entering[0].numpy() - found.activations[neuron] * ours.blocks[neuron.layer].mlp.write.weights[:, neuron.index]
    )
    with torch.no_grad():
        shift = getattr(both.norm, "bias", torch.zeros(1))
        rescaled = float(ours.final_norm.spread(less)[0] / ours.final_norm.spread(entering[0].numpy())[0])
        without = both.theirs.lm_head((both.norm(torch.tensor(less)) - shift) * rescaled + shift).numpy()
    assert found.pushes[neuron] == found.pushes.max() > 0.01
    assert pushes.lift(logits, TOKEN) - pushes.lift(without, TOKEN) == pytest.approx(found.pushes[neuron], abs=1e-4)


def test_what_a_neuron_reads_adds_up_to_its_sum_less_the_biases(both):
    sums = []
    both.run(both.reads[1].register_forward_hook(lambda _, __, output: sums.append(output[0, PLACE, 5].item())))
    shift = both.ours.transformer.blocks[1].mlp.norm.shift
    with torch.no_grad():
        biases = 0 if shift is None else both.reads[1](torch.tensor(shift))[5].item()
    reads = pushes.reads_of(both.ours, passes.passed(both.ours, both.ids), PLACE, Neuron(1, 5))
    assert sum(reads) + biases == pytest.approx(sums[0], abs=1e-4) and all(reads)


def test_controls_are_other_neurons_of_the_same_layers(both):
    found, off = pushes.pushes_on(both.ours, both.ids, PLACE, TOKEN), (Neuron(0, 1), Neuron(1, 2), Neuron(1, 3))
    controls = found.controls_for(off)
    assert [[each.layer for each in members] for members in controls] == [[0, 1, 1]] * pushes.CONTROLS
    assert len({each for members in (off, *controls) for each in members}) == 3 * (pushes.CONTROLS + 1)


@given(st.lists(st.floats(-20, 20), min_size=2, max_size=9), st.floats(0.1, 2))
def test_tokens_are_drawn_by_torchs_softmax(logits, temperature):
    chances = sampling.chances_of(np.array(logits), temperature).probabilities
    assert chances == pytest.approx((torch.tensor(logits, dtype=float) / temperature).softmax(0).numpy())
    draws = [sampling.drawn(chances, (step + 0.5) / 200) for step in range(200)]
    assert np.bincount(draws, minlength=len(logits)) / 200 == pytest.approx(chances, abs=0.006)


@given(st.lists(st.integers(1, 3), min_size=2, max_size=7))
def test_the_arrival_is_true_of_the_ranks(ranks):
    outcome, row = arrival(np.array(ranks))
    assert outcome == ("stays" if ranks[-1] == 1 else "passes" if 1 in ranks else "never")
    assert ranks[row] == min(ranks)
    if outcome == "stays":
        assert set(ranks[row:]) == {1} and ranks[:row][-1:] != [1]


@pytest.mark.parametrize(
    ("last_place", "leads", "expected"),
    [
        ([0, 0.6, 0.4, 0.5, 0.9], (2, -2), (True, 3)),
        ([0, 0.6, 0.4], (2, 1), (True, None)),
        ([1, 1], (-0.3, -2), (False, 0)),
        ([1, 1], (1, 2), (False, 0)),
    ],
)
def test_what_the_map_of_the_stream_is_said_to_show(last_place, leads, expected):
    assert holding(Patched(*leads, np.array(last_place)[:, None])) == expected


@pytest.mark.parametrize(
    ("trial", "phrases"),
    [
        ((-1, -1.1, [0.2, -0.3]), ("most of the effect is direct", "larger than any")),
        ((-1, -0.2, [0.2, -0.3]), ("also plays a part", "does not stand out")),
        ((-1, 1.0, [0.2, -1.004]), ("also plays a part", "does not stand out")),
    ],
)
def test_the_words_of_a_switch_follow_its_figures(trial, phrases):
    said = text_of(neuron_views.trial(pushes.Trial(*trial), 2, (0.5, 0.25)))
    assert all(phrase in said for phrase in phrases)


def test_a_student_follows_one_answer_through_the_topics(lab):
    reader, model = Reader(lab), real(loading.PYTHIA)
    chance = torch.tensor(model.trace("Thank you very").logits[-1]).softmax(0).max().item()
    assert re.search(rf"␣much \S+ {chance:.1%}", part(reader, "likeliest"))
    written = model.generate("Thank you very", tokens=20)
    assert " ".join(written.split()) in reader.set(temperature=0).press("Let it write").text
    assert "␣much is the likeliest token after layer 4, and stays" in reader.set(topic="lens").text
    assert "never the likeliest" in reader.set(token=" cheese").text
    assert 'Give it as " much"' in reader.set(token="much").text
    reader.set(topic="neurons", token=None).press("Switch the top 4 off")
    shown = relulab.from_link(f"language/?{reader.address}")
    after = torch.tensor(shown.after).softmax(0)[shown.logits.argmax()].item()
    assert after < 0.2 and f"from {chance:.1%} to {after:.1%}" in reader.text and "larger than any" in reader.text
    assert "off=" not in reader.set(topic="").press("␣much").address and "very+much" in reader.address


def test_the_maps_are_those_of_patch(lab):
    reader = Reader(lab, "topic=patching&behaviour=own&mean_of=1")
    pair = ("The keys near the table", "The key near the table", " are", " is")
    own = "\n".join(
        f'{name} = "{text}"' for name, text in zip(("clean", "corrupted", "right", "wrong"), pair, strict=True)
    )
    effects = np.asarray(relulab.patch(real(loading.PYTHIA), [pair], "heads"))
    layer, head = np.unravel_index(np.abs(effects).argmax(), effects.shape)
    assert f"Head {layer}.{head} has the largest effect, {effects[layer, head]:+.2f}" in reader.set(own=own).text
    assert "ends in a space" in reader.set(own=own.replace('table"', 'table "')).text
    words = (
        own.replace("keys", "{many}").replace("key ", "{one} ")
        + '\n[words]\n"one/many" = ["giraffe/giraffes", "key/keys"]'
    )
    assert "has the largest effect" in reader.set(own=words, mean_of=2).text
    assert "does not do this task" in reader.set(behaviour="ioi", mean_of=None).text


@pytest.mark.parametrize("topic", ["", "lens", "neurons"])
def test_odd_input_stays_text_or_is_refused_beside_its_box(lab, topic):
    reader = Reader(lab, f"topic={topic}&write=2")
    for text in [*HOSTILE_TEXTS[:1], HOSTILE_TEXTS[4], ""]:
        assert "<img" not in reader.set(text=text).html and "<script" not in reader.html
    assert "the limit here is 64" in reader.set(text="a " * 99).text and "<textarea" in reader.html
    assert "no neuron 9.1. Its last is 5.511" in reader.set(text=None, off="9.1").notices


def test_the_model_writes_by_the_notebooks_cell(lab):
    rewrite(lab, lambda logits, _: sampling.Chances(np.arange(len(logits)) == np.argsort(logits)[-2]))
    reader = Reader(lab, "text=We+flew+from+London+to+New&write=1")
    assert "follows your edit" in reader.text and "New Zealand" in part(reader, "written")


@pytest.mark.slow
def test_in_a_browser(browser):
    real(loading.PYTHIA)
    with notebook(NOTEBOOK, **NO_HEAVY_LIBRARIES) as address:
        page = settled(open_page(browser, address))
        check_every_topic_fits(page)
        check_the_address_is_the_state(go_to(page, "Which neurons?"), seed=1, rounds=1)
        assert not page.outside_requests
        page.context.close()


def test_a_map_of_unlike_pairs_bears_no_ones_tokens():
    texts = ["The key{} near the table", "The dog{} near the big red door"]
    pairs = [(text.format("s"), text.format(""), " are", " is") for text in texts]
    assert relulab.patch(real(loading.PYTHIA), pairs).tokens == [str(at) for at in range(-8, 0)]
    with pytest.raises(relulab.RelulabError, match="Only one of the texts begins with a space"):
        relulab.patch(real(loading.PYTHIA), [("The keys", " The key", " are", " is")])
