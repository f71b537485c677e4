"""A lab with the course beside it. It takes its own keys and buttons out of each request, and passes the rest on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qsl, urlencode

import msgspec

from relulab.course import LABS_WITH_LESSONS
from relulab.kit import controls
from relulab.kit.lab import Course, Lab
from relulab.kit.messages import Reply, Request
from relulab.kit.state import COURSE_KEYS
from relulab.labs import LESSON_VARIABLE, shipped_folder

if TYPE_CHECKING:
    from relulab.course.lessons import Lesson
    from relulab.course.tutor import Tutor


def _apart(address: str) -> tuple[list[tuple[str, str]], str]:
    """The course's keys, and the lab's address."""
    pairs = parse_qsl(address, keep_blank_values=True)
    own = [pair for pair in pairs if pair[0] in COURSE_KEYS]
    return own, urlencode([pair for pair in pairs if pair not in own], errors="replace") if own else address


@dataclass
class Guided:
    lab: Lab[Any]
    opens_on: str = ""  # the address that stands for an empty one
    passed: Mapping[str, Any] | None = None  # a student's functions, from a notebook of their own
    own: "Sequence[Lesson]" = ()  # beside the shipped ones

    def __post_init__(self) -> None:
        self._kept: dict[str, str] = {}  # what the browser keeps for the course
        self._tutor: Tutor | None = None

    def for_another_page(self) -> Self:
        return replace(self, lab=self.lab.for_another_page())

    def value_at(self, address: str) -> Any:
        return self.lab.value_at(_apart(address)[1])

    def respond(self, request: Request, content: bytes = b"") -> Reply:
        if request.opening or request.kept:  # all that it keeps, which may be less than before
            self._kept.clear()
            self._kept |= request.kept
        if request.opening and not request.address:
            request = msgspec.structs.replace(request, address=self.opens_on or _chosen())
        keys, address = _apart(request.address)
        has_begun = any(name.startswith("done ") for name in self._kept)
        start = controls.setter(
            "Lesson" if has_begun else "Start here", {"lesson": "start"}, "chip" if has_begun else "primary"
        )
        self.lab.course = Course(invitation=start if _has_lessons(self.lab.name) else "")
        if not keys and not any(name in COURSE_KEYS for name, _ in request.changes):
            return self.lab.respond(request, content)
        from relulab.course.tutor import Tutor  # a visit without a lesson need not wait for this

        self._tutor = self._tutor or Tutor(self.lab, self._kept, self.passed or {}, self.own)
        return self._tutor.respond(keys, msgspec.structs.replace(request, address=address), content)


def _chosen() -> str:
    """The lesson that `relulab open --lesson` asked for."""
    return "lesson=start" if os.environ.get(LESSON_VARIABLE) else ""


@cache
def _has_lessons(lab: str) -> bool:
    listed = shipped_folder() / LABS_WITH_LESSONS
    return not listed.is_file() or lab in listed.read_text(encoding="utf-8").split()
