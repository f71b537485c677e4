"""The one table of labs. `relulab open`, `relulab site` and the build of the wheel all read it."""

import ast
from pathlib import Path
from typing import NamedTuple


class LabEntry(NamedTuple):
    name: str  # its folder on the site, and its flag for `relulab open`
    answers: str  # its `Lab`, by name, since importing every lab would take long
    title: str
    notebook: str
    teaches: str
    lesson: str  # the page with its questions, which the site shows

    def only_the_lab(self) -> str:
        """The notebook's code without the cells that are there for a reader who can write their own."""
        tree = ast.parse((shipped_folder() / self.notebook).read_text(encoding="utf-8"))
        tree.body = [
            node for node in tree.body if getattr(node, "name", "") not in ("your_turn", "a_figure", "a_table")
        ]
        return ast.unparse(tree)


LABS = (
    LabEntry(
        "sms",
        "relulab.text.controls.lab:SmsLab",
        "The SMS lab",
        "notebook.py",
        "Follow a message through a small text classifier. Switch neurons off, edit weights and compare trainings. "
        "Then find out where a real filter goes wrong, and why.",
        "docs/lesson.md",
    ),
    LabEntry(
        "circles",
        "relulab.circles.controls.lab:CirclesLab",
        "The circles lab",
        "circles_notebook.py",
        "Backpropagation written by hand. Watch three neurons learn to fence in a class, one update at a time.",
        "docs/lesson.md",
    ),
    LabEntry(
        "superposition",
        "relulab.superposition.controls.lab:SuperpositionLab",
        "The superposition lab",
        "superposition_notebook.py",
        "Why a network packs in more features than it has neurons, what that costs, "
        "and whether a sparse autoencoder finds them again.",
        "docs/superposition-lesson.md",
    ),
    LabEntry(
        "attention",
        "relulab.attention.controls.lab:AttentionLab",
        "The attention lab",
        "attention_notebook.py",
        "Watch a circuit for copying form in a tiny transformer, break it, and find the same circuit in a real "
        "language model.",
        "docs/superposition-lesson.md",
    ),
)


def shipped_folder() -> Path:
    """The notebooks and the shipped run: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent
