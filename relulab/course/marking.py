"""Marking the files that students hand in, against the answer key. They are data, and nothing in them is run."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from relulab.course.answers import is_right, typed_number
from relulab.course.formulas import Value
from relulab.course.sheets import Handed, Ticket
from relulab.course.tables import plain, table_in
from relulab.errors import DataError
from relulab.kit.spreadsheet import to_csv

_MOST_BYTES = 200_000  # of one student's file


class Question(NamedTuple):
    right: Value | None  # None for free text
    within: float = 0

    def accepts(self, typed: str) -> bool:
        assert self.right is not None
        with suppress(ValueError):
            # A spreadsheet turns the name of head 1.0 into the number 1.
            is_same_number = (
                isinstance(self.right, str)
                and self.right[:1].isdigit()
                and typed_number(typed, False) == typed_number(self.right, False)
            )
            return is_same_number or is_right(typed, self.right, self.within)
        return False


@dataclass
class Student:
    lesson: str
    ticket: Ticket
    questions: dict[str, Question]
    files: list[tuple[str, Handed]] = field(default_factory=list)  # with their names

    def marks(self, answers: Mapping[str, str]) -> dict[str, int]:
        return {
            name: int(each.accepts(answers.get(name, "")))
            for name, each in self.questions.items()
            if each.right is not None
        }


def _student(cells: Mapping[str, str], has_decimal_commas: bool) -> Student:
    keys, questions = dict(parse_qsl(urlsplit(cells["link"]).query)), {}
    for entry in cells["marking"].split():
        name, kind, *within = entry.replace("=", ":").split(":")
        if kind in ("free", "word"):
            questions[name] = Question(None if kind == "free" else cells[plain(name)].removeprefix("'"))
        else:
            number = typed_number(cells[plain(name)].replace(",", "." if has_decimal_commas else ","), kind == "count")
            questions[name] = Question(number, float(within[0]))
    return Student(keys["lesson"], Ticket.read(keys["sheet"]), questions)


def read_key(path: Path) -> list[Student]:
    table = table_in(path, ("marking", "link", "student", "seed"))
    at = next((at for at, row in enumerate(table.rows) if {"link", "marking"} <= set(map(plain, row.cells))), None)
    if at is None or not table.rows[at + 1 :]:
        raise DataError(
            f"{path} lacks the columns link and marking, or their rows. Give the answer-key.csv that `relulab "
            "homework` wrote."
        )
    students = []
    for row in table.rows[at + 1 :]:
        try:
            cells = dict(zip(map(plain, table.rows[at].cells), map(str.strip, row.cells), strict=False))
            students.append(_student(cells, table.separator not in (",", None)))
        except (LookupError, ValueError):
            raise DataError(
                f"{path}: {table.place(row.line)} is not as `relulab homework` wrote it. Restore it."
            ) from None
    return students


def _hand_out(folder: Path, students: list[Student], passed_over: Collection[Path]) -> list[str]:
    """Give each file to its student. Returns a line for each that belongs to nobody."""
    by_id, problems = {each.ticket.student: each for each in students}, []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if (
            not path.is_file()
            or path.resolve() in passed_over
            or any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
        ):
            continue
        try:
            with path.open("rb") as file:
                # The standard decoder also takes what an editor may have saved again, such as UTF-16.
                handed = msgspec.convert(json.loads(file.read(_MOST_BYTES)), Handed)
            ticket = Ticket.read(handed.sheet)
        except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
            problems.append(
                f"Unreadable: {name} is not a file from “Download my "
                f"answers”.{' Unpack it.' * name.lower().endswith('.zip')}"
            )
            continue
        student = by_id.get(ticket.student)
        if student is None or (handed.lesson, ticket.run) != (student.lesson, student.ticket.run):
            problems.append(
                f"Not in this key: {name} is the sheet of {ticket.student!r} for the lesson {handed.lesson!r}."
            )
        else:
            student.files.append((name, handed))
    return problems


def _whose_answers(student: Student, handed: Handed, students: list[Student]) -> str:
    """A remark, if they seem to be another student's. Networks can be alike, so the match must be much the better."""
    if (seed := Ticket.read(handed.sheet).seed) != student.ticket.seed:
        owner = next((repr(each.ticket.student) for each in students if each.ticket.seed == seed), "nobody in this key")
        return f"Another student's answers: the file is for the network of {owner}."
    numbers = [name for name, each in student.questions.items() if isinstance(each.right, int | float)]

    def matches(other: Student) -> int:
        return sum(
            other.questions[name].accepts(handed.answers.get(name, "")) for name in numbers if name in other.questions
        )

    if (own := matches(student)) == len(numbers):
        return ""
    best = max(map(matches, students))
    if best < max(2, own + 2, 0.75 * len(numbers)):
        return ""
    others = " or ".join([repr(each.ticket.student) for each in students if matches(each) == best][:3])
    return (
        f"Another student's answers: {best} of {len(numbers)} numbers fit the network of {others}, and {own} their own."
    )


class Marked(NamedTuple):
    table: bytes
    handed_in: int  # students with a file
    problems: list[str]


def mark(folder: Path, students: list[Student], passed_over: Collection[Path]) -> Marked:
    problems, rows = _hand_out(folder, students, passed_over), []
    for student in students:
        name, handed = max(student.files, key=lambda file: file[1].saved, default=("", None))
        remarks = [_whose_answers(student, handed, students)] if handed else []
        if len(student.files) > 1:
            remarks.append(
                f"Repeated: {', '.join(name for name, _ in student.files)}. The one saved last, {name}, is marked."
            )
        problems += [f"{student.ticket.student}: {remark}" for remark in remarks if remark]
        given = handed.answers if handed else {}
        marks = student.marks(given)
        row = {"student": student.ticket.student, "mark": sum(marks.values()) if handed else "", "out_of": len(marks)}
        row |= {question: right if handed else "" for question, right in marks.items()}
        row |= {question + "_given" * (question in marks): given.get(question, "") for question in student.questions}
        rows.append(row | {"file": name, "remarks": " ".join(filter(None, remarks)) if handed else "Missing: no file."})
    if missing := [student.ticket.student for student in students if not student.files]:
        problems.append(f"Missing: no file from {', '.join(missing)}.")
    header = list({name: None for row in rows for name in row})
    table = to_csv(header, [[row.get(name, "") for name in header] for row in rows])
    return Marked(table, len(students) - len(missing), problems)
