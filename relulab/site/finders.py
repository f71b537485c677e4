"""How Python finds modules in a browser, where every file and every import costs the reader time."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourcelessFileLoader
from importlib.util import LazyLoader, spec_from_file_location

from relulab.kit import browser

_listed = cache(os.listdir)
_fetched: set[str] = set()


def bundle_of(module: str) -> str:
    """The name of the site's file that has a module, if the first download does not."""
    parts = module.split(".")
    return f"import/{'.'.join(parts[:2]) if parts[0] == 'relulab' else parts[0]}"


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
        if f"{stem}.pyc" not in names:
            return None
        path = f"{folders[0]}/{stem}.pyc"
        return spec_from_file_location(name, path, loader=LazyLoader(SourcelessFileLoader(name, path)))


class _FetchOnImport:
    """A lab, the course and autograd are each fetched when they are first imported."""

    @staticmethod
    def find_spec(name: str, folders: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if (bundle := bundle_of(name)) in _fetched or not browser.has_file(bundle):
            return None
        browser.install(bundle)
        _fetched.add(bundle)
        _listed.cache_clear()
        sys.path_importer_cache.clear()  # each of those has listed its folder too
        return _LazyModules.find_spec(name, folders) or PathFinder.find_spec(name, folders)


def install() -> None:
    sys.meta_path.insert(0, _LazyModules)
    sys.meta_path.append(_FetchOnImport)  # last, so that it is asked only for what is not there
