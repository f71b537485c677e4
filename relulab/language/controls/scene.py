"""What follows from the state: the model, the text, and the answer that is followed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from relulab.kit.edits import Cell, Edit
from relulab.kit.store import stored
from relulab.language import passes
from relulab.language.behaviours import SHIPPED, Behaviour, read_behaviour
from relulab.language.controls.state import MOST_TOKENS, LanguageState
from relulab.language.lens import Lens, lens_at
from relulab.language.pushes import Pushes, pushes_on
from relulab.language.sampling import Chances, Sampler
from relulab.nets import loading
from relulab.nets.models import Model
from relulab.nets.pairs import check_answer
from relulab.nets.parts import Array

F = TypeVar("F", bound=Callable[..., Any])

EXAMPLES = {
    "a phrase": "Thank you very",
    "a place": "We flew from London to New",
    "a verb": "The keys near the table",
    "a name": "Mr and Mrs Dursley were proud. Mr and Mrs Durs",
    "a bracket": "We saw it (the key near the table",
}
OWN_AT_FIRST = SHIPPED["agreement"].source
_own_behaviour = stored(read_behaviour)


@dataclass(frozen=True)
class Scene:
    """The model is opened only when a topic asks for it."""

    state: LanguageState
    cell: Cell[Chances]  # the notebook's `next_chances`
    name: str  # the model's
    narrow: bool = False
    is_working: bool = False

    @cached_property
    def edit(self) -> Edit:
        return self.cell.examine((3 * np.sin(np.arange(500.0) ** 2), heat) for heat in (0, 0.5, 1, 2))

    def function(self, name: str, default: F) -> F:
        """A lesson puts a student's function here."""
        return default

    @cached_property
    def model(self) -> Model:
        return loading.at_hand(self.name)

    @property
    def text(self) -> str:
        return next(iter(EXAMPLES.values())) if self.state.text is None else self.state.text

    @cached_property
    def ids(self) -> passes.Ids:
        return tuple(self.model.ids(self.text, MOST_TOKENS)[0].tolist())

    @property
    def tokens(self) -> list[str]:
        return list(map(self.model.token, self.ids))

    @property
    def place(self) -> int:
        return min(len(self.ids) - 1, MOST_TOKENS if self.state.place is None else self.state.place)

    @property
    def logits(self) -> Array:
        """(token,) for what follows the chosen place."""
        return passes.next_logits(self.model, self.ids, self.place)

    @property
    def answer(self) -> int:
        if not self.state.token:
            return int(self.logits.argmax())
        token = self.model.one_token(self.state.token, "token")
        check_answer(self.model, (self.ids[: self.place + 1],), token, "token")
        return token

    @property
    def sampler(self) -> Sampler:
        return Sampler(
            self.state.temperature, self.state.seed, self.cell if self.edit.is_in_use else self.cell.original
        )

    @property
    def pushes(self) -> Pushes:
        return pushes_on(self.model, self.ids, self.place, self.answer)

    def lens(self, place: int) -> Lens:
        return lens_at(self.model, self.ids, place)

    @property
    def own_source(self) -> str:
        return OWN_AT_FIRST if self.state.own is None else self.state.own

    @property
    def behaviour(self) -> Behaviour:
        return _own_behaviour(self.own_source) if self.state.behaviour == "own" else SHIPPED[self.state.behaviour]
