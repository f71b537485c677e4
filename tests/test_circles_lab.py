"""The circles lab: first without a browser, then in Chromium."""

import re
import subprocess
import sys

import pytest
from browser import ROOT, follow, go_to, notebook, open_page, settled
from labs import NO_HEAVY_LIBRARIES, Reader, check_every_topic_fits, check_the_address_is_the_state, lab_of, rewrite
from playwright.sync_api import expect

from relulab.circles.controls.lab import CirclesLab
from relulab.circles.experiment import Setup, train

NOTEBOOK = "circles_notebook.py"
TOPICS = ["training", "neurons", "point", "code", "study"]


@pytest.fixture(scope="module")
def visit():
    """Opens a link in a new tab."""
    made = lab_of(NOTEBOOK)
    return lambda address="": Reader(CirclesLab(made.title, made.lead, made.topics, made.cell.written), address)


@pytest.mark.slow
def test_the_lessons_questions(visit):
    assert all(angle in visit().text for angle in ("118.31°", "126.05°", "115.64°"))
    assert "it is 79.1%. A side of the boundary has opened." in visit("topic=neurons&remove=0").text
    assert "moves the weights of neuron 0. Neurons 1 and 2 are off" in visit("topic=point").text
    reader = visit("topic=study")
    assert "It was lucky: 39 of 500 other starts succeed" in reader.text
    assert re.search(r"2 (\d+ )?0 of 200 .* 8 (\d+ )?200 of 200", reader.press("Be patient").text)
    assert reader.address == "topic=study&rate=0.001&updates=1000"


def test_play_rests_on_the_last_step_and_begins_again_from_there(visit):
    reader = visit()
    for _ in range(2):
        assert reader.act("play", wait=False).address == "step=0"
        steps = []
        while reader.reply.again is not None:
            steps.append(int(re.search(r"updates made (\d+)", reader.act("tick", wait=False).text)[1]))
        assert steps == [*range(1, 12), 11] and reader.address == ""
    reader.set(step=4).act("play", wait=False).act("tick", wait=False)
    assert reader.press("Pause").address == "step=5"


def test_choices_are_made_to_fit_the_network(visit):
    reader = visit("step=99&remove=1,7")
    assert reader.address == "" and "no step 99" in reader.notices and "no neuron 7" in reader.notices
    assert visit("step=3&remove=1&start=4&point=9").set(seed=5).address == "seed=5&point=9"
    assert visit("topic=point&theme=dark&neurons=5&start=4").press("Reset").address == "topic=point&theme=dark"
    assert visit().set(rate="1e-3", noise="0,01", neurons="2.5").address == "noise=0.01&rate=0.001"


@pytest.mark.parametrize("settings", ["", "rate=0.03&updates=15", "rate=0.02&updates=60&neurons=4"])
def test_a_start_loads_with_the_accuracy_that_is_listed(visit, settings):
    reader = visit(f"topic=study&{settings}").act("study")
    listed = re.findall(r"start (\d+) \(([\d.]+%)\)", reader.text)
    assert len(listed) >= 3
    for start, accuracy in listed:
        assert re.search(f"Start {start} (succeeds|fails), with {accuracy}", reader.press(f"start {start} (").text)
        assert f"accuracy {accuracy}" in visit(reader.address).set(topic=None).text


def test_other_starts_leave_out_the_loaded_one(visit):
    winner = re.search(r"succeeds 39 start (\d+)", visit("topic=study").text)[1]
    assert "38 of 499 other starts" in visit(f"topic=study&start={winner}").text
    assert "39 of 500 other starts" in visit("topic=study&start=500").text


def test_small_steps_never_overshoot(visit):
    assert "overshoot" not in visit("topic=study&rate=0.0001").text
    assert "too large" not in visit("rate=0.0001").text


def test_a_long_study_waits_for_its_button_can_be_stopped_and_is_kept(visit):
    reader = visit("topic=study&updates=5000")
    assert "Run the study" in reader.text and reader.reply.again is None
    reader.act("study", wait=False).act("tick", wait=False)
    assert "<progress" in reader.html
    assert "Run the study" in reader.press("Stop").text and reader.reply.again is None

    finished = visit("topic=study&updates=16").press("Run the study")
    assert "other starts" in finished.text and visit(finished.address).html == finished.html


