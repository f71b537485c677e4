"""The site in Firefox."""

import pytest
from firefox import CONTROL, ENTER, firefox

from relulab.course import answers, defined, shelf


@pytest.mark.site
def test_a_student_finishes_the_first_lesson(host):
    lesson = shelf.find("1")
    lab = lesson.lab.made()
    with firefox() as tab:
        tab.goto(host.address)
        tab.click(".site-primary")
        for number, step in enumerate(lesson.steps, 1):
            if number > 1:
                tab.click("#lesson-go")
            if number == len(lesson.steps) - len(lesson.problems) + 1:  # the lesson's ending stands before its problems
                assert "Lesson finished" in tab.settled().text("#lesson")
                tab.click("#lesson-go")
            assert tab.settled().text("#lesson h2") == step.title.text
            if exercise := defined.exercise_of(lesson, step):
                tab.fill(".CodeMirror", exercise.code(is_solved=True))
                tab.press(CONTROL, ENTER)
            elif "goal" in step.fields:
                tab.fill("[data-key=weight-w0-1]", "0")
                tab.press(ENTER)
                tab.settled().click("#lesson-go")
            elif step.choices:
                tab.click("#lesson button", answers.worked_out(lab, step)[0])
            else:
                tab.fill("#lesson input", answers.worked_out(lab, step)[0])
                tab.press(ENTER)
            assert "right" in tab.settled().text("#lesson-said").lower(), step.title.text
        tab.click("#header a")
        assert tab.wait_for("document.querySelector('[data-finished] [data-progress]')?.innerText") == (
            f"{len(lesson.steps)} of {len(lesson.steps)} steps done"
        )
    assert not host.missing
