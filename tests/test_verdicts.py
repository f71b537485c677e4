"""Over each lab's whole range of settings, a verdict on the page is true by a rule that is worked out here."""

import re
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pytest
from claims import Claims, every_claim_is_made
from hypothesis import example, given, settings
from hypothesis import strategies as st
from labs import Reader, lab_of, text_of
from scipy.stats import binomtest
from support import write_csv

import relulab
from relulab.text.analysis.influence import Retraining
from relulab.text.analysis.linearity import linearity
from relulab.text.analysis.probes import ProbeScores
from relulab.text.views import linearity as linearity_view
from relulab.text.views import probes as probes_view
from relulab.text.views import sources as sources_view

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


def pointing_the_same_way(W):
    long = [at for at, column in enumerate(W.T) if np.linalg.norm(column) > 0.5]
    unit = {at: W[:, at] / np.linalg.norm(W[:, at]) for at in long}
    twins = [one for one in long if any(unit[one] @ unit[other] > 0.95 for other in long if other != one)]
    return np.isin(np.arange(W.shape[1]), twins)


def linear_loss(setup):
    """That of the best map through so few dimensions, by the singular values of plain random inputs."""
    draw, p = np.random.RandomState(2), setup.data.probability
    x = draw.rand(50_000, setup.data.features) * (draw.rand(50_000, setup.data.features) < p)
    if p < 0.2:  # too few are present to measure it, and the mean hardly counts
        return (p / 3 - p * p / 4) * setup.importances[setup.hidden :].sum() or np.inf
    x = (x - x.mean(axis=0) if setup.use_bias else x) * np.sqrt(setup.importances)
    return (np.linalg.svd(x, compute_uv=False)[setup.hidden :] ** 2).sum() / len(x) or np.inf


@every_claim_is_made
@settings(max_examples=30)
@given(choices(**TOY, topic=st.sampled_from(["", "larger"]), features=st.integers(2, 24), hidden=st.integers(1, 8)))
@example({"topic": "larger", "probability": 1, "importance": 0.1, "bias": "yes", "relu": "yes"})
@example({"topic": "", "probability": 1, "bias": "no", "relu": "yes"})
@example({"topic": "", "probability": 0.5, "bias": "no", "relu": "yes"})
@example({"topic": "", "probability": 1, "importance": 1, "bias": "yes", "relu": "yes"})
@example({"topic": "", "probability": 0.5, "importance": 0.5, "bias": "no", "relu": "yes"})
@example({"topic": "", "probability": 1, "bias": "yes", "relu": "yes"})
@example({"topic": "", "probability": 0.05, "bias": "yes", "relu": "yes"})
@example({"topic": "larger", "probability": 0.05, "importance": 1, "bias": "yes", "relu": "no"})
def test_what_a_toy_model_keeps(labs, claim, toy):
    from relulab.superposition.controls import results

    lab = labs["superposition_"]
    text, state = said(reader := opened(lab, toy)), lab.value_at(reader.address)._scene.state
    model = results.larger(state.larger_setup) if toy["topic"] else lab.value_at(reader.address)
    saved, long, hidden = savings(model.W, model.bias, toy), np.linalg.norm(model.W, axis=0) > 0.5, len(model.W)
    surely, perhaps = saved > 0.3, saved > 0.1  # the page draws its line between these
    twins = pointing_the_same_way(model.W)
    kept = figures("keeps # of", text)[0] if re.search(r"keeps \d", text) else None
    gain = 1 - model.loss / linear_loss(state.larger_setup if toy["topic"] else state.setup)

    assert kept is not None or re.search("unclear|blurs", text)
    claim(r"keeps \d", text, kept is None or (long & surely & ~twins).sum() <= kept <= (long & perhaps & ~twins).sum())
    claim("unclear|blurs", text, (long & surely & ~twins).sum() <= hidden and "superposition" not in text)
    claim("It has", text, f"It has {long.sum()} long" in text)
    named = re.search(r"Features ([\d, and]+) each point", text)
    claim("the same way as", text, named and [*map(int, re.findall(r"\d+", named[1]))] == [*np.flatnonzero(twins)])
    claim("superposition", text, (kept or 0) > hidden and toy["relu"] == "yes" and gain > 0.01)
    claim("only divide", text, (kept or 0) > hidden and gain < 0.03)
    claim("no more than it has", text, surely.sum() <= (kept or 0) <= hidden)


