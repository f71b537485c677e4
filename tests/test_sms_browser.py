"""The SMS lab in Chromium."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from browser import ROOT, follow, free_port, go_to, notebook, open_page, serving, settled
from labs import NO_HEAVY_LIBRARIES, check_every_topic_fits, check_the_address_is_the_state
from playwright.sync_api import expect
from support import FILES, HOSTILE_TEXTS

import relulab


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    (folder / "relulab" / "kit").mkdir(parents=True)
    for name in (*FILES, "notebook.py", "pyproject.toml", "relulab/kit/connecting.css"):
        shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def address(workspace):
    with serving([sys.executable, "-m", "relulab", "open", workspace], **NO_HEAVY_LIBRARIES) as served:
        yield served


@pytest.fixture(scope="module")
def shared_page(browser, address):
    page = settled(open_page(browser, address))
    yield page
    page.context.close()


@pytest.fixture
def lab(shared_page):
    """On its first screen. Loading marimo anew for each test would take longer than the tests."""
    yield follow(shared_page, "")
    assert not shared_page.outside_requests


def test_while_a_run_opens_the_old_message_takes_no_typing_and_back_is_one_step(lab, workspace):
    for name in FILES:
        (workspace / "runs" / "other").mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, workspace / "runs" / "other")
    follow(lab, "?example=7").locator(".rl-live").evaluate(
        """root => addEventListener("relulab-drawn", () => {
          const typing = new InputEvent("beforeinput", {bubbles: true, cancelable: true});
          window.tookTyping = root.querySelector("#message-control").dispatchEvent(typing);
        }, {once: true})"""
    )
    lab.get_by_label("Run", exact=True).select_option(index=2)
    assert settled(lab).evaluate("window.tookTyping") is False
    shutil.rmtree(workspace / "runs" / "other")

    follow(lab, "?topic=ceiling").get_by_role("button", name="Try a real filter").click()
    assert settled(lab).url.endswith("?run=full")
    lab.go_back()
    assert settled(lab).url.endswith("?topic=ceiling")


@pytest.mark.slow
def test_random_choices_survive_a_reload_and_a_new_tab(lab):
    check_the_address_is_the_state(lab, seed=1, rounds=2)


def test_the_editor_keeps_the_state_too_and_its_forward_cell_is_real(browser, workspace):
    with notebook(workspace / "notebook.py", "edit") as address:
        page = settled(open_page(browser, f"{address}/?message=Claim+your+prize"))
        cell = page.locator(".cm-content", has_text="def forward")
        source = "\n".join(cell.locator(".cm-line").all_text_contents())
        cell.fill(source.replace("np.maximum(preactivations, 0)", "np.abs(preactivations)"))
        page.keyboard.press("Control+Enter")
        for part in ("#diagram", "#message-effect"):
            expect(page.locator(part)).to_contain_text("+13.03", timeout=30_000)
        check_the_address_is_the_state(settled(page), seed=2, rounds=1, choices=12)
        page.context.close()
    shutil.copy(ROOT / "notebook.py", workspace)


@pytest.mark.slow
def test_a_readers_cell_follows_the_bench_after_a_reload_and_in_a_second_tab(browser, workspace):
    cell = """@app.cell
def _(bench, mo):
    runs = mo.notebook_dir() / "reruns"
    runs.write_text(f"{runs.read_text()}.")
    print(f"my score {bench.value.score:+.2f}")


