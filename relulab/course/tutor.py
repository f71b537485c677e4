"""One student's way through the course: which step or homework sheet is open, and setting the lab up for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

import msgspec

from relulab.course import judging, progress, shelf, strip
from relulab.course.lessons import Lesson
from relulab.course.sheets import Ticket
from relulab.course.sitting import Sitting
from relulab.course.trying import Function
from relulab.errors import LessonError, RelulabError
from relulab.kit import numbers, page
from relulab.kit.lab import Course, Lab
from relulab.kit.messages import Reply, Request
from relulab.kit.state import COURSE_KEYS, State, Text, changed, key, link, whole

if TYPE_CHECKING:
    from relulab.course.filling import OpenSheet

# The strip is drawn after the lab, so that it knows what is on the screen. No reader's text can hold this mark.
_STRIP_GOES_HERE = "<!--strip-->"


@dataclass(frozen=True)
class Place(State):
    lesson: str = key("", Text(60), "Lesson")
    # None is the first that is not done. The number after the last step's is the lesson's ending.
    lesson_step: int | None = key(None, whole(1, 1000), "The lesson's step")
    sheet: Ticket | None = key(None, Ticket, "The homework's link")


def _set_up(request: Request, address: str) -> Request:
    """The request that opens the lab at this address, in the reader's own theme."""
    theme = dict(parse_qsl(request.address)).get("theme") or request.kept.get("theme", "system")
    return msgspec.structs.replace(request, address=f"{address}&theme={theme}", opening=True, edition="", action="")


class Tutor:
    def __init__(
        self, lab: Lab[Any], kept: dict[str, str], passed: Mapping[str, Function], own: Sequence[Lesson] = ()
    ) -> None:
        self._lab, self._kept, self._passed, self._own = lab, kept, passed, own
        self._place = Place()
        self._chosen: list[Lesson] = []
        self._lessons: list[Lesson] = []
        self._sitting: Sitting | None = None
        self._sheet: OpenSheet | None = None
        self._words_fit = True

    def respond(self, keys: Sequence[tuple[str, str]], request: Request, content: bytes) -> Reply:
        own = [change for change in request.changes if change[0] in COURSE_KEYS]
        action = request.action.removeprefix("lesson-") if request.action.startswith("lesson-") else ""
        others = [change for change in request.changes if change not in own]
        request = msgspec.structs.replace(request, changes=others, action="" if action else request.action)
        place, notices = changed(Place(), [*keys, *own])
        if not place.lesson:
            self._place = Place()
            return self._lab.respond(request, content)
        try:
            if notices:
                raise LessonError(next(iter(notices.values())).partition(" It stays")[0])
            lesson, place = self._found(place, is_new=request.opening or not self._lessons)
            has_no_keys = request.opening and not any(name != "theme" for name, _ in parse_qsl(request.address))
            sets_up = has_no_keys or action == "set-up" or (bool(own) and place != self._place)
            if place != self._place or (request.opening and self._chosen):
                self._place, self._sitting, self._sheet = place, None, None
            if place.sheet:
                reply = self._homework(lesson, place.sheet).respond(request, content, sets_up)
            elif (number := place.lesson_step or 1) > len(lesson.steps):
                reply = self._ending(lesson, request, content)
            else:
                reply = self._step(lesson, number, request, content, action, sets_up)
        except RelulabError as error:
            self._lab.course = Course(strip.framed("Lesson", page.note(page.literal(str(error)), warning=True)))
            reply = self._lab.respond(request, content)
        return reply._replace(address="&".join(filter(None, [reply.address, link(place)])))

    def _found(self, place: Place, is_new: bool) -> tuple[Lesson, Place]:
        if is_new:  # so that a lecturer sees their changes on a reload
            self._chosen = shelf.chosen()
            self._lessons = shelf.course([*self._own, *self._chosen])
        here = [each for each in [*self._chosen, *self._lessons] if each.lab.name == self._lab.name]
        if place.lesson == "start":
            named = [each for each in here if each in self._chosen or self._first_open(each) <= len(each.steps)] + here
        else:
            named = [each for each in here if each.name == place.lesson.lower()]
        if not named:
            known = numbers.joined(list({each.name: None for each in here}) or ["none"])
            raise LessonError(f"This lab has no lesson “{place.lesson}”. It has {known}.")
        lesson = named[0]
        number = min(place.lesson_step or self._first_open(lesson), len(lesson.steps) + 1)
        return lesson, replace(place, lesson=lesson.name, lesson_step=None if place.sheet else number)

    def _first_open(self, lesson: Lesson) -> int:
        return min(strip.still_open(lesson, progress.records(lesson, self._kept)), default=len(lesson.steps) + 1)

    def _homework(self, lesson: Lesson, ticket: Ticket) -> "OpenSheet":
        from relulab.course.filling import OpenSheet  # a lesson need not wait for this

        self._sheet = self._sheet or OpenSheet(self._lab, lesson, ticket)
        return self._sheet

    def _view(self, lesson: Lesson, number: int, address: str) -> strip.View:
        return strip.View(self._lessons, lesson, number, progress.records(lesson, self._kept), address, self._words_fit)

    def _ending(self, lesson: Lesson, request: Request, content: bytes) -> Reply:
        self._lab.course = Course(_STRIP_GOES_HERE)
        reply = self._lab.respond(request, content)
        drawn = strip.ending(self._view(lesson, len(lesson.steps) + 1, reply.address))
        return reply._replace(html=reply.html.replace(_STRIP_GOES_HERE, drawn, 1))

    def _step(self, lesson: Lesson, number: int, request: Request, content: bytes, action: str, sets_up: bool) -> Reply:
        step, earlier = lesson.steps[number - 1], progress.records(lesson, self._kept).get(number)
        # The browser may have lost or gained this step since, as when a student clears their work or loads it.
        if self._sitting is None or (request.opening and bool(earlier) != bool(self._sitting.record)):
            self._words_fit = judging.words_fit(self._lab, lesson)
            function = self._passed.get(step.says("exercise"))
            self._sitting = Sitting(lesson, judging.Judge(self._lab, step), earlier, function)
        sitting = self._sitting
        if sets_up:
            request = _set_up(request, sitting.link(request.address, is_afresh=action == "set-up"))
        sitting.act(action, request.value)
        if (outcome := sitting.work(request.address)) is not None:
            request = _set_up(request, outcome)
        keep = {}
        if sitting.record and sitting.record != earlier and not (earlier and sitting.record.is_shown):
            keep = {progress.key(lesson, step): sitting.record.written()}
            self._kept |= keep
        self._lab.course = Course(_STRIP_GOES_HERE, adapt=sitting.adapt)
        reply = self._lab.respond(request, content)
        drawn = strip.step(self._view(lesson, number, reply.address), sitting)
        reply = reply._replace(html=reply.html.replace(_STRIP_GOES_HERE, drawn, 1), keep=keep)
        return reply._replace(again=reply.again or 0, is_complete=False) if sitting.waiting_for else reply
