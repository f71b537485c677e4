"""A homework sheet beside its lab: setting the lab up, running the student's code, and making the file to hand in."""

import json
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from relulab.course import coding, sheet_view
from relulab.course.kept_answers import Changes, KeptAnswers
from relulab.course.lessons import Lesson, Part
from relulab.course.sheets import NETWORK_KEYS, Asked, Handed, Sheet, Ticket, handed_in
from relulab.errors import LessonError, ModelError
from relulab.kit.lab import Course, Lab
from relulab.kit.messages import Download, Reply, Request
from relulab.kit.numbers import counted, joined, shortened
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import changed, keys_of

_PLACE = "<!-- the sheet -->"  # it is drawn last, when it is known what the lab shows


class OpenSheet:
    def __init__(self, lab: Lab[Any], lesson: Lesson, ticket: Ticket) -> None:
        if lesson.homework is None:
            raise LessonError(f"The lesson “{lesson.name}” has no homework here. Tell your lecturer.")
        self._lab, self._ticket, self._sheet = lab, ticket, Sheet(lesson, lab, ticket.seed)
        self._answers = KeptAnswers({}, f"sheet {lesson.name} {Ticket.write(ticket)} ")
        self._question: Part | None = None  # that the lab was last set up for
        self._ran: dict[str, tuple[str, coding.Ran]] = {}  # by question: the code, and what came of it
        self._said, self._is_asked_to_clear = "", False
        self._networks: dict[str, dict[str, Any]] = {}  # by link

    def respond(self, request: Request, content: bytes, sets_up: bool) -> Reply:
        action = request.action.removeprefix("sheet-") if request.action.startswith("sheet-") else ""
        self._keep: Changes = {}
        self._download: Download | None = None
        if request.opening or action:  # these bring all that the browser keeps, with what other tabs wrote
            self._answers = KeptAnswers(dict(request.kept), self._answers.prefix)
        if action:
            request = msgspec.structs.replace(request, action="")
        try:
            trouble = self._trouble()
            if not trouble and (sets_up or action == "set-up"):
                request = self._set_up(request)
            if not trouble and (request.opening or action):
                self._act(action, content)
        except ModelError as error:
            trouble = f"This sheet needs a model that is not open yet. {error}"
        except LessonError:  # its words are for the lesson's author, and `relulab homework` says them
            trouble = "This sheet cannot be worked out on this site. Tell your lecturer."
        self._lab.course = Course(_PLACE)
        reply = self._lab.respond(request, content)
        title, student = self._sheet.lesson.title, self._ticket.student
        drawn = sheet_view.trouble(title, student, trouble) if trouble else self._drawn(reply.address)
        html = reply.html.replace(_PLACE, drawn, 1)
        return reply._replace(html=html, download=self._download or reply.download, keep=self._keep)

    def _trouble(self) -> str:
        if self._sheet.run != self._ticket.run:
            return (
                f"This sheet was made from another run ({self._ticket.run}) than the one that is open "
                f"({self._sheet.run}), so its answers cannot be found here. Tell your lecturer."
            )
        return "" if self._sheet.questions else "This sheet has no questions. Tell your lecturer."

    def _set_up(self, request: Request) -> Request:
        named = (each.question for each in self._sheet.questions if each.name == request.value)
        self._question = next(named, self._question)
        theme = "".join(f"&theme={text}" for name, text in parse_qsl(request.address) if name == "theme")
        address = self._sheet.setting(self._question).link + theme
        return msgspec.structs.replace(request, address=address, opening=True, edition="")

    # What the sheet's buttons do.

    def _change(self, changes: Changes) -> None:
        self._keep |= changes
        kept = {name: text for name, text in {**self._answers.kept, **changes}.items() if text is not None}
        self._answers = KeptAnswers(kept, self._answers.prefix)

    def _act(self, action: str, content: bytes) -> None:
        was_asked_to_clear, self._is_asked_to_clear, self._said = self._is_asked_to_clear, False, ""
        if action != "mine" and self._answers.are_left_behind(self._ticket.student):
            return
        if action != "check":  # which another tab may cause
            self._change(self._answers.taken_over(self._ticket.student))
        if action in (runs := {f"run-{each.name}": each for each in self._sheet.questions if each.form == "code"}):
            self._run(runs[action])
        elif action == "download":
            self._hand_over()
        elif action == "load":
            self._load(content)
        elif action == "clear" and self._answers.given and not (self._answers.is_downloaded or was_asked_to_clear):
            self._said, self._is_asked_to_clear = "These answers are not downloaded, so they would be lost.", True
        elif action == "clear":
            self._change(self._answers.cleared())
            self._said, self._ran = "Your answers are gone from this browser.", {}

    def _run(self, asked: Asked) -> coding.Ran:
        """A student's code runs only in their own browser, and never on a server."""
        code = self._answers.given.get(asked.name, asked.question.says("start"))
        ran = coding.run(asked.question, code, self._ticket.seed) if IN_BROWSER else coding.Ran(None, "")
        self._ran[asked.name] = code, ran
        return ran

    def _hand_over(self) -> None:
        asked, lesson = self._sheet.questions, self._sheet.lesson.name
        given = {each.name: self._answers.given.get(each.name, "") for each in asked}
        # The code runs afresh, so that the results are those of the code beside them.
        ran = {each.name: self._run(each).results for each in asked if each.form == "code" and given[each.name]}
        results = {name: found for name, found in ran.items() if found is not None}
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        handed = Handed(1, lesson, Ticket.write(self._ticket), now, given, results)
        name = re.sub(r"[^\w.-]+", "_", f"homework-{lesson}-{self._ticket.student}") + ".json"
        self._download = Download(name, json.dumps(msgspec.to_builtins(handed), indent=2).encode())
        self._change(self._answers.marked_as_downloaded())
        lacking = [
            str(number)
            for number, each in enumerate(asked, 1)
            if not given[each.name] or sheet_view.fault(each, given[each.name]) or ran.get(each.name, []) is None
        ]
        gaps = f" It has no answer that can be marked for {joined(lacking)}." if lacking else ""
        self._said = f"Hand in {name}.{gaps} If others use this computer, clear your answers now."

    def _load(self, content: bytes) -> None:
        """It fills only empty boxes, so it cannot undo newer work."""
        try:
            handed = handed_in(content)
        except ValueError:
            self._said = "That is not a file from “Download my answers”."
            return
        if (handed.lesson, handed.sheet) != (self._sheet.lesson.name, Ticket.write(self._ticket)):
            self._said = "That file belongs to another sheet."
            return
        given = self._answers.given
        new = [each for each in self._sheet.questions if handed.answers.get(each.name) and each.name not in given]
        for each in new:
            self._change(self._answers.with_answer(each.name, handed.answers[each.name], each.form == "code"))
        stayed = " Those that were here already stay as they are." if given else ""
        self._said = f"Loaded {counted(len(new), 'answer')}.{stayed}"

    # Whether the lab shows the network that the answers are marked on.

    def _network(self, state: Any) -> dict[str, Any]:
        return {name: getattr(state, name) for name in NETWORK_KEYS[self._lab.name]}

    def _as_written(self, link: str) -> dict[str, Any]:
        return self._network(changed(self._lab.state_type(), parse_qsl(link, keep_blank_values=True))[0])

    def _differing(self, shown: dict[str, Any], question: Part | None) -> list[str]:
        link = self._sheet.setting(question).link
        if shown == self._as_written(link):
            return []
        if link not in self._networks:  # a lab may write a value otherwise, as it does the last step
            self._networks[link] = self._network(self._lab.state_at(link))
        return [name for name, value in shown.items() if value != self._networks[link][name]]

    def _drawn(self, address: str) -> str:
        title, student, asked = self._sheet.lesson.title, self._ticket.student, self._sheet.questions
        if self._answers.are_left_behind(student):
            return sheet_view.left_behind(title, student)
        shown = self._as_written(address)
        elsewhere = {each.name for each in asked if self._differing(shown, each.question)}
        if len(elsewhere) == len(asked) and self._differing(shown, None):
            keys = keys_of(self._lab.state_type())
            labels = [shortened(keys[name].label, 30) for name in self._differing(shown, self._question)]
            return sheet_view.other_network(title, student, labels)
        given = self._answers.given
        ran = {name: ran for name, (code, ran) in self._ran.items() if given.get(name, code) == code}
        return sheet_view.sheet(
            self._sheet, student, self._answers, elsewhere, ran, self._said, self._is_asked_to_clear
        )
