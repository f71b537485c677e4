"""Giving each student a network of their own, with a sheet and a row of the answer key."""

import hmac
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from relulab.course import answer_key, answers, coding, handouts
from relulab.course.answer_key import Answer, Entry
from relulab.course.formulas import Setting, names_in, spelled
from relulab.course.lessons import Lesson, Part
from relulab.course.rosters import Student
from relulab.course.sheets import Sheet, Ticket, form_of
from relulab.errors import LessonError, RelulabError, SettingsError
from relulab.kit.lab import Lab
from relulab.labs import LABS

_SEEDS = 100_000  # unless the lesson says how many there are
_MOST_SEEDS = 2**32
_MOST_TRIES = 3000  # for one student


class Assignment(NamedTuple):
    student: Student
    sheet: Sheet
    answers: dict[str, Answer]  # by question


def site_folder(address: str) -> str:
    """From the address of the site's front page, or of one of its labs."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        parts = urlsplit("")
    path = parts.path.removesuffix("index.html").rstrip("/")
    above, _, last = path.rpartition("/")
    is_a_lab = last in (lab.name for lab in LABS)
    if parts.scheme not in ("http", "https") or not parts.netloc or ((parts.query or parts.fragment) and not is_a_lab):
        raise SettingsError("--site takes the site's front page, such as https://example.org/relulab/.")
    return f"{parts.scheme}://{parts.netloc}{above if is_a_lab else path}"


def _head(lesson: Lesson) -> Part:
    if lesson.homework is None:
        raise LessonError(f"The lesson {lesson.name} has no part “# Homework”. Add one, or choose another lesson.")
    return lesson.homework


def run_of(lesson: Lesson, lab: Lab[Any]) -> str:
    """As every ticket of this homework names it."""
    _head(lesson)
    return Sheet(lesson, lab, 0).run


def _seed_count(lesson: Lesson, lab: Lab[Any]) -> int:
    if (written := _head(lesson).fields.get("seeds")) is None:
        return _SEEDS
    seeds = Setting(lab, "").value(written)
    if isinstance(seeds, str | bool) or not 1 <= seeds <= _MOST_SEEDS or seeds != int(seeds):
        raise written.error(f"“seeds:” takes a whole number from 1 to {_MOST_SEEDS:,}, and this is {spelled(seeds)}.")
    return int(seeds)


def _drawn_seeds(secret: str, lesson: Lesson, student: str, seeds: int) -> Iterator[int]:
    for attempt in range(_MOST_TRIES):
        message = f"{lesson.name}\n{student}\n{attempt}".encode()
        yield int.from_bytes(hmac.digest(secret.encode(errors="replace"), message, "sha256")) % seeds


def _answer(sheet: Sheet, question: Part) -> Answer:
    form = form_of(question)
    if form == "written":
        return Answer("free")
    if form == "code":
        return Answer("code", coding.right_results(question, sheet.seed), coding.tolerance(question))
    right, formula = answers.right_answer(sheet.setting(question), question), question.fields["answer"]
    if form != "number":
        return Answer("word", spelled(right))
    if isinstance(right, str | bool):
        raise formula.error(
            f"this gives the word “{spelled(right)}”, which a student might put in other words. "
            "Add “choices:” with the possible answers, with commas between."
        )
    if not math.isfinite(right):
        raise formula.error(f"this gives {right} for seed {sheet.seed}. Rule that seed out with “suits:”.")
    return Answer("count" if isinstance(right, int) else "number", right, question.within)


def _answers(sheet: Sheet) -> dict[str, Answer]:
    return {question.title.text: _answer(sheet, question) for question in sheet.lesson.questions}


def _suits(sheet: Sheet) -> bool:
    return "suits" not in sheet.head.fields or bool(sheet.bare.value(sheet.head.fields["suits"]))


class _Class:
    """The numbers that students have so far, as they would write them down."""

    def __init__(self, lesson: Lesson) -> None:
        varying = (each for each in lesson.questions if "answer" in each.fields and names_in(each.fields["answer"]))
        self._digits = {each.title.text: each.digits for each in varying}
        self._holders: defaultdict[tuple[str, float], list[int]] = defaultdict(list)

    def _numbers(self, found: Mapping[str, Answer]) -> list[tuple[str, float]]:
        digits = self._digits.items()
        return [(name, round(found[name].right, kept)) for name, kept in digits if found[name].kind == "number"]

    def has_one_like(self, found: Mapping[str, Answer]) -> bool:
        """Whether one student has more than half of these numbers."""
        numbers = self._numbers(found)
        shared = Counter(chain.from_iterable(self._holders[each] for each in numbers))
        return 2 * max(shared.values(), default=0) > len(numbers)

    def add(self, seed: int, found: Mapping[str, Answer]) -> None:
        for each in self._numbers(found):
            self._holders[each].append(seed)


def everybody(students: Sequence[Student], earlier: Sequence[Entry]) -> list[Student]:
    """Those who have a sheet already, in their order and also if they have left the roster, and then the new ones."""
    new = {student.id.casefold(): student for student in students}
    had = [(entry, new.pop(entry.ticket.student.casefold(), None)) for entry in earlier]
    kept = [Student(entry.ticket.student, (now and now.listing) or entry.listing) for entry, now in had]
    return [*kept, *new.values()]


def as_handed_out(lesson: Lesson, earlier: Sequence[Entry]) -> Lesson:
    """With only the questions that the class was set, or a new one would lower everybody's mark."""
    if not earlier:
        return lesson
    questions = {each.title.text: each for each in lesson.questions}
    if gone := [name for name in earlier[0].answers if name not in questions]:
        raise LessonError(f"The key has a question {gone[0]}, which the lesson no longer has. Choose a new folder.")
    return replace(lesson, questions=[questions[name] for name in earlier[0].answers])


