"""Training features, and what is measured about them."""

import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from feature_models import MODEL, TEXTS, parts, tiny, trained
from hypothesis import given
from hypothesis import strategies as st
from language_models import real

import relulab
from relulab.kit.tasks import finish
from relulab.language.features import clean, firing, probes, reading, samples, steering, supply, training, trust
from relulab.language.features.trust import Losses, Trust
from relulab.language.views import feature_probes, feature_tests, feature_trust
from relulab.nets import autoencoder
from relulab.nets.loading import PYTHIA
from relulab.nets.parts import softmax
from relulab.nets.public import inner
from relulab.nets.transformer import changing, embed, forward, logits, run
from relulab.reader.messages import ClassNames, Message


def logits_of(model, text, layer=0, change=lambda stream: stream):
    transformer = model.transformer
    return logits(
        transformer, run(transformer, embed(transformer, np.array([text])), changing("residual", layer, change))
    )[0]


def longhand_loss(model, texts, layer, change):
    surprises = []
    for text in texts:
        scores = logits_of(model, text, layer, change).astype(float)
        surprises += [np.log(np.exp(row).sum()) - row[token] for row, token in zip(scores, text[1:], strict=False)]
    return np.mean(surprises)


def latents_of(model, study, text):
    stream = run(model.transformer, embed(model.transformer, np.array([text])), stop=study.settings.layer)[0]
    (encoder, bias, _), centre = study.dictionary.weights, study.dictionary.centre
    return reading.top_k_latents(stream - centre, encoder, bias, study.settings.top_k)


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 9))
def test_the_sparse_path_gives_the_plain_autoencoders_latents_and_gradients(seed, top_k, inputs):
    draw = np.random.RandomState(seed)
    weights = autoencoder.Weights(draw.randn(12, 5), draw.randn(12), draw.randn(5, 12))
    rows, input_weights = draw.randn(inputs, 5), draw.rand(inputs)
    latents = autoencoder.spread_out(*autoencoder.strongest(weights, rows, top_k), 12)
    np.testing.assert_allclose(latents.T, autoencoder.encode(weights, rows.T, top_k), atol=1e-12)
    plain = autoencoder.gradients(weights, rows.T, input_weights, 0, top_k)
    for quick, expected in zip(autoencoder.top_k_gradients(weights, rows, input_weights, top_k), plain, strict=True):
        np.testing.assert_allclose(quick, expected, atol=1e-10)


def test_tied_latents_never_make_more_than_top_k():
    weights = autoencoder.Weights(np.array([[1.0], [1.0], [1.0], [2.0]]), np.zeros(4), np.ones((1, 4)))
    chosen, values = autoencoder.strongest(weights, np.array([[1.0], [3.0]]), 2)
    assert np.sort(values).tolist() == [[1, 2], [3, 6]] and (chosen == 3).sum() == 2


def test_planted_features_are_found_beside_a_few_huge_tokens():
    draw = np.random.RandomState(0)
    planted = autoencoder.unit_columns(draw.randn(24, 40)).T
    amounts = autoencoder.spread_out(draw.rand(6000, 40).argsort()[:, :2], 0.5 + draw.rand(6000, 2), 40)
    stream = amounts @ planted + 3
    stream[::30] += 20 * draw.randn(24) / 24**0.5
    assert np.linalg.eigvalsh(np.cov(stream.T))[-1] > 0.75 * stream.var(axis=0).sum()
    found = finish(training.fit(stream.astype(np.float32), 64, 3, 0, 600))
    assert (trust.nearest_cosines(planted, found.directions) > 0.95).mean() >= 0.9


def test_encode_and_decode_keep_their_shapes_and_at_most_top_k_latents():
    features, stream = trained(), tiny().trace("Hello there").residual[1]
    latents = features.encode(stream)
    assert latents.shape == (12, 48) and latents.min() == 0 and (latents > 0).sum(axis=1).max() == 6
    np.testing.assert_allclose(latents, latents_of(*parts(), [256, *tiny().encode("Hello there")]), atol=1e-4)
    np.testing.assert_allclose(features.encode(stream[3]), latents[3], atol=1e-5)
    assert np.square(features.decode(latents) - stream).sum() < 0.3 * np.square(stream - stream.mean(axis=0)).sum()
    with pytest.raises(relulab.RelulabError, match=r"\(place, 16\), and not \(12, 48\)"):
        features.encode(latents)


