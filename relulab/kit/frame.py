"""What surrounds every lab's topic: the title, the navigation, and the dock of notices and progress."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from relulab.errors import EditError
from relulab.kit import controls, page
from relulab.kit.gradual import UnfinishedError
from relulab.kit.state import State

IN_BROWSER = sys.platform == "emscripten"


@dataclass(frozen=True)
class Topic:
    """One screen of a lab. Only the topic that is shown is computed."""

    key: str  # in the link
    name: str  # in the navigation
    view: Callable[[Any], str]  # from the lab's scene to HTML
    question: str = ""
    lead: str = ""  # HTML
    applies: Callable[[Any], bool] = lambda _: True
    group: str = ""  # the reader's question that it helps to answer


def grouped(question: str, *topics: Topic) -> list[Topic]:
    """These topics under one tab."""
    return [replace(topic, group=question) for topic in topics]


def header(title: str, heading: str, state: State) -> str:
    title = f'<a href="../" title="All the labs, and the lessons">{title}</a>' if IN_BROWSER else title
    theme = controls.select(state, "theme", {"system": "System", "light": "Light", "dark": "Dark"})
    return f'<header class="rl-header" id="header"><h1>{title}</h1><div>{heading}</div>{theme}</header>'


def navigation(topics: Sequence[Topic], current: Topic) -> str:
    """A tab for each group and, where the open one has several topics, a button for each of those."""
    groups: dict[str, list[Topic]] = {}
    for topic in topics:
        groups.setdefault(topic.group or topic.name, []).append(topic)
    tabs = "".join(
        controls.setter(name, {"topic": members[0].key}, "tab", pressed=current in members)
        for name, members in groups.items()
    )
    siblings = groups[current.group or current.name]
    within = "".join(controls.setter(each.name, {"topic": each.key}, "chip", each is current) for each in siblings)
    python = controls.action("Copy as Python", "python", look="link")
    return (
        f'<nav class="rl-nav" id="topics" aria-label="Topics"><div id="groups">{tabs}</div>'
        f'<div id="to-python">{python}</div><div id="within">{within * (len(siblings) > 1)}</div></nav>'
    )


def topic_section(topic: Topic, scene: Any) -> str:
    body = when_ready(f"{topic.key}-body", lambda: topic.view(scene))
    return page.section(topic.key, topic.question, topic.lead, body)


def when_ready(name: str, draw: Callable[[], str]) -> str:
    """A named part, which the rest of the page need not wait for."""
    try:
        return page.named(name, draw())
    except UnfinishedError:
        return waiting(name)
    except EditError as error:
        return page.named(name, page.problem("Your edit does not work here.", str(error)))


def waiting(name: str, content: str = "") -> str:
    """Where the page already shows a part of this name, it greys that out and keeps it, with the reader's focus."""
    return f'<div id="{name}" data-unfinished aria-busy="true">{content}</div>'


def dock(notices: Iterable[str], job: tuple[str, float] | None, waiting_for: str, code: str) -> str:
    said = "".join(f'<p class="rl-text">{page.escape(text)}</p>' for text in notices)
    said += (
        code
        and f'<p id="copied">These lines give what is on the bench.</p><pre id="python">{page.verbatim(code)}</pre>'
    )
    notice = said and f"<div>{said}</div>{controls.action('OK', 'dismiss')}"
    progress = ""
    if job:
        title, share = page.escape(job[0]), job[1]
        progress = (
            f'<div>{title}… {share:.0%}<progress value="{share:.3f}" aria-label="{title}"></progress></div>'
            f"{controls.action('Stop', 'stop')}"
        )
    wait = waiting_for and f"{page.escape(waiting_for)}…"
    return (
        f'<div class="rl-dock" id="dock"><div id="notices" role="status">{notice}</div>'
        f'<div id="progress">{progress}</div><div id="wait">{wait}</div></div>'
    )


def crash(error: Exception) -> str:
    cause = page.problem("The page could not be drawn.", f"{type(error).__name__}: {error}")
    advice = "If you edited a cell, look there first."
    return page.named("crash", page.stack(cause, advice, controls.action("Start afresh", "afresh")))


def whole(state: State, *parts: str) -> str:
    return f'<div class="rl rl-live" data-theme="{state.theme}">{"".join(parts)}</div>'
