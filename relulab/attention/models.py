"""A model as the lab knows it: a transformer, its tokens, and repeating sequences to measure it on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from relulab.attention import toy
from relulab.attention.parts import Array, HeadFunction
from relulab.attention.repeats import Repeats
from relulab.attention.transformer import Transformer
from relulab.errors import SettingsError
from relulab.kit.numbers import shortened
from relulab.kit.store import stored

MOST_TOKENS = 256  # a pattern grows with the square of this
_MOST_CHARACTERS = 10_000
LETTERS = "ABCDEFGHIJKLMNOP"  # the toy's tokens

# A tokenizer spells each byte as one printable character: itself if it is printable, and else the next free one.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + at): byte for at, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}
_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}


class Tokenizer(NamedTuple):
    encode: Callable[[str], Sequence[int]]
    spelling: Callable[[int], str | None]  # None for a row of the weights that no text can reach


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    transformer: Transformer
    tokenizer: Tokenizer
    start: int | None  # the token that is put before each text
    most_tokens: int
    repeats: Repeats

    @property
    def is_toy(self) -> bool:
        return self.start is None

    def token(self, number: int) -> str:
        """For people to read. A byte that is only a part of a character is shown as in \\xe2."""
        if (spelling := self.tokenizer.spelling(int(number))) is None:
            return f"<unused {number}>"
        content = b"".join(bytes([_BYTE_OF[each]]) if each in _BYTE_OF else each.encode() for each in spelling)
        text = content.decode(errors="backslashreplace")
        return "".join(_VISIBLE.get(each) or (each if each.isprintable() else ascii(each)[1:-1]) for each in text)

    def listed(self, ids: Sequence[int] | Array) -> str:
        return shortened(" ".join(f"[{self.token(number)}]" for number in ids), 600)

    def cut(self, text: str) -> list[int]:
        if not isinstance(text, str):
            raise TypeError(f"Pass one text as a string, not a {type(text).__name__}.")
        if len(text) > _MOST_CHARACTERS:
            raise SettingsError(f"The text has more than the limit of {_MOST_CHARACTERS:,} characters. Shorten it.")
        return list(self.tokenizer.encode(text.encode(errors="replace").decode()))

    def ids(self, text: str, most: int = MOST_TOKENS) -> Array:
        """(1, place), with the start token first."""
        ids = [*([] if self.start is None else [self.start]), *self.cut(text)]
        if len(ids) > (most := min(most, self.most_tokens)):
            raise SettingsError(f"The text has {len(ids):,} tokens, and the limit here is {most}. Shorten it.")
        if not ids:
            raise SettingsError("Type a few of the letters A to P, such as: A B C A B")
        return np.array([ids])

    def one_token(self, text: str, role: str) -> int:
        if len(ids := self.cut(text)) != 1:
            found = f"is {len(ids)} tokens: {self.listed(ids)}" if ids else "is empty"
            hint = "" if self.is_toy or text.startswith(" ") else " A word's token usually begins with a space."
            raise SettingsError(f"The {role} must be one token, but it {found}.{hint}")
        return ids[0]


def _letters(text: str) -> list[int]:
    letters = "".join(text.upper().replace(",", " ").split())
    if others := [letter for letter in letters if letter not in LETTERS]:
        raise SettingsError(f"The toy knows only the letters A to P, and not {others[0]!r}.")
    return [LETTERS.index(letter) for letter in letters]


@stored
def toy_model(transformer: Transformer) -> Model:
    # A copy, or the stored result would keep its own argument alive.
    tokenizer = Tokenizer(_letters, LETTERS.__getitem__)
    return Model("the toy", replace(transformer), tokenizer, None, toy.PLACES, toy.fresh_repeats(toy.PERIODS))


@stored
def with_head_function(model: Model, head_function: HeadFunction) -> Model:
    return replace(model, transformer=replace(model.transformer, head_function=head_function))


def random_repeats(token_count: int, start: int, most_tokens: int) -> Repeats:
    """Two sequences of the start token and 20 random tokens twice. The first tokens are odd bytes, the last rare."""
    pool = np.setdiff1d(np.arange(token_count // 50, token_count * 2 // 5), [start])
    draw, length = np.random.RandomState(0), min(20, len(pool), (most_tokens - 1) // 2)
    return Repeats(np.array([[start, *np.tile(draw.choice(pool, length, replace=False), 2)] for _ in range(2)]))