def test_a_seed_gives_the_same_features_in_any_order_of_the_texts_and_another_seed_others():
    def directions(texts, seed):
        return relulab.train_features(tiny(), 1, texts=texts, latents=16, top_k=2, seed=seed).directions

    first = directions(TEXTS[:8], 0)
    assert np.array_equal(first, directions(iter(TEXTS[7::-1] * 2), 0))
    assert not np.allclose(first, directions(TEXTS[:8], 1))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"layer": 3}, "layer must be a whole number from 0 to 2"),
        ({"latents": 10**6}, "latents must be"),
        ({"latents": 8, "top_k": 9}, "top_k must be a whole number from 1 to 8"),
        ({"seed": -1}, "seed must be"),
        ({"texts": []}, "at least 2 different texts"),
        ({"texts": ["same " * 50] * 9}, "there are 1 and"),
        ({"texts": "one text"}, "Pass a list of texts"),
        ({"texts": ["a", 3]}, "must be a string"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(arguments, words):
    with pytest.raises((relulab.RelulabError, TypeError), match=words):
        relulab.train_features(tiny(), **{"layer": 1} | arguments)


def test_ten_times_the_texts_need_no_more_memory(monkeypatch):
    monkeypatch.setattr(samples, "MOST_TOKENS", 3000)

    def peak(count):
        tracemalloc.start()
        drawn = finish(samples.drawn_from(inner(tiny()), (f"Text number {number} of many." for number in range(count))))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert 2000 < sum(sample.tokens for sample in drawn) <= 3000
        assert not set(map(tuple, drawn[0].texts)) & set(map(tuple, drawn[1].texts))
        return most

    assert peak(1000) * 1.2 > peak(10_000)


def test_a_long_text_is_used_whole():
    text, model = " ".join(f"word{number}" for number in range(900)), inner(tiny())
    drawn = finish(samples.drawn_from(model, [text]))
    letters = "".join(model.text(piece[1:]) for sample in drawn for piece in sample.texts)
    assert sorted(letters.replace(" ", "")) == sorted(text.replace(" ", ""))


def test_the_evidence_agrees_with_a_longhand_calculation():
    model, study = parts()
    texts, found = study.texts.training.texts, study.trust
    streams = [run(model.transformer, embed(model.transformer, np.array([text])), stop=1)[0] for text in texts]
    mean = np.concatenate(streams).mean(axis=0)
    changes = (lambda stream: stream), study.dictionary.rebuilt, (lambda stream: 0 * stream + mean)
    for sample, losses in ((study.texts.held_out, found.held_out), (study.texts.prose, found.prose)):
        assert losses[:3] == pytest.approx([longhand_loss(model, sample.texts, 1, each) for each in changes], abs=1e-3)
    is_live = np.concatenate([latents_of(model, study, text)[1:] for text in texts]).any(axis=0)
    ours, theirs = (
        each / np.linalg.norm(each, axis=1)[:, None] for each in (trained().directions, study.other_directions)
    )
    assert found.dead == (~is_live).sum()
    assert found.found_again == ((ours @ theirs.T).max(axis=1) >= trust.SAME)[is_live].sum() > 0


@pytest.mark.slow
def test_the_loss_on_the_rebuilt_stream_is_that_of_transformers():
    import torch
    import transformers

    theirs, study = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32), parts()[1]
    theirs.transformer.h[1].register_forward_pre_hook(
        lambda _, given: (torch.from_numpy(study.dictionary.rebuilt(given[0].numpy())), *given[1:])
    )
    with torch.no_grad():
        ids = map(torch.tensor, study.texts.held_out.texts)
        total = sum(theirs(text[None], labels=text[None]).loss * (len(text) - 1) for text in ids)
    assert study.trust.held_out.rebuilt == pytest.approx(float(total) / study.texts.held_out.tokens, abs=1e-3)


def test_the_verdict_on_trust_is_true_of_its_figures():
    seen = set()
    for rebuilt, mean, on_prose, dead, again in itertools.product((3.5, 4.1), (8, 3.05), (4, 4.6), (4, 5), (47, 48)):
        found = Trust(Losses(3, rebuilt, mean, 99), Losses(3, on_prose, 8, 99), 100, dead, again)
        text = feature_trust.verdict(found)
        flaws = {"they recover only 68.0%": on_prose > 4.5, "finds only": again < (100 - dead) / 2}
        flaws["5.0% of the latents are dead"] = dead == 5
        expected = "Unclear" if mean < 4 else "No" if rebuilt > 4 else "In part" if any(flaws.values()) else "Yes"
        assert text.startswith(expected)
        if expected == "In part":
            assert {words: words in text for words in flaws} == flaws
        seen.add(expected)
    assert len(seen) == 4


