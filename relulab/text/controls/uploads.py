"""Files that the reader has uploaded, held in memory under a key that says nothing of their name or place."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from relulab.errors import DataError
from relulab.kit import store
from relulab.kit.tasks import Steps, in_one_piece, task
from relulab.text.settings import Settings, choices_of

if TYPE_CHECKING:  # the reader's libraries are slow to import, and most visits need none
    from relulab.reader.files import Upload
    from relulab.reader.reading import Survey


def _entry(key: str) -> store.Entry:
    return store.entry("upload", [key], store.Entry)


def keep(name: str, content: bytes) -> str:
    key = hashlib.sha256(name.encode(errors="replace") + content).hexdigest()[:12]
    store.fill(_entry(key), (Path(name).name.lstrip(".") or "upload", content))
    return key


def named(key: str) -> str | None:
    return upload[0] if (upload := _entry(key).value) else None


def file(key: str) -> tuple[str, bytes]:
    """Its name and content."""
    if (upload := _entry(key).value) is None:
        raise DataError("The uploaded file is no longer here. Choose it again.")
    return upload


def source(key: str) -> "Upload":
    from relulab.reader.files import Upload

    return Upload(*file(key))


@task("Reading the file")
def survey(key: str, encoding: str, text_column: str, label_column: str) -> Steps["Survey"]:
    from relulab.reader import reading

    upload, chosen = source(key), {"encoding": encoding, "text_column": text_column, "label_column": label_column}
    settings = Settings.from_preset(None, data=upload.name, **{name: value or None for name, value in chosen.items()})
    return (yield from in_one_piece(lambda _: reading.survey(upload, choices_of(settings))))
