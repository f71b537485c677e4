"""The one table of labs. `relulab open`, `relulab site` and the build of the wheel all read it."""

import ast
from pathlib import Path
from typing import Any, NamedTuple

LESSON_VARIABLE = "RELULAB_LESSON"  # a lecturer's own file, or a lesson's name. The lab opens on it.
_NEED_MARIMO = {"marimo", "Widget", "Guided", "bench"}
_WITHOUT_MARIMO = "from types import SimpleNamespace\nmo = SimpleNamespace(notebook_dir=lambda: None)"


class LabEntry(NamedTuple):
    name: str  # its folder on the site, and its flag for `relulab open`
    answers: str  # its `Lab`, by name, since importing every lab would take long
    title: str
    notebook: str
    teaches: str

    def only_the_lab(self) -> str:
        """The notebook's code without the cells that are there for a reader who can write their own."""
        tree = ast.parse((shipped_folder() / self.notebook).read_text(encoding="utf-8"))
        tree.body = [
            node for node in tree.body if getattr(node, "name", "") not in ("your_turn", "a_figure", "a_table")
        ]
        return ast.unparse(tree)

    def script(self) -> str:
        """Plain Python that defines `lab`: the cells that it needs, each after those that its arguments name."""
        cells = {node.name: node for node in ast.parse(self.only_the_lab()).body if isinstance(node, ast.FunctionDef)}
        homes = {
            name: cell
            for cell in cells.values()
            if isinstance(cell.body[-1], ast.Return)
            for name in _names(cell.body[-1])
        }
        ordered: dict[ast.FunctionDef, None] = {}

        def add(cell: ast.FunctionDef) -> None:
            for needed in cell.args.args:
                add(homes[needed.arg])
            ordered[cell] = None

        add(cells["the_lab"])
        statements = (each for cell in ordered for each in cell.body if not isinstance(each, ast.Return))
        return "\n".join(
            [_WITHOUT_MARIMO, *(ast.unparse(each) for each in statements if not _NEED_MARIMO & _names(each))]
        )

    def made(self) -> Any:
        """The notebook's `lab`, with its topics."""
        names: dict[str, Any] = {}
        exec(self.script(), names)
        return names["lab"]


def _names(statement: ast.stmt) -> set[str]:
    """Those that it uses or imports."""
    nodes = list(ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name)} | {
        node.name for node in nodes if isinstance(node, ast.alias)
    }


LABS = (
    LabEntry(
        "sms",
        "relulab.text.controls.lab:SmsLab",
        "The SMS lab",
        "notebook.py",
        "Follow a message through a small text classifier. Switch neurons off, edit weights and compare trainings. "
        "Then find out where a real filter goes wrong, and why.",
    ),
    LabEntry(
        "circles",
        "relulab.circles.controls.lab:CirclesLab",
        "The circles lab",
        "circles_notebook.py",
        "Backpropagation written by hand. Watch three neurons learn to fence in a class, one update at a time.",
    ),
    LabEntry(
        "grokking",
        "relulab.grokking.controls.lab:GrokkingLab",
        "The grokking lab",
        "grokking_notebook.py",
        "A network memorises addition on a clock, and much later learns it. Read the rule out of its weights, "
        "test it, and write the weights yourself.",
    ),
    LabEntry(
        "superposition",
        "relulab.superposition.controls.lab:SuperpositionLab",
        "The superposition lab",
        "superposition_notebook.py",
        "Why a network packs in more features than it has neurons, what that costs, "
        "and whether a sparse autoencoder finds them again.",
    ),
    LabEntry(
        "attention",
        "relulab.attention.controls.lab:AttentionLab",
        "The attention lab",
        "attention_notebook.py",
        "Watch a circuit for copying form in a tiny transformer, break it, and find the same circuit in a real "
        "language model.",
    ),
    LabEntry(
        "language",
        "relulab.language.controls.lab:LanguageLab",
        "The language lab",
        "language_notebook.py",
        "Open a real language model. Read its stream and its neurons, find the circuit for a behaviour of your own, "
        "and steer it with its features.",
    ),
)


def shipped_folder() -> Path:
    """The notebooks and the shipped run: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent
