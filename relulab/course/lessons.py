"""Reading a lesson from its text file. Every error names its line."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from relulab.errors import LessonError
from relulab.kit.numbers import joined
from relulab.kit.state import Number
from relulab.labs import LABS, LabEntry

_FIELDS = {
    "lesson": ("lab", "picture", "written for"),
    "step": ("link", "ask", "answer", "within", "choices", "then", "goal", "solution", "exercise", "hint", "because"),
    "homework": ("link", "seeds", "suits"),
    "question": ("link", "ask", "answer", "within", "choices"),
}
_FIELD_LINE = re.compile(r"\s*([A-Za-z]+(?: \w+)?) *:\s*(.*)")
_USUAL_TOLERANCE = 0.01


class Written(NamedTuple):
    """What a field says, and where."""

    text: str
    where: str

    def error(self, problem: str) -> LessonError:
        return LessonError(f"{self.where}: {problem}")


@dataclass
class Part:
    """A heading, with the fields and the prose under it."""

    kind: str
    title: Written
    fields: dict[str, Written] = field(default_factory=dict)
    prose: str = ""

    def says(self, name: str) -> str:
        return self.fields[name].text if name in self.fields else ""

    @property
    def link(self) -> str:
        return re.sub(r"^[^=]*\?", "", self.says("link"))  # it may be a whole address

    @property
    def choices(self) -> list[str]:
        return [choice.strip() for choice in self.says("choices").split(",") if choice.strip()]

    @property
    def within(self) -> float:
        return Number(0, 1e9).read(self.says("within")) if "within" in self.fields else _USUAL_TOLERANCE

    @property
    def digits(self) -> int:
        """Enough decimals to tell a right answer from a wrong one."""
        return max(0, math.ceil(-math.log10(self.within) - 1e-9)) if self.within else 2


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    head: Part
    lab: LabEntry
    steps: list[Part]
    homework: Part | None
    questions: list[Part]

    @property
    def title(self) -> str:
        return self.head.title.text


def _parts(text: str, file: str) -> Iterator[Part]:
    part, continued, is_homework = None, "", False
    for number, line in enumerate(text.splitlines(), 1):
        where = f"{file}, line {number}"
        if heading := re.fullmatch(r"\s*(#+)\s*(.*?)\s*", line):
            if part:
                yield part
            is_homework |= bool(part) and heading[2].lower() == "homework"
            kind = (
                "lesson"
                if not part
                else "question"
                if part.kind in ("homework", "question")
                else "homework"
                if is_homework
                else "step"
            )
            part, continued = Part(kind, Written(heading[2], where)), ""
        elif part is None:
            if line.strip():
                raise LessonError(f"{where}: a lesson begins with its title, as in “# My lesson”.")
        elif name := _field_name(line, part, where):
            part.fields[continued := name] = Written(line.partition(":")[2].strip(), where)
        elif continued and line.strip():
            part.fields[continued] = part.fields[continued]._replace(
                text=f"{part.says(continued)} {line.strip()}".strip()
            )
        else:
            part.prose, continued = f"{part.prose}{line.strip()}\n", ""
    if part is None:
        raise LessonError(f"{file} is empty. A lesson begins with its title, as in “# My lesson”.")
    yield part


def _field_name(line: str, part: Part, where: str) -> str:
    """Empty for a line of prose."""
    name, known = (found[1].lower() if (found := _FIELD_LINE.fullmatch(line)) else ""), _FIELDS[part.kind]
    if name in part.fields:
        raise LessonError(
            f"{where}: this {part.kind} already has “{name}:”. Begin a new one with a line such as “## Title”."
        )
    if name in known or (part.kind == "homework" and name.startswith("let ")):
        return name
    if name in {each for names in _FIELDS.values() for each in names}:
        raise LessonError(f"{where}: a {part.kind} has no “{name}:”. It may have {joined(known)}.")
    if meant := get_close_matches(name, known, 1, 0.75):
        raise LessonError(
            f"{where}: there is no “{name}:”. Did you mean “{meant[0]}:”? If this is prose, start the line otherwise."
        )
    return ""


def _check_fields(part: Part) -> None:
    given, tasks = part.fields, [name for name in ("answer", "goal", "exercise") if name in part.fields]
    if len(tasks) > 1:
        raise given[tasks[1]].error(f"a step takes only one of “{tasks[0]}:” and “{tasks[1]}:”.")
    needs = {"answer": "ask", "goal": "solution", "solution": "goal", "choices": "answer", "within": "answer"}
    for name in given.keys() & needs.keys():
        if needs[name] not in given:
            raise given[name].error(f"“{name}:” needs “{needs[name]}:” in the same {part.kind}.")
    if part.kind == "step" and "ask" in given and not tasks:
        raise given["ask"].error("nothing checks this. Add “answer:”, “goal:” or “exercise:”.")
    if part.kind == "question" and not ("ask" in given and re.fullmatch(r"q\w+", part.title.text)):
        raise part.title.error(
            "a question needs “ask:”, and a heading that is one word beginning with q, such as q1_score."
        )
    try:
        part.within  # noqa: B018
    except ValueError:
        raise given["within"].error("“within:” takes a number, such as 0.05.") from None


def parse(text: str, file: str) -> Lesson:
    """`file` is the file's name, which less any leading number is the lesson's name in a link."""
    head, *parts = _parts(text, file)
    lab = next((lab for lab in LABS if lab.name == head.says("lab").lower()), None)
    if lab is None:
        raise head.fields.get("lab", head.title).error(
            f"under the title, “lab:” must name {joined([each.name for each in LABS], 'or')}."
        )
    steps, homework, questions = (
        [part for part in parts if part.kind == kind] for kind in ("step", "homework", "question")
    )
    if not steps or (homework and not questions):
        raise (homework[0] if steps else head).title.error("nothing follows this. Add a heading such as “## Title”.")
    for part in steps + questions:
        _check_fields(part)
    for earlier, step in pairwise(steps):
        if "link" in earlier.fields:
            step.fields.setdefault("link", earlier.fields["link"])
    for at, question in enumerate(questions):
        if question.title.text in (each.title.text for each in questions[:at]):
            raise question.title.error("another question has this name.")
    name = re.sub(r"\W+", "-", re.sub(r"^\d+-|\.\w+$", "", file)).lower()[:60]
    return Lesson(name, head, lab, steps, homework[0] if homework else None, questions)
