"""Putting an earlier epoch on the bench."""

from relulab.kit import controls, edits, page
from relulab.text.controls import models
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics import bench
from relulab.text.views import diagram, intervention, training


def train_again_button(scene: Scene) -> str:
    button = controls.action(f"Train seed {scene.seed} again", "train-seed", look="primary")
    return page.stack("This needs the weights after each epoch, and only the saved model's are on disk.", button)


def replay(scene: Scene) -> str:
    if not models.has_history(scene.run, scene.seed):
        return train_again_button(scene)
    subject, epochs = scene.subject, models.epochs_of(scene.run)
    epoch = epochs[-1] if scene.state.epoch is None else scene.state.epoch
    compared = {f"epoch {epoch}": scene.trained(scene.seed, scene.state.epoch), "final": scene.trained(scene.seed)}
    compared |= {"with your weights": subject} if scene.state.weights else {}
    metrics = {name: each.metrics(each.test) for name, each in compared.items()}
    left = page.stack(
        controls.replay(scene.state, "epoch", epochs, scene.is_playing),
        edits.saved(training.loss_curves(models.snapshots_of(scene.run, scene.seed), epoch), scene.edit),
        page.named("replayed", intervention.metrics_table(subject, page.caption("Held out"), metrics)),
    )
    weights = "" if diagram.shows_every_weight(subject) else training.weights_table(subject)
    undo = controls.setter("Undo them", {"weights": None}, "link")
    edited = f"This is epoch {epoch} <b>with your edited weights</b>, which training never had. {undo}"
    right = page.stack(page.note(edited if scene.state.weights else "", True), bench.network_panel(scene), weights)
    return page.columns(left, right, widths=(4, 5))
