"""Finding a lab's figures and exercises. A new module needs no entry anywhere."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def modules_of(package: str, lab: str) -> list[ModuleType]:
    """Those called LAB or LAB_anything. No other lab's are imported."""
    stems = {path.name.partition(".")[0] for path in Path(sys.modules[package].__path__[0]).iterdir()}
    return [import_module(f"{package}.{stem}") for stem in sorted(stems) if stem.partition("_")[0] == lab]


def by_name(named: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, each in named:
        if found.setdefault(name, each) is not each:
            raise ImportError(f"Two modules of one lab both define {name}.")
    return found
