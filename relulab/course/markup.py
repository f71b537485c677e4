"""A lesson's Markdown as HTML that needs nothing else: maths becomes MathML, and pictures are put inside."""

import base64
import html
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import tostring

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from relulab.course.lessons import Written
from relulab.course.prose import GAP_CLOSES, GAP_OPENS
from relulab.errors import LessonError
from relulab.kit import page
from relulab.kit.numbers import joined, shortened

_PICTURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_MOST_PICTURE_BYTES = 2_000_000  # in one lesson. Every visitor of a site fetches them.
_LONGEST_MATHS, _MOST_PROSE, _MOST_BRACKETS = 2000, 300_000, 10_000  # the last two in one lesson
# Braces hold a formula, except in a block of code and in maths.
_BRACES = re.compile(r"(?s)```.*?```|\$\$.+?\$\$|\$(?!\s)[^$]+(?<!\s)\$(?!\d)|(\{[^{}]+\})")
_LEADS_ELSEWHERE = ("href", "src", "style", "class", "id")  # attributes that LaTeX can set
_NEW_TAB = {"target": "_blank", "rel": "noopener noreferrer"}


def _mathml(latex: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert_to_element  # it reads a large table

    problem = f"the maths “{shortened(latex, 40)}” cannot be read."
    if len(latex) > _LONGEST_MATHS or re.search(r"\\(def|(re)?newcommand|newenvironment)\b", latex):
        raise LessonError(f"{problem} It may have {_LONGEST_MATHS:,} characters, and define no commands.")
    try:
        tree = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the library's errors have no common class
        raise LessonError(f"{problem} Check its braces, or write \\$ for a dollar sign.") from None
    # The library's own way to write this out would let \text{<b>} through as HTML.
    for element in tree.iter():
        if element.tag == "mi" and re.fullmatch(r"\\[A-Za-z]+", element.text or ""):
            raise LessonError(f"{problem} There is no command {element.text}.")
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: html.unescape(text) for name, text in element.items() if name not in _LEADS_ELSEWHERE}
    return tostring(tree, encoding="unicode", short_empty_elements=False)


def _link(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    if str(tokens[at].attrs["href"]).lower().startswith(("http:", "https:", "//")):
        tokens[at].attrs |= _NEW_TAB  # or the lab would be gone
    return str(renderer.renderToken(tokens, at, options, env))


def _file_of(source: str) -> str:
    return unquote(urlsplit(source).path)


def _picture(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    source = str(tokens[at].attrs["src"])
    words = page.verbatim(renderer.renderInlineAsText(tokens[at].children, options, env))
    if source.lower().startswith(("http:", "https:", "//")):  # to show it would tell that host who is reading
        return f'<a href="{page.verbatim(source)}" target="_blank" rel="noopener noreferrer">{words or "A picture"}</a>'
    inside = source if source.startswith("data:") else env["embedded"](_file_of(source))
    return f'<img src="{page.verbatim(inside)}" alt="{words}">'


def _code(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return f'<pre class="rl-panel">{page.verbatim(tokens[at].content.rstrip())}</pre>'


@cache
def _markdown() -> MarkdownIt:
    # Headings make steps, and an indented line is still prose.
    reader = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "heading", "lheading"])
    reader.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,  # with the next, so that “$5 or $10” stays text
        allow_digits=False,
        double_inline=True,
        renderer=_mathml,
    )
    for name, rule in (("link_open", _link), ("image", _picture), ("fence", _code)):
        reader.add_render_rule(name, rule)
    return reader


def pictures_in(text: str) -> list[str]:
    """Their files, from the lesson's folder."""
    pieces = (piece for block in _markdown().parse(text) for piece in block.children or ())
    sources = (str(piece.attrs["src"]) for piece in pieces if piece.type == "image")
    return [_file_of(source) for source in sources if not urlsplit(source).scheme]


class Markup:
    """For one lesson, whose pictures lie in `folder` or below it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._picture_bytes = folder and folder.resolve(), 0
        self._characters = self._brackets = 0

    def block(self, written: Written, has_formulas: bool = False) -> Written:
        formulas: list[str] = []

        def gap(found: re.Match[str]) -> str:
            if not found[1]:
                return found[0]
            formulas.append(re.sub(r"\s*\n\s*", " ", found[1]))
            return f"{GAP_OPENS}{len(formulas) - 1}{GAP_CLOSES}"

        text = written.text.replace(GAP_OPENS, "")
        drawn = self._drawn(written, _BRACES.sub(gap, text) if has_formulas else text, _markdown().render)
        return written._replace(html=drawn, formulas=tuple(formulas))

    def inline(self, written: Written) -> Written:
        return written._replace(html=self._drawn(written, written.text, _markdown().renderInline))

    def _drawn(self, written: Written, text: str, render: Any) -> str:
        self._characters += len(text)
        self._brackets += text.count("[")  # each may begin a link, and so takes long to read
        if self._characters > _MOST_PROSE or self._brackets > _MOST_BRACKETS:
            limits = f"{_MOST_PROSE:,} characters and {_MOST_BRACKETS:,} square brackets"
            raise written.error(f"a lesson's prose may have at most {limits}. Split it up.")
        try:
            return str(render(text, {"embedded": self._embedded})).strip()
        except LessonError as error:
            raise written.error(str(error)) from None

    def _embedded(self, name: str) -> str:
        if (kind := _PICTURE_TYPES.get(Path(name).suffix.lower())) is None:
            raise LessonError(f"the picture “{shortened(name, 60)}” must end in {joined(list(_PICTURE_TYPES), 'or')}.")
        missing = f"the picture “{shortened(name, 60)}” must lie in the lesson's own folder, or in one below that."
        try:
            if not self._folder or not (path := (self._folder / name).resolve()).is_relative_to(self._folder):
                raise LessonError(missing)
            self._picture_bytes += path.stat().st_size
            if self._picture_bytes > _MOST_PICTURE_BYTES:
                raise LessonError("this lesson's pictures come to more than the limit of 2 MB. Make them smaller.")
            return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
        except (OSError, ValueError):
            raise LessonError(missing) from None
