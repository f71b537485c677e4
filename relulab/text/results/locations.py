"""Where runs and notebooks are found."""

from pathlib import Path

from relulab.text.results.reading import holds_run
from relulab.text.results.saving import RUNS_FOLDER

RUN_VARIABLE = "RELULAB_RUN"  # the folder of the run that the lab opens on
WORKSPACE_VARIABLE = "RELULAB_WORKSPACE"  # the folder whose runs/ the lab lists and trains into


def shipped_folder() -> Path:
    """The notebooks and the shipped run: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "shipped" if (package / "shipped").is_dir() else package.parent


def runs_under(workspace: Path) -> list[Path]:
    return sorted(folder for folder in (workspace / RUNS_FOLDER).glob("*/") if holds_run(folder))
