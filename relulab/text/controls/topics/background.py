"""How the model and its training work, with their real code."""

from collections.abc import Mapping
from pathlib import Path

from relulab.kit import page
from relulab.kit.process import IN_BROWSER
from relulab.text import network
from relulab.text.controls.scene import Scene
from relulab.text.views import names, runs

_NETWORK = Path(network.__file__).parent


def other_lab(name: str) -> str:
    if IN_BROWSER:
        return f'<a href="../{name}/index.html">the {name} lab</a>'
    return f"the {name} lab (<code>relulab open --{name}</code>)"


def _shapes(scene: Scene) -> str:
    words, hidden, batch = len(scene.subject.vocabulary), scene.subject.hidden, scene.run.settings.batch_size
    negative, positive = names.classes(scene.subject.class_names)
    rows = [
        ["counts", "message, word", f"{batch} × {words}"],
        ["<code>W.weight</code>: a row is what a neuron reads", "neuron, word", f"{hidden} × {words}"],
        ["preactivations, activations, contributions", "message, neuron", f"{batch} × {hidden}"],
        ["<code>V.weight</code>: a column is what a neuron writes", "output, neuron", f"1 × {hidden}"],
        ["scores, labels", "message", str(batch)],
    ]
    tie_rule = f"A score above zero means {positive}. A tie, at exactly zero, means {negative}."
    return page.stack(
        page.table(["tensor", "axes", "shape"], rows),
        tie_rule,
        page.source(_NETWORK / "module.py", "ReadWriteClassifier"),
    )


def how(scene: Scene, texts: Mapping[str, str]) -> str:
    """`texts` is the notebook's prose, by title."""
    parts = {
        **texts,
        "The model, in torch": _shapes(scene),
        "The training loop": page.source(_NETWORK / "loop.py", "train"),
    }
    circles, superposition, attention = map(other_lab, ("circles", "superposition", "attention"))
    onward = f"<b>Go on</b> to {circles} for backpropagation by hand, then to {superposition} and {attention}."
    return page.stack(
        "".join(page.folded(title, text) for title, text in parts.items()), page.note(onward), runs.credit(scene.run)
    )
