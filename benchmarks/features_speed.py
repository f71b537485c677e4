"""Training features on Pythia-14M's stream, beside SAELens on the same activations: time to an equal recovered loss.

Both sides train top-k autoencoders of the same size, and are timed in CPU seconds from the activations to the weights.
Run it with one thread, as with OMP_NUM_THREADS=1. `--choose` tries settings for SAELens, on the validation texts.
"""

import contextlib
import io
import itertools
import sys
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


CHOSEN = Recipe("covariance_whitening", 3e-3, 256)  # the best under --choose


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
    validation = samples.Sample(finish(samples.own_writing(model, range(2000, 2001))).ids[:64])
    sample = validation if "--choose" in sys.argv else study.texts.held_out

    def loss(change: Rebuild) -> float:
        return float(finish(losses.summed_losses(model.transformer, sample.texts, layer, [change])).sum())

    own, mean = loss(lambda values: values), loss(lambda values: np.zeros_like(values) + stream.mean(axis=0))

    def tried(name: str, train: Callable[[], Rebuild]) -> tuple[float, float]:
        start = time.process_time()
        rebuild = train()
        seconds, recovered = time.process_time() - start, (mean - loss(rebuild)) / (mean - own)
        print(f"  {name:<76}{recovered:>7.1%} in {seconds:5.1f} s", flush=True)
        return seconds, recovered

    theirs = partial(with_saelens, stream, latents, top_k)
    theirs(CHOSEN, 20)  # torch's first use is slow
    if "--choose" in sys.argv:
        for scaling, rate in itertools.product(
            ("expected_average_only_in", "covariance_whitening"), (1e-3, 3e-3, 1e-2)
        ):
            for batch, steps in ((256, 600), (1024, 200)):
                tried(str(recipe := Recipe(scaling, rate, batch)), partial(theirs, recipe, steps))
        return

    def ours(steps: int) -> Rebuild:
        return finish(training.fit(stream, latents, top_k, 0, steps)).rebuilt

    ladder = [tried(f"relulab, {steps} steps", partial(ours, steps)) for steps in (50, 100, 150, 200, 300, 500, 1000)]
    for steps in (500, 1500, 4000):
        seconds, recovered = tried(f"SAELens, {steps} steps", partial(theirs, CHOSEN, steps))
        enough = [own_seconds for own_seconds, own_recovered in ladder if own_recovered >= recovered]
        if enough:
            report(f"Time to recover {recovered:.1%} of the loss, over SAELens's", enough[0], seconds)
        else:
            print(f"No run of ours recovered {recovered:.1%}.")


if __name__ == "__main__":
    main()
