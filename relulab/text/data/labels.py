"""What a label is, which one is the positive class, and what the two classes are called."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from relulab.errors import DataError
from relulab.text.data.messages import SPAM_CLASSES, ClassNames

# (negative, positive)
USUAL_PAIRS = [
    ("ham", "spam"),
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
]
USUAL_LABELS = {label for pair in USUAL_PAIRS for label in pair}
# How programs write that a row has no label. "none" is not among them: in many files it is a real class.
MISSING = {"", "na", "n/a", "#n/a", "<na>", "null", "nan", "[]"}
BLANK = "(blank)"  # the name of the class without a label, where it is one
FASTTEXT_PREFIX = "__label__"
_MOST_LABELS = 12

_Item = TypeVar("_Item")


class LabelUse(NamedTuple):
    spelling: str  # as first written
    first_place: str  # such as "line 7"
    rows: int


def label_key(label: str) -> str:
    """Labels match regardless of case and spaces, and of how a program wrote them: 1.0, ['1'] and __label__1 are 1."""
    key = "".join(unicodedata.normalize("NFKC", label).casefold().split()).removeprefix(FASTTEXT_PREFIX)
    if key.startswith("[") and (only_item := re.fullmatch(r"""\[(?:['"]([^'"]+)['"]|(\d+))\]""", key)):
        key = only_item[1] or only_item[2]
    return re.sub(r"^([-+]?\d+)([.,]0+)?(e\+0+)?$", r"\1", key).removeprefix("+")


def distinct_labels(cells: Sequence[str]) -> set[str]:
    return {label_key(cell) for cell in set(cells)} - {""}


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Labels fill most of their column, and a few of them recur all the way down."""
    most = min(_MOST_LABELS, max(2, len(cells) // 2))
    keys = set()
    for cell in set(cells):  # stops early, since a column of messages has thousands
        keys.add(label_key(cell))
        if len(keys - MISSING) > most:
            return False
    return 2 * sum(bool(cell.strip()) for cell in cells) > len(cells)


def nearly_all(count: int, total: int) -> bool:
    return 10 * count >= 9 * total > 0


def spread_sample(rows: Sequence[_Item], size: int) -> Sequence[_Item]:
    """About `size` rows from all over the file, since many files are sorted by label."""
    stride = len(rows) // size
    if stride % 2 == 0:
        stride += 1  # other files alternate two labels, and an even stride would meet only one of them
    return rows[::stride]


def obvious_positive(keys: Collection[str]) -> str | None:
    if len(keys) == 2 and "spam" in keys:
        return "spam"
    return next((positive for negative, positive in USUAL_PAIRS if set(keys) == {negative, positive}), None)


def listing(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def describe(uses: Mapping[str, LabelUse]) -> str:
    ranked = sorted(uses.values(), key=lambda use: -use.rows)
    where = [use.first_place if use.rows == 1 else f"{use.rows:,} rows" for use in ranked]
    return listing([f"{quoted(use.spelling)} ({place})" for use, place in zip(ranked, where, strict=True)])


def missing_labels(keys: Collection[str], asked: Sequence[str]) -> set[str]:
    """Those of a file's labels that only say that a row has none."""
    positives = {label_key(label) for label in asked}
    real = set(keys) - MISSING - positives
    # Some people mark one class and leave the rest blank, and NA may be North America.
    is_only_other_class = not real if positives else len(real) == 1
    return set() if is_only_other_class else (set(keys) & MISSING) - positives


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
    for key, use in uses.items():
        # As a label of its own, ['spam', 'urgent'] would count as a negative.
        if key not in positives and re.fullmatch(r"\[.*,.*\]", key) and positives & set(re.split(r"[][,'\"]+", key)):
            raise DataError(
                f"{use.first_place} has several labels, {quoted(use.spelling)}. Give each message one, "
                "or name that list too with --positive-label."
            )
    return positives


def name_classes(uses: Mapping[str, LabelUse], positives: set[str], asked: tuple[str, str] | None) -> ClassNames:
    if asked is not None:
        names = ClassNames(*asked)
        if label_key(names.negative) in positives or label_key(names.positive) in set(uses) - positives:
            raise DataError(
                f"--class-names {','.join(names)} would give one class the other's label. "
                "Name the negative class first, or change --positive-label."
            )
        return names
    if positives == {"spam"} and set(uses) == {"ham", "spam"}:
        return SPAM_CLASSES

    def name(keys: set[str]) -> str:
        spellings = [uses[key].spelling for key in sorted(keys)]
        # A bare 1 beside scores and counts would read as one more number.
        names = [f"class {text}" if text.lstrip("+-").replace(".", "").isdigit() else text for text in spellings]
        return " or ".join(names) if len(names) <= 3 else f"{names[0]} or {len(names) - 1} others"

    return ClassNames(name(set(uses) - positives), name(positives))