@every_claim_is_made
@settings(max_examples=20)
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
@example({"chance": 0.5})
@example({"chance": 0.5, "pair_top_k": 1})
@example({"probability": 0.5, "bias": "no", "child": 3})
def test_a_dependent_pair(labs, claim, pair):
    reader = opened(labs["superposition_"], pair | {"topic": "pair"})
    text, W = said(reader), reader.lab.value_at(reader.address).W
    alone, parent, _, child, _, blend = figures("the parent # # the child # # the blend # #", reader.text)
    total, name = parent + child + blend, text.split(".")[0]
    number = int(re.search(r'data-key="child">.*?value="(\d)" selected', reader.html)[1])
    others = np.delete(W, [0, number], axis=1)
    others, both = others[:, np.linalg.norm(others, axis=0) > 0.5], W[:, 0] + W[:, number]
    points_at_a_third = (both @ others / np.linalg.norm(others, axis=0) > 0.95 * np.linalg.norm(both)).any()
    are_distinct = not pointing_the_same_way(W)[[0, number]].any()
    assert name in ("Separate", "Absorbed", "Merged", "Mistaken", "Unclear") and (are_distinct or name == "Unclear")
    claim("^Separate", text, min(parent, child) > 0.15 * total and blend < 0.55 * total)
    claim("^Absorbed", text, parent < alone)
    claim("^Merged", text, child < 0.34 * total)
    claim("^Mistaken", text, points_at_a_third and blend > 0.45 * total)

    top_k = min(pair.get("pair_top_k") or 0, pair.get("pair_latents", 10))
    alike = figures(f"{name.lower()}: [^\\d]*#", reader.text)[0]
    claim("sparser than two", text, (top_k == 1 if top_k else pair.get("pair_penalty", 0.3) > 0) and alike >= 8)
    claim("sparser than two", text, blend >= max(parent, child) and not (points_at_a_third and blend > 0.55 * total))


@every_claim_is_made
@settings(max_examples=12)
@given(choices(**TOY, latents=st.integers(1, 10), penalty=PENALTY, top_k=TOP_K, value=st.sampled_from([0, 0.6, 2])))
@example({"latents": 1, "probability": 0.5, "bias": "no"})
@example({"latents": 1})
@example({"latents": 5})
@example({"latents": 5, "penalty": 0.3})
@example({"latents": 5, "penalty": 0.3, "value": 2})
@example({"latents": 5, "penalty": 2})
def test_an_autoencoder_and_its_steering(labs, claim, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "autoencoder"})
    text, shown = said(reader), reader.lab.value_at(reader.address)
    rebuilt, found, wanted = figures("rebuilds <?>?#% .* finds # of #", text)
    lengths = np.linalg.norm(shown.W, axis=0)
    cosines = (shown.W / lengths).T[lengths > 0.5] @ shown.autoencoder.decoder
    assert found <= setup["latents"] and found <= (cosines.max(axis=1, initial=0) > 0.99).sum()
    assert wanted == len(cosines) or not len(cosines)
    assert ("Every feature" in text) == (found == wanted)
    claim("Every feature", text, len(set(cosines.argmax(axis=1))) == wanted)
    claim("the same way as", text, found <= wanted - pointing_the_same_way(shown.W).sum() < wanted)
    claim("fewer latents", text, setup["latents"] < wanted)
    claim("good reconstruction", text, rebuilt >= 95 and found < wanted <= setup["latents"])
    claim("neither", text, rebuilt <= 95 and found < wanted)

    text = said(reader.set(topic="steer"))
    degrees, feature = figures("points #° from feature #", text)
    moved = [int(each) for each in re.findall(r"\d", re.search(r"(?:No output|Outputs?)(.*?) move", text)[1])]
    assert "not one true feature" in text or degrees <= 8
    claim("not one true feature", text, degrees >= 8)
    claim("leaves the other", text, moved == [feature])
    claim("moves other outputs", text, set(moved) - {feature})


