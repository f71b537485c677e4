"""Which of a finished run's two classes a label in a new file stands for."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from relulab.text.data.labels import BLANK, MISSING, USUAL_LABELS, USUAL_PAIRS, label_key
from relulab.text.data.messages import SPAM_CLASSES, ClassNames
from relulab.text.settings import Settings


class RunLabels:
    def __init__(self, trained_with: Settings, class_names: ClassNames) -> None:
        self.own: dict[str, int] = {}  # the class of each label that the run itself tells of, by key
        if class_names == SPAM_CLASSES:
            self.own["ham"] = 0
        if trained_with.class_names and not trained_with.positive_label:
            self.own |= {"0": 0, "1": 1}
        for number, name in enumerate(class_names):
            self.own |= dict.fromkeys(_labels_in(name), number)
        self.own |= {label_key(label): 1 for label in trained_with.positive_label}
        # Training took every other label for a negative, and the name of that class does not always list them.
        self._unlisted_negatives = bool(trained_with.positive_label) and bool(
            trained_with.class_names or re.search(r" or \d+ others$", class_names.negative)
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
        reading = self._with_pair(*pair) if rows_with(pair) > rows_with(self.own) else self.own
        if self._unlisted_negatives and any(key in self.own for key in keys.values()):
            reading = {key: 0 for key in keys.values() if key not in MISSING} | self.own
        return {spelling: reading[key] for spelling, key in keys.items() if key in reading}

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
