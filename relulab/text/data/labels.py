"""Which label is the positive class, and what the two classes are called."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from relulab.errors import DataError
from relulab.text.data.messages import SPAM_CLASSES, ClassNames

# (negative, positive)
_KNOWN_PAIRS = [
    ("ham", "spam"),
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
]


class LabelUse(NamedTuple):
    spelling: str  # as first written
    first_line: int
    rows: int


def label_key(label: str) -> str:
    """Labels match regardless of case and spaces, and a spreadsheet's 1.0 is 1."""
    key = "".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^([-+]?\d+)([.,]0+)?(e\+0+)?$", r"\1", key).removeprefix("+")


def obvious_positive(keys: Collection[str]) -> str | None:
    if len(keys) == 2 and "spam" in keys:
        return "spam"
    return next((positive for negative, positive in _KNOWN_PAIRS if set(keys) == {negative, positive}), None)


def listing(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def describe(uses: Mapping[str, LabelUse]) -> str:
    ranked = sorted(uses.values(), key=lambda use: -use.rows)
    where = [f"line {use.first_line}" if use.rows == 1 else f"{use.rows:,} rows" for use in ranked]
    return listing([f"{quoted(use.spelling)} ({place})" for use, place in zip(ranked, where, strict=True)])


def choose_positive(uses: Mapping[str, LabelUse], asked: Sequence[str]) -> set[str]:
    """The keys of the labels that count as 1."""
    if len(uses) < 2:
        raise DataError(f"it has only one class, {describe(uses)}. Training needs messages of two classes.")
    if not asked:
        if positive := obvious_positive(uses):
            return {positive}
        raise DataError(f"its labels are {describe(uses)}. Say which to detect with --positive-label.")
    for label in asked:
        if label_key(label) not in uses:
            raise DataError(
                f"no row has the label {quoted(label)}. For --positive-label choose from {describe(uses)}, "
                f"or give another --label-column."
            )
    positives = {label_key(label) for label in asked}
    if positives == set(uses):
        raise DataError("--positive-label names every label, which leaves only one class. Leave one out.")
    return positives


def name_classes(uses: Mapping[str, LabelUse], positives: set[str]) -> ClassNames:
    if positives == {"spam"} and set(uses) == {"ham", "spam"}:
        return SPAM_CLASSES

    def name(keys: set[str]) -> str:
        spellings = [uses[key].spelling for key in sorted(keys)]
        # A bare 1 beside scores and counts would read as one more number.
        names = [f"class {text}" if text.lstrip("+-").replace(".", "").isdigit() else text for text in spellings]
        return " or ".join(names) if len(names) <= 3 else f"{names[0]} or {len(names) - 1} others"

    return ClassNames(name(set(uses) - positives), name(positives))
