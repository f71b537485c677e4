"""The many-seed trainer against vmap and the plain loop, in this process. They may use every core; it uses one."""

import tempfile
from functools import partial

import numpy as np
import torch
from timing import alternately, report
from torch import Tensor
from torch.func import functional_call, grad, vmap

import relulab
from relulab.kit.tasks import finish
from relulab.text.network.batches import epochs, reduced_batches
from relulab.text.network.loop import train
from relulab.text.network.module import module_of
from relulab.text.network.randomness import initial_networks
from relulab.text.network.sweep import train_many
from relulab.text.network.with_torch import Loader

SEEDS = list(range(10_000))
LOOP_SEEDS = 4
CHUNK_SIZES = (None, 5000, 2500)


def by_vmap(batches: list[tuple[Tensor, ...]], chunk_size: int | None) -> dict[str, Tensor]:
    """PyTorch's documented ensembling, at its best: batches made beforehand, a bare model, and fused Adam."""
    start = initial_networks(SEEDS, 3, 2)
    layers = start.read, start.hidden_bias, start.write[:, None], start.output_bias[:, None]
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU(), torch.nn.Linear(2, 1))
    stacked = {name: torch.tensor(layer).float() for name, layer in zip(model.state_dict(), layers, strict=True)}

    def loss(weights: dict[str, Tensor], batch: tuple[Tensor, ...]) -> Tensor:
        counts, labels, *shares = batch
        scores = functional_call(model, weights, counts)[:, 0]
        reduction = "sum" if shares else "mean"
        return torch.nn.functional.binary_cross_entropy_with_logits(scores, labels, *shares, reduction=reduction)

    gradients = vmap(grad(loss), in_dims=(0, None), chunk_size=chunk_size)
    optimizer = torch.optim.Adam(stacked.values(), lr=0.01, fused=True)
    for batch in batches:
        for name, gradient in gradients(stacked, batch).items():
            stacked[name].grad = gradient.contiguous()
        optimizer.step()
    return stacked


def vmap_seconds(batches: list[tuple[Tensor, ...]], ours: np.ndarray) -> float:
    """With its best chunk size."""
    trials = alternately(*(partial(by_vmap, batches[:40], size) for size in CHUNK_SIZES), repeats=3)
    results = []
    (seconds,) = alternately(lambda: results.append(by_vmap(batches, CHUNK_SIZES[np.argmin(trials)])), repeats=1)
    gaps = np.abs(results[0]["0.weight"].numpy() - ours).max(axis=(1, 2))
    print(f"vmap did the same work: a seed's W differs by a median of {np.median(gaps):.1e}")
    return seconds


def main() -> None:
    run = relulab.train_run(relulab.Settings(sweep=len(SEEDS)), offline=True)
    split, settings = run.subject.train, run.settings
    loader = Loader(split, settings)
    batches = [batch for _ in range(settings.epochs) for batch in loader]
    reduced = [
        tuple(map(torch.tensor, (batch.inputs[:, :-1], batch.targets[:, 0], batch.shares)))
        for stretches in epochs(split, settings)
        for stretch in stretches
        for batch in reduced_batches(split, stretch, settings.batch_size)
    ]

    def plain_loops() -> None:  # on batches made beforehand, so it pays nothing for loading
        for seed in range(LOOP_SEEDS):
            train(module_of(initial_networks([seed], 3, 2)[0], run.subject.vocabulary), batches, epochs=1)

    def ours(count: int) -> None:
        finish(train_many(split, range(count), settings))

    whole_batches, same_batches = (vmap_seconds(each, run.census.networks.read) for each in (batches, reduced))
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(run, folder)
        jobs = partial(ours, len(SEEDS)), plain_loops, partial(relulab.verify_run, folder)
        trainer, loops, verifying = alternately(*jobs, repeats=5)
    (tenfold,) = alternately(partial(ours, 100_000), repeats=1)

    report("against vmap on whole batches", trainer, whole_batches)
    report("against vmap on the same reduced batches", trainer, same_batches)
    report(f"against the plain loop (extrapolated from {LOOP_SEEDS} seeds)", trainer, loops / LOOP_SEEDS * len(SEEDS))
    report("verifying the whole run / training its 10,000 seeds", verifying, trainer)
    report("100,000 seeds / 10,000 seeds", tenfold, trainer)


if __name__ == "__main__":
    main()
