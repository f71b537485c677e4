"""The SMS lab in Chromium, used as a student would."""

import re
import shutil

import pytest
from browser import SCREEN, notebook, open_page
from playwright.sync_api import expect
from support import ACTIVATIONS, HOSTILE_TEXTS, ROOT, snapshot, write_tickets

import relulab
from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.results.schema import FILES

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, full_run):
    folder = tmp_path_factory.mktemp("workspace")
    for place in (folder, folder / "runs" / "broken"):
        place.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            shutil.copy(ROOT / name, place)
    (folder / "runs" / "broken" / ACTIVATIONS).write_text('{"records": [')
    relulab.save_run(relulab.train_run(relulab.Settings(seed=7, epochs=12, sweep=0)), folder / "runs" / "seed7")
    relulab.save_run(full_run, folder / "runs" / "full")
    return folder


@pytest.fixture(scope="module")
def address(workspace, tmp_path_factory):
    before = snapshot(workspace)
    with notebook("notebook.py", cwd=tmp_path_factory.mktemp("elsewhere"), RELULAB_RUN=workspace) as running:
        yield running
    assert before.items() <= snapshot(workspace).items(), "the lab changed a saved run"


@pytest.fixture
def lab(browser, address):
    page = open_page(browser, address, "#failures")
    yield page
    assert_sound(page)
    page.context.close()


def assert_sound(page):
    text = page.locator("#App").inner_text()
    assert not re.search(r"Traceback|[Ee]rror occurred|internal error|\.\d{7}|[-−]0\.00\b|\bnan\b", text)
    assert page.outside_requests == []
    # Waits, because an accordion's arrow sticks out while it turns.
    page.wait_for_function("[...document.querySelectorAll('#App, .rl')].every(e => e.scrollWidth <= e.clientWidth + 1)")
    assert page.locator(".rl svg[role=img]:not([aria-label])").count() == 0


def shown(value, digits=2):
    return f"{value:+.{digits}f}".replace("-", "−")


def row(page, where, name):
    return (
        page.locator(f"{where} tr").filter(has=page.get_by_role("rowheader", name=name, exact=True)).first.locator("td")
    )


def type_message(page, text):
    page.locator("#message-box textarea").fill(text)
    expect(page.locator("#marked")).to_have_text(text)


def tick(page, neuron):
    page.locator("#neuron-choice").get_by_role("checkbox").nth(neuron).click()


def choose(page, where, label):
    page.locator(f"{where} select").first.select_option(label=label)


def open_run(page, name):
    page.locator("#run select").select_option(label=name)


def set_number(box, value):
    box.fill(str(value))
    box.press("Tab")


def test_the_first_screen_fits_and_the_page_answers_its_questions(lab):
    expect(lab.locator("#headline")).to_contain_text("✓ verified 90.0% right on 1,031 held-out messages, against 87.6%")
    tick(lab, 0)
    expect(lab.locator("#changed")).to_contain_text("25 of 1,031")
    bench = lab.locator("#workbench").bounding_box()
    assert bench["y"] + bench["height"] <= SCREEN["height"]
    expect(lab.locator("#ceiling")).to_contain_text("996 of the 1,031 held-out messages contain no counted word")
    expect(lab.locator("#ceiling")).to_contain_text("More words. It is at the ceiling")
    expect(row(lab, "#ceiling", "the rule “claim or prize occurs”")).to_have_text(["928", "90.0%", "–"])
    expect(row(lab, "#ceiling", "none")).to_have_text(["3,587", "419", "893", "103", "−2.24"])
    expect(lab.locator("#neuron-1")).to_contain_text("nearly a bias")
    expect(lab.locator("#credit")).to_contain_text("CC BY 4.0")
    lab.get_by_role("button", name="The training loop").click()
    source = lab.get_by_role("region", name="The training loop").locator("pre")
    expect(source).to_contain_text("# 4. Backward")
    assert "\n    optimizer = " in source.inner_text()


