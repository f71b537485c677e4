"""Every row of the default sweep against the plain loop. It trains 1,000 models one by one, so it takes minutes."""

import numpy as np
import torch

import relulab
from relulab.text.network.loop import train
from relulab.text.network.module import module_of
from relulab.text.network.randomness import initial_networks
from relulab.text.network.weights import network_of
from relulab.text.network.with_torch import Loader


def main() -> None:
    run = relulab.train_run(offline=True)
    loader, census = Loader(run.subject.train, run.settings), run.census
    batches = [batch for _ in range(run.settings.epochs) for batch in loader]
    torch.set_num_threads(1)

    def gap(seed: int) -> float:
        model = module_of(initial_networks([seed], 3, 2)[0], run.subject.vocabulary)
        train(model, batches, epochs=1)
        pairs = zip(network_of(model).arrays, census.networks[seed].arrays, strict=True)
        return max(np.abs(plain - swept).max() for plain, swept in pairs)

    gaps = np.array([gap(seed) for seed in census.seeds])
    outliers = {int(seed): f"{gaps[seed]:.1e}" for seed in np.flatnonzero(gaps > 1e-3)}
    print(f"largest weight difference in a row: median {np.median(gaps):.1e}; rows past 1e-3: {outliers}")


if __name__ == "__main__":
    main()
