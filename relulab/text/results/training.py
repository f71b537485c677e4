"""Making a run: the protocol from the data to the archives' contents."""

import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple, Self

import msgspec
import numpy as np

from relulab import corpus
from relulab.kit.process import collector_paused
from relulab.kit.tasks import Steps, finish, part, task
from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject
from relulab.text.data.advice import vocabulary_warnings
from relulab.text.data.counts import Split
from relulab.text.data.dataset import Dataset, load_dataset
from relulab.text.data.words import Vocabulary, choose_vocabulary
from relulab.text.network.by_hand import check_by_hand
from relulab.text.network.sweep import Training, train_many, train_one
from relulab.text.network.weights import Network, forward
from relulab.text.results import format1, sizing
from relulab.text.results.derive import Trained, derive
from relulab.text.results.run import Run
from relulab.text.settings import DEFAULT_SWEEP, Settings
from relulab.version import VERSION

Say = Callable[[str], None]


def quiet(line: str) -> None: ...


def train_run(settings: Settings | None = None, *, offline: bool = False) -> Run:
    """Run the whole experiment, silently and in memory. `save_run` writes it."""
    settings = settings or Settings()
    if not isinstance(settings, Settings):
        raise TypeError(f"Pass settings such as relulab.Settings(epochs=5), not a {type(settings).__name__}.")
    return Experiment.plan(settings, load_dataset(settings, corpus.URL, offline, quiet), quiet).with_torch()


class Experiment(NamedTuple):
    """Counted data, and settings that fit the limits: all that is ready before training."""

    settings: Settings  # as recorded: nothing is left to a default that could change, and there are no paths
    dataset: Dataset
    vocabulary: Vocabulary
    train: Split
    test: Split

    @classmethod
    def plan(cls, settings: Settings, dataset: Dataset, say: Say) -> Self:
        vocabulary = choose_vocabulary(settings, dataset.train)
        sizing.check_size(settings, len(vocabulary), len(dataset.train) + len(dataset.test))
        train, test = Split.count(dataset.train, vocabulary), Split.count(dataset.test, vocabulary)
        for warning in vocabulary_warnings(settings, vocabulary, train):
            say(f"Warning: {warning}")
        sweep = sizing.default_sweep(len(vocabulary), settings.hidden) if settings.sweep is None else settings.sweep
        if settings.sweep is None and sweep < DEFAULT_SWEEP:
            say(
                f"This model is large, so the sweep shrinks from {DEFAULT_SWEEP:,} seeds to {sweep}. --sweep N sets it."
            )
        recorded = msgspec.structs.replace(
            settings,
            sweep=sweep,
            words=settings.words and vocabulary.words,
            data=settings.data and dataset.name,
            test_data=settings.test_data and dataset.test_name,
        )
        check_by_hand(forward)
        return cls(recorded, dataset, vocabulary, train, test)

    def with_torch(self, report: Callable[[float], object] = lambda _: None) -> Run:
        """The readable loop trains the saved model, and the many-seed trainer the sweep."""
        with collector_paused():
            from relulab.text.network import with_torch  # takes seconds, and only this needs it

        training = with_torch.train_by_loop(
            self.train,
            self.vocabulary,
            self.settings.seed,
            self.settings,
            self._kept_epochs(),
            lambda share: report(share / 2),
        )
        sweep = finish(part(self._sweep(), 0.5, 1), report)
        return self._run(training, sweep, {"torch": with_torch.TORCH_VERSION})

    def without_torch(self) -> Steps[Run]:
        """The many-seed trainer does both."""
        steps = train_one(self.train, self.settings.seed, self.settings, self._kept_epochs())
        training = yield from part(steps, 0, 0.3)
        return self._run(training, (yield from part(self._sweep(), 0.3, 1)), {})

    def _kept_epochs(self) -> Collection[int]:
        return set(format1.kept_epochs(self.settings.epochs, len(self.vocabulary), self.settings.hidden))

    def _sweep(self) -> Steps[Network | None]:
        seeds = format1.sweep_seeds(self.settings.sweep or 0, self.settings.seed)
        return (yield from train_many(self.train, seeds, self.settings)) if seeds else None

    def _run(self, training: Training, sweep: Network | None, libraries: dict[str, str]) -> Run:
        versions = {"relulab": VERSION, **libraries, "numpy": np.__version__}
        subject = Subject(training.network, self.vocabulary, self.train, self.test, self.dataset.class_names)
        trained = Trained(training, sweep, versions, unicodedata.unidata_version)
        return derive(self.settings, self.dataset, subject, trained)


@task("Training many seeds")
def take_census(run: Run, size: int) -> Steps[Census]:
    """A new sweep of a run's experiment, which is not saved."""
    seeds = format1.sweep_seeds(size, run.settings.seed)
    return Census.take(run.subject, seeds, (yield from train_many(run.subject.train, seeds, run.settings)))