def test_select_a_message_ablate_a_neuron_and_type_a_probe(lab):
    search = lab.locator("#messages").get_by_placeholder("Search")
    search.fill("claim the holiday or call")
    search.press("Enter")
    expect(lab.locator("#messages")).to_contain_text("No results")
    search.fill("Costa Del Sol")
    search.press("Enter")
    expect(lab.locator("#messages marimo-table tbody tr").first).to_contain_text("Costa Del Sol")
    lab.locator("#messages marimo-table tbody").get_by_role("checkbox").first.click()
    expect(lab.locator("#marked")).to_contain_text("Costa Del Sol")
    expect(row(lab, "#traced", "neuron 1")).to_have_text(["+1.30", "1.30", "−1.59", "−2.06"])
    lab.locator("#messages marimo-table tbody").get_by_role("checkbox").first.click()
    choose(lab, "#messages", "training")
    expect(lab.locator("#messages")).to_contain_text("WELL DONE! Your 4*")
    expect(lab.locator("#traced")).to_contain_text("Costa Del Sol")

    tick(lab, 1)
    expect(row(lab, "#message-effect", "score")).to_have_text(["−2.24", "−0.18"])
    expect(row(lab, "#split-effect", "cross-entropy")).to_have_text(["0.3215", "0.6119"])
    lab.locator("#method select").press("ArrowDown")
    expect(row(lab, "#split-effect", "cross-entropy")).to_have_text(["0.3215", "0.3224"])

    type_message(lab, "Prize meeting?")
    expect(lab.locator("#marked mark")).to_have_text(["Prize", "meeting"])
    expect(row(lab, "#message-effect", "score").first).to_have_text("+2.28")
    expect(lab.locator("#familiarity")).to_contain_text("never occur")
    expect(lab.locator("#vote")).to_contain_text("50.3% of the 1,000 models")


@pytest.mark.parametrize("name", ["main run", "runs/seed7"])
def test_the_eight_tools(lab, workspace, name):
    run = relulab.load_run(workspace / name.removeprefix("main run"))
    subject, held_out = run.subject, run.held_out
    open_run(lab, name)
    expect(lab.locator("#compare")).to_contain_text(f"2, {run.settings.epochs}, {run.settings.seed}")
    text = "claim claim prize"
    type_message(lab, text)
    traced = relulab.trace(subject.model, [text])
    score = traced.logit.item()

    # Intervene.
    tick(lab, 0)
    tick(lab, 1)
    bias = subject.model.V.bias.item()
    expect(row(lab, "#message-effect", "score")).to_have_text([shown(score), shown(bias)])
    choose(lab, "#method", "a multiple of their own (scale)")
    expect(row(lab, "#message-effect", "score").last).to_have_text(shown(bias + (score - bias) / 2))
    choose(lab, "#method", "a random message's (resample)")
    expect(lab.locator("#changed")).to_contain_text("taken from a random training message")
    choose(lab, "#method", "another message's (patch)")
    patched = relulab.trace(subject.model, ["meeting"]).logit.item()
    expect(row(lab, "#message-effect", "score").last).to_have_text(shown(patched))

    # Predict, then reveal.
    lab.get_by_role("switch").click()
    expect(row(lab, "#message-effect", "score").last).to_have_text("–")
    expect(lab.locator("#changed, #split-effect")).to_have_count(0)
    lab.locator("#guess select").first.select_option(label="falls")
    lab.locator("#guess select").last.select_option(label="stays")
    lab.get_by_role("button", name="Reveal").click()
    assert patched < 0 < score
    expect(lab.locator("#prediction")).to_contain_text("✓ Right: the score falls. ✗ Wrong: the class flips.")
    expect(lab.locator("#prediction")).to_contain_text(shown(patched - score))
    tick(lab, 0)
    expect(lab.locator("#guess")).to_be_visible()

    # Attribute, read a card, and see the ceiling.
    credit = integrated_gradients(subject.model, subject.counts(text))[0]
    expect(row(lab, "#words", "claim × 2").first).to_have_text(shown(credit[0]))
    expect(lab.locator("#neuron-0")).to_contain_text(f"({shown(subject.model.V.weight[0, 0])})")
    best = run.archives.interpretation.ceiling
    expect(row(lab, "#ceiling", "ceiling: the best with these counts").last).to_have_text(f"{best.cross_entropy:.4f}")

    # Edit the weights.
    loss = f"{held_out.cross_entropy:.4f}"
    lab.locator("#editor td[tabindex]").last.press("ArrowUp")
    expect(row(lab, "#editor", "cross-entropy").last).not_to_have_text(loss)
    lab.get_by_role("button", name="Reset").click()
    expect(row(lab, "#editor", "cross-entropy")).to_have_text([loss, loss])
    choose(lab, "#editor", "hand-chosen")
    expect(lab.locator("#editor svg[role=img]")).to_contain_text("+4.00")
    type_message(lab, "claim claim claim meeting")
    expect(lab.locator("#editor svg[role=img]")).to_contain_text("on the decision boundary")

    # Replay.
    lab.locator("#replay").get_by_role("slider").press("Home")
    start = run.archives.interpretation.history[0]
    expect(row(lab, "#replay", "cross-entropy")).to_have_text([f"{start.held_out.cross_entropy:.4f}", loss])
    expect(row(lab, "#replay", "neuron 0").first).to_have_text(shown(start.parameters.read[0][0], 3))

    # Probe. The best that a probe can do is the model's own rule.
    choose(lab, "#probes", "its label")
    expect(row(lab, "#probes", "on the raw word counts").first).to_have_text(f"{(1 + held_out.spam_recall) / 2:.3f}")
    choose(lab, "#probes", "whether it is longer than the median")
    expect(lab.locator("#probes")).to_contain_text("near guessing")


