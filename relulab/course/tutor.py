"""One student's way through a lesson or a homework sheet: setting the lab up, and checking what they answer."""

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

import msgspec
import numpy as np

from relulab.course import answers, shelf, strip
from relulab.course.exercises import exercises_of
from relulab.course.formulas import Setting
from relulab.course.lessons import Lesson, Part
from relulab.course.sheets import Handed, Sheet, Ticket
from relulab.course.strip import ANSWER, Attempt
from relulab.course.trying import YOUR_CODE, Exercise, Function, Outcome, explained
from relulab.errors import LessonError, RelulabError
from relulab.kit import numbers, page
from relulab.kit.lab import Course, Lab
from relulab.kit.messages import Download, Reply, Request
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import COURSE_KEYS, State, Text, changed, key, link, whole

_MOST_PRINTED, _LONGEST_ANSWER = 2000, 5000  # characters
_OTHER_RUN = "This lesson was written for another run. The numbers are this run's, but the words may not fit."


@dataclass(frozen=True)
class Place(State):
    lesson: str = key("", Text(60), "Lesson")
    lesson_step: int | None = key(None, whole(1, 1000), "The lesson's step")  # None is the first that is not done
    sheet: Ticket | None = key(None, Ticket, "The homework's link")


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text[: max(0, _MOST_PRINTED - self.tell())])  # an endless loop must not fill the memory


def run_in_the_browser(exercise: Exercise, code: str) -> tuple[Outcome, Function | None]:
    """A student's code runs only in their own browser, and never on a server."""
    if not IN_BROWSER:
        return Outcome(False, "This page runs no code. Use `relulab exercises`."), None
    names: dict[str, Any] = {"np": np}
    with redirect_stdout(printed := _Printed()):
        try:
            exec(compile(code, YOUR_CODE, "exec"), names)
        except (Exception, SystemExit) as error:
            return Outcome(False, explained(error)), None
        if not callable(function := names.get(exercise.name)):
            return Outcome(
                False, f"There is no function called {exercise.name}. Keep the line that begins with def."
            ), None
        outcome = exercise.check(function)
    return outcome._replace(
        said=outcome.said + f"\n\nIt printed:\n{printed.getvalue()}" * bool(printed.getvalue())
    ), function


