"""Every shipped lesson can be finished on the built site, in Chromium."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from browser import settled, write_code
from students import LESSONS, fetch_what_it_needs

from relulab.course import answers, defined
from relulab.kit.state import COURSE_KEYS

pytestmark = pytest.mark.site
PATIENCE = 600_000  # milliseconds. Some steps train a network, or search a model.


def ready(page):
    """A student presses the lab's button where the model is not there yet."""
    if (fetch := settled(page, PATIENCE).locator('[data-action="fetch"]')).count():
        fetch.click()
    return settled(page, PATIENCE)


def open_with(page, link):
    """The same step, with the lab at this link."""
    place = [
        pair
        for pair in parse_qsl(urlsplit(page.url).query + "&" + urlsplit(page.url).fragment)
        if pair[0] in COURSE_KEYS
    ]
    page.evaluate(
        "link => { history.pushState(null, '', location.pathname + link); dispatchEvent(new Event('popstate')); }",
        f"?{link}&{urlencode(place)}",
    )
    return ready(page)


def focused(page):
    return page.evaluate("document.activeElement.id")


def solve(page, lesson, lab, step):
    if exercise := defined.exercise_of(lesson, step):
        write_code(page, exercise.code(is_solved=True))
    elif "goal" in step.fields:
        open_with(page, answers.solved(lab, step).link).locator("#lesson-go").click()
    else:
        answer = answers.for_people(answers.setting_of(lab, step), step)  # as this machine works it out
        if step.choices:
            place = [choice.casefold() for choice in step.choices].index(answer.casefold())
            page.locator('#lesson [data-action="lesson-check"]').nth(place).click()
        else:
            page.get_by_label("Your answer").fill(answer)
            page.keyboard.press("Enter")


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_can_be_finished(visit, name):
    lesson, lab = LESSONS[name], LESSONS[name].lab.made()
    fetch_what_it_needs(lesson)
    page, faults = visit(f"{lesson.lab.name}/?lesson={name}", "#lesson"), []
    page.on("pageerror", lambda error: faults.append(error))
    for number, step in enumerate(lesson.steps, 1):
        assert ready(page).locator("#lesson h2").get_attribute("id") == f"{name}-{number}"
        solve(page, lesson, lab, step)
        said = ready(page).inner_text("#lesson-said")
        assert said.startswith("✓") and "the lab as it was" not in said, (number, said)
        assert not page.locator("#crash, #page [role=alert]").count(), (number, page.inner_text("#page"))
        assert "exercise" in step.fields or focused(page) == "lesson-go"
        page.locator("#lesson-go").click()
        if number == len(lesson.steps) - len(lesson.problems):
            assert "Lesson finished" in ready(page).inner_text("#lesson h2")
            if lesson.problems:
                page.locator("#lesson-go").click()
    settled(page, PATIENCE)
    assert page.locator("#lesson .rl-done").count() == len(lesson.steps) and not faults


def test_after_stop_the_keyboard_is_in_the_editor(visit):
    page = settled(visit("sms/?lesson=neuron&lesson_step=4"))
    write_code(page, "while True: pass")
    page.locator("#lesson [data-stop]").click()
    page.locator("rl-editor:focus-within").wait_for(timeout=PATIENCE)
    page.keyboard.type(" # mended")
    assert re.search("while True: pass.*mended", settled(page).inner_text(".CodeMirror"))


def test_on_a_phone_a_button_leads_to_the_lab_and_another_back(visit):
    page = settled(visit("sms/?lesson=neuron&lesson_step=2", viewport={"width": 390, "height": 844}))
    figure, box = page.locator(".rl-section figure:visible").first, page.get_by_label("Your answer")
    assert figure.bounding_box()["y"] > 844
    page.get_by_role("button", name="Look at the lab").click()
    assert -1 <= figure.bounding_box()["y"] < 100
    page.get_by_role("button", name="Back to the lesson").click()
    assert 0 < box.bounding_box()["y"] < 844
