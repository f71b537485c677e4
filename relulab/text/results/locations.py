"""Where the lab finds runs."""

import os
from pathlib import Path

from relulab.errors import ArchiveError
from relulab.kit.files import user_path
from relulab.labs import shipped_folder
from relulab.text.results import zips
from relulab.text.results.reading import decode, holds_run
from relulab.text.results.schema import RESULTS_FILE, Results

RUNS_FOLDER = "runs"
RUN_VARIABLE = "RELULAB_RUN"  # the folder of the run that the lab opens on
WORKSPACE_VARIABLE = "RELULAB_WORKSPACE"  # the folder whose runs/ the lab lists and trains into


def lab_folders(notebook_folder: Path | None) -> tuple[Path, Path]:
    """The run to open on, and the workspace."""
    beside = notebook_folder if notebook_folder and holds_run(notebook_folder) else shipped_folder()
    first = user_path(os.environ.get(RUN_VARIABLE) or beside)
    return first, user_path(os.environ.get(WORKSPACE_VARIABLE) or workspace_of(first))


def workspace_of(run: Path) -> Path:
    return run.parent if zips.is_zip(run) else run


def runs_under(workspace: Path) -> list[Path]:
    return sorted(folder for folder in (workspace / RUNS_FOLDER).glob("*") if holds_run(folder))


def glance(folder: Path) -> Results | None:
    """A run's results file, unchecked, for telling runs apart."""
    try:
        if zips.is_zip(folder):
            return decode(RESULTS_FILE, zips.unzipped(folder, folder.name, [RESULTS_FILE])[RESULTS_FILE], Results)
        return decode(RESULTS_FILE, (folder / RESULTS_FILE).read_bytes(), Results)
    except (ArchiveError, OSError):
        return None


def holds_own_messages(folder: Path) -> bool:
    results = glance(folder)
    return results is not None and results.settings.data is not None
