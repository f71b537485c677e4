"""A lesson and its answers, for paper."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from relulab.course import answers, defined, shelf, strip
from relulab.course.lessons import Lesson, Part
from relulab.errors import ModelError
from relulab.kit import page
from relulab.kit.lab import Lab


def _asked(step: Part) -> str:
    choices = f"<p>{' / '.join(step.choice_labels)}</p>" if step.choices else ""
    return strip.prose(step.fields["ask"].html + choices, "rl-ask") if "ask" in step.fields else ""


def _section(number: int, step: Part, *parts: str) -> str:
    return f"<section><h2>{number}. {step.heading}</h2>{''.join(parts)}</section>"


def lesson_article(lessons: Sequence[Lesson], lesson: Lesson, site: str | None) -> str:
    """`site` is the address of the site's folder, if there is one."""
    sections = []
    for number, step in enumerate(lesson.steps, 1):
        new, _ = shelf.terms(lessons, lesson, number, with_reason=False)
        exercise = None if step.has_code else defined.exercise_of(lesson, step)
        stub = exercise.code(is_solved=False) if exercise else step.says("start")
        address = f"{site}/{lesson.lab.name}/index.html?{urlencode({'lesson': lesson.name, 'lesson_step': number})}"
        parts = [strip.prose(step.prose.html), strip.definitions(new), _asked(step), stub and strip.listing(stub)]
        parts.append(strip.helpers(exercise) if exercise else "")
        parts.append(page.small(f'<a href="{page.verbatim(address)}">Open this step in the lab</a>' if site else ""))
        sections.append(_section(number, step, *parts))
    between = [f"<section><h2>Ending</h2>{strip.conclusions(lesson.ending)}</section>"] if lesson.ending else []
    if lesson.problem_set:
        between.append(f"<h1>Problem set</h1>{strip.prose(lesson.problem_set.prose.html)}")
    taught = len(lesson.steps) - len(lesson.problems)
    body = "".join([*sections[:taught], *between, *sections[taught:]])
    return f"<article><h1>{lesson.head.heading}</h1>{strip.prose(lesson.head.prose.html)}{body}</article>"


def answers_article(lesson: Lesson, lab: Lab[Any]) -> str:
    sections = []
    for number, step in ((number, step) for number, step in enumerate(lesson.steps, 1) if "ask" in step.fields):
        try:
            answer, reason = answers.worked_out(lab, step)
        except ModelError as error:
            answer, reason = "", f"<p>{page.escape(str(error))}</p>"
        if exercise := defined.exercise_of(lesson, step):
            said = strip.listing(exercise.code(is_solved=True))
        elif "goal" in step.fields:
            said = f"<p>One way is to add <code>{page.escape(step.says('solution'))}</code> to the step's link.</p>"
        else:
            said = answer and f"<p><b>{page.escape(answer)}</b></p>"
        hints = "".join(f"<li>{hint.html}</li>" for hint in step.hints)
        hints = hints and f'{page.caption("Hints")}<ol class="rl-hints">{hints}</ol>'
        sections.append(_section(number, step, _asked(step), said, strip.prose(reason + hints)))
    return f"<article><h1>Answers: {lesson.head.heading}</h1>{''.join(sections)}</article>"
