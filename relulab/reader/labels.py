"""What a label is, which one is the positive class, and what the two classes are called."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from relulab.errors import DataError
from relulab.reader.choices import Choices
from relulab.reader.messages import SPAM_CLASSES, ClassNames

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
_ITEM = r"""'[^']+'|"[^"]+"|[-+]?\d+(?:\.\d*)?+|true|false"""

_Item = TypeVar("_Item")


class LabelUse(NamedTuple):
    spelling: str  # as first written
    first_place: str  # such as "line 7"
    rows: int


def label_key(label: str) -> str:
    """Labels match regardless of case and spaces, and of how a program wrote them: 1.0, ['1'] and __label__1 are 1."""
    key = unicodedata.normalize("NFKC", label).casefold().strip()
    if key.startswith(("[", "(", "{")) and (items := _listed(key)):
        return label_key(items[0]) if len(items) == 1 else f"[{','.join(map(label_key, items))}]"
    key = "".join(key.split()).removeprefix(FASTTEXT_PREFIX)
    return re.sub(r"^([-+]?\d+)(\.|[.,]0+)?(e\+0+)?$", r"\1", key).removeprefix("+")


def _listed(label: str) -> list[str]:
    """The items of a list as JSON, Python or NumPy prints one. NumPy puts only spaces between them."""
    if re.fullmatch(rf"[\[({{](?:\s*(?:{_ITEM})\s*,?)++\s*[\])}}]", label):
        return [item.strip("'\"") for item in re.findall(_ITEM, label)]
    return label[1:-1].split(",") if re.fullmatch(r"\[[^][]*,[^][]*\]", label) else []


def holds_any(key: str, labels: Collection[str]) -> bool:
    """Whether this is a list of several labels, and one of them is among these."""
    return key not in labels and key.startswith("[") and any(item in labels for item in key[1:-1].split(","))


def nearest(asked: str, uses: Mapping[str, LabelUse]) -> dict[str, LabelUse]:
    """The labels that are most like one that does not occur. All of them, if they are few or none is like it."""
    wanted = label_key(asked)
    alike = [key for key in uses if wanted in key] + difflib.get_close_matches(wanted, list(uses), 5)
    return {key: uses[key] for key in alike} if alike and len(uses) > 8 else dict(uses)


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


def number_in(cell: str) -> float | None:
    """Such as 3, 0.83, 0,83 or 83%."""
    found = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?)(%?)", "".join(cell.lower().split()))
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else None


def are_numbers(cells: Iterable[str]) -> bool:
    labelled = [cell for cell in set(cells) if label_key(cell) not in MISSING]
    return bool(labelled) and all(number_in(cell) is not None for cell in labelled)


def are_shares(cells: Collection[str]) -> bool:
    """Points on a scale, such as shares of votes, and not the names of classes: over two numbers, not all whole."""
    values = {value for cell in set(cells) if (value := number_in(cell)) is not None}
    words = {label_key(cell) for cell in set(cells) if number_in(cell) is None} - MISSING  # such as "skipped"
    return len(values) > max(2, len(words)) and any(value % 1 for value in values)


def by_threshold(cell: str, threshold: float) -> str:
    """A number as the label 1 or 0. Anything else stays as it is."""
    return cell if (value := number_in(cell)) is None else "1" if value >= threshold else "0"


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
                f"no row has the label {quoted(label)}. For --positive-label choose from "
                f"{describe(nearest(label, uses))}, or give another --label-column."
            )
    positives = {label_key(label) for label in asked}
    if positives == set(uses):
        raise DataError("--positive-label names every label, which leaves only one class. Leave one out.")
    for key, use in uses.items():
        # As a label of its own, ['spam', 'urgent'] would count as a negative.
        if holds_any(key, positives):
            raise DataError(
                f"{use.first_place} has several labels, {quoted(use.spelling)}. Give each message one, "
                "or name that list too with --positive-label."
            )
    return positives


def spelled_class(label: str) -> str:
    """A bare 1 beside scores and counts would read as one more number."""
    return f"class {label}" if label.lstrip("+-").replace(".", "").isdigit() else label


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
        names = [spelled_class(uses[key].spelling) for key in sorted(keys)]
        return " or ".join(names) if len(names) <= 3 else f"{names[0]} or {len(names) - 1} others"

    return ClassNames(name(set(uses) - positives), name(positives))


