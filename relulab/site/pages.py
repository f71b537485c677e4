"""The site's HTML pages, and the script that they share."""

import json
from collections.abc import Mapping
from string import Template

from relulab.course.lessons import Lesson
from relulab.course.strip import paragraphs
from relulab.kit import assets, page
from relulab.kit.numbers import counted
from relulab.kit.state import HOST_KEYS
from relulab.labs import LABS
from relulab.site import packing
from relulab.site.previews import FirstScreen

# The browser itself refuses any request to another host.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'"
_PREVIEW_STYLE = '.rl[data-theme="system"] { color-scheme: inherit; }'
_OTHER_RUN = (
    "The first lesson was written for the three-word run that comes with relulab. This site holds another run, so "
    "its words, neurons and seeds may not fit."
)


def script(plan: Mapping[str, object]) -> str:
    """`plan` names the site's files."""
    shared = {
        "titles": {lab.name: lab.title for lab in LABS},
        "hostKeys": HOST_KEYS,
        "style": assets.style() + packing.template("site.css"),
    }
    code = assets.script(packing.TEMPLATES / "pages.js")
    edition = packing.fingerprint((json.dumps([plan, shared]) + code).encode())
    return f"relulab.plan = {json.dumps({'edition': edition, **plan, **shared})};\n{code};\n"


def _document(title: str, view: str, to_root: str) -> str:
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<script data-to-root="{to_root}">{packing.template("start.js")}</script>'
        f'<script data-to-root="{to_root}" src="{to_root}start.js" async></script>'
    )
    return page.document(title, f'<div id="view">{view}</div>', packing.template("site.css"), head)


def lab_page(title: str, screen: FirstScreen) -> str:
    """Its first screen is a preview while Python starts."""
    wide, narrow = (f"<style>{assets.style()}{_PREVIEW_STYLE}</style>{html}" for html in screen)
    view = Template(packing.template("lab.html")).substitute(title=page.escape(title), wide=wide, narrow=narrow)
    return _document(title, view, "../")


def front_page(pictures: Mapping[Lesson, str], has_shipped_run: bool, credit: str) -> str:
    """The course, in order. It needs no Python. `credit` says whose messages the site's run holds."""
    labs = (
        f'<li><a href="{lab.name}/index.html">{lab.title}</a><p>{page.escape(lab.teaches)}</p></li>' for lab in LABS
    )
    view = Template(packing.template("index.html")).substitute(
        note=page.note(_OTHER_RUN * (not has_shipped_run), warning=True),
        lessons="".join(_card(number, *each) for number, each in enumerate(pictures.items(), 1)),
        labs="".join(labs),
        credit=credit,
    )
    return _document("relulab", view, "./")


def _card(number: int, lesson: Lesson, picture: str) -> str:
    title, exercises = page.escape(lesson.title), sum("exercise" in step.fields for step in lesson.steps)
    start, look = ("Start here", " site-primary") if number == 1 else ("Start", "")
    unseen = f'<span class="rl-unseen">: {title}</span>'
    return (
        f'<li data-lesson="{lesson.name}" data-steps="{len(lesson.steps)}">'
        f'<div aria-hidden="true" inert>{picture}</div><div><p class="rl-caption">Lesson {number}</p><h2>{title}</h2>'
        f'{paragraphs(lesson.head.prose)}<p class="site-buttons">'
        f'<a class="site-button{look}" href="{lesson.lab.name}/index.html?lesson={lesson.name}">'
        f'<span>{start}</span>{unseen}</a><span class="rl-small" data-progress>'
        f"{counted(len(lesson.steps), 'step')}, {exercises} with code</span>"
        f'<a class="rl-small" href="lessons/{lesson.name}.html">Print{unseen}</a></p></div></li>'
    )