def test_the_notebooks_maths_is_trainings_and_an_edit_changes_the_page(visit):
    reader = visit("topic=point&neurons=8&biases=yes&point=5")
    before, original = reader.text, reader.lab.cell.written
    assert "your edit" not in before

    def edited(weights, x, y):
        weights.w2[:] *= 2
        return original(weights, x, y)

    rewrite(reader.lab, edited)
    assert "your edit" in reader.set().text
    assert visit(reader.address).text == before


def test_small_gradients_keep_their_digits(visit):
    text = visit("topic=point&rate=0.001&updates=1000").text
    assert re.search(r"δ = p − y = −?(\d\.\d\de−\d+|0\.0+[1-9]\d\d)", text) and not re.search(r"0\.000\b", text)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    ["rate=0.05&neurons=1", "rate=1&shape=moons&noise=0", "rate=1000&neurons=16&biases=yes", "rate=1000&updates=1"],
)
def test_a_rate_that_is_too_large_is_explained(visit, settings):
    assert "too large" in visit(settings).text
    for topic in TOPICS:
        drawn = re.sub(r'base64,[^"]*', "", visit(f"topic={topic}&remove=0&{settings}").html)
        assert not re.search(r"\b(nan|inf)", drawn), topic


def test_the_lab_needs_no_library_that_a_browser_lacks():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'matplotlib', 'contourpy']))\n"
        "from circles_notebook import app\n"
        "from relulab.kit.messages import Request\n"
        "lab = app.run()[1]['lab']\n"
        "for topic in lab.topics:\n"
        "    assert f'id=\"{topic.key}\"' in lab.respond(Request(f'topic={topic.key}')).html\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def page(browser):
    """One page for all the tests, since loading it is the slow part."""
    with notebook(NOTEBOOK, **NO_HEAVY_LIBRARIES) as address:
        opened = settled(open_page(browser, address))
        yield opened
        assert not opened.outside_requests
        opened.context.close()


def test_playing_and_picking_a_point(page):
    go_to(page, "Training").get_by_role("button", name="Play").click()
    expect(page.locator("#readout")).not_to_contain_text("118.31°")
    expect(settled(page).locator("#readout")).to_contain_text("118.31°")

    picture = go_to(page, "One point").locator("[data-pick]")
    size = picture.bounding_box()["width"]
    picture.click(position={"x": size - 20, "y": size / 2})
    expect(page.locator("#point-control")).not_to_have_value("0")
    x, y = train(Setup()).points.coordinates[int(page.locator("#point-control").input_value())]
    assert x > 1 and abs(y) < 0.2


@pytest.mark.slow
def test_every_topic_fits(page):
    check_every_topic_fits(page)


@pytest.mark.slow
def test_the_address_is_the_state(page):
    check_the_address_is_the_state(page, seed=1, rounds=1, choices=12)


@pytest.mark.slow
def test_the_address_is_the_state_in_the_editor(browser):
    with notebook(NOTEBOOK, "edit", **NO_HEAVY_LIBRARIES) as running:
        editor = settled(open_page(browser, running))
        check_the_address_is_the_state(editor, seed=2, rounds=1, choices=12)
        editor.context.close()


def test_a_long_training_greys_out_the_old_numbers_and_leaves_the_controls_alive(page):
    follow(page, "?topic=neurons&remove=0").locator(".rl-live").evaluate(
        """root => addEventListener("relulab-drawn", () => window.firstAnswer = [
          root.querySelector("[data-unfinished] #remove-field input").checked,
          root.querySelector("#wait").textContent.split(" ")[0]
        ], {once: true})"""
    )
    box = page.get_by_label("Updates")
    box.focus()
    box.evaluate("box => box.value = 4998")
    box.press("ArrowUp")
    page.wait_for_function("window.firstAnswer")
    assert page.evaluate("window.firstAnswer") == [False, "Training…"]  # a new network has nothing removed
    box.press("ArrowUp")
    assert settled(page).locator("#step-control").input_value() == "5000" == box.input_value()
    expect(box).to_be_focused()
    assert not page.locator("[data-unfinished]").count()
