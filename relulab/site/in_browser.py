"""The one module that the site's worker calls. It passes requests to the labs, as `kit/widget.py` does."""

import gc
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from relulab.course.guide import Guided
from relulab.kit.messages import Request
from relulab.labs import shipped_folder

NOTEBOOKS = "notebooks"  # the package that holds each notebook as a script


class Site:
    def __init__(self, workspace: str) -> None:
        @cache
        def lab(name: str) -> Guided:
            return Guided(import_module(f"{NOTEBOOKS}.{name}").lab.opened_on(shipped_folder(), Path(workspace)))

        self._lab = lab

    def respond(self, lab_name: str, sent: str, file: Any = None) -> tuple[str, bytes]:
        """The reply as JSON, and a file for the reader."""
        fields = msgspec.json.decode(sent)
        reply = self._lab(lab_name).respond(msgspec.convert(fields, Request), file.to_bytes() if file else b"")
        if not gc.isenabled():  # the worker paused it, since nearly all that a start makes is there to stay
            gc.freeze()
            gc.enable()
        return msgspec.json.encode(reply.for_the_page(fields["id"])).decode(), reply.file
