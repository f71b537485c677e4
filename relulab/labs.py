"""The one table of labs. `relulab open`, `relulab site` and the build of the wheel all read it."""

from pathlib import Path
from typing import NamedTuple


class LabEntry(NamedTuple):
    name: str  # its folder on the site, and its flag for `relulab open`
    title: str
    notebook: str
    teaches: str
    lesson: str  # the page with its questions, which the site shows


LABS = (
    LabEntry(
        "sms",
        "The SMS lab",
        "notebook.py",
        "Follow a message through a small text classifier. Switch neurons off, edit weights and compare trainings. "
        "Then find out where a real filter goes wrong, and why.",
        "docs/lesson.md",
    ),
    LabEntry(
        "circles",
        "The circles lab",
        "circles_notebook.py",
        "Backpropagation written by hand. Watch three neurons learn to fence in a class, one update at a time.",
        "docs/lesson.md",
    ),
    LabEntry(
        "superposition",
        "The superposition lab",
        "superposition_notebook.py",
        "Why a network packs in more features than it has neurons, what that costs, "
        "and whether a sparse autoencoder finds them again.",
        "docs/superposition-lesson.md",
    ),
)


def shipped_folder() -> Path:
    """The notebooks and the shipped run: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent
