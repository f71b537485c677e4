"""What a lesson's formulas can ask of each lab. Every public function of a module here is one, and takes the scene.

Their names are part of the public surface, since lecturers' lessons use them.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # imported when a lab first needs them
    from relulab.course.figures import attention, circles, sms, superposition  # noqa: F401


def figures_of(lab: str) -> dict[str, Callable[..., Any]]:
    module = import_module(f"{__name__}.{lab}")
    named = vars(module).items()
    return {name: each for name, each in named if getattr(each, "__module__", "") == module.__name__ and name[0] != "_"}
