"""A question that asks for code. It is marked by what the code returns for that student's own inputs.

The student's function runs in their browser, and the lecturer's solution when the key is made. Marking only compares
the two lists of results.
"""

import math
import zlib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from relulab.course import defined
from relulab.course.lessons import Part
from relulab.course.slips import explained
from relulab.course.trying import Case, Function, Outcome, run_code
from relulab.kit.numbers import shortened

_USUAL_TOLERANCE = 1e-5
_MOST_VALUES = 1000  # they must fit into one cell of a spreadsheet


class Ran(NamedTuple):
    results: list[Any] | None  # None if it stopped
    said: str  # plain text, whose lines matter


def tolerance(question: Part) -> float:
    return question.within if "within" in question.fields else _USUAL_TOLERANCE


def _inputs(question: Part, seed: int) -> list[Case]:
    """This runs the lecturer's code. RandomState, unlike NumPy's newer generators, draws the same in every version."""
    rng = np.random.RandomState([seed % 2**32, zlib.crc32(question.title.text.encode())])
    return defined.cases(question, {"rng": rng})


def as_data(value: Any) -> Any:
    """As JSON can hold it. Arrays, tuples and lists all become lists."""
    if hasattr(value, "tolist"):
        return as_data(value.tolist())
    if isinstance(value, list | tuple | range):
        return [as_data(each) for each in value]
    if isinstance(value, Mapping):
        return {str(name): as_data(each) for name, each in value.items()}
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else str(value)
    if isinstance(value, int | str):
        return value
    what = "nothing" if value is None or value is ... else f"a {type(value).__name__}"
    raise TypeError(f"the function returns {what}, and must return numbers, arrays or words")


def _size(data: Any) -> int:
    parts = data.values() if isinstance(data, dict) else data
    return sum(map(_size, parts)) if isinstance(data, list | dict) else 1


def _results(function: Function, cases: Sequence[Case]) -> list[Any]:
    with np.errstate(all="ignore"):
        results = [as_data(function(*deepcopy(case))) for case in cases]
    if _size(results) > _MOST_VALUES:
        raise ValueError(f"the function returns more than the limit of {_MOST_VALUES:,} values in all")
    return results


def run(question: Part, code: str, seed: int) -> Ran:
    """Call a student's function on their inputs. It has all the rights of this process, so only a browser may."""
    cases, results = _inputs(question, seed), list[Any]()

    def call(function: Function) -> Outcome:
        try:
            results.extend(_results(function, cases))
        except (Exception, SystemExit) as error:
            return Outcome(False, explained(error))
        given = ", ".join(map(_shown, cases[0]))
        return Outcome(True, f"Your first input is\n  {given}\nand it returns\n  {_shown(results[0])}")

    outcome, _ = run_code(code, defined.name_of(question), call)
    return Ran(results if outcome.passed else None, outcome.said)


def _shown(value: Any) -> str:
    try:
        return shortened(str(np.round(value, 4).tolist()), 200)
    except (TypeError, ValueError):  # words, or lists of several lengths
        return shortened(repr(value), 200)


def right_results(question: Part, seed: int) -> list[Any]:
    """This runs the lecturer's solution."""
    if (solution := question.fields.get("solution")) is None:
        raise question.title.error("a question with “start:” needs “solution:” too.")
    function = defined.function(solution, defined.name_of(question), question.fields["start"])
    cases = _inputs(question, seed)
    try:
        return _results(function, cases)
    except (Exception, SystemExit) as error:
        raise solution.error(f"this code stops with {type(error).__name__}: {error}") from None


def check(question: Part) -> None:
    """Raise unless each student's results are their own, and will be the same in their browser."""
    first, again, *others = (right_results(question, seed) for seed in (0, 0, 1, 2, 3, 4))
    if first != again:
        raise question.fields["inputs"].error("the results change from run to run. Draw random numbers from rng only.")
    if all(results == first for results in others):
        raise question.fields["inputs"].error(
            "every student would hand in the same results. Draw the inputs from rng, as in rng.normal(size=3)."
        )
