"""Judging and explaining a step by the lab that is on the screen, and by no other.

A goal or an exercise is about the student's own lab, so it is worked out there. A question is about the lab that its
step set up. It is judged only while the screen still shows that lab, or one on which all its figures are the same.
"""

import ast
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from relulab.course import answers, prose
from relulab.course.formulas import Setting, formulas_in, tree_of
from relulab.course.lessons import Lesson, Part
from relulab.errors import LessonError
from relulab.kit.lab import Lab
from relulab.kit.state import State, changed, keys_of, link

_ONLY_THE_VIEW = tuple(each.name for each in fields(State))  # the topic and the theme


class Stray(NamedTuple):
    """A key that the student has moved away from the lab that the step is about."""

    name: str
    label: str
    now: str
    back: str | None  # None is the default


class Explanation(NamedTuple):
    answer: str  # for people to read. It is empty unless the step asks a question.
    reason: str  # HTML
    about: tuple[State, ...] = ()  # the labs that its figures are of, the main one first

    def strays(self, address: str) -> list[Stray]:
        """Quick enough for every reply."""
        if not self.about:
            return []
        screen, _ = changed(type(self.about[0])(), parse_qsl(address, keep_blank_values=True))
        return _strays(screen, *self.about)


def _strays(screen: State, *labs: State) -> list[Stray]:
    """The keys whose value on the screen is that of none of these labs."""
    found = []
    for name, key in keys_of(screen).items():
        now, main = getattr(screen, name), getattr(labs[0], name)
        if name not in _ONLY_THE_VIEW and all(now != getattr(lab, name) for lab in labs):
            found.append(Stray(name, key.label, key.write(now), None if main == key.default else key.write(main)))
    return found


def words_fit(lab: Lab[Any], lesson: Lesson) -> bool:
    """Whether the open run is one that the lesson was written for."""
    try:
        return "written for" not in lesson.head.fields or bool(
            Setting(lab, "").value(lesson.head.fields["written for"])
        )
    except LessonError:
        return False


@dataclass(frozen=True)
class Judge:
    """Of one step. Any of this may have to wait for the lab's work."""

    lab: Lab[Any]
    step: Part

    @cached_property
    def set_up(self) -> Setting:
        return answers.setting_of(self.lab, self.step)

    @property
    def is_question(self) -> bool:
        return "answer" in self.step.fields

    def about(self, own: str | None) -> Setting:
        """The lab that the reason is about: the student's own, or else the one on which the step is over."""
        if own is not None:
            return Setting(self.lab, own)
        return self.set_up.at(self.step.fields["solution"]) if "goal" in self.step.fields else self.set_up

    def strays(self, address: str) -> list[Stray]:
        """What must be put back before the step can be judged on this screen."""
        screen, start = self.lab.state_at(address), self.lab.state_at(self.set_up.link)
        if not self.is_question:
            named = self._named(self.set_up, "goal")
            solving = {name for name, _ in parse_qsl(self.step.says("solution"), keep_blank_values=True)}
            held = {*self.step.listed("must keep"), *({name for keys in named for name in keys} - solving)}
            return [each for each in _strays(screen, start, *self._labs(self.set_up, named)) if each.name in held]
        if not (moved := _strays(screen, start, *self._proposed(self.set_up))):
            return []
        theirs = Setting(self.lab, link(replace(start, **{each.name: getattr(screen, each.name) for each in moved})))
        with suppress(LessonError):
            if self._figures(theirs) == self._figures(self.set_up):
                return []
        return moved

    def is_right(self, address: str, typed: str) -> bool:
        """For a screen without strays. Raises ValueError if a number was wanted, and this is none."""
        if self.is_question:
            return answers.is_right(typed, answers.right_answer(self.set_up, self.step), self.step.within)
        return bool(Setting(self.lab, address).value(self.step.fields["goal"]))

    def explanation(self, setting: Setting, screen: str | None = None) -> Explanation:
        """`screen` is a lab that is known to have the same figures."""
        answer, found = self._figures(setting)
        reason = prose.with_values(self.step.fields["because"], found) if "because" in self.step.fields else ""
        if not (found or self.is_question):  # it speaks of no lab in particular
            return Explanation(answer, reason)
        links = [setting.link, *([] if screen is None else [screen])]
        return Explanation(answer, reason, (*map(self.lab.state_at, links), *self._proposed(setting)))

    def _figures(self, setting: Setting) -> tuple[str, list[str]]:
        because = self.step.fields.get("because")
        return answers.for_people(setting, self.step), prose.values(because, setting) if because else []

    def _proposed(self, setting: Setting) -> list[State]:
        """The other labs that the step itself speaks of, and so invites the student to try."""
        outcome = [self.lab.state_at(setting.at(self.step.fields["then"]).link)] if "then" in self.step.fields else []
        return outcome + self._labs(setting, self._named(setting, "answer") + self._named(setting, "because"))

    def _labs(self, setting: Setting, changes: Iterable[dict[str, Any]]) -> list[State]:
        return [self.lab.state_at(f"{setting.link}&{query}") for query in dict.fromkeys(map(urlencode, changes))]

    def _named(self, setting: Setting, field: str) -> list[dict[str, Any]]:
        """The named arguments of each call in a field's formulas, as in score(seed=8)."""
        if (written := self.step.fields.get(field)) is None:
            return []
        found = []
        for formula in formulas_in(written) if field == "because" else [written]:
            for call in ast.walk(tree_of(formula)):
                if isinstance(call, ast.Call) and call.keywords:
                    with suppress(LessonError):  # it may stand in a branch that is not taken
                        texts = {
                            str(each.arg): formula._replace(text=ast.unparse(each.value)) for each in call.keywords
                        }
                        found.append({name: setting.value(text) for name, text in texts.items()})
        return found
