"""Over each lab's whole range of settings, a verdict on the page is true by a rule that is worked out here."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from labs import Reader, lab_of, text_of
from scipy.stats import binomtest

NUMBER = r"[-+]?\d[\d,]*\.?\d*(?:e-?\d+)?"


@pytest.fixture(scope="module")
def labs():
    return {name: lab_of(f"{name}notebook.py") for name in ("", "circles_", "superposition_")}


def opened(lab, choices):
    reader = Reader(lab, urlencode({name: value for name, value in choices.items() if value is not None}))
    while "Train the autoencoders" in reader.text or "Train this model" in reader.text:
        reader.press("Train th")
    assert not re.search(r"[-−]0\.0*%|\bnan\b", reader.text)
    return reader


def said(reader, name="verdict", end="</div></div>"):
    return text_of(reader.html.split(f'id="{name}">')[1].split(end)[0]).replace("−", "-")


def figures(pattern, text):
    return [float(each.replace(",", "")) for each in re.search(pattern.replace("#", f"({NUMBER})"), text).groups()]


def choices(**strategies):
    return st.fixed_dictionaries(strategies)


YES_NO = st.sampled_from(["yes", "yes", "no"])
TOY = {
    "probability": st.sampled_from([1, 0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.01, 0.001]),
    "importance": st.sampled_from([0.1, 0.5, 0.9, 1]),
    "bias": YES_NO,
    "relu": YES_NO,
    "seed": st.none() | st.integers(0, 50),
}
PENALTY, TOP_K = st.sampled_from([0, 0.02, 0.3, 1, 2]), st.none() | st.integers(1, 4)


def savings(W, bias, toy):
    """(feature,) the share of its error that the model saves against ignoring it, on plain random inputs."""
    draw, p = np.random.RandomState(1), toy["probability"]
    x = draw.rand(count := 100_000 if p > 0.02 else 500_000, W.shape[1]) * (draw.rand(count, W.shape[1]) < p)
    output = (x @ W.T) @ W + bias
    output = output if toy["relu"] == "no" else output.clip(0)
    ignoring = x if toy["bias"] == "no" else x - x.mean(axis=0)
    return 1 - ((output - x) ** 2).mean(axis=0) / (ignoring**2).mean(axis=0)


@settings(max_examples=40)
@given(choices(**TOY, topic=st.sampled_from(["", "larger"]), features=st.integers(2, 24), hidden=st.integers(1, 8)))
@example({"topic": "larger", "probability": 1, "importance": 0.1, "bias": "yes", "relu": "yes"})
@example({"topic": "", "probability": 1, "bias": "no", "relu": "yes"})
def test_what_a_toy_model_keeps(labs, toy):
    from relulab.superposition.controls import results

    lab = labs["superposition_"]
    text, state = said(reader := opened(lab, toy)), lab.value_at(reader.address)._scene.state
    model = results.larger(state.larger_setup) if toy["topic"] else lab.value_at(reader.address)
    saved, long, hidden = savings(model.W, model.bias, toy), np.linalg.norm(model.W, axis=0) > 0.5, len(model.W)
    surely, perhaps = saved > 0.3, saved > 0.1  # the page draws its line between these
    if "unclear" in text:
        assert (long & surely).sum() <= hidden and "superposition" not in text and "keeps." in text
        assert figures("It has # long", text) == [long.sum()]
    else:
        (kept,) = figures("keeps # of", text)
        assert (long & surely).sum() <= kept <= (long & perhaps).sum()
        assert ("superposition" in text) == (kept > hidden and toy["relu"] == "yes")
        assert "no more than it has" not in text or (surely.sum() <= kept <= hidden)


@settings(max_examples=25)
@given(
    choices(
        **TOY,
        child=st.none() | st.integers(1, 4),
        chance=st.sampled_from([0.01, 0.1, 0.5, 0.9, 1]),
        pair_latents=st.sampled_from([1, 4, 10, 24]),
        pair_penalty=PENALTY,
        pair_top_k=TOP_K,
    )
)
@example({"chance": 0.5, "pair_penalty": 1})
@example({"child": 1, "chance": 0.1})
@example({"pair_top_k": 4})
def test_a_dependent_pair(labs, pair):
    reader = opened(labs["superposition_"], pair | {"topic": "pair"})
    text, W = said(reader), reader.lab.value_at(reader.address).W
    alone, parent, _, child, _, blend = figures("the parent # # the child # # the blend # #", reader.text)
    total, name = parent + child + blend, text.split(".")[0]
    number = int(re.search(r'data-key="child">.*?value="(\d)" selected', reader.html)[1])
    others = np.delete(W, [0, number], axis=1)
    others, both = others[:, np.linalg.norm(others, axis=0) > 0.5], W[:, 0] + W[:, number]
    points_at_a_third = (both @ others / np.linalg.norm(others, axis=0) > 0.95 * np.linalg.norm(both)).any()
    assert {
        "Separate": min(parent, child) > 0.15 * total and blend < 0.55 * total,
        "Absorbed": parent < alone,
        "Merged": child < 0.34 * total,
        "Mistaken": points_at_a_third and blend > 0.45 * total,
        "Unclear": True,
    }[name]
    if "sparser than two" in text:
        top_k = min(pair.get("pair_top_k") or 0, pair.get("pair_latents", 10))
        assert (top_k == 1 if top_k else pair.get("pair_penalty", 0.3) > 0) and blend >= max(parent, child)
        assert figures(f"{name.lower()}: [^\\d]*#", reader.text)[0] >= 8
        assert not (points_at_a_third and blend > 0.55 * total)


@settings(max_examples=15)
@given(choices(**TOY, latents=st.integers(1, 10), penalty=PENALTY, top_k=TOP_K, value=st.sampled_from([0, 0.6, 2])))
def test_an_autoencoder_and_its_steering(labs, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "autoencoder"})
    text, shown = said(reader), reader.lab.value_at(reader.address)
    rebuilt, found, wanted = figures("rebuilds <?>?#% .* finds # of #", text)
    lengths = np.linalg.norm(shown.W, axis=0)
    cosines = (shown.W / lengths).T[lengths > 0.5] @ shown.autoencoder.decoder
    if "says little" not in text:
        assert wanted == len(cosines) and found <= (cosines.max(axis=1) > 0.99).sum()
        assert ("Every feature" in text) == (found == wanted)
    assert "good reconstruction" not in text or (rebuilt >= 95 and found < wanted <= setup["latents"])
    assert "neither" not in text or (rebuilt <= 95 and found < wanted)

    text = said(reader.set(topic="steer"))
    degrees, feature = figures("points #° from feature #", text)
    moved = [int(each) for each in re.findall(r"\d", re.search(r"(?:No output|Outputs?)(.*?) move", text)[1])]
    assert "not one true feature" in text if degrees > 8 else degrees == 8 or "not one true" not in text
    assert "leaves the other" not in text or moved == [feature]
    assert "moves other outputs" not in text or set(moved) - {feature}


@given(choices(**TOY, **{f"x{at}": st.sampled_from([0, 0, 0.3, 1]) for at in range(5)}))
def test_interference(labs, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "interference"})
    text, shown = said(reader), reader.lab.value_at(reader.address)
    errors = shown.output - shown.x
    worst = np.abs(errors).argmax()
    leak = sum(shown.W[:, worst] @ shown.W[:, other] * shown.x[other] for other in range(5) if other != worst)
    assert ("clean" in text) == (abs(errors[worst]) <= 0.1)
    assert "That is interference" not in text or leak / errors[worst] > 0.5
    assert "arrow is short" not in text or (np.linalg.norm(shown.W[:, worst]) <= 0.5 and errors[worst] < 0)


@settings(max_examples=8)
@given(choices(**TOY, second=st.sampled_from([0.1, 0.7, 1, 10])))
def test_the_census_and_the_phases(labs, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "census"})
    text = said(reader)
    cards = [
        figures("^#.* lowest loss #", card)
        for card in re.findall(r"\d+ starts?, .*? median", reader.text.replace("−", "-"))
    ]
    commonest, lowest = max(cards, key=lambda card: card[0])[1], min(loss for _, loss in cards)
    assert ("same shape" in text) == (len(cards) == 1)
    assert "not the best" not in text or lowest < commonest
    assert "that shape too" not in text or lowest == commonest

    text = said(reader.set(topic="phases"))
    losses = dict(re.findall(rf"━ ([a-z ]+) \(.*?\) ({NUMBER})", reader.text.replace("−", "-")))
    named = re.search(r"best candidate is (.*?)\.", text)[1].split(" or ")
    assert {float(losses[name.strip()]) for name in named} == {min(map(float, losses.values()))}


@settings(max_examples=15)
@given(
    choices(
        shape=st.sampled_from(["circles", "moons", "XOR"]),
        seed=st.integers(0, 300),
        neurons=st.sampled_from([1, 3, 8, 16]),
        rate=st.sampled_from([0.0001, 0.005, 0.05, 1000]),
        updates=st.sampled_from([1, 5, 11]),
        noise=st.sampled_from([0, 0.05, 0.5]),
        biases=YES_NO,
    )
)
def test_the_circles(labs, setup):
    reader = opened(labs["circles_"], setup)
    losses = np.array(reader.lab.value_at(reader.address).losses)
    assert "rate is too large" not in reader.text or (np.diff(losses) > 0).any() or len(losses) <= setup["updates"]
    assert "rate is too large" in reader.text or losses.max() <= 1.01 * losses[0] + 1e-5

    text, accuracy = said(reader.set(topic="study")), reader.lab.value_at(reader.address).accuracy
    successes, others = figures(": # of # other", text)
    alike = (successes if accuracy >= 0.99 else others - successes) / others
    assert ("fails" in text) == (accuracy < 0.99) and (alike > 0.5 if "usual" in text else alike < 0.55)
    assert ("was lucky" in text or "was unlucky" in text) <= (alike < 0.5) and ("was lucky" in text) <= (
        accuracy >= 0.99
    )

    text, called = (
        said(reader.set(topic="neurons", remove=0), "ablated"),
        reader.lab.value_at(reader.address).scores > 0,
    )
    assert ("called class 1" in text, "called class 0" in text) == (called.all(), not called.any())


@settings(max_examples=20)
@given(
    choices(
        run=st.sampled_from(["main", "main", "full"]),
        seed=st.none() | st.integers(0, 30),
        epoch=st.none() | st.integers(0, 3),
        weights=st.sampled_from([None, "v0:0,v1:0", "c:50", "b0:-100", "v0:-5"]),
        probe=st.sampled_from(["label", "length", "digit"]),
        neuron=st.integers(0, 1),
        message=st.sampled_from(["claim", "meeting", "prize meeting call"]),
    )
)
def test_the_sms_lab(labs, setup):
    reader = opened(labs[""], setup | {"topic": "probes"})
    text = reader.text
    hidden, counts, lucky = figures("from the neurons # from the word counts # .* score from [\\d.]+ to #", text)
    assert not re.search("neurons keep|easier to read", text) or hidden >= lucky
    assert "cannot tell" not in text or hidden <= lucky
    assert "counts hold more" not in text or counts > hidden
    assert "near guessing" not in text or max(hidden, counts) < 0.54

    text = reader.set(topic="linear").text.replace("−", "-")
    wins, losses = map(int, figures("Only the network gets # right, and only the regression #", text))
    is_luck = wins + losses == 0 or binomtest(wins, wins + losses).pvalue >= 0.05
    assert not re.search("network needs its|beats the regression", text) or (wins > losses and not is_luck)
    assert "does worse" not in text or (losses > wins and not is_luck)
    assert "nearly linear" not in text or (is_luck and figures("with R² #", text)[0] >= 0.9)

    text = reader.set(topic="neurons").text
    loss, right, zeroed, _, _, at_mean, right_at_mean, changed = figures(
        r"goes from # \(# right\) to # \(# right; # change class\) when it is zeroed, and to # \(# right; #", text
    )
    assert "does not raise" not in text or zeroed <= loss
    assert "constant would do" not in text or at_mean <= loss
    assert "Right decisions depend" not in text or right_at_mean < right
    assert not re.search("nearly a bias|no held-out decision needs", text) or changed == 0

    if "Retrain without" in reader.set(topic="sources", epoch=None, weights=None).text:
        reader.press("Retrain without")
    if "Without them" in (text := reader.text.replace("−", "-")):
        before, after, chance = figures("score goes from # to #, .* at most #", text)
        assert "messages mattered" not in text or (before - after) * np.sign(before) >= chance - 0.011
        assert "the other way" not in text or (after - before) * np.sign(before) >= 0


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        ("topic=pair&chance=0.5&pair_penalty=1", "Merged"),
        ("topic=pair&child=1&chance=0.1", "Mistaken"),
        ("topic=larger&probability=1&importance=0.1", "It is unclear"),
        ("probability=1&bias=no", "It is unclear"),
        ("probability=1", "keeps 2 of 5"),
        ("topic=larger", "superposition"),
    ],
)
def test_a_verdict_is_given_where_one_is_due(labs, link, verdict):
    assert verdict in said(Reader(labs["superposition_"], link))


def test_sparsity_is_not_blamed_where_a_second_latent_is_free(labs):
    verdict = said(Reader(labs["superposition_"], "topic=pair&pair_top_k=4"))  # its best start varies with the CPU
    assert "When both are present" in verdict or "parent alone" in verdict
    assert "sparsity works against" not in verdict
