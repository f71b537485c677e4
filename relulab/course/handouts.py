"""Lessons and homework sheets for paper."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from relulab.course import answers, shelf, strip
from relulab.course.exercises import exercises_of
from relulab.course.lessons import Lesson, Part
from relulab.course.sheets import Sheet
from relulab.errors import ModelError
from relulab.kit import page
from relulab.kit.lab import Lab

_STYLE = """
body { max-width: 720px; margin: 28px auto; padding: 0 20px; background: white; }
.rl { font-size: 15px; } .rl h1 { white-space: normal; } .rl li { margin-bottom: 56px; }
article { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; break-after: page; margin-bottom: 40px; }
article:last-child { break-after: auto; }
section { display: grid; gap: 6px; break-inside: avoid; }"""


def document(title: str, body: str) -> bytes:
    return page.document(title, f'<main class="rl" data-theme="light">{body}</main>', _STYLE).encode()


def _asked(part: Part, text: str) -> str:
    return strip.words(text) + f" ({' / '.join(map(strip.words, part.choices))})" * bool(part.choices)


def _code(lesson: Lesson, step: Part, is_solved: bool) -> str:
    exercise = exercises_of(lesson.lab.name).get(step.says("exercise"))
    return strip.listing(exercise.code(is_solved)) if exercise else ""


def _section(number: int, step: Part, *parts: str) -> str:
    return f"<section><h2>{number}. {strip.words(step.title.text)}</h2>{''.join(parts)}</section>"


def lesson_page(lessons: Sequence[Lesson], lesson: Lesson, site: str | None) -> bytes:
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


def answers_page(lesson: Lesson, lab: Lab[Any]) -> bytes:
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


def sheet_article(sheet: Sheet, student: str, link: str, credit: str) -> str:
    address = page.verbatim(link)
    questions = "".join(f"<li>{_asked(*each)}</li>" for each in sheet.asked)
    return (
        f"<article><h1>{page.escape(sheet.lesson.title)}: homework for {page.literal(student)}</h1>"
        f'<p>Your network is <b>seed {sheet.seed}</b>. Open <a href="{address}">{address}</a>, '
        "fill in the sheet there, and hand in the file that it gives you. Numbers on the page are rounded, so your "
        "last digit may differ.</p>"
        f"{strip.paragraphs(sheet.head.prose)}<ol>{questions}</ol>{credit}</article>"
    )