def test_any_message_stays_text(lab):
    for text in [*HOSTILE_TEXTS, "prize " * 16_666 + "done"]:
        type_message(lab, text)
        assert lab.locator("#marked").text_content() == text
        assert lab.locator("#marked :is(b, img, a, script, marimo-tex)").count() == 0
    expect(lab.locator("#words")).to_contain_text("prize × 16666")
    lab.locator("#message-box textarea").fill("")
    expect(row(lab, "#message-effect", "score").first).to_have_text("−2.24")


def test_from_a_click_on_the_map_to_that_seeds_numbers(lab, large_census):
    expect(lab.locator("#pair-b")).to_contain_text("Seed 8 non-spam + silent; a bias is released")
    expect(lab.locator("#pair")).to_contain_text("the same decision on every held-out message")
    lab.get_by_role("button", name="Train 10,000 seeds").click()
    expect(row(lab, "#tally", "both silent").first).to_have_text("811")
    expect(lab.locator("#failures")).to_contain_text("818 of 10,000")
    expect(row(lab, "#disputes", "“prize meeting”")).to_have_text(["56.7%", "never"])

    lab.locator("#map canvas").first.click(position={"x": 500, "y": 270})  # positive bias, non-spam
    expect(lab.locator("#selected-seed")).to_contain_text("a bias is released")
    seed = int(re.match(r"Seed (\d+)", lab.locator("#selected-seed").inner_text())[1])
    type_message(lab, "prize meeting")
    score = relulab.trace(large_census.census.subject(seed).model, ["prize meeting"]).logit.item()
    expect(row(lab, "#message-effect", "score").first).to_have_text(shown(score))

    set_number(lab.locator("#census input"), 8)
    expect(row(lab, "#message-effect", "score").first).to_have_text("−4.12")
    expect(row(lab, "#replay", "output").nth(3)).to_have_text("+1.557")
    expect(lab.locator("#neuron-1")).to_contain_text("It is silent")
    set_number(lab.locator("#census input"), 123456)
    expect(lab.locator("#census")).to_contain_text("Seed 123456 has not been trained")
    with lab.expect_download() as download:
        lab.get_by_text("These seeds as CSV").click()
    assert download.value.path().read_bytes().count(b"\n") == 10_001