@pytest.mark.parametrize("is_feature", [True, False])
def test_a_card_shows_the_strongest_texts_and_weak_ones(is_feature):
    model, study = parts()
    sample, units = study.texts.training, study.units if is_feature else study.neurons
    values = [
        (latents_of(model, study, text) if is_feature else forward(model.transformer, np.array([text]))[0].neurons[0])[
            1:
        ]
        for text in sample.texts
    ]
    weak = 0
    for unit in range(0, 48, 5):
        found = firing.examples(model, sample, units, unit)
        peaks = sorted((each[:, unit].max() for each in values), reverse=True)
        assert [snippet.peak for snippet in found.strong] == pytest.approx([p for p in peaks[:6] if p > 0], abs=1e-4)
        assert found.frequency == pytest.approx((np.concatenate(values)[:, unit] > 0).mean(), abs=1e-3)
        assert all(0 < snippet.peak <= peaks[0] / 2 + 1e-4 for snippet in found.weak)
        weak += len(found.weak)
    assert weak > 10


def test_the_tokens_that_a_direction_writes_are_the_common_ones_that_it_makes_likeliest():
    model, study = parts()
    direction, sample = study.dictionary.directions[3], study.texts.training
    counts = Counter(token for text in sample.texts for token in text)
    rises = logits(model.transformer, 1000 * direction) - logits(model.transformer, 0 * direction)
    expected = [token for token in np.argsort(-rises) if counts[token] >= 3]
    assert firing.tokens_written(model, sample, direction) == expected[: firing.TOKENS]


@pytest.mark.parametrize("is_feature", [True, False])
def test_the_tokens_that_a_unit_helps_are_those_that_lose_most_without_it(is_feature):
    model, study = parts()
    sample, units, gains = study.texts.training, study.units if is_feature else study.neurons, 0
    for number in firing.firing(model, sample, units).strong[3]:
        ids = np.array([sample.text(number)])
        (values,) = finish(units.on(model, ids))
        place = 1 + values[1:, 3].argmax()

        def without(value, values=values, place=place):
            changed = value.copy()
            if is_feature:
                changed[0, place] -= values[place, 3] * study.dictionary.directions[3]
            else:
                changed[0, place, 3] = 0
            return changed

        for sign, change in ((1, lambda value: value), (-1, without)):
            layers = forward(model.transformer, ids, changing(units.point, units.layer, change))
            gains += sign * softmax(logits(model.transformer, layers[-1].stream[0, place]))
    assert firing.tokens_helped(model, sample, units, 3)[:3] == np.argsort(-gains)[:3].tolist()


def test_the_rule_for_clean_text_goes_by_whole_words():
    for text in ("What the FUCK", "free porno_site", "write to a.b@mail.org", "call 555-123-4567", "see www.x.com"):
        assert not clean.is_clean(text), text
    for text in ("The analysis of a class in Essex", "a skilled cocktail", "In 2019, 1,200 people"):
        assert clean.is_clean(text), text


def test_unfit_texts_are_left_out_of_the_models_own_writing(monkeypatch, empty_store):
    model = inner(tiny())
    monkeypatch.setattr(samples, "is_clean", lambda text: "p" not in text)
    written = finish(samples.own_writing(model, range(1)))
    assert 0 < len(written) < 64 and not any("p" in model.text(text[1:]) for text in written.texts)


@pytest.mark.parametrize(
    ("should", "should_not", "words"),
    [
        (
            [0.9, 0.5, 0.25],
            [0, 0.1, 0.24],
            "3 of 3 texts that should fire it, and on 0 of 3 that should not. <b>Your reading holds",
        ),
        ([0.9, 0.5], [0, 0.1, 0.24], "Nothing speaks against"),
        (
            [0.9, 0.2],
            [0],
            "1 of 2 texts that should fire it, and on 0 of 1 that should not. <b>Your reading is too wide",
        ),
        ([0.9], [0.3], "too narrow"),
        ([0.1], [0.3], "fails both ways"),
        ([], [], "Write a few texts"),
    ],
)
def test_the_verdict_on_a_reading(should, should_not, words):
    assert words in feature_tests.reading_verdict(reading.Outcome(should, should_not))


@pytest.mark.parametrize("amount", [2.0, None])
def test_steering_adds_or_removes_the_feature_and_the_control_is_as_large(amount, monkeypatch):
    monkeypatch.setattr(steering, "TEMPERATURE", 0)
    (model, study), prompt, pushes = parts(), (256, 70, 71), []
    feature = int(latents_of(model, study, prompt)[-1].argmax())
    direction = study.dictionary.directions[feature]

    def steer(stream, along, amounts):
        pushes.append(tuple(along))
        return steering.steered(stream, along, amounts)

    def change(stream):
        return stream + (amount or -study.dictionary.encode(stream)[..., feature, None]) * direction

    found = steering.steering(model, study, prompt, 0, steering.Push(feature, amount), steer)
    for written, each in ((found.plain, lambda stream: stream), (found.pushed, change)):
        text = [*prompt, *written.texts[0]]
        assert logits_of(model, text, 1, each).argmax(axis=1)[2:-1].tolist() == written.texts[0]
        np.testing.assert_allclose(written.values[0], latents_of(model, study, text)[3:, feature], atol=1e-4)
    assert np.linalg.norm(list(set(pushes)), axis=1) == pytest.approx([np.linalg.norm(direction)] * 2, rel=1e-5)


