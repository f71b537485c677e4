"""The UCI SMS Spam Collection, and the copy of it in this package."""

import gzip
from pathlib import Path

from relulab.reader.messages import Message

NAME = "UCI SMS Spam Collection"
CREDIT = (
    "SMS Spam Collection, by Tiago Almeida and José María Gómez Hidalgo (2011). "
    "UCI Machine Learning Repository, DOI 10.24432/C5CC84. Licence: CC BY 4.0."
)
URL = "https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip"
MEMBER = "SMSSpamCollection"
SHA256 = "7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d"  # of the member: zips get repacked


def bundled() -> bytes:
    return gzip.decompress(Path(__file__).with_name(f"{MEMBER}.gz").read_bytes())


def parse(corpus: bytes) -> list[Message]:
    """Lines of `ham|spam<TAB>text`. Quotes are part of the text, so this is no job for a CSV reader."""
    lines = corpus.decode().removesuffix("\n").split("\n")
    rows = (line.split("\t", maxsplit=1) for line in lines)
    return [Message(text, int(label == "spam")) for label, text in rows]
