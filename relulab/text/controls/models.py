"""The models that can stand on the bench: any seed of a run, at any epoch, with any weights edited."""

import math

from relulab.kit.store import stored
from relulab.kit.tasks import Steps, task
from relulab.text.analysis import atlas, influence
from relulab.text.analysis.census import Census
from relulab.text.analysis.editing import Place, edited
from relulab.text.analysis.subject import Subject
from relulab.text.network import sweep
from relulab.text.network.weights import Network
from relulab.text.results import derive, format1, sizing, training
from relulab.text.results.run import Run, network_from
from relulab.text.results.schema import Snapshot
from relulab.text.settings import parameter_count

Edits = tuple[tuple[Place, float], ...]
_QUICK_STEPS, _QUICK_WORK = 4000, 2e7  # about half a second of training


def epochs_of(run: Run) -> list[int]:
    return format1.kept_epochs(run.settings.epochs, len(run.subject.vocabulary), run.settings.hidden)


def is_quick_to_train(run: Run) -> bool:
    settings, messages, words = run.settings, len(run.subject.train), len(run.subject.vocabulary)
    steps = settings.epochs * math.ceil(messages / settings.batch_size)
    work = max(settings.epochs * messages * words, steps * parameter_count(words, settings.hidden))
    return steps <= _QUICK_STEPS and work <= _QUICK_WORK


def has_history(run: Run, seed: int) -> bool:
    """The archive holds only the saved model's epochs. Another seed's must be trained again."""
    return seed == run.settings.seed or is_quick_to_train(run) or training_of.on(run, seed).so_far is not None


@task("Training a seed")
def training_of(run: Run, seed: int) -> Steps[sweep.Training]:
    if seed != run.settings.seed:
        return (yield from sweep.train_one(run.subject.train, seed, run.settings, set(epochs_of(run))))
    history = {row.epoch: network_from(row.parameters) for row in run.archives.interpretation.history}
    return sweep.Training(run.archives.results.train_loss, history)


@task("Training again without them")
def retraining_of(run: Run, seed: int, left_out: tuple[int, ...]) -> Steps[influence.Retraining]:
    return influence.retrain(run.subject, seed, run.settings, left_out)


@stored
def snapshots_of(run: Run, seed: int) -> list[Snapshot]:
    is_saved = seed == run.settings.seed
    return run.archives.interpretation.history if is_saved else derive.snapshots(run.subject, training_of(run, seed))


def checkpoints_of(run: Run, seed: int) -> tuple[Network, ...]:
    return influence.checkpoints(training_of(run, seed).history)


@stored
def subject_of(run: Run, census: Census | None, seed: int, epoch: int | None = None, edits: Edits = ()) -> Subject:
    if epoch is not None:
        subject = run.subject.with_network(training_of(run, seed).history[epoch])
    elif seed == run.settings.seed:
        subject = run.subject
    elif census and seed in census.row_of:
        subject = census.subject(seed)
    else:
        subject = run.subject.with_network(training_of(run, seed).network)
    return subject.with_network(edited(subject.network, edits)) if edits else subject


def census_of(run: Run, size: int | None) -> Census | None:
    return run.census if size is None else training.take_census.on(run, size).so_far


def larger_census_size(run: Run) -> int:
    """Ten times the default sweep, which is 10,000 for a small model. For a run with none, the default itself."""
    shape = len(run.subject.vocabulary), run.settings.hidden
    return min(max((10 if run.census else 1) * sizing.default_sweep(*shape), 5), sizing.largest_sweep(*shape))


@stored
def atlas_of(census: Census) -> atlas.Atlas:
    return atlas.Atlas.of(census)