if __name__"""
    (workspace / "mine.py").write_text((ROOT / "notebook.py").read_text().replace("if __name__", cell))
    (reruns := workspace / "reruns").write_text("")

    def follows(page, score):
        expect(page.get_by_text(f"my score {score}")).to_be_attached(timeout=30_000)

    with notebook(workspace / "mine.py", "edit") as address:
        page = settled(open_page(browser, f"{address}/?message=Claim+your+prize"))
        follows(page, "+15.05")
        before = len(reruns.read_text())
        page.get_by_label("Type a message").fill("")
        page.keyboard.type("prize meeting and a few more words", delay=20)
        follows(page, "+2.28")
        assert len(reruns.read_text()) - before < 8
        follows(follow(page, "?message=prize+meeting&seed=8"), "-4.12")
        page.reload()
        go_to(settled(page), "Edit weights").get_by_label("Output bias").fill("2.557")
        page.keyboard.press("Enter")
        follows(page, "-3.12")
        other = page.context.new_page()
        other.goto(f"{address}/?message=Claim+your+prize")
        follows(settled(other), "+15.05")
        expect(other.get_by_text("The messages with the nearest scores", exact=True)).to_be_attached()
        assert not page.outside_requests
        page.context.close()


@pytest.mark.slow
def test_a_tab_carries_on_when_the_server_is_started_again(browser):
    command, port = [sys.executable, "-m", "relulab", "open", ROOT], free_port()
    with serving(command, port=port) as address:
        page = settled(open_page(browser, f"{address}/?message=Claim+your+prize"))
    page.get_by_label("Type a message").press("Tab")
    page.get_by_role("checkbox", name="neuron 0").click()
    expect(page.get_by_text("server has stopped")).to_be_visible(timeout=30_000)
    with serving(command, port=port):
        expect(page.get_by_text("server has stopped")).to_be_hidden(timeout=60_000)
        expect(page.locator("#message-effect")).to_contain_text("+15.05", timeout=60_000)
    page.context.close()


def test_a_long_message_survives_a_reload_and_a_long_link_opens(lab):
    text = "中" * 606 + " claim"
    lab.goto(f"{lab.url.split('?')[0]}?message={text}")
    assert settled(lab).locator("#marked").text_content() == text and "message=" in lab.url.partition("/#")[2]
    lab.get_by_label("Type a message").fill("中" * 4990 + " claim")
    settled(lab).reload()
    assert "+7.29" in settled(lab).inner_text("#message-effect")


def test_a_number_counts_only_once_it_is_finished(lab):
    box = follow(lab, "?topic=census").get_by_label("Seed", exact=True)
    box.fill("1")
    lab.wait_for_timeout(800)
    assert "seed" not in lab.url
    box.press_sequentially("2x")
    lab.get_by_role("button", name="Two models").click(delay=150)
    assert "not “12x”" in settled(lab).inner_text("#notices")


@pytest.mark.parametrize(
    ("link", "button"),
    [
        ("", "Try a real filter"),
        ("seed=8", "Back to the saved model"),
        ("seed=x", "OK"),
        ("topic=editor&weights=c:1", "Undo all edits"),
        ("neurons=0&predict=yes&guess_score=falls&guess_class=flips", "Reveal"),
        ("topic=words", "Which training messages"),
        ("topic=sources", "Retrain without"),
    ],
)
def test_the_keyboard_keeps_its_place_when_a_button_goes(lab, link, button):
    follow(lab, f"?{link}").get_by_role("button", name=button).first.press("Enter")
    assert settled(lab).locator(".rl-live :focus").count() == 1


def test_a_users_text_cannot_turn_the_pages_words_around(lab):
    is_in_order = """(part, [first, second]) => {
      const left = word => {
        const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT), range = new Range();
        while (!texts.nextNode().data.includes(word));
        const at = texts.currentNode.data.indexOf(word);
        range.setStart(texts.currentNode, at), range.setEnd(texts.currentNode, at + 1);
        return range.getBoundingClientRect().left;
      };
      return left(first) < left(second);
    }"""
    for text in ("\u202eabc", "\u2069\u202eabc", "שלום"):
        assert follow(lab, f"?seed={text}").locator("#notices").evaluate(is_in_order, ["It", "stays"])
        follow(lab, f"?neurons=0&predict=yes&method=patch&donor={text}")
        assert "\u202e" not in lab.inner_text("#guess") and lab.input_value("#donor-control") == text


def test_every_topic_fits_a_projector_and_a_phone(lab):
    check_every_topic_fits(lab)
    go_to(lab, "Census").mouse.wheel(0, 2000)
    expect(lab.locator("#topics")).to_be_in_viewport()


@pytest.mark.slow
def test_a_real_filters_topics_fit_too(lab):
    lab.get_by_role("button", name="Try a real filter").click()
    check_every_topic_fits(settled(lab))


def test_a_control_shows_what_is_in_use_after_quick_or_odd_input(lab):
    lab.get_by_label("or pick one from the data").focus()
    for key in ["ArrowDown"] * 5 + ["ArrowUp"]:
        lab.keyboard.press(key)
    picked = settled(lab).locator("#example-control option:checked").inner_text().split(": ", 1)[1][:20]
    assert lab.get_by_label("Type a message").input_value().startswith(picked) and picked in lab.inner_text("#marked")

    box = go_to(lab, "Census").get_by_label("Seed", exact=True)
    for typed, in_use in (("1e1", "10"), ("2.5", "10"), ("", "42")):
        box.fill(typed)
        box.press("Enter")
        assert settled(lab) and box.input_value() == in_use and f"seed {in_use}" in lab.inner_text("#banner")
    lab.locator("[data-pick]").click(position={"x": 480, "y": 260})
    assert "non-spam" in settled(lab).inner_text("#banner") and f"seed={box.input_value()}" in lab.url
    lab.go_back()
    expect(lab.locator("#diagram")).to_be_visible()


def test_any_message_stays_text(lab):
    for text in HOSTILE_TEXTS:
        lab.get_by_label("Type a message").fill(text)
        assert settled(lab).locator("#marked").text_content() == text
    assert settled(lab.reload() and lab).get_by_label("Type a message").input_value() == HOSTILE_TEXTS[-1]


def test_the_theme_follows_the_system_and_a_saved_figure_keeps_its_colours(lab):
    lab.emulate_media(color_scheme="dark")
    page = follow(lab, "?topic=census")
    for theme, orange in (("system", "rgb(247, 160, 75)"), ("light", "rgb(173, 73, 0)")):
        go_to(page, "What does it do?").get_by_label("Theme").select_option(theme)
        with page.expect_download() as saved:
            settled(page).get_by_role("button", name="Save SVG").click()
        figure = ElementTree.parse(saved.value.path())
        assert orange in {part.get("stroke") for part in figure.iter()} and "+7.29" in figure.getroot().itertext()
    page.get_by_label("Theme").select_option("system")
    settled(page).emulate_media(color_scheme="light")


@pytest.mark.slow
def test_two_tabs_train_at_once(browser, shipped_copy):
    with notebook("notebook.py", RELULAB_RUN=shipped_copy) as address, browser.new_context() as context:
        tabs = [context.new_page() for _ in range(2)]
        for seed, tab in enumerate(tabs):
            tab.goto(f"{address}/?topic=train&new_epochs=5&new_sweep=20&new_seed={seed}")
        for tab in [settled(tab) for tab in tabs]:
            tab.get_by_role("button", name="Train and open").click()
        for tab in tabs:
            assert "on the bench" in settled(tab).inner_text("#notices")
    for run in map(relulab.load_run, folders := list(shipped_copy.glob("runs/*"))):
        assert relulab.train_run(run.settings).archives.results == run.archives.results
    assert len(folders) == 2


def test_without_torch_the_form_trains_and_the_readers_commands_run(lab, tmp_path):
    go_to(lab, "Can I train my own?").get_by_role("button", name="Train and open").click()
    assert "many-seed trainer" in settled(lab).inner_text("#notices")
    for arguments in (["verify"], ["explain", "claim"]):
        subprocess.run([sys.executable, "-m", "relulab", *arguments], cwd=tmp_path, env=NO_HEAVY_LIBRARIES, check=True)
