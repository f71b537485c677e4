"""What a user names as a behaviour: one that is shipped, a TOML file, a table of pairs, or pairs in Python."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from relulab.errors import DataError, SettingsError
from relulab.kit.files import user_path
from relulab.kit.numbers import joined, shortened
from relulab.language import behaviours
from relulab.language.behaviours import SHIPPED, Behaviour, Texts
from relulab.language.circuits.inputs import MOST_PAIRS, Listed

_COLUMNS = {
    "clean": ["clean text", "clean prompt"],
    "corrupted": ["corrupt", "corrupted text", "corrupted prompt"],
    "right": ["right answer", "correct", "correct answer"],
    "wrong": ["wrong answer", "incorrect", "incorrect answer"],
}


def _from_toml(path: Path) -> Behaviour:
    from relulab.reader.text import decode

    try:
        with path.open("rb") as file:
            source = decode(file.read(4 * behaviours.MOST_CHARACTERS + 4), None).content
    except OSError as error:
        raise DataError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None
    except DataError:
        raise DataError(f"{path.name} is not plain text. Save it as UTF-8.") from None
    return behaviours.read_behaviour(source, path.name)


def _from_table(path: Path) -> Listed:
    from relulab.reader.named import read_columns

    rows = read_columns(path, _COLUMNS)
    if len(rows) > MOST_PAIRS:
        raise DataError(f"{path.name} has {len(rows):,} pairs, and the limit is {MOST_PAIRS:,}. Give fewer.")
    pairs = tuple(Texts(**row.cells) for row in rows)
    return Listed(path.name, pairs, tuple(f"{path.name}, {row.place}" for row in rows))


def _from_python(rows: Iterable[Any]) -> Listed:
    if len(pairs := tuple(islice(rows, MOST_PAIRS + 1))) > MOST_PAIRS:
        raise SettingsError(f"There are more than the limit of {MOST_PAIRS:,} pairs. Give fewer.")
    return Listed("Your pairs", tuple(tuple(row) if isinstance(row, Iterator) else row for row in pairs))


def given_as(source: str | os.PathLike[str] | Iterable[Any]) -> Behaviour | Listed:
    if not isinstance(source, str | os.PathLike):
        return _from_python(source)
    if os.path.isfile(path := user_path(source)):  # noqa: PTH113 (Path.is_file raises if the name is very long)
        return _from_toml(path) if ".toml" in map(str.lower, path.suffixes) else _from_table(path)
    if (name := os.fspath(source).lower()) in SHIPPED:
        return SHIPPED[name]
    raise DataError(
        f"“{shortened(os.fspath(source), 80)}” is no file, and none of the shipped behaviours: "
        f"{joined(list(SHIPPED))}. Check its spelling."
    )
