"""Choosing among saved runs."""

import os
from collections.abc import Callable
from pathlib import Path

import marimo as mo

from relulab.errors import RelulabError
from relulab.kit import page
from relulab.text.results.locations import RUN_VARIABLE, WORKSPACE_VARIABLE, runs_under
from relulab.text.results.run import Run
from relulab.text.results.verifying import load_run
from relulab.text.views import runs as runs_view


def folders(notebook_folder: Path | None) -> tuple[Path, Path]:
    """The run to open on, and the folder whose runs/ is listed."""
    first = Path(os.environ.get(RUN_VARIABLE) or notebook_folder or ".")
    return first, Path(os.environ.get(WORKSPACE_VARIABLE) or first)


def _choices(first: Path, workspace: Path) -> dict[str, Path]:
    return {"main run": first} | {f"runs/{folder.name}": folder for folder in runs_under(workspace)}


def picker(first: Path, workspace: Path, current: Path, on_pick: Callable[[Path], None]) -> mo.ui.dropdown:
    choices = _choices(first, workspace)
    chosen = next((name for name, folder in choices.items() if folder == current), "main run")
    return mo.ui.dropdown(choices, value=chosen, label="Run", on_change=on_pick)


def shown_picker(run_picker: mo.ui.dropdown) -> str:
    return page.named("run", f"{run_picker}") if len(run_picker.options) > 1 else ""


def other_picker(first: Path, workspace: Path, current: Path) -> mo.ui.dropdown:
    choices = {name: folder for name, folder in _choices(first, workspace).items() if folder != current}
    return mo.ui.dropdown(choices, value="main run" if current != first else None, label="Compare with")


def open_run(folder: Path) -> tuple[Run, None] | tuple[None, str]:
    """The verified run, or else a view of what is wrong with it."""
    try:
        return load_run(folder), None
    except RelulabError as error:
        return None, page.problem("This run cannot be verified, so none of its results are shown.", str(error))


def comparison(run: Run, other: mo.ui.dropdown) -> str:
    if other.value is None:
        return runs_view.results_table({"this run": run})
    other_run, problem = open_run(other.value)
    return runs_view.comparison(run, other_run) if other_run else f"{problem}"
