"""Messages of the corpus that should not appear on a projector unasked. They still count in every number."""

from functools import cache
from pathlib import Path

from relulab import corpus
from relulab.reader.messages import duplicate_key


@cache
def _withheld_keys() -> frozenset[str]:
    rows = Path(__file__).with_name("withheld.tsv").read_text(encoding="utf-8").splitlines()
    messages = corpus.bundled().split(b"\n")
    lines = (messages[int(row.partition("\t")[0]) - 1] for row in rows if not row.startswith("#"))
    return frozenset(duplicate_key(text) for text, _ in corpus.parse(b"\n".join(lines)))


def is_withheld(text: str) -> bool:
    """By its text, so that this also holds for a copy of the corpus given as a user's file."""
    return duplicate_key(text) in _withheld_keys()
