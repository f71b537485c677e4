"""Right answers, and whether a student's is one. The strip and the handouts both judge here."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from relulab.course import defined, prose, typed
from relulab.course.formulas import Setting, Value, spelled
from relulab.course.lessons import Lesson, Part
from relulab.errors import ModelError, SettingsError
from relulab.kit.lab import Lab
from relulab.kit.state import keys_of


def is_right(text: str, right: Value, within: float) -> bool:
    """It is read as on a homework sheet. If it is not the kind of number wanted, a ValueError names that."""
    if isinstance(right, str | bool):
        return typed.same_word(text, spelled(right))
    is_count = isinstance(right, int)
    if not (found := [each for each in typed.readings(text, is_count) if each.is_integer() or not is_count]):
        raise ValueError("a whole number" if is_count else "a number")
    return any(abs(each - right) <= within + 1e-9 for each in found)


def setting_of(lab: Lab[Any], step: Part) -> Setting:
    return Setting(lab, "").at(step.fields.get("link"))


def right_answer(setting: Setting, part: Part) -> Value:
    right = setting.value(part.fields["answer"])
    if part.choices and spelled(right).casefold() not in map(str.casefold, part.choices):
        raise part.fields["choices"].error(f"the lab's answer, “{spelled(right)}”, is not among these.")
    return right


def for_people(setting: Setting, step: Part) -> str:
    """Empty unless the step asks a question."""
    return spelled(right_answer(setting, step), step.digits) if "answer" in step.fields else ""


def solved(lab: Lab[Any], step: Part) -> Setting:
    """The lab that the step's reason is about: for a goal, the one that reaches it."""
    return setting_of(lab, step).at(step.fields["solution"]) if "goal" in step.fields else setting_of(lab, step)


def worked_out(lab: Lab[Any], step: Part) -> tuple[str, str]:
    """The step's answer for people to read, and its reason as HTML."""
    setting, because = solved(lab, step), step.fields.get("because")
    return for_people(setting, step), prose.filled(because, setting) if because else ""


def check(lesson: Lesson, lab: Lab[Any]) -> None:
    """Work every step out, and raise at the first line that fails. This runs the code of the lesson's own exercises."""
    for step in lesson.steps:
        for name, setting in _settings(lab, step):
            try:
                lab.state_at(setting.link, is_strict=True)
            except SettingsError as error:
                raise step.fields[name].error(str(error)) from None
        for field in ("must keep", "carry"):
            if unknown := [name for name in step.listed(field) if name not in keys_of(lab.state_type())]:
                raise step.fields[field].error(f"this lab's links have no key “{unknown[0]}”.")
        if defined.exercise_of(lesson, step) and step.has_code:
            defined.check(step)
        with suppress(ModelError):  # the real model is fetched only when a reader asks
            if "goal" in step.fields and not solved(lab, step).value(step.fields["goal"]):
                raise step.fields["solution"].error("this does not reach the step's goal.")
            worked_out(lab, step)


def _settings(lab: Lab[Any], step: Part) -> Iterator[tuple[str, Setting]]:
    for name in ("link", "then", *(["solution"] if "goal" in step.fields else [])):
        if name in step.fields:
            yield name, setting_of(lab, step).at(step.fields[name])