class Tutor:
    def __init__(self, lab: Lab[Any], kept: dict[str, str], passed: dict[str, Function]) -> None:
        self._lab, self._kept, self._passed = lab, kept, passed
        self._place, self._attempt = Place(), Attempt()
        self._lessons: list[Lesson] = []
        self._sheet: Sheet | None = None
        self._adapt: dict[Function, Any] = {}

    def respond(self, keys: Sequence[tuple[str, str]], request: Request, content: bytes) -> Reply:
        own = [change for change in request.changes if change[0] in COURSE_KEYS]
        typed = {name: text for name, text in request.changes if name.startswith(ANSWER)}
        action = request.action.removeprefix("lesson-") if request.action.startswith("lesson-") else ""
        others = [change for change in request.changes if change not in own and change[0] not in typed]
        self._to_lab = msgspec.structs.replace(request, changes=others, action="" if action else request.action)
        self._download: Download | None = None
        known = dict(self._kept)
        place, notices = changed(Place(), [*keys, *own])
        has_no_keys = request.opening and not any(name != "theme" for name, _ in parse_qsl(request.address))
        try:
            if place.lesson:
                if notices:
                    raise LessonError(next(iter(notices.values())).partition(" It stays")[0])
                lesson, place = self._found(place, is_new=request.opening or not self._lessons)
                sets_up = has_no_keys or action == "set-up" or (bool(own) and place != self._place)
                if place != self._place:
                    self._place, self._attempt, self._sheet = place, Attempt(), None
                if place.sheet:
                    self._lab.course = Course(
                        self._homework(lesson, place.sheet, action, request.value, typed, sets_up)
                    )
                else:
                    self._lab.course = self._step(lesson, place.lesson_step or 1, action, request.value, sets_up)
            else:
                place = self._place = Place()
        except RelulabError as error:
            self._lab.course = Course(strip.framed("Lesson", page.note(page.literal(str(error)), warning=True)))
        reply = self._lab.respond(self._to_lab, content)
        address = "&".join(filter(None, [reply.address, link(place)]))
        keep = {name: text for name, text in self._kept.items() if known.get(name) != text}
        return reply._replace(address=address, download=self._download or reply.download, keep=keep)

    def _done(self, lesson: Lesson) -> list[int]:
        return [at for at in range(1, len(lesson.steps) + 1) if f"done {lesson.name} {at}" in self._kept]

    def _found(self, place: Place, is_new: bool) -> tuple[Lesson, Place]:
        if is_new:  # so that a lecturer sees their changes on a reload
            self._chosen = shelf.chosen()
            self._lessons = shelf.course(self._chosen)
        here = [each for each in [*self._chosen, *self._lessons] if each.lab.name == self._lab.name]
        unfinished = [each for each in here if each in self._chosen or len(self._done(each)) < len(each.steps)]
        named = (
            unfinished + here
            if place.lesson == "start"
            else [each for each in here if each.name == place.lesson.lower()]
        )
        if not named:
            known = numbers.joined(list({each.name: None for each in here}))
            raise LessonError(f"This lab has no lesson “{place.lesson}”. It has {known}.")
        lesson, last = named[0], len(named[0].steps)
        following = next((at for at in range(1, last) if at not in self._done(lesson)), last)
        return lesson, replace(
            place, lesson=lesson.name, lesson_step=None if place.sheet else min(place.lesson_step or following, last)
        )

    def _set_up(self, setting: Setting) -> None:
        theme = "".join(f"&theme={text}" for name, text in parse_qsl(self._to_lab.address) if name == "theme")
        self._to_lab = msgspec.structs.replace(self._to_lab, address=setting.link + theme, opening=True, edition="")

    def _step(self, lesson: Lesson, number: int, action: str, value: str, sets_up: bool) -> Course:
        step, attempt = lesson.steps[number - 1], self._attempt
        exercise = exercises_of(lesson.lab.name).get(step.says("exercise")) if "exercise" in step.fields else None
        if sets_up:
            self._set_up(answers.setting_of(self._lab, step))
        attempt.has_hint |= action == "hint"
        try:
            if action in ("check", "run", "show") and self._is_over(step, exercise, action, value):
                self._finish(lesson, step, exercise, is_shown=action == "show")
        except RelulabError as error:
            attempt.said = page.note(f"This cannot be checked yet. {page.literal(str(error))}", warning=True)
        if attempt.reason is not None or "ask" not in step.fields or (exercise and not IN_BROWSER):
            self._kept[f"done {lesson.name} {number}"] = "yes"
        drawn = strip.step(self._lessons, lesson, number, self._done(lesson), attempt, exercise)
        if exercise and (function := self._passed.get(exercise.name)):
            if function not in self._adapt:  # or the store could never find what the function gave before
                self._adapt = {function: exercise.adapting(function)}
            return Course(drawn, adapt=self._adapt[function])
        return Course(drawn)

    def _is_over(self, step: Part, exercise: Exercise | None, action: str, value: str) -> bool:
        if action == "show":
            return True
        if exercise:
            outcome, function = run_in_the_browser(exercise, value)
            self._passed = {exercise.name: function} if function and outcome.passed else {}
            runs = f"<b>The lab now runs on your function.</b> {exercise.where}" * outcome.passed
            self._attempt.said = page.note(f"{page.literal(outcome.said)} {runs}", warning=not outcome.passed)
            return outcome.passed
        if "goal" in step.fields:
            is_right, wrong = bool(Setting(self._lab, self._to_lab.address).value(step.fields["goal"])), "Not yet."
        elif "answer" in step.fields:
            right, wrong = (
                answers.right_answer(answers.setting_of(self._lab, step), step),
                f"It is not {page.quoted(value)}.",
            )
            try:
                is_right = answers.is_right(value, right, step.within)
            except ValueError as wanted:
                is_right, wrong = False, f"The answer must be {wanted}."
        else:
            return False
        self._attempt.said = (
            '<b class="rl-good">✓ Right.</b>' if is_right else page.note(f"{wrong} Try again.", warning=True)
        )
        return is_right

    def _finish(self, lesson: Lesson, step: Part, exercise: Exercise | None, is_shown: bool) -> None:
        (answer, reason), setting = answers.worked_out(self._lab, step), answers.setting_of(self._lab, step)
        if is_shown:
            code = strip.listing(exercise.code(is_solved=True)) if exercise else ""
            self._attempt.said = code or (
                f"The answer is <b>{page.escape(answer)}</b>." if answer else "The lab now shows one way."
            )
        if then := step.fields.get("then") or (step.fields.get("solution") if is_shown else None):
            self._set_up(setting.at(then))
        fits = "written for" not in lesson.head.fields or Setting(self._lab, "").value(
            lesson.head.fields["written for"]
        )
        self._attempt.reason = strip.paragraphs(reason) + page.small(_OTHER_RUN * (not fits))

    def _homework(
        self, lesson: Lesson, ticket: Ticket, action: str, value: str, typed: dict[str, str | None], sets_up: bool
    ) -> str:
        if lesson.homework is None:
            raise LessonError(f"The lesson “{lesson.name}” has no homework here. Tell your lecturer.")
        sheet = self._sheet = self._sheet or Sheet(lesson, self._lab, ticket.seed)
        if sheet.run != ticket.run:
            warning = (
                f"<b>This sheet was made from another run</b> ({page.escape(ticket.run)}) than the one that is open "
                f"({sheet.run}), so its answers cannot be found here. Tell your lecturer."
            )
            return strip.sheet(lesson, ticket.student, warning, [], {}, {})
        if sets_up:
            self._set_up(sheet.setting(next((each for each in lesson.questions if each.title.text == value), None)))
        prefix = f"sheet {lesson.name} {Ticket.write(ticket)} "
        self._kept |= {prefix + name: (text or "")[:_LONGEST_ANSWER] for name, text in typed.items()}
        given = {each.title.text: self._kept.get(prefix + ANSWER + each.title.text, "") for each in lesson.questions}
        if action == "download":
            handed = Handed(
                1, lesson.name, Ticket.write(ticket), datetime.now(UTC).isoformat(timespec="seconds"), given
            )
            name = re.sub(r"[^\w.-]+", "_", f"homework-{lesson.name}-{ticket.student}")
            self._download = Download(f"{name}.json", msgspec.json.format(msgspec.json.encode(handed)))
        faults = {
            each.title.text: _fault(given[each.title.text]) for each in lesson.questions if "within" in each.fields
        }
        return strip.sheet(lesson, ticket.student, "", sheet.asked, given, faults)


def _fault(text: str) -> str:
    try:
        answers.typed_number(text.strip() or "0", is_whole=False)
    except ValueError as wanted:
        return f"Must be {wanted}."
    return ""