def test_without_a_push_all_three_write_the_same_and_the_verdict_is_unclear():
    found = steering.steering(*parts(), (256, 70), 5, steering.Push(0, 0.0), steering.steered)
    assert found.plain.texts == found.pushed.texts == found.control.texts and found.verdict == "unclear"
    assert len(set(map(tuple, found.plain.texts))) > 1


@pytest.mark.parametrize(
    ("pushed", "control", "words"), [(3, 1, "writes more"), (0, 1, "writes less"), (3, 3, "unclear")]
)
def test_steering_gets_credit_only_beyond_its_control(pushed, control, words):
    draw = np.random.RandomState(0)
    found = (steering.Written([], list(level + 0.3 * draw.rand(12, 1))) for level in (1, pushed, control))
    assert words in feature_tests.steering_verdict(steering.Steering(*found))


@pytest.fixture(scope="module")
def labelled():
    draw = np.random.RandomState(0)
    words = [["red", "blue", "green", "call", "now"], ["4711", "0800", "blue", "call", "now"]]
    messages = [Message(" ".join(draw.choice(words[at % 2], 4)), at % 2) for at in range(160)]
    return probes.sample_of("made up", messages, ClassNames("plain", "digits"))


@pytest.mark.slow
def test_probes_agree_with_scikit_learn(labelled):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def score(first_step, read):
        (training, known), (held_out, truth) = (
            zip(*side, strict=True) for side in (labelled.training, labelled.held_out)
        )
        fitted = make_pipeline(first_step, LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=5000))
        return balanced_accuracy_score(
            truth, fitted.fit(list(map(read, training)), known).predict(list(map(read, held_out)))
        )

    found = probes.probes(inner(tiny()), labelled)
    assert not set(labelled.training) & set(labelled.held_out)
    assert found.counts == pytest.approx(score(CountVectorizer(), str))
    for layer, probe in enumerate(found.layers):
        expected = score(
            StandardScaler(), lambda text, layer=layer: tiny().trace(text).residual[layer][1:].mean(axis=0)
        )
        assert probe.score == pytest.approx(expected) and probe.score > 0.85
        assert probe.shuffled.mean() == pytest.approx(0.5, abs=0.1)


def test_removing_a_probes_direction_agrees_with_a_longhand_calculation(labelled):
    model = inner(tiny())
    probe = probes.probes(model, labelled).layers[1]

    def change(stream):
        changed = stream.copy()
        changed[:, 1:] -= ((stream[:, 1:] - probe.centre) @ probe.direction)[..., None] * probe.direction
        return changed

    texts = [model.ids(text)[0].tolist() for text, label in labelled.held_out if label]
    expected = [longhand_loss(model, texts, 1, each) for each in (lambda stream: stream, change)]
    assert probes.removal(model, labelled, 1, probes.without_direction).losses(1)[:2] == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(
    ("score", "words"),
    [
        (0.52, "no better than guessing"),
        (0.58, "Luck reaches"),
        (0.8, "less well"),
        (0.91, "about as well"),
        (0.95, "better than from"),
    ],
)
def test_the_verdict_on_a_probe(score, words):
    assert words in feature_probes.verdict(
        probes.Probes([probes.Probe(score, np.array([0.4, 0.6]), None, None)], 0.9), 0
    )


@pytest.mark.parametrize(
    ("without", "control", "words"), [(3, 1, "model uses this"), (3, 3, "does not show"), (-1, -3, "does not show")]
)
def test_a_direction_counts_as_used_only_beyond_every_control(without, control, words, labelled):
    sums = 20 + np.array([0, without, -5, control])[:, None] + 0.1 * np.sin(np.arange(40.0)).reshape(4, 10)
    found = probes.Removal(sums, np.full(10, 5), np.arange(10) % 2)
    assert words in feature_probes.removal(found, labelled).split('id="use"')[1][:60]


@pytest.mark.slow
def test_the_default_features_of_pythia_meet_their_targets():
    study = supply.usual_study(inner(real(PYTHIA)))  # the lessons' tests share it
    assert study.settings.layer == 3 and study.settings.top_k <= 32 and study.trust.dead_share < 0.05
    assert study.trust.held_out.recovered >= 0.8 and study.trust.prose.recovered >= 0.7
    assert all(clean.is_clean(inner(real(PYTHIA)).text(text[1:])) for text in study.texts.training.texts)
