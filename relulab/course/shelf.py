"""Where lessons are found, and the glossary that they share."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from relulab.course import LABS_WITH_LESSONS
from relulab.course.lessons import Lesson, Part, Written, parse
from relulab.errors import LessonError
from relulab.kit.numbers import joined
from relulab.labs import LESSON_VARIABLE, shipped_folder

_MOST_BYTES = 1_000_000
_PACKED = "lessons/course.json"


class _Course(NamedTuple):
    lessons: tuple[Lesson, ...]
    glossary: dict[str, str]  # each term's meaning, as HTML


def folder() -> Path:
    return shipped_folder() / "lessons"


@cache
def _course() -> _Course:
    if (ready := shipped_folder() / _PACKED).is_file():
        return msgspec.json.decode(ready.read_bytes(), type=_Course)
    from relulab.course.markup import Markup

    files = sorted(folder().glob("[0-9]*.md"))
    entries = re.findall(r"(?m)^- \*\*(.+?)\*\*: (.+)", (folder() / "glossary.md").read_text(encoding="utf-8"))
    return _Course(
        tuple(parse(path.read_text(encoding="utf-8"), path.name, path.parent) for path in files),
        {term: Markup().inline(Written(meaning, "glossary.md")).html for term, meaning in entries},
    )


def shipped() -> tuple[Lesson, ...]:
    """In the course's order. On a site, they are the ones that its lecturer chose."""
    return _course().lessons


def glossary() -> dict[str, str]:
    return _course().glossary


def packed(lessons: Sequence[Lesson]) -> dict[str, bytes]:
    """The files for a site: its lessons ready-made, so that a browser needs no Markdown, and no homework's answers."""
    from relulab.course.private import without_answers

    return {
        _PACKED: msgspec.json.encode(_Course(tuple(map(without_answers, lessons)), glossary())),
        LABS_WITH_LESSONS: "\n".join(sorted({each.lab.name for each in lessons})).encode(),
    }


def text_of(path: Path) -> str:
    from relulab.reader.text import decode  # slow to import, and only for a lecturer's file

    if path.stat().st_size > _MOST_BYTES:
        raise LessonError(f"{path} has more than the limit of 1 MB for a lesson. Is it the right file?")
    return decode(path.read_bytes(), None).content


def find(given: str) -> Lesson:
    """By its file, or else by its name or its number in the course."""
    from relulab.kit.files import user_path

    if (path := user_path(given)).is_file():
        return parse(text_of(path), path.name, path.parent)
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
def _spellings() -> dict[str, str]:
    plurals = {term + ending: term for term in glossary() for ending in ("s", "es")}
    plurals |= {term[:-1] + "ies": term for term in glossary() if term.endswith("y")}
    return {spelling.lower(): term for spelling, term in (plurals | {term: term for term in glossary()}).items()}


@lru_cache(1000)
def _terms_in(step: Part, with_reason: bool) -> list[str]:
    """Where terms overlap, as “logit” and “logit lens” do, the longest counts."""
    text = " ".join([step.prose.text, step.says("ask"), step.says("because") if with_reason else ""])
    words = re.findall(r"[\w-]+|[^\w\s*]", re.sub(r"`[^`]*`|\{[^{}]*\}|\$[^$]*\$|\]\([^()]*\)", ".", text).lower())
    found, at, spellings = dict[str, None](), 0, _spellings()
    while at < len(words):
        length = next((length for length in (3, 2, 1) if " ".join(words[at : at + length]) in spellings), 0)
        if length:
            found[spellings[" ".join(words[at : at + length])]] = None
        at += length or 1
    return list(found)


def terms(
    lessons: Sequence[Lesson], lesson: Lesson, number: int, with_reason: bool = True
) -> tuple[list[str], list[str]]:
    """Those that first appear in this step, and its others. A lesson that is not in the course stands alone."""
    earlier = lessons[: lessons.index(lesson)] if lesson in shipped() and lesson in lessons else []
    steps = [*(step for each in earlier for step in each.steps), *lesson.steps[: number - 1]]
    met = {term for step in steps for term in _terms_in(step, True)}
    here = _terms_in(lesson.steps[number - 1], with_reason)
    return [term for term in here if term not in met], [term for term in here if term in met]
