"""How Python finds modules in a browser, where every file and every import costs the reader time."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourcelessFileLoader
from importlib.util import LazyLoader, spec_from_file_location
from pathlib import Path

from relulab.kit import browser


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


class _LazyModules:
    """The usual search asks the file system about each module several times, and a browser's is slow.

    A module that is imported whole runs only when it is first used, so the first screen waits for fewer of them.
    """

    @staticmethod
    def find_spec(name: str, folders: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if not (folders and name.startswith(("relulab.", "msgspec."))):
            return None
        stem = name.rpartition(".")[2]
        names = _listed(folders[0])
        if stem in names:  # a package
            return spec_from_file_location(name, f"{folders[0]}/{stem}/__init__.pyc")
        if f"{stem}.pyc" not in names or f"{stem}.py" in names:
            return None
        path = f"{folders[0]}/{stem}.pyc"
        return spec_from_file_location(name, path, loader=LazyLoader(SourcelessFileLoader(name, path)))


_listed = cache(os.listdir)


def load_lazily() -> None:
    sys.meta_path.insert(0, _LazyModules)


def fetch_on_import() -> None:
    sys.meta_path.append(_FetchOnImport)
