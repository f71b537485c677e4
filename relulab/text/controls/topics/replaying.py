"""Putting an earlier epoch on the bench."""

from relulab.kit import controls, page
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
    metrics = {
        f"epoch {epoch}": subject.metrics(subject.test),
        "final": scene.trained(scene.seed).metrics(subject.test),
    }
    left = page.stack(
        page.toolbar(scene.play_button, controls.slider(scene.state, "epoch", epochs, value=epoch)),
        training.loss_curves(models.snapshots_of(scene.run, scene.seed), epoch),
        page.named("replayed", intervention.metrics_table(subject.class_names, page.caption("Held out"), metrics)),
    )
    weights = "" if diagram.shows_every_weight(subject) else training.weights_table(subject)
    return page.columns(left, page.stack(bench.network_panel(scene), weights), widths=(4, 5))
