"""The texts that features are trained on, tested on and read from, as tokens."""

import hashlib
import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from relulab.errors import DataError, ModelError
from relulab.kit.tasks import Steps, part, task
from relulab.language.features.clean import is_clean
from relulab.nets.generating import generate, sampler
from relulab.nets.models import Model
from relulab.nets.parts import Array

PLACES = 64  # in a text, with the start token
TEMPERATURE = 0.9
MOST_TOKENS = 200_000  # of a user's texts
_TEXTS_AT_A_TIME = 64
_FEWEST_TOKENS = 100
_LEAST_ROOM = 25  # a shorter text counts as this many tokens, since each text has a cost of its own
_HELD_OUT_SHARE, _HELD_OUT_TOKENS = 0.1, 4096
_PASSAGE = re.compile(r"(?s)\S.{0,999}(?=\s|\Z)|\S{1000}")  # a long text is taken in parts, which end between words


@dataclass(frozen=True, eq=False)
class Sample:
    """Texts of up to `PLACES` tokens, each with the start token first."""

    ids: Array  # (text, place), with −1 after a text's end

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]]) -> Self:
        ids = np.full((len(texts), PLACES), -1, np.int32)
        for row, text in zip(ids, texts, strict=True):
            row[: len(text)] = text
        return cls(ids)

    def __len__(self) -> int:
        return len(self.ids)

    def text(self, number: int) -> list[int]:
        return self.ids[number][self.ids[number] >= 0].tolist()

    @property
    def texts(self) -> list[list[int]]:
        return [self.text(number) for number in range(len(self))]

    @property
    def tokens(self) -> int:
        """Without the start tokens."""
        return int((self.ids[:, 1:] >= 0).sum())


def pieces(model: Model, text: str) -> list[list[int]]:
    """A text of any length, as texts that fit a sample."""
    assert model.start is not None
    ids, room = model.cut(text), min(PLACES, model.most_tokens) - 1
    return [[model.start, *ids[first : first + room]] for first in range(0, len(ids), room)]


@task("The model is writing")
def _written(model: Model, seed: int) -> Steps[list[list[int]]]:
    assert model.start is not None
    count = min(PLACES, model.most_tokens) - 1
    texts = yield from generate(model, [[model.start]] * _TEXTS_AT_A_TIME, count, sampler(TEMPERATURE, seed))
    return [[model.start, *text] for text in texts if text and is_clean(model.text(text))]


def own_writing(model: Model, batches: range) -> Steps[Sample]:
    """What the model writes from the start token alone, without what fails the rule of `clean.py`.

    A batch is 64 texts, and its number is its seed.
    """
    texts = []
    for done, seed in enumerate(batches):
        texts += yield from part(_written.on(model, seed), done / len(batches), (done + 1) / len(batches))
    if not texts:
        raise ModelError(f"{model.name} writes nothing from its start token that can be used. Give texts of your own.")
    return Sample.of(texts)


def prose(model: Model) -> Sample:
    """Stories, letters and instructions: text of another kind than a model writes when it is left to itself."""
    lines = (Path(__file__).parent / "shipped" / "prose.txt").read_text(encoding="utf-8").splitlines()
    return Sample.of([piece for line in lines for piece in pieces(model, line)])


def _passages(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"Each text must be a string, but one is a {type(text).__name__}.")
        for match in _PASSAGE.finditer(text):
            yield match[0].rstrip()


def drawn_from(model: Model, texts: Iterable[str]) -> Steps[tuple[Sample, Sample]]:
    """A random sample of any number of texts, in fixed memory: the part to train on, and the part held out.

    The passages with the highest hashes stay. So the order of the texts does not matter, and a repeated one is
    taken once and cannot be on both sides.
    """
    kept: dict[bytes, list[list[int]]] = {}
    hashes: list[bytes] = []  # a heap of those that are kept
    room, highest_dropped = MOST_TOKENS, b""

    def size(passage: list[list[int]]) -> int:
        return sum(max(len(piece), _LEAST_ROOM) for piece in passage)

    for count, passage in enumerate(_passages(texts)):
        key = hashlib.sha256(passage.encode(errors="replace")).digest()
        if key > highest_dropped and key not in kept and (cut := pieces(model, passage)):
            kept[key] = cut
            heapq.heappush(hashes, key)
            room -= size(cut)
            while room < 0:
                highest_dropped = heapq.heappop(hashes)
                room += size(kept.pop(highest_dropped))
        if count % 200 == 0:
            yield None

    passages = [kept[key] for key in sorted(kept)]
    tokens = np.cumsum([0, *(sum(len(piece) - 1 for piece in passage) for passage in passages)])
    if len(passages) < 2 or tokens[-1] < _FEWEST_TOKENS:
        raise DataError(
            f"Features need at least 2 different texts and {_FEWEST_TOKENS} tokens, and there are {len(passages)} and "
            f"{tokens[-1]}. Give more texts, or none, and the model will write its own."
        )
    held_out = min(int(np.searchsorted(tokens, min(_HELD_OUT_SHARE * tokens[-1], _HELD_OUT_TOKENS))), len(passages) - 1)
    training, testing = (
        [piece for each in side for piece in each] for side in (passages[held_out:], passages[:held_out])
    )
    return Sample.of(training), Sample.of(testing)
