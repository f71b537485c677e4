"""The likeliest next tokens, and a text that the model has written."""

from collections.abc import Callable

import numpy as np

from relulab.kit import numbers, page
from relulab.nets.models import Model
from relulab.nets.parts import Array, likeliest

SHOWN = 8


def likeliest_table(model: Model, logits: Array, probabilities: Array, name_of: Callable[[int], str]) -> str:
    best = likeliest(logits, SHOWN)
    rest = float(np.delete(probabilities, best).sum())
    rows = [(name_of(each), numbers.fixed(logits[each], 1), float(probabilities[each])) for each in best]
    rows.append((f'<span class="rl-muted">{len(logits) - len(best):,} others</span>', "", rest))
    return page.bar_table(
        ["next token", "logit", "probability", ""],
        [
            [name, logit, page.percent(share), page.bar(share, 0, 1, classes="rl-positive")]
            for name, logit, share in rows
        ],
    )


def written(model: Model, prompt: tuple[int, ...], new: list[int], asked_for: int) -> str:
    text = f'<span class="rl-muted">{page.literal(model.text(prompt[1:]))}</span><b>{page.literal(model.text(new))}</b>'
    ending = page.small("Here the model chose to end the text." if len(new) < asked_for else "")
    return page.named("written", page.panel(f'<p class="rl-written">{text}</p>', ending))