@every_claim_is_made
@given(choices(**TOY, **{f"x{at}": st.sampled_from([0, 0, 0.3, 1]) for at in range(5)}))
@example({"x1": 0.7})
@example({"probability": 1, "x0": 0, "x4": 1})
def test_interference(labs, claim, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "interference"})
    text, shown = said(reader), reader.lab.value_at(reader.address)
    errors = shown.output - shown.x
    worst = np.abs(errors).argmax()
    leak = sum(shown.W[:, worst] @ shown.W[:, other] * shown.x[other] for other in range(5) if other != worst)
    assert ("clean" in text) == (abs(errors[worst]) <= 0.1)
    claim("That is interference", text, leak * np.sign(errors[worst]) > abs(errors[worst]) / 2)
    claim("arrow is short", text, (np.linalg.norm(shown.W[:, worst]) <= 0.5 and errors[worst] < 0))


@every_claim_is_made
@settings(max_examples=6)
@given(choices(**TOY, second=st.sampled_from([0.1, 0.7, 1, 10])))
@example({"probability": 0.15})
@example({"probability": 0.05})
@example({"probability": 0.3})
def test_the_census_and_the_phases(labs, claim, setup):
    reader = opened(labs["superposition_"], setup | {"topic": "census"})
    text = said(reader)
    cards = [
        figures("^#.* lowest loss #", card)
        for card in re.findall(r"\d+ starts?, .*? median", reader.text.replace("−", "-"))
    ]
    commonest, lowest = max(cards, key=lambda card: card[0])[1], min(loss for _, loss in cards)
    assert ("same shape" in text) == (len(cards) == 1)
    claim("not the best", text, lowest < commonest)
    claim("that shape too", text, lowest == commonest)

    text = said(reader.set(topic="phases"))
    losses = dict(re.findall(rf"━ ([a-z ]+) \(.*?\) ({NUMBER})", reader.text.replace("−", "-")))
    named = re.search(r"best candidate is (.*?)\.", text)[1].split(" or ")
    assert {float(losses[name.strip()]) for name in named} == {min(map(float, losses.values()))}


@every_claim_is_made
@settings(max_examples=10)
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
@example({"updates": 11})
@example({"updates": 1, "rate": 1000})
@example({"updates": 15, "neurons": 8, "rate": 0.003, "noise": 0})
def test_the_circles(labs, claim, setup):
    reader = opened(labs["circles_"], setup)
    losses = np.array(reader.lab.value_at(reader.address).losses)
    claim("rate is too large", reader.text, (np.diff(losses) > 0).any() or len(losses) <= setup["updates"])
    assert "rate is too large" in reader.text or losses.max() <= 1.01 * losses[0] + 1e-5

    text, accuracy = said(reader.set(topic="study")), reader.lab.value_at(reader.address).accuracy
    successes, others = figures(": # of # other", text)
    alike = (successes if accuracy >= 0.99 else others - successes) / others
    assert ("fails" in text) == (accuracy < 0.99) and (alike > 0.5 if "usual" in text else alike < 0.58)
    claim("was lucky", text, alike < 0.5 and accuracy >= 0.99)
    claim("was unlucky", text, alike < 0.5 and accuracy < 0.99)

    text, called = (
        said(reader.set(topic="neurons", remove=0), "ablated"),
        reader.lab.value_at(reader.address).scores > 0,
    )
    assert ("called class 1" in text, "called class 0" in text) == (called.all(), not called.any())


def check_a_probe(claim, text):
    hidden, counts, lucky = figures("from the neurons # from the word counts # .* score from [\\d.]+ to #", text)
    claim("neurons keep", text, hidden >= lucky and abs(hidden - counts) < 0.04)
    claim("easier to read", text, hidden >= lucky and hidden > counts)
    claim("cannot tell", text, hidden <= lucky)
    claim("counts hold more", text, counts > hidden)
    claim("near guessing", text, max(hidden, counts) < 0.54)


def check_linearity(claim, text):
    wins, losses = map(int, figures("Only the network gets # right, and only the regression #", text))
    is_luck = wins + losses == 0 or binomtest(wins, wins + losses).pvalue >= 0.05
    fit = figures("with R² #", text)[0] if "with R²" in text else None
    claim("network needs its", text, wins > losses and not is_luck and fit <= 0.9)
    claim("beats the regression", text, wins > losses and not is_luck)
    claim("does worse", text, losses > wins and not is_luck)
    claim("nearly linear", text, is_luck and (fit or 0) >= 0.9)


