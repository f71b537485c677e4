"""An exercise, and trying a student's function on it."""

import ast
import inspect
import io
import linecache
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relulab.course.slips import YOUR_CODE, explained
from relulab.errors import EditError

Function = Callable[..., Any]
Case = tuple[Any, ...]
_MOST_PRINTED = 2000  # characters


class Outcome(NamedTuple):
    passed: bool
    said: str  # plain text, whose lines matter


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text[: max(0, _MOST_PRINTED - self.tell())])  # an endless loop must not fill the memory


def run_code(
    code: str, name: str, use: Callable[[Function], Outcome], given: Sequence[Function] = ()
) -> tuple[Outcome, Function | None]:
    """Run a student's code, and `use` its function. That has this process's rights, so it is only for their browser."""
    names: dict[str, Any] = {"np": np} | {each.__name__: each for each in given}
    linecache.cache[YOUR_CODE] = (len(code), None, code.splitlines(keepends=True), YOUR_CODE)
    with redirect_stdout(printed := _Printed()):
        try:
            exec(compile(code, YOUR_CODE, "exec"), names)
        except (Exception, SystemExit) as error:
            return Outcome(False, explained(error)), None
        if not callable(function := names.get(name)):
            return Outcome(False, f"There is no function called {name}. Keep the line that begins with def."), None
        outcome = use(function)
    if printed.getvalue():
        outcome = outcome._replace(said=f"{outcome.said}\n\nIt printed:\n{printed.getvalue()}")
    return outcome, function


@cache
def source_of(function: Function, is_whole: bool = True) -> str:
    """All of it, or only as far as its docstring. The types are left out, since a beginner does not need them."""
    source, name = Path(inspect.getfile(function)).read_text(encoding="utf-8"), function.__name__
    node = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == name)
    body = source.splitlines()[node.body[0].lineno - 1 : (node if is_whole else node.body[0]).end_lineno]
    arguments = (str(each.replace(annotation=each.empty)) for each in inspect.signature(function).parameters.values())
    return "\n".join([f"def {name}({', '.join(arguments)}):", *body])


@dataclass(frozen=True, eq=False)
class Exercise:
    solution: Function  # its name, arguments and docstring are also the stub's
    cases: Callable[[], Iterable[Case]]  # the simplest first
    mistakes: Mapping[Any, str] = field(default_factory=dict)  # wrong functions, each with its hint
    in_the_lab: Callable[[Function], dict[str, Any]] | None = None  # the scene's members that then use the function
    where: str = ""  # where the student sees that
    within: float = 1e-5
    given: Sequence[Function] = ()  # what the student's code may call, besides np
    written: tuple[str, str] | None = None  # the stub and the solution, where a lesson's file gives them

    @property
    def name(self) -> str:
        return self.solution.__name__

    def code(self, is_solved: bool) -> str:
        """The stub or the solution."""
        if self.written:
            return self.written[is_solved]
        return source_of(self.solution) if is_solved else f"{source_of(self.solution, False)}\n    return ..."

    def run(self, code: str) -> tuple[Outcome, Function | None]:
        return run_code(code, self.name, self.check, self.given)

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
        if isinstance(found, BaseException):
            problem = explained(found, getattr(getattr(function, "__code__", None), "co_filename", YOUR_CODE))
        else:
            problem = _difference(found, self.solution(*deepcopy(case)), self.within)
        arguments = inspect.signature(self.solution).parameters
        given = (f"  {name} = {_shown(value)}" for name, value in zip(arguments, case, strict=False))
        return found, problem and "\n".join([problem, "The input was:", *given])

    def adapting(self, function: Function) -> Callable[[Any], Any]:
        """From a lab's scene to one that runs on the function. It never shows a wrong number as the network's."""

        def watched(*case: Any) -> Any:
            found, problem = self._call(function, case)
            if problem:
                raise EditError(f"{self.name} passed its checks, but fails on the lab's own numbers. {problem}")
            return tuple(map(np.asarray, found)) if isinstance(found, tuple) else np.asarray(found, dtype=float)

        if self.in_the_lab is None:
            return lambda scene: scene
        members = self.in_the_lab(watched)
        return lambda scene: type("Scene", (type(scene),), members)(
            *(getattr(scene, each.name) for each in fields(scene))
        )


