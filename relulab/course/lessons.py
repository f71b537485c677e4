"""Reading a lesson from its text file. Every error names its line.

A `Lesson` is plain data that holds its prose as HTML too, so a site can carry it ready-made. Reading runs no code.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relulab.errors import LessonError
from relulab.kit.numbers import joined
from relulab.kit.state import Number
from relulab.labs import LABS, LabEntry

if TYPE_CHECKING:
    from relulab.course.markup import Markup

_TASK = ("link", "ask", "answer", "within", "choices")
_STEP = (*_TASK, "then", "goal", "solution", "must keep", "exercise", "hint", "because", "look at", "was", "carry")
_FIELDS = {
    "lesson": ("lab", "picture", "written for"),
    "step": _STEP,
    "problem set": (),
    "problem": _STEP,
    "ending": ("shown", "not shown", "paper"),
    "homework": ("link", "seeds", "suits"),
    "question": (*_TASK, "solution"),
}
_UNDER = {"problem set": "problem", "problem": "problem", "homework": "question", "question": "question"}
_NEEDS = {
    "answer": ("ask",),
    "choices": ("answer",),
    "within": ("answer", "start"),
    "goal": ("solution",),
    "solution": ("goal", "start"),
    "must keep": ("goal",),
    "start": ("inputs",),
    "inputs": ("start",),
}
_IN_PROSE = ("ask", "hint", "because", "shown", "not shown", "paper")
_FIELD_LINE = re.compile(r"([A-Za-z]{1,20}(?: \w{1,60})?) *:(.*)")
_FENCE = re.compile(r"(`{3,}+)[^`]*|(~{3,}+).*")
_USUAL_TOLERANCE = 0.01
_MOST_LINES, _MOST_HEADINGS, _LONGEST_TEXT = 20_000, 500, 20_000


class Written(NamedTuple):
    """What a field says, and where."""

    text: str
    where: str
    html: str = ""  # of prose
    formulas: tuple[str, ...] = ()  # those in braces, for which `html` has gaps. See `prose.py`.

    def error(self, problem: str) -> LessonError:
        return LessonError(f"{self.where}: {problem}")


class Mistake(NamedTuple):
    hint: str
    code: Written


@dataclass(eq=False)
class Part:
    """A heading, with the fields and the prose under it."""

    kind: str
    title: Written
    prose: Written
    fields: dict[str, Written] = field(default_factory=dict)
    hints: list[Written] = field(default_factory=list)
    papers: list[Written] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    choice_labels: list[str] = field(default_factory=list)  # HTML
    name: str = ""  # a step's, under which a browser keeps that it is done

    def says(self, name: str) -> str:
        return self.fields[name].text if name in self.fields else ""

    @property
    def heading(self) -> str:
        return self.title.html

    @property
    def has_code(self) -> bool:
        """Whether it defines an exercise of its own."""
        return "start" in self.fields

    @property
    def link(self) -> str:
        return re.sub(r"^[^=]*\?", "", self.says("link"))  # it may be a whole address

    def listed(self, name: str) -> list[str]:
        return [each.strip() for each in self.says(name).split(",") if each.strip()]

    @property
    def choices(self) -> list[str]:
        return self.listed("choices")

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
    steps: list[Part]  # those of the problem set come last
    homework: Part | None
    questions: list[Part]
    problem_set: Part | None = None
    ending: Part | None = None

    @property
    def title(self) -> str:
        return self.head.title.text

    @property
    def problems(self) -> list[Part]:
        return [step for step in self.steps if step.kind == "problem"]


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:60]


class _Piece(NamedTuple):
    """A line, or a whole fenced block, in which nothing is a heading or a field."""

    text: str
    where: str
    code: str | None = None


def _pieces(text: str, file: str) -> Iterator[_Piece]:
    lines = enumerate(text.splitlines(), 1)
    for number, line in lines:
        where = f"{file}, line {number}"
        if number > _MOST_LINES:
            raise LessonError(f"{where}: a lesson may have at most {_MOST_LINES:,} lines. Split it up.")
        if not (opening := _FENCE.fullmatch(line.strip())):
            yield _Piece(line, where)
            continue
        fence, inside = opening[1] or opening[2], []
        for _, further in lines:
            if further.strip().startswith(fence) and not further.strip().strip(fence[0]):
                break
            inside.append(further)
        else:
            raise LessonError(f"{where}: this block of code has no end. Close it with a line of {fence[:9]}.")
        yield _Piece("\n".join([line, *inside, further]), where, textwrap.dedent("\n".join(inside)))


def _sections(text: str, file: str) -> list[tuple[str, Written, list[_Piece]]]:
    """Each heading with its kind, and what stands under it."""
    sections: list[tuple[str, Written, list[_Piece]]] = []
    for piece in _pieces(text, file):
        if (line := piece.text.strip()).startswith("#"):
            title = Written(line.lstrip("#").strip(), piece.where)
            kind = _kind(title.text.lower(), line.startswith("##"), sections[-1][0]) if sections else "lesson"
            if kind in ("problem set", "ending") and any(kind == each[0] for each in sections):
                raise title.error(f"this lesson already has its {kind}.")
            if len(sections) == _MOST_HEADINGS:
                raise title.error(f"a lesson may have at most {_MOST_HEADINGS} headings. Split it up.")
            sections.append((kind, title, []))
        elif sections:
            sections[-1][2].append(piece)
        elif line:
            raise LessonError(f"{piece.where}: a lesson begins with its title, as in “# My lesson”.")
    if not sections:
        raise LessonError(f"{file} is empty. A lesson begins with its title, as in “# My lesson”.")
    return sections


def _kind(title: str, is_lower: bool, before: str) -> str:
    if title in ("problem set", "ending") and not is_lower:
        return title
    if title == "homework" and _UNDER.get(before) != "question":
        return title
    return _UNDER.get(before, "step")


def _field_name(piece: _Piece, kind: str, given: list[str], code_follows: bool) -> str:
    """Empty for a line of prose."""
    from difflib import get_close_matches  # a browser reads no lesson, and need not import it

    if piece.code is not None or not (found := _FIELD_LINE.fullmatch(piece.text.strip())):
        return ""
    name, known = found[1].lower(), _FIELDS[kind]
    # These three are everyday words, so they are fields only beside code.
    is_for_code = (name in ("start", "inputs") and code_follows and "ask" in known) or (
        name == "mistake" and "start" in given
    )
    if name in given and name not in ("hint", "paper", "mistake"):
        problem = f"this {kind} already has “{name}:”. Begin a new one with a line such as “## Title”."
    elif name in known or is_for_code or (kind == "homework" and name.startswith("let ")):
        return name
    elif name in (*_FIELDS["lesson"], *_STEP, *_FIELDS["homework"]):
        problem = (
            f"“{name}:” does not belong under the {kind}'s heading. It may have {joined(known or ['only prose'])}."
        )
    elif meant := get_close_matches(name, known, 1, 0.75):
        problem = f"there is no “{name}:”. Did you mean “{meant[0]}:”? If this is prose, start the line otherwise."
    else:
        return ""
    raise LessonError(f"{piece.where}: {problem}")


def _fields(kind: str, pieces: list[_Piece]) -> tuple[list[_Piece], list[tuple[str, list[_Piece]]]]:
    """The prose, and each field. A field goes on until the next one or a blank line, but may wait for its code."""
    prose: list[_Piece] = []
    fields: list[tuple[str, list[_Piece]]] = []
    filled = [piece for piece in pieces if piece.text.strip()]
    before_code = {piece.where for piece, following in pairwise(filled) if following.code is not None}
    growing, names, awaits_code = prose, list[str](), False
    for piece in pieces:
        if name := _field_name(piece, kind, names, piece.where in before_code):
            words = piece.text.partition(":")[2].strip()
            fields.append((name, growing := [piece._replace(text=words)]))
            names += [] if name in names else [name]
            awaits_code = name in ("start", "inputs", "mistake") or (name == "solution" and not words)
        elif piece.text.strip():
            growing.append(piece)
            awaits_code &= piece.code is None
        elif not awaits_code:
            (growing := prose).append(piece)
    return prose, fields


def _joined(pieces: list[_Piece], where: str, between: str) -> Written:
    texts = (piece.text if between == "\n" else piece.text.strip() for piece in pieces)
    written = Written(between.join(texts).strip(), where)
    if len(written.text) > _LONGEST_TEXT:
        raise written.error(f"this text has more than the limit of {_LONGEST_TEXT:,} characters. Split it up.")
    return written


def _part(kind: str, title: Written, pieces: list[_Piece], markup: "Markup") -> Part:
    prose, fields = _fields(kind, pieces)
    title = _joined([_Piece(title.text, title.where)], title.where, " ")
    part = Part(kind, markup.inline(title), markup.block(_joined(prose, title.where, "\n")))
    for name, lines in fields:
        where, blocks = lines[0].where, [Written(each.code, each.where) for each in lines if each.code is not None]
        if name in _IN_PROSE:
            has_formulas = name == "because" or kind == "question"
            written = markup.block(_joined(lines, where, "\n"), has_formulas)
        elif blocks and name in ("start", "solution", "inputs"):
            written = blocks[0]
        else:
            written = _joined([each for each in lines if each.code is None], where, " ")
        if name == "mistake" and not (blocks and written.text):
            raise written.error("“mistake:” takes its hint, and under that the wrong function in a block of code.")
        if name == "solution" and not blocks and any(each == "start" for each, _ in fields):
            raise written.error("put the solution under this line, between two lines of ```.")
        if name == "mistake":
            part.mistakes.append(Mistake(written.text, blocks[0]))
        elif name in ("hint", "paper"):
            (part.hints if name == "hint" else part.papers).append(written)
        else:
            part.fields[name] = written
    part.choice_labels = [markup.inline(part.fields["choices"]._replace(text=each)).html for each in part.choices]
    return part


def _check_fields(part: Part) -> None:
    given, is_question = part.fields, part.kind == "question"
    tasks = [name for name in ("answer", "goal", "start" if is_question else "exercise") if name in given]
    if len(tasks) > 1:
        raise given[tasks[1]].error(f"a {part.kind} takes only one of “{tasks[0]}:” and “{tasks[1]}:”.")
    needs = [(name, _NEEDS[name]) for name in given if name in _NEEDS]
    if part.has_code:
        needs += [("start", (name,)) for name in ("ask", "solution", *([] if is_question else ["exercise"]))]
    for name, any_of in needs:
        if not given.keys() & any_of:
            raise given[name].error(f"“{name}:” needs “{any_of[0]}:” in the same {part.kind}.")
    if not is_question and "ask" in given and not tasks:
        raise given["ask"].error("nothing checks this. Add “answer:”, “goal:” or “exercise:”.")
    if is_question and not ("ask" in given and re.fullmatch(r"q\w+", part.title.text)):
        raise part.title.error(
            "a question needs “ask:”, and a heading that is one word beginning with q, such as q1_score."
        )
    try:
        part.within  # noqa: B018
    except ValueError:
        raise given["within"].error("“within:” takes a number, such as 0.05.") from None


def parse(text: str, file: str, folder: Path | None = None) -> Lesson:
    """`file` is the file's name, which less any leading number is the lesson's name. `folder` holds its pictures."""
    from relulab.course.markup import Markup  # a site has no need of it, nor of the libraries behind it

    markup = Markup(folder)
    head, *parts = (_part(*section, markup) for section in _sections(text, file))
    lab = next((lab for lab in LABS if lab.name == head.says("lab").lower()), None)
    if lab is None:
        raise head.fields.get("lab", head.title).error(
            f"under the title, “lab:” must name {joined([each.name for each in LABS], 'or')}."
        )
    steps, problems, questions = (
        [each for each in parts if each.kind == kind] for kind in ("step", "problem", "question")
    )
    problem_set, ending, homework = (
        next((each for each in parts if each.kind == kind), None) for kind in ("problem set", "ending", "homework")
    )
    for heading, under in ((head, steps), (problem_set, problems), (homework, questions)):
        if heading and not under:
            raise heading.title.error("nothing follows this. Add a heading such as “## Title”.")
    steps += problems
    for part in steps + questions:
        _check_fields(part)
    for earlier, step in pairwise(steps):
        if "link" in earlier.fields:
            step.fields.setdefault("link", earlier.fields["link"])
    met = Counter[str]()
    for step in steps:
        met[stem := slug(step.title.text)] += 1
        step.name = stem if met[stem] == 1 else f"{stem}~{met[stem]}"
    for at, question in enumerate(questions):
        if question.title.text in (each.title.text for each in questions[:at]):
            raise question.title.error("another question has this name.")
    name = re.sub(r"\W+", "-", re.sub(r"^\d+-|\.\w+$", "", file)).lower()[:60]
    return Lesson(name, head, lab, steps, homework, questions, problem_set, ending)
