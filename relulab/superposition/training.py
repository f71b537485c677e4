"""Training toy models from many starts at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from relulab.kit.tasks import Steps, finish, part
from relulab.nets.arrays import Array
from relulab.nets.trainer import Slopes, descend
from relulab.superposition import checks
from relulab.superposition.inputs import SCORING_BATCH, scoring_batch_count, scoring_batches, training_batches
from relulab.superposition.network import forward, gradients
from relulab.superposition.pieces import Adam, generators, groups
from relulab.superposition.settings import Data, ToySetup

QUICK_SEEDS = range(8)  # enough starts for the best of them to be the best shape, and few enough to follow a slider
FRAMES = 40


@dataclass(frozen=True, eq=False)
class ToyModels:
    """Trained toy models, one for each seed, in the order of the seeds."""

    W: Array  # (seed, hidden, feature)
    bias: Array  # (seed, feature)
    loss: Array  # (seed,) on fresh inputs


class Model(NamedTuple):
    """One trained model."""

    seed: int
    W: Array  # (hidden, feature)
    bias: Array  # (feature,)
    feature_losses: Array  # (feature,) they add up to the loss
    loss: float


class History(NamedTuple):
    """The weights from the start to the end of training."""

    steps: list[int]  # (frame,) the steps taken by then
    W: Array  # (seed, frame, hidden, feature)
    bias: Array  # (seed, frame, feature)


@dataclass(frozen=True, eq=False)
class Training(ToyModels):
    """The models, with what else the lab shows of them."""

    setup: ToySetup
    seeds: tuple[int, ...]
    feature_losses: Array  # (seed, feature)
    history: History | None

    def models(self) -> list[Model]:
        rows = zip(self.seeds, self.W, self.bias, self.feature_losses, self.loss.tolist(), strict=True)
        return [Model(*row) for row in rows]

    def best(self) -> Model:
        return self.models()[self.loss.argmin()]


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    rate: float

    def rates(self, step: int) -> tuple[float, float]:
        """The rates of `W` and of the bias.

        A high rate finds the shape, and its fall to zero averages the batches' noise away. The bias starts slowly:
        at first the quickest way to lose less is to switch outputs off, and one that is off never learns again.
        """
        done = step / self.steps
        rate = self.rate * (1 - done)
        return rate, rate * min(done, 0.5)


def train_toy_models(
    features: int,
    hidden: int,
    probability: float,
    importance: float | Sequence[float] | Array = 0.9,
    seeds: Iterable[int] = range(16),
) -> ToyModels:
    """Train the model of Elhage et al., "Toy Models of Superposition" (2022), once from each seed.

    The model squeezes `features` numbers through `hidden` dimensions and tries to give them back:

        output = ReLU(WᵀW x + bias)        loss = E[ Σᵢ importanceⁱ · (xᵢ − outputᵢ)² ]

    Each feature is present with `probability`, and then uniform on [0, 1]. When features are rare they seldom
    collide, and it pays to keep more of them than there are dimensions. That is superposition.

    `importance` can also list a number for each feature. Training can end in a local minimum, so compare the seeds:
    `models.W[models.loss.argmin()]` is the best. A seed gives the same model whichever seeds are trained with it.
    """
    setup = ToySetup(Data(features, probability), hidden, cast(float, importance))  # the record checks it
    trained = finish(train(setup, seeds))
    return ToyModels(trained.W, trained.bias, trained.loss)


def schedule_for(setup: ToySetup) -> Schedule:
    """Found by trial: a longer schedule gains little, and a larger model needs more and smaller steps."""
    if setup.data.features <= 8:
        return Schedule(steps=300, batch_size=64, rate=0.2)
    if setup.data.features <= 32:
        return Schedule(steps=800, batch_size=64, rate=0.05)
    return Schedule(steps=2_000, batch_size=256, rate=0.03)


def initial_weights(setup: ToySetup, seeds: tuple[int, ...]) -> tuple[Array, Array]:
    """Xavier-normal `W` and zero biases."""
    features, hidden = setup.data.features, setup.hidden
    W = np.array([generator.randn(hidden, features) for generator in generators(seeds)])
    W *= np.sqrt(2 / (hidden + features))
    return W.astype(np.float32), np.zeros((len(seeds), features), np.float32)


def score(setup: ToySetup, W: Array, bias: Array) -> Steps[Array]:
    """(model, feature) each feature's part of each model's loss, on fresh inputs. It scores a history's frames too."""
    W, bias = W.astype(np.float32), bias.astype(np.float32)
    mean_squared_errors = np.zeros(bias.shape)
    model_groups = groups(len(W), setup.data.features * SCORING_BATCH)
    for done, (x, weights) in enumerate(scoring_batches(setup.data)):
        for group in model_groups:
            errors = forward(W[group], bias[group], x, setup.use_relu).output
            errors -= x
            mean_squared_errors[group] += np.square(errors, out=errors) @ weights
            yield (done + group.start / len(W)) / scoring_batch_count(setup.data)
    return mean_squared_errors * setup.importances


def train(setup: ToySetup, starts: Iterable[int] = QUICK_SEEDS, keep_history: bool = False) -> Steps[Training]:
    """Train and score a model from each seed."""
    seeds = checks.seed_list(starts, setup.hidden, setup.data.features, copies=FRAMES if keep_history else 1)
    schedule = schedule_for(setup)
    W, bias = initial_weights(setup, seeds)
    d_W, d_bias = np.zeros_like(W), np.zeros_like(bias)
    # Adam ignores the loss's scale, so choose the one that keeps slopes well inside the range of 32-bit floats.
    importances = (setup.importances / setup.importances.max() / setup.data.probability).astype(np.float32)[:, None]
    seed_groups = groups(len(seeds), max(setup.data.features, setup.hidden) * schedule.batch_size)

    # Most happens early, so the frames are closer together there.
    frame_steps = sorted({round(schedule.steps * (frame / (FRAMES - 1)) ** 2) for frame in range(FRAMES)})
    W_frames, bias_frames = [W.copy()], [bias.copy()]
    training_share = 0.85  # of the time; the rest is scoring
    batches = training_batches(setup.data, schedule.steps, schedule.batch_size)

    def slopes_at(_step: int) -> Steps[Slopes]:
        x, weights = next(batches)
        costs = importances * weights
        for group in seed_groups:
            d_W[group], d_bias[group] = gradients(W[group], bias[group], x, costs, setup.use_relu)
            yield group.start / len(seeds)
        if not setup.use_bias:
            d_bias[:] = 0
        return d_W, d_bias

    def keep_frame(taken: int) -> None:
        if keep_history and taken in frame_steps:
            W_frames.append(W.copy())
            bias_frames.append(bias.copy())

    yield from part(descend(Adam([W, bias]), schedule.steps, slopes_at, schedule.rates, keep_frame), 0, training_share)
    feature_losses = yield from part(score(setup, W, bias), training_share, 1)
    history = History(frame_steps, np.stack(W_frames, 1, dtype=float), np.stack(bias_frames, 1, dtype=float))
    return Training(
        W=W.astype(float),
        bias=bias.astype(float),
        loss=feature_losses.sum(axis=1),
        setup=setup,
        seeds=seeds,
        feature_losses=feature_losses,
        history=history if keep_history else None,
    )
