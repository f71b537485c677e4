"""Where lessons are found, and the glossary that they share."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from relulab.course.lessons import Lesson, Part, parse
from relulab.errors import LessonError
from relulab.kit.files import user_path
from relulab.kit.numbers import joined
from relulab.labs import LESSON_VARIABLE, shipped_folder

_MOST_BYTES = 1_000_000


def folder() -> Path:
    return shipped_folder() / "lessons"


@cache
def shipped() -> tuple[Lesson, ...]:
    """In the course's order. On a site, a lecturer's own are among them."""
    lessons = (parse(path.read_text(encoding="utf-8"), path.name) for path in sorted(folder().glob("[0-9]*.md")))
    return tuple({lesson.name: lesson for lesson in lessons}.values())


def text_of(path: Path) -> str:
    from relulab.reader.text import decode  # slow to import, and only for a lecturer's file

    if path.stat().st_size > _MOST_BYTES:
        raise LessonError(f"{path} has more than the limit of 1 MB for a lesson. Is it the right file?")
    return decode(path.read_bytes(), None).content


def find(given: str) -> Lesson:
    """By its file, or else by its name or its number in the course."""
    if (path := user_path(given)).is_file():
        return parse(text_of(path), path.name)
    for number, lesson in enumerate(shipped(), 1):
        if given.strip().lower() in (lesson.name, str(number)):
            return lesson
    raise LessonError(
        f"There is no lesson {given!r}. Give a file, or {joined([each.name for each in shipped()], 'or')}."
    )


def course(own: Iterable[Lesson] = ()) -> list[Lesson]:
    """One of these takes the place of a shipped lesson of the same name. The others come last."""
    return list({lesson.name: lesson for lesson in (*shipped(), *own)}.values())


def chosen() -> list[Lesson]:
    return [find(given)] if (given := os.environ.get(LESSON_VARIABLE)) else []


@cache
def glossary() -> dict[str, str]:
    return dict(re.findall(r"(?m)^- \*\*(.+?)\*\*: (.+)", (folder() / "glossary.md").read_text(encoding="utf-8")))


@cache
def _any_term() -> re.Pattern[str]:
    return re.compile(
        rf"\b({'|'.join(map(re.escape, sorted(glossary(), key=len, reverse=True)))})(?:s|es)?\b", re.IGNORECASE
    )


def _terms_in(step: Part, with_reason: bool = True) -> list[str]:
    spelled = {term.lower(): term for term in glossary()}
    words = re.sub(
        r"`.*?`|{.*?}", "", " ".join([*step.prose.split(), step.says("ask"), step.says("because") * with_reason])
    )
    return list(dict.fromkeys(spelled[term.lower()] for term in _any_term().findall(words)))


def terms(
    lessons: Sequence[Lesson], lesson: Lesson, number: int, with_reason: bool = True
) -> tuple[list[str], list[str]]:
    """Those that first appear in this step, and its others. A lecturer's lesson may be a student's first."""
    earlier = lessons[: lessons.index(lesson)] if lesson in shipped()[:5] else []
    steps = [*(step for each in earlier for step in each.steps), *lesson.steps[: number - 1]]
    met, here = {term for step in steps for term in _terms_in(step)}, _terms_in(lesson.steps[number - 1], with_reason)
    return [term for term in here if term not in met], [term for term in here if term in met]