def _plain(found: Any) -> Any:
    """With NumPy's arrays in the place of torch's tensors, which may carry a gradient."""
    if hasattr(found, "requires_grad"):
        return np.array(found.tolist())
    if isinstance(found, list | tuple):
        return [*map(_plain, found)] if isinstance(found, list) else (*map(_plain, found),)
    return found


def _attempt(function: Function, case: Case) -> Any:
    try:
        with np.errstate(all="ignore"):
            return _plain(function(*deepcopy(case)))
    except (Exception, SystemExit) as error:
        return error


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size > 24:
        return f"an array of the shape {value.shape}"
    if callable(value):
        return "a function"
    if isinstance(value, np.ndarray | float):
        value = (np.round(value, 4) if np.asarray(value).dtype.kind == "f" else np.asarray(value)).tolist()
    return str(value)[:300]


def _numbers(value: Any) -> Any:
    """None unless it is a real number, or a table of them. NumPy itself would read the text "1.5" as one."""
    try:
        array = np.asarray(value)
        is_real = array.dtype.kind in "biuf" or (array.dtype == object and all(isinstance(x, Real) for x in array.flat))
        return array.astype(float) if is_real else None
    except (TypeError, ValueError, OverflowError):
        return None


def _difference(found: Any, expected: Any, within: float) -> str:
    """Empty if there is none."""
    if found is None or found is ...:
        return "It gives nothing back yet. Its last line must be “return” and then the result."
    wanted = None if isinstance(expected, tuple) else _numbers(expected)
    if wanted is None:
        return _difference_in_parts(found, expected, within)
    if (numbers := _numbers(found)) is None:
        kind = "text" if isinstance(found, str | bytes) else f"a {type(found).__name__} that is not made of numbers"
        return f"It returns {kind}, and should return {'numbers' if wanted.ndim else 'a number'}."
    if numbers.shape != wanted.shape:
        has, needs = (f"the shape {each.shape}" if each.ndim else "a single number" for each in (numbers, wanted))
        return f"It returns {has}, and should return {needs}."
    wrong = np.argwhere(~np.isclose(numbers, wanted, rtol=within, atol=within, equal_nan=True))
    if not len(wrong):
        return ""
    at = tuple(wrong[0].tolist())
    place = f" at {list(at)}" if at else ""
    return f"It gives {numbers[at]:.5g}{place}, and should give {wanted[at]:.5g}."


def _difference_in_parts(found: Any, expected: Any, within: float) -> str:
    """For several results at once, and for words."""
    if isinstance(expected, dict):
        if not isinstance(found, dict) or found.keys() != expected.keys():
            return f"It must return a dict with the keys {_shown(list(expected))}."
        parts = {f"under {name!r}": (found[name], each) for name, each in expected.items()}
    elif isinstance(expected, tuple | list | np.ndarray):
        is_several = isinstance(found, tuple | list) or (isinstance(found, np.ndarray) and found.ndim > 0)
        if not is_several or len(found) != len(expected):
            return f"It must return {len(expected)} things, with a comma between them."
        parts = {f"number {at}": pair for at, pair in enumerate(zip(found, expected, strict=True), 1)}
    else:
        is_same = isinstance(found, str if isinstance(expected, str) else type(expected)) and found == expected
        return "" if is_same else f"It gives {repr(found)[:300]}, and should give {repr(expected)[:300]}."
    problems = ((name, _difference(*pair, within)) for name, pair in parts.items())
    return next((f"Look at its result {name}. {problem}" for name, problem in problems if problem), "")


def usual(scene: Any, name: str) -> Any:
    """What a property of an adapted scene is in the lab's own."""
    own = inspect.getattr_static(type(scene).__base__, name)
    return own.__get__(scene) if isinstance(own, property) else own.func(scene)


def drawn(*shapes: tuple[int, ...], seed: int) -> list[Any]:
    """Arrays of small round numbers, which a student can check on paper."""
    draw = np.random.RandomState(seed)
    return [(draw.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3], shape or 1).reshape(shape))[()] for shape in shapes]
