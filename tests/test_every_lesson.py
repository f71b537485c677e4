"""What holds for every shipped lesson and exercise. A new one is tested by being there: run `-m "" -k NAME`."""

import re
from functools import cache

import numpy as np
import pytest
from labs import text_of
from students import (
    LESSONS,
    as_in_a_browser,  # noqa: F401
    fetch_what_it_needs,
    in_the_lab,
    in_the_strip,
    said,
    solving_keys,
    student,
    wrong_answer,
)

from relulab.course import answers, defined
from relulab.course.exercises import exercises_of
from relulab.course.trying import source_of
from relulab.labs import LABS

QUICK = ("neuron", "backpropagation")
EVERY_LESSON = [pytest.param(name, marks=[] if name in QUICK else [pytest.mark.slow]) for name in LESSONS]
EXERCISES = {
    f"{lesson.name}-{step.says('exercise')}": defined.exercise_of(lesson, step)
    for lesson in LESSONS.values()
    for step in lesson.steps
    if "exercise" in step.fields
}


@cache
def right_answers(name):
    lesson, lab = LESSONS[name], LESSONS[name].lab.made()
    questions = (step for step in lesson.steps if "answer" in step.fields)
    return {step: answers.right_answer(answers.setting_of(lab, step), step) for step in questions}


def take_the_hints(reader, step):
    for hint in step.hints:
        assert text_of(hint.html) not in said(reader) and text_of(hint.html) in said(reader.act("lesson-hint"))
    assert "Show the answer" in said(reader)


def write(reader, step, exercise):
    assert not exercise.run(exercise.code(is_solved=False))[0].passed
    reader.act("lesson-run", f"def {exercise.name}(*case):\n    return 'a guess'")
    take_the_hints(reader, step)
    before = in_the_lab(reader)
    counting = f"{exercise.code(is_solved=True)}\nplain = {exercise.name}\n"
    counting += f"def {exercise.name}(*case):\n    np.calls.append(1)\n    return plain(*case)"
    np.calls = []
    assert "It is right on all" in said(reader.act("lesson-run", counting))
    is_used_by_the_lab = len(vars(np).pop("calls")) > len(list(exercise.cases()))
    assert is_used_by_the_lab == bool(exercise.in_the_lab) == ("The lab now runs on your function" in said(reader))
    assert in_the_lab(reader) == before  # a right function changes no figure


@pytest.mark.usefixtures("as_in_a_browser")
@pytest.mark.parametrize("name", EVERY_LESSON)
def test_a_student_walks_every_step_to_the_ending(name):
    lesson, lab = LESSONS[name], LESSONS[name].lab.made()
    fetch_what_it_needs(lesson)
    answers.check(lesson, lab)
    reader = student(lesson)
    for number, step in enumerate(lesson.steps, 1):
        print("At step", number, step.title.text)
        assert f"lesson_step={number}" in reader.address and not reader.notices
        assert not re.search("Next|Hint|Show the answer", said(reader))
        if exercise := defined.exercise_of(lesson, step):
            write(reader, step, exercise)
        elif "goal" in step.fields:
            assert "Not yet" in said(reader.act("lesson-check"))
            take_the_hints(reader, step)
            assert "Right" in said(reader.set(**solving_keys(lab, step)).act("lesson-check"))
        else:
            answer, _ = answers.worked_out(lab, step)
            assert "Try again" in said(reader.act("lesson-check", wrong_answer(step, answer)))
            take_the_hints(reader, step)
            assert "Right" in said(reader.act("lesson-check", answer))
        assert text_of(answers.worked_out(lab, step)[1]) in said(reader)
        assert "the lab as it was" not in said(reader) and not reader.notices
        reader.press("Next")
        if number == len(lesson.steps) - len(lesson.problems):
            assert "Lesson finished" in in_the_strip(reader)
            reader = reader.press("Go on with problem") if lesson.problems else reader
    assert len(reader.kept) == len(lesson.steps) and "Go on with" not in in_the_strip(reader)


@pytest.mark.parametrize("name", EVERY_LESSON)
def test_guessing_one_word_passes_no_lesson(name):
    lesson = LESSONS[name]
    fetch_what_it_needs(lesson)
    right = right_answers(name)

    def passes(guess, step):
        try:
            return answers.is_right(guess, right[step], step.within)
        except ValueError:
            return False

    guesses = {"yes", "no", "0", "1", "2", "100", *(choice for step in right for choice in step.choices)}
    for guess in guesses:
        assert sum(passes(guess, step) for step in right) <= max(1, len(right) // 3), guess
    with_choices = [step for step in right if step.choices]
    for place in (0, -1):  # nor does always pressing the first button, or the last
        pressed = sum(passes(step.choices[place], step) for step in with_choices)
        assert pressed <= max(1, 2 * len(with_choices) // 3), place


@pytest.mark.parametrize("name", EVERY_LESSON)
def test_no_step_only_asks_for_a_number_on_the_screen(name):
    lesson = LESSONS[name]
    fetch_what_it_needs(lesson)
    for step, right in right_answers(name).items():
        if isinstance(right, float):  # a small whole number stands somewhere on any page
            shown = re.findall(r"-?\d+\.\d+", in_the_lab(student(lesson, step.title.text)).replace("−", "-"))
            is_it = [each for each in shown if each == f"{right:.{len(each.partition('.')[2])}f}"]
            assert not [each for each in is_it if len(each.replace(".", "").lstrip("-0")) >= 3], step.title.text


@pytest.mark.parametrize("name", LESSONS)
def test_every_step_has_a_task_hints_and_a_reason_and_every_lesson_an_ending(name):
    lesson = LESSONS[name]
    for step in lesson.steps:
        exercise = defined.exercise_of(lesson, step)
        assert {"ask", "because"} <= step.fields.keys() and (2 if exercise else 1) <= len(step.hints) <= 3, step.title
        if exercise:  # only the last hint may hold a line of the solution
            body = exercise.code(is_solved=True).rpartition('"""')[2]
            lines = [line.partition("#")[0].strip().removeprefix("return ") for line in body.splitlines()]
            early = " ".join(hint.text for hint in step.hints[:-1])
            assert not [line for line in lines if len(line) > 20 and line in early], step.title
    assert lesson.ending.fields.keys() == {"shown", "not shown"} and 2 <= len(lesson.ending.papers) <= 3
    assert all("exercise" in problem.fields for problem in lesson.problems)
    if name not in ("neuron", "backpropagation", "filter", "project"):
        assert 3 <= len(lesson.problems) <= 5


@pytest.mark.parametrize("name", EXERCISES)
def test_a_solution_passes_and_the_stub_and_each_mistake_fail(name):
    exercise = EXERCISES[name]
    assert not exercise.run(exercise.code(is_solved=False))[0].passed
    names = {"np": np}  # as in a student's notebook, which has the helpers as code
    exec("\n".join([*map(source_of, exercise.given), exercise.code(is_solved=True)]), names)
    assert exercise.check(names[exercise.name]).passed
    for mistake, hint in exercise.mistakes.items():
        passed, words = exercise.check(mistake)
        assert not passed and words.startswith(hint) and "The input was" in words


def test_every_exercise_has_a_name_of_its_own_and_a_step():
    """Its notebook, its draft and `check_exercise` all go by the name alone."""
    in_lessons = [each.name for each in set(EXERCISES.values())]
    assert len(in_lessons) == len(set(in_lessons))
    assert {name for lab in LABS for name in exercises_of(lab.name)} <= set(in_lessons)
