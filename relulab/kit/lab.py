"""A lab in one browser tab: it turns an address and what the reader just did into the next address and page.

The address holds every choice. A `Lab` itself remembers only what a link must not carry: work in progress,
a replay that is playing, and notices.
"""

import dataclasses
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import msgspec

from relulab.errors import RelulabError
from relulab.kit import controls, frame, page
from relulab.kit.frame import Topic
from relulab.kit.gradual import Allowance, Desk, UnfinishedError
from relulab.kit.jobs import Elsewhere, Steps
from relulab.kit.numbers import shortened
from relulab.kit.state import State, changed, keys_of, link

S = TypeVar("S", bound=State)
T = TypeVar("T")

# Seconds of work before the page gets a reply. In a browser, work and replies alike take about three times as long.
_PACE = 3 if frame.IN_BROWSER else 1
_FOR_A_CONTROL = 0.012 * _PACE
_FOR_A_TICK = 0.03 * _PACE  # between two looks at the controls
_FOR_A_LINK = 1.0  # nothing is on screen yet, so most pages may as well come whole
_PROGRESS_MILLISECONDS = 150  # between two looks at work in a thread


class Request(msgspec.Struct, frozen=True):
    address: str = ""  # the query, without its question mark
    opening: bool = False  # the address is from a link, a reload or Back, and not from the last reply
    changes: Sequence[tuple[str, str | None]] = ()
    action: str = ""
    value: str = ""
    narrow: bool = False  # a phone's width


class Action(NamedTuple):
    name: str
    value: str  # a button's value, a file's name, or "x,y" for a click in a drawing
    content: bytes = b""  # an uploaded file

    @property
    def point(self) -> tuple[float, float]:
        x, y = map(float, self.value.split(","))
        return x, y


class Download(NamedTuple):
    name: str
    content: bytes


class Reply(NamedTuple):
    address: str
    html: str
    again: int | None  # milliseconds until the page should ask for more, while something runs or plays
    download: Download | None


@dataclass
class _Job(Generic[S]):
    title: str
    steps: Steps[Any]
    then: Callable[[S, Any], S]
    progress: float = 0.0


class _Replay(NamedTuple):
    key: str
    values: Iterator[Any]
    milliseconds: int


def _allowance_for(request: Request) -> Allowance:
    if request.opening:
        return Allowance(_FOR_A_LINK)
    return Allowance(_FOR_A_TICK) if request.action == "tick" else Allowance(_FOR_A_CONTROL, takes_long_pieces=False)


