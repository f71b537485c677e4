"""What a browser keeps of a student's way through the course. A step is known by its title, so steps may move."""

from collections.abc import Mapping
from typing import NamedTuple

from relulab.course.lessons import Lesson, Part, slug


class Record(NamedTuple):
    is_shown: bool = False  # the student asked for the answer
    address: str | None = None  # of the student's own lab, where the reason is about that

    def written(self) -> str:
        return ("shown" if self.is_shown else "solved") + ("" if self.address is None else f" {self.address}")

    @classmethod
    def read(cls, text: str) -> "Record":
        how, has_address, address = text.partition(" ")
        return cls(how == "shown", address if has_address else None)


def key(lesson: Lesson, step: Part) -> str:
    return f"done {lesson.name} #{step.name}"


def keys(lesson: Lesson) -> list[list[str]]:
    """For each step, the keys under which it may be done.

    Release 1.2 kept a step's number. That is still its number, unless the lesson says otherwise with `was:`.
    """
    is_renumbered = any(step.says("was").isdecimal() for step in lesson.steps)
    found = []
    for number, step in enumerate(lesson.steps, 1):
        was = step.says("was")
        earlier = [was if was.isdecimal() else f"#{slug(was)}"] if was else []
        earlier += [] if is_renumbered else [str(number)]
        found.append([key(lesson, step), *(f"done {lesson.name} {each}" for each in earlier)])
    return found


def records(lesson: Lesson, kept: Mapping[str, str]) -> dict[int, Record]:
    """Of the steps that are done, by their numbers."""
    return {
        number: Record.read(kept[name])
        for number, names in enumerate(keys(lesson), 1)
        for name in reversed(names)  # so that the newest counts
        if name in kept
    }
