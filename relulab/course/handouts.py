"""Lessons and homework sheets for paper."""

from collections.abc import Sequence
from typing import Any

from relulab.course import printing, strip
from relulab.course.lessons import Lesson
from relulab.course.sheets import Asked, Sheet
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
    return document(lesson.title, printing.lesson_article(lessons, lesson, site))


def answers_page(lesson: Lesson, lab: Lab[Any]) -> bytes:
    return document(f"Answers: {lesson.title}", printing.answers_article(lesson, lab))


def _question(asked: Asked) -> str:
    choices = page.small(" / ".join(map(page.escape, asked.choices)))
    start = strip.listing(asked.question.says("start")) if asked.form == "code" else ""
    return f"<li>{strip.prose(asked.question.prose.html + asked.html)}{choices}{start}</li>"


def sheet_article(sheet: Sheet, student: str, link: str, credit: str) -> str:
    address = page.verbatim(link)
    network = f"Your network is <b>seed {sheet.seed}</b>. " if sheet.has_own_network else ""
    return (
        f"<article><h1>{page.escape(sheet.lesson.title)}: homework for {page.literal(student)}</h1>"
        f'<p>{network}Open <a href="{address}">{address}</a>, '
        "fill in the sheet there, and hand in the file that it gives you. Numbers on the page are rounded, so your "
        "last digit may differ.</p>"
        f"{strip.prose(sheet.head.prose.html)}"
        f'<ol class="questions">{"".join(map(_question, sheet.questions))}</ol>{credit}</article>'
    )
