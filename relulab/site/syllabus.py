"""What a lecturer chooses for the course on their site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relulab.course import answers, shelf
from relulab.course.lessons import Lesson, parse
from relulab.errors import LessonError
from relulab.kit.lab import Lab

_LONGEST_TITLE = 120


@dataclass(frozen=True)
class Syllabus:
    title: str = ""
    order: Sequence[str] | None = None  # lessons by name, number or file. None is the whole course.
    own: Sequence[Path] = ()  # a lecturer's files. Those that `order` does not name come last.

    def lessons(self, opened: Mapping[str, Lab[Any]]) -> list[Lesson]:
        """In their order. A lecturer's own are worked out first, to find faults."""
        if len(self.title) > _LONGEST_TITLE:
            raise LessonError(f"The course's title has more than the limit of {_LONGEST_TITLE} characters. Shorten it.")
        own = [parse(shelf.text_of(path), path.name, path.parent) for path in self.own]
        lessons = shelf.course(own) if self.order is None else _in_order(self.order, own)
        for lesson in lessons:
            if not any(lesson is each for each in shelf.shipped()):
                answers.check(lesson, opened[lesson.lab.name])
        return lessons


def _in_order(order: Sequence[str], own: Sequence[Lesson]) -> list[Lesson]:
    by_name = {lesson.name: lesson for lesson in own}
    chosen: dict[str, Lesson] = {}
    for given in filter(None, map(str.strip, order)):
        lesson = by_name.get(given.lower()) or shelf.find(given)
        if lesson.name in chosen:
            raise LessonError(f"--course names the lesson “{lesson.name}” twice. Name each lesson once.")
        chosen[lesson.name] = lesson
    if not chosen:
        raise LessonError("--course names no lesson. Give a list such as neuron,backpropagation,filter.")
    return list((chosen | by_name).values())
