"""A notebook as a plain script that defines `lab`, and what that lab shows on opening."""

import ast
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from relulab.errors import RelulabError
from relulab.kit.lab import Lab
from relulab.kit.messages import Request
from relulab.labs import LabEntry

_NEEDS_MARIMO = re.compile(r"\b(marimo|Widget|bench)\b")
_WITHOUT_MARIMO = "from types import SimpleNamespace\nmo = SimpleNamespace(notebook_dir=lambda: None)"


def as_script(entry: LabEntry) -> str:
    """The cells that `the_lab` needs, each after those that it needs in turn. A cell's arguments name them."""
    cells = {node.name: node for node in ast.parse(entry.only_the_lab()).body if isinstance(node, ast.FunctionDef)}
    homes = {
        name: cell for cell in cells.values() if isinstance(cell.body[-1], ast.Return) for name in _names(cell.body[-1])
    }
    ordered: dict[ast.FunctionDef, None] = {}

    def add(cell: ast.FunctionDef) -> None:
        for needed in cell.args.args:
            add(homes[needed.arg])
        ordered[cell] = None

    add(cells["the_lab"])
    statements = (each for cell in ordered for each in cell.body if not isinstance(each, ast.Return))
    kept = (each for each in statements if not _NEEDS_MARIMO.search(" ".join(_names(each))))
    return "\n".join([_WITHOUT_MARIMO, *map(ast.unparse, kept)])


def _names(statement: ast.stmt) -> list[str]:
    """Those that it uses or imports."""
    nodes = list(ast.walk(statement))
    used = [node.id for node in nodes if isinstance(node, ast.Name)]
    return used + [node.name for node in nodes if isinstance(node, ast.alias)]


class FirstScreen(NamedTuple):
    wide: str
    narrow: str  # on a phone

    @property
    def picture(self) -> str:
        found = re.search(r"(?s)<svg.*?</svg>", self.wide)
        return found[0] if found else ""


def first_screen(entry: LabEntry, run_folder: Path) -> FirstScreen:
    names: dict[str, Any] = {}
    exec(as_script(entry), names)
    with tempfile.TemporaryDirectory() as workspace:  # empty, or the published screen would list the user's other runs
        lab = names["lab"].opened_on(run_folder, Path(workspace))
        wide, narrow = (_drawn(lab, narrow) for narrow in (False, True))
    if 'id="crash"' in wide + narrow:
        raise RelulabError(
            f"{entry.notebook} cannot draw its first screen. Open it with `marimo edit`, and mend it first."
        )
    return FirstScreen(wide, narrow)


def _drawn(lab: Lab[Any], narrow: bool) -> str:
    reply = lab.respond(Request(opening=True, narrow=narrow))
    while reply.again is not None:
        reply = lab.respond(Request(reply.address, action="tick", narrow=narrow))
    return reply.html
