"""Every row of the default sweep against the plain loop. It trains 1,000 models one by one, so it takes minutes."""

import torch

import relulab
from relulab.text.network.batches import Batches
from relulab.text.network.loop import train
from relulab.text.network.model import initial_model


def main() -> None:
    run = relulab.train_run(offline=True)
    loader = Batches(run.subject.train, run.settings.batch_size, run.settings.seed)
    batches = [batch for _ in range(run.settings.epochs) for batch in loader]
    torch.set_num_threads(1)

    def plain(seed: int) -> torch.Tensor:
        model = initial_model(run.subject.vocabulary, run.settings.hidden, seed)
        train(model, batches, epochs=1)
        return torch.cat([weights.flatten() for weights in model.state_dict().values()])

    swept = torch.cat([layer.reshape(len(run.census.seeds), -1) for layer in run.census.models.tensors], dim=1)
    gaps = torch.stack([(plain(seed) - swept[seed]).abs().max() for seed in run.census.seeds])
    outliers = {seed: f"{gaps[seed]:.1e}" for seed in (gaps > 1e-3).nonzero()[:, 0].tolist()}
    print(f"largest weight difference in a row: median {gaps.median():.1e}; rows past 1e-3: {outliers}")


if __name__ == "__main__":
    main()
