"""A student at one step of a lesson: their attempts, their hints, and the work of judging them."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from relulab.course import defined
from relulab.course.judging import Explanation, Judge, Stray
from relulab.course.lessons import Lesson
from relulab.course.progress import Record
from relulab.course.trying import Function, Outcome
from relulab.errors import LessonError, ModelError, RelulabError
from relulab.kit import numbers
from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Desk, Work, if_ready

_SECONDS_FOR_A_REPLY = 0.3
_CANNOT = "This cannot be checked on the lab as it is. Set the lab up for this step again, or go on to the next."


class Verdict(NamedTuple):
    """What came of a press of Check or Show."""

    said: str = ""  # plain text
    strays: tuple[Stray, ...] = ()
    is_an_attempt: bool = False
    record: Record | None = None  # if the step is over
    explanation: Explanation | None = None
    goes_to: str | None = None  # the link that shows the outcome


def _choices_in(address: str) -> str:
    return urlencode([pair for pair in parse_qsl(address, keep_blank_values=True) if pair[0] not in ("topic", "theme")])


class Sitting:
    def __init__(self, lesson: Lesson, judge: Judge, record: Record | None, function: Function | None = None) -> None:
        """`function` has passed the step's exercise in a student's own notebook."""
        self.step, self._judge = judge.step, judge
        self.exercise = defined.exercise_of(lesson, self.step)
        self.can_be_tried = "ask" in self.step.fields and (IN_BROWSER or not self.exercise)
        self.record = Record() if function or not ("ask" in self.step.fields or self.exercise) else record
        self.explanation: Explanation | None = None
        self.outcome: Outcome | None = None  # of the student's code
        self.attempts, self.hints_shown = 0, 0
        self.focus = ""  # what the keyboard should go on from: "over", "hint", or the top
        self.adapt: Callable[[Any], Any] = lambda scene: scene
        self._verdict, self._judged = Verdict(), ""
        self._desk = Desk()
        self._job: Callable[[str], Verdict] | None = None  # from the address on screen
        self._is_new_job = False
        self._run_on(function)
        if self.record:
            self._begin(self._explain)

    @property
    def may_be_helped(self) -> bool:
        """Hints and the answer come after an attempt, where one can be made."""
        return self.attempts > 0 or not self.can_be_tried

    @property
    def waiting_for(self) -> Work[Any] | None:
        return self._desk.waiting_for if self._job else None

    def verdict_on(self, address: str) -> Verdict:
        """What was said of one lab is not said of the next."""
        return self._verdict if _choices_in(address) == self._judged else Verdict()

    def link(self, address: str, is_afresh: bool) -> str:
        """To set the lab up with. A step that is over opens as it was left."""
        if is_afresh or not self.record:
            return self._carrying(self._judge.set_up.link, address)
        return self._carrying(self._judge.about(self.record.address).at(self.step.fields.get("then")).link, address)

    def _carrying(self, link: str, address: str) -> str:
        """With the student's own work from the screen, where the step says to carry it along."""
        own = [pair for pair in parse_qsl(address, keep_blank_values=True) if pair[0] in self.step.listed("carry")]
        return f"{link}&{urlencode(own)}" if own else link

    def act(self, action: str, value: str) -> None:
        if action == "stop":
            self._job = None
        elif action == "run" and self.exercise:
            self._run(value)
        elif self.record:
            return
        elif action == "check" and not self.exercise:
            self._begin(lambda address: self._check(address, value))
        elif action == "hint" and self.may_be_helped:
            self.hints_shown, self.focus = min(self.hints_shown + 1, len(self.step.hints)), "hint"
        elif action == "show" and self.may_be_helped:
            self._begin(self._show)

    def work(self, address: str) -> str | None:
        """Go on with what was asked, for a moment. Gives the link to set the lab up with, if there is one."""
        if (job := self._job) is None:
            return None
        with self._desk.answering(_SECONDS_FOR_A_REPLY, False, True, self._is_new_job):
            verdict = if_ready(lambda: _without_faults(job, address))
        self._is_new_job = False
        if verdict is None or self._desk.waiting_for:  # a figure may have been of a half-trained network
            return None
        self._job, self._verdict, self._judged = None, verdict, _choices_in(address)
        self.attempts += verdict.is_an_attempt
        self.explanation = verdict.explanation or self.explanation
        if verdict.record:
            self.record, self.focus = verdict.record, "over"
        return verdict.goes_to

    def _begin(self, job: Callable[[str], Verdict]) -> None:
        self._job, self._is_new_job, self._verdict = job, True, Verdict()

    def _run_on(self, function: Function | None) -> None:
        # Made once for each function, or the store could never find what that gave before.
        self.adapt = self.exercise.adapting(function) if self.exercise and function else lambda scene: scene

    def _run(self, code: str) -> None:
        assert self.exercise
        if not IN_BROWSER:  # a student's code runs only in their own browser, and never on a server
            self.outcome = Outcome(False, "This page runs no code. Use `relulab exercises`.")
            return
        self.outcome, function = self.exercise.run(code)
        self.attempts += code.split() != self.exercise.code(is_solved=False).split()
        self._run_on(function if self.outcome.passed else None)
        if self.outcome.passed:
            self._begin(self._reached)

    def _check(self, address: str, typed: str) -> Verdict:
        if strays := self._judge.strays(address):
            return Verdict(strays=tuple(strays))
        if self._judge.is_question and not typed.strip():
            return Verdict("Type your answer first. A guess will do.")
        try:
            is_right = self._judge.is_right(address, typed)
        except RelulabError:
            raise
        except ValueError as wanted:
            return Verdict(f"The answer must be {wanted}.")
        if is_right:
            return self._reached(address)
        said = f"It is not “{numbers.shortened(typed, 60)}”." if self._judge.is_question else "Not yet."
        return Verdict(f"{said} Try again.", is_an_attempt=True)

    def _reached(self, address: str) -> Verdict:
        own = None if self._judge.is_question else address
        setting, then = self._judge.about(own), self.step.fields.get("then")
        try:
            explanation = self._judge.explanation(setting, address)
        except (LessonError, ModelError):  # the student's own way may be one that the reason cannot speak of
            explanation = Explanation("", "")
        outcome = self._carrying(setting.at(then).link, address) if then else None
        return Verdict(record=Record(False, own), explanation=explanation, goes_to=outcome)

    def _show(self, address: str) -> Verdict:
        setting = self._judge.about(None)
        outcome = setting.at(self.step.fields.get("then")).link
        if "goal" not in self.step.fields:  # whose answer is a lab of its own
            outcome = self._carrying(outcome, address)
        explanation = self._judge.explanation(setting, outcome if self._is_about(outcome) else None)
        return Verdict(record=Record(is_shown=True), explanation=explanation, goes_to=outcome)

    def _explain(self, address: str) -> Verdict:
        """Of a step that was done earlier."""
        assert self.record
        setting = self._judge.about(self.record.address)
        return Verdict(explanation=self._judge.explanation(setting, address if self._is_about(address) else None))

    def _is_about(self, address: str) -> bool:
        return self._judge.is_question and not self._judge.strays(address)


def _without_faults(job: Callable[[str], Verdict], address: str) -> Verdict:
    """A formula's error is for the lesson's author. It goes to the log, and the student gets a way on."""
    try:
        return job(address)
    except ModelError as error:
        return Verdict(f"This cannot be worked out yet. {error}")
    except RelulabError as error:
        logging.getLogger("relulab").warning("%s", error)
        return Verdict(_CANNOT)
