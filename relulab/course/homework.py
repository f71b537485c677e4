"""Giving each student a network of their own, with a sheet and a row of the answer key."""

import hmac
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from relulab.course import answers, handouts
from relulab.course.formulas import Setting, Value, spelled
from relulab.course.lessons import Lesson
from relulab.course.sheets import Sheet, Ticket
from relulab.errors import LessonError, RelulabError, SettingsError
from relulab.kit.lab import Lab
from relulab.kit.spreadsheet import to_csv
from relulab.labs import LABS

_SEEDS = 100_000  # unless the lesson says how many there are
_MOST_TRIES = 3000  # for one student


class Assignment(NamedTuple):
    student: str
    sheet: Sheet
    answers: dict[str, Value]  # by question, but for those in free text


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


def _drawn_seeds(secret: str, lesson: Lesson, student: str, seeds: int) -> Iterator[int]:
    for attempt in count():
        message = f"{lesson.name}\n{student}\n{attempt}".encode()
        yield int.from_bytes(hmac.digest(secret.encode(errors="replace"), message, "sha256")) % seeds


def _answers_if_it_suits(sheet: Sheet) -> dict[str, Value] | None:
    if "suits" in sheet.head.fields and not sheet.bare.value(sheet.head.fields["suits"]):
        return None
    found: dict[str, Value] = {}
    for question in (each for each in sheet.lesson.questions if "answer" in each.fields):
        right = answers.right_answer(sheet.setting(question), question)
        found[question.title.text] = (
            round(right, question.digits)
            if isinstance(right, float)
            else spelled(right)
            if isinstance(right, bool)
            else right
        )
    return found


def _are_alike(one: dict[str, Value], other: dict[str, Value]) -> bool:
    numbers = [name for name, value in one.items() if isinstance(value, float)]
    return 2 * sum(one[name] == other[name] for name in numbers) > len(numbers)


def assignments(lesson: Lesson, lab: Lab[Any], students: Sequence[str], secret: str | None) -> Iterator[Assignment]:
    """In the roster's order, so that a student who is added at its end changes nobody else's sheet."""
    if lesson.homework is None:
        raise LessonError(f"The lesson {lesson.name} has no part “# Homework”. Add one, or choose another lesson.")
    written = lesson.homework.fields.get("seeds")
    seeds = int(Setting(lab, "").value(written)) if written else _SEEDS
    given: list[Assignment] = []
    tried, in_order = set[int](), iter(range(seeds))
    for student in students:
        candidates: Iterable[int] = in_order if secret is None else _drawn_seeds(secret, lesson, student, seeds)
        for seed in (seed for seed in islice(candidates, _MOST_TRIES) if seed not in tried):
            tried.add(seed)
            found = _answers_if_it_suits(sheet := Sheet(lesson, lab, seed))
            if found is not None and not any(_are_alike(found, other.answers) for other in given):
                given.append(Assignment(student, sheet, found))
                yield given[-1]
                break
        else:
            raise RelulabError(
                f"Only {len(given):,} of {seeds:,} networks give clear answers of their own. Set the homework for "
                "fewer students, or if it draws on a run's census, publish a run with a larger --sweep."
            )


def link(site: str, given: Assignment) -> str:
    student, sheet, _ = given
    ticket = {"lesson": sheet.lesson.name, "sheet": Ticket.write(Ticket(student, sheet.seed, sheet.run))}
    return f"{site}/{sheet.lesson.lab.name}/index.html?{sheet.setting().link}&{urlencode(ticket)}"


def _key_row(site: str, given: Assignment) -> dict[str, object]:
    student, sheet, right = given
    marking = []
    for question in sheet.lesson.questions:
        kind = {float: "number", int: "count", str: "word"}.get(type(right.get(question.title.text)), "free")
        marking.append(f"{question.title.text}={kind}" + f":{question.within}" * (kind in ("number", "count")))
    return {
        "student": student,
        "seed": sheet.seed,
        "link": link(site, given),
        **sheet.variables,
        **right,
        "marking": " ".join(marking),
    }


def files(given: Sequence[Assignment], site: str, credit: str) -> dict[str, bytes]:
    sheets = [handouts.sheet_article(each.sheet, each.student, link(site, each), credit) for each in given]
    key = [_key_row(site, each) for each in given]
    return {
        **{
            f"sheet-{at:03}.html": handouts.document(f"Homework sheet {at}", sheet)
            for at, sheet in enumerate(sheets, 1)
        },
        "all-sheets.html": handouts.document("Homework sheets", "".join(sheets)),
        "answer-key.csv": to_csv(list(key[0]), [list(row.values()) for row in key]),
    }
