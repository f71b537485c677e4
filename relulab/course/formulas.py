"""Working out a lesson's formulas on its lab. A formula is read, and never run, so a lesson cannot hold code.

`score` is a figure at the step's link, `activation(0)` is one with an argument, and `score(seed=8)`
changes the link first.
"""

import ast
import hashlib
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
_BRACES = re.compile(r"\{(.+?)(?::(\d))?\}")  # a formula, and perhaps its decimals
_OPERATORS: dict[type, Any] = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_OPERATORS |= {ast.Div: operator.truediv, ast.USub: operator.neg, ast.Not: operator.not_, ast.Eq: operator.eq}
_OPERATORS |= {
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def trend(before: float, after: float, within: float = 0.005) -> str:
    return "stays" if abs(after - before) <= within else "rises" if after > before else "falls"


def scatter(key: float, low: float, high: float) -> float:
    """A number with two decimals that looks random, and is always the same for one key, such as a student's seed."""
    return round(low + (high - low) * hashlib.sha256(str(key).encode()).digest()[0] / 255, 2)


_FUNCTIONS: dict[str, Callable[..., Any]] = {"trend": trend, "scatter": scatter, "abs": abs, "min": min, "max": max}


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
        try:
            found = self._value(ast.parse(formula.text.translate(_STRAIGHT).strip(), mode="eval").body)
        except ModelError:
            raise  # no fault of the lesson's
        except (SyntaxError, RecursionError):
            raise formula.error(f"“{formula.text}” is no formula. Check its brackets and quotes.") from None
        except (RelulabError, LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
            raise formula.error(f"“{formula.text}” cannot be worked out: {error}") from None
        return found.item() if hasattr(found, "item") else found

    def filled(self, written: Written, spell: Callable[[str], str] = str) -> str:
        """The text with each {formula} worked out. {formula:3} gives three decimals."""
        return _BRACES.sub(
            lambda found: spell(spelled(self.value(written._replace(text=found[1])), int(found[2] or 2))), written.text
        )

    def at(self, keys: Written | None) -> "Setting":
        """With these keys on top of its link."""
        more = self.filled(keys, lambda text: quote_plus(text.replace(numbers.MINUS, "-"))) if keys else ""
        return Setting(self.lab, "&".join(filter(None, [self.link, re.sub(r"^[^=]*\?", "", more)])), self.variables)

    def _value(self, node: ast.expr) -> Any:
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
            raise LessonError(
                f"the lab has no figure “{name}”. The nearest are {numbers.joined(nearest or list(known)[:3])}."
            )
        state = self.lab.state_at(f"{self.link}&{urlencode(keys)}", is_strict=True)
        return known[name](self.lab.scene(state), *arguments)
