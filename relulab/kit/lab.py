"""A lab in one browser tab: it turns an address and what the reader just did into the next address and page.

The address holds every choice. A `Lab` itself remembers only what a link must not carry: work in progress,
a replay that is playing, and notices.
"""

import copy
import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar
from urllib.parse import parse_qsl

from relulab.errors import RelulabError, SettingsError
from relulab.kit import controls, edits, frame, page, store
from relulab.kit.edits import Cell
from relulab.kit.frame import Topic
from relulab.kit.messages import Action, Download, Reply, Request
from relulab.kit.numbers import joined, shortened
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import State, changed, link
from relulab.kit.tasks import Desk, Work, however_long, if_ready

S = TypeVar("S", bound=State)
Undoes = Sequence[tuple[Sequence[str], Sequence[str]]]  # a change to one of these keys resets those

# Seconds of work before the page gets a reply. In a browser, work and replies alike take about three times as long.
_PACE = 3 if IN_BROWSER else 1
_FOR_A_CONTROL = 0.012 * _PACE
_FOR_A_TICK = 0.03 * _PACE  # between two looks at the controls
_POLL_MILLISECONDS = 80  # between two looks at work in a thread
_REPLAY_MILLISECONDS, _LONGEST_FRAME_MILLISECONDS, _MOST_FRAMES = 4000, 400, 50
_ABOUT_WAITING = ("", "tick", "stop", "stop-waiting", "go-on")  # these actions are no step of the reader's


class _Job(NamedTuple):
    """Work that a button started."""

    work: Work[Any]
    action: str
    asked_in: Any  # the state


class _Notice(NamedTuple):
    text: str
    lasts_while: Callable[[Any], bool] | None = None


class _Replay(NamedTuple):
    key: str
    values: Iterator[Any]
    milliseconds: int


class Course(NamedTuple):
    """What the course adds to the next page."""

    strip: str = ""  # beside the lab
    invitation: str = ""  # beside its tabs
    adapt: Callable[[Any], Any] = lambda scene: scene  # so that the topics run on a student's function


def quoted_for_python(text: str) -> str:
    return repr(text) if '"' in text or "\\" in text or not text.isprintable() else f'"{text}"'


