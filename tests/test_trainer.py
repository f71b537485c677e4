"""The shared training loop, against torch."""

import numpy as np
import pytest
import torch

from relulab.kit.tasks import finish
from relulab.nets.adam import Adam
from relulab.nets.trainer import descend


@pytest.mark.parametrize("weight_decay", [0, 0.3, 3])
def test_the_loop_follows_torchs_adamw(weight_decay):
    draw = np.random.RandomState(0)
    layers, targets = [draw.randn(3, 4), draw.randn(5)], [draw.randn(3, 4), draw.randn(5)]
    leaves = [torch.tensor(layer, requires_grad=True) for layer in layers]

    def rates(step):
        return [0.1 / (1 + step), 0.02]

    theirs = torch.optim.AdamW([{"params": [leaf]} for leaf in leaves], betas=(0.9, 0.98), weight_decay=weight_decay)
    for step in range(40):
        theirs.zero_grad()
        for group, leaf, target, rate in zip(theirs.param_groups, leaves, targets, rates(step), strict=True):
            group["lr"] = rate
            ((leaf - torch.tensor(target)) ** 4).sum().backward()
        theirs.step()

    def slopes_at(_step):
        return [4 * (layer - target) ** 3 for layer, target in zip(layers, targets, strict=True)]

    finish(descend(Adam(layers, 0.98, weight_decay=weight_decay), 40, slopes_at, rates))
    for layer, leaf in zip(layers, leaves, strict=True):
        np.testing.assert_allclose(layer, leaf.detach(), atol=1e-12)


def test_a_long_step_pauses_and_each_step_is_seen_after_its_update():
    layer, seen = np.zeros(1), []

    def slopes_at(_step):
        yield 0.5
        return [np.ones(1)]

    steps = descend(Adam([layer]), 2, slopes_at, lambda _: 0.1, lambda taken: seen.append((taken, round(layer[0], 6))))
    assert list(steps) == [0.25, 0.5, 0.75, 1]
    assert seen == [(1, -0.1), (2, -0.2)]
