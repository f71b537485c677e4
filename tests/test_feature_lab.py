"""The language lab's topics on features and probes."""

import re

import pytest
from browser import follow, notebook, open_page, settled
from feature_models import MODEL, tiny, trained
from labs import NO_HEAVY_LIBRARIES, PHONE, Reader, lab_of, text_of

from relulab.language.features import study, supply
from relulab.nets import loading

TOPICS = ("features", "reading", "steer", "trust")
LABELLED = "note,kind\n" + "".join(f"order {at} is late,bad\nthanks for gift {at},good\n" for at in range(15))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    trained().save(saved := tmp_path_factory.mktemp("features"))
    return saved


@pytest.fixture(scope="module")
def the_lab():
    return lab_of("language_notebook.py")


@pytest.fixture
def lab(the_lab, folder, monkeypatch):
    monkeypatch.setenv(loading.MODEL_VARIABLE, str(MODEL))
    monkeypatch.setenv(supply.FOLDER_VARIABLE, str(folder))
    return the_lab.for_another_page()


def latents(text):
    return trained().encode(tiny().trace(text).residual[1])


def test_a_search_opens_the_strongest_feature_at_a_token_beside_a_neuron(lab):
    reader, found = Reader(lab, "topic=features&search=Hello"), latents("Hello")
    assert f"Feature {found[-1].argmax()} It is above zero at" in reader.text and "Neuron 0." in reader.text
    assert f"{found[-1].argmax()} at {found[-1].max():.2f}" in reader.text
    assert f"Feature {found[2].argmax()} It" in reader.set(feature=7).set(search_place=2).text
    assert "feature=" not in reader.address and "search_place" not in reader.set(search="Other").address


def test_only_a_student_names_a_feature_and_the_link_keeps_the_names(lab):
    reader = Reader(lab, "topic=features&feature=3")
    assert "Feature 3 It" in reader.text
    reader.set(**{"name-3": "vowels; mostly"}).set(feature=4).set(**{"name-4": "digits"})
    again = Reader(lab.for_another_page(), reader.address).press("vowels")
    assert "Feature 3: “vowels, mostly”" in again.text and "4: “digits”" in again.text
    assert "vowels" not in again.set(**{"name-3": " "}).address


def test_a_reading_is_judged_by_the_features_values(lab):
    feature = latents("aaa")[1:].max(axis=0).argmax()
    quiet = next(text for text in "xyz.,17QW" if not latents(text)[1:, feature].any())
    reader = Reader(lab, f"topic=reading&feature={feature}").set(should="aaa\n\n aaa ", should_not=quiet)
    assert "fires on 1 of 1 text that should fire it, and on 0 of 1" in reader.text and "Nothing speaks" in reader.text
    assert "fails both ways" in reader.set(should=quiet, should_not="aaa").text


def test_steering_shows_three_columns_and_says_that_they_are_unfiltered(lab):
    reader = Reader(lab, "topic=steer&amount=0")

    def columns():
        found = re.findall(r'id="\w+-texts">.*?</h3>(.*?)</details>', reader.html)
        assert len(found) == 3
        return set(map(text_of, found))

    assert len(columns()) == 1 and "not filtered" in reader.text and "effect is unclear" in reader.text
    reader.set(amount=2)
    assert len(columns()) == 3
    assert "With the feature removed" in reader.set(steer="remove").text


def test_the_page_on_trust_shows_the_saved_figures(lab):
    text = Reader(lab, "topic=trust").text
    assert f"({trained().found_again:.1%})" in text and f"{trained()._study.trust.held_out.rebuilt:.2f}" in text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("topic=features&search=", "Type a few words"),
        ("topic=steer&search=", "Type a few words"),
        ("topic=features&feature=48", "There is no feature 48. The last is 47."),
        ("topic=features&names=three", "such as 12:countries"),
        (f"topic=steer&prompt={'a' * 50}", "the limit here is 40"),
        (f"topic=reading&should={'%0A'.join(map(str, range(21)))}", "the limit is 20"),
        ("topic=probes&probe_file=abc&probe_layer=3", "streams go from 0 to 2"),
        ("topic=probes&probe_file=abc", "a link does not carry its texts"),
    ],
)
def test_what_cannot_be_shown_is_explained(lab, address, words):
    assert words in Reader(lab, address).text


def test_typed_text_stays_text(lab):
    reader = Reader(lab, "feature=3")
    text = '"><img src=x>'
    for topic in ("features", "reading", "steer"):
        reader.set(topic=topic, search=text, feature=3, should=text, prompt=text, **{"name-3": text})
        assert "<img" not in reader.html and "&lt;img" in reader.html


def test_a_users_file_is_probed_and_its_texts_stay_out_of_the_link(lab):
    reader = Reader(lab, "topic=probes&probe_file=none").act("probe-file", "notes.csv", LABELLED.encode())
    assert "probe scores 100.0%" in reader.set(probe_positive="bad").text and "“bad” against “good”" in reader.text
    assert "order" not in reader.address and "notes" not in reader.address
    assert "Change without the direction" in reader.press("Remove the direction").text
    few = reader.act("probe-file", "few.csv", "\n".join(LABELLED.split("\n")[:21]).encode()).set(probe_positive="bad")
    assert "needs 12 different texts of each class" in few.text


def test_features_are_trained_only_at_a_button_and_then_kept(lab, monkeypatch, tmp_path, empty_store):
    monkeypatch.delenv(supply.FOLDER_VARIABLE)
    monkeypatch.setenv("RELULAB_CACHE", str(tmp_path))
    monkeypatch.setattr(study, "_TRAINING_BATCHES", range(1))
    monkeypatch.setattr(study.training, "STEPS", 5)
    reader = Reader(lab, "topic=trust")
    assert "have not been trained" in reader.text and not list(tmp_path.iterdir())
    assert "On held-out text" in reader.press("Train features").text
    assert supply.at_hand(loading.load(str(MODEL))).is_own_writing  # as in another process


def test_features_of_another_model_are_refused(lab, monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text((MODEL / "config.json").read_text().replace("1e-05", "1e-04"))
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).write_bytes((MODEL / name).read_bytes())
    monkeypatch.setenv(loading.MODEL_VARIABLE, str(tmp_path))
    assert "These features belong to model at revision" in Reader(lab, "topic=features").text


@pytest.mark.slow
def test_a_student_names_a_feature_in_a_browser_and_every_topic_fits_a_phone(browser, folder):
    environment = {loading.MODEL_VARIABLE: MODEL, supply.FOLDER_VARIABLE: folder} | NO_HEAVY_LIBRARIES
    with notebook("language_notebook.py", **environment) as address:
        page = settled(open_page(browser, f"{address}/?topic=features", viewport=PHONE))
        page.get_by_label("Your name for it").fill("my name")
        page.keyboard.press("Enter")
        settled(page).reload()
        assert "my name" in settled(page).locator("#feature-card h3").inner_text()
        for topic in TOPICS:
            section = follow(page, f"?topic={topic}").locator(f"section#{topic}")
            assert section.evaluate("part => part.scrollWidth <= part.clientWidth"), topic
        assert not page.outside_requests
