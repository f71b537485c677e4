"""Laboratories for neural networks small enough to explain exactly.

The names in `__all__` are the public surface. Every module inside the package is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relulab.errors import RelulabError

if TYPE_CHECKING:
    from relulab.course.checking import check_exercise
    from relulab.grokking.public import train_adder
    from relulab.language.circuits.public import find_circuit
    from relulab.language.features.public import load_features, train_features
    from relulab.links import from_link
    from relulab.nets.public import load_language_model, patch, patch_heads
    from relulab.superposition.autoencoder_training import train_autoencoders
    from relulab.superposition.training import train_toy_models
    from relulab.text.explaining import flip, word_credit
    from relulab.text.importing.pytorch import from_torch
    from relulab.text.importing.scikit_learn import from_sklearn
    from relulab.text.network.module import Trace, intervene, trace
    from relulab.text.results.run import Run
    from relulab.text.results.saving import save_run
    from relulab.text.results.training import train_run
    from relulab.text.results.verifying import load_run, verify_run
    from relulab.text.settings import Settings

__all__ = [
    "RelulabError",
    "Run",
    "Settings",
    "Trace",
    "check_exercise",
    "find_circuit",
    "flip",
    "from_link",
    "from_sklearn",
    "from_torch",
    "intervene",
    "load_features",
    "load_language_model",
    "load_run",
    "patch",
    "patch_heads",
    "save_run",
    "trace",
    "train_adder",
    "train_autoencoders",
    "train_features",
    "train_run",
    "train_toy_models",
    "verify_run",
    "word_credit",
]

# Imported on first use, so that nobody waits for torch, or for a lab, that they do not need.
_HOMES = {
    "Run": "text.results.run",
    "Settings": "text.settings",
    "Trace": "text.network.module",
    "check_exercise": "course.checking",
    "find_circuit": "language.circuits.public",
    "flip": "text.explaining",
    "from_link": "links",
    "from_sklearn": "text.importing.scikit_learn",
    "from_torch": "text.importing.pytorch",
    "intervene": "text.network.module",
    "load_features": "language.features.public",
    "load_language_model": "nets.public",
    "load_run": "text.results.verifying",
    "patch": "nets.public",
    "patch_heads": "nets.public",
    "save_run": "text.results.saving",
    "trace": "text.network.module",
    "train_adder": "grokking.public",
    "train_autoencoders": "superposition.autoencoder_training",
    "train_features": "language.features.public",
    "train_run": "text.results.training",
    "train_toy_models": "superposition.training",
    "verify_run": "text.results.verifying",
    "word_credit": "text.explaining",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'relulab' has no attribute {name!r}")
    return getattr(import_module(f"relulab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
