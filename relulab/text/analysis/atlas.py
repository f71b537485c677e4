"""The census laid out as a map, with a tally of its kinds."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from relulab.text.analysis.census import Census
from relulab.text.analysis.disagreement import Dispute, find_disputes, tied_models
from relulab.text.analysis.mechanisms import Kind, Route


@dataclass(frozen=True, eq=False)
class Group:
    kind: Kind
    rows: Tensor
    routes: Counter[Route]
    typical_seed: int  # the member nearest the group's middle on the map


@dataclass(frozen=True, eq=False)
class Atlas:
    census: Census
    tied: Tensor  # (seed,) the equally good models that the disputes are about
    disputes: list[Dispute]
    positions: Tensor  # (seed, 2): the output bias, and the score of the most disputed message
    groups: list[Group]  # largest first

    @classmethod
    def of(cls, census: Census) -> Self:
        tied = tied_models(census)
        disputes = find_disputes(census, tied if tied.sum() > 1 else torch.ones_like(tied))
        positions = torch.stack([census.models.output_bias, census.scores([disputes[0].bag])[:, 0]], dim=1)
        groups = []
        for kind, _ in Counter(census.kinds).most_common():
            members = [row for row, own in enumerate(census.kinds) if own == kind]
            rows = torch.tensor(members)
            typical = members[_nearest(positions[rows], positions[rows].median(dim=0).values, positions)]
            groups.append(Group(kind, rows, Counter(census.routes[row] for row in members), census.seeds[typical]))
        return cls(census, tied, disputes, positions, groups)

    def seed_near(self, x: float, y: float, units_per_pixel: tuple[float, float]) -> int:
        offsets = (self.positions - torch.tensor([x, y])) / torch.tensor(units_per_pixel)
        return self.census.seeds[int(offsets.norm(dim=1).argmin())]


def _nearest(points: Tensor, target: Tensor, everything: Tensor) -> int:
    spread = (everything.amax(dim=0) - everything.amin(dim=0)).clamp(min=1e-9)
    return int(((points - target) / spread).norm(dim=1).argmin())
