"""What stands above every topic: the run, and which of its models is on the bench."""

import numpy as np

from relulab.kit import controls, numbers, page
from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.controls.library import FULL
from relulab.text.controls.scene import Scene
from relulab.text.network.weights import forward
from relulab.text.views import census, runs


def run_picker(scene: Scene) -> str:
    return controls.undoable(controls.select(scene.state, "run", scene.library.choices()))


def heading(scene: Scene) -> str:
    badge = runs.VERIFIED if scene.library.is_on_disk(scene.state.run) else runs.TRAINED_HERE
    is_a_toy = scene.run.settings.data is None and has_ceiling(scene.run.subject)
    shortcut = controls.setter("Try a real filter", {"run": FULL}) if is_a_toy else ""
    choices = page.row(shortcut, run_picker(scene))
    return page.row(runs.what_this_is(scene.run), choices, spread=True) + runs.headline(scene.run, badge)


def banner(scene: Scene) -> str:
    return page.stack(_other_model(scene), _edited_forward(scene))


def _other_model(scene: Scene) -> str:
    state, subject = scene.state, scene.subject
    metrics = subject.metrics(subject.test)
    score = f"It gets {metrics.correct:,} of {metrics.count:,} right"
    if state.seed is None and state.epoch is None and not state.weights:
        # Topics that change the model keep this line's room, so that their controls do not jump.
        changes_model = state.topic in ("editor", "replay", "census", "pair")
        return page.note(f"On the bench: the saved model, seed {scene.seed}. {score}.") if changes_model else ""
    parts = [f"seed {scene.seed}"]
    if state.epoch is not None:
        parts.append(f"at epoch {state.epoch} of {scene.run.settings.epochs}")
    if state.weights:
        parts.append(f"with {numbers.counted(len(state.weights), 'weight')} edited")
    how_it_works = f"Its neurons add to {census.mechanism(subject)}"
    back = controls.setter("Back to the saved model", dict.fromkeys(("seed", "epoch", "weights")), "link")
    return page.note(
        f"On the bench: <b>{' '.join(parts)}</b>. {score}. {how_it_works}. &nbsp;{back}",
        True,
    )


def _edited_forward(scene: Scene) -> str:
    if np.allclose(scene.before.logit, forward(scene.subject.network, scene.counts).logit):
        return ""
    return page.note(
        "<b>The notebook's <code>forward</code> has been changed.</b> The diagram and the tables beside it follow it. "
        "Word credit and the other topics still describe the ReLU network that was trained.",
        warning=True,
    )
