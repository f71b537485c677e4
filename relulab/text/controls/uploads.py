"""Files that the reader has uploaded, held in memory under a key that says nothing of their name or place."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relulab.errors import DataError
from relulab.kit import store
from relulab.kit.tasks import LONG_PIECE, Steps, task
from relulab.text.settings import Settings

if TYPE_CHECKING:
    from relulab.text.data.userfile import Survey


class Upload(NamedTuple):
    name: str
    content: bytes


def _entry(key: str) -> store.Entry:
    return store.entry(Upload, [key], store.Entry)


def keep(name: str, content: bytes) -> str:
    key = hashlib.sha256(name.encode(errors="replace") + content).hexdigest()[:12]
    store.fill(_entry(key), Upload(Path(name).name.lstrip(".") or "upload", content))
    return key


def named(key: str) -> str | None:
    return upload.name if (upload := _entry(key).value) else None


@contextmanager
def on_disk(key: str) -> Iterator[Path | None]:
    """For as long as it takes to read it. No key gives no file."""
    if not key:
        yield None
        return
    if (upload := _entry(key).value) is None:
        raise DataError("The uploaded file is no longer here. Choose it again.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, upload.name)
        path.write_bytes(upload.content)
        yield path


@task("Reading the file")
def survey(key: str, encoding: str, text_column: str, label_column: str) -> Steps["Survey"]:
    yield LONG_PIECE
    from relulab.text.data import userfile  # its libraries are slow to import, and a browser lacks them

    with on_disk(key) as path:
        chosen = {"encoding": encoding, "text_column": text_column, "label_column": label_column}
        settings = Settings.from_preset(None, data=path, **{name: value or None for name, value in chosen.items()})
        return userfile.survey(Path(str(path)), settings)
