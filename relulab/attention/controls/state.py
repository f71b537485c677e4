"""All that the reader has chosen. Each field's name is a key of the lab's link."""

import re
from dataclasses import dataclass
from typing import get_args

from relulab.attention import toy
from relulab.attention.following import Change, Method
from relulab.kit.state import Choice, Flag, Several, State, Text, key, whole
from relulab.nets.transformer import Head

MOST_TOKENS = 64  # on the page
_TEXT, _TOKEN = Text(1000, one_line=False), Text(100)


class HeadName:
    def read(self, text: str) -> Head:
        if not (match := re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})", text.strip())):
            raise ValueError("a layer and a head with a point between, such as 1.0")
        return Head(*map(int, match.groups()))

    def write(self, value: Head) -> str:
        return str(value)


@dataclass(frozen=True)
class AttentionState(State):
    model: str = key("toy", Choice(("toy", "real")), "Model")  # which real one is not the link's to say

    seed: int = key(0, whole(0, 2**32 - 1), "Seed")
    layers: int = key(2, whole(1, 2), "Layers")
    period: int | None = key(None, whole(3, 9), "Period")  # None mixes them
    mask: bool = key(True, Flag(), "Causal mask")
    step: int | None = key(None, whole(0, toy.STEPS), "Step")  # None is the last

    # None means the example's, or the one that suits it.
    text: str | None = key(None, _TEXT, "Text")
    place: int | None = key(None, whole(0, MOST_TOKENS - 1), "Place")
    head: Head | None = key(None, HeadName(), "Head")
    token: str | None = key(None, _TOKEN, "Token")
    corrupted: str | None = key(None, _TEXT, "Corrupted text")
    right: str | None = key(None, _TOKEN, "Right answer")
    wrong: str | None = key(None, _TOKEN, "Wrong answer")

    off: tuple[Head, ...] = key((), Several(HeadName()), "Heads that are off")
    method: Method = key("zero", Choice(get_args(Method)), "Replace what they move with")
    predict: bool = key(False, Flag(), "Predict first")
    guess: Change | None = key(None, Choice(get_args(Change)), "Your guess")
