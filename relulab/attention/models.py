"""A model as this lab knows it: with repeating sequences to measure it on."""

from dataclasses import dataclass, replace

import numpy as np

from relulab.attention import toy
from relulab.attention.repeats import Repeats
from relulab.errors import SettingsError
from relulab.kit.store import stored
from relulab.nets import models
from relulab.nets.parts import HeadFunction
from relulab.nets.transformer import Transformer

LETTERS = "ABCDEFGHIJKLMNOP"  # the toy's tokens


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(models.Model):
    repeats: Repeats


def _letters(text: str) -> list[int]:
    letters = "".join(text.upper().replace(",", " ").split())
    if others := [letter for letter in letters if letter not in LETTERS]:
        raise SettingsError(f"The toy knows only the letters A to P, and not {others[0]!r}.")
    return [LETTERS.index(letter) for letter in letters]


@stored
def toy_model(transformer: Transformer) -> Model:
    """It is measured on mixed periods, whatever it trained on. On one alone, counting places passes for induction."""
    tokenizer = models.Tokenizer(_letters, lambda number: LETTERS[number].encode())
    # A copy, or the stored result would keep its own argument alive.
    return Model("the toy", replace(transformer), tokenizer, None, toy.PLACES, repeats=toy.fresh_repeats(toy.PERIODS))


@stored
def real_model(model: models.Model) -> Model:
    """With two sequences of the start token and 20 random tokens twice. The first tokens are odd, and the last rare."""
    count = len(model.transformer.embedding)
    pool = np.setdiff1d(np.arange(count // 50, count * 2 // 5), [model.start or 0])
    draw, length = np.random.RandomState(0), min(20, len(pool), (model.most_tokens - 1) // 2)
    tokens = [[model.start, *np.tile(draw.choice(pool, length, replace=False), 2)] for _ in range(2)]
    return Model(**vars(model), repeats=Repeats(np.array(tokens)))


@stored
def with_head_function(model: Model, head_function: HeadFunction) -> Model:
    return replace(model, transformer=replace(model.transformer, head_function=head_function))
