"""The toy model's training against the usual recipe, as time a model to reach the same loss.

Much of the gain is a shorter schedule, so each ratio stands beside the two losses. Both sides train 16 models in
32-bit floats on one thread. Our time includes scoring the models, and the recipe's does not.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import report

from relulab.superposition.training import train_toy_models

MODELS = 16
SCORING_INPUTS = 2_000_000  # with rare features, fewer would blur a difference of 2%


def usual_recipe(features: int, hidden: int, probability: float, importance: float) -> tuple[np.ndarray, np.ndarray]:
    """Autograd, Xavier-normal W, Adam at 1e-3, and 10,000 steps of 1,024 fresh inputs for each model."""
    generator = torch.Generator().manual_seed(0)
    W = (torch.randn(MODELS, hidden, features, generator=generator) * (2 / (hidden + features)) ** 0.5).requires_grad_()
    bias = torch.zeros(MODELS, features, 1, requires_grad=True)
    importances = importance ** torch.arange(features)
    optimizer = torch.optim.Adam([W, bias], lr=1e-3, fused=True)
    x = torch.empty(MODELS, features, 1024)
    for _ in range(10_000):
        # Random numbers are a large part of a step, so one draw decides both presence and value.
        x.uniform_(1 - 1 / probability, 1, generator=generator).clamp_(min=0)
        errors = torch.baddbmm(bias, W.mT, W @ x).relu_() - x
        loss = (torch.linalg.vecdot(errors, errors) @ importances).sum() / 1024
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return W.detach().numpy(), bias.detach().numpy()[:, :, 0]


def best_loss(W: np.ndarray, bias: np.ndarray, probability: float, importance: float) -> float:
    """The best model's loss on plain random inputs, which are the same at every call."""
    generator = np.random.RandomState(1)
    features, pieces = W.shape[2], 1000
    losses = np.zeros(len(W))
    for _ in range(pieces):
        shape = (SCORING_INPUTS // pieces, features)
        x = generator.rand(*shape) * (generator.rand(*shape) < probability)
        for model in range(len(W)):
            errors = x - np.maximum(x @ W[model].T @ W[model] + bias[model], 0)
            losses[model] += np.mean(errors**2 @ importance ** np.arange(features)) / pieces
    return losses.min()


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """Processor time. The recipe is too slow to take turns, so by the clock a busy spell would slow it alone."""
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def compare(features: int, hidden: int, probability: float, importance: float) -> None:
    train = partial(train_toy_models, features, hidden, probability, importance, range(MODELS))
    before = [timed(train)[0] for _ in range(5)]
    recipe_seconds, recipe = timed(partial(usual_recipe, features, hidden, probability, importance))
    after = [timed(train)[0] for _ in range(5)]
    seconds = median(before + after)

    models = train()
    ours, theirs = (best_loss(*weights, probability, importance) for weights in [(models.W, models.bias), recipe])
    report(f"{features} → {hidden}, p = {probability}, importance {importance}", seconds, recipe_seconds)
    print(
        f"    a model: {1000 * seconds / MODELS:.1f} ms against {1000 * recipe_seconds / MODELS:,.0f} ms;"
        f" best loss: {ours:.4g} against {theirs:.4g} ({ours / theirs - 1:+.1%})",
        flush=True,
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        compare(5, 2, 0.1, 0.9)
        compare(20, 5, 0.01, 0.7)  # harder than p = 0.1, where most starts end near the best loss
