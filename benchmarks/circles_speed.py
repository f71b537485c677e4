"""The circles study against a plain NumPy loop over the same seeds."""

import numpy as np
from timing import alternately, report

from relulab.circles.experiment import Setup, draw
from relulab.circles.points import Points
from relulab.circles.study import study_steps
from relulab.kit.tasks import finish


def plain_loop(setup: Setup, points: Points, seeds: range) -> list[float]:
    """Only what training needs: no history, no loss, no unused bias. In float32, as the study is."""
    x, y = points.coordinates.astype(np.float32), points.labels.astype(np.float32)
    generator, accuracies = np.random.RandomState(), []
    for seed in seeds:
        generator.seed(seed)
        w1 = generator.randn(2, setup.width).astype(np.float32)
        w2 = (generator.randn(setup.width) * np.sqrt(2 / setup.width)).astype(np.float32)
        b = np.float32(0.1)
        for _ in range(setup.updates):
            hidden = np.maximum(x @ w1, 0)
            error = 1 / (1 + np.exp(-(hidden @ w2 + b))) - y
            w1 -= setup.rate * (x.T @ (np.outer(error, w2) * (hidden > 0)))
            w2 -= setup.rate * (hidden.T @ error)
            b -= setup.rate * error.sum()
        accuracies.append(np.mean((np.maximum(x @ w1, 0) @ w2 + b > 0) == y))
    return accuracies


def compare(setup: Setup, seeds: range) -> None:
    points, _ = draw(setup)
    ours, plain = alternately(
        lambda: finish(study_steps(setup, points, seeds)), lambda: plain_loop(setup, points, seeds), repeats=3
    )
    report(f"width {setup.width}, {setup.updates:,} updates, {len(seeds)} seeds", ours, plain)


if __name__ == "__main__":
    compare(Setup(rate=0.001, updates=1000), range(200))
    compare(Setup(rate=0.001, updates=1000, width=8), range(200))
    compare(Setup(), range(500))
