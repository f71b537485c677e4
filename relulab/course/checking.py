"""Exercises in a student's own notebook: the public check, and the notebooks that call it."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import Template
from typing import Any, NamedTuple

from relulab.course import shelf
from relulab.course.exercises import exercises_of
from relulab.course.guide import Guided
from relulab.course.lessons import Lesson
from relulab.course.trying import Exercise, Function
from relulab.errors import SettingsError
from relulab.kit import page
from relulab.kit.numbers import joined

_NOTEBOOK = Template('''import marimo

app = marimo.App(width="full", app_title="relulab: $name")


@app.cell(hide_code=True)
def the_task(mo):
    mo.md("""
$task
    """)
    return


@app.cell
def your_function(np):
$stub

    return ($name,)


@app.cell(hide_code=True)
def the_check($name, relulab):
    checked = relulab.check_exercise("$name", $name)
    checked
    return (checked,)


@app.cell(hide_code=True)
def the_lab(checked, mo):
    mo.stop(not checked.passed, mo.md("Once your function passes, the lab appears here and runs on it."))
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
''')


class Home(NamedTuple):
    exercise: Exercise
    lesson: Lesson
    step: int


def _homes() -> Iterator[Home]:
    for lesson in shelf.shipped():
        for number, step in enumerate(lesson.steps, 1):
            if "exercise" in step.fields:
                yield Home(exercises_of(lesson.lab.name)[step.says("exercise")], lesson, number)


def notebooks() -> dict[str, str]:
    """One for each exercise, by its file's name."""
    written = {}
    for exercise, lesson, number in _homes():
        step = lesson.steps[number - 1]
        task = (
            f"## {step.title.text}\n\n{step.prose.strip()}\n\n**{step.says('ask')}** Then run the cell with Ctrl+Enter."
        )
        task += f"\n\n/// details | Hint\n{step.says('hint')}\n///"
        parts = {"task": task, "stub": exercise.code(is_solved=False)}
        indented = {name: textwrap.indent(text, "    ") for name, text in parts.items()}
        written[f"exercise_{exercise.name}.py"] = _NOTEBOOK.substitute(name=exercise.name, **indented)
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
        exercise, lesson, number = self._home
        return Widget(
            Guided(lesson.lab.made(), f"lesson={lesson.name}&lesson_step={number}", {exercise.name: self._function})
        )

    def _repr_html_(self) -> str:
        verdict = "✓ It passes." if self.passed else "Not yet."
        return f'<div><b>{verdict}</b><pre style="white-space:pre-wrap">{page.verbatim(self.said)}</pre></div>'


def check_exercise(name: str, function: Function) -> Checked:
    """Try your function for one of the course's exercises on several inputs, and learn what differs."""
    homes = {home.exercise.name: home for home in _homes()}
    if name not in homes:
        raise SettingsError(f"There is no exercise {name!r}. Choose {joined(list(homes), 'or')}.")
    if not callable(function):
        raise TypeError(f"Pass the function itself, without calling it, and not a {type(function).__name__}.")
    return Checked(*homes[name].exercise.check(function), homes[name], function)
