"""Exercises in a student's own notebook: the public check, and the notebooks that call it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from string import Template
from typing import Any, NamedTuple

from relulab.course import defined, shelf
from relulab.course.guide import Guided
from relulab.course.lessons import Lesson, Part
from relulab.course.trying import Exercise, Function, source_of
from relulab.errors import SettingsError
from relulab.kit import page
from relulab.kit.numbers import joined

_NOTEBOOK = Template("""import marimo

app = marimo.App(width="full", app_title="relulab: $name")


@app.cell(hide_code=True)
def the_task(mo):
    mo.Html($task)
    return
$given

@app.cell
def your_function($needs):
$stub

    return ($name,)


@app.cell(hide_code=True)
def the_check($name, mo, relulab):
    checked = relulab.check_exercise("$name", $name$lesson)
    checked
    return (checked,)


@app.cell(hide_code=True)
def the_lab(checked, mo):
    mo.stop(not checked.passed, mo.md("Once your function passes, the lab appears here."))
    bench = checked.lab()
    bench
    return


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    import relulab

    return mo, np, relulab


if __name__ == "__main__":
    app.run()
""")


_GIVEN = Template("""

@app.cell
def given(np):
$code

    return ($names,)
""")


class Home(NamedTuple):
    lesson: Lesson
    number: int

    @property
    def exercise(self) -> Exercise:
        found = defined.exercise_of(self.lesson, self.lesson.steps[self.number - 1])
        assert found is not None
        return found


def _homes(lessons: Sequence[Lesson]) -> dict[str, Home]:
    """Each exercise's first step, by the exercise's name."""
    homes: dict[str, Home] = {}
    for lesson in lessons:
        for number, step in enumerate(lesson.steps, 1):
            if "exercise" in step.fields:
                homes.setdefault(step.says("exercise"), Home(lesson, number))
    return homes


def _task(step: Part) -> str:
    """The lesson's own HTML, since marimo's Markdown would let raw HTML through, and fetch pictures."""
    hints = "".join(page.folded(f"Hint {at}", hint.html) for at, hint in enumerate(step.hints, 1))
    ask = step.fields["ask"].html if "ask" in step.fields else ""
    told = f"<h2>{step.heading}</h2>{step.prose.html}{ask}<p>Then run the cell with Ctrl+Enter.</p>"
    hints = hints and f"<p>Try it before you open a hint.</p>{hints}"
    return f'<div class="markdown prose dark:prose-invert">{told}{hints}</div>'


def notebooks(lessons: Sequence[Lesson] | None = None) -> dict[str, str]:
    """One for each exercise, by its file's name. That of a lecturer's lesson needs the lesson's file beside it."""
    written = {}
    for name, home in _homes(lessons or shelf.shipped()).items():
        step, exercise = home.lesson.steps[home.number - 1], home.exercise
        given = [each.__name__ for each in exercise.given]
        code = textwrap.indent("\n\n".join(map(source_of, exercise.given)), "    ")
        file = home.lesson.head.title.where.rpartition(", line ")[0]
        written[f"exercise_{name}.py"] = _NOTEBOOK.substitute(
            name=name,
            task=repr(_task(step)),
            given=_GIVEN.substitute(code=code, names=", ".join(given)) if given else "",
            needs=", ".join(["np", *given]),
            stub=textwrap.indent(exercise.code(is_solved=False), "    "),
            lesson="" if home.lesson in shelf.shipped() else f", lesson=mo.notebook_dir() / {file!r}",
        )
    return written


@dataclass(frozen=True)
class Checked:
    passed: bool
    said: str
    _home: Home = field(repr=False)
    _function: Function = field(repr=False)

    def lab(self) -> Any:
        """The exercise's lab as a marimo element, which runs on the function."""
        from relulab.kit.widget import Widget

        if not self.passed:
            raise SettingsError(f"The lab runs on a function only once it passes. {self.said}")
        lesson, number = self._home
        address, passed = f"lesson={lesson.name}&lesson_step={number}", {self._home.exercise.name: self._function}
        return Widget(Guided(lesson.lab.made(), address, passed, [lesson]))

    def _repr_html_(self) -> str:
        verdict = "✓ It passes." if self.passed else "Not yet."
        return f'<div><b>{verdict}</b><pre style="white-space:pre-wrap">{page.verbatim(self.said)}</pre></div>'


def check_exercise(name: str, function: Function, *, lesson: str | PathLike[str] | None = None) -> Checked:
    """Try your function for one of the course's exercises on several inputs, and learn what differs.

    `lesson` is the file of a lecturer's lesson that defines the exercise. Its code then runs, so it must be trusted.
    """
    homes = _homes(shelf.shipped() if lesson is None else [shelf.find(str(lesson))])
    if name not in homes:
        raise SettingsError(f"There is no exercise {name!r}. Choose {joined(list(homes) or ['another lesson'], 'or')}.")
    if not callable(function):
        raise TypeError(f"Pass the function itself, without calling it, and not a {type(function).__name__}.")
    return Checked(*homes[name].exercise.check(function), homes[name], function)
