"""A homework sheet in Chromium: in an installed lab, and on the built site."""

import json
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import ROOT, notebook, open_page, settled
from homework_support import KEY, put, query_of, rows_of
from labs import PHONE, text_of
from playwright.sync_api import expect

from relulab.course import shelf
from relulab.course.figures import figures_of
from relulab.course.sheets import form_of, outermost_name


def box(page, number):
    return page.get_by_label(f"Your answer to question {number}", exact=True)


def press(page, name):
    page.get_by_role("button", name=name).click()
    return settled(page)


def downloaded(page):
    with page.expect_download(timeout=90_000) as download:
        press(page, "Download my answers")
    return download.value.path().read_bytes()


@pytest.mark.slow
def test_answers_outlast_a_reload_reach_every_tab_and_can_be_cleared(browser, tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "frozen" / "homework_1_2.zip", tmp_path)
    one, other, *_ = rows_of(tmp_path / "backpropagation" / "answer-key.csv")
    with notebook("circles_notebook.py") as address:
        page = open_page(browser, f"{address}/?{query_of(one)}")
        released = json.loads((tmp_path / "backpropagation" / "kept.json").read_text())
        page.evaluate("kept => Object.assign(localStorage, kept)", released)
        page.reload()
        expect(box(settled(page), 1)).to_have_value(one["q1_score"])

        second = page.context.new_page()
        second.goto(page.url)
        settled(second)
        box(page, 2).fill("")
        box(page, 2).press_sequentially("0.75")
        page.reload()  # with the cursor in the box
        expect(box(settled(page), 2)).to_have_value("0.75")
        box(second, 3).fill("some")
        second.keyboard.press("Tab")
        expect(second.locator("#question-3")).to_contain_text("Must be a number")
        for tab in (page, second):
            answers = json.loads(downloaded(tab))["answers"]
            assert (answers["q1_score"], answers["q2_slope"], answers["q3_neurons"]) == (
                one["q1_score"],
                "0.75",
                "some",
            )
        second.close()

        faults = Axe().run(page, "marimo-anywidget").response["violations"]
        assert not [fault["id"] for fault in faults if fault["impact"] in ("serious", "critical")]
        page.set_viewport_size(PHONE)
        assert settled(page).locator("#lesson").evaluate("strip => strip.scrollWidth <= strip.clientWidth")

        box(page, 6).fill("Not downloaded yet")
        page.goto(f"{address}/?{query_of(other)}")
        expect(box(settled(page), 6)).to_have_value("")
        page.go_back()
        expect(settled(page).locator("#lesson")).to_contain_text("these answers are hidden")
        expect(box(press(page, "I am 0071"), 6)).to_have_value("Not downloaded yet")
        press(press(page, "Clear my answers"), "Clear them anyway")
        expect(box(page, 1)).to_have_value("")
        assert "answer-" not in page.evaluate("JSON.stringify(localStorage)")
        page.context.close()


@pytest.mark.site
@pytest.mark.parametrize("lesson", [each for each in shelf.shipped() if each.homework], ids=lambda lesson: lesson.name)
def test_the_site_gives_the_keys_answers_and_its_file_is_marked(visit, host, command, tmp_path, lesson):
    options = ("--lesson", lesson.name, "--students", 1, "--secret", "s", "--site", host.address, "--output", "sheets")
    assert command("homework", ROOT, *options).status == 0
    (row,) = rows_of(tmp_path / "sheets" / "answer-key.csv")
    page, on_the_page = settled(visit(row["link"].removeprefix(host.address))), []
    for number, question in enumerate(lesson.questions, 1):
        form, right = form_of(question), row.get(question.title.text, "Because.")
        place = page.locator(f"#question-{number}")
        if form == "code":
            code = f"{question.says('start')}\n{question.says('solution')}"
            place.locator(".CodeMirror").evaluate("(editor, code) => editor.CodeMirror.setValue(code)", code)
            place.get_by_role("button", name="Run").click()
            expect(settled(page).locator(f"#question-{number}")).to_contain_text("It runs")
            continue
        if form != "written":  # which has no answer to find, and may be about a run that trains for minutes
            place.get_by_role("button", name="Set the lab up").click()
        shown = re.findall(r"-?\d+(?:\.\d+)?", text_of(settled(page).inner_html("#page")).replace("−", "-"))
        box(page, number).select_option(right) if form == "choice" else box(page, number).fill(right)
        if form == "number" and outermost_name(question) in figures_of(lesson.lab.name):
            on_the_page.append(any(abs(float(each) - float(right)) <= question.within for each in shown))
    assert any(on_the_page) or not on_the_page  # the others are for the student to work out
    put(tmp_path / "in", {"a.json": downloaded(page)})
    assert command("mark", "in", *KEY).status == 0
    (marks,) = rows_of(tmp_path / "marks.csv")
    assert (marks["mark"] or "0") == marks["out_of"] and not marks["remarks"]
