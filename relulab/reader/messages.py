"""Labelled messages, and the protocol that de-duplicates and splits them."""

import random
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple


class Message(NamedTuple):
    text: str
    label: int  # 1 for spam, or whichever class is the positive one


class ClassNames(NamedTuple):
    """What to call each class. A label indexes it."""

    negative: str
    positive: str


SPAM_CLASSES = ClassNames("non-spam", "spam")


def duplicate_key(text: str) -> str:
    """Texts that differ only in letter case, spacing or how accents are stored are the same message."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def without_duplicates(messages: Sequence[Message]) -> tuple[list[Message], int]:
    """Keep each text's first occurrence. Also returns how many rows had a text under both labels.

    Those rows all go: keeping the first would let the order of the rows decide the label.
    """
    keys = [duplicate_key(message.text) for message in messages]
    first: dict[str, Message] = {}
    contested: set[str] = set()
    for key, message in zip(keys, messages, strict=True):
        if first.setdefault(key, message).label != message.label:
            contested.add(key)
    kept = [message for key, message in first.items() if key not in contested]
    return kept, sum(key in contested for key in keys)


def hold_out(messages: Sequence[Message], fraction: float, seed: int) -> tuple[list[Message], list[Message]]:
    """Split each class on its own, so that both splits have the same share of spam: (train, test)."""
    shuffler = random.Random(seed)
    train: list[Message] = []
    test: list[Message] = []
    for label in (0, 1):
        members = [message for message in messages if message.label == label]
        _shuffle(members, shuffler)
        held_out_count = round(fraction * len(members))
        test += members[:held_out_count]
        train += members[held_out_count:]
    return train, test


def _shuffle(members: list[Message], shuffler: random.Random) -> None:
    """`shuffler.shuffle`, written out: Python does not promise to keep its method, and saved runs depend on it."""
    for last in range(len(members) - 1, 0, -1):
        while (other := shuffler.getrandbits((last + 1).bit_length())) > last:
            pass
        members[last], members[other] = members[other], members[last]
