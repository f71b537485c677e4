"""Which shapes training finds over many starts. One picture cannot say whether it is typical, or the best."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from relulab.kit.tasks import Steps
from relulab.superposition.geometry import shape_name
from relulab.superposition.settings import ToySetup
from relulab.superposition.training import Model, Training, train


class ShapeCount(NamedTuple):
    name: str
    starts: int
    share: float  # of all the starts
    best: Model
    typical: Model  # the one with the median loss


class Census(NamedTuple):
    training: Training
    shapes: list[ShapeCount]  # the commonest first

    @property
    def commonest(self) -> ShapeCount:
        return self.shapes[0]

    @property
    def best(self) -> ShapeCount:
        return min(self.shapes, key=lambda shape: shape.best.loss)

    @property
    def gain(self) -> float:
        """Of the best start, over the commonest shape's best."""
        return 1 - self.best.best.loss / self.commonest.best.loss

    @property
    def verdict(self) -> Literal["one shape", "commonest is best", "rarer is best", "unclear"]:
        if self.best is self.commonest:
            return "one shape" if len(self.shapes) == 1 else "commonest is best"
        return "unclear" if self.gain < 0.01 else "rarer is best"  # a loss is known to about 1%


def take_census(setup: ToySetup, seeds: Iterable[int] = range(200)) -> Steps[Census]:
    """Train from every seed and count the shapes. Training one of the seeds alone gives the same model again."""
    training = yield from train(setup, seeds)
    by_shape: dict[str, list[Model]] = defaultdict(list)
    for model in sorted(training.models(), key=lambda model: model.loss):
        by_shape[shape_name(model.W)].append(model)

    shapes = [
        ShapeCount(name, len(models), len(models) / len(training.seeds), models[0], models[len(models) // 2])
        for name, models in by_shape.items()
    ]
    return Census(training, sorted(shapes, key=lambda shape: -shape.starts))
