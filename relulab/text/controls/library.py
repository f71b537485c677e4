"""The runs that the lab can open. A link names one by a short key, never by its path."""

import hashlib
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from relulab.kit.process import IN_BROWSER
from relulab.kit.store import stored
from relulab.kit.tasks import LONG_PIECE, Steps, task
from relulab.text.data import corpus
from relulab.text.data.dataset import from_corpus
from relulab.text.results import folders, locations
from relulab.text.results.run import Run
from relulab.text.results.saving import run_name, save_under_runs
from relulab.text.results.schema import Results
from relulab.text.results.training import Experiment, quiet
from relulab.text.results.verifying import load_run
from relulab.text.settings import Settings
from relulab.text.views.runs import distinct_descriptions

FIRST, FULL = "main", "full"
_unsaved: dict[str, Run] = {}  # trained in a browser, which has no disk


def _key(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]


@task("Verifying the run")
def _verified(folder: Path, _fingerprint: Hashable) -> Steps[Run]:
    yield LONG_PIECE
    return load_run(folder)


@stored
def _glanced(folder: Path, _fingerprint: Hashable) -> Results | None:
    return locations.glance(folder)


@task("Training the full preset")
def _full_preset() -> Steps[Run]:
    """Training it takes no longer than verifying its archives would."""
    settings = Settings.from_preset("full", sweep=0)
    yield LONG_PIECE
    return (yield from Experiment.plan(settings, from_corpus(corpus.bundled(), settings), quiet).without_torch())


class Library(NamedTuple):
    first: Path | Run
    workspace: Path  # the folder that holds runs/

    def _sources(self) -> dict[str, Path | Run]:
        saved = {_key(folder.name): folder for folder in locations.runs_under(self.workspace)}
        return {FIRST: self.first, **saved, **_unsaved}

    def choices(self) -> dict[str, str]:
        """Each run's key, and text that tells it from the others."""
        sources = self._sources()
        glances = [
            (each.archives.results, "in memory")
            if isinstance(each, Run)
            else (_glanced(each, folders.fingerprint(each)), "as opened" if key == FIRST else f"in runs/{each.name}")
            for key, each in sources.items()
        ]
        described = dict(zip(sources, distinct_descriptions(glances), strict=True))
        return {FIRST: described.pop(FIRST), FULL: "SMS, the full preset: a real filter", **described}

    def has(self, key: str) -> bool:
        return key in (FIRST, FULL) or key in self._sources()

    def folder(self, key: str) -> Path | None:
        return source if isinstance(source := self._sources().get(key), Path) else None

    def open(self, key: str) -> Run:
        """Verified, and again whenever its files change. Raises RelulabError if it fails."""
        source = _full_preset() if key == FULL else self.first if key == FIRST else self._sources()[key]
        return _verified(source, folders.fingerprint(source)) if isinstance(source, Path) else source

    def add(self, run: Run) -> Steps[tuple[str, Path | None]]:
        """Its key, and where it was saved."""
        if IN_BROWSER:
            _unsaved[key := _key(run_name(run.archives.results))] = run
            return key, None
        yield LONG_PIECE  # seconds of work for a large sweep, after which the run opens at once
        folder = save_under_runs(run, self.workspace)
        self.open(key := _key(folder.name))
        return key, folder
