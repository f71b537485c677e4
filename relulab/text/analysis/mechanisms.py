"""A name for how a model works, the same however its neurons are ordered or scaled.

A neuron's *role* is the class that it writes towards, or silent if no training input turns it on.
A model's *route* is what lifts spam's score above non-spam's: neurons that write spam and *fire*, or
neurons that write non-spam and go quiet, so that a bias is *released*.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from relulab.text.data.messages import ClassNames

if TYPE_CHECKING:
    from relulab.text.data.counts import Split
    from relulab.text.network.ensemble import Ensemble

Role = Literal["positive", "negative", "silent"]
Route = Literal["fires", "released", "none"]
Kind = tuple[Role, ...]  # the roles that occur in a model, in the order of ROLES

ROLES: tuple[Role, ...] = get_args(Role)
ROUTES: tuple[Route, ...] = get_args(Route)


def roles_and_routes(models: "Ensemble", train: "Split") -> tuple[list[list[Role]], list[Route]]:
    roles: list[list[Role]] = []
    routes: list[Route] = []
    negative_shares, positive_shares = train.class_counts / train.class_counts.sum(dim=1, keepdim=True)
    for piece in models.pieces(len(train.bags)):
        traced = piece.trace(train.vectors)
        silent = (traced.contributions == 0).all(dim=1)  # (seed, neuron)
        role_numbers = (piece.write < 0).long().masked_fill(silent, ROLES.index("silent"))
        roles += [[ROLES[number] for number in row] for row in role_numbers.tolist()]

        # Each neuron's part of the gap between the two classes' mean scores.
        lift = (traced.contributions * (positive_shares - negative_shares)[:, None]).sum(dim=1)  # (seed, neuron)
        by_release = (lift * (piece.write < 0)).sum(dim=1) > (lift * (piece.write > 0)).sum(dim=1)
        called_spam = traced.logit > 0
        one_answer = called_spam.all(dim=1) | ~called_spam.any(dim=1)
        routes += [
            ROUTES[number] for number in by_release.long().masked_fill(one_answer, ROUTES.index("none")).tolist()
        ]
    return roles, routes


def kind_of(roles: Iterable[Role]) -> Kind:
    present = set(roles)
    return tuple(role for role in ROLES if role in present)


def kind_name(kind: Kind, hidden: int, names: ClassNames) -> str:
    words = [{"positive": names.positive, "negative": names.negative, "silent": "silent"}[role] for role in kind]
    if len(words) > 1 or hidden == 1:
        return " + ".join(words)
    return f"{'both' if hidden == 2 else 'all'} {words[0]}"


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays inside 0 to 1 even for rare kinds."""
    z = 1.959964
    centre = (count + z**2 / 2) / (total + z**2)
    half_width = z / (total + z**2) * (count * (total - count) / total + z**2 / 4) ** 0.5
    return max(0.0, centre - half_width), min(1.0, centre + half_width)
