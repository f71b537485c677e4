"""Files that the reader has uploaded, held in memory under a key that says nothing of their name or place."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relulab.errors import DataError
from relulab.kit.shelf import Shelf
from relulab.text.settings import Settings

if TYPE_CHECKING:
    from relulab.text.data.userfile import Survey


class Upload(NamedTuple):
    name: str
    content: bytes


_uploads: Shelf[Upload] = Shelf(6)


def keep(name: str, content: bytes) -> str:
    key = hashlib.sha256(name.encode(errors="replace") + content).hexdigest()[:12]
    _uploads.put(key, Upload(Path(name).name.lstrip(".") or "upload", content))
    return key


def named(key: str) -> str | None:
    return upload.name if (upload := _uploads.get(key)) else None


@contextmanager
def on_disk(key: str) -> Iterator[Path | None]:
    """For as long as it takes to read it. No key gives no file."""
    if not key:
        yield None
        return
    if (upload := _uploads.get(key)) is None:
        raise DataError("The uploaded file is no longer here. Choose it again.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, upload.name)
        path.write_bytes(upload.content)
        yield path


@lru_cache(maxsize=8)
def survey(key: str, encoding: str, text_column: str, label_column: str) -> "Survey":
    from relulab.text.data import userfile  # its libraries are slow to import, and a browser lacks them

    with on_disk(key) as path:
        chosen = {"encoding": encoding, "text_column": text_column, "label_column": label_column}
        settings = Settings.from_preset(None, data=path, **{name: value or None for name, value in chosen.items()})
        return userfile.survey(Path(str(path)), settings)