def test_a_broken_run_shows_its_cause_and_no_results_and_the_full_preset_opens(lab, full_run):
    open_run(lab, "runs/broken")
    expect(lab.get_by_role("alert")).to_contain_text("is truncated")
    expect(lab.locator("#headline, #workbench, #ceiling, #census, #replay, #compare")).to_have_count(0)
    open_run(lab, "runs/full")
    expect(lab.locator("#headline")).to_contain_text(f"{full_run.held_out.true_positives} of 128 spam")
    text = "URGENT! Call 09061701461 to claim your £900 prize now, or txt STOP"
    type_message(lab, text)
    expect(row(lab, "#message-effect", "score").first).to_have_text(
        shown(relulab.trace(full_run.model, [text]).logit[0])
    )
    expect(lab.locator("#diagram")).to_contain_text("5 others")
    expect(lab.locator("#comparison")).to_contain_text("same held-out messages")
    expect(lab.locator("#failures")).to_be_visible()


def test_train_on_an_uploaded_file_with_other_class_names(lab, workspace, tmp_path):
    data = write_tickets(tmp_path / "tickets.csv", extra=[("routine", f"{text} invoice") for text in HOSTILE_TEXTS])
    data.write_bytes(data.read_bytes().replace(b"urgent,", b"<i>urgent,"))
    form = lab.locator("#train")
    form.locator("input[type=file]").first.set_input_files(data)
    form.get_by_label("Words, with commas between").fill("outage, invoice")
    expect(form).to_contain_text("Uploaded 1 file")
    form.get_by_role("button", name="Train and open").click()
    expect(lab.locator("#trained")).to_contain_text("Say which to detect with --positive-label")

    form.get_by_label("Labels to detect").fill("<i>URGENT")
    form.get_by_role("button", name="Train and open").click()
    expect(lab.locator("#trained")).to_contain_text(
        "--words outage,invoice --data tickets.csv --positive-label '<i>URGENT'"
    )
    run = relulab.load_run(next(workspace.glob("runs/tickets-*")))
    expect(lab.locator("#headline")).to_contain_text(f"{run.held_out.true_positives} of 8 <i>urgent")
    type_message(lab, "outage " * 9)
    expect(row(lab, "#message-effect", "class").first).to_have_text("<i>urgent")
    expect(lab.locator("#pair")).to_contain_text("<i>urgent")
    assert "spam" not in lab.locator("#App").inner_text().replace("UCI SMS Spam", "")

    choose(lab, "#messages", "training")
    search = lab.locator("#messages").get_by_placeholder("Search")
    expect(lab.locator("#messages")).to_contain_text("101 rows")
    search.fill("127.0.0.1")
    search.press("Enter")
    expect(lab.locator("#messages marimo-table tbody tr").first).to_contain_text("127.0.0.1")
    assert lab.locator("#messages marimo-table tbody :is(a, img, i, b)").count() == 0
    with lab.expect_download() as download:
        lab.get_by_text("Saved records as CSV").click()
    assert b'"\'=1+1 invoice"' in download.value.path().read_bytes()


def test_the_editor_runs_by_itself_and_shows_the_workbench_unclipped(browser, tmp_path):
    for name in ("notebook.py", "pyproject.toml", *FILES):
        shutil.copy(ROOT / name, tmp_path)
    with notebook(tmp_path / "notebook.py", "edit") as address:
        page = open_page(browser, address, "#workbench")
        tick(page, 0)
        expect(page.locator("#changed")).to_contain_text("25 of 1,031")
        assert page.locator("#workbench").evaluate(
            "e => (a => a.scrollHeight <= a.clientHeight + 1)(e.closest('.output-area'))"
        )
        page.mouse.wheel(0, 600)
        expect(page.locator(".cm-content", has_text="activations * V.weight[0]")).to_be_visible()
        page.context.close()
