"""Making a run: the protocol from the data to the archives' contents."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import torch

from relulab.errors import RelulabError
from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject
from relulab.text.data import corpus
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset, load_dataset
from relulab.text.data.labels import listing
from relulab.text.data.words import Vocabulary, choose_vocabulary, is_unspaced, normalize_words
from relulab.text.network.batches import Batches
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.loop import train
from relulab.text.network.model import check_by_hand, initial_model
from relulab.text.network.sweep import train_many
from relulab.text.results import plan
from relulab.text.results.derive import Trained, derive
from relulab.text.results.run import Run, model_from, parameters_of
from relulab.text.results.schema import Parameters
from relulab.text.settings import DEFAULT_SWEEP, Settings

Say = Callable[[str], None]
# Given a title and a number of epochs, opens a progress bar and gives the function that advances it.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], object]]]

_HARDLY_ANY = 0.01  # of training messages. The three default words occur in about 0.04 of the corpus.


def no_progress(title: str, total: int) -> AbstractContextManager[Callable[[], object]]:
    return nullcontext(lambda: None)


def train_run(settings: Settings | None = None, *, offline: bool = False) -> Run:
    """Run the whole experiment, silently and in memory. `save_run` writes it."""
    settings = settings or Settings()

    def quiet(line: str) -> None: ...

    return run_experiment(settings, load_dataset(settings, corpus.URL, offline, quiet), quiet, no_progress)


def run_experiment(settings: Settings, dataset: Dataset, say: Say, progress: Progress) -> Run:
    vocabulary = choose_vocabulary(settings, dataset.train)
    word_count = len(vocabulary.words)
    plan.check_size(settings, word_count, len(dataset.train) + len(dataset.test))
    train_split, test_split = Split.count(dataset.train, vocabulary), Split.count(dataset.test, vocabulary)
    for warning in _vocabulary_warnings(settings, vocabulary, train_split):
        say(f"Warning: {warning}")
    if settings.sweep is None and (size := plan.default_sweep(word_count, settings.hidden)) < DEFAULT_SWEEP:
        say(f"This model is large, so the sweep shrinks from {DEFAULT_SWEEP:,} seeds to {size}. --sweep N sets it.")
    settings = _as_recorded(settings, word_count)

    check_by_hand()
    train_loss, history = train_with_history(settings, vocabulary, train_split, settings.seed, progress)
    sweep = _sweep(settings, train_split, plan.sweep_seeds(settings.sweep or 0, settings.seed), progress)

    parameters = history[settings.epochs]
    versions = {"relulab": version("relulab"), "torch": str(torch.__version__), "numpy": np.__version__}
    subject = Subject(model_from(vocabulary, parameters), train_split, test_split, dataset.class_names)
    return derive(settings, dataset, subject, Trained(parameters, train_loss, history, sweep, versions))


def train_with_history(
    settings: Settings, vocabulary: Vocabulary, split: Split, seed: int, progress: Progress
) -> tuple[list[float], dict[int, Parameters]]:
    """The plain loop from one initialization: each epoch's loss, and the weights by epoch."""
    model = initial_model(vocabulary, settings.hidden, seed)
    kept = set(plan.kept_epochs(settings.epochs, len(vocabulary.words), settings.hidden))
    history = {0: parameters_of(model)}
    with progress("Training", settings.epochs) as advance, torch.enable_grad():

        def after_epoch(epoch: int) -> None:
            if epoch in kept:
                history[epoch] = parameters_of(model)
            advance()

        batches = Batches(split, settings.batch_size, settings.seed)
        train_loss = train(model, batches, settings.epochs, settings.learning_rate, after_epoch=after_epoch)
    if not all(weights.isfinite().all() for weights in model.parameters()):  # JSON would hold NaN as null
        raise RelulabError("Training diverged in its last step. Lower the learning rate.")
    return train_loss, history


def take_census(run: Run, size: int, progress: Progress) -> Census | None:
    """A new sweep of a run's experiment, which is not saved."""
    seeds = plan.sweep_seeds(size, run.settings.seed)
    models = _sweep(run.settings, run.subject.train, seeds, progress)
    return None if models is None else Census.take(run.subject, seeds, models)


def _sweep(settings: Settings, split: Split, seeds: list[int], progress: Progress) -> Ensemble | None:
    if not seeds:
        return None
    with progress(f"Sweep of {len(seeds):,} seeds", settings.epochs) as advance:
        return train_many(split, seeds, settings, lambda _epoch: advance())


def _as_recorded(settings: Settings, word_count: int) -> Settings:
    """The settings with nothing left to a default that could change, and no folders of this machine."""
    return msgspec.structs.replace(
        settings,
        sweep=plan.default_sweep(word_count, settings.hidden) if settings.sweep is None else settings.sweep,
        words=settings.words and normalize_words(settings.words, settings.tokenizer),
        data=settings.data and Path(settings.data).name,
        test_data=settings.test_data and Path(settings.test_data).name,
    )


def _vocabulary_warnings(settings: Settings, vocabulary: Vocabulary, split: Split) -> list[str]:
    warnings = []
    occurring = set(split.vectors.indices()[1].tolist())
    if absent := [repr(word) for at, word in enumerate(vocabulary.words) if at not in occurring]:
        warnings.append(f"no training message contains {listing(absent)}, so those weights stay random.")
    if len(vocabulary.words) < (settings.top_words or 0):
        warnings.append(f"the training messages hold only {len(vocabulary.words):,} different words. All are counted.")

    total = len(split.messages)
    with_words = total - sum(split.occurrences(()))
    sample = split.messages[:: 1 + total // 200]
    if settings.tokenizer == "words" and 2 * sum(is_unspaced(text) for text, _ in sample) > len(sample):
        warnings.append(
            "these messages have no spaces between words, so a whole phrase counts as one word. "
            "Try --tokenizer shapes --top-words 500, which counts their characters."
        )
    elif with_words < _HARDLY_ANY * total:
        warnings.append(
            f"the counted words hardly occur: in {with_words:,} of {total:,} training messages. "
            "Try --top-words 200 or --preset full, or choose your own with --words."
        )
    return warnings