class KnownLabels:
    """Which class a label in a file stands for, going by a run's settings and, once it is trained, its classes.

    `other_classes` is None unless the run compares two classes of a model that has more.
    """

    def __init__(
        self, trained_with: Choices, class_names: ClassNames | None = None, other_classes: Sequence[str] | None = None
    ) -> None:
        # An imported model may tell Spam from spam. Such labels count only as they are spelled.
        every = [*(class_names or ()), *(other_classes or ())]
        times = Counter(label_key(name) for name in every)
        self._only_as_spelled = {key for key, count in times.items() if count > 1 and not trained_with.class_names}
        self._spelled = {name: number for number, name in enumerate(class_names or ())}
        self._takes_usual_pairs = other_classes is None and not self._only_as_spelled
        self.threshold = trained_with.label_threshold
        self.own: dict[str, int] = {}  # the class of each label that the run itself tells of, by key
        if class_names == SPAM_CLASSES:
            self.own["ham"] = 0
        if trained_with.class_names and not trained_with.positive_label:
            self.own |= {"0": 0, "1": 1}
        for number, name in enumerate(class_names or ()):
            self.own |= dict.fromkeys(_labels_in(name), number)
        self.own |= {label_key(label): 1 for label in trained_with.positive_label}
        # Training took every other label for a negative, and the name of that class does not always list them.
        self._unlisted_negatives = bool(trained_with.positive_label) and bool(
            trained_with.class_names or re.search(r" or \d+ others$", class_names.negative if class_names else "")
        )

    def is_known(self, cell: str) -> bool:
        key = label_key(cell)
        return key not in MISSING and (key in self.own or key in USUAL_LABELS)

    def classes(self, cells: Iterable[str]) -> dict[str, int]:
        """0 or 1 for each spelling in a column that stands for a class."""
        spellings = Counter(cells)
        keys = {spelling: label_key(spelling) for spelling in spellings}

        def rows_with(labels: Collection[str]) -> int:
            return sum(rows for spelling, rows in spellings.items() if keys[spelling] in labels)

        # A usual pair counts only where it fits better: among ham and spam, a stray "yes" says nothing.
        pair = max(USUAL_PAIRS, key=rows_with)
        fits_better = self._takes_usual_pairs and rows_with(pair) > rows_with(self.own)
        reading = self._with_pair(*pair) if fits_better else self.own
        if self._unlisted_negatives and any(key in self.own for key in keys.values()):
            reading = {
                key: 0 for key in keys.values() if key not in MISSING and not holds_any(key, self.own)
            } | self.own
        found = {
            spelling: self._spelled.get(spelling.strip()) if key in self._only_as_spelled else reading.get(key)
            for spelling, key in keys.items()
        }
        return {spelling: number for spelling, number in found.items() if number is not None}

    def explain_most(self, cells: Sequence[str], own_only: bool = False) -> bool:
        """Whether the cells are labels, going by their values alone."""
        counts = Counter(cell for cell in cells if cell.strip())
        if len(counts) > 2 and all(cell.strip().isdecimal() and rows == 1 for cell, rows in counts.items()):
            return False  # row numbers
        if len(counts) > 100:
            return False
        classes = self.classes(counts.elements())
        keys = {cell: label_key(cell) for cell in counts}
        labelled = [cell for cell in counts if keys[cell] not in MISSING]
        known = [cell for cell in labelled if cell in classes and (keys[cell] in self.own or not own_only)]
        return 2 * sum(counts[cell] for cell in known) > sum(counts[cell] for cell in labelled)

    def _with_pair(self, negative: str, positive: str) -> dict[str, int]:
        if self.own.get(negative) == 1 or self.own.get(positive) == 0:  # as after --positive-label 0
            negative, positive = positive, negative
        return {negative: 0, positive: 1} | self.own


def _labels_in(class_name: str) -> set[str]:
    """The keys of the labels from which `name_classes` made a name such as "class 1 or class 2"."""
    parts = [class_name, *re.sub(r" or \d+ others$", "", class_name).split(" or ")]
    spellings = [*parts, *(re.sub(r"^class (?=[-+.\d]+$)", "", part) for part in parts)]
    return {"" if spelling == BLANK else label_key(spelling) for spelling in spellings}
