"""Working out a lesson's formulas on its lab. A formula is read, and never run, so a lesson cannot hold code.

`score` is a figure at the step's link, `activation(0)` is one with an argument, and `score(seed=8)`
changes the link first.
"""

import ast
import hashlib
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote_plus, urlencode

from relulab.course.figures import figures_of
from relulab.course.lessons import Written
from relulab.errors import LessonError, ModelError, RelulabError
from relulab.kit import numbers
from relulab.kit.lab import Lab

Value = float | int | str | bool
_STRAIGHT = str.maketrans("“”‘’−×", "\"\"''-*")  # as a word processor writes them
_BRACES = re.compile(r"\{(?P<formula>[^{}\n]+?)(?::(?P<digits>\d))?\}")
_ONLY_WORDS = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+)*")
_LONGEST, _MOST_IN_A_FIELD, _LARGEST = 1000, 100, 1e18  # characters; formulas; a whole number
_OPERATORS: dict[type, Any] = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_OPERATORS |= {ast.Div: operator.truediv, ast.USub: operator.neg, ast.Not: operator.not_, ast.Eq: operator.eq}
_OPERATORS |= {
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _UnknownNameError(LookupError):
    """Neither a variable nor a figure."""


def trend(before: float, after: float, within: float = 0.005) -> str:
    return "stays" if abs(after - before) <= within else "rises" if after > before else "falls"


def scatter(key: float, low: float, high: float) -> float:
    """A number with two decimals that looks random, and is always the same for one key, such as a student's seed."""
    return round(low + (high - low) * hashlib.sha256(str(key).encode()).digest()[0] / 255, 2)


def pick(key: float, *options: Value) -> Value:
    """One of the options, which looks random, and is always the same for one key."""
    if not options:
        raise ValueError("pick needs something to pick from, as in pick(seed, 1, 2, 3).")
    return options[int.from_bytes(hashlib.sha256(f"pick {key}".encode()).digest()) % len(options)]


def sigmoid(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2  # it equals 1 / (1 + exp(−score)), and cannot overflow


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (trend, scatter, pick, sigmoid, math.exp, math.log, math.sqrt, abs, min, max)
}


def tree_of(formula: Written) -> ast.expr:
    if len(formula.text) > _LONGEST:
        raise formula.error(f"this formula is longer than the limit of {_LONGEST:,} characters.")
    try:
        return ast.parse(formula.text.translate(_STRAIGHT).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two are how the parser says "too deep"
        remedy = _quoting(formula) or " Check its brackets and quotes."
        raise formula.error(f"“{numbers.shortened(formula.text, 80)}” is no formula.{remedy}") from None


def _quoting(formula: Written) -> str:
    text = formula.text.strip()
    return f' If you mean the words themselves, add quotes: "{text}".' if _ONLY_WORDS.fullmatch(text) else ""


def names_in(formula: Written) -> set[str]:
    """The variables and figures that it uses."""
    return {node.id for node in ast.walk(tree_of(formula)) if isinstance(node, ast.Name)} - _FUNCTIONS.keys()


def formulas_in(written: Written) -> list[Written]:
    """Each {formula} of a link. In prose it is Markdown's reader that says which braces hold one."""
    text = " ".join(written.formulas) if written.html else written.text
    return [Written(each["formula"], written.where) for each in _BRACES.finditer(text)]


def spelled(value: Value, digits: int = 2) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return numbers.fixed(value, digits) if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Setting:
    """A lab at one link."""

    lab: Lab[Any]
    link: str
    variables: Mapping[str, Value] = field(default_factory=dict)

    def value(self, formula: Written) -> Value:
        tree, shown = tree_of(formula), numbers.shortened(formula.text, 80)
        try:
            return self._value(tree)
        except ModelError:
            raise  # no fault of the lesson's
        except RecursionError:
            raise formula.error(f"“{shown}” is nested too deeply. Write it more simply.") from None
        except _UnknownNameError as error:
            raise formula.error(f"“{shown}” cannot be worked out: {error}{_quoting(formula)}") from None
        except (RelulabError, LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            raise formula.error(f"“{shown}” cannot be worked out: {error}") from None

    def filled(self, written: Written, is_link: bool = False) -> str:
        """The text with each {formula} worked out. {formula:3} gives three decimals."""
        if len(formulas_in(written)) > _MOST_IN_A_FIELD:
            raise written.error(f"this holds more than the limit of {_MOST_IN_A_FIELD} formulas.")

        def worked_out(found: re.Match[str]) -> str:
            text = spelled(self.value(written._replace(text=found["formula"])), int(found["digits"] or 2))
            return quote_plus(text.replace(numbers.MINUS, "-")) if is_link else text

        return _BRACES.sub(worked_out, written.text)

    def at(self, keys: Written | None) -> "Setting":
        """With these keys on top of its link."""
        more = self.filled(keys, is_link=True) if keys else ""
        return Setting(self.lab, "&".join(filter(None, [self.link, re.sub(r"^[^=]*\?", "", more)])), self.variables)

    def _value(self, node: ast.expr) -> Any:
        found = self._unchecked(node)
        found = found.item() if hasattr(found, "item") else found
        if isinstance(found, int) and abs(found) > _LARGEST:  # Python's whole numbers grow until the memory is full
            raise OverflowError(f"a whole number in it is larger than the limit of {_LARGEST:.0e}.")
        return found

    def _unchecked(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() | str() as value):
                return value
            case ast.Name(name):
                return self.variables[name] if name in self.variables else self._figure(name, [], {})
            case ast.Call(ast.Name(name), arguments, keywords):
                values = list(map(self._value, arguments))
                if name in _FUNCTIONS:
                    return _FUNCTIONS[name](*values)
                return self._figure(name, values, {str(each.arg): self._value(each.value) for each in keywords})
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._value(left) + 0, self._value(right) + 0)  # numbers, and not texts
            case ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._value(left), self._value(right))
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._value(operand))
            case ast.BoolOp(sign, parts):
                return (all if isinstance(sign, ast.And) else any)(map(self._value, parts))
            case ast.IfExp(test, if_so, if_not):
                return self._value(if_so if self._value(test) else if_not)
        raise LessonError(f"a formula cannot hold “{ast.unparse(node)}”.")

    def _figure(self, name: str, arguments: list[Any], keys: Mapping[str, Any]) -> Any:
        if name not in (known := figures_of(self.lab.name)):
            nearest = get_close_matches(name, [*known, *self.variables], 3, 0.3)
            raise _UnknownNameError(
                f"the lab has no figure “{name}”. The nearest are {numbers.joined(nearest or list(known)[:3])}."
            )
        state = self.lab.state_at(f"{self.link}&{urlencode(keys)}", is_strict=True)
        return known[name](self.lab.scene(state), *arguments)