def check_a_neuron(claim, text):
    loss, right, zeroed, _, _, at_mean, right_at_mean, changed = figures(
        r"goes from # \(# right\) to # \(# right; # change class\) when it is zeroed, and to # \(# right; #", text
    )
    claim("does not raise", text, zeroed <= loss)
    claim("constant would do", text, at_mean <= loss)
    claim("Right decisions depend", text, right_at_mean < right)
    claim("nearly a bias", text, changed == 0 and zeroed > loss)
    claim("no held-out decision needs", text, changed == 0)


def check_a_retraining(claim, text):
    before, after, chance = figures("score goes from # to #, .* at most #", text)
    claim("messages mattered", text, (before - after) * np.sign(before) >= chance - 0.011)
    claim("the other way", text, (after - before) * np.sign(before) >= chance - 0.011)


def plain(markup):
    return text_of(markup).replace("−", "-")


@settings(max_examples=12)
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
@example({"neuron": 0})
@example({"neuron": 1, "seed": 19, "epoch": 1, "message": "prize meeting call"})
@example({"neuron": 1})
@example({"neuron": 1, "weights": "v1:0.01,c:-3"})
@example({"neuron": 1, "weights": "v0:-5"})
@example({"neuron": 0, "weights": "c:50"})
@example({"neuron": 0, "weights": "b0:-100", "probe": "length"})
@example({"neuron": 1, "run": "full", "epoch": 3, "probe": "length"})
@example({"neuron": 0, "run": "full", "epoch": 0, "probe": "length", "seed": 9})
def check_the_shipped_runs(labs, claim, setup):
    reader = opened(labs[""], setup | {"topic": "probes"})
    check_a_probe(claim, plain(reader.html))
    check_linearity(claim, plain(reader.set(topic="linear").html))
    check_a_neuron(claim, plain(reader.set(topic="neurons").html))
    if "Retrain without" in reader.set(topic="sources", epoch=None, weights=None).text:
        reader.press("Retrain without")
    if "Without them" in reader.text:
        check_a_retraining(claim, plain(reader.html))


def check_what_no_shipped_run_shows(claim, folder):
    rows = [(at % 2 ^ at // 2 % 2, f"note {at} {'left' * (at % 2)} {'right' * (at // 2 % 2)}") for at in range(400)]
    one_or_the_other = relulab.train_run(
        relulab.Settings(data=write_csv(folder / "in.csv", rows), words=["left", "right"], hidden=8, sweep=0)
    )
    text = plain(Reader(lab_of("notebook.py").opened_on(one_or_the_other, folder), "topic=linear").html)
    check_linearity(claim, text)

    subject = one_or_the_other.subject
    wins = text[text.index("Only the network gets") :]
    check_linearity(claim, linearity_view.verdict(replace(linearity(subject), r_squared=0.95)) + wins)
    check_a_probe(claim, plain(probes_view.result(ProbeScores(0.9, 0.6, np.linspace(0.45, 0.55, 20), 50))))
    network = subject.network
    surer = Retraining(network, replace(network, write=2 * network.write), network[None])
    check_a_retraining(claim, plain(sources_view.retrained(subject, "left", 5, surer)))


def test_the_sms_lab(labs, tmp_path):
    with Claims() as claim:
        check_the_shipped_runs(labs, claim)
        check_what_no_shipped_run_shows(claim, tmp_path)


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        ("topic=pair&chance=0.5&pair_penalty=1", "Merged"),
        ("topic=pair&child=1&chance=0.1", "Mistaken"),
        ("topic=larger&probability=1&importance=0.1", "It is unclear"),
        ("probability=1&bias=no", "It is unclear"),
        ("probability=1", "keeps 2 of 5"),
        ("probability=0.5&bias=no", "Features 1, 3 and 4 each point the same way"),
        ("probability=0.5&bias=no&topic=autoencoder&latents=1", "finds 0 of 5"),
        ("topic=larger", "superposition"),
    ],
)
def test_a_verdict_is_given_where_one_is_due(labs, link, verdict):
    assert verdict in said(Reader(labs["superposition_"], link))


def test_sparsity_is_not_blamed_where_a_second_latent_is_free(labs):
    verdict = said(Reader(labs["superposition_"], "topic=pair&pair_top_k=4"))  # its best start varies with the CPU
    assert "When both are present" in verdict or "parent alone" in verdict
    assert "sparsity works against" not in verdict
    assert "sparsity works against" in said(Reader(labs["superposition_"], "topic=pair"))
