"""The static site. The tests marked `site` fetch the runtime and run it, so only `make test-site` runs them."""

import gzip
import hashlib
import json
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import SCREEN, PlainHost, go_to, hosting, settled
from labs import PHONE, topic_names
from language_models import PYTHIA, real
from support import RESULTS, ROOT, snapshot
from test_superposition_lab import drive_the_slider_to_the_pentagon

import relulab
from relulab import RelulabError, labs
from relulab.course import answers, shelf
from relulab.course.exercises import exercises_of
from relulab.site import building, fetching, output, package
from relulab.site.pages import front_page
from relulab.site.syllabus import Syllabus

OWN_LESSON = ROOT / "tests" / "frozen" / "lesson_1_2.md"


# Quick tests, which fetch nothing.


@pytest.fixture
def no_tools(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@pytest.fixture
def earlier_site(tmp_path):
    with output.replacing(tmp_path / "site") as new:
        (new / "sms").mkdir()
        (new / "sms" / "index.html").write_text("earlier")
    return tmp_path / "site"


@pytest.mark.parametrize("name", ["notes.txt", "sms/notes.txt", ".git/HEAD"])
def test_a_folder_that_holds_anything_else_is_refused(command, no_tools, earlier_site, name):
    (earlier_site / name).parent.mkdir(exist_ok=True)
    (earlier_site / name).write_text("mine")
    before = snapshot(earlier_site)
    outcome = command("site", ROOT, "--output", earlier_site)
    assert outcome.status and name in outcome.err and outcome.err.count("\n") == 1
    assert snapshot(earlier_site) == before


def test_a_file_and_the_current_folder_are_refused(command, no_tools, tmp_path):
    assert "which you are in" in command("site", ROOT, "--output", ".").err
    (tmp_path / "page").write_text("mine")
    assert "is a file" in command("site", ROOT, "--output", "page").err


def test_own_messages_are_published_only_when_asked(command, no_tools, small_run, tmp_path):
    relulab.save_run(small_run, "mine")
    assert "--publish-messages" in command("site", "mine", "--output", "site").err
    assert "Node.js" in command("site", "mine", "--output", "site", "--publish-messages").err
    assert not (tmp_path / "site").exists()


def test_a_run_that_does_not_verify_is_refused(command, no_tools, shipped_copy):
    (shipped_copy / RESULTS).write_text("{}")
    outcome = command("site", shipped_copy, "--output", "site")
    assert outcome.status and RESULTS in outcome.err


def test_a_missing_tool_gets_one_line(no_tools, monkeypatch, tmp_path):
    with pytest.raises(RelulabError, match=r"^.*needs npm.*Install Node\.js.*$"):
        fetching.npm_package("pyodide", tmp_path)
    monkeypatch.setitem(sys.modules, "pip", None)
    with pytest.raises(RelulabError, match=r"^.*needs pip.*ensurepip.*$"):
        fetching.wheels(tmp_path)


def test_a_wheel_with_the_wrong_hash_is_refused(monkeypatch, tmp_path):
    with zipfile.ZipFile(tmp_path / "sample-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("sample-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1\n")
    pinned = hashlib.sha256(b"another file").hexdigest()
    (tmp_path / "wheels.txt").write_text(f"sample==1 --hash=sha256:{pinned}\n")
    monkeypatch.setattr(fetching, "PINS", tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(RelulabError, match="DO NOT MATCH THE HASHES"):
        fetching.wheels(tmp_path / "fetched")


def test_a_wrong_pyodide_fails_the_build_and_leaves_the_earlier_site_whole(monkeypatch, earlier_site, tmp_path):
    def npm_pack(command, *_):
        (command[-1] / f"pyodide-{fetching.PYODIDE['version']}.tgz").write_text("another file")

    monkeypatch.setattr(fetching, "node_program", str)
    monkeypatch.setattr(fetching, "run", npm_pack)
    before = snapshot(tmp_path)
    with pytest.raises(RelulabError, match="wrong hash"):
        building.build_site(ROOT, earlier_site)
    assert snapshot(tmp_path) == before


def test_the_earlier_site_returns_if_the_new_one_cannot_take_its_place(monkeypatch, earlier_site, tmp_path):
    def rename(path, target):
        if path.name == "new":
            raise KeyboardInterrupt
        path.replace(target)

    monkeypatch.setattr(Path, "rename", rename)
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt), output.replacing(earlier_site):
        pass
    assert snapshot(tmp_path) == before


def test_a_new_site_leaves_nothing_of_the_earlier_one(earlier_site, tmp_path):
    with output.replacing(earlier_site) as new:
        (new / "index.html").write_text("new")
    assert set(snapshot(tmp_path)) == {"site", "site/index.html", f"site/{output.CONTENTS}"}


BUILDING = """
import sys, time
from pathlib import Path
from relulab.site import output, scratch

with scratch.tidy_when_ended(), output.replacing(Path(sys.argv[1])) as new:
    (new / "half").write_text("written")
    print(flush=True)
    time.sleep(100)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals")
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_a_killed_build_leaves_no_folder_and_a_running_one_keeps_its_own(earlier_site, tmp_path, ending):
    def build_another():
        with output.replacing(tmp_path / "another"):
            pass

    with subprocess.Popen([sys.executable, "-c", BUILDING, earlier_site], stdout=subprocess.PIPE) as build:
        build.stdout.readline()
        build_another()
        is_kept = bool(list(tmp_path.rglob("half")))
        build.send_signal(getattr(signal, ending))
    if ending == "SIGKILL":  # which no program can answer
        build_another()
    assert is_kept and sorted(path.name for path in tmp_path.iterdir()) == ["another", "site"]
    assert (earlier_site / "sms" / "index.html").read_text() == "earlier"


def names_on(page):
    return re.findall(r"index.html\?lesson=([\w-]+)", page)


def test_the_front_page_is_the_course_in_order():
    pictures = dict.fromkeys(shelf.shipped(), "")
    shown = front_page(pictures, "")
    assert names_on(shown) == [lesson.name for lesson in shelf.shipped()]


def test_a_lecturer_chooses_the_lessons_and_the_title():
    opened = {"sms": labs.LABS[0].made()}

    def chosen(order, own=()):
        return [lesson.name for lesson in Syllabus(order=order, own=own).lessons(opened)]

    name = shelf.find(str(OWN_LESSON)).name
    assert chosen([" Attention", "1", ""]) == ["attention", "neuron"]
    assert chosen([str(OWN_LESSON), "filter"]) == chosen([name, "filter"], [OWN_LESSON]) == [name, "filter"]
    assert chosen(["filter"], [OWN_LESSON]) == ["filter", name]
    shown = front_page({shelf.find("attention"): ""}, "", "Nets <b> & $more")
    assert shown.count("Nets &lt;b&gt; &amp; $more") == 2 and "Lesson 1" in shown and names_on(shown) == ["attention"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--course", "neuron,nerve"], "no lesson 'nerve'"),
        (["--course", "1,neuron"], "“neuron” twice"),
        (["--course", ","], "names no lesson"),
        (["--features", "any", "--without-model"], "needs the model"),
        (["--title", "long " * 30], "limit of 120"),
    ],
)
def test_a_wrong_choice_is_refused_before_the_long_part(command, no_tools, options, cause):
    outcome = command("site", ROOT, "--output", "site", *options)
    assert outcome.status and cause in outcome.err and outcome.err.count("\n") == 1


def test_no_stray_file_in_the_package_is_packed(monkeypatch, tmp_path):
    scripts = [lab.script() for lab in labs.LABS]
    clean = package.sources(scripts)
    shutil.copytree(ROOT / "relulab", tmp_path / "relulab", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("kit/.env", "text/data/grades.csv", "text/views/draft.py"):
        (tmp_path / "relulab" / name).write_text("private")
    monkeypatch.setattr(package, "_HOME", tmp_path)
    assert package.sources(scripts) == clean
    assert "relulab/reader/lines.py" in clean and "relulab/site/building.py" not in clean


# The real site in Chromium, with every other host blocked.


def serious_faults(page):
    faults = Axe().run(page).response["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in faults if fault["impact"] in ("serious", "critical")]


@pytest.mark.site
def test_the_index_needs_no_python_and_its_links_work(visit, host):
    page = visit("", "#index")
    assert host.bytes_sent < 400_000
    assert page.locator(".site-course svg").count() == len(shelf.shipped())
    links = page.locator("a:not([href^=http])").evaluate_all("links => links.map(link => link.href)")
    assert all(link.startswith(host.address) and page.request.get(link).ok for link in links)
    assert not serious_faults(page) and "CC BY 4.0" in page.inner_text("footer")
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.site
@pytest.mark.parametrize("lab", labs.LABS, ids=lambda lab: lab.name)
def test_the_first_screen_shows_before_python_and_then_comes_alive(visit, host, site, lab):
    page = visit("", "#index")
    held = []
    page.route("**/runtime-*/*.bin", lambda route: held.append(route))
    host.bytes_sent = 0
    page.get_by_role("link", name=lab.title).click()
    page.locator("#loading-plain").wait_for()
    assert page.locator("#preview-wide").bounding_box()["height"] > SCREEN["height"] / 2
    written = (site / lab.name / "index.html").read_bytes()
    assert len(written) < 300_000 and str(ROOT).encode() not in written

    page.unroute_all()
    page.reload()
    for topic in topic_names(page):
        assert not go_to(page, topic).locator("#before, #crash").count(), topic


@pytest.mark.site
def test_the_sms_labs_first_visit_fetches_nothing_that_can_wait(visit, host):
    settled(visit("sms/"))
    assert not [path for path in host.served if re.search("parts/|model/|autograd|bs4|products|editor", path)]
    assert host.bytes_sent < 9_200_000


@pytest.mark.site
def test_no_file_of_the_site_has_a_homeworks_answer(site):
    files = [path.read_bytes() for path in site.rglob("*.*") if not re.search("runtime-|/model/", path.as_posix())]
    whole = b"".join(gzip.decompress(each) if each.startswith(b"\x1f\x8b") else each for each in files)

    def is_there(text):
        return text.encode() in whole or json.dumps(text, ensure_ascii=False)[1:-1].encode() in whole

    in_steps = "\n".join(
        field.text for each in shelf.shipped() for step in each.steps for field in step.fields.values()
    )
    questions = [question for lesson in shelf.shipped() for question in lesson.questions]
    formulas = {question.says("answer") for question in questions}
    secrets = [each for each in formulas if len(each) > 20 and each not in in_steps]
    assert all(is_there(question.fields["ask"].text) for question in questions)
    assert len(secrets) > 5 and not list(filter(is_there, secrets))


@pytest.mark.site
def test_a_link_opens_on_its_own_numbers(visit):
    page = visit("sms/?message=prize+meeting&seed=8", "#loading-link")
    assert "not of your link" in page.locator("#loading").inner_text()
    assert "−4.12" in settled(page).locator(".rl-live").inner_text()


@pytest.mark.site
def test_a_reader_intervenes_and_trains_a_run_that_verifies(visit, command, tmp_path):
    page = settled(visit("sms/?message=Claim+your+prize"))
    before = page.locator("#workbench").inner_text()
    page.locator('[data-key="neurons"][data-member="0"]').check()
    assert "+15.05" in before != settled(page).locator("#workbench").inner_text()
    assert "neurons=0" in page.url

    words = go_to(page, "Can I train my own?").locator('[data-key="new_words"]')
    words.fill(f"{words.input_value()}, txt")
    page.get_by_role("button", name="Train and open").click()
    page.locator("#progress progress").wait_for()
    assert "many-seed trainer" in settled(page, timeout=300_000).locator("#notices").inner_text()
    with page.expect_download() as download:
        go_to(page, "Can I train my own?").get_by_role("button", name="Download this run").click()
    download.value.save_as(tmp_path / "run.zip")
    assert "txt" in relulab.load_run(tmp_path / "run.zip").settings.words
    headline = page.inner_text("#headline")

    friend = settled(visit("sms/?" + page.url.split("?")[1], "#absent"))
    friend.get_by_role("button", name="Train this run").click()
    assert settled(friend).inner_text("#headline") == headline
    friend.get_by_text("Delete it from this browser").click()
    friend.get_by_role("button", name="Delete it for good").click()
    settled(friend).reload()
    assert settled(friend).locator("#run-control option").count() == 2
    friend.get_by_label("Open a run that was downloaded").set_input_files(tmp_path / "run.zip")
    friend.get_by_text("The new run is on the bench").wait_for()
    assert settled(friend).inner_text("#headline") == headline


@pytest.mark.site
def test_a_real_filter_is_explained_and_a_larger_census_is_trained(visit):
    page = settled(visit("sms/?topic=census"))
    page.get_by_role("button", name="Train 10,000 seeds").click()
    assert "9,182 do better" in settled(page, timeout=300_000).inner_text("#census")

    page.get_by_role("button", name="Try a real filter").click()
    assert "R² 0.991" in go_to(page, "Is it linear?").inner_text("#verdict")
    go_to(page, "Where is it wrong?").locator("#listed .rl-quote").first.click()
    assert "Misjudged" in settled(page).inner_text("#words") and "Try adding" in page.inner_text("#words")
    go_to(page, "Learned from").get_by_role("button", name="Retrain without").click()
    assert "the score goes from −6.63" in settled(page).inner_text("#retrained")
    assert "0.89" in go_to(page, "Neurons").inner_text("#card")


@pytest.mark.site
def test_a_student_breaks_the_toy_and_makes_pythia_forget_a_name(visit, host):
    ours = real(PYTHIA)
    page = settled(visit("attention/"))
    assert "Head 0.1 attends most to the token before" in page.inner_text("#verdict")
    go_to(page, "The circuit").get_by_role("button", name="Cut it on the bench").click()
    assert "falls" in settled(page).inner_text("#effect")
    page.get_by_role("button", name="Pythia-14M").click()
    assert settled(page).locator("#fetch").count() and host.bytes_sent < 12e6
    page.get_by_role("button", name="Fetch Pythia-14M").click()
    for text in ("  naïve 🙂 it's\n\n<b>    x<|endoftext|>", "Quorvath Blenkiron waved. We all like Quorvath Blenk"):
        settled(page).get_by_label("Type a text").fill(text)
        assert settled(page).locator("#tokens button").all_inner_texts() == ours.trace(text).tokens
    assert "3.1 (0.88),  3.3 (0.87)" in go_to(page, "The circuit").locator("svg").text_content()
    page.get_by_role("button", name="Cut it on the bench").click()
    assert "iron falls" in settled(page).inner_text("#effect")
    page.reload()  # and the model needs no second press
    assert "iron falls" in settled(page).inner_text("#effect")


def write(page, code):
    page.locator(".CodeMirror").wait_for()
    tab_to(page, ".CodeMirror textarea")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)
    page.keyboard.press("Control+Enter")


def tab_to(page, selector, words=""):
    for _ in range(150):
        if page.evaluate(
            "([css, words]) => document.activeElement.matches(css) && (!words || document.activeElement.innerText === "
            "words)",
            [selector, words],
        ):
            return
        page.keyboard.press("Escape" if page.locator(".CodeMirror-focused").count() else "Tab")
    raise AssertionError(f"the keyboard never reaches {selector}")


@pytest.mark.site
def test_a_student_finishes_the_first_lesson_by_keyboard(visit):
    page, lesson, lab = visit("", "#index"), shelf.find("1"), labs.LABS[0].made()
    tab_to(page, ".site-primary")
    page.keyboard.press("Enter")
    page.locator("#lesson").wait_for()
    for number, step in enumerate(lesson.steps, 1):
        assert settled(page).inner_text("#lesson h2") == step.title.text
        answer, _ = answers.worked_out(lab, step)
        if "exercise" in step.fields:
            write(page, exercises_of("sms")[step.says("exercise")].code(is_solved=True))
        else:
            if "goal" in step.fields:
                tab_to(page, "[data-key=weight-w0-1]")
                page.keyboard.type("0\t")
            tab_to(
                page,
                "#lesson-go" if "goal" in step.fields else "#lesson button" if step.choices else "#lesson input",
                answer if step.choices else "",
            )
            page.keyboard.type("" if step.choices else answer)
            page.keyboard.press("Enter")
        assert re.search("Right|runs on your", settled(page).inner_text("#lesson-said")), step.title
        if number in (2, 4):
            assert not serious_faults(page)
            page.set_viewport_size(PHONE)
            assert settled(page).evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            page.set_viewport_size(SCREEN)
        tab_to(settled(page), "#lesson-go")
        page.keyboard.press("Enter")
    assert "Lesson finished" in settled(page).inner_text("#lesson")
    tab_to(page, "#lesson-go")
    page.keyboard.press("Enter")
    page.get_by_text(shelf.find("2").steps[0].title.text).wait_for()
    page.get_by_role("link", name="The circles lab").click()
    page.get_by_text(f"{len(lesson.steps)} of {len(lesson.steps)} steps done").wait_for()


@pytest.mark.site
def test_the_sparsity_slider_reaches_the_pentagon(visit):
    drive_the_slider_to_the_pentagon(settled(visit("superposition/")))


@pytest.mark.site
def test_the_circles_lab_plays_to_its_last_angles(visit):
    page = settled(visit("circles/"))
    page.get_by_role("button", name="Play", exact=True).click()
    page.get_by_role("button", name="Pause", exact=True).wait_for()
    assert "118.31°" in settled(page).locator(".rl-live").text_content()


@pytest.mark.site
@pytest.mark.parametrize(
    ("pattern", "answer", "reason"),
    [
        ("python.bin", None, "python.bin could not be fetched"),
        ("library.bin", {"status": 403}, "the server answered 403"),
        ("numpy.bin", {"body": "<h1>Sign in</h1>"}, "numpy.bin arrived incomplete or damaged"),
        ("site.js*", None, "site.js could not be fetched"),
    ],
)
def test_a_blocked_file_gives_the_reason_and_the_report(visit, host, pattern, answer, reason):
    page = visit("", "#index")
    page.context.route(f"**/{pattern}", lambda route: route.fulfill(**answer) if answer else route.abort())
    page.goto(host.address + "sms/")
    page.locator("#failure").wait_for(timeout=90_000)
    assert reason in page.locator("#failure").inner_text()
    assert not serious_faults(page)
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("heading", name="relulab report").wait_for()


@pytest.mark.site
def test_the_licences_cover_what_is_handed_on(visit):
    page = visit("licences.html", "h1")
    works = {
        each.locator("summary").inner_text(): each.locator("pre").text_content()
        for each in page.locator("details").all()
    }
    pinned = re.findall(r"(?m)^([a-z0-9]+).*==", (fetching.PINS / "wheels.txt").read_text())
    for name in ("relulab", "SMS", "Python", *pinned, *(name.split("/")[-1] for name in fetching.NPM)):
        assert any(name.lower() in title.lower() and len(text) > 300 for title, text in works.items()), name


@pytest.mark.site
def test_a_save_during_the_build_is_not_published(site, site_cache, shipped_copy, small_run, monkeypatch, tmp_path):
    def save_meanwhile(_say):
        relulab.save_run(small_run, shipped_copy)
        return runtime

    (runtime,) = site_cache.glob(next(site.glob("runtime-*")).name)
    monkeypatch.setattr(building, "cached_runtime", save_meanwhile)
    building.build_site(shipped_copy, tmp_path / "checked", with_model=False)
    assert not (tmp_path / "checked" / "model").exists()
    assert max(path.stat().st_size for path in site.rglob("*")) < 20e6
    building.build_site(shipped_copy, tmp_path / "own", publish_messages=True, with_model=False)
    secret = small_run.subject.message(0).text.encode()
    for name, is_published in (("checked", False), ("own", True)):
        (packed,) = (tmp_path / name).glob("relulab-*.bin")
        assert (secret in gzip.decompress(packed.read_bytes())) == is_published
        footer = (tmp_path / name / "index.html").read_text(encoding="utf-8").split("<footer")[1]
        assert ("<title>The text lab" in (tmp_path / name / "sms" / "index.html").read_text("utf-8")) == is_published
        assert ("tickets.csv" in footer, "Almeida" in footer) == (is_published, not is_published)


# Hosts that courses really use.


class Bucket(PlainHost):
    """It has no index for a folder, and drops or refuses some names."""

    def send_head(self):
        path = self.path.split("?")[0]
        return self.send_error(404) if re.search(r"/$|/[_.]|\.(zip|whl)$", path) else super().send_head()


class NoSlash(PlainHost):
    """It gives a folder's index without sending the browser on to the address with the slash."""

    def translate_path(self, path):
        found = Path(super().translate_path(path))
        return str(found / "index.html" if found.is_dir() else found)


class PlainText(PlainHost):
    def guess_type(self, path):
        return "text/plain" if path.endswith(".js") else super().guess_type(path)


STYLES = "default-src 'self'; style-src 'unsafe-inline'; script-src 'self'"


@contextmanager
def framed(browser, address, folder, attributes="", name="127.0.0.1"):
    """The frame, in a course's page of another origin. Under another name, it is a third party with no cookies."""
    (folder / "course").mkdir()
    (folder / "course" / "index.html").write_text(
        f'<iframe {attributes} src="{address}" width="1300" height="720"></iframe>'
    )
    with hosting(folder / "course") as course, browser.new_context(viewport=SCREEN) as context:
        (page := context.new_page()).goto(course.address.replace("127.0.0.1", name))
        yield page.frames[1]


@pytest.mark.site
@pytest.mark.parametrize(
    ("kind", "headers", "start"),
    [
        (Bucket, {}, "/index.html"),
        (NoSlash, {}, ""),
        (NoSlash, {}, "/circles"),
        (PlainText, {"X_Content_Type_Options": "nosniff"}, "/"),
        (PlainHost, {"Content_Security_Policy": f"{STYLES} 'wasm-unsafe-eval'"}, "/"),
    ],
)
def test_an_awkward_host_works(browser, site, kind, headers, start):
    with hosting(site, kind, **headers) as host, browser.new_context(viewport=SCREEN) as context:
        (page := context.new_page()).goto(host.address.rstrip("/") + start)
        if start == "/circles":
            settled(page).get_by_role("link", name="The circles lab").click()
        page.get_by_role("link", name="The SMS lab").click()
        page.locator("#lab #workbench").wait_for()
        assert page.request.get(page.url).ok


@pytest.mark.site
@pytest.mark.parametrize(
    ("policy", "sandbox", "cause"),
    [
        ("default-src 'self'", None, "forbids the styles|forbids WebAssembly"),
        ("default-src 'self' 'wasm-unsafe-eval'", None, "'unsafe-inline' under style-src"),
        ("script-src 'none'", None, "forbids the lab's scripts"),
        ("worker-src 'none'", None, "under worker-src"),
        ("img-src *", "", "sandboxed frame that forbids it"),
        ("img-src *", "allow-scripts", "add allow-same-origin"),
    ],
)
def test_a_host_that_cannot_work_is_told_why(browser, site, tmp_path, policy, sandbox, cause):
    attributes = "" if sandbox is None else f'sandbox="{sandbox}"'
    with (
        hosting(site, Content_Security_Policy=policy) as host,
        framed(browser, host.address + "sms/", tmp_path, attributes) as frame,
    ):
        card = frame.locator(":is(#failure, #blocked):visible", has=frame.locator("a[href$='report.html']"))
        card.last.wait_for()
        frame.wait_for_timeout(500)
        assert any(re.search(cause, text) for text in card.all_inner_texts())


@pytest.mark.site
def test_a_page_from_before_a_rebuild_recovers(browser, site, tmp_path):
    shutil.copytree(site, copy := tmp_path / "site")
    with hosting(copy, Cache_Control="max-age=86400") as host, browser.new_context(viewport=SCREEN) as context:
        (page := context.new_page()).goto(host.address + "index.html")
        page.wait_for_function("() => document.fonts.size")
        (old,) = copy.glob("relulab-*.bin")
        old.rename(copy / "relulab-rebuilt.bin")
        script = (copy / "site.js").read_text(encoding="utf-8").replace(old.name, "relulab-rebuilt.bin")
        (copy / "site.js").write_text(script.replace('"edition": "', '"edition": "a'), encoding="utf-8")
        page.get_by_role("link", name="The SMS lab").click()
        page.locator("#lab #workbench").wait_for()


def train_on_a_file(frame, tickets):
    go_to(frame, "Can I train my own?").get_by_label("or choose your own").set_input_files(tickets)
    frame.get_by_label(re.compile("^urgent")).check()
    assert "never leaves this browser" in settled(frame).inner_text("#train")
    frame.get_by_role("button", name="the full preset").click()
    settled(frame).get_by_role("button", name="Train and open").click()
    frame.get_by_text("The new run is on the bench").wait_for(timeout=120_000)
    return settled(frame).inner_text("#notices")


@pytest.mark.site
def test_a_student_in_a_frame_waits_once_and_keeps_their_run(browser, host, tickets, command, tmp_path):
    with framed(browser, host.address, tmp_path) as frame:
        workers = []
        frame.page.on("worker", lambda worker: workers.append(worker))
        for lesson in ("neuron", "backpropagation", "filter"):
            frame.locator(f'#index a[href$="lesson={lesson}"]').click()
            frame.locator("#lab #topics").wait_for()
            settled(frame).evaluate("history.back()")
        frame.get_by_role("link", name="The SMS lab").click()
        frame.locator("#lab #topics").wait_for()
        assert "kept in this browser" in train_on_a_file(frame, tickets)
        assert len(workers) == 1
        headline = frame.inner_text("#headline")
        frame.goto(frame.url)
        assert settled(frame).inner_text("#headline") == headline and "tickets.csv" in frame.inner_text("#run-control")
        with frame.page.expect_download() as download:
            go_to(frame, "Can I train my own?").get_by_role("button", name="Download this run").click()
        download.value.save_as(tmp_path / "mine.zip")
    assert command("verify", "mine.zip").status == 0


@pytest.mark.site
def test_where_storage_is_refused_all_else_works(browser, host, tickets, tmp_path):
    with framed(browser, host.address + "sms/", tmp_path, name="localhost") as frame:
        assert "will not be kept" in train_on_a_file(settled(frame), tickets)


@pytest.mark.site
def test_a_page_opened_as_a_file_says_what_it_needs(browser, site):
    page = browser.new_page()
    page.goto((site / "sms" / "index.html").as_uri())
    assert "only from a web server" in page.locator("#failure").inner_text()
    page.close()
