"""The public names for language models. None of them needs torch."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import numpy as np

from relulab.attention import loading
from relulab.attention.following import likeliest
from relulab.attention.models import MOST_TOKENS, Model
from relulab.attention.parts import Array, softmax
from relulab.attention.patching import pair_of, patch_every_head
from relulab.attention.transformer import Head, Layer, forward, logits, replacing
from relulab.attention.views import heads
from relulab.errors import SettingsError
from relulab.kit import numbers, page
from relulab.kit.tasks import finish


@dataclass(frozen=True, eq=False)
class Seen:
    """One text's way through a model."""

    tokens: list[str]  # for people to read
    ids: Array = field(repr=False)  # (place,)
    logits: Array = field(repr=False)  # (place, token)
    attention: Array = field(repr=False)  # (layer, head, query, key)
    _model: Model = field(repr=False)

    @classmethod
    def of(cls, model: Model, ids: Sequence[int], layers: list[Layer]) -> Self:
        attention = np.stack([layer.pattern[0] for layer in layers])
        return cls(
            list(map(model.token, ids)),
            np.array(ids),
            logits(model.transformer, layers[-1].stream[0]),
            attention,
            model,
        )

    def _repr_html_(self) -> str:
        chances = softmax(self.logits[-1])
        best = (
            f"{heads.token(self._model.token(each))} {numbers.probability(chances[each])}"
            for each in likeliest(chances, 5)
        )
        rows = [("tokens", " | ".join(map(heads.token, self.tokens))), ("likeliest next", ", ".join(best))]
        return page.bare_table([*rows, ("logits", str(self.logits.shape)), ("attention", str(self.attention.shape))])


class LanguageModel:
    """`load_language_model` makes one."""

    def __init__(self, model: Model) -> None:
        self._model, self.name = model, model.name
        self.layers, self.heads = len(model.transformer.blocks), model.transformer.heads

    def trace(self, text: str, zero_heads: Iterable[tuple[int, int]] = ()) -> Seen:
        """Run the start token and the text, with these (layer, head) pairs moving nothing."""
        ids, chosen = self._model.ids(text), list(map(self._head, zero_heads))
        return Seen.of(self._model, ids[0].tolist(), forward(self._model.transformer, ids, replacing(chosen)))

    def _head(self, pair: Any) -> Head:
        parts = list(pair) if isinstance(pair, Iterable) else []
        if len(parts) != 2 or not all(isinstance(part, Integral) for part in parts):
            raise TypeError(f"`zero_heads` takes a list of (layer, head) pairs, such as [(2, 2)]. It holds {pair!r}.")
        if (head := Head(*map(int, parts))) not in (known := self._model.transformer.all_heads):
            raise SettingsError(f"There is no head {head}. This model's go from {known[0]} to {known[-1]}.")
        return head

    def __repr__(self) -> str:
        return f"LanguageModel({self.name}, {self.layers} layers of {self.heads} heads)"

    def _repr_html_(self) -> str:
        return page.bare_table(
            [("language model", page.escape(self.name)), ("layers × heads", f"{self.layers} × {self.heads}")]
        )


class Effects(np.ndarray):
    """A (layer, head) array that shows itself as a map. What is computed from it is an ordinary array."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def _repr_html_(self) -> str:
        values = np.asarray(self)
        if values.ndim != 2 or not values.size:
            return f"<pre>{values}</pre>"
        drawn = heads.effects_map(values)
        return f'<div style="fill:currentColor">{drawn.partition("<button")[0]}</figure></div>'


def load_language_model(name: str | os.PathLike[str] = loading.PYTHIA) -> LanguageModel:
    """A GPT-2 or GPT-NeoX model, from a folder or by its name on the Hugging Face Hub, where it is fetched once."""
    return LanguageModel(loading.load(os.fspath(name)))


def patch_heads(model: LanguageModel, clean: str, corrupted: str, right: str, wrong: str) -> Effects:
    """How much of the clean text's answer each head restores, when the corrupted text gets that head's clean output.

    An effect is (D patched − D corrupted) / (D clean − D corrupted), where D is the right token's logit minus the
    wrong one's.
    """
    if not isinstance(model, LanguageModel):
        raise TypeError(f"Pass a model from load_language_model first, not a {type(model).__name__}.")
    pair = pair_of(model._model, clean, corrupted, right, wrong, MOST_TOKENS)
    return finish(patch_every_head.begin(model._model.transformer, pair)).effects.view(Effects)
