"""What a lesson's formulas can ask of each lab.

Every public function of a module called LAB or LAB_anything is a figure, and takes the lab's scene. Their names are
part of the public surface, since lecturers' lessons use them.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from relulab.course import registry


@cache
def figures_of(lab: str) -> dict[str, Callable[..., Any]]:
    return registry.by_name(
        (name, each)
        for module in registry.modules_of(__name__, lab)
        for name, each in vars(module).items()
        if getattr(each, "__module__", "") == module.__name__ and not name.startswith("_")
    )
