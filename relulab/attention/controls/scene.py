"""What follows from the state: the model, its text, and the intervention."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relulab.attention import circuit, toy
from relulab.attention.controls.state import MOST_TOKENS, AttentionState
from relulab.attention.following import Intervention, next_tokens, passed
from relulab.attention.models import Model, real_model, toy_model, with_head_function
from relulab.errors import SettingsError
from relulab.kit.edits import Cell, Edit
from relulab.nets import loading
from relulab.nets.parts import Array, Attended, attend, attend_without_mask
from relulab.nets.transformer import Head, Layer


class Example(NamedTuple):
    """Its fields are keys of the state."""

    text: str
    corrupted: str
    right: str
    wrong: str


_NAME, _DRINK = (
    "Mr and Mrs Durs{} were proud. Mr and Mrs Durs",
    "When Mary and John went to the store, {} gave a drink to",
)
TOY_EXAMPLES = {
    "a repeat": Example("K C A F B E C A F", "K C A F M E C A F", "B", "M"),
    "a longer one": Example("P D A M G B J E O D A M G B", "P D A M G B L E O D A M G B", "J", "L"),
}
REAL_EXAMPLES = {"a name that returns": Example(_NAME.format("ley"), _NAME.format("man"), "ley", "man")}
GPT2_EXAMPLES = {"who gets the drink?": Example(_DRINK.format("John"), _DRINK.format("Mary"), " Mary", " John")}


@dataclass(frozen=True)
class Scene:
    """A model is trained or opened only when a topic asks for it."""

    state: AttentionState
    cell: Cell[Attended]  # the notebook's `attention_head`
    real_name: str
    is_playing: bool = False
    is_working: bool = False

    @cached_property
    def edit(self) -> Edit:
        shapes = ((2, 3, 5, 4), (1, 2, 16, 16), (1, 1, 1, 32))  # (text, head, place, channel)
        trials = [
            [np.sin(np.arange(np.prod(shape)) ** 2.0 + role).reshape(shape) for role in range(3)] for shape in shapes
        ]
        return self.cell.examine(trials)

    @property
    def setup(self) -> toy.Setup:
        state = self.state
        function = self.cell.written if self.edit.is_in_use else attend if state.mask else attend_without_mask
        return toy.Setup(state.seed, state.layers, state.period, function)

    @property
    def is_toy(self) -> bool:
        return self.state.model == "toy" or self.state.topic in ("", "census")

    @cached_property
    def model(self) -> Model:
        if self.is_toy:
            return toy_model(toy.train(self.setup).moments[-1 if self.state.step is None else self.state.step].model)
        model = real_model(loading.at_hand(self.real_name))
        return with_head_function(model, self.cell.written) if self.edit.is_in_use else model

    @property
    def examples(self) -> dict[str, Example]:
        if self.is_toy:
            return TOY_EXAMPLES
        return REAL_EXAMPLES | (GPT2_EXAMPLES if self.model.transformer.rotation is None else {})

    @property
    def texts(self) -> Example:
        typed = {name: value for name in Example._fields if (value := getattr(self.state, name)) is not None}
        return next(iter(self.examples.values()))._replace(**typed)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(self.model.ids(self.texts.text, MOST_TOKENS)[0].tolist())

    @property
    def tokens(self) -> list[str]:
        return list(map(self.model.token, self.ids))

    @property
    def place(self) -> int:
        return min(len(self.ids) - 1, MOST_TOKENS if self.state.place is None else self.state.place)

    @property
    def head(self) -> Head:
        heads = self.model.transformer.all_heads
        return self.state.head if self.state.head in heads else heads[0]

    @property
    def is_guessing(self) -> bool:
        """Then nothing may give away what a head does to the answer."""
        return self.state.predict and self.state.guess is None

    @property
    def off(self) -> tuple[Head, ...]:
        """The heads whose effect the page may show."""
        return (
            ()
            if self.is_guessing
            else tuple(head for head in self.state.off if head in self.model.transformer.all_heads)
        )

    @cached_property
    def intervention(self) -> Intervention:
        if not self.off:
            return Intervention()
        donor = self.model.ids(self.texts.corrupted, MOST_TOKENS)[0].tolist() if self.state.method == "patch" else []
        if donor and len(donor) != len(self.ids):
            raise SettingsError(
                f"A patch needs texts of as many tokens each. This one has {len(self.ids)}: "
                f"{self.model.listed(self.ids)}. The corrupted one has {len(donor)}: {self.model.listed(donor)}."
            )
        return Intervention(self.off, self.state.method, tuple(donor))

    def measured(self, without: tuple[Head, ...]) -> circuit.Measured:
        return circuit.measured(self.model, without)

    @property
    def layers(self) -> list[Layer]:
        return passed(self.model, self.ids, self.intervention)

    @property
    def before(self) -> Array:
        return next_tokens(self.model, self.ids, Intervention(), self.place)

    @property
    def after(self) -> Array | None:
        return next_tokens(self.model, self.ids, self.intervention, self.place) if self.off else None
