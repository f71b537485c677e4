"""The runs that the lab can open. A link names one by a short key, never by its path."""

import hashlib
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from relulab import corpus
from relulab.errors import ArchiveError
from relulab.kit import browser
from relulab.kit.process import IN_BROWSER
from relulab.kit.store import stored
from relulab.kit.tasks import Steps, in_one_piece, task
from relulab.labs import shipped_folder
from relulab.text.data import dataset
from relulab.text.results import encoding, folders, locations, saving, training, zips
from relulab.text.results.reading import read_archives
from relulab.text.results.run import Run
from relulab.text.results.schema import Results
from relulab.text.results.verifying import taken_as_verified, verified
from relulab.text.settings import DEFAULT_SWEEP, Settings
from relulab.text.views.runs import distinct_descriptions

FIRST, TINY, FULL = "main", "tiny", "full"
ALWAYS_HERE = (FIRST, TINY, FULL)
_TINY_SETTINGS, _FULL_SETTINGS = Settings(sweep=DEFAULT_SWEEP), Settings.from_preset("full", sweep=0)
KEPT = "It is kept in this browser."
NOT_KEPT = "This browser refuses storage, so the run will not be kept. Download it before you close or reload the page."


class AbsentRunError(ArchiveError):
    """The link is to a run that was made elsewhere."""


def _key(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]


@task("Verifying the run")
def _verified(folder: Path, _fingerprint: Hashable) -> Steps[Run]:
    check = taken_as_verified if IN_BROWSER and folder == shipped_folder() else verified
    return (yield from in_one_piece(lambda _: check(read_archives(folder))))


@stored
def _glanced(folder: Path, _fingerprint: Hashable) -> Results | None:
    return locations.glance(folder)


def _results_of(source: Path | Run) -> Results | None:
    return source.archives.results if isinstance(source, Run) else _glanced(source, folders.RUNS.fingerprint(source))


def _is_tiny(source: Path | Run) -> bool:
    return (results := _results_of(source)) is not None and results.settings == _TINY_SETTINGS


def _trained_on_the_corpus(settings: Settings) -> Steps[Run]:
    messages = yield from in_one_piece(lambda _: dataset.from_corpus(corpus.bundled(), settings))
    return (yield from training.Experiment.plan(settings, messages, training.quiet).without_torch())


@task("Training the full preset")
def _full_preset() -> Steps[Run]:
    """Training it takes no longer than verifying its archives would."""
    return _trained_on_the_corpus(_FULL_SETTINGS)


@task("Training the three-word model")
def _tiny_model() -> Steps[Run]:
    """For the lessons, where another run has taken the shipped one's place."""
    return _trained_on_the_corpus(_TINY_SETTINGS)


class Library(NamedTuple):
    first: Path | Run
    workspace: Path  # the folder that holds runs/

    def _sources(self) -> dict[str, Path | Run]:
        saved = {_key(folder.name.removesuffix(".zip")): folder for folder in locations.runs_under(self.workspace)}
        return {FIRST: self.first, **saved}

    def choices(self) -> dict[str, str]:
        """Each run's key, and text that tells it from the others."""
        sources = self._sources()
        glances = [
            (_results_of(each), f"in runs/{each.name}" if isinstance(each, Path) and key != FIRST else "as opened")
            for key, each in sources.items()
        ]
        described = dict(zip(sources, distinct_descriptions(glances), strict=True))
        tiny = {} if self.opens_on_tiny else {TINY: "SMS, three words: the model of the lessons"}
        return {FIRST: described.pop(FIRST), **tiny, FULL: "SMS, the full preset: a real filter", **described}

    @property
    def opens_on_tiny(self) -> bool:
        return _is_tiny(self.first)

    def _place_of(self, key: str) -> Path | Run | None:
        if key == TINY:
            return next(filter(_is_tiny, (self.first, shipped_folder())), None)
        return self.first if key == FIRST else self._sources().get(key)

    def settings(self, key: str) -> Settings | None:
        """Unchecked, and so quick."""
        source = self._sources().get(key)
        return results.settings if source and (results := _results_of(source)) else None

    def with_settings(self, settings: Settings) -> str | None:
        return next((key for key in self._sources() if self.settings(key) == settings), None)

    def has(self, key: str) -> bool:
        return key in ALWAYS_HERE or key in self._sources()

    def folder(self, key: str) -> Path | None:
        return source if isinstance(source := self._place_of(key), Path) else None

    def open(self, key: str) -> Run:
        """Verified, and again whenever its files change. Raises RelulabError if it fails."""
        source = _full_preset() if key == FULL else self._place_of(key) or (_tiny_model() if key == TINY else None)
        if source is None:
            raise AbsentRunError("The link's run is not here. Its page has a button that trains it.")
        return _verified(source, folders.RUNS.fingerprint(source)) if isinstance(source, Path) else source

    def add(self, run: Run) -> Steps[tuple[str, str]]:
        """Its key, and a sentence on where it is kept."""
        return in_one_piece(lambda _: self._save(run))  # seconds of work for a large sweep

    def _save(self, run: Run) -> tuple[str, str]:
        if IN_BROWSER:
            name = saving.run_name(run.archives.results)
            content = zips.zipped(encoding.encode(run.archives))
            browser.save(self.workspace / locations.RUNS_FOLDER / f"{name}.zip", content)
            return _key(name), KEPT if browser.keeps_files() else NOT_KEPT
        name = saving.save_under_runs(run, self.workspace).name
        self.open(_key(name))
        return _key(name), f"It is saved in {locations.RUNS_FOLDER}/{name}."

    def can_forget(self, key: str) -> bool:
        """In a browser, since the reader has no other way to its storage."""
        return IN_BROWSER and key not in ALWAYS_HERE
