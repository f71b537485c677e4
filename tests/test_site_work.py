"""A student's work on the site is not lost: not to an endless loop, a browser that forgets, or a new release."""

import json

import pytest
from browser import ROOT, settled, write_code
from built_site import AN_EXERCISE

pytestmark = pytest.mark.site

FROZEN = ROOT / "tests" / "frozen"
LOOP = "while True: print(1)"
# As the site of release 1.2 stored them.
STORING = """async ({ localStorage: entries, files }) => {
  Object.assign(localStorage, entries);
  const opening = indexedDB.open(`relulab ${location.pathname}`);
  opening.onupgradeneeded = () => {
    const store = opening.result.createObjectStore("files");
    const bytes = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
    for (const [path, text] of Object.entries(files)) store.put(bytes(text), path);
  };
  await new Promise((done) => (opening.onsuccess = done));
}"""


def shows_the_frozen_work(page, host):
    assert page.locator("[data-progress]").first.inner_text().startswith("2 of ")
    page.goto(host.address + "sms/?run=a3db59a2")
    assert "87.5% right on 24 held-out messages" in settled(page).inner_text("#headline")
    page.goto(host.address + AN_EXERCISE)
    assert "half done" in settled(page).inner_text(".CodeMirror")


def load(page, file):
    page.evaluate("document.querySelector('#work-said').replaceChildren()")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load my work").click()
    chooser.value.set_files(file)
    return page.inner_text("#work-said span")


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save my work").click()
    return json.loads(download.value.path().read_bytes())


def test_what_the_released_site_stored_opens_and_is_saved_whole(visit, host):
    page = visit("", "#index")
    page.evaluate(STORING, json.loads((FROZEN / "browser_1_2.json").read_bytes()))
    page.reload()
    work, frozen = saved(page), json.loads((FROZEN / "work_1.json").read_bytes())
    assert work | {"saved": ""} == frozen | {"saved": ""}
    shows_the_frozen_work(page, host)


def test_saved_work_opens_in_another_browser_whose_python_already_runs(visit, host):
    page = settled(visit("sms/"))
    page.click("#header a")
    assert load(page, FROZEN / "work_1.json") == "Your work is loaded."
    page.get_by_role("link", name="The SMS lab").click()
    assert "tickets.csv" in settled(page).inner_text("#run-control")
    page.go_back()
    shows_the_frozen_work(page, host)


def test_loading_replaces_nothing_unasked_and_a_wrong_file_changes_nothing(visit, tmp_path):
    def file(content):
        (tmp_path / "work.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / "work.json"

    def work(kept, runs=None):
        return {"relulab_work": 1, "kept": kept, "runs": runs or {}}

    page = visit("", "#index")
    page.get_by_role("button", name="Save my work").click()
    assert "no work in this browser" in page.inner_text("#work-said span")
    load(page, file(work({"draft a": "here", "draft b": "here"})))
    other = work({"draft a": "there", "draft c": "there"})
    assert "differ in 1 piece" in load(page, file(other))
    page.get_by_role("button", name="Keep this browser's").click()
    assert saved(page)["kept"] == {"draft a": "here", "draft b": "here", "draft c": "there"}
    load(page, file(other))
    page.get_by_role("button", name="Use the file's").click()
    assert (before := saved(page)["kept"]) == {"draft a": "there", "draft b": "here", "draft c": "there"}

    runs = ({"../lib/a.py": "AA=="}, {"runs/a.zip": "not base64!"})
    for wrong in (
        "",
        "null",
        '{"relulab_homework": 1}',
        work({"draft a": None}),
        *(work({"d": ""}, each) for each in runs),
    ):
        assert "is not a file that “Save my work” made" in load(page, file(wrong))
    assert "from a later relulab" in load(page, file({"relulab_work": 2}))
    assert saved(page)["kept"] == before


def test_an_endless_loop_is_stopped_and_the_draft_is_kept(visit):
    page = settled(visit(AN_EXERCISE))
    write_code(page, LOOP)
    page.get_by_role("button", name="Stop").click()
    page.locator("#site-notice").wait_for(state="detached", timeout=90_000)
    assert LOOP in settled(page).inner_text(".CodeMirror")
    page.reload()
    assert LOOP in settled(page).inner_text(".CodeMirror")
    write_code(page, "1 / 0")
    assert "zero" in settled(page).inner_text("#lesson-said").lower()


def test_leaving_during_an_endless_loop_ends_it_and_the_theme_comes_along(visit):
    page = settled(visit(AN_EXERCISE))
    page.get_by_label("Theme").select_option("dark")
    write_code(settled(page), LOOP)
    with page.workers[0].expect_event("close"):
        page.get_by_role("link", name="The circles lab").click()
    assert page.get_attribute("#index", "data-theme") == "dark"
    page.get_by_role("link", name="The SMS lab").click()
    assert settled(page).get_attribute(".rl-live", "data-theme") == "dark"
    page.goto(page.url.split("?")[0] + "?lesson=filter")
    assert settled(page).get_attribute(".rl-live", "data-theme") == "dark"


def test_a_python_that_does_not_answer_can_be_stopped_from_any_page(visit):
    page = settled(visit(AN_EXERCISE))
    write_code(
        page, "from relulab.course.guide import Guided\ndef loop(*_):\n  while True: pass\nGuided.respond = loop"
    )
    settled(page).get_by_role("button", name="Close").click()
    page.get_by_role("button", name="stop it").click(timeout=60_000)
    page.locator("#site-notice").wait_for(state="detached", timeout=90_000)
    settled(page).get_by_role("button", name="Close").click()
    assert not settled(page).locator("#lesson").count()


def test_a_file_has_no_other_students_answers_and_undoes_no_solved_step(visit, tmp_path):
    own = {"sheet neuron b~2~ answer-q1": "mine", "done neuron #one": "solved", "done neuron #two": "shown"}
    others = {
        "sheet neuron a~1~ answer-q1": "theirs",
        "draft sheet neuron a~1~ answer-q2": "",
        "sheet last student": "b",
    }
    page = visit("", "#index")
    page.evaluate(
        "all => Object.assign(localStorage, all)", {f"relulab kept {k}": v for k, v in (own | others).items()}
    )
    assert saved(page)["kept"] == own
    older = {"done neuron #one": "shown", "done neuron #two": "solved"}
    (tmp_path / "work.json").write_text(json.dumps({"relulab_work": 1, "kept": older, "runs": {}}))
    load(page, tmp_path / "work.json")
    assert saved(page)["kept"] == own | {"done neuron #two": "solved"}
