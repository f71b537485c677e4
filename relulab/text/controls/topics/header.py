"""What stands above every topic: the run, and which of its models is on the bench."""

from relulab.kit import controls, edits, numbers, page
from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.controls.library import FULL
from relulab.text.controls.scene import Scene
from relulab.text.views import census, runs


def run_picker(scene: Scene) -> str:
    return controls.undoable(controls.select(scene.state, "run", scene.library.choices()))


def heading(scene: Scene) -> str:
    badge = runs.VERIFIED if scene.library.folder(scene.state.run) else runs.TRAINED_HERE
    badge = edits.saved(badge, scene.edit)
    is_a_toy = scene.run.settings.data is None and has_ceiling(scene.run.subject)
    shortcut = controls.setter("Try a real filter", {"run": FULL}) if is_a_toy else ""
    choices = page.row(shortcut, run_picker(scene))
    return page.row(runs.what_this_is(scene.run), choices, spread=True) + runs.headline(scene.run, badge)


def banner(scene: Scene) -> str:
    state, subject = scene.state, scene.subject
    metrics = subject.metrics(subject.test)
    score = f"It gets {metrics.correct:,} of {metrics.count:,} right"
    if scene.run.imported:
        undo = controls.setter("Back to the imported model", {"weights": None}, "link")
        edited = f"<b>{numbers.counted(len(state.weights), 'weight')} edited.</b> {score}. {undo}"
        return page.note(edited if state.weights else page.small(runs.about_the_import(scene.run)), bool(state.weights))
    if state.seed is None and state.epoch is None and not state.weights:
        # Topics that change the model keep this line's room, so that their controls do not jump.
        changes_model = state.topic in ("editor", "replay", "census", "pair")
        return page.note(f"On the bench: the saved model, seed {scene.seed}. {score}.") if changes_model else ""
    parts = [f"seed {scene.seed}"]
    if state.epoch is not None:
        parts.append(f"at epoch {state.epoch} of {scene.run.settings.epochs}")
    if state.weights:
        parts.append(f"with {numbers.counted(len(state.weights), 'weight')} edited")
    how_it_works = edits.saved(f"Its neurons add to {census.mechanism(subject)}", scene.edit)
    back = controls.setter("Back to the saved model", dict.fromkeys(("seed", "epoch", "weights")), "link")
    return page.note(
        f"On the bench: <b>{' '.join(parts)}</b>. {score}. {how_it_works}. &nbsp;{back}",
        True,
    )
