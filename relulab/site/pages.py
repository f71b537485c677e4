"""The site's HTML pages, and the script that they share."""

import json
import re
from collections.abc import Iterable, Mapping
from string import Template

import markdown

from relulab.kit import page
from relulab.kit.state import HOST_KEYS
from relulab.labs import LABS, LabEntry
from relulab.site import packing
from relulab.site.notebooks import FirstScreen

# The browser itself refuses any request to another host.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'"
_PREVIEW_STYLE = page.STYLE + '.rl[data-theme="system"] { color-scheme: inherit; }'
_OTHER_RUN = (
    "The questions on the SMS lab were written for the three-word run that comes with relulab. This site holds "
    "another run, so their words, neurons and seeds may not fit it."
)


def script(plan: Mapping[str, object]) -> str:
    """`plan` names the site's files."""
    shared = {
        "titles": {lab.name: lab.title for lab in LABS},
        "hostKeys": HOST_KEYS,
        "style": page.STYLE + packing.template("site.css"),
    }
    code = "\n".join([page.script(), packing.template("python.js"), packing.template("pages.js")])
    edition = packing.fingerprint((json.dumps([plan, shared]) + code).encode())
    return f"(() => {{\nconst plan = {json.dumps({'edition': edition, **plan, **shared})};\n{code}\n}})();\n"


def _document(title: str, view: str, to_root: str) -> str:
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<script data-to-root="{to_root}">{packing.template("start.js")}</script>'
        f'<script data-to-root="{to_root}" src="{to_root}start.js" async></script>'
    )
    return page.document(title, f'<div id="view">{view}</div>', packing.template("site.css"), head)


def lab_page(title: str, screen: FirstScreen) -> str:
    """Its first screen is a preview while Python starts."""
    wide, narrow = (f"<style>{_PREVIEW_STYLE}</style>{html}" for html in screen)
    view = Template(packing.template("lab.html")).substitute(title=page.escape(title), wide=wide, narrow=narrow)
    return _document(title, view, "../")


def front_page(pictures: dict[LabEntry, str], lesson: str, has_shipped_run: bool, credit: str) -> str:
    """It needs no Python. `credit` says whose messages the site's run holds."""
    shown = _lesson(lesson, [lab.name for lab in pictures])
    if not has_shipped_run:
        shown = shown.replace("</h2>", f"</h2>{page.note(_OTHER_RUN, warning=True)}", 1)
    cards = "".join(_card(lab, picture) for lab, picture in pictures.items())
    view = Template(packing.template("index.html")).substitute(labs=cards, lesson=shown, credit=credit)
    return _document("relulab", view, "./")


def _card(lab: LabEntry, picture: str) -> str:
    title = page.escape(lab.title)
    return (
        f'<article class="site-lab"><div aria-hidden="true" inert>{picture}</div><h2>{title}</h2>'
        f'<p>{page.escape(lab.teaches)}</p><p class="site-buttons">'
        f'<a class="site-button site-primary" href="{lab.name}/index.html" aria-label="Open {title}">Open</a>'
        "</p></article>"
    )


def _lesson(text: str, lab_names: Iterable[str]) -> str:
    shown = markdown.markdown(
        text,
        extensions=["sane_lists", "tables", "toc"],
        extension_configs={"toc": {"baselevel": 2}},  # the page has its own first heading
    )
    # The manual's other pages, such as the answers, are not published.
    shown = re.sub(r'(?s)<a href="(?!https?:|#)[^"]*">(.*?)</a>', r"\1", shown)
    address = rf'({"|".join(map(re.escape, lab_names))})/([?#][^<"]*)?'
    return re.sub(
        rf"<code>{address}</code>", r'<a class="site-question" href="\1/index.html\2">Open in the lab</a>', shown
    )
