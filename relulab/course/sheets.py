"""One student's homework: its place in a link, its questions, and the file that comes back."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from relulab.course import prose
from relulab.course.formulas import Setting, Value, tree_of
from relulab.course.lessons import Lesson, Part
from relulab.kit.lab import Lab

Form = Literal["number", "choice", "word", "written", "code"]  # of the answer that a question takes

# The keys that say which network a lab shows. Its other keys choose an input, an experiment or a view.
NETWORK_KEYS: Mapping[str, tuple[str, ...]] = {
    "sms": ("run", "recipe", "seed", "epoch", "weights"),
    "circles": ("shape", "noise", "seed", "neurons", "rate", "updates", "biases", "start", "step"),
    "superposition": ("probability", "importance", "bias", "relu", "seed", "step"),
    "attention": ("model", "seed", "layers", "period", "mask", "step"),
    "grokking": ("modulus", "share", "decay", "neurons", "steps", "seed", "step"),
    "language": (),  # its model is pretrained, and its seed only draws tokens
}
MOST_BYTES = 2_000_000  # of the file that a student hands in
CLASS_FIGURE = "called"  # its choices are the run's own class names
_COPIED_FIGURES = ("top_word", "next_token", "best_previous_head")  # any word may come of them, as the lab spells it


class Ticket(NamedTuple):
    """All that a link has to say about a sheet."""

    student: str
    seed: int
    run: str  # the start of its id, or empty for a lab that has no runs

    @classmethod
    def read(cls, text: str) -> "Ticket":
        student, seed, run = ["", "", *text.rsplit("~", 2)][-3:]
        if not (student and seed.isdecimal() and len(text) <= 200):
            raise ValueError("as your lecturer gave it. Copy the whole link again")
        return cls(student, int(seed), run)

    @staticmethod
    def write(value: "Ticket") -> str:
        return "~".join(map(str, value))


class Handed(msgspec.Struct, omit_defaults=True):
    """The file that a student downloads."""

    relulab_homework: int  # the file's format
    lesson: str
    sheet: str  # the ticket
    saved: str  # the time, in UTC
    answers: dict[str, str]  # by question: what was typed, chosen or written, or the code
    results: dict[str, list[Any]] = {}  # by question: what that code returned for each of the student's inputs


def handed_in(content: bytes) -> Handed:
    """Raises ValueError for any other file. The standard decoder also takes what an editor saved again, as UTF-16."""
    try:
        handed = msgspec.convert(json.loads(content), Handed)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(error) from None
    if handed.relulab_homework != 1:
        raise ValueError("a later format")
    return handed


def outermost_name(question: Part) -> str:
    """The figure or function that gives the answer, if one does."""
    match tree_of(question.fields["answer"]):
        case ast.Name(name) | ast.Call(ast.Name(name)):
            return name
    return ""


def known_choices(question: Part) -> list[str]:
    """Those that the lesson lists, or else those that follow from the form of the answer's formula."""
    if question.choices or "answer" not in question.fields:
        return question.choices
    match tree_of(question.fields["answer"]):
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
            return ["yes", "no"]
        case ast.Call(ast.Name("trend")):
            return ["rises", "stays", "falls"]
        case ast.IfExp(_, ast.Constant(str() as one), ast.Constant(str() as other)):
            return sorted({one, other})
        case ast.Call(ast.Name("pick"), [_, *options]):
            words = [each.value for each in options if isinstance(each, ast.Constant) and isinstance(each.value, str)]
            return list(dict.fromkeys(words)) if len(words) == len(options) else []
    return []


def form_of(question: Part) -> Form:
    """It follows from the lesson's text alone, so the sheet and the key cannot disagree about it."""
    if "answer" not in question.fields:
        return "code" if question.has_code else "written"
    if known_choices(question) or outermost_name(question) == CLASS_FIGURE:
        return "choice"
    return "word" if outermost_name(question) in _COPIED_FIGURES else "number"


class Asked(NamedTuple):
    question: Part
    form: Form
    html: str  # the task, with the student's own values
    choices: list[str]

    @property
    def name(self) -> str:
        return self.question.title.text


@dataclass(frozen=True)
class Sheet:
    lesson: Lesson
    lab: Lab[Any]
    seed: int

    @property
    def head(self) -> Part:
        assert self.lesson.homework is not None
        return self.lesson.homework

    @property
    def _shares_the_seed(self) -> bool:
        """An empty `seed=` in the homework's link leaves everybody with the lab's own."""
        return "seed=" in self.head.link.split("&")

    @property
    def has_own_network(self) -> bool:
        """If not, as with a pretrained model, the student's seed only varies the questions."""
        return "seed" in NETWORK_KEYS[self.lab.name] and not self._shares_the_seed

    def _seeded(self, link: str) -> str:
        pairs = [pair for pair in link.split("&") if pair not in ("", "seed=")]
        return "&".join(pairs if self._shares_the_seed else [*pairs, f"seed={self.seed}"])

    @property
    def _shared_keys(self) -> str:
        return "&".join(pair for pair in self.head.link.split("&") if pair not in ("", "seed=") and "{" not in pair)

    @property
    def bare(self) -> Setting:
        """The student's network, with the keys of the homework's link that are the same for all."""
        return Setting(self.lab, self._seeded(self._shared_keys), {"seed": self.seed})

    @cached_property
    def variables(self) -> Mapping[str, Value]:
        found: dict[str, Value] = {"seed": self.seed}
        setting = Setting(self.lab, self.bare.link, found)  # each may use those above it
        for name, formula in self.head.fields.items():
            if name.startswith("let "):
                found[name.removeprefix("let ")] = setting.value(formula)
        return found

    def setting(self, question: Part | None = None) -> Setting:
        opening = Setting(self.lab, "", self.variables).at(self.head.fields.get("link"))
        seeded = Setting(self.lab, self._seeded(opening.link), self.variables)
        return seeded.at(question.fields.get("link") if question else None)

    @cached_property
    def questions(self) -> list[Asked]:
        return [
            Asked(each, form_of(each), prose.filled(each.fields["ask"], self.setting(each)), self._choices(each))
            for each in self.lesson.questions
        ]

    def _choices(self, question: Part) -> list[str]:
        if form_of(question) != "choice" or known_choices(question):
            return known_choices(question)
        return list(self.lab.scene(self.lab.state_at(self._shared_keys)).subject.class_names)

    @cached_property
    def run(self) -> str:
        return self.lab.edition(self.lab.state_at(self._shared_keys))[:8]
