"""A lab in one browser tab: it turns an address and what the reader just did into the next address and page.

The address holds every choice. A `Lab` itself remembers only what a link must not carry: work in progress,
a replay that is playing, and notices.
"""

import copy
import dataclasses
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar
from urllib.parse import parse_qsl

import msgspec

from relulab.errors import RelulabError, SettingsError
from relulab.kit import controls, edits, frame, page
from relulab.kit.edits import Cell
from relulab.kit.frame import Topic
from relulab.kit.gradual import Allowance, Desk, UnfinishedError
from relulab.kit.jobs import Elsewhere, Steps
from relulab.kit.numbers import joined, shortened
from relulab.kit.state import State, changed, link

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
    tab: str = ""  # the same after a reload
    edition: str = ""  # of the page on which the reader acted
    keeps_notices: bool = False  # the reader has had no time to see them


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
    edition: str
    is_complete: bool  # no part of it is still being worked out


@dataclass
class _Job(Generic[S]):
    title: str
    steps: Steps[Any]
    then: Callable[[S, Any], S]
    progress: float = 0.0


class _Notice(NamedTuple):
    text: str
    lasts_while: Callable[[Any], bool] | None = None


class _Replay(NamedTuple):
    key: str
    values: Iterator[Any]
    milliseconds: int


def _allowance_for(request: Request) -> Allowance:
    if request.opening:
        return Allowance(_FOR_A_LINK)
    return Allowance(_FOR_A_TICK) if request.action == "tick" else Allowance(_FOR_A_CONTROL, takes_long_pieces=False)


def quoted_for_python(text: str) -> str:
    return repr(text) if '"' in text or "\\" in text or not text.isprintable() else f'"{text}"'


