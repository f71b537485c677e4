"""What a lab shows on opening, drawn by running its notebook here."""

import re
import runpy
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from relulab.errors import RelulabError
from relulab.kit.lab import Lab
from relulab.kit.messages import Request


class FirstScreen(NamedTuple):
    wide: str
    narrow: str  # on a phone

    @property
    def picture(self) -> str:
        found = re.search(r"(?s)<svg.*?</svg>", self.wide)
        return found[0] if found else ""


def first_screen(notebook: Path, run_folder: Path) -> FirstScreen:
    _output, names = runpy.run_path(str(notebook))["the_lab"].run()
    with tempfile.TemporaryDirectory() as workspace:  # empty, or the published screen would list the user's other runs
        lab = names["lab"].opened_on(run_folder, Path(workspace))
        wide, narrow = (_drawn(lab, narrow) for narrow in (False, True))
    if 'id="crash"' in wide + narrow:
        raise RelulabError(f"{notebook} cannot draw its first screen. Open it with `marimo edit`, and mend it first.")
    return FirstScreen(wide, narrow)


def _drawn(lab: Lab[Any], narrow: bool) -> str:
    reply = lab.respond(Request(opening=True, narrow=narrow))
    while reply.again is not None:
        reply = lab.respond(Request(reply.address, action="tick", narrow=narrow))
    return reply.html
