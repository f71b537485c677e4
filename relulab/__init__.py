"""A laboratory for neural networks small enough to explain exactly.

The names in `__all__` are the public surface. Every module inside the package is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relulab.errors import RelulabError
from relulab.text.settings import Settings

if TYPE_CHECKING:
    from relulab.text.analysis.interventions import intervene
    from relulab.text.network.model import Trace, trace
    from relulab.text.results.run import Run
    from relulab.text.results.saving import save_run
    from relulab.text.results.training import train_run
    from relulab.text.results.verifying import load_run, verify_run

__all__ = [
    "RelulabError",
    "Run",
    "Settings",
    "Trace",
    "intervene",
    "load_run",
    "save_run",
    "trace",
    "train_run",
    "verify_run",
]

# Imported on first use, so that `relulab --help` does not wait for torch.
_HOMES = {
    "Run": "results.run",
    "Trace": "network.model",
    "intervene": "analysis.interventions",
    "load_run": "results.verifying",
    "save_run": "results.saving",
    "trace": "network.model",
    "train_run": "results.training",
    "verify_run": "results.verifying",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'relulab' has no attribute {name!r}")
    return getattr(import_module(f"relulab.text.{_HOMES[name]}"), name)
