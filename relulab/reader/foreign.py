"""Files that are not read. Naming what they are spares the user a search for a fault in their rows."""

import re
from collections.abc import Collection

from relulab.errors import DataError

_SAVE_AS_CSV = "Save the messages as CSV or xlsx."
_UNPACK = "Unpack it first."

_BY_FIRST_BYTES = {
    rb"%PDF": f"a PDF. {_SAVE_AS_CSV}",
    rb"\{\\rtf": f"rich text. {_SAVE_AS_CSV}",
    rb"SQLite format 3\0": f"an SQLite database. {_SAVE_AS_CSV}",
    rb"ARROW1\0|\xff\xff\xff\xff": f"an Arrow file. {_SAVE_AS_CSV}",
    rb"\x80[\x02-\x05]": f"a Python pickle. {_SAVE_AS_CSV}",
    rb"\x93NUMPY": f"a NumPy array. {_SAVE_AS_CSV}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": f"a picture. {_SAVE_AS_CSV}",
    rb"BZh\d1AY": f"packed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ": f"packed with xz. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"packed with Zstandard. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7z archive. {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive. {_UNPACK}",
    rb"(?s).{257}ustar(\0|  \0)": f"a tar archive. {_UNPACK}",
}
_BY_FIRST_WORDS = {
    r"(?s)\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype\s+html|html|head|body)\b": (
        "a web page, not a table. Download the file itself (on GitHub, with Raw)."
    ),
    r"\s*(<\?xml|<!doctype|<!--|<[\w:]+[^<>]*>\s*\n\s*<\w|(<[\w:]+[^<>]*>){3})": f"XML. {_SAVE_AS_CSV}",
    r"From \S+ [^\n]*\d{4}[^\n]*\n[\w-]+: ": f"a mailbox. {_SAVE_AS_CSV}",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull, or download the file itself.",
    r"(\s*%[^\n]*\n)*+\s*@relation\s": f"a Weka ARFF file. {_SAVE_AS_CSV}",
}
_BY_ZIP_MEMBER = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary workbook (xlsb)",
    "META-INF/manifest.xml": "an OpenDocument file, but no spreadsheet",
    "Index/Document.iwa": "a Numbers or Pages document",
}


def refuse_foreign_bytes(content: bytes) -> None:
    for signature, kind_and_remedy in _BY_FIRST_BYTES.items():
        if re.match(signature, content):
            raise DataError(f"it is {kind_and_remedy}")


def refuse_foreign_text(text: str) -> None:
    for opening, kind_and_remedy in _BY_FIRST_WORDS.items():
        if re.match(opening, text[:20_000], re.IGNORECASE):
            raise DataError(f"it is {kind_and_remedy}")


def refuse_foreign_zip(names: Collection[str]) -> None:
    for member, kind in _BY_ZIP_MEMBER.items():
        if member in names:
            raise DataError(f"it is {kind}. {_SAVE_AS_CSV}")
