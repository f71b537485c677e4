"""From settings to training and held-out messages."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relulab import corpus
from relulab.errors import DataError
from relulab.kit.files import user_path
from relulab.reader.labels import LabelUse, choose_positive, name_classes, quoted
from relulab.reader.messages import (
    SPAM_CLASSES,
    ClassNames,
    Message,
    duplicate_key,
    hold_out,
    without_duplicates,
)
from relulab.text.settings import Settings, check_encoding, choices_of

if TYPE_CHECKING:
    from relulab.reader.reading import Source


@dataclass(frozen=True)
class Dataset:
    name: str
    sha256: str
    credit: str | None  # None for a user's own file
    class_names: ClassNames
    train: list[Message]
    test: list[Message]
    notes: list[str]  # what was read, kept and dropped
    test_sha256: str | None = None  # of a held-out file
    test_name: str | None = None


def from_corpus(content: bytes, settings: Settings) -> Dataset:
    messages = corpus.parse(content)
    train, test, account = _prepare(messages, None, settings, SPAM_CLASSES, Counter())
    notes = [f"Read the {corpus.NAME}: {len(messages):,} messages.", *account]
    return Dataset(corpus.NAME, corpus.SHA256, corpus.CREDIT, SPAM_CLASSES, train, test, notes)


def from_user_files(
    data: "Source", settings: Settings, say: Callable[[str], None], held_out: "Source | None" = None
) -> Dataset:
    from relulab.reader.reading import naming, read_for_training  # only users' files need its libraries

    if settings.encoding is not None:
        check_encoding(settings.encoding)
    main = read_for_training(data, choices_of(settings))
    files = [main]
    if settings.test_data is not None:
        files.append(read_for_training(held_out or user_path(settings.test_data), choices_of(settings), main.labels))
    notes = [note for file in files for note in file.notes]
    for note in notes:  # said now, because they help most when a later step fails
        say(note)
    with naming(main.name):
        positives = choose_positive(main.labels, settings.positive_label)
        names = name_classes(main.labels, positives, settings.class_names)
    with naming(files[-1].name):
        _check_same_labels(files[-1].labels, main.labels)

    labelled = [[Message(text, int(label in positives)) for text, label in file.messages] for file in files]
    dropped = sum((file.dropped for file in files), Counter())
    train, test, account = _prepare(labelled[0], labelled[1] if settings.test_data else None, settings, names, dropped)
    for note in account:
        say(note)
    test_file = (files[-1].sha256, files[-1].name) if settings.test_data else ()
    return Dataset(main.name, main.sha256, None, names, train, test, notes + account, *test_file)


def load_dataset(settings: Settings, url: str, offline: bool, say: Callable[[str], None]) -> Dataset:
    if settings.data is not None:
        return from_user_files(user_path(settings.data), settings, say)
    from relulab.corpus import download  # its libraries are slow to import, and a browser lacks them

    dataset = from_corpus(download.fetch(url, offline, say), settings)
    for note in dataset.notes:
        say(note)
    return dataset


def _check_same_labels(test_labels: dict[str, LabelUse], known: dict[str, LabelUse]) -> None:
    for key, use in test_labels.items():
        if key not in known:
            raise DataError(
                f"{use.first_place} has the label {quoted(use.spelling)}, which the training file lacks. "
                "Use the same labels in both files."
            )


def _prepare(
    messages: list[Message],
    given_test: list[Message] | None,
    settings: Settings,
    names: ClassNames,
    dropped: Counter[str],
) -> tuple[list[Message], list[Message], list[str]]:
    """De-duplicate and split: (train, test, an account of it)."""

    def cleaned(rows: list[Message]) -> list[Message]:
        if settings.keep_duplicates:
            return rows
        kept, contested = without_duplicates(rows)
        dropped["duplicate"] += len(rows) - len(kept) - contested
        dropped["one text under both labels"] += contested
        return kept

    if given_test is None:
        train, test = hold_out(cleaned(messages), settings.test_fraction, settings.seed)
    else:
        train, test = cleaned(messages), cleaned(given_test)

    warnings = []
    if given_test is not None or settings.keep_duplicates:
        seen = {duplicate_key(message.text) for message in train}
        unseen = [message for message in test if duplicate_key(message.text) not in seen]
        if not settings.keep_duplicates:
            dropped["in both files (kept for training)"] += len(test) - len(unseen)
            test = unseen
        elif repeats := len(test) - len(unseen):
            warnings.append(f"Held-out messages that also occur in training, which flatters the scores: {repeats:,}.")

    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count) or "none"
    _check_both_classes(train, test, names, reasons, split_here=given_test is None)
    positives = sum(message.label for message in train + test)
    account = (
        f"Kept {len(train) + len(test):,} ({positives:,} {names.positive}): {len(train):,} to train on, "
        f"{len(test):,} held out. Dropped: {reasons}."
    )
    return train, test, [account, *warnings]


def _check_both_classes(
    train: Sequence[Message], test: Sequence[Message], names: ClassNames, reasons: str, split_here: bool
) -> None:
    for label, name in enumerate(names):
        in_train, in_test = (sum(message.label == label for message in split) for split in (train, test))
        if not (in_train and in_test):
            remedy = "Add rows, or change --test-fraction." if split_here else "Add rows of that class."
            raise DataError(
                f"Too few rows: {quoted(name)} has {in_train} to train on and {in_test} to hold out "
                f"(dropped: {reasons}), and each needs at least one. {remedy}"
            )
