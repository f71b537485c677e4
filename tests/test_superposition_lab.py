"""The superposition lab: first without a browser, then in Chromium."""

import re
import subprocess
import sys

import pytest
from browser import ROOT, go_to, notebook, open_page, settled
from labs import (
    NO_HEAVY_LIBRARIES,
    Reader,
    check_every_topic_fits,
    check_the_address_is_the_state,
    lab_of,
    rewrite,
    text_of,
)
from playwright.sync_api import expect

from relulab.kit.state import keys_of
from relulab.superposition import geometry
from relulab.superposition.controls import results
from relulab.superposition.controls.lab import SuperpositionLab
from relulab.superposition.controls.state import SuperpositionState
from relulab.superposition.controls.toy_topics import PROBABILITIES

NOTEBOOK = "superposition_notebook.py"


@pytest.fixture(scope="module")
def visit():
    """Opens a link in a new tab."""
    made = lab_of(NOTEBOOK)
    return lambda address="": Reader(SuperpositionLab(made.title, made.lead, made.topics, made.cell.written), address)


def manual(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def verdict(reader):
    return text_of(re.search(r'id="verdict">(.*?)</p>', reader.html)[1])


def read(reader, pattern):
    return list(re.search(pattern, reader.text).groups())


def test_the_manual_lists_every_key_and_topic(visit):
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", manual("superposition.md"))
    assert re.findall(r"`(\w+)`", " ".join(first_cells)) == list(keys_of(SuperpositionState()))
    assert all(f"`{topic.key}`" in manual("superposition.md") for topic in visit().lab.topics)


def test_the_slider_passes_through_the_shapes_and_feature_0_stays_put():
    models = [results.bench(SuperpositionState(probability=p).setup, None).model for p in PROBABILITIES]
    shapes = [geometry.shape_name(model.W) for model in models]
    assert list(dict.fromkeys(shapes)) == ["right angles", "triangle", "opposite pairs", "pentagon"]
    assert all(model.W[0, 0] > 0.9 and abs(model.W[1, 0]) < 1e-9 for model in models)


def test_play_rests_on_the_last_step(visit):
    reader = visit()
    ended = verdict(reader)
    assert reader.act("play", wait=False).address == "step=0" and "After 0 steps" in verdict(reader)
    assert verdict(reader.act("tick")) == ended and reader.address == ""
    assert visit("step=0").set(probability=0.3).address == "probability=0.3"


@pytest.mark.parametrize(
    ("link", "address", "notice"),
    [
        ("probability=0", "", "from 0.001 to 1"),
        ("features=5000", "", "from 2 to 200"),
        ("step=290", "step=285", "not recorded"),
        ("latents=2&top_k=3", "latents=2&top_k=2", "more than the number of latents"),
        ("child=0", "", "its own child"),
        ("latent=7", "", "no latent 7"),
    ],
)
def test_a_setting_past_its_limits_gets_a_message(visit, link, address, notice):
    reader = visit(link)
    assert reader.address == address and notice in reader.notices


def test_one_feature_is_clean_and_two_interfere(visit):
    reader = visit("topic=interference")
    assert "clean" in verdict(reader) and "That is interference" in verdict(reader.press("Two neighbours"))
    assert "Feature 4's arrow is short" in verdict(reader.set(probability=1, x0=0, x1=0, x2=0, x3=0, x4=1))


def test_long_arrows_without_the_relu_are_not_called_superposition(visit):
    said = verdict(visit("topic=larger&relu=no&importance=1"))
    assert "only divide the dimensions" in said and "superposition" not in said


def test_the_notebooks_maths_is_trainings_and_an_edit_changes_the_page(visit):
    reader = visit("topic=interference&x2=0.4")
    before, original = reader.text, reader.lab.cell.written
    assert "your edit" not in before + visit("topic=interference&relu=no").text

    def edited(W, bias, x, use_relu):
        bias[:] = 0
        return original(W, bias, x, use_relu)

    rewrite(reader.lab, edited)
    assert "your edit" in reader.set().text and verdict(reader) not in before
    assert visit(reader.address).text == before


def test_a_large_model_waits_for_its_button_can_be_stopped_and_is_kept(visit):
    reader = visit("topic=larger&features=100&hidden=20")
    assert "Train this model" in reader.text and reader.reply.again is None
    assert "<progress" in reader.act("larger", wait=False).act("tick", wait=False).html
    assert "Train this model" in reader.press("Stop").text
    finished = visit("topic=larger").press("100 in 20")
    assert int(read(finished, r"keeps (\d+) of 100 features in 20")[0]) > 30
    assert visit(reader.address).html == finished.html


def test_a_shape_loads_with_the_loss_that_the_census_lists(visit):
    link = "topic=census&probability=0.15"
    listed = re.findall(
        r"(opposite pairs|pentagon)\D*\d+ starts, \S+ lowest loss (\S+) .*? seed (\d+)", visit(link).text
    )
    assert len(listed) == 2
    for shape, loss, seed in listed:
        loaded = visit(link).press(f"Load seed {seed}")
        assert shape in verdict(loaded) and f"loss is {loss}" in verdict(loaded)
        assert visit(link).act(f"load-{seed}", "1,1").html == loaded.html


def test_the_census_at_every_probability(visit, monkeypatch):
    monkeypatch.setattr(results, "SWEPT_PROBABILITIES", (0.3, 0.15))
    reader = visit("topic=census&probability=0.15").press("Take a census")
    assert "At 0.3 the best is opposite pairs. At 0.15 the best is pentagon." in reader.html


def test_many_autoencoders_are_scored_beside_random_directions(visit):
    reader = visit("topic=autoencoder")
    assert "does not mean the right features" in verdict(reader)
    assert re.search(r"trained 0.9\d+ \S+ 0 of 200 random directions 0.[78]", reader.press("Score 200 starts").text)


def test_the_pair_merges_and_its_blend_steers_both_outputs(visit):
    reader = visit("topic=pair")
    assert verdict(reader).startswith("Merged")
    [child] = re.findall(r'id="child-control".*?value="(\d)" selected', reader.html)
    assert f"Outputs 0 and {child} move" in verdict(reader.press("Steer this autoencoder"))
    assert verdict(visit("topic=pair").press("Half the time")).startswith("Separate")
    assert "leaves the other outputs alone" in verdict(visit("topic=steer&penalty=0.3"))


def test_the_summary_does_not_follow_the_readers_settings(visit):
    reader = visit("topic=summary&probability=1&latents=2&theme=dark")
    assert reader.text == visit("topic=summary").text and "16 of 16 starts find every feature" in reader.text
    assert reader.press("Show me").address == "theme=dark"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        "probability=1&bias=no&relu=no&features=2&hidden=1&latents=1&pair_latents=1&second=10&x0=0&rotation=30",
        "probability=0.001&importance=0.1&seed=9&features=3&hidden=40&penalty=2&pair_penalty=2&chance=1&value=0",
    ],
)
def test_the_ends_of_the_ranges_can_be_drawn(visit, settings):
    for topic in visit().lab.topics:
        assert not re.search(r"\b(nan|inf)\b", visit(f"topic={topic.key}&{settings}").html), topic.key


