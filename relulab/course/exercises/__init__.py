"""Functions for students to write. Each module here holds one lab's, with their solutions and their known mistakes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # imported when a lab first needs them
    from relulab.course.exercises import attention, circles, sms, superposition  # noqa: F401
    from relulab.course.trying import Exercise


def exercises_of(lab: str) -> "dict[str, Exercise]":
    return {each.name: each for each in import_module(f"{__name__}.{lab}").EXERCISES}
