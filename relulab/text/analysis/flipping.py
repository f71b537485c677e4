"""The fewest words to remove from a message, or to add, that change its class.

Each word moves the neurons' preactivations by a fixed step, so trying a change costs one addition. A greedy search
finds some change that works. Then every shorter one is tried, size by size, leaving out those that could not reach
zero even at best. If that finishes within its budget, the result is proved to be the smallest.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.analysis.attribution import credit_by_word
from relulab.text.analysis.rewording import Rewording
from relulab.text.data.counts import count_words
from relulab.text.data.phrases import Phrases
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, forward, unchanged, write_out

MOST_WORDS = 60  # in one change
_BUDGET = 250_000  # preactivations tried in the proof: a few milliseconds


@dataclass(frozen=True)
class Change:
    words: tuple[str, ...]  # a word stands once for each time that it is removed or added
    message: str  # the text after the change
    logit: float  # its score
    smallest: bool  # whether the search proved that no fewer words would do


class _Moves(NamedTuple):
    """The words that a search may use, the most promising first."""

    words: Array  # (move,)
    steps: Array  # (move, neuron) what one use adds to the preactivations
    stock: Array  # (move,) how often each may be used


class _Search:
    def __init__(self, network: Network, counts: Array, removing: bool) -> None:
        passed = forward(network, counts[None])
        self.network, self.start, self.was_positive = network, passed.preactivations[0], passed.logit.item() > 0
        self.helpful = -network.write if self.was_positive else network.write  # (neuron,) > 0 where rising helps
        words = np.flatnonzero(counts) if removing else np.arange(len(counts))
        steps = network.read.T[words] * (-1 if removing else 1)
        order = np.argsort(-steps @ self.helpful, kind="stable")
        stock = counts[words] if removing else np.full(len(words), MOST_WORDS)
        self.moves = _Moves(words[order], steps[order], stock[order])

    def flips(self, preactivations: Array) -> Array:
        return (write_out(self.network, preactivations, unchanged).logit > 0) != self.was_positive

    def progress(self, preactivations: Array) -> Array:
        # A neuron that is off counts a little, or a search could not find its way off a plateau.
        return np.maximum(preactivations, 1e-3 * preactivations) @ self.helpful

    def greedy(self) -> list[int] | None:
        current, stock = self.start, self.moves.stock.copy()
        chosen: list[int] = []
        while stock.any() and len(chosen) < MOST_WORDS:
            tried = current + self.moves.steps
            move = int(np.where(stock > 0, self.progress(tried), -np.inf).argmax())
            current = tried[move]
            stock[move] -= 1
            chosen.append(move)
            if self.flips(current[None]).item():
                return chosen
        return None

    def shortest(self, longest: int) -> tuple[list[int] | None, bool]:
        """The shortest change of at most this many moves, and whether the search was complete."""
        steps, stock = self.moves.steps, self.moves.stock
        # For each neuron, the most helpful step among the moves from each one on.
        side = np.sign(self.helpful)
        best_from = side * np.maximum.accumulate(np.maximum(steps * side, 0)[::-1])[::-1]
        # A change lists its moves in rising order, so that each is tried only once.
        changes, reached, spent = np.zeros((1, 0), dtype=int), self.start[None], 0
        for size in range(1, longest + 1):
            first_allowed = changes[:, -1] if size > 1 else np.zeros(1, dtype=int)
            spent += int((len(steps) - first_allowed).sum()) * len(self.start) * (size > 1)
            if spent > _BUDGET:
                return None, False
            parents, moves = np.nonzero(np.arange(len(steps)) >= first_allowed[:, None])
            changes, reached = np.column_stack([changes[parents], moves]), reached[parents] + steps[moves]
            in_stock = (changes == moves[:, None]).sum(axis=1) <= stock[moves]
            if (done := in_stock & self.flips(reached)).any():
                return changes[done][self.progress(reached[done]).argmax()].tolist(), True
            hopeful = in_stock & self.flips(reached + (longest - size) * best_from[moves])
            changes, reached = changes[hopeful], reached[hopeful]
            if not len(changes):
                break
        return None, True

    def run(self) -> tuple[list[int], bool] | None:
        """Positions in the vocabulary, and whether they are proved to be the fewest."""
        found = self.greedy()
        shorter, is_complete = self.shortest(len(found) - 1 if found else min(MOST_WORDS, int(self.moves.stock.sum())))
        best = shorter or found
        return (self.moves.words[best].tolist(), is_complete) if best else None


def fewest_words(network: Network, vocabulary: Vocabulary, text: str, removing: bool) -> Change | None:
    """None if the search finds no such change."""
    if isinstance(vocabulary, Phrases):
        return _by_rewording(network, vocabulary, text, removing)
    found = _Search(network, count_words(vocabulary, [text]).dense()[0], removing).run()
    if found is None:
        return None
    words, is_smallest = found
    changed = _without(vocabulary, text, words) if removing else _with(vocabulary, text, words)
    logit = forward(network, count_words(vocabulary, [changed])).logit.item()
    return Change(tuple(vocabulary.words[word] for word in words), changed, logit, is_smallest)


def _by_rewording(network: Network, vocabulary: Phrases, text: str, removing: bool) -> Change | None:
    changed = text = vocabulary.cutter.composed(text)
    spans = [span for span in vocabulary.cutter.spans(text) if span[0] not in vocabulary.vectorizer.stop_words]
    search = Rewording(network, vocabulary, [word for word, _, _ in spans], MOST_WORDS)
    if removing and (removal := search.removal(credit_by_word(network, vocabulary, text))):
        words, is_smallest = [spans[at][0] for at in removal[0]], removal[1]
        meant = [word for at, (word, _, _) in enumerate(spans) if at not in removal[0]]
        for at in reversed(removal[0]):
            changed = _cut_out(changed, *spans[at][1:])
    elif not removing and (addition := search.addition()):
        (words, is_smallest), changed = addition, " ".join(filter(None, [text, *addition[0]]))
        meant = [word for word, _, _ in spans] + words
    else:
        return None
    if vocabulary.kept(changed) != meant:  # where spaces are words too, an edit changes more than it names
        return None
    before, after = forward(network, count_words(vocabulary, [text, changed])).logit.tolist()
    return Change(tuple(words), changed, after, is_smallest) if (before > 0) != (after > 0) else None


def _cut_out(text: str, start: int, end: int) -> str:
    """A space stays in its place, so that its neighbours do not join into another word."""
    return " ".join(filter(None, [text[:start].removesuffix(" "), text[end:].removeprefix(" ")]))


def _without(vocabulary: Vocabulary, text: str, words: list[int]) -> str:
    unwanted, text = Counter(words), vocabulary.cutter.composed(text)
    for word, start, end in reversed(list(vocabulary.find(text))):
        if unwanted[word]:
            unwanted[word] -= 1
            text = _cut_out(text, start, end)
    return text


def _with(vocabulary: Vocabulary, text: str, words: list[int]) -> str:
    return " ".join(filter(None, [vocabulary.cutter.composed(text), *map(vocabulary.written, words)]))
