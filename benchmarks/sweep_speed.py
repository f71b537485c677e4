"""The many-seed trainer against vmap and the plain loop, all in this process and with the same threads."""

import tempfile
from functools import partial

import torch
from timing import alternately, report
from torch import Tensor
from torch.func import functional_call, grad, vmap

import relulab
from relulab.text.network.batches import Batches
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.loop import train
from relulab.text.network.model import initial_model
from relulab.text.network.sweep import train_many

SEEDS = list(range(10_000))
LOOP_SEEDS = 4


def by_vmap(batches: list[tuple[Tensor, Tensor]], chunk_size: int | None) -> dict[str, Tensor]:
    """PyTorch's documented ensembling, at its best: batches made beforehand, a bare model, and fused Adam."""
    start = Ensemble.initial(SEEDS, 3, 2)
    layers = start.read, start.hidden_bias, start.write[:, None], start.output_bias[:, None]
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU(), torch.nn.Linear(2, 1))
    stacked = {name: layer.contiguous() for name, layer in zip(model.state_dict(), layers, strict=True)}

    def loss(weights: dict[str, Tensor], counts: Tensor, labels: Tensor) -> Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(
            functional_call(model, weights, counts)[:, 0], labels
        )

    gradients = vmap(grad(loss), in_dims=(0, None, None), chunk_size=chunk_size)
    optimizer = torch.optim.Adam(stacked.values(), lr=0.01, fused=True)
    for counts, labels in batches:
        for name, gradient in gradients(stacked, counts, labels).items():
            stacked[name].grad = gradient.contiguous()
        optimizer.step()
    return stacked


def main() -> None:
    run = relulab.train_run(relulab.Settings(sweep=len(SEEDS)), offline=True)
    split, settings = run.subject.train, run.settings
    loader = Batches(split, settings.batch_size, settings.seed)
    batches = [batch for _ in range(settings.epochs) for batch in loader]

    def plain_loops() -> None:  # on batches made beforehand, so it pays nothing for loading
        for seed in range(LOOP_SEEDS):
            train(initial_model(run.subject.vocabulary, 2, seed), batches, epochs=1)

    chunk_sizes = (None, 5000, 2500)
    trials = alternately(*(partial(by_vmap, batches[:40], size) for size in chunk_sizes), repeats=3)
    best_chunk = chunk_sizes[trials.index(min(trials))]
    ours = partial(train_many, split, SEEDS, settings)
    results = []
    (vmapped,) = alternately(lambda: results.append(by_vmap(batches, best_chunk)), repeats=1)
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(run, folder)
        engine, loops, verifying = alternately(ours, plain_loops, partial(relulab.verify_run, folder), repeats=5)
    (tenfold,) = alternately(partial(train_many, split, range(100_000), settings), repeats=3)

    print(f"{torch.get_num_threads()} threads; vmap's best chunk size is {best_chunk}")
    report("speed-up over vmap", vmapped, engine)
    report(
        f"speed-up over the plain loop (extrapolated from {LOOP_SEEDS} seeds)", loops / LOOP_SEEDS * len(SEEDS), engine
    )
    report("verifying the whole run / training its 10,000 seeds", verifying, engine)
    report("100,000 seeds / 10,000 seeds", tenfold, engine)
    gaps = (results[0]["0.weight"] - run.census.models.read).abs().amax(dim=(1, 2))
    print(f"both did the same work: a seed's W differs by a median of {gaps.median():.1e}")


if __name__ == "__main__":
    main()