class Lab(Generic[S]):
    """A lab names its state record, and overrides `settle`, `scene`, `value` and `act`."""

    name: str  # as in `labs.py`
    state_type: type[S]
    topic_keys: tuple[str, ...]  # those of its notebook, for checking a link where there is no notebook
    follows_edits: tuple[str, ...]  # the topics that use the notebook's cell
    shown_in_python: str  # the fields of its value that "Copy as Python" prints

    def __init__(self, title: str, lead: str, topics: Sequence[Topic], cell: Cell[Any]) -> None:
        self.title, self.lead, self.topics, self.cell = title, lead, topics, cell
        self._forget()

    def for_another_page(self) -> Self:
        other = copy.copy(self)
        other._forget()
        return other

    def _forget(self) -> None:
        self.narrow = False
        self._notices: dict[str, _Notice] = {}
        self._python = ""
        self._job: _Job[S] | None = None
        self._desk = Desk()
        self._replay: _Replay | None = None
        self._download: Download | None = None

    # What a lab overrides.

    def apply(self, state: S, changes: Sequence[tuple[str, str | None]]) -> S:
        """Read what the controls sent. A lab with controls that are not plain keys takes those out first."""
        state, notices = changed(state, changes)
        self._notices |= {about: _Notice(text) for about, text in notices.items()}
        return state

    def settle(self, state: S, before: S | None) -> S:
        """Make the choices fit each other and the data. `before` is None when the state comes from a link.

        Skip a check that raises `UnfinishedError`. The page will ask again.
        """
        return state

    def scene(self, state: S) -> Any:
        """What the topics' views are given. Its `edit` says what became of the notebook's cell."""
        raise NotImplementedError

    def value(self, state: S) -> Any:
        """What is on the bench, for a reader's own code."""
        raise NotImplementedError

    def opened_on(self, run: Any, workspace: Path) -> Self:
        """For a lab that shows saved runs: a run or its folder, and the folder that holds `runs/`."""
        return self

    def edition(self, state: S) -> str:
        """Tells apart what one address can come to mean, such as a run whose files were replaced."""
        return ""

    def from_link_call(self, state: S) -> str:
        return f"from_link({quoted_for_python(self.link(state))})"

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

    def link(self, state: S) -> str:
        return f"{self.name}/?{link(state)}"

    def notify(self, text: str, about: str = "", lasts_while: Callable[[S], bool] | None = None) -> None:
        """A notice goes at the reader's next step, or else as soon as `lasts_while` is false."""
        self._notices[about or text] = _Notice(text, lasts_while)

    def refuse(self, state: S, name: str, why: str, before: S | None = None) -> S:
        """Put a key back to its earlier value, or to its default, and say why."""
        self.notify(why, name)
        return dataclasses.replace(state, **{name: getattr(before or self.state_type(), name)})

    def start(self, title: str, steps: Steps[T], then: Callable[[S, T], S] = lambda state, _: state) -> None:
        """Run long work with progress and a Stop button. `then` gets the state as it is by then, and the result."""
        if self._job:
            steps.close()
            busy = f"“{self._job.title}” is still running. Wait for it, or stop it first."
            self.notify(busy, lasts_while=lambda _: self.is_working)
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

    # For a reader's own code.

    def value_at(self, address: str, is_strict: bool = False) -> Any:
        """Where a page would show a notice and go on, a strict call raises."""
        lab = self.for_another_page()
        state = lab.settle(lab._read_address(Request(address)), None)
        if state.topic not in ("", *self.topic_keys):
            lab.notify(f"There is no topic “{shortened(state.topic, 30)}”. Choose {joined(self.topic_keys, 'or')}.")
        if is_strict and lab._notices:
            causes = " ".join(notice.text for notice in lab._notices.values())
            raise SettingsError(f"The {self.name} lab cannot open this link as it is. Its page would say: {causes}")
        return lab.value(state)

    def _as_python(self, state: S) -> str:
        edited = f"  # with the saved network, and not your edit of {self.cell.name}"
        call = self.from_link_call(state) + edited * self.scene(state).edit.is_in_use
        fields = ", ".join(f"shown.{name}" for name in self.shown_in_python.split())
        return f"import relulab\n\nshown = relulab.{call}\nprint({fields})"

    # The conversation with the page.

    def respond(self, request: Request, content: bytes = b"") -> Reply:
        self.narrow, self._download = request.narrow, None
        state, is_drawn, edition = self.state_type(), not self._desk.waiting_for, None
        try:
            with self._desk.answering(_allowance_for(request), is_new_question=request.action != "tick"):
                state = self._read_address(request)
                state = self._advance(state, request, content, is_drawn)
                state, body = self._draw(state)
                with suppress(UnfinishedError):
                    edition = self.edition(state)
        except Exception as error:  # the page must answer, also when an edited cell is at fault
            if not isinstance(error, RelulabError):
                logging.getLogger("relulab").exception("The page could not be drawn.")
            self._replay = None
            shown = self.trouble(error, state) if isinstance(error, RelulabError) else frame.crash(error)
            body = page.named("page", frame.header(self.title, "", state) + shown)
        job = (self._job.title, self._job.progress) if self._job else None
        self._notices = {
            about: notice
            for about, notice in self._notices.items()
            if not notice.lasts_while or notice.lasts_while(state)
        }
        dock = frame.dock((notice.text for notice in self._notices.values()), job, self._desk.waiting_for, self._python)
        is_complete = edition is not None and not self._desk.waiting_for
        again = self._pause_before_asking_again()
        return Reply(link(state), frame.whole(state, body, dock), again, self._download, edition or "", is_complete)

    def _pause_before_asking_again(self) -> int | None:
        if self._desk.waiting_for:
            return 0
        if self._job:
            return _PROGRESS_MILLISECONDS if isinstance(self._job.progress, Elsewhere) else 0
        return self._replay.milliseconds if self._replay else None

    def _read_address(self, request: Request) -> S:
        if request.opening:
            self._notices, self._replay, self._python = {}, None, ""
        if request.action == "afresh":
            return self.state_type()
        return Lab.apply(self, self.state_type(), parse_qsl(request.address, keep_blank_values=True))

    def _advance(self, state: S, request: Request, content: bytes, is_drawn: bool) -> S:
        is_from_the_reader = bool(request.changes) or request.action not in ("", "tick")
        if is_from_the_reader:
            touched = {name for name, _ in request.changes}
            self._python = ""
            self._notices = {
                about: notice
                for about, notice in self._notices.items()
                if (notice.lasts_while or request.keeps_notices)
                and about not in touched
                and request.action != "dismiss"
            }
            if request.action == "pause" or touched - {"theme"}:
                self._replay = None
        # What the reader did must meet choices that have been checked.
        with self._desk.however_long() if is_from_the_reader else nullcontext():
            state = before = self.settle(state, None)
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
        elif request.action in ("", "tick", "stop", "pause", "dismiss", "afresh"):
            pass
        elif request.edition not in ("", self.edition(state)):
            self.notify("That button belonged to a run that is no longer open, so it did nothing. Press it again.")
        elif request.action == "python":
            self._python = self._as_python(state)
        else:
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
            frame.when_ready("edit", lambda: edits.note(self.cell.name, scene.edit, topic.key in self.follows_edits)),
            frame.when_ready("banner", lambda: self.banner(scene)),
            frame.topic_section(topic, scene),
        ]
        return state, page.named("page", "".join(parts))
