"""Trained results, kept for every tab, so that a reload or a link finds them again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from relulab.kit.jobs import Steps, finish, part
from relulab.kit.shelf import Shelf
from relulab.superposition import autoencoder_training, geometry, phases, training
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.census import Census, take_census
from relulab.superposition.network import Array
from relulab.superposition.settings import AutoencoderSetup, Data, ToySetup
from relulab.superposition.training import Model

T = TypeVar("T")

MANY_STARTS = 200
SWEPT_PROBABILITIES = (1, 0.7, 0.6, 0.5, 0.3, 0.2, 0.15, 0.12, 0.1, 0.05, 0.02)
TIE = 0.02  # losses this near each other count as equal


# Apart, so that a slider cannot push out what the reader waited for.
_quick: Shelf[Any] = Shelf(128)
_long: Shelf[Any] = Shelf(32)


@dataclass(frozen=True)
class Work(Generic[T]):
    """A result that is computed on demand if that is quick, and otherwise only after a button."""

    title: str
    name: Hashable  # all that the result depends on
    begin: Callable[[], Steps[T]]
    is_quick: bool

    def ready(self) -> T | None:
        if self.is_quick:
            return finish(self.steps())
        return _long.get(self.name)

    def steps(self) -> Steps[T]:
        shelf = _quick if self.is_quick else _long
        result: T = shelf.get(self.name) or (yield from self.begin())
        return shelf.put(self.name, result)


class Bench(NamedTuple):
    """The model that the topics share, turned upright, with its training."""

    model: Model
    steps: list[int]  # (frame,)
    W: Array  # (frame, hidden, feature)
    bias: Array  # (frame, feature)


@lru_cache(maxsize=256)
def bench(setup: ToySetup, seed: int | None) -> Bench:
    trained = finish(training.train(setup, training.QUICK_SEEDS if seed is None else [seed], keep_history=True))
    model = _steadiest(trained)
    history, row, turn = trained.history, trained.seeds.index(model.seed), geometry.upright(model.W)
    assert history is not None
    return Bench(model._replace(W=turn @ model.W), history.steps, turn @ history.W[row], history.bias[row])


def _steadiest(trained: training.Training) -> Model:
    """In superposition, starts tie with the features in different orders. The first keeps the picture steadier."""
    best = trained.best()
    if geometry.kept(best.W).sum() <= trained.setup.hidden:
        return best
    alike = (model for model in trained.models() if geometry.shape_name(model.W) == geometry.shape_name(best.W))
    return next(model for model in alike if model.loss <= (1 + TIE) * best.loss)


def at_step(setup: ToySetup, trained: Bench, step: int) -> Model:
    frame = trained.steps.index(step)
    W, bias = trained.W[frame], trained.bias[frame]
    [losses] = finish(training.score(setup, W[None], bias[None]))
    return Model(trained.model.seed, W, bias, losses, float(losses.sum()))


def larger(setup: ToySetup) -> Work[training.Training]:
    title = f"Training {setup.data.features} features"
    return Work(title, ("larger", setup), lambda: training.train(setup, [0]), setup.data.features <= 32)


def census(setup: ToySetup) -> Work[Census]:
    return Work("Taking a census", ("census", setup), lambda: take_census(setup, range(MANY_STARTS)), True)


def sweep(setup: ToySetup) -> Work[dict[float, Census]]:
    """A census at each of a range of probabilities."""
    setups = tuple(
        ToySetup(Data(setup.data.features, p), setup.hidden, setup.importance, setup.use_bias, setup.use_relu)
        for p in SWEPT_PROBABILITIES
    )

    def begin() -> Steps[dict[float, Census]]:
        censuses = {}
        for done, each in enumerate(setups):
            steps = part(census(each).steps(), done / len(setups), (done + 1) / len(setups))
            censuses[each.data.probability] = yield from steps
        return censuses

    return Work("Taking a census at each probability", ("sweep", setups), begin, False)


@lru_cache(maxsize=64)
def phase_grid(probabilities: tuple[float, ...], importances: tuple[float, ...]) -> phases.PhaseGrid:
    return finish(phases.train_grid(probabilities, importances))


def autoencoders(setup: AutoencoderSetup, W: Array, starts: int) -> Work[AutoencoderTraining]:
    is_quick = starts < MANY_STARTS and (setup.top_k is None or setup.latents <= 10)  # top-k has to sort
    return Work(
        f"Training {starts} autoencoders",
        ("autoencoders", setup, W.tobytes(), starts),
        lambda: autoencoder_training.train(setup, W, range(starts)),
        is_quick,
    )
