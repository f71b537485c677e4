"""Writing a run so that no failure can damage the one that was there."""

import itertools
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from relulab.errors import ArchiveError
from relulab.kit import records
from relulab.kit.files import user_path
from relulab.text.results import schema
from relulab.text.results.encoding import encode
from relulab.text.results.folders import RUNS
from relulab.text.results.locations import RUNS_FOLDER, glance
from relulab.text.results.run import Run
from relulab.text.results.schema import FILES
from relulab.text.settings import changed_fields


def run_name(results: schema.Results) -> str:
    """Such as `epochs40-seed42-hidden4-1a2b3c4d`. The id at the end covers all settings and the data."""
    settings = results.settings
    if results.imported:
        return f"imported-{results.run_id[:8]}"
    parts = [Path(settings.data).stem] if settings.data else []
    parts += [f"epochs{settings.epochs}", f"seed{settings.seed}"]
    if changed_fields(settings).keys() & {"words", "top_words"}:
        parts.append(f"words{len(results.vocabulary)}")
    if "hidden" in changed_fields(settings):
        parts.append(f"hidden{settings.hidden}")
    return "-".join(re.sub(r"\W+", "_", part)[:30] for part in [*parts, results.run_id[:8]])


def save_run(run: Run, folder: str | os.PathLike[str] = ".") -> Path | None:
    """Write the run's three files. A different run in the folder first moves under `runs/`: returns where."""
    if not isinstance(run, Run):
        raise TypeError(f"Pass a Run first, from train_run or load_run, not a {type(run).__name__}.")
    if run.model_was_changed:
        warnings.warn(
            "run.model was changed, but a run records what training gave, so save_run writes the trained weights. "
            'To keep your edit, use torch.save(run.model.state_dict(), "edited.pt").',
            stacklevel=2,
        )
    folder, contents = user_path(folder), encode(run.archives)
    check_not_a_record(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with RUNS.locked(folder):
            kept_as = _place_for_earlier(folder, run.archives.results.run_id)
            RUNS.swap(folder, contents, FILES, kept_as)
            return kept_as
    except OSError as error:
        raise ArchiveError(
            f"The run could not be saved in {folder} ({error.strerror}). Any earlier run is untouched. "
            "Free some space or choose another folder."
        ) from None


def check_not_a_record(folder: Path) -> None:
    if kind := records.kind_in(folder):
        raise ArchiveError(f"{folder} holds a record of the kind {kind!r}. Choose another folder for the run.")


def save_under_runs(run: Run, workspace: Path) -> Path:
    """Save under `runs/` without changing anything there. A whole copy of this run is used as it is."""
    try:
        workspace.mkdir(parents=True, exist_ok=True)
        with RUNS.locked(workspace):  # so that two tabs cannot choose one free name
            places = _places(workspace, run_name(run.archives.results))
            while (place := next(places)).exists():
                if RUNS.wait_for_saves(place) and _whole_results(place) == run.archives.results:
                    return place
            save_run(run, place)
    except OSError as error:
        raise ArchiveError(f"The run could not be saved under {workspace} ({error.strerror}).") from None
    return place


def _whole_results(folder: Path) -> schema.Results | None:
    return glance(folder) if RUNS.is_whole(folder) else None


def _places(workspace: Path, name: str) -> Iterator[Path]:
    return (workspace / RUNS_FOLDER / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))


def _place_for_earlier(folder: Path, new_run_id: str) -> Path | None:
    earlier = _whole_results(folder)
    if not any((folder / name).exists() for name in FILES) or (earlier and earlier.run_id == new_run_id):
        return None
    name = run_name(earlier) if earlier else "unreadable"  # it may be another version's run, so it is kept too
    return next(place for place in _places(folder, name) if not place.exists())
