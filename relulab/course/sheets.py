"""One student's homework: its place in a link, its questions, and the file that comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from relulab.course.formulas import Setting, Value
from relulab.course.lessons import Lesson, Part
from relulab.kit.lab import Lab


class Ticket(NamedTuple):
    """All that a link has to say about a sheet."""

    student: str
    seed: int
    run: str  # the start of its id, or empty for a lab that has no runs

    @classmethod
    def read(cls, text: str) -> "Ticket":
        student, seed, run = ["", "", *text.rsplit("~", 2)][-3:]
        if not (student and seed.isdecimal() and len(text) <= 200):
            raise ValueError("as your lecturer gave it. Copy the whole link again")
        return cls(student, int(seed), run)

    @staticmethod
    def write(value: "Ticket") -> str:
        return "~".join(map(str, value))


class Handed(msgspec.Struct):
    """The file that a student downloads."""

    relulab_homework: int  # the file's format
    lesson: str
    sheet: str  # the ticket
    saved: str  # the time, in UTC
    answers: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    lesson: Lesson
    lab: Lab[Any]
    seed: int

    @property
    def head(self) -> Part:
        assert self.lesson.homework is not None
        return self.lesson.homework

    @property
    def bare(self) -> Setting:
        """The student's network, with the keys of the homework's link that are the same for all."""
        fixed = [pair for pair in self.head.link.split("&") if pair and "{" not in pair]
        return Setting(self.lab, "&".join([*fixed, f"seed={self.seed}"]), {"seed": self.seed})

    @cached_property
    def variables(self) -> Mapping[str, Value]:
        found: dict[str, Value] = {"seed": self.seed}
        for name, formula in self.head.fields.items():
            if name.startswith("let "):
                found[name.removeprefix("let ")] = Setting(self.lab, self.bare.link, found).value(formula)
        return found

    def setting(self, question: Part | None = None) -> Setting:
        opening = Setting(self.lab, "", self.variables).at(self.head.fields.get("link"))
        seeded = Setting(self.lab, "&".join(filter(None, [opening.link, f"seed={self.seed}"])), self.variables)
        return seeded.at(question.fields.get("link") if question else None)

    @cached_property
    def asked(self) -> list[tuple[Part, str]]:
        return [(each, self.setting(each).filled(each.fields["ask"])) for each in self.lesson.questions]

    @cached_property
    def run(self) -> str:
        return self.lab.edition(self.lab.state_at(self.bare.link.replace(f"seed={self.seed}", "")))[:8]
