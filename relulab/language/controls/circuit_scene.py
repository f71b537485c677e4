"""The circuit that a state stands for: GPT-2's shipped one, a saved one, or one that is found in the lab's model."""

import os
from functools import cache
from pathlib import Path

from relulab.errors import ModelError
from relulab.kit.store import stored
from relulab.kit.tasks import Work
from relulab.language.circuits import record as saved
from relulab.language.circuits import study
from relulab.language.circuits.inputs import USUAL_PAIRS
from relulab.language.circuits.record import Cut, Edge, Record, Settings
from relulab.language.controls.scene import Scene
from relulab.nets.models import Model

CIRCUIT_VARIABLE = "RELULAB_CIRCUIT"  # the folder that `relulab open` was given

_shipped = cache(saved.shipped)


@stored
def _saved(folder: Path, _written_at: int) -> Record:
    return saved.read(folder)


def saved_folder() -> Path | None:
    return Path(name) if (name := os.environ.get(CIRCUIT_VARIABLE)) else None


def source_of(scene: Scene) -> str:
    if scene.state.circuit in ("gpt2", "live"):
        return scene.state.circuit
    return "saved" if saved_folder() else "gpt2"


def search_of(scene: Scene) -> Work[Record]:
    return study.find.on(scene.model, scene.behaviour, Settings(scene.state.edges, scene.state.pair_seed), USUAL_PAIRS)


def record_of(scene: Scene) -> Record:
    if source_of(scene) == "live":
        return search_of(scene).result()
    if source_of(scene) == "saved" and (folder := saved_folder()):
        file = folder / saved.RECORD_FILE
        return _saved(folder, file.stat().st_mtime_ns if file.exists() else 0)
    return _shipped()


def chosen_edge(scene: Scene, record: Record) -> Edge | None:
    return record.edge(*scene.state.cut) if scene.state.cut else None


def model_for(scene: Scene, record: Record) -> Model | None:
    """The lab's model, if it is at hand and is the circuit's."""
    if source_of(scene) == "gpt2" and scene.name != record.model.name:
        return None  # without the wait for opening another one
    try:
        return scene.model if scene.model.revision == record.model.revision else None
    except ModelError:
        return None


def cut_of(scene: Scene, record: Record, edge: Edge) -> Cut | None:
    """None if it was not saved, and there is no model to measure it with."""
    if edge.cut:
        return edge.cut
    model = model_for(scene, record)
    return study.cut(model, record, edge) if model else None
