"""The pieces that pages are made of. Arguments are HTML unless they are called `text`."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from relulab.kit import numbers
from relulab.text.data.messages import ClassNames


def escape(text: str) -> str:
    """Text that stays text. Line breaks become entities, which survive marimo's re-indenting."""
    return html.escape(text.encode(errors="replace").decode()).replace("\n", "&#10;").replace("\r", "&#13;")


def escaped_names(names: ClassNames) -> ClassNames:
    return ClassNames(*(escape(numbers.shortened(name, 40)) for name in names))


def literal(text: str) -> str:
    return f'<span class="rl-text">{escape(text)}</span>'


def quoted(text: str, length: int = 60) -> str:
    return f"“{literal(numbers.shortened(text, length))}”"


def stylesheet() -> str:
    return f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"


def sign_class(value: float) -> str:
    """The CSS class that colours something by the way it pushes the score."""
    return "rl-positive" if value > 0 else "rl-negative" if value < 0 else "rl-muted"


def coloured(content: str, sign: float) -> str:
    return f'<span class="{sign_class(sign)}">{content}</span>'


def signed(value: float) -> str:
    return coloured(numbers.signed(value), round(value, 2))


def score(value: float) -> str:
    return coloured(numbers.score(value), value)


def class_name(names: ClassNames, label: int) -> str:
    return coloured(f"<b>{escaped_names(names)[label]}</b>", 1 if label else -1)


def verdict(names: ClassNames, logit: float) -> str:
    return class_name(names, logit > 0) + (small("on the decision boundary") if logit == 0 else "")


def _block(classes: str, parts: Iterable[object], attributes: str = "") -> str:
    # An empty part keeps its place. If its siblings moved, marimo would rebuild their widgets and drop the focus.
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
    return _block("rl-toolbar", parts)


def panel(*parts: object) -> str:
    return _block("rl-panel rl-stack", parts)


def named(name: str, content: str) -> str:
    """A part that links, screen readers and tests can find."""
    return f'<div id="{name}">{content}</div>'


def section(name: str, question: str, lead: str, *parts: object) -> str:
    heading = f'<h2>{question}</h2><p class="rl-lead">{lead}</p>'
    return f'<section class="rl-section" id="{name}">{stack(heading, *parts)}</section>'


def title(name: str, sentence: str) -> str:
    return row(f"<h1>{name}</h1>", f'<p class="rl-lead">{sentence}</p>')


def heading(title: str) -> str:
    return f"<h3>{title}</h3>"


def caption(title: str) -> str:
    return f"<h4>{title}</h4>"


def small(content: str) -> str:
    return f'<p class="rl-small">{content}</p>'


def note(content: str, warning: bool = False) -> str:
    return f'<div class="rl-note{" rl-warning" if warning else ""}">{content}</div>'


def problem(title: str, text: str) -> str:
    return f'<div role="alert">{note(heading(title) + literal(text), warning=True)}</div>'


def scrolling(content: str, label: str) -> str:
    return f'<div class="rl-scroll" tabindex="0" role="region" aria-label="{label}">{content}</div>'


def swatch(colour: str) -> str:
    return f'<i class="rl-swatch" style="background:{colour}"></i>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]], classes: str = "") -> str:
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in rest)}</tr>' for first, *rest in rows
    )
    head = head and f"<thead><tr>{head}</tr></thead>"
    return f'<table class="rl-table {classes}">{head}<tbody>{body}</tbody></table>'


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
