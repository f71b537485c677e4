"""The weights by epoch, for whichever model is in the workbench."""

from relulab.text.controls.display import progress
from relulab.text.results.derive import snapshots
from relulab.text.results.run import Run
from relulab.text.results.schema import Snapshot
from relulab.text.results.training import train_with_history

_QUICK_WORK = 10**7  # messages × epochs × words: a second or two


def is_quick_to_retrain(run: Run) -> bool:
    return (
        len(run.subject.train.messages) * run.settings.epochs * max(20, len(run.subject.vocabulary.words))
        <= _QUICK_WORK
    )


def history_of(run: Run, seed: int) -> list[Snapshot]:
    """The archive holds only the saved model's history, so another seed's is trained again."""
    if seed == run.settings.seed:
        return run.archives.interpretation.history
    subject = run.subject
    return snapshots(subject, *train_with_history(run.settings, subject.vocabulary, subject.train, seed, progress))