def assignments(
    lesson: Lesson, lab: Lab[Any], students: Sequence[Student], secret: str, settled: Mapping[str, Entry]
) -> Iterator[Assignment]:
    """`settled` has the key's rows so far, by student. Those students must come first. Their answers stay as they are,
    since the lecturer may have corrected them."""
    seeds, so_far = _seed_count(lesson, lab), _Class(lesson)
    tried = {entry.ticket.seed for entry in settled.values()}
    for question in (each for each in lesson.questions if form_of(each) == "code"):
        coding.check(question)

    def drawn_for(student: Student, given: int) -> Assignment:
        for seed in (seed for seed in _drawn_seeds(secret, lesson, student.id, seeds) if seed not in tried):
            tried.add(seed)
            if _suits(sheet := Sheet(lesson, lab, seed)):
                found = _answers(sheet)
                if not (sheet.has_own_network and so_far.has_one_like(found)):
                    return Assignment(student, sheet, found)
        raise RelulabError(
            f"Only {given:,} of {seeds:,} networks give clear answers of their own. Set the homework for "
            "fewer students, or if it draws on a run's census, publish a run with a larger --sweep."
        )

    for given, student in enumerate(students):
        if row := settled.get(student.id):
            assignment = Assignment(student, Sheet(lesson, lab, row.ticket.seed), dict(row.answers))
        else:
            assignment = drawn_for(student, given)
        so_far.add(assignment.sheet.seed, assignment.answers)
        yield assignment


def entry(site: str, given: Assignment) -> Entry:
    student, sheet, right = given
    ticket = Ticket(student.id, sheet.seed, sheet.run)
    keys = [sheet.setting().link, urlencode({"lesson": sheet.lesson.name, "sheet": Ticket.write(ticket)})]
    link = f"{site}/{sheet.lesson.lab.name}/index.html?{'&'.join(filter(None, keys))}"
    variables = {name: value for name, value in sheet.variables.items() if name != "seed"}
    return Entry(ticket, sheet.lesson.name, link, right, variables, student.listing)


def files(given: Sequence[Assignment], site: str, secret: str, credit: str) -> dict[str, bytes]:
    """The key comes first: a sheet must never be on the disk without its row."""
    entries = [entry(site, each) for each in given]
    sheets = [
        handouts.sheet_article(each.sheet, each.student.id, row.link, credit)
        for each, row in zip(given, entries, strict=True)
    ]
    return {
        answer_key.FILE: answer_key.written(entries, secret),
        **{
            f"sheet-{at:03}.html": handouts.document(f"Homework sheet {at}", sheet)
            for at, sheet in enumerate(sheets, 1)
        },
        "all-sheets.html": handouts.document("Homework sheets", "".join(sheets)),
    }
