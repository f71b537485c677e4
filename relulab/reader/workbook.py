"""The longest visible sheet of an xlsx, xls or ods workbook."""

import io
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from relulab.errors import DataError
from relulab.reader import limits
from relulab.reader.rows import TITLE_ROWS, LimitError, Table, as_text, damaged

_MOST_CELLS = 20_000_000  # from A1 to the last row and column in use; an empty one takes memory too


def kind_of(archive: zipfile.ZipFile) -> str | None:
    names = archive.namelist()
    is_ods = "mimetype" in names and b"opendocument.spreadsheet" in archive.read("mimetype")
    return "xlsx" if "xl/workbook.xml" in names else "ods" if is_ods else None


def from_workbook(content: bytes, kind: str, archive: zipfile.ZipFile | None = None) -> Table:
    try:
        import python_calamine
    except ImportError:  # as in a browser
        raise DataError("it is a workbook, which only an installed relulab reads. Save it as CSV.") from None
    with damaged("workbook, another Office file, or one with a password"):
        if archive and kind == "ods":
            _Extent("a sheet").check(archive, "content.xml")  # opening it lays out every sheet
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [
            sheet.name for sheet in book.sheets_metadata if sheet.visible == python_calamine.SheetVisibleEnum.Visible
        ]
        if archive and kind == "xlsx":
            for name, part in _sheet_parts(archive).items():
                if name in visible:
                    _Extent(f"sheet {name!r}").check(archive, part)
        sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.end]
    hidden = ", ".join(repr(name) for name in book.sheet_names if name not in visible)
    if not sheets:
        if hidden:
            raise DataError(f"its visible sheets are empty. Unhide the one with the messages (hidden: {hidden}).")
        return Table(kind)
    sheet = max(sheets, key=lambda sheet: sheet.height)
    unread = ", ".join(repr(other.name) for other in sheets if other is not sheet)
    form = f"{kind}, sheet {sheet.name!r}{unread and f', the longest; not read: {unread}'}"
    table = Table(form + (hidden and f"; hidden, so not read: {hidden}"))
    table.filled_with(enumerate((list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)), 1))
    # A sheet is blank below its last row, whatever stray spaces stand there.
    table.blank_lines = [line for line in table.blank_lines if table.rows and line < table.rows[-1].line]
    return table


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's name, the file in the zip that holds its cells."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", ""))).lstrip("/") for link in links}
    return {
        sheet.attrib["name"]: members.get(targets[link].lower(), targets[link])
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.attrib.items()
        if attribute.endswith("}id") and link in targets
    }


class _Extent:
    """How far a sheet's values reach, found without laying out its cells.

    The library fills the whole rectangle, so one space in a far corner costs gigabytes. The extent that a sheet
    declares is no guide: it may be absent, and it counts cells that only have a colour.
    """

    def __init__(self, sheet: str) -> None:
        self.sheet, self.cell = sheet, ""  # such as B7, which a file may leave out
        self.row = self.column = self.height = self.width = 0

    def check(self, archive: zipfile.ZipFile, part: str) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        with archive.open(part) as xml:
            parser.ParseFile(xml)

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "table":
            self.row = self.height = self.width = 0
        elif tag in ("row", "table-row"):  # xlsx numbers its rows, and ods says how often one is repeated
            repeats = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = int(attributes.get("r", self.row + repeats)), 0
        elif tag in ("c", "table-cell"):
            self.cell = attributes.get("r", "")
            letters = reversed(self.cell.rstrip("0123456789").upper())
            named = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters))
            self.column = named or self.column + int(attributes.get("table:number-columns-repeated", 1))
        if tag in ("v", "is") or "office:value-type" in attributes:
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
            if (
                self.width > limits.COLUMNS
                or self.height > limits.ROWS + TITLE_ROWS
                or self.height * self.width > _MOST_CELLS
            ):
                raise LimitError(
                    f"{self.sheet} reaches as far as cell {self.cell or f'R{self.row}C{self.column}'}, past the limit "
                    f"of {limits.ROWS:,} rows, {limits.COLUMNS:,} columns or {_MOST_CELLS:,} cells. Delete what stands "
                    "outside the table."
                )
