"""What the reader has chosen about circuits. Each field's name is a key of the lab's link."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from relulab.kit.state import Choice, State, key, whole
from relulab.language.circuits.inputs import MOST_EDGES
from relulab.language.views.circuit_diagram import AT_FIRST, MOST_DRAWN

_PART = r"[0-9]{1,3}\.[0-9]{1,3}|mlp [0-9]{1,3}"


class PartName:
    def read(self, text: str) -> str:
        if not re.fullmatch(_PART, name := " ".join(text.lower().split())):
            raise ValueError("a head such as 9.9, or an MLP such as mlp 0")
        return name

    def write(self, value: str) -> str:
        return value


class Ends(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}>{self.target}"


class EdgeName:
    def read(self, text: str) -> Ends:
        spelled = " ".join(text.lower().split())
        if not (found := re.fullmatch(rf"(input|{_PART}) ?(?:-?>|→) ?(logits|(?:{_PART})(?: [qkv])?)", spelled)):
            raise ValueError("a source and a target with > between, such as 9.9>logits or 7.9>9.9 q")
        return Ends(*found.groups())

    def write(self, value: Ends) -> str:
        return str(value)


@dataclass(frozen=True)
class CircuitKeys(State):
    # None is the saved circuit where the lab was opened on one, and otherwise GPT-2's.
    circuit: str | None = key(None, Choice(("gpt2", "live", "saved")), "Circuit")
    edges: int | None = key(None, whole(1, MOST_EDGES), "Edges")  # None is the smallest circuit that is faithful
    pair_seed: int = key(0, whole(0, 2**32 - 1), "Seed of the pairs")

    strongest: int = key(AT_FIRST, whole(1, MOST_DRAWN), "Strongest edges to draw")
    part: str | None = key(None, PartName(), "Head or MLP")
    cut: Ends | None = key(None, EdgeName(), "Edge to cut")
