"""A language model: a transformer, its tokens, and where it came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.numbers import shortened
from relulab.nets.parts import Array
from relulab.nets.transformer import Transformer

_CHARACTERS_A_TOKEN = 100  # far more than any text has on average, so that a huge one is refused before it is cut
_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥"}


@dataclass(frozen=True)
class Tokenizer:
    encode: Callable[[str], Iterable[int]]  # adds no special token
    content: Callable[[int], bytes | None]  # what a token adds to a text. None for a row that no text can reach.
    adds_space: bool = False  # it reads every text as if it began with a space


@dataclass(frozen=True, eq=False)
class Model:
    name: str  # on the Hub, or a folder's own name without its path
    transformer: Transformer
    tokenizer: Tokenizer
    start: int | None  # the token that is put before each text. A toy has none.
    most_tokens: int  # in a text, with the start token
    revision: str = ""  # the commit on the Hub, or "sha256:" and a hash of a folder's files
    ends: tuple[int, ...] = ()  # the tokens with which the model ends a text
    folder: str | None = None  # the whole path, if it came from one. No page shows it.

    @property
    def is_toy(self) -> bool:
        return self.start is None

    def token(self, number: int) -> str:
        """For people to read. A byte that is only a part of a character is shown as in \\xe2."""
        if not (content := self.tokenizer.content(int(number))):
            return f"<unused {number}>"
        text = content.decode(errors="backslashreplace")
        return "".join(_VISIBLE.get(each) or (each if each.isprintable() else ascii(each)[1:-1]) for each in text)

    def listed(self, ids: Iterable[int]) -> str:
        return shortened(" ".join(f"[{self.token(number)}]" for number in ids), 600)

    def text(self, ids: Iterable[int]) -> str:
        """What these tokens add to a text."""
        return b"".join(self.tokenizer.content(int(number)) or b"" for number in ids).decode(errors="replace")

    def cut(self, text: str) -> list[int]:
        """A text's tokens, without the start token and however many."""
        if not isinstance(text, str):
            raise TypeError(f"Pass one text as a string, not a {type(text).__name__}.")
        return list(self.tokenizer.encode(text.encode(errors="replace").decode()))

    def ids(self, text: str, most: int | None = None) -> Array:
        """(1, place), with the start token first."""
        most = min(most or self.most_tokens, self.most_tokens)
        if isinstance(text, str) and len(text) > most * _CHARACTERS_A_TOKEN:
            raise SettingsError(
                f"The text has {len(text):,} characters, and the limit here is {most:,} tokens. Shorten it."
            )
        ids = [*([] if self.start is None else [self.start]), *self.cut(text)]
        if len(ids) > most:
            raise SettingsError(f"The text has {len(ids):,} tokens, and the limit here is {most:,}. Shorten it.")
        if not ids:
            raise SettingsError("The text is empty. Type a few tokens.")
        return np.array([ids])

    def cut_within(self, text: str) -> list[int]:
        """The tokens of something that goes on from a text, and so gets no space put before it."""
        if self.tokenizer.adds_space:
            before, both = self.cut("\n"), self.cut("\n" + text)
            if both[: len(before)] == before:
                return both[len(before) :]
        return self.cut(text)

    def one_token(self, text: str, role: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f'The {role} must be a string, such as " the", and not {shortened(repr(text), 40)}.')
        if len(ids := self.cut_within(text[:1000])) != 1:
            found = f"is {len(ids)} tokens: {self.listed(ids)}" if ids else "is empty"
            hint = "" if self.is_toy or text.startswith(" ") else " A word's token usually begins with a space."
            raise SettingsError(f"The {role} must be one token, but it {found}.{hint}")
        return ids[0]
