"""The one module that the site's worker calls. It passes requests to the labs, as `kit/widget.py` does."""

import gc
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

import msgspec

from relulab.course.guide import Guided
from relulab.kit import browser
from relulab.kit.messages import Request
from relulab.labs import shipped_folder

NOTEBOOKS = "notebooks"  # the package that holds each notebook as a script


class _FetchOnImport:
    """Most visits need neither the reader of files nor autograd, so these are fetched when they are first imported."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if not browser.has_file(f"import/{name}"):
            return None
        archive = Path(f"/tmp/{name}.zip")
        archive.write_bytes(browser.fetch(f"import/{name}"))
        sys.path.append(str(archive))
        return PathFinder.find_spec(name)


class _OwnModules:
    """The usual search asks the file system about each module several times, and a browser's is slow."""

    @staticmethod
    def find_spec(name: str, folders: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if not (folders and name.startswith("relulab.")):
            return None
        stem = name.rpartition(".")[2]
        names = _listed(folders[0])
        if f"{stem}.pyc" not in names or f"{stem}.py" in names:
            return None
        return spec_from_file_location(name, f"{folders[0]}/{stem}.pyc")


_listed = cache(os.listdir)


class Site:
    def __init__(self, workspace: str) -> None:
        sys.meta_path[:] = [_OwnModules, *sys.meta_path, _FetchOnImport]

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
