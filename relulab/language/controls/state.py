"""All that the reader has chosen. Each field's name is a key of the lab's link."""

import re
from dataclasses import dataclass

from relulab.kit.state import Choice, Flag, Number, Several, State, Text, key, whole
from relulab.language.behaviours import SHIPPED
from relulab.language.controls.circuit_keys import CircuitKeys
from relulab.language.controls.feature_keys import FeatureKeys
from relulab.language.passes import Neuron

MOST_TOKENS = 64  # of a text on the page
MOST_WRITTEN = 60
MOST_OFF = 50


class NeuronName:
    def read(self, text: str) -> Neuron:
        if not (match := re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,6})", text.strip())):
            raise ValueError("a layer and a neuron with a point between, such as 2.417")
        return Neuron(*map(int, match.groups()))

    def write(self, value: Neuron) -> str:
        return str(value)


@dataclass(frozen=True)
class LanguageState(CircuitKeys, FeatureKeys, State):
    text: str | None = key(None, Text(1000, one_line=False), "Text")  # None is the first example
    place: int | None = key(None, whole(0, MOST_TOKENS - 1), "Place")  # None is the last
    token: str | None = key(None, Text(100), "Token")  # the answer that is followed. None is the likeliest.

    temperature: float = key(1.0, Number(0, 2, 0.1), "Temperature")
    seed: int = key(0, whole(0, 2**32 - 1), "Seed")
    write: int = key(0, whole(0, MOST_WRITTEN), "Tokens to write")

    neuron: Neuron | None = key(None, NeuronName(), "Neuron")  # None is the one that pushes most
    off: tuple[Neuron, ...] = key((), Several(NeuronName()), "Neurons that are off")
    predict: bool = key(False, Flag(), "Predict first")
    guess: str | None = key(None, Choice(("falls", "stays", "rises")), "Your guess")

    behaviour: str = key("agreement", Choice((*SHIPPED, "own")), "Behaviour")
    own: str | None = key(None, Text(5000, one_line=False), "Your behaviour")
    mean_of: int = key(4, whole(1, 40), "Pairs in a map")
