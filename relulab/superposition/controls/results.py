"""The lab's trainings. Those of the five-feature model are no tasks: they are quick, and must follow a slider."""

from dataclasses import replace
from typing import NamedTuple

from relulab.kit.store import stored
from relulab.kit.tasks import Steps, Work, finish, part, task
from relulab.nets.arrays import Array
from relulab.superposition import autoencoder_training, geometry, phases, training
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.census import Census, take_census
from relulab.superposition.settings import AutoencoderSetup, Data, ToySetup
from relulab.superposition.training import Model

MANY_STARTS = 200
SWEPT_PROBABILITIES = (1, 0.7, 0.6, 0.5, 0.3, 0.2, 0.15, 0.12, 0.1, 0.05, 0.02)
TIE = 0.02  # losses this near each other count as equal


class Bench(NamedTuple):
    """The model that the topics share, turned upright, with its training."""

    model: Model
    steps: list[int]  # (frame,)
    W: Array  # (frame, hidden, feature)
    bias: Array  # (frame, feature)


@stored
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


@task("Training the larger model")
def larger(setup: ToySetup) -> Steps[Model]:
    return (yield from training.train(setup, [0])).best()


@task("Taking a census")
def census(setup: ToySetup) -> Steps[Census]:
    return take_census(setup, range(MANY_STARTS))


def sweep(setup: ToySetup) -> Work[dict[float, Census]]:
    """A census at each of a range of probabilities."""
    return _sweep.on(*(replace(setup, data=Data(setup.data.features, p)) for p in SWEPT_PROBABILITIES))


@task("Taking a census at each probability")
def _sweep(*setups: ToySetup) -> Steps[dict[float, Census]]:
    censuses = {}
    for done, each in enumerate(setups):
        censuses[each.data.probability] = yield from part(census.on(each), done / len(setups), (done + 1) / len(setups))
    return censuses


phase_grid = task("Training a model for each cell")(phases.train_grid)


@task("Training autoencoders")
def autoencoders(setup: AutoencoderSetup, toy: ToySetup, seed: int | None, starts: int) -> Steps[AutoencoderTraining]:
    return autoencoder_training.train(setup, bench(toy, seed).model.W, range(starts))