def test_the_lab_needs_no_library_that_a_browser_lacks():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'matplotlib']))\n"
        "from superposition_notebook import app\n"
        "from relulab.kit.messages import Request\n"
        "assert 'pentagon' in app.run()[1]['lab'].respond(Request()).html\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def drive_the_slider_to_the_pentagon(page):
    """On an open lab with its first settings, here or on the site."""
    slider, said = go_to(page, "What is superposition?").locator("#probability-control"), page.locator("#verdict")
    slider.press("Home")
    settled(page)
    expect(said).to_contain_text("2 of 5 features: right angles")
    for probability, shape in ((0.3, "4 of 5 features: opposite pairs"), (0.1, "5 of 5 features: pentagon")):
        for _ in range(PROBABILITIES.index(probability) - int(slider.input_value())):
            slider.press("ArrowRight")
        settled(page)
        expect(said).to_contain_text(shape)
    assert "probability=0.1" in page.url
    expect(page.locator('[data-name="directions"] svg')).to_have_attribute("aria-label", re.compile("pentagon"))


@pytest.fixture(scope="module")
def page(browser):
    """One page for all the tests, since loading it is the slow part."""
    with notebook(NOTEBOOK, **NO_HEAVY_LIBRARIES) as address:
        opened = settled(open_page(browser, address))
        yield opened
        assert not opened.outside_requests
        opened.context.close()


def test_the_slider_reaches_the_pentagon(page):
    drive_the_slider_to_the_pentagon(page)


def test_a_click_in_the_phase_diagram_picks_its_cell(page):
    go_to(page, "Phases").locator("[data-pick] text", has_text="second only").click()
    expect(settled(page).locator("#verdict")).to_contain_text("the best candidate is second only")
    page.get_by_role("button", name="Reset").click()


@pytest.mark.slow
def test_every_topic_fits(page):
    check_every_topic_fits(page)


@pytest.mark.slow
def test_the_address_is_the_state(page):
    go_to(page, "What does it cost?")
    check_the_address_is_the_state(page, seed=1, rounds=1, choices=10)


@pytest.mark.slow
def test_the_address_is_the_state_in_the_editor(browser):
    with notebook(NOTEBOOK, "edit", **NO_HEAVY_LIBRARIES) as running:
        editor = settled(open_page(browser, running))
        check_the_address_is_the_state(editor, seed=2, rounds=1, choices=10)
        editor.context.close()
