"""A name for how a model works, the same however its neurons are ordered or scaled.

A neuron's *role* is the class that it writes towards, or silent if no training input turns it on.
A model's *route* is what lifts spam's score above non-spam's: neurons that write spam and *fire*, or
neurons that write non-spam and go quiet, so that a bias is *released*.
"""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np

from relulab.nets.sparse import Array
from relulab.reader.messages import ClassNames
from relulab.text.data.counts import Split
from relulab.text.network.weights import Network, forward

Role = Literal["positive", "negative", "silent"]
Route = Literal["fires", "released", "none"]
Kind = tuple[Role, ...]  # the roles that occur in a model, in the order of ROLES

ROLES: tuple[Role, ...] = get_args(Role)
ROUTES: tuple[Route, ...] = get_args(Route)


def roles_and_routes(networks: Network, train: Split) -> tuple[list[list[Role]], list[Route]]:
    roles: list[list[Role]] = []
    routes: list[Route] = []
    negative_shares, positive_shares = train.class_counts / train.class_counts.sum(axis=1, keepdims=True)
    for piece in networks.pieces(len(train.bags)):
        passed = forward(piece, train.vectors)
        silent = (passed.contributions == 0).all(axis=1)  # (seed, neuron)
        roles += _named(ROLES, np.where(silent, ROLES.index("silent"), piece.write < 0))

        # Each neuron's part of the gap between the two classes' mean scores.
        lift = (positive_shares - negative_shares) @ passed.contributions  # (seed, neuron)
        by_release = (lift * (piece.write < 0)).sum(axis=1) > (lift * (piece.write > 0)).sum(axis=1)
        called_spam = passed.logit > 0
        one_answer = called_spam.all(axis=1) | ~called_spam.any(axis=1)
        routes += _named(ROUTES, np.where(one_answer, ROUTES.index("none"), by_release))
    return roles, routes


def _named(names: tuple[str, ...], numbers: Array) -> list[Any]:
    return np.array(names, dtype=object)[numbers].tolist()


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