class Lab(Generic[S]):
    """A lab names its state record, and overrides `settle`, `scene` and `act`."""

    state_type: type[S]
    fresh_start_keys: tuple[str, ...] = ("topic",)  # a change to one of these clears every notice

    def __init__(self, title: str, lead: str, topics: Sequence[Topic]) -> None:
        self.title, self.lead, self.topics = title, lead, topics
        self.narrow = False
        self._notices: dict[str, str] = {}
        self._job: _Job[S] | None = None
        self._desk = Desk()
        self._replay: _Replay | None = None
        self._download: Download | None = None

    # What a lab overrides.

    def apply(self, state: S, changes: Sequence[tuple[str, str | None]]) -> S:
        """Read what the controls sent. A lab with controls that are not plain keys takes those out first."""
        state, notices = changed(state, changes)
        self._notices |= notices
        return state

    def settle(self, state: S, before: S | None) -> S:
        """Make the choices fit each other and the data. `before` is None when the state comes from a link.

        Skip a check that raises `UnfinishedError`. The page will ask again.
        """
        return state

    def scene(self, state: S) -> Any:
        """What the topics' views are given."""
        return state

    def heading(self, scene: Any) -> str:
        """What stands beside the title."""
        return page.lead(self.lead)

    def banner(self, scene: Any) -> str:
        """What stands above every topic."""
        return ""

    def act(self, action: Action, state: S) -> S:
        """Answer a button made by `controls.action`, an upload, or a click in a drawing."""
        return state

    def trouble(self, error: RelulabError, state: S) -> str:
        """The page when there is nothing to show."""
        return page.stack(page.problem("This cannot be shown.", str(error)), controls.action("Start afresh", "afresh"))

    # What a lab calls.

    def notify(self, text: str, about: str = "") -> None:
        """A notice about a key stays until that key is set again, and any other until the next change."""
        self._notices[about or text] = text

    def withdraw(self, about: str) -> None:
        self._notices.pop(about, None)

    def refuse(self, state: S, name: str, why: str, before: S | None = None) -> S:
        """Put a key back to its earlier value, or to its default, and say why."""
        self.notify(why, name)
        return dataclasses.replace(state, **{name: getattr(before or self.state_type(), name)})

    def start(self, title: str, steps: Steps[T], then: Callable[[S, T], S] = lambda state, _: state) -> None:
        """Run long work with progress and a Stop button. `then` gets the state as it is by then, and the result."""
        if self._job:
            steps.close()
            self.notify(f"“{self._job.title}” is still running. Wait for it, or stop it first.")
        else:
            self._job = _Job(title, steps, then)

    def play(self, name: str, values: Iterable[Any], milliseconds: int = 120) -> None:
        """Move a key through these values, and rest on the last."""
        self._replay = _Replay(name, iter(values), milliseconds)

    def play_button(self) -> str:
        """Play calls `act` with the name "play"."""
        return controls.action("Pause", "pause") if self._replay else controls.action("Play", "play")

    def offer(self, name: str, content: bytes) -> None:
        """Hand the reader a file."""
        self._download = Download(name, content)

    @property
    def is_working(self) -> bool:
        return self._job is not None

    # The conversation with the page.

    def respond(self, request: Request, content: bytes = b"") -> Reply:
        self.narrow, self._download = request.narrow, None
        state, is_drawn = self.state_type(), not self._desk.waiting_for
        try:
            with self._desk.answering(_allowance_for(request), is_new_question=request.action != "tick"):
                state = self._read_address(request)
                state = self._advance(state, request, content, is_drawn)
                state, body = self._draw(state)
        except Exception as error:  # the page must answer, also when an edited cell is at fault
            if not isinstance(error, RelulabError):
                logging.getLogger("relulab").exception("The page could not be drawn.")
            self._replay = None
            shown = self.trouble(error, state) if isinstance(error, RelulabError) else frame.crash(error)
            body = page.named("page", frame.header(self.title, "", state) + shown)
        job = (self._job.title, self._job.progress) if self._job else None
        dock = frame.dock(self._notices.values(), job, self._desk.waiting_for)
        return Reply(link(state), frame.whole(state, body, dock), self._pause_before_asking_again(), self._download)

    def _pause_before_asking_again(self) -> int | None:
        if self._desk.waiting_for:
            return 0
        if self._job:
            return _PROGRESS_MILLISECONDS if isinstance(self._job.progress, Elsewhere) else 0
        return self._replay.milliseconds if self._replay else None

    def _read_address(self, request: Request) -> S:
        if request.opening:
            self._notices, self._replay = {}, None
        if request.action == "afresh":
            return self.state_type()
        state, notices = changed(self.state_type(), parse_qsl(request.address, keep_blank_values=True))
        self._notices |= notices
        return state

    def _advance(self, state: S, request: Request, content: bytes, is_drawn: bool) -> S:
        is_from_the_reader = bool(request.changes) or request.action not in ("", "tick")
        # What the reader did must meet choices that have been checked.
        with self._desk.however_long() if is_from_the_reader else nullcontext():
            state = before = self.settle(state, None)
        if is_from_the_reader:
            touched = {name for name, _ in request.changes}
            outdated = (
                set(self._notices) if touched & set(self.fresh_start_keys) or request.action == "dismiss" else touched
            )
            self._notices = {
                about: text
                for about, text in self._notices.items()
                if about in keys_of(state) and about not in outdated
            }
            if request.action == "pause" or touched - {"theme"}:
                self._replay = None
        with self._desk.however_long():
            state = self._carry_out(state, request, content, is_drawn)
        return state if state == before else self.settle(state, before)

    def _carry_out(self, state: S, request: Request, content: bytes, is_drawn: bool) -> S:
        state = self.apply(state, request.changes)
        if request.action == "tick" and is_drawn:  # what the reader is looking at comes first
            state = self._work(self._next_frame(state))
        elif request.action == "stop" and self._job:
            self._job.steps.close()
            self._job = None
        elif request.action not in ("", "tick", "stop", "pause", "dismiss", "afresh"):
            state = self.act(Action(request.action, request.value, content), state)
        return state

    def _next_frame(self, state: S) -> S:
        if self._replay:
            for value in self._replay.values:
                return dataclasses.replace(state, **{self._replay.key: value})
            self._replay = None
        return state

    def _work(self, state: S) -> S:
        job, self._job = self._job, None
        if job is None:
            return state
        deadline = time.monotonic() + _FOR_A_TICK
        try:
            job.progress = next(job.steps)
            while time.monotonic() < deadline and not isinstance(job.progress, Elsewhere):
                job.progress = next(job.steps)
        except StopIteration as finished:
            return job.then(state, finished.value)
        except RelulabError as error:
            self.notify(f"{job.title} failed. {error}")
            return state
        self._job = job
        return state

    def _draw(self, state: S) -> tuple[S, str]:
        with suppress(UnfinishedError):
            if not self._desk.waiting_for:  # or `settle` skipped a check, and the choices may not fit yet
                return self._draw_page(state)
        return state, frame.waiting("page", frame.header(self.title, "", state))

    def _draw_page(self, state: S) -> tuple[S, str]:
        scene = self.scene(state)
        topics = [topic for topic in self.topics if topic.applies(scene)]
        # The first screen has no key in the link, though its name opens it too.
        topic = next((topic for topic in topics[1:] if topic.key == state.topic), topics[0])
        if topic is topics[0] and state.topic:
            if state.topic != topic.key:
                self.notify(f"There is no topic “{shortened(state.topic, 30)}” here, so this is the first screen.")
            state = dataclasses.replace(state, topic="")
            scene = self.scene(state)
        parts = [
            frame.header(self.title, self.heading(scene), state),
            frame.navigation(topics, topic),
            frame.when_ready("banner", lambda: self.banner(scene)),
            frame.topic_section(topic, scene),
        ]
        return state, page.named("page", "".join(parts))
