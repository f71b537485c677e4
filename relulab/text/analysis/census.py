"""Many trainings of one experiment, each scored and named."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relulab.nets.sparse import Array, Counts
from relulab.text.analysis.mechanisms import Kind, Role, Route, kind_of, roles_and_routes
from relulab.text.analysis.subject import Subject
from relulab.text.data.words import Bag
from relulab.text.network.metrics import beats_baseline, measure_each
from relulab.text.network.weights import Network, forward


@dataclass(frozen=True, eq=False)
class Census:
    """Every field after `saved` has a row a seed."""

    saved: Subject
    seeds: Sequence[int]
    networks: Network
    held_out: dict[str, Array]  # the fields of Metrics
    active_counts: Array  # (seed, neuron) held-out messages that turn the neuron on
    disagreements: Array  # (seed,) held-out messages classed otherwise than by the saved model
    roles: list[list[Role]]
    routes: list[Route]

    @classmethod
    def take(cls, saved: Subject, seeds: Sequence[int], networks: Network) -> Self:
        test = saved.test
        saved_calls = saved.on_vectors(test).logit > 0
        metrics, active_counts, disagreements = [], [], []
        for piece in networks.pieces(len(test.bags)):
            passed = forward(piece, test.vectors)
            metrics.append(measure_each(passed.logit, test.class_counts))
            active_counts.append((test.sizes @ (passed.activations > 0)).astype(int))
            disagreements.append((((passed.logit > 0) != saved_calls) @ test.sizes).astype(int))
        held_out = {name: np.concatenate([piece[name] for piece in metrics]) for name in metrics[0]}
        active, disagreeing = np.concatenate(active_counts), np.concatenate(disagreements)
        return cls(saved, seeds, networks, held_out, active, disagreeing, *roles_and_routes(networks, saved.train))

    @cached_property
    def row_of(self) -> dict[int, int]:
        return {seed: row for row, seed in enumerate(self.seeds)}

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(roles) for roles in self.roles]

    @cached_property
    def learned(self) -> Array:
        """(seed,) whether it beats the baseline."""
        return beats_baseline(self.held_out["accuracy"], self.saved.metrics(self.saved.test))

    def subject(self, seed: int) -> Subject:
        return self.saved.with_network(self.networks[self.row_of[seed]])

    def scores(self, bags: Sequence[Bag]) -> Array:
        """(seed, bag)."""
        counts = Counts.of(bags, len(self.saved.vocabulary))
        return np.concatenate([forward(piece, counts).logit for piece in self.networks.pieces(len(bags))])

    def contrasting_seed(self, seed: int, preferred: int) -> int:
        """A seed that makes the saved model's held-out decisions by another route, or the nearest to that."""
        own_route = self.routes[self.row_of[seed]]
        same_decisions = (self.disagreements == 0).tolist()

        def fit(other: int) -> tuple[bool, ...]:
            row = self.row_of[other]
            return other != seed, self.routes[row] not in (own_route, "none"), same_decisions[row], other == preferred

        return max(self.seeds, key=fit)
