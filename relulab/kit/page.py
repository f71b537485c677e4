"""The pieces that pages are made of. Arguments are HTML unless they are called `text`."""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import markupsafe

from relulab.kit import assets, numbers

_COMMENT = re.compile(r'(?s)(""".*?"""|#[^\n]*)')
_TURNS_TEXT = re.compile("[\u202a-\u202e\u2066-\u2069]")
_RTL = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT = re.compile(f"[{_RTL}]+(?:[ ,.'-]+[{_RTL}]+)*")  # a phrase in Hebrew, Arabic or the like


def _escaped(text: str) -> str:
    return str(markupsafe.escape(text))  # a plain string, since Markup would also escape what is added to it


def verbatim(text: str) -> str:
    """Text that stays text, character for character. For a box's value, an address, or a block of its own."""
    return _escaped(text.encode(errors="replace").decode()).replace("\n", "&#10;").replace("\r", "&#13;")


def escape(text: str) -> str:
    """Text among the page's own words, also in an attribute or a drawing. It cannot turn those words around."""
    return verbatim(_RIGHT_TO_LEFT.sub("\u2067\\g<0>\u2069", _TURNS_TEXT.sub("", text)))  # these two marks isolate


def literal(text: str) -> str:
    """A user's text, with its own spacing and direction."""
    return f'<span class="rl-text" dir="auto">{verbatim(_TURNS_TEXT.sub("", text))}</span>'


def quoted(text: str, length: int = 60) -> str:
    return f"“{literal(numbers.shortened(text, length))}”"


def document(text: str, body: str, style: str = "", head: str = "") -> str:
    """A whole HTML file that needs nothing else. `text` is its title."""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{head}'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(text)}</title><style>{assets.style()}{style}</style></head><body>{body}</body></html>\n"
    )


def sign_class(value: float) -> str:
    """The CSS class that colours something by its sign."""
    return "rl-positive" if value > 0 else "rl-negative" if value < 0 else "rl-muted"


def coloured(content: str, sign: float) -> str:
    return f'<span class="{sign_class(sign)}">{content}</span>'


def signed(value: float, digits: int = 2) -> str:
    return coloured(numbers.signed(value, digits), round(value, digits))


def percent(share: float, digits: int = 1) -> str:
    return _escaped(numbers.percent(share, digits))  # it can begin with < or >


def probability(value: float) -> str:
    return _escaped(numbers.probability(value))


def score(value: float) -> str:
    return coloured(numbers.score(value), value)


def _block(classes: str, parts: Iterable[object], attributes: str = "") -> str:
    # An empty part keeps its place, so that its siblings stay the same elements and keep the focus.
    children = "".join(f"<div>{part}</div>" if part != "" else '<div class="rl-hidden"></div>' for part in parts)
    return f'<div class="{classes}" {attributes}>{children}</div>'


def stack(*parts: object) -> str:
    return _block("rl-stack", parts)


def row(*parts: object, spread: bool = False) -> str:
    return _block("rl-row rl-spread" if spread else "rl-row", parts)


def columns(*parts: object, widths: Sequence[float] | None = None) -> str:
    template = " ".join(f"minmax(0,{width}fr)" for width in widths or [1] * len(parts))
    return _block("rl-columns", parts, f'style="--widths:{template}"')


def toolbar(*parts: object) -> str:
    """Controls side by side. Sliders and `wide` ones take the spare room."""
    return _block("rl-toolbar", parts)


def wide(content: str) -> str:
    return f'<div class="rl-wide">{content}</div>'


def panel(*parts: object) -> str:
    return _block("rl-panel rl-stack", parts)


def named(name: str, content: str) -> str:
    """A part that links, screen readers and tests can find."""
    return f'<div id="{name}">{content}</div>'


def finding(name: str, *sentences: str) -> str:
    """What a topic's numbers come to, in the same place and look on every screen."""
    # Room for two lines, so that the pictures below do not jump under a slider.
    text = f'<div style="min-height:44px;align-content:center">{lead(" ".join(filter(None, sentences)))}</div>'
    return named(name, panel(text))


def group(title: str, content: str) -> str:
    """Controls under a heading, which a screen reader says with each."""
    return f'<div role="group" aria-label="{title}">{heading(title)}{content}</div>'


def section(name: str, question: str, introduction: str, *parts: object) -> str:
    opening = (question and f"<h2>{question}</h2>") + (introduction and lead(introduction))
    return f'<section class="rl-section" id="{name}">{stack(opening, *parts)}</section>'


def lead(content: str) -> str:
    return f'<p class="rl-lead">{content}</p>'


def heading(title: str) -> str:
    return f"<h3>{title}</h3>"


def caption(title: str) -> str:
    return f'<p class="rl-caption">{title}</p>'


def small(content: str) -> str:
    return content and f'<p class="rl-small">{content}</p>'


def note(content: str, warning: bool = False) -> str:
    return content and f'<div class="rl-note{" rl-warning" if warning else ""}">{content}</div>'


def problem(title: str, text: str) -> str:
    return f'<div role="alert">{note(f"<h2>{title}</h2>{literal(text)}", warning=True)}</div>'


def folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary><div>{content}</div></details>"


@cache
def source(file: Path, *names: str) -> str:
    """These definitions as they run, with their comments in grey. The file is not imported, which could need torch."""
    code = file.with_suffix(".py").read_text(encoding="utf-8")
    definitions = [node for node in ast.parse(code).body if getattr(node, "name", "") in names]
    text = "\n\n\n".join(ast.get_source_segment(code, node) or "" for node in definitions)
    pieces = map(_escaped, _COMMENT.split(text))  # code and comments in turn
    shown = "".join(f'<span class="rl-muted">{piece}</span>' if at % 2 else piece for at, piece in enumerate(pieces))
    return f'<pre class="rl-panel">{shown}</pre>'


def swatch(colour: str) -> str:
    return f'<i class="rl-swatch" style="background:{colour}"></i>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]], classes: str = "") -> str:
    head = "".join(f'<th scope="col">{cell}</th>' if cell else "<td></td>" for cell in header)
    body = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in rest)}</tr>' for first, *rest in rows
    )
    head = head and f"<thead><tr>{head}</tr></thead>"
    return f'<table class="rl-table {classes}">{head}<tbody>{body}</tbody></table>'


def bare_table(rows: Iterable[Sequence[str]]) -> str:
    """Names and values, for a notebook, which has no stylesheet of ours."""
    line = '<tr><th style="text-align:left;padding-right:1em">{}</th><td style="text-align:left">{}</td></tr>'
    return f"<table>{''.join(line.format(*row) for row in rows)}</table>"


def bar(value: float, low: float, high: float, origin: float = 0.0, classes: str = "") -> str:
    """A bar from `origin` to `value`, on a scale from `low` to `high`. The number stands beside it."""
    start, end, zero = (100 * (x - low) / ((high - low) or 1) for x in (*sorted((origin, value)), origin))
    return (
        f'<div class="rl-bar {classes or sign_class(value - origin)}" aria-hidden="true">'
        f'<i style="left:{start:.1f}%;width:{end - start:.1f}%"></i><b style="left:{zero:.1f}%"></b></div>'
    )


def bar_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose last column holds bars."""
    return table(header, rows, "rl-bars")
