"""Handing HTML and progress to marimo."""

import inspect
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import marimo as mo

from relulab.kit import page

T = TypeVar("T")
_PAUSE_SECONDS = 0.2


def show(*parts: object) -> mo.Html:
    """Views and widgets, one under another. `mo.Html` shows text as it is, where `mo.md` would interpret it."""
    return mo.Html(f'<div class="rl">{page.stack(*parts)}</div>')


def source_of(*definitions: Any) -> mo.Html:
    """The real code of functions or classes, so that the page cannot drift from it."""
    return mo.md("```python\n" + "\n\n".join(map(inspect.getsource, definitions)) + "```")


def after_a_pause(publish: Callable[[T], None], published: T) -> Callable[[T], None]:
    """A function for a cell to call with its latest value. The value is published unless the cell soon runs again."""

    def wait_and_publish(value: T) -> None:
        nonlocal published
        time.sleep(_PAUSE_SECONDS)
        if not mo.current_thread().should_exit:
            published = value
            publish(value)

    def offer(value: T) -> None:
        if value != published:
            mo.Thread(target=wait_and_publish, args=(value,), daemon=True).start()

    return offer


def clicked_at(figure: mo.ui.matplotlib) -> tuple[float, float] | None:
    """A click arrives as a box with no area. For a dragged box, take its middle."""
    box: Any = figure.value
    return ((box.x_min + box.x_max) / 2, (box.y_min + box.y_max) / 2) if hasattr(box, "x_min") else None


def unique_options(labels: list[str]) -> list[str]:
    """A dropdown's labels are its keys, so equal ones get a number."""
    return [label if labels.count(label) == 1 else f"{label} ({at + 1})" for at, label in enumerate(labels)]


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., object]]:
    bar: mo.status.progress_bar[int] = mo.status.progress_bar(
        total=total, title=title, show_rate=False, remove_on_exit=True
    )
    with bar as running:
        yield running.update
