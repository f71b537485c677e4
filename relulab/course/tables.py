"""A lecturer's own tables: the roster, and the answer key, which a spreadsheet may have saved again."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from relulab.errors import DataError
from relulab.reader.choices import Choices
from relulab.reader.columns import Hints
from relulab.reader.files import read_table
from relulab.reader.labels import KnownLabels, label_key, quoted
from relulab.reader.rows import TITLE_ROWS, Row, Table

# The surest first, since a learning platform exports several of them side by side.
_ID_NAMES = (
    *("student id", "student number", "student no", "id number", "sis user id", "matriculation number", "id"),
    *("user id", "user name", "login", "e mail", "e mail address", "student", "students", "full name", "name"),
)
MOST_STUDENTS, _LONGEST_ID = 10_000, 100


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def table_in(path: Path, names: Sequence[str]) -> Table:
    """By the one reader of users' files, which finds a table's separator by the `names` in its header."""
    spellings = {
        label_key(name.replace(" ", joint)) + end for name in names for joint in ("", "_", "-") for end in ("", ".")
    }

    class Named(Hints):
        text_names = given_names = label_names = spellings | {"e-mailaddress"}

    try:
        table, _ = read_table(path, Named(KnownLabels(Choices()), needs_labels=False))
    except DataError as error:
        cause = (
            f"it has no header that names a column {quoted(names[0])}."
            if "--" in str(error) and "--encoding" not in str(error)
            else error
        )
        raise DataError(f"{path}: {cause}") from None
    if table.header and any(table.header):
        table.rows.insert(0, Row(0, table.header))
    return table


def _id_cells(table: Table) -> list[tuple[int, str]]:
    """Each student's line and id."""
    rows = table.rows
    for name in _ID_NAMES:
        for at, row in enumerate(rows[:TITLE_ROWS]):
            if plain(name) in (names := list(map(plain, row.cells))):
                column = names.index(plain(name))
                cells = [(each.line, [*each.cells, *[""] * len(names)][column].strip()) for each in rows[at + 1 :]]
                if any(cell for _, cell in cells):  # Moodle exports its ID number also where nobody has one
                    return cells
    ids = [(row.line, "\t".join(row.cells).strip()) for row in rows]
    are_numbered = [bool(re.search(r"[\d@]", cell)) for _, cell in ids]
    has_a_title = (
        len(ids) > 2 and all(are_numbered[1:]) and (not are_numbered[0] or (" " in ids[0][1] and " " not in ids[1][1]))
    )
    if has_a_title or any(re.search(r"[\t,;|]", cell) or plain(cell) in map(plain, _ID_NAMES) for _, cell in ids):
        raise DataError(
            "it is not clear which cells are the students' ids. Head their column “id”, and list them below."
        )
    return ids


def roster(path: Path) -> list[str]:
    table = table_in(path, _ID_NAMES)
    try:
        ids = _id_cells(table)
        if not 1 <= len(ids) <= MOST_STUDENTS:
            raise DataError(f"it lists {len(ids):,} students, and a roster has from 1 to {MOST_STUDENTS:,}.")
        times = Counter(cell.casefold() for _, cell in ids)
        for line, cell in ids:
            if not 0 < len(cell) <= _LONGEST_ID or not cell.isprintable():
                raise DataError(
                    f"{table.place(line)} has no id, or one that is not a short line of text. Mend or remove it."
                )
            if times[cell.casefold()] > 1:
                raise DataError(
                    f"the id {quoted(cell)} on {table.place(line)} stands twice. Give each student one of their own."
                )
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    return [cell for _, cell in ids]
