"""The longest visible sheet of an xlsx workbook."""

import io
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

import python_calamine

from relulab.errors import DataError
from relulab.text import limits
from relulab.text.data.formats.rows import Table, as_text, collect

WORKBOOK_PART = "xl/workbook.xml"
_MOST_CELLS = 20_000_000  # from A1 to the last row and column in use; an empty one takes memory too
_DAMAGED = (python_calamine.CalamineError, ElementTree.ParseError, expat.ExpatError, LookupError)


def from_workbook(content: bytes, archive: zipfile.ZipFile) -> Table:
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = python_calamine.SheetVisibleEnum.Visible
        visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == shown]
        parts = _sheet_parts(archive)
        for name in visible:
            _Extent(name).check(archive.read(parts[name]))
        sheets = [sheet for sheet in map(workbook.get_sheet_by_name, visible) if sheet.end]
    except _DAMAGED as error:
        raise DataError(f"the workbook is damaged ({error}). Save it again, or as CSV.") from None
    hidden = ", ".join(repr(name) for name in workbook.sheet_names if name not in visible)
    if not sheets:
        if hidden:
            raise DataError(f"its visible sheets are empty. Unhide the one with the messages (hidden: {hidden}).")
        return Table([], [], "xlsx")

    sheet = max(sheets, key=lambda sheet: sheet.height)
    values = sheet.to_python(skip_empty_area=False)
    rows, blank_lines = collect((line, list(map(as_text, cells))) for line, cells in enumerate(values, 1))
    form = f"xlsx, sheet {sheet.name!r}"
    if unread := ", ".join(repr(other.name) for other in sheets if other is not sheet):
        form += f", the longest; not read: {unread}"
    if hidden:
        form += f"; hidden, so not read: {hidden}"
    # A sheet is blank below its last row, whatever stray spaces stand there.
    return Table(rows, [line for line in blank_lines if rows and line < rows[-1].line], form)


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's name, the file in the zip that holds its cells."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", ""))).lstrip("/") for link in links}
    return {
        sheet.attrib["name"]: members.get(targets[link].lower(), targets[link])
        for sheet in ElementTree.fromstring(archive.read(WORKBOOK_PART)).iterfind(".//{*}sheet")
        for attribute, link in sheet.attrib.items()
        if attribute.endswith("}id") and link in targets
    }


class _Extent:
    """How far a sheet's values reach, found without laying out its cells.

    The reader fills the whole rectangle, so one space in a far corner costs gigabytes. The extent that a sheet
    declares is no guide: it may be absent, and it counts cells that only have a colour.
    """

    def __init__(self, sheet_name: str) -> None:
        self.sheet_name = sheet_name
        self.row = self.column = 0  # of the cell being read
        self.cell: str | None = None  # its name, such as "B7"; a file may leave that out
        self.height = self.width = 0
        self.lowest_cell = self.widest_cell = ""

    def check(self, sheet_xml: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        parser.Parse(sheet_xml, True)
        if self.width > limits.COLUMNS or self.height * self.width > _MOST_CELLS:
            far = " and ".join(dict.fromkeys([self.lowest_cell, self.widest_cell]))
            raise DataError(
                f"sheet {self.sheet_name!r} reaches as far as cell {far}, past the limit of {limits.COLUMNS:,} "
                f"columns or {_MOST_CELLS:,} cells. Delete what stands outside the table, or save it as CSV."
            )

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "c":
            self.cell = attributes.get("r")
            self.row, self.column = _position(self.cell) if self.cell else (self.row, self.column + 1)
        elif tag in ("v", "is"):  # a value, or a string written in place
            if self.row > self.height:
                self.height, self.lowest_cell = self.row, self.cell or f"R{self.row}C{self.column}"
            if self.column > self.width:
                self.width, self.widest_cell = self.column, self.cell or f"R{self.row}C{self.column}"


def _position(cell: str) -> tuple[int, int]:
    """The cell AB7 is in row 7 and column 28."""
    letters = cell.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(cell[len(letters) :]), column
