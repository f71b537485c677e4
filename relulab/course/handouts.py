"""Lessons and homework sheets for paper."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlencode

from relulab.course import answers, shelf, strip
from relulab.course.exercises import exercises_of
from relulab.course.lessons import Lesson, Part
from relulab.course.sheets import Asked, Sheet, prose_of
from relulab.errors import ModelError
from relulab.kit import page
from relulab.kit.lab import Lab

_STYLE = """
body { max-width: 720px; margin: 28px auto; padding: 0 20px; background: white; }
.rl { font-size: 15px; } .rl h1 { white-space: normal; } .rl img { max-width: 100%; }
.rl pre { white-space: pre-wrap; overflow-wrap: anywhere; } .rl a { overflow-wrap: anywhere; }
.rl pre.written { margin: 0; padding: 0; font: inherit; }
.rl :is(h2, h3) { break-after: avoid; } .rl :is(pre, img, math, dl) { break-inside: avoid; }
.rl .questions > li { margin-bottom: 56px; break-inside: avoid; }
article { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; break-after: page; margin-bottom: 40px; }
article:last-child { break-after: auto; }
section { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; break-inside: avoid; }"""


def document(title: str, body: str) -> bytes:
    return page.document(title, f'<main class="rl" data-theme="light">{body}</main>', _STYLE).encode()


def lesson_page(lessons: Sequence[Lesson], lesson: Lesson, site: str | None) -> bytes:
    """`site` is the address of the site's folder, if there is one."""
    if not find_spec("relulab.course.printing"):
        return _old_lesson_page(lessons, lesson, site)
    from relulab.course import printing

    return document(lesson.title, printing.lesson_article(lessons, lesson, site))


def answers_page(lesson: Lesson, lab: Lab[Any]) -> bytes:
    if not find_spec("relulab.course.printing"):
        return _old_answers_page(lesson, lab)
    from relulab.course import printing

    return document(f"Answers: {lesson.title}", printing.answers_article(lesson, lab))


def _question(asked: Asked) -> str:
    choices = page.small(" / ".join(map(page.escape, asked.choices)))
    start = strip.listing(asked.question.says("start")) if asked.form == "code" else ""
    return f'<li><div class="rl-prose">{prose_of(asked.question)}{asked.html}</div>{choices}{start}</li>'


def sheet_article(sheet: Sheet, student: str, link: str, credit: str) -> str:
    address = page.verbatim(link)
    network = f"Your network is <b>seed {sheet.seed}</b>. " if sheet.has_own_network else ""
    return (
        f"<article><h1>{page.escape(sheet.lesson.title)}: homework for {page.literal(student)}</h1>"
        f'<p>{network}Open <a href="{address}">{address}</a>, '
        "fill in the sheet there, and hand in the file that it gives you. Numbers on the page are rounded, so your "
        "last digit may differ.</p>"
        f'<div class="rl-prose">{prose_of(sheet.head)}</div>'
        f'<ol class="questions">{"".join(map(_question, sheet.questions))}</ol>{credit}</article>'
    )


def _asked(part: Part, text: str) -> str:
    return strip.words(text) + f" ({' / '.join(map(strip.words, part.choices))})" * bool(part.choices)


def _code(lesson: Lesson, step: Part, is_solved: bool) -> str:
    exercise = exercises_of(lesson.lab.name).get(step.says("exercise"))
    return strip.listing(exercise.code(is_solved)) if exercise else ""


def _section(number: int, step: Part, *parts: str) -> str:
    return f"<section><h2>{number}. {strip.words(step.title.text)}</h2>{''.join(parts)}</section>"


def _old_lesson_page(lessons: Sequence[Lesson], lesson: Lesson, site: str | None) -> bytes:
    """`site` is the address of the site's folder, if there is one."""
    parts = [f"<h1>{page.escape(lesson.title)}</h1>{strip.paragraphs(lesson.head.prose)}"]
    for number, step in enumerate(lesson.steps, 1):
        address = f"{site}/{lesson.lab.name}/index.html?{urlencode({'lesson': lesson.name, 'lesson_step': number})}"
        told = strip.paragraphs(step.prose) + strip.definitions(
            shelf.terms(lessons, lesson, number, with_reason=False)[0]
        )
        task = f"<p><b>{_asked(step, step.says('ask'))}</b></p>{_code(lesson, step, is_solved=False)}"
        way_in = page.small(f'<a href="{page.verbatim(address)}">Open this step in the lab</a>' * bool(site))
        parts.append(_section(number, step, told, task, way_in))
    return document(lesson.title, f"<article>{''.join(parts)}</article>")


def _old_answers_page(lesson: Lesson, lab: Lab[Any]) -> bytes:
    parts = [f"<h1>Answers: {page.escape(lesson.title)}</h1>"]
    for number, step in ((number, step) for number, step in enumerate(lesson.steps, 1) if "ask" in step.fields):
        try:
            answer, reason = answers.worked_out(lab, step)
        except ModelError as error:
            answer, reason = "", str(error)
        way = page.escape(step.says("solution"))
        said = f"One way is to add <code>{way}</code> to the step's link." if way else f"<b>{page.escape(answer)}</b>"
        said = f"<p>{said}</p>{_code(lesson, step, is_solved=True)}{strip.paragraphs(reason)}"
        parts.append(_section(number, step, page.small(_asked(step, step.says("ask"))), said))
    return document(f"Answers: {lesson.title}", f"<article>{''.join(parts)}</article>")
