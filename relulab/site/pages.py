"""The site's HTML pages, and the script that they share."""

import json
from collections.abc import Mapping
from string import Template

from relulab.course import progress
from relulab.course.lessons import Lesson
from relulab.kit import assets, page
from relulab.kit.numbers import counted
from relulab.kit.state import HOST_KEYS
from relulab.labs import LABS
from relulab.site import packing
from relulab.site.previews import FirstScreen

TITLES = {lab.name: lab.title for lab in LABS}
# The browser itself refuses any request to another host.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'"
_PREVIEW_STYLE = '.rl[data-theme="system"] { color-scheme: inherit; }'
_HEADING = "<h1>relulab</h1>" + page.lead(
    "See how a neural network computes, from one neuron to a circuit in a real language model."
)


def _site_style() -> str:
    return assets.compact(packing.template("site.css"))


def script(plan: Mapping[str, object]) -> str:
    """`plan` names the site's files and its labs."""
    shared = {
        "hostKeys": HOST_KEYS,
        "style": assets.style() + _site_style(),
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
    return page.document(title, f'<div id="view">{view}</div>', _site_style(), head)


def lab_page(title: str, screen: FirstScreen) -> str:
    """Its first screen is a preview while Python starts."""
    wide, narrow = (f"<style>{assets.style()}{_PREVIEW_STYLE}</style>{html}" for html in screen)
    view = Template(packing.template("lab.html")).substitute(title=page.escape(title), wide=wide, narrow=narrow)
    return _document(title, view, "../")


def front_page(
    pictures: Mapping[Lesson, str],
    credit: str,
    title: str = "",
    titles: Mapping[str, str] = TITLES,
) -> str:
    """The course, in order. It needs no Python. `credit` says whose messages the site's run holds."""
    labs = (
        f'<li><a href="{lab.name}/index.html">{titles[lab.name]}</a><p>{page.escape(lab.teaches)}</p></li>'
        for lab in LABS
    )
    title = title.strip()
    view = Template(packing.template("index.html")).substitute(
        heading=f"{page.caption('relulab')}<h1>{page.literal(title)}</h1>" if title else _HEADING,
        lesson_count=counted(len(pictures), "lesson"),
        lab_count=counted(len(LABS), "lab"),
        lessons="".join(_card(number, *each) for number, each in enumerate(pictures.items(), 1)),
        labs="".join(labs),
        credit=credit,
    )
    return _document(title or "relulab", view, "./")


def _card(number: int, lesson: Lesson, picture: str) -> str:
    title, exercises = (
        page.escape(lesson.title),
        sum("exercise" in step.fields or step.has_code for step in lesson.steps),
    )
    start, look = ("Start here", " site-primary") if number == 1 else ("Start", "")
    unseen = f'<span class="rl-unseen">: {title}</span>'
    size = counted(len(lesson.steps), "step") + (f", {exercises} with code" if exercises else "")
    return (
        f'<li data-steps="{page.verbatim(json.dumps(progress.keys(lesson)))}">'
        f'<div class="site-picture" aria-hidden="true" inert>{picture}</div>'
        f'<div><p class="rl-caption">Lesson {number}</p><h2>{title}</h2>{lesson.head.prose.html}</div>'
        '<p class="site-buttons">'
        f'<a class="site-button{look}" href="{lesson.lab.name}/index.html?lesson={lesson.name}">'
        f'<span>{start}</span>{unseen}</a><span class="rl-small" data-progress>{size}</span>'
        f'<a class="rl-small" href="lessons/{lesson.name}.html">Print{unseen}</a></p></li>'
    )