class Lab(Generic[S]):
    """A lab names its state record, and overrides `settle`, `scene`, `value` and `act`."""

    name: str  # as in `labs.py`
    state_type: type[S]
    topic_keys: tuple[str, ...]  # those of its notebook, for checking a link where there is no notebook
    follows_edits: tuple[str, ...]  # the topics that use the notebook's cell
    shown_in_python: str  # the fields of its value that "Copy as Python" prints
    cell: Cell[Any]  # the function that its notebook shows
    undoes: Undoes = ()
    seconds_for_a_link = 1.0  # nothing is on screen yet, so most pages may as well come whole

    def __init__(self, title: str = "", lead: str = "", topics: Sequence[Topic] = (), written: Any = None) -> None:
        self.title, self.lead, self.topics = title, lead, topics
        self.cell = dataclasses.replace(self.cell, written=written or self.cell.original)
        self._forget()

    def for_another_page(self) -> Self:
        other = copy.copy(self)
        other._forget()
        return other

    def _forget(self) -> None:
        self.narrow, self.course = False, Course()
        self._notices: dict[str, _Notice] = {}
        self._python = ""
        self._job = store.Entry()  # the store has it under the tab's name, where a reload finds it
        self._desk = Desk()
        self._replay: _Replay | None = None
        self._download: Download | None = None

    # What a lab overrides.

    def apply(self, state: S, changes: Sequence[tuple[str, str | None]]) -> S:
        """Read what the controls sent. A lab with controls that are not plain keys takes those out first."""
        after, notices = changed(state, changes)
        moved = {name for name, value in vars(after).items() if value != getattr(state, name)} if self.undoes else set()
        undone = [(name, None) for causes, names in self.undoes if moved.intersection(causes) for name in names]
        # What is undone comes first, so that a button can set several keys at once.
        state = changed(state, [*undone, *changes])[0] if undone else after
        self._notices |= {about: _Notice(text) for about, text in notices.items()}
        return state

    def settle(self, state: S, before: S | None) -> S:
        """Make the choices fit each other and the data. `before` is None when the state comes from a link.

        Put a check that needs long work in `if_ready`. The page will ask again.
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

    def first_address(self) -> str:
        """What an empty link stands for, in a lab that was opened on something of the user's."""
        return ""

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

    def frames(self, state: S) -> tuple[str, Sequence[int]]:
        """The key that `controls.replay` moves, and its steps."""
        raise NotImplementedError

    def finished(self, action: str, result: Any, asked_in: S, state: S) -> S:
        """The work that this action started is done. The reader may have gone on from `asked_in` to `state`."""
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

    def start(self, work: Work[Any], action: Action, state: S) -> None:
        """Go on with this work, whatever topic the reader turns to, and then call `finished`."""
        if job := self._job.value:
            busy = f"“{job.work.title}” is still running. Wait for it, or stop it first."
            self.notify(busy, lasts_while=lambda _: self.is_working)
        else:
            work.buttons += 1
            store.fill(self._job, _Job(work, action.name, state))

    def offer(self, name: str, content: bytes) -> None:
        """Hand the reader a file."""
        self._download = Download(name, content)

    @property
    def is_working(self) -> bool:
        return self._job.value is not None

    @property
    def is_playing(self) -> bool:
        return self._replay is not None

    # For a reader's own code.

    def value_at(self, address: str, is_strict: bool = False) -> Any:
        return self.value(self.state_at(address, is_strict))

    def state_at(self, address: str, is_strict: bool = False) -> S:
        """Where a page would show a notice and go on, a strict call raises."""
        lab = self.for_another_page()
        state = lab.settle(lab._read_address(Request(address)), None)
        if state.topic not in ("", *self.topic_keys):
            lab.notify(f"There is no topic “{shortened(state.topic, 30)}”. Choose {joined(self.topic_keys, 'or')}.")
        if is_strict and lab._notices:
            causes = " ".join(notice.text for notice in lab._notices.values())
            raise SettingsError(f"The {self.name} lab cannot open this link as it is. Its page would say: {causes}")
        return state

    def _as_python(self, state: S) -> str:
        edited = f"  # with the saved network, and not your edit of {self.cell.name}"
        call = self.from_link_call(state) + (edited if self.scene(state).edit.is_in_use else "")
        fields = ", ".join(f"shown.{name}" for name in self.shown_in_python.split())
        return f"import relulab\n\nshown = relulab.{call}\nprint({fields})"

    # The conversation with the page.

    def respond(self, request: Request, content: bytes = b"") -> Reply:
        self.narrow, self._download = request.narrow, None
        state, edition = self.state_type(), None
        was_waiting = self._desk.waiting_for and not self._desk.is_stopped
        is_tick = request.action == "tick"
        seconds = self.seconds_for_a_link if request.opening else _FOR_A_TICK if is_tick else _FOR_A_CONTROL
        is_new = request.opening or bool(request.changes) or request.action not in ("", "tick", "stop")
        try:
            with self._desk.answering(seconds, not (is_tick or request.opening), request.opening, is_new):
                self._desk.is_stopped |= request.action == "stop-waiting"
                state = self._read_address(request)
                state = self._advance(state, request, content, goes_on=is_tick and not was_waiting)
                state, body = self._draw(state)
                edition = if_ready(lambda: self.edition(state))
        except Exception as error:  # the page must answer, also when an edited cell is at fault
            if not isinstance(error, RelulabError):
                logging.getLogger("relulab").exception("The page could not be drawn.")
            self._replay = None
            shown = self.trouble(error, state) if isinstance(error, RelulabError) else frame.crash(error)
            body = page.named("page", frame.header(self.title, "", state) + shown)
        return self._reply(state, body, edition)

    def _reply(self, state: S, body: str, edition: str | None) -> Reply:
        self._keep_notices(lambda _, notice: not notice.lasts_while or notice.lasts_while(state))
        job, awaited = self._job.value and self._job.value.work, self._desk.waiting_for
        dock = frame.dock(
            (notice.text for notice in self._notices.values()),
            self._python,
            frame.progress(job, "stop") if job else "",
            frame.progress(awaited, "stop-waiting", self._desk.is_stopped) if awaited else "",
        )
        again = self._replay.milliseconds if self._replay else None
        if work := (None if self._desk.is_stopped else awaited) or job:
            again = _POLL_MILLISECONDS if work.is_elsewhere else 0
        html, is_complete = frame.whole(state, self.course.strip, body, dock), edition is not None and not awaited
        return Reply(link(state), html, again, self._download, edition or "", is_complete, job.title if job else "")

    def _keep_notices(self, stays: Callable[[str, _Notice], object]) -> None:
        self._notices = {about: notice for about, notice in self._notices.items() if stays(about, notice)}

    def _read_address(self, request: Request) -> S:
        if request.opening:
            self._notices, self._replay, self._python = {}, None, ""
            self._job = store.entry("job", [self.name, request.tab or self._job], store.Entry)
            if request.was_doing and not self.is_working:
                self.notify(f"“{request.was_doing}” was cut short, because Python was started again. Start it anew.")
        if request.action == "afresh":
            return self.state_type()
        pairs = parse_qsl(request.address, keep_blank_values=True)
        if request.opening and not self.course.strip and dict(pairs).keys() <= {"theme"}:
            pairs += parse_qsl(self.first_address())
        if request.opening and "theme" in request.kept:  # the reader's last choice, unless the link has its own
            pairs.insert(0, ("theme", request.kept["theme"]))
        return Lab.apply(self, self.state_type(), pairs)

    def _advance(self, state: S, request: Request, content: bytes, goes_on: bool) -> S:
        is_from_the_reader = bool(request.changes) or request.action not in _ABOUT_WAITING
        if is_from_the_reader:
            touched, self._python = {name for name, _ in request.changes}, ""
            self._keep_notices(
                lambda about, notice: (
                    (notice.lasts_while or request.keeps_notices)
                    and not (about in touched or request.action == "dismiss")
                )
            )
        if request.action in ("pause", "stop-waiting") or any(name != "theme" for name, _ in request.changes):
            self._replay = None
        # What the reader did must meet choices that have been checked.
        with however_long() if is_from_the_reader else nullcontext():
            state = before = self.settle(state, None)
        with however_long():
            state = self._carry_out(self.apply(state, request.changes), request, content)
            if goes_on:  # what the reader is looking at comes first
                state = self._work(self._next_frame(state))
        return state if state == before else self.settle(state, before)

    def _carry_out(self, state: S, request: Request, content: bytes) -> S:
        if request.action == "stop" and self.is_working:
            self._end_job()
        if request.action in (*_ABOUT_WAITING, "pause", "dismiss", "afresh"):
            return state
        if request.edition and request.edition != self.edition(state):
            self.notify("That button belonged to a run that is no longer open, so it did nothing. Press it again.")
        elif request.action == "python":
            self._python = self._as_python(state)
        elif request.action == "play":
            return self._play(state)
        else:
            return self.act(Action(request.action, request.value, content), state)
        return state

    def _play(self, state: S) -> S:
        name, steps = self.frames(state)
        first, *rest = [step for step in steps if step >= (getattr(state, name) or 0)]  # from the last, it begins again
        rest = rest[::-1][:: math.ceil(len(steps) / _MOST_FRAMES)][::-1]
        self._replay = _Replay(
            name, iter(rest), min(_LONGEST_FRAME_MILLISECONDS, _REPLAY_MILLISECONDS // min(len(steps), _MOST_FRAMES))
        )
        return Lab.apply(self, state, [(name, str(first))])

    def _next_frame(self, state: S) -> S:
        if self._replay:
            for value in self._replay.values:
                return dataclasses.replace(state, **{self._replay.key: value})
            self._replay = None
        return state

    def _work(self, state: S) -> S:
        if (job := self._job.value) is None:
            return state
        job.work.advance(time.monotonic() + _FOR_A_TICK)
        if not job.work.is_over:
            return state
        self._end_job()
        try:
            return self.finished(job.action, job.work.result(), job.asked_in, state)
        except RelulabError as error:
            self.notify(f"{job.work.title} failed. {error}")
            return state

    def _end_job(self) -> None:
        self._job.value.work.buttons -= 1
        self._job.value = None

    def _draw(self, state: S) -> tuple[S, str]:
        # If `settle` had to skip a check, the choices may not fit yet.
        drawn = None if self._desk.waiting_for else if_ready(lambda: self._draw_page(state))
        return drawn or (state, frame.waiting("page", frame.header(self.title, "", state)))

    def _draw_page(self, state: S) -> tuple[S, str]:
        scene = self.scene(state)
        topics = [topic for topic in self.topics if topic.applies(scene)]
        # The first screen has no key in the link, unless an empty link stands for another screen.
        topic = next((topic for topic in topics[1:] if topic.key == state.topic), topics[0])
        if state.topic not in ("", topic.key):
            self.notify(f"There is no topic “{shortened(state.topic, 30)}” here, so this is the first screen.")
        if topic is topics[0] and state.topic != (key := topic.key if self.first_address() else ""):
            state = dataclasses.replace(state, topic=key)
            scene = self.scene(state)
        scene = self.course.adapt(scene)
        parts = [
            frame.header(self.title, self.heading(scene), state),
            frame.navigation(topics, topic, self.course.invitation),
            frame.when_ready("edit", lambda: edits.note(self.cell.name, scene.edit, topic.key in self.follows_edits)),
            frame.when_ready("banner", lambda: self.banner(scene)),
            frame.topic_section(topic, scene),
        ]
        return state, page.named("page", "".join(parts))
