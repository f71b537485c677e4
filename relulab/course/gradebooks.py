"""What is particular to Canvas, Moodle and Blackboard: their rosters, their names for files, and their imports."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from relulab.kit.spreadsheet import to_csv
from relulab.reader.named import plain

# Moodle heads its columns in the language of whoever exports them.
_FIRST_NAMES = ("first name", "Vorname", "prénom", "nombre")
_LAST_NAMES = ("last name", "surname", "Nachname", "nom de famille", "nom", "apellido(s)")
ID_NUMBERS = ("id number", "ID-Nummer", "numéro d'identification", "número de ID")
ADDRESSES = ("e mail address", "E-Mail-Adresse", "adresse de courriel", "dirección de correo")

# The columns by which each knows a student again, in the order in which it wants them.
_COLUMNS = {
    "Canvas": ("Student", "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Section"),
    "Blackboard": ("Last Name", "First Name", "Username", "Student ID"),
    "Moodle": (*_FIRST_NAMES, *_LAST_NAMES, *ID_NUMBERS, *ADDRESSES),
}
_ATTEMPT = r"_attempt_\d{4}(?:-\d\d){5}"
_UPLOADERS = {
    "Canvas": re.compile(r"(?:^|/)[^_/]+_(?:LATE_|late_)?(\d+)_\d+_[^/]*$"),
    "Blackboard": re.compile(rf"([^/]+?){_ATTEMPT}"),  # the assignment's name, and then the username
    "Moodle": re.compile(r"([^/]+?)_\d+_assignsubmission_"),
}
_RECEIPT = re.compile(rf"{_ATTEMPT}\.txt$|_assignsubmission_(?:onlinetext|comments)")


class Listing(NamedTuple):
    """One student, as a course system lists them."""

    system: str
    cells: Mapping[str, str]  # under the system's own headings

    @classmethod
    def of(cls, system: str, row: Mapping[str, str]) -> "Listing":
        headings = {plain(heading): heading for heading in row}
        wanted = [headings[name] for name in map(plain, _COLUMNS[system]) if name in headings]
        return cls(system, {heading: row[heading] for heading in wanted})

    @classmethod
    def read(cls, text: str) -> "Listing":
        system, _, cells = text.partition("?")
        if system not in _COLUMNS:
            raise ValueError(system)
        return cls(system, dict(parse_qsl(cells, keep_blank_values=True)))

    def written(self) -> str:
        """As one cell, in which a spreadsheet cannot drop the zeros of an id."""
        return f"{self.system}?{urlencode(self.cells)}"

    def _cell(self, *names: str) -> str:
        return next((cell for heading, cell in self.cells.items() if plain(heading) in map(plain, names)), "")

    @property
    def is_a_student(self) -> bool:
        """Canvas lists the points of each assignment too, and two of the systems list a lecturer's trial account."""
        if self.system == "Canvas":
            is_trial = plain(self._cell("Student")) in ("studenttest", "teststudent") and not self._cell("SIS User ID")
            return bool(self._cell("ID")) and not is_trial
        return not self._cell("Username").endswith("_previewuser")

    @property
    def uploads_as(self) -> str:
        """What stands for them in the names of their files."""
        if self.system == "Moodle":
            return f"{self._cell(*_FIRST_NAMES)} {self._cell(*_LAST_NAMES)}".casefold()
        return self._cell("ID" if self.system == "Canvas" else "Username").casefold()


def system_of(header: Sequence[str]) -> str | None:
    def has(*names: str) -> bool:
        return not set(map(plain, header)).isdisjoint(map(plain, names))

    if has("Student") and has("ID") and has("SIS User ID", "SIS Login ID", "Section"):
        return "Canvas"
    if has("Username") and has("Last Name") and has("Student ID", "Last Access", "Availability"):
        return "Blackboard"
    return "Moodle" if has(*_FIRST_NAMES) and has(*_LAST_NAMES) and has(*ID_NUMBERS, *ADDRESSES) else None


def is_receipt(file: str) -> bool:
    """Whether a course system wrote it, beside what a student handed in."""
    return bool(_RECEIPT.search(file))


def uploaders(system: str, file: str) -> list[str]:
    """What the file's name may say about who handed it in, the likeliest first."""
    if not (found := _UPLOADERS[system].search(file)):
        return []
    words = found[1].casefold().split("_")  # a username can hold an underscore too
    return ["_".join(words[at:]) for at in range(len(words))]


def for_import(marks: Sequence[tuple[Listing, int | None]], column: str, out_of: int) -> bytes:
    """The students under the system's own headings, and one column of marks. It is empty where there is no mark."""
    headings = list(marks[0][0].cells)
    rows: list[list[object]] = [
        [*(listing.cells.get(heading, "") for heading in headings), "" if mark is None else mark]
        for listing, mark in marks
    ]
    if marks[0][0].system == "Canvas":
        rows.insert(0, ["    Points Possible", *[""] * (len(headings) - 1), out_of or ""])
    return to_csv([*headings, column], rows)
