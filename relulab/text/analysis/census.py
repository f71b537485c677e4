"""Many trainings of one experiment, each scored and named."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from relulab.text.analysis.mechanisms import Kind, Role, Route, kind_of, roles_and_routes
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import count_matrix
from relulab.text.data.words import Bag
from relulab.text.network.ensemble import Ensemble
from relulab.text.network.metrics import measure_each
from relulab.text.network.model import frozen_model


@dataclass(frozen=True, eq=False)
class Census:
    """Every field after `saved` has a row a seed."""

    saved: Subject
    seeds: Sequence[int]
    models: Ensemble
    held_out: dict[str, NDArray[Any]]  # the fields of Metrics
    active_counts: Tensor  # (seed, neuron) held-out messages that turn the neuron on
    disagreements: Tensor  # (seed,) held-out messages classed otherwise than by the saved model
    roles: list[list[Role]]
    routes: list[Route]

    @classmethod
    def take(cls, saved: Subject, seeds: Sequence[int], models: Ensemble) -> Self:
        test = saved.test
        saved_calls = saved.trace_vectors(test).logit > 0
        metrics, active_counts, disagreements = [], [], []
        for piece in models.pieces(len(test.bags)):
            traced = piece.trace(test.vectors)
            metrics.append(measure_each(traced.logit, test.class_counts))
            active_counts.append(((traced.activations > 0) * test.sizes[:, None]).sum(dim=1).long())
            disagreements.append((((traced.logit > 0) != saved_calls) * test.sizes).sum(dim=1).long())
        held_out = {name: np.concatenate([piece[name] for piece in metrics]) for name in metrics[0]}
        roles, routes = roles_and_routes(models, saved.train)
        return cls(saved, seeds, models, held_out, torch.cat(active_counts), torch.cat(disagreements), roles, routes)

    @cached_property
    def row_of(self) -> dict[int, int]:
        return {seed: row for row, seed in enumerate(self.seeds)}

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(roles) for roles in self.roles]

    @cached_property
    def beats_baseline(self) -> Tensor:
        """(seed,) more held-out messages right than by always giving the commoner answer."""
        correct = self.held_out["true_positives"] + self.held_out["true_negatives"]
        return torch.from_numpy(correct) > self.saved.test.class_counts.sum(dim=1).max()

    def subject(self, seed: int) -> Subject:
        state = self.models.state_of(self.row_of[seed])
        return self.saved.with_model(frozen_model(self.saved.vocabulary, state))

    def scores(self, bags: Sequence[Bag]) -> Tensor:
        """(seed, bag)."""
        counts = count_matrix(bags, len(self.saved.vocabulary.words))
        return torch.cat([piece.trace(counts).logit for piece in self.models.pieces(len(bags))])

    def contrasting_seed(self, seed: int, preferred: int) -> int:
        """A seed that makes the saved model's held-out decisions by another route, or the nearest to that."""
        own_route = self.routes[self.row_of[seed]]
        same_decisions = (self.disagreements == 0).tolist()

        def fit(other: int) -> tuple[bool, ...]:
            row = self.row_of[other]
            return other != seed, self.routes[row] not in (own_route, "none"), same_decisions[row], other == preferred

        return max(self.seeds, key=fit)
