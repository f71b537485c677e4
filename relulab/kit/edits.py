"""The notebook's visible cell. The page follows a reader's edit of it, or says that it does not."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from relulab.errors import EditError
from relulab.kit import page
from relulab.kit.process import IN_BROWSER

T = TypeVar("T", bound=NamedTuple)


class Edit(NamedTuple):
    """What became of the cell."""

    is_in_use: bool = False  # it works, and gives other numbers than training did
    error: str = ""


@dataclass(frozen=True)
class Cell(Generic[T]):
    """Call it as you would call the notebook's function. Its answer is checked against the one that training used."""

    name: str
    original: Callable[..., T]
    written: Any = None

    def __call__(self, *arguments: Any) -> T:
        return self._both(arguments)[0]

    def examine(self, trials: Iterable[Sequence[Any]]) -> Edit:
        """Try it on these lists of arguments."""
        if IN_BROWSER:  # the site shows no cell to edit
            return Edit()
        try:
            pairs = [pair for arguments in trials for pair in zip(*self._both(arguments), strict=True)]
        except EditError as error:
            return Edit(error=str(error))
        # Every reply makes this check, and one comparison of all the numbers is far quicker than one for each part.
        found, expected = (np.concatenate(parts, axis=None) for parts in zip(*pairs, strict=True))
        return Edit(is_in_use=not np.allclose(found, expected))

    def _both(self, arguments: Sequence[Any]) -> tuple[T, T]:
        expected = self.original(*arguments)
        try:
            with np.errstate(all="ignore"):
                found = self.written(*deepcopy(arguments))  # an edit in place must not reach a network that is kept
                parts = [np.asarray(part, dtype=float) for part in found] if isinstance(found, tuple) else []
        except Exception as error:
            lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.name == self.name]
            where = f" in the line “{lines[0]}”" if lines and lines[0] else ""
            raise EditError(f"{self.name} raised {type(error).__name__}{where}: {error}") from error
        if len(parts) != len(expected):
            raise EditError(f"{self.name} must return {type(expected).__name__}({', '.join(expected._fields)}).")
        for name, part, wanted in zip(expected._fields, parts, expected, strict=True):
            if part.shape != np.shape(wanted):
                raise EditError(f"{self.name} gave {name} the shape {part.shape}, and it needs {np.shape(wanted)}.")
            if not np.isfinite(part).all():
                raise EditError(f"{self.name} gave {name} a value that is infinite or not a number.")
        return expected._make(part[()] for part in parts), expected


def note(name: str, edit: Edit, is_followed: bool) -> str:
    """What stands above a topic while the cell is edited."""
    if edit.error:
        said = f"<b>Your edit does not work, so the page shows the saved network.</b> {page.literal(edit.error)}"
    elif is_followed:
        said = f"<b>This topic follows your edit of <code>{name}</code></b>, except where it says {SAVED}."
    else:
        said = f"<b>This topic does not follow your edit of <code>{name}</code>.</b> It all shows the {SAVED}."
    return page.note(said, warning=True) if edit != Edit() else ""


SAVED = '<span class="rl-badge rl-warn">saved network</span>'


def saved(content: str, edit: Edit) -> str:
    """Mark a part that cannot follow an edit, in a topic that does."""
    return f"{SAVED} {content}" if edit.is_in_use and content else content
