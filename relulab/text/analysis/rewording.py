"""Flips for an imported model. There one word changes several inputs and the norm, so each change is scored anew."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.analysis.ranking import largest
from relulab.text.data.counts import inputs_of
from relulab.text.data.phrases import Phrases
from relulab.text.network.weights import Network, forward

_WORDS_TRIED = 24  # at each step of the greedy search
_BUDGET = 20_000  # words read in the proof that no smaller change exists
_CLEAR = 1e-4  # a score this far past zero flips the original too, whatever its rounding


class Rewording:
    def __init__(self, network: Network, vocabulary: Phrases, words: list[str], most: int) -> None:
        self._network, self._vocabulary, self._words, self._most = network, vocabulary, words, most
        self._side = 1 if forward(network, inputs_of([vocabulary.bag_of(words)], vocabulary)).logit.item() > 0 else -1

    def _left(self, messages: Iterable[list[str]]) -> Array:
        """How far each is from being flipped."""
        inputs = inputs_of(list(map(self._vocabulary.bag_of, messages)), self._vocabulary)
        return self._side * forward(self._network, inputs).logit + _CLEAR

    def _without(self, places: Sequence[int]) -> list[str]:
        return [word for at, word in enumerate(self._words) if at not in places]

    def removal(self, credit: dict[str, float]) -> tuple[list[int], bool] | None:
        """The places of the words to remove, and whether they are proved to be the fewest."""
        count, spent, proved = len(self._words), 0, 0
        while proved < count and (spent := spent + comb(count, proved + 1) * count) <= _BUDGET:
            changes = list(combinations(range(count), proved + 1))
            if (left := self._left(map(self._without, changes))).min() < 0:
                return list(changes[left.argmin()]), True
            proved += 1
        ranked, chosen = (
            largest(self._side * np.array([credit.get(word, 0) for word in self._words]), count),
            list[int](),
        )
        while proved < count and ranked and len(chosen) < self._most:
            left = self._left(self._without([*chosen, at]) for at in ranked[:_WORDS_TRIED])
            chosen.append(ranked.pop(int(left.argmin())))
            if left.min() < 0:
                return sorted(chosen), len(chosen) <= proved + 1
        return None

    def addition(self) -> tuple[list[str], bool] | None:
        """Words for the message's end."""
        network, vocabulary = self._network, self._vocabulary
        is_on = forward(network, inputs_of([vocabulary.bag_of(self._words)], vocabulary)).preactivations[0] > 0
        # A neuron that is off counts a little, or a search could not find its way off a plateau.
        pull = -self._side * ((is_on + 0.1) * network.write) @ network.read * np.array(vocabulary.vectorizer.idf or 1)
        entries = [vocabulary.parts(word) for word in largest(pull, 200)]
        shortest = min(map(len, entries))
        entries, added = [each for each in entries if len(each) == shortest][:_WORDS_TRIED], list[str]()
        while len(added) + shortest <= self._most:
            left = self._left(self._words + added + each for each in entries)
            added += entries[left.argmin()]
            if left.min() < 0:
                return added, len(added) == 1
        return None
