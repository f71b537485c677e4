"""A transformer small enough to train in a browser, on sequences that repeat. It has heads, and no MLP."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import autograd.numpy as np
from autograd import make_vjp
from numpy.random import RandomState

from relulab.attention.repeats import Repeats, Scores, scores_of
from relulab.errors import EditError
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, growing_task
from relulab.nets.adam import Adam
from relulab.nets.parts import Array, Attended, HeadFunction, Linear, attend, surprise
from relulab.nets.trainer import descend
from relulab.nets.transformer import Block, Transformer, forward, logits

TOKENS, PLACES, STREAM, HEADS = 16, 16, 32, 2
STEPS, BATCH, RATE, WARM_UP = 200, 32, 0.01, 20
PERIODS = range(3, 8)
SOLVED = 0.2  # the loss below which the task counts as learned


class Setup(NamedTuple):
    seed: int = 0
    layers: int = 2
    period: int | None = None  # None draws each sequence's from PERIODS
    head_function: HeadFunction = attend

    @property
    def periods(self) -> Sequence[int]:
        return PERIODS if self.period is None else (self.period,)


def draw_repeats(generator: RandomState, count: int, periods: Sequence[int]) -> Repeats:
    """0 to 3 tokens that never return, and then a few others over and over."""
    shuffled = generator.rand(count, TOKENS).argsort(axis=1)  # (text, token)
    lead, period = generator.randint(4, size=(count, 1)), generator.choice(periods, (count, 1))
    places = np.arange(PLACES + 1)
    return Repeats(np.take_along_axis(shuffled, np.where(places < lead, places, lead + (places - lead) % period), 1))


@stored
def fresh_repeats(periods: Sequence[int]) -> Repeats:
    """For measuring. They come from a seed of their own, which no training has."""
    return draw_repeats(RandomState([0, 1]), 64, periods)


def _assembled(weights: Sequence[Array], head_function: HeadFunction) -> Transformer:
    embedding, positions, unembedding, *rest = weights
    by_role = (map(Linear, rest[role::4]) for role in range(4))  # query, key, value, write
    blocks = tuple(map(Block, *by_role))
    return Transformer(embedding, positions, blocks, Linear(unembedding), HEADS, head_function=head_function)


class Moment(NamedTuple):
    """After some number of steps. The loss and the scores are on the batch that comes next, which it has not seen."""

    model: Transformer
    loss: float
    scores: Scores


@dataclass(frozen=True, eq=False)
class History:
    moments: list[Moment]  # one for each step from 0

    @property
    def solved_at(self) -> int | None:
        return next((step for step, moment in enumerate(self.moments) if moment.loss < SOLVED), None)


def loss_and_slopes(
    weights: list[Array], batch: Repeats, head_function: HeadFunction
) -> tuple[float, list[Array], Scores]:
    counted = np.eye(TOKENS, dtype=np.float32)[batch.tokens[:, 1:]] * batch.is_predictable[..., None]
    counted /= counted.sum()  # (text, place, token): the right token, at each place that can be predicted
    layers = []

    def followed(*arrays: Array) -> Attended:
        attended = head_function(*arrays)
        # Plain NumPy takes autograd's array apart into one object a number, and then a step needs gigabytes.
        if any(part.dtype == object for part in attended):
            raise TypeError("it made a plain NumPy array of one that autograd was following")
        return attended

    def loss_of(weights: list[Array]) -> Array:
        model = _assembled(weights, followed)
        layers.extend(forward(model, batch.ids))
        return np.sum(surprise(logits(model, layers[-1].stream)) * counted)

    backward, loss = make_vjp(loss_of)(weights)
    return float(loss), backward(np.float32(1)), scores_of(layers, batch)


@growing_task("Training the toy", lambda: History([]))
def train(history: History, setup: Setup) -> Steps[History]:
    generator = RandomState(setup.seed)
    shapes = [(TOKENS, STREAM), (PLACES, STREAM), (TOKENS, STREAM), *[(STREAM, STREAM)] * 4 * setup.layers]
    sizes = [0.5, 0.5, *[STREAM**-0.5] * (len(shapes) - 2)]
    weights = [(size * generator.randn(*shape)).astype(np.float32) for size, shape in zip(sizes, shapes, strict=True)]

    def slopes_at(step: int) -> list[Array]:
        batch = draw_repeats(generator, BATCH, setup.periods)
        try:
            with np.errstate(all="ignore"):
                loss, slopes, scores = loss_and_slopes(weights, batch, setup.head_function)
        except Exception as error:  # only an edited head can raise
            raise EditError(
                f"autograd cannot follow the edited head ({type(error).__name__}: {error}). "
                "Use the cell's own np, and make new arrays instead of changing them in place."
            ) from error
        if not np.isfinite(loss):
            raise EditError(f"With the edited head, the loss is no longer a number at step {step}.")
        history.moments.append(Moment(_assembled([each.copy() for each in weights], setup.head_function), loss, scores))
        return [np.array(each, np.float32) for each in slopes]

    adam = Adam(weights, square_decay=0.99)
    yield from descend(adam, STEPS + 1, slopes_at, lambda step: RATE * min(1, (step + 1) / WARM_UP))
    return history
