"""Dividing pairs into the search's half and the held-out half, so that no text is in both."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

Ends = tuple[Hashable, Hashable]  # a pair's two texts

_MOST_IN_A_FAMILY = 2 / 3  # of all pairs. A larger family is cut in two.


def _families(pairs: Sequence[Ends]) -> list[tuple[list[int], list[Hashable]]]:
    """The pairs that are linked by shared texts, with those texts in the order of a walk from one to the next."""
    pairs_with = defaultdict(list)
    for number, ends in enumerate(pairs):
        for text in ends:
            pairs_with[text].append(number)
    families = []
    for first, _ in pairs:
        members, texts, ahead = set[int](), [], [first]
        while ahead:
            if numbers := pairs_with.pop(text := ahead.pop(), None):
                members.update(numbers)
                texts.append(text)
                ahead += [other for number in numbers for other in pairs[number]]
        if members:
            families.append((sorted(members), texts))
    return families


def _cut_in_two(pairs: Sequence[Ends], members: list[int], texts: list[Hashable]) -> list[list[int]]:
    """Cut the walk where the smaller piece keeps the most pairs. A pair with a text in each piece is lost."""
    order = {text: at for at, text in enumerate(texts)}
    early, late = np.sort([[order[text] for text in pairs[number]] for number in members]).T
    cut = max(range(len(texts)), key=lambda at: min((late < at).sum(), (early >= at).sum()))
    return [np.array(members)[is_kept].tolist() for is_kept in (late < cut, early >= cut)]


def split(pairs: Sequence[Ends], seed: int) -> tuple[list[int], list[int]]:
    """The numbers of each side's pairs."""
    groups, sides = [], (list[int](), list[int]())
    for members, texts in _families(pairs):
        groups += _cut_in_two(pairs, members, texts) if len(members) > _MOST_IN_A_FAMILY * len(pairs) else [members]
    # The largest groups go first, so that single pairs can even the sides out.
    for at in sorted(np.random.RandomState(seed).permutation(len(groups)), key=lambda at: -len(groups[at])):
        min(sides, key=len).extend(groups[at])
    return sides
