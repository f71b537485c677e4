"""The census laid out as a map, with a tally of its kinds."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.analysis.census import Census
from relulab.text.analysis.disagreement import Dispute, find_disputes, tied_models
from relulab.text.analysis.mechanisms import Kind, Route


@dataclass(frozen=True, eq=False)
class Group:
    kind: Kind
    rows: Array
    routes: Counter[Route]
    typical_seed: int  # the member nearest the group's middle on the map


@dataclass(frozen=True, eq=False)
class Atlas:
    census: Census
    tied: Array  # (seed,) the equally good models that the disputes are about
    disputes: list[Dispute]
    positions: Array  # (seed, 2): the output bias, and the score of the most disputed message
    groups: list[Group]  # largest first

    @classmethod
    def of(cls, census: Census) -> Self:
        tied = tied_models(census)
        disputes = find_disputes(census, tied if tied.sum() > 1 else np.ones_like(tied))
        positions = np.column_stack([census.networks.output_bias, census.scores([disputes[0].bag])[:, 0]])
        scaled = positions / np.maximum(np.ptp(positions, axis=0), 1e-9)
        groups = []
        for kind, _ in Counter(census.kinds).most_common():
            rows = np.flatnonzero([own == kind for own in census.kinds])
            typical = rows[np.linalg.norm(scaled[rows] - np.median(scaled[rows], axis=0), axis=1).argmin()]
            groups.append(Group(kind, rows, Counter(census.routes[row] for row in rows), census.seeds[typical]))
        return cls(census, tied, disputes, positions, groups)
