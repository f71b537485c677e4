"""A class's ids, from a plain list or from the table that a course system exports."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from relulab.course import gradebooks
from relulab.course.gradebooks import Listing
from relulab.errors import DataError
from relulab.reader.labels import listing, quoted
from relulab.reader.named import plain, table_in
from relulab.reader.rows import TITLE_ROWS, Row, Table, filled

# The surest first, since a course system exports several of them side by side.
_ID_NAMES = (
    *("student id", "student number", "student no", *gradebooks.ID_NUMBERS, "sis user id", "matriculation number"),
    *("id", "user id", "user name", "login", "net id", "e mail", *gradebooks.ADDRESSES, "identifier"),
)
_PERSONS_NAMES = ("student", "students", "full name", "name")  # they serve only where there is no id at all
_AS_IN_A_HEADING = re.compile(
    r"id$|name|nom|login|user|mail|stud|matri|num|kenn|class|list|roster|particip|people|person|member|attend|pupil|"
    r"learner|candidat|account|handle|group|cohort|course|teilnehm|alumno|enrol"
)
_FOOTERS = ("total", "totals", "end", "sum", "count", "average", "mean")
_A_COUNT = re.compile(r"(?:total|count|students)\D*(\d+)\D*|(\d+) (?:students?|rows?|total)\D*", re.IGNORECASE)
MOST_STUDENTS, _LONGEST_ID = 10_000, 100


class Student(NamedTuple):
    id: str
    listing: Listing | None = None  # if the roster is a course system's


class Roster(NamedTuple):
    students: list[Student]
    column: str  # empty for a list with no heading
    passed_over: list[str]  # each row below the heading that is no student


def read_roster(path: Path, id_column: str | None = None, known: Collection[str] = ()) -> Roster:
    """`known` has the ids that have sheets already. Their column is taken again, whatever else has changed."""
    names = (id_column,) if id_column else (*_ID_NAMES, *_PERSONS_NAMES)
    had = set() if id_column else {each.casefold() for each in known}
    try:
        table = table_in(path, (*names, *_ID_NAMES))
        rows = [Row(row.line, [cell.strip() for cell in row.cells]) for row in table.rows if not _is_decoration(row)]
        at = next((at for name in names for at in range(len(rows[:TITLE_ROWS])) if _heads(rows, at, name)), None)
        if at is not None:
            return _from_table(table, rows[at].cells, rows[at + 1 :], names, had)
        if id_column:
            widest = max((row.cells for row in rows[:TITLE_ROWS]), key=lambda cells: len(filled(cells)), default=[])
            raise DataError(f"no column is called {quoted(id_column)}. It has {listing(widest)}.")
        return _from_list(table, rows)
    except DataError as error:
        remedy = " Name the column of ids with --id-column." if "no header" in str(error) else ""
        raise DataError(f"{path}: {error}{remedy}") from None


def _heads(rows: Sequence[Row], at: int, name: str) -> bool:
    """A word that other rows have in the same column, such as the role “Student”, is no heading."""
    cells = rows[at].cells
    columns = [column for column, cell in enumerate(cells) if plain(cell) == plain(name)]
    others = [row.cells for row in rows[: 2 * TITLE_ROWS] if row.cells != cells]
    return any(all(other[column : column + 1] != [cells[column]] for other in others) for column in columns)


def _is_decoration(row: Row) -> bool:
    """A rule, or the fence around a block of Markdown."""
    text = "".join(row.cells).strip()
    return text.startswith(("```", "~~~")) or not any(letter.isalnum() for letter in text)


def _words(row: Row) -> str:
    return " ".join(filter(None, row.cells))


def _without_a_count(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """A last row that gives the number of those above it is surely no student."""
    found = _A_COUNT.fullmatch(_words(rows[-1])) if rows else None
    return (rows[:-1], rows[-1:]) if found and (found[1] or found[2]) == str(len(rows) - 1) else (rows, [])


def _from_table(table: Table, header: list[str], below: list[Row], names: Sequence[str], known: set[str]) -> Roster:
    system = gradebooks.system_of(header)
    rows, others = _without_a_count([Row(line, [*cells, *[""] * (len(header) - len(cells))]) for line, cells in below])
    listings = {
        row.line: Listing.of(system, dict(zip(header, row.cells, strict=False))) if system else None for row in rows
    }

    def is_a_student(row: Row) -> bool:
        listed = listings[row.line]
        return row.cells != header and (listed is None or listed.is_a_student)

    rows, others = list(filter(is_a_student, rows)), [*(row for row in rows if not is_a_student(row)), *others]
    if len(rows) > 1 and 2 * len(filled(rows[-1].cells)) < min(len(filled(row.cells)) for row in rows[:-1]):
        raise _unclear_end(table, rows[-1])
    if wide := [row for row in rows if table.separator and max(filled(row.cells)) >= len(header)]:
        raise DataError(
            f"{table.place(wide[0].line)} has more cells than the header. Put quotes around one that holds "
            f"{table.separator!r}."
        )
    column = _id_column(header, rows, names, known)
    ids = _checked(table, rows, [row.cells[column] for row in rows])
    students = [Student(each, listings[row.line]) for each, row in zip(ids, rows, strict=True)]
    return Roster(students, header[column], [next(filter(None, row.cells)) for row in others])


def _id_column(header: list[str], rows: list[Row], names: Sequence[str], known: set[str]) -> int:
    headings = list(map(plain, header))
    present = [name for name in map(plain, names) if name in headings]
    in_use = [name for name in present if any(row.cells[headings.index(name)] for row in rows)] or present
    ids = [name for name in in_use if name not in map(plain, _PERSONS_NAMES)] or in_use
    columns = [headings.index(name) for name in ids]
    columns += [at for at in range(len(header)) if any(row.cells[at].casefold() in known for row in rows)]

    def merit(column: int) -> tuple[int, bool]:
        return sum(row.cells[column].casefold() in known for row in rows), all(row.cells[column] for row in rows)

    return max(columns, key=merit)  # of equals, the first


def _from_list(table: Table, lines: list[Row]) -> Roster:
    rows, others = _without_a_count(lines)
    ids = ["\t".join(filter(None, row.cells)) for row in rows]
    if any(re.search(r"[\t,;|]", each) for each in ids):
        raise DataError("it is not clear which cells are the students' ids. Name their column with --id-column.")
    if ids and all(each.startswith(("- ", "* ")) for each in ids):
        ids = [each[2:].strip() for each in ids]
    if ids and _may_be_a_heading(ids[0], ids[1:]):
        raise DataError(
            f"it is not clear whether {quoted(ids[0])} on {table.place(rows[0].line)} is a student. If it heads the "
            "list, give it to --id-column, and if it is a student, put a line “id” above it."
        )
    return Roster(list(map(Student, _checked(table, rows, ids))), "", list(map(_words, others)))


def _has_a_number(text: str) -> bool:
    return bool(re.search(r"[\d@]", text))


def _stands_out(text: str, others: Sequence[str], *traits: Callable[[str], object]) -> bool:
    """Whether all the others agree in one of the traits, and it does not."""
    return any(len(seen := set(map(trait, others))) == 1 and trait(text) not in seen for trait in traits)


def _may_be_a_heading(first: str, others: Sequence[str]) -> bool:
    def pattern(text: str) -> str:
        return re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", re.sub(r"\d+", "9", text)))

    if not _has_a_number(first):  # nothing tells Nom from Dupont, so only a list of logins is clear
        is_a_login = first.islower() and " " not in first and not _AS_IN_A_HEADING.search(first)
        return not is_a_login or _stands_out(first, others, _has_a_number)
    has_another_pattern = len(others) > 2 and _stands_out(first, others, pattern)  # as CS101 above s100, s101 and s102
    return ":" in first or has_another_pattern or _stands_out(first, others, lambda text: " " in text)


def _unclear_end(table: Table, row: Row) -> DataError:
    return DataError(
        f"it is not clear whether {quoted(_words(row))} on {table.place(row.line)} is a student. If it is a footer, "
        "remove it, and if it is a student, move it higher up."
    )


def _checked(table: Table, rows: Sequence[Row], ids: list[str]) -> list[str]:
    if not 1 <= len(ids) <= MOST_STUDENTS:
        raise DataError(f"it lists {len(ids):,} students, and a roster has from 1 to {MOST_STUDENTS:,}.")
    if not any(re.fullmatch(r"\d+\.\d*[1-9]\d*", each) for each in ids):  # a spreadsheet writes 1001 as 1001.0
        ids = [re.sub(r"^(\d+)[.,]0+$", r"\1", each) for each in ids]
    times = Counter(each.casefold() for each in ids)
    for row, each in zip(rows, ids, strict=True):
        place = table.place(row.line)
        if not 0 < len(each) <= _LONGEST_ID or not each.isprintable():
            raise DataError(
                f"{place} has no id, or one that is not a short line of text. Mend or remove it, or choose another "
                "column with --id-column."
            )
        if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", each):
            raise DataError(f"a spreadsheet has rounded the id on {place} to {each}. Export the column as text.")
        if times[each.casefold()] > 1:
            raise DataError(f"the id {quoted(each)} on {place} stands twice. Give each student one of their own.")
    *others, last = ids
    is_worded = " " in last or not _has_a_number(last)
    is_odd = is_worded and _stands_out(last, others, _has_a_number, lambda text: " " in text and _has_a_number(text))
    is_odd |= " " in last and 2 * sum(" " in each for each in others) < len(others)
    is_named = plain(last) in _FOOTERS or plain(rows[-1].cells[0]) in _FOOTERS
    if others and (":" in last or is_named or (is_odd and len(others) > 1)):
        raise _unclear_end(table, rows[-1])
    return ids
