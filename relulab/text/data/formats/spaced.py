"""A label, a space and the message, as in fastText's files and SST-2."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from relulab.text.data.formats.decoding import Text, split_lines
from relulab.text.data.formats.delimited import SEPARATORS
from relulab.text.data.formats.rows import Row, Table, as_text, collect
from relulab.text.data.labels import (
    FASTTEXT_PREFIX,
    MISSING,
    USUAL_LABELS,
    label_key,
    looks_like_labels,
    nearly_all,
    spread_sample,
)

_HEADER = re.compile(r"\s*(label|class|sentiment) +(text|message|sentence)\s*", re.IGNORECASE)
# In "ham , hello" the comma is the separator, and the space only pads it.
_FIRST_WORD = re.compile(r" *([^\s,;|\"]+)(?: +[^\s,;|]| *$)")


def first_words(text: str) -> list[str]:
    """The first word of a sample of the lines, or "" where no space sets one off. Empty if the lines form columns."""
    lines = [line for line in spread_sample(split_lines(text), 200) if line.strip() and not _HEADER.fullmatch(line)]
    words = [found[1] if (found := _FIRST_WORD.match(line)) else "" for line in lines]
    # The labels of "1 star,Awful" and "5 stars,Great" also start with a word and a space.
    return [] if not is_fasttext(words) and any(_has_label_column(lines, mark) for mark in SEPARATORS) else words


def is_fasttext(words: Sequence[str]) -> bool:
    return 2 * sum(word.startswith(FASTTEXT_PREFIX) for word in words) > len(words)


def are_labels(words: Sequence[str], asked: Collection[str]) -> bool:
    """Whether the lines' first words are labels. `asked` holds those that the user has named."""
    if is_fasttext(words):
        return True
    if len(words) < 2 or not looks_like_labels(words):
        return False
    keys = Counter(label_key(word) for word in words if word)
    usual = sum(rows for key, rows in keys.items() if key in USUAL_LABELS | MISSING or key.isdecimal())
    holds_asked = any(label_key(label) in keys for label in asked)
    two_words_recur = len(keys) == 2 and min(keys.values()) >= 3
    return nearly_all(keys.total() if holds_asked or two_words_recur else usual, len(words))


def from_spaced(text: Text, fasttext: bool) -> Table:
    def cut() -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(split_lines(text.content), 1):
            if line.strip() and not _HEADER.fullmatch(line):
                yield number, _cut_fasttext(line) if fasttext else _cut_at_space(line)

    rows, blank_lines = collect(cut())
    form = f"{'fastText' if fasttext else 'a label and a space before each message'}, {text.encoding}"
    return Table([Row(0, ["label", "text"]), *rows], blank_lines, form, has_header=True)


def _cut_at_space(line: str) -> list[str]:
    label, *message = line.split(maxsplit=1)
    return [label, "".join(message)]


def _cut_fasttext(line: str) -> list[str]:
    """A line may have any number of labels, also none."""
    labels = []
    message = line.lstrip()
    while message.startswith(FASTTEXT_PREFIX):
        label, message = _cut_at_space(message)
        labels.append(label.removeprefix(FASTTEXT_PREFIX))
    return [as_text(labels), message]


def _has_label_column(lines: Sequence[str], separator: str) -> bool:
    rows = [line.split(separator) for line in lines if separator in line]
    if not rows or not nearly_all(len(rows), len(lines)):
        return False
    last_column = [cells[-1] for cells in rows]
    return any(map(looks_like_labels, [*zip_longest(*rows, fillvalue=""), last_column]))
