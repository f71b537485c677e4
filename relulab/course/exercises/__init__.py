"""Functions for students to write, with their solutions and their known mistakes.

A module called LAB or LAB_anything lists some of that lab's in `EXERCISES`.
"""

from functools import cache
from typing import TYPE_CHECKING

from relulab.course import registry

if TYPE_CHECKING:
    from relulab.course.trying import Exercise


@cache
def exercises_of(lab: str) -> "dict[str, Exercise]":
    modules = registry.modules_of(__name__, lab)
    return registry.by_name((each.name, each) for module in modules for each in module.EXERCISES)
