"""A table whose columns go by name, such as a roster or a list of pairs of texts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from relulab.errors import DataError
from relulab.reader.choices import Choices
from relulab.reader.columns import Hints, named_cells
from relulab.reader.files import name_of, read_table
from relulab.reader.labels import KnownLabels, label_key, listing, quoted
from relulab.reader.reading import Source, naming
from relulab.reader.rows import NESTED, TITLE_ROWS, NoTableError, Row, Table, filled


def plain(name: str) -> str:
    """Names match whatever their case, and whatever joins their words."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class _ByName(Hints):
    names: tuple[str, ...] = ()

    @cached_property
    def given_names(self) -> set[str]:
        joints, ends = ("", "_", "-"), ("", ".")
        return {label_key(name.replace(" ", joint)) + end for name in self.names for joint in joints for end in ends}

    def rows_that_show_padding(self, rows: list[list[str]]) -> list[list[str]]:
        """Only the header, since a whole column may begin with a space that counts, as a model's answers do."""
        return [max(rows[:TITLE_ROWS], key=lambda cells: len(named_cells(cells, self.given_names)))] if rows else []

    @cached_property
    def text_names(self) -> set[str]:
        return self.given_names

    @cached_property
    def label_names(self) -> set[str]:
        return self.given_names


def table_in(source: Source, names: Sequence[str], encoding: str | None = None) -> Table:
    """Every row that is not blank, titles and header too. A header with any of the `names` shows the separator.

    An error does not name the file.
    """
    try:
        table, _ = read_table(source, _ByName(KnownLabels(Choices()), False, encoding=encoding, names=tuple(names)))
    except NoTableError:
        raise DataError(f"it has no header that names a column {quoted(names[0])}.") from None
    if table.header and any(table.header):
        table.rows.insert(0, Row(0, table.header))
    return table


class NamedRow(NamedTuple):
    place: str  # such as "line 7"
    cells: dict[str, str]  # as they were written, spaces too


def read_columns(source: Source, columns: Mapping[str, Sequence[str]], encoding: str | None = None) -> list[NamedRow]:
    """The rows below the header. `columns` gives each one's name, and the other names that it may go by."""
    spellings = {name: set(map(plain, (name, *others))) for name, others in columns.items()}
    with naming(name_of(source)):
        table = table_in(source, [each for name, others in columns.items() for each in (name, *others)], encoding)
        if not table.rows:
            raise DataError(f"it is empty. It needs the columns {listing(list(columns))}.")

        def places_in(row: Row) -> dict[str, list[int]]:
            return {
                name: [at for at, cell in enumerate(row.cells) if plain(cell) in wanted]
                for name, wanted in spellings.items()
            }

        header = max(table.rows[:TITLE_ROWS], key=lambda row: sum(map(bool, places_in(row).values())))
        for name, found in (places := places_in(header)).items():
            if len(found) != 1:
                problem = "several columns are" if found else "no column is"
                raise DataError(f"{problem} called {quoted(name)}. Head its columns {listing(list(columns))}.")
        rows = []
        for row in table.rows[table.rows.index(header) + 1 :]:
            place, padded = table.place(row.line), [*row.cells, *[""] * len(header.cells)]
            if table.separator and max(filled(row.cells)) > max(filled(header.cells)):
                raise DataError(f"{place} has too many cells. Put quotes around one that holds {table.separator!r}.")
            cells = {name: padded[at] for name, (at,) in places.items()}
            if NESTED in cells.values():
                raise DataError(f"{place} holds a nested object. Give it a plain value.")
            if row.cells != header.cells:
                rows.append(NamedRow(place, cells))
        if not rows:
            raise DataError("it has no rows below its header. Add some.")
    return rows
