"""Adding a feature to the stream, or removing it, while the model writes.

The control changes the stream by just as much, but along a random direction. All three write from the same seed.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.tasks import Steps, part, task
from relulab.language.features.study import Study
from relulab.nets.generating import generate, sampler
from relulab.nets.models import Model
from relulab.nets.parts import Array
from relulab.nets.transformer import changing

Steer = Callable[[Array, Array, Array], Array]
Verdict = Literal["more", "less", "unclear"]

TEXTS, TOKENS, TEMPERATURE = 12, 24, 0.8


def steered(stream: Array, direction: Array, amounts: Array) -> Array:
    """`stream` is (place, stream), `direction` is (stream,), and `amounts` is (place,)."""
    return stream + amounts[:, None] * direction


def random_like(direction: Array, seed: int) -> Array:
    """A random direction of the same length."""
    other = np.random.default_rng(seed).standard_normal(len(direction))
    return (other * np.linalg.norm(direction) / np.linalg.norm(other)).astype(np.float32)


class Push(NamedTuple):
    feature: int
    amount: float | None  # added at every place. None takes away what is there of the feature.
    is_control: bool = False


class Written(NamedTuple):
    texts: list[list[int]]  # without the prompt
    values: list[Array]  # (place,) for each: the feature, when the intact model reads that text

    @property
    def peaks(self) -> Array:
        return np.array([values.max() for values in self.values])


@task("The model is writing")
def _texts(
    model: Model, study: Study, prompt: tuple[int, ...], seed: int, push: Push | None, steer: Steer
) -> Steps[list[list[int]]]:
    def change(stream: Array) -> Array:
        if push is None:
            return stream
        rows, direction = stream.reshape(-1, stream.shape[-1]), study.dictionary.directions[push.feature]
        if push.amount is None:
            amounts = -study.dictionary.encode(rows)[:, push.feature]
        else:
            amounts = np.full(len(rows), push.amount, np.float32)
        changed = steer(rows, random_like(direction, seed) if push.is_control else direction, amounts)
        return np.asarray(changed, np.float32).reshape(stream.shape)

    at = changing("residual", study.settings.layer, change)
    # No text stops early, so that each draws the same random numbers under every change.
    return (yield from generate(model, [prompt] * TEXTS, TOKENS, sampler(TEMPERATURE, seed), at, stops_at_end=False))


class Steering(NamedTuple):
    plain: Written
    pushed: Written
    control: Written

    @property
    def verdict(self) -> Verdict:
        """Does the feature fire more, or less, in the steered texts than in both others? By two standard errors."""
        signs = set()
        for other in (self.plain, self.control):
            gains = self.pushed.peaks - other.peaks
            is_clear = abs(gains.mean()) > 2 * gains.std(ddof=1) / len(gains) ** 0.5
            signs.add(np.sign(gains.mean()) if is_clear else 0)
        return "more" if signs == {1} else "less" if signs == {-1} else "unclear"


@task("The model is writing")
def steering(
    model: Model, study: Study, prompt: tuple[int, ...], seed: int, push: Push, steer: Steer
) -> Steps[Steering]:
    written = []
    for number, each in enumerate((None, push, push._replace(is_control=True))):
        texts = yield from part(_texts.on(model, study, prompt, seed, each, steer), number / 3, (number + 0.9) / 3)
        reading = study.units.on(model, [[*prompt, *text] for text in texts])
        latents = yield from part(reading, (number + 0.9) / 3, (number + 1) / 3)
        written.append(Written(texts, [values[len(prompt) :, push.feature].copy() for values in latents]))
    return Steering(*written)
