"""One function a topic, from a `Scene` to its controls and views. The notebook gives each its question.

A topic's module is imported when it is first shown, so that the first screen need not wait for all of them.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.controls import models
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics.bench import workbench

if TYPE_CHECKING:
    from relulab.text.controls.topics import background, inspecting, learned, replaying, seeds, why, your_run


def _view(module: str, name: str) -> Callable[..., str]:
    return lambda *arguments: getattr(import_module(f"{__name__}.{module}"), name)(*arguments)


how, editor, sources = _view("background", "how"), _view("editing", "editor"), _view("learned", "sources")
ceiling, linear, neurons, probes = (_view("inspecting", name) for name in ("ceiling", "linear", "neurons", "probes"))
messages, replay, words = _view("listing", "messages"), _view("replaying", "replay"), _view("why", "words")
census, pair, form = _view("seeds", "census"), _view("seeds", "pair"), _view("your_run", "form")
imported_run = _view("your_run", "imported_run")


# Which topics a run has.


def vectors_repeat(scene: Scene) -> bool:
    return has_ceiling(scene.run.subject)


def was_trained_here(scene: Scene) -> bool:
    return not scene.run.imported


def was_imported(scene: Scene) -> bool:
    return not was_trained_here(scene)


def has_pair(scene: Scene) -> bool:
    return was_trained_here(scene) and (scene.census is not None or models.is_quick_to_train(scene.run))


def has_held_out(scene: Scene) -> bool:
    return scene.run.subject.has_held_out


def may_need_its_neurons(scene: Scene) -> bool:
    return has_held_out(scene) and not (scene.run.imported and scene.run.imported.is_linear)
