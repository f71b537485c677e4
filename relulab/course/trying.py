"""An exercise, and trying a student's function on it."""

import ast
import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import EditError

Function = Callable[..., Any]
Case = tuple[Any, ...]


class Outcome(NamedTuple):
    passed: bool
    said: str  # plain text, whose lines matter


@dataclass(frozen=True, eq=False)
class Exercise:
    solution: Function  # its name, arguments and docstring are also the stub's
    cases: Callable[[], Iterable[Case]]  # the simplest first
    mistakes: Mapping[Any, str]  # wrong functions, each with its hint
    in_the_lab: Callable[[Function], dict[str, Any]]  # the members of the lab's scene that then use the function
    where: str  # where the student sees that
    within: float = 1e-5

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.solution).parameters)

    def code(self, is_solved: bool) -> str:
        """The stub or the solution, without the types, which a beginner does not need."""
        source = Path(inspect.getfile(self.solution)).read_text(encoding="utf-8")
        node = next(
            node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == self.name
        )
        body = source.splitlines()[node.body[0].lineno - 1 : (node if is_solved else node.body[0]).end_lineno]
        return "\n".join(
            [f"def {self.name}({', '.join(self._arguments)}):", *body, *["    return ..."] * (not is_solved)]
        )

    def check(self, function: Function) -> Outcome:
        cases = list(self.cases())
        problem = next(filter(None, (self._call(function, case)[1] for case in cases)), "")
        if not problem:
            return Outcome(True, f"It is right on all {len(cases)} inputs.")
        hints = (
            hint for wrong, hint in self.mistakes.items() if all(self._does_as(function, wrong, case) for case in cases)
        )
        return Outcome(False, "\n\n".join(filter(None, [next(hints, ""), problem])))

    def _does_as(self, function: Function, mistake: Function, case: Case) -> bool:
        one, other = (_attempt(each, case) for each in (function, mistake))
        if isinstance(one, BaseException) or isinstance(other, BaseException):
            return type(one) is type(other)
        return not _difference(one, other, self.within)

    def _call(self, function: Function, case: Case) -> tuple[Any, str]:
        """What it returns, and what is wrong with that."""
        found = _attempt(function, case)
        problem = (
            explained(found)
            if isinstance(found, BaseException)
            else _difference(found, self.solution(*case), self.within)
        )
        given = (f"  {name} = {_shown(value)}" for name, value in zip(self._arguments, case, strict=True))
        return found, problem and "\n".join([problem, "The input was:", *given])

    def adapting(self, function: Function) -> Callable[[Any], Any]:
        """From a lab's scene to one that runs on the function. It never shows a wrong number as the network's."""

        def watched(*case: Any) -> Any:
            found, problem = self._call(function, case)
            if problem:
                raise EditError(f"{self.name} passed its checks, but fails on the lab's own numbers. {problem}")
            return tuple(map(np.asarray, found)) if isinstance(found, tuple) else np.asarray(found, dtype=float)

        members = self.in_the_lab(watched)
        return lambda scene: type("Scene", (type(scene),), members)(
            *(getattr(scene, each.name) for each in fields(scene))
        )


def _attempt(function: Function, case: Case) -> Any:
    try:
        with np.errstate(all="ignore"):
            return function(*deepcopy(case))
    except (Exception, SystemExit) as error:
        return error


def explained(error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == YOUR_CODE]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
    words = error.msg if isinstance(error, SyntaxError) else str(error)[:400]
    return f"Python stopped{f' at line {line}' * bool(line)} with {type(error).__name__}: {words}"


YOUR_CODE = "<your code>"


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size > 24:
        return f"an array of the shape {value.shape}"
    return str(np.round(value, 4).tolist() if isinstance(value, np.ndarray | float) else value)[:300]


def _difference(found: Any, expected: Any, within: float) -> str:
    """Empty if there is none."""
    if found is None or found is ...:
        return "It gives nothing back yet. Its last line must be “return” and then the result."
    if isinstance(expected, tuple):
        if not isinstance(found, Sequence) or len(found) != len(expected):
            return f"It must return {len(expected)} things, with a comma between them."
        problems = (_difference(*pair, within) for pair in zip(found, expected, strict=True))
        return next(
            (f"Look at its result number {at}. {problem}" for at, problem in enumerate(problems, 1) if problem), ""
        )
    try:
        numbers, wanted = np.asarray(found, dtype=float), np.asarray(expected, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return f"It returns a {type(found).__name__}, and should return numbers."
    if numbers.shape != wanted.shape:
        has, needs = (f"the shape {each.shape}" if each.ndim else "a single number" for each in (numbers, wanted))
        return f"It returns {has}, and should return {needs}."
    wrong = np.argwhere(~np.isclose(numbers, wanted, rtol=within, atol=within, equal_nan=True))
    if not len(wrong):
        return ""
    at = tuple(wrong[0].tolist())
    return f"It gives {numbers[at]:.5g}{f' at {list(at)}' * bool(at)}, and should give {wanted[at]:.5g}."


def usual(scene: Any, name: str) -> Any:
    """What a property of an adapted scene is in the lab's own."""
    own = vars(type(scene).__base__)[name]
    return own.__get__(scene) if isinstance(own, property) else own.func(scene)


def drawn(*shapes: tuple[int, ...], seed: int) -> list[Any]:
    """Arrays of small round numbers, which a student can check on paper."""
    draw = np.random.RandomState(seed)
    return [(draw.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3], shape or 1).reshape(shape))[()] for shape in shapes]
