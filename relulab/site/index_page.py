"""The site's front page: the labs, and the lesson with a link for each question. It needs no Python."""

import re
from collections.abc import Iterable
from string import Template

import markdown

from relulab.kit import page
from relulab.labs import LabEntry
from relulab.site import packing

_OTHER_RUN = (
    "The questions on the SMS lab were written for the three-word run that comes with relulab. This site holds "
    "another run, so their words, neurons and seeds may not fit it."
)


def index_page(pictures: dict[LabEntry, str], lesson: str, has_shipped_run: bool) -> str:
    shown = _lesson(lesson, [lab.name for lab in pictures])
    if not has_shipped_run:
        shown = shown.replace("</h2>", f"</h2>{page.note(_OTHER_RUN, warning=True)}", 1)
    cards = "".join(_card(lab, picture) for lab, picture in pictures.items())
    body = Template(packing.template("index.html")).substitute(labs=cards, lesson=shown)
    return page.document("relulab", body, packing.template("site.css"))


def _card(lab: LabEntry, picture: str) -> str:
    title = page.escape(lab.title)
    return (
        f'<article class="site-lab"><div aria-hidden="true" inert>{picture}</div><h2>{title}</h2>'
        f'<p>{page.escape(lab.teaches)}</p><p class="site-buttons">'
        f'<a class="site-button site-primary" href="{lab.name}/" aria-label="Open {title}">Open</a></p></article>'
    )


def _lesson(text: str, lab_names: Iterable[str]) -> str:
    shown = markdown.markdown(
        text,
        extensions=["sane_lists", "tables", "toc"],
        extension_configs={"toc": {"baselevel": 2}},  # the page has its own first heading
    )
    # The manual's other pages, such as the answers, are not published.
    shown = re.sub(r'(?s)<a href="(?!https?:|#)[^"]*">(.*?)</a>', r"\1", shown)
    address = rf'(?:{"|".join(map(re.escape, lab_names))})/(?:[?#][^<"]*)?'
    return re.sub(rf"<code>({address})</code>", r'<a class="site-question" href="\1">Open in the lab</a>', shown)
