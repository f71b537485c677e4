"""A step's exercise, which is one of its lab's or is defined in the lesson's file.

This is the one place where a lesson's own code runs. It is its lecturer's, and runs with the rights of the process.
"""

import inspect
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np

from relulab.course.exercises import exercises_of
from relulab.course.lessons import Lesson, Part, Written
from relulab.course.trying import Case, Exercise, Function
from relulab.kit.numbers import joined

_MOST_CASES = 200


def exercise_of(lesson: Lesson, step: Part) -> Exercise | None:
    if "exercise" not in step.fields:
        return None
    if step.has_code:
        return _defined(step)
    if step.says("exercise") not in (known := exercises_of(lesson.lab.name)):
        raise step.fields["exercise"].error(
            f"this lab's exercises are {joined(list(known) or ['none'])}. To define another, add “start:”, "
            "“solution:” and “inputs:”, each above a block of code."
        )
    return known[step.says("exercise")]


def name_of(part: Part) -> str:
    """Of the function to write: as `exercise:` says, or else the last in the starting code. It runs nothing."""
    names: list[str] = re.findall(r"(?m)^def +(\w+)", part.says("start"))
    name = part.says("exercise") or (names[-1] if names else "")
    if name not in names:
        raise part.fields["start"].error(f"this code must have a line that begins with “def {name or 'name'}(”.")
    return name


def _ran(code: Written, names: dict[str, Any]) -> dict[str, Any]:
    try:
        exec(compile(code.text, code.where, "exec"), names)
    except (Exception, SystemExit) as error:
        raise code.error(f"this code stops with {type(error).__name__}: {error}") from None
    return names


def function(code: Written, name: str, after: Written | None = None) -> Function:
    """`after` is the starting code, whose imports and helpers this code may use."""
    names = _ran(after, {"np": np}) if after else {"np": np}
    names.pop(name, None)
    found: Function | None = _ran(code, names).get(name)
    if not callable(found):
        raise code.error(f"this code must define the function {name}.")
    return found


def cases(part: Part, names: Mapping[str, Any] | None = None) -> list[Case]:
    """The arguments of each call in `inputs:`. `names` are defined for it, besides np."""
    name, found = name_of(part), list[Case]()
    started = _ran(part.fields["start"], {"np": np})
    signature = inspect.signature(started[name])

    def record(*arguments: Any, **named: Any) -> None:
        if len(found) == _MOST_CASES:
            raise ValueError(f"it may call {name} at most {_MOST_CASES} times")
        bound = signature.bind(*arguments, **named)
        bound.apply_defaults()
        found.append(deepcopy(bound.args))

    _ran(part.fields["inputs"], {**started, **(names or {}), name: record})
    if not found:
        raise part.fields["inputs"].error(f"this code must call the function, once for each input: {name}(…).")
    return found


@lru_cache(100)
def _defined(step: Part) -> Exercise:
    name, start = name_of(step), step.fields["start"]
    inputs = cases(step, {"rng": np.random.RandomState(0)})
    return Exercise(
        function(step.fields["solution"], name, start),
        lambda: inputs,
        {function(mistake.code, name, start): mistake.hint for mistake in step.mistakes},
        within=step.within if "within" in step.fields else Exercise.within,
        written=(start.text, step.says("solution")),
    )


def check(step: Part) -> None:
    """Raise unless the step's own exercise can be passed, and its inputs catch the starting code and each mistake."""
    exercise, solution = _defined(step), step.fields["solution"]
    if not (outcome := exercise.check(exercise.solution)).passed:
        cause = outcome.said.replace("\n", " ")
        raise solution.error(f"the solution must return the same result each time, on each of the inputs. {cause}")
    wrong = [(step.fields["start"], function(step.fields["start"], exercise.name))]
    wrong += zip((mistake.code for mistake in step.mistakes), exercise.mistakes, strict=True)
    for code, each in wrong:
        if exercise.check(each).passed:
            raise code.error("this code passes on all the inputs. Add one on which it is wrong.")
