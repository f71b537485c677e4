"""What the site's worker lends to Python: more of the site's files, and storage."""

import gzip
from importlib import import_module
from pathlib import Path
from typing import Any

from relulab.errors import RelulabError
from relulab.kit.process import IN_BROWSER


def _worker() -> Any:
    return import_module("relulab_worker")  # see site/templates/worker.js


def has_file(name: str) -> bool:
    return name in _worker().names


def fetch(name: str) -> bytes:
    """One of the files that the site's builder set aside for when they are needed."""
    try:
        return gzip.decompress(_worker().fetch(name).to_bytes())
    except (AttributeError, OSError, EOFError):  # no answer, or a damaged one
        raise RelulabError("A part of the site could not be fetched. Check the connection, and try again.") from None


def install(name: str) -> None:
    """Fetch a bundle of modules, and put them where Python looks."""
    _worker().install(fetch(name))


def multiplier() -> Any:
    """The library for kit/products.py, or None if this browser cannot run it."""
    return _worker().multiplier(fetch("products"))


def tokenizer(description: str) -> Any:
    """Hugging Face's tokenizer in JavaScript, since its Python package has no build for browsers."""
    return _worker().tokenizer(description)


def keeps_files() -> bool:
    """Whether what is saved will still be there after a reload."""
    return not IN_BROWSER or _worker().has_storage


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if keeps_files():
        _worker().keep(str(path), content)


def delete(path: Path) -> None:
    path.unlink()
    if keeps_files():
        _worker().forget(str(path))
