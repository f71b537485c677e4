"""A run in memory: its archives, and the model and data that they describe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import msgspec
import numpy as np
import torch

from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject
from relulab.text.data.words import Vocabulary
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.model import ReadWriteClassifier, frozen_model
from relulab.text.results.schema import Archives, HeldOut, Parameters
from relulab.text.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A trained or loaded run. `settings`, `held_out` and `model` are public; the rest is internal."""

    archives: Archives
    subject: Subject
    census: Census | None  # None without a sweep

    @property
    def settings(self) -> Settings:
        return self.archives.results.settings

    @property
    def held_out(self) -> HeldOut:
        return self.archives.results.held_out

    @cached_property
    def model(self) -> ReadWriteClassifier:
        """An ordinary 32-bit torch module. It is a copy, so changing it leaves the run as it was."""
        return model_from(self.subject.vocabulary, self.archives.results.parameters).float().requires_grad_()

    def __repr__(self) -> str:
        return f"Run({self.archives.results.run_id}, held-out accuracy {self.held_out.accuracy:.4f})"


def parameters_of(model: ReadWriteClassifier) -> Parameters:
    return Parameters(*(tensor.tolist() for tensor in model.state_dict().values()))


def model_from(vocabulary: Vocabulary, parameters: Parameters) -> ReadWriteClassifier:
    return frozen_model(vocabulary, msgspec.to_builtins(parameters))


def parameters_of_each(models: Ensemble) -> list[Parameters]:
    layers = models.read, models.hidden_bias, models.write[:, None], models.output_bias[:, None]
    return list(map(Parameters, *(layer.tolist() for layer in layers)))


def ensemble_from(rows: Sequence[Parameters]) -> Ensemble:
    def stacked(lists: Iterable[list[float]], *shape: int) -> torch.Tensor:
        return torch.from_numpy(np.fromiter(chain.from_iterable(lists), np.float64)).view(len(rows), *shape)

    hidden = len(rows[0].read)
    return Ensemble(
        read=stacked((weights for row in rows for weights in row.read), hidden, -1),
        hidden_bias=stacked((row.hidden_bias for row in rows), hidden),
        write=stacked((row.write[0] for row in rows), hidden),
        output_bias=stacked(row.output_bias for row in rows),
    )
