"""Training features on Pythia-14M's stream, beside SAELens on the same activations: time to an equal recovered loss.

Both sides train top-k autoencoders of the same size, and are timed in CPU seconds from the activations to the weights.
Run it with one thread, as with OMP_NUM_THREADS=1. SAELens first gets the best of several settings, on other texts.
"""

import contextlib
import io
import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from sae_lens import TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import SAETrainerConfig
from sae_lens.training.sae_trainer import SAETrainer
from timing import report

from relulab.kit.tasks import finish
from relulab.language.features import losses, samples, supply, training, trust
from relulab.nets import loading
from relulab.nets.parts import Array

Rebuild = Callable[[Array], Array]


class Recipe(NamedTuple):
    scaling: str
    rate: float
    batch: int


OUR_STEPS = (150, 250, 400, 600, 1000, 1500, training.STEPS)
CANDIDATES = [
    *(Recipe("expected_average_only_in", rate, 256) for rate in (1e-3, 3e-3, 1e-2)),
    *(Recipe("covariance_whitening", rate, 256) for rate in (1e-2, 3e-2)),
    Recipe("expected_average_only_in", 1e-2, 1024),
]


def with_saelens(stream: Array, latents: int, top_k: int, recipe: Recipe, steps: int) -> Rebuild:
    torch.manual_seed(0)
    rows = torch.from_numpy(stream)
    sae = TopKTrainingSAE(
        TopKTrainingSAEConfig(d_in=stream.shape[1], d_sae=latents, k=top_k, normalize_activations=recipe.scaling)
    )
    settings = SAETrainerConfig(
        total_training_samples=steps * recipe.batch,
        train_batch_size_samples=recipe.batch,
        lr=recipe.rate,
        lr_end=0,
        lr_warm_up_steps=10,
        lr_decay_steps=steps // 2,
        adam_beta2=0.99,
        dead_feature_window=100,
        n_batches_for_norm_estimate=16_384 // recipe.batch,  # as many tokens as ours measures
    )
    batches = (rows[torch.randint(len(rows), (recipe.batch,))] for _ in itertools.count())
    with contextlib.redirect_stderr(io.StringIO()):
        SAETrainer(settings, sae, batches).fit()
    return lambda values: sae(torch.from_numpy(values)).detach().numpy()


def main() -> None:
    model = loading.load(loading.PYTHIA)
    study = supply.usual_study(model)
    layer, latents, top_k, _ = study.settings
    stream = finish(trust.stream_of(model, study.texts.training, layer))
    validation = finish(samples.own_writing(model, range(2000, 2001)))

    def judge(sample: samples.Sample) -> Callable[[str, Callable[[], Rebuild]], tuple[float, float]]:
        def loss(change: Rebuild) -> float:
            return float(finish(losses.summed_losses(model.transformer, sample.texts, layer, [change])).sum())

        own, mean = loss(lambda values: values), loss(lambda values: np.zeros_like(values) + stream.mean(axis=0))

        def tried(name: str, train: Callable[[], Rebuild]) -> tuple[float, float]:
            start = time.process_time()
            rebuild = train()
            seconds, recovered = time.process_time() - start, (mean - loss(rebuild)) / (mean - own)
            print(f"  {name:<76}{recovered:>7.1%} in {seconds:5.1f} s", flush=True)
            return seconds, recovered

        return tried

    def ours(steps: int) -> Rebuild:
        return finish(training.fit(stream, latents, top_k, 0, steps)).rebuilt

    theirs, tried = partial(with_saelens, stream, latents, top_k), judge(validation)
    best = max(CANDIDATES, key=lambda recipe: tried(str(recipe), partial(theirs, recipe, 128_000 // recipe.batch))[1])

    tried = judge(study.texts.held_out)
    ladder = [tried(f"relulab, {steps} steps", partial(ours, steps)) for steps in OUR_STEPS]
    for tokens in (128_000, 256_000, 512_000):
        steps = tokens // best.batch
        seconds, recovered = tried(f"SAELens, {steps} steps", partial(theirs, best, steps))
        if enough := [own_seconds for own_seconds, own_recovered in ladder if own_recovered >= recovered]:
            report(f"Time to recover {recovered:.1%} of the loss, over SAELens's", enough[0], seconds)
        else:
            print(f"No run of ours recovered {recovered:.1%}.")


if __name__ == "__main__":
    main()
