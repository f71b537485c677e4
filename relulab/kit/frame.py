"""What surrounds every lab's topic: the title, the navigation, and the dock of notices and progress."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from relulab.errors import EditError
from relulab.kit import controls, page
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import State
from relulab.kit.tasks import Work, if_ready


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
    title = f'<a href="../index.html" title="All the labs, and the lessons">{title}</a>' if IN_BROWSER else title
    theme = controls.select(state, "theme", {"system": "System", "light": "Light", "dark": "Dark"})
    return f'<header class="rl-header" id="header"><h1>{title}</h1><div>{heading}</div>{theme}</header>'


def navigation(topics: Sequence[Topic], current: Topic, invitation: str) -> str:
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
        f'<div id="to-python">{python}</div><div id="invitation">{invitation}</div>'
        f'<div id="within">{within if len(siblings) > 1 else ""}</div></nav>'
    )


def topic_section(topic: Topic, scene: Any) -> str:
    body = when_ready(f"{topic.key}-body", lambda: topic.view(scene))
    return page.section(topic.key, topic.question, topic.lead, body)


def when_ready(name: str, draw: Callable[[], str]) -> str:
    """A named part, which the rest of the page need not wait for."""
    try:
        return if_ready(lambda: page.named(name, draw())) or waiting(name)
    except EditError as error:
        return page.named(name, page.problem("Your edit does not work here.", str(error)))


def waiting(name: str, content: str = "") -> str:
    """Where the page already shows a part of this name, it greys that out and keeps it, with the reader's focus."""
    return f'<div id="{name}" data-unfinished aria-busy="true">{content}</div>'


def dock(notices: Iterable[str], code: str, job: str, wait: str) -> str:
    said = "".join(f'<p class="rl-text">{page.escape(text)}</p>' for text in notices)
    if code:
        said += f'<p id="copied">These lines give what is on the bench.</p><pre id="python">{page.verbatim(code)}</pre>'
    notice = said and f"<div>{said}</div>{controls.action('OK', 'dismiss')}"
    return (
        f'<div class="rl-dock" id="dock"><div id="notices" role="status">{notice}</div>'
        f'<div id="progress">{job}</div><div id="wait">{wait}</div></div>'
    )


def progress(work: Work[Any], stop: str, is_stopped: bool = False) -> str:
    """Every wait looks like this, whoever started it. `stop` names its button's action."""
    title = page.escape(work.title)
    if is_stopped:
        return f"<div>{title} was stopped.</div>{controls.action('Go on', 'go-on')}"
    share, value = ("", "") if work.progress is None else (f" {work.progress:.0%}", f' value="{work.progress:.3f}"')
    return f'<div>{title}…{share}<progress{value} aria-label="{title}"></progress></div>{controls.action("Stop", stop)}'


def crash(error: Exception) -> str:
    cause = page.problem("The page could not be drawn.", f"{type(error).__name__}: {error}")
    advice = "If you edited a cell, look there first."
    return page.named("crash", page.stack(cause, advice, controls.action("Start afresh", "afresh")))


def whole(state: State, *parts: str) -> str:
    return f'<div class="rl rl-live" data-theme="{state.theme}">{"".join(parts)}</div>'
