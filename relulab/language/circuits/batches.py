"""Pairs side by side, and the whole model's pass over them.

A pair's two texts share a *beginning*, which no patch can change. It is run once, and leaves only its keys and values.
All other work is on the *endings*. Texts are lined up at their last token, and short ones get masked places in front.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.language.circuits.derivatives import Attention, Neurons, Standardised, attend, normalise, read, think
from relulab.nets.pairs import Pair
from relulab.nets.parts import Array, Linear, Mlp, Norm
from relulab.nets.transformer import Transformer

T = TypeVar("T")

_ROWS_AT_A_TIME = 320  # pairs × places of their endings. It sets the memory that is needed.
_PLACES_FOR_A_ROW = 4  # so many places of a beginning count as one row
_MASKED = -1e30


class Block(NamedTuple):
    """A layer's weights, where a real model has all that a toy may lack."""

    reads: tuple[Linear, Linear, Linear]  # for the queries, the keys and the values
    write: Linear
    norm: Norm
    mlp: Mlp


def blocks_of(model: Transformer) -> list[Block]:
    return [
        Block((block.query, block.key, block.value), block.write, block.norm, block.mlp)
        for block in model.blocks
        if block.norm and block.mlp
    ]


class Layer(NamedTuple):
    """What happened at the endings. In the last layer, only the last place is worked out beyond keys and values."""

    stream: Array  # (pair, place, stream), as the heads read it
    standardised: Standardised
    projected: list[Array]  # (pair, head, place, channel) queries, keys and values, before any rotation
    attention: Attention
    moved: Array  # (pair, head, place, channel)
    before_mlp: Array  # (pair, place, stream), as is `from_mlp`
    neurons: Neurons
    from_mlp: Array


class Pass(NamedTuple):
    layers: list[Layer]
    stream: Array  # (pair, 1, stream), as the logits read it
    leads: Array  # (pair,)


class Outputs(NamedTuple):
    """The little that is kept of the pass over the clean texts."""

    moved: list[Array]
    from_mlp: list[Array]
    patterns: list[Array]
    stream: Array
    leads: Array


def side_by_side(vectors: Array) -> Array:
    """(pair, head, place, channel) → (pair, place, head × channel)."""
    return vectors.swapaxes(1, 2).reshape(len(vectors), vectors.shape[2], -1)


def _ending(pair: Pair) -> int:
    return len(pair.clean) - pair.first_difference


class Batch:
    """Make one with `Batch.of`."""

    corrupted: Pass

    def __init__(self, model: Transformer, pairs: Sequence[Pair]) -> None:
        assert model.final_norm
        self.model, self.blocks, self.final_norm, self.pairs = model, blocks_of(model), model.final_norm, pairs
        self.places = max(map(_ending, pairs))
        width = max(self.places + 1, *(len(pair.clean) for pair in pairs))
        self.first = width - self.places  # the endings' first column

        # Each column's place in its own text, which is negative in front of a short one.
        places = np.arange(width) - np.array([[width - len(pair.clean)] for pair in pairs])  # (pair, column)
        is_seen = np.tri(width, dtype=bool) & (places[:, None] >= 0) | np.eye(width, dtype=bool)
        self._mask = np.where(is_seen, 0, _MASKED).astype(np.float32)  # (pair, query, key)
        self._places = np.maximum(places, 0)
        self._ids = np.array([[(-1,) * (width - len(text)) + text for text in pair[:2]] for pair in pairs])

        self.clean_input, self.corrupted_input = (self._embedded(side, slice(self.first, None)) for side in (0, 1))
        right, wrong = (model.unembedding.weights[[pair[side] for pair in pairs]] for side in (2, 3))
        self.direction = (right - wrong)[:, None]  # (pair, 1, stream): the slope of the lead after the final norm
        self._beginnings: list[list[Array]] = []  # each layer's keys and values
        self._clean: Outputs | None = None

    @classmethod
    def of(cls, model: Transformer, pairs: Sequence[Pair]) -> Steps["Batch"]:
        batch = cls(model, pairs)
        yield from part(batch._run_beginnings(), 0, 0.5)
        batch.corrupted = yield from part(batch.run(batch.corrupted_input), 0.5, 1)
        return batch

    def clean(self) -> Steps[Outputs]:
        if self._clean is None:
            layers, stream, leads = yield from self.run(self.clean_input)
            moved, from_mlp = [layer.moved for layer in layers], [layer.from_mlp for layer in layers]
            self._clean = Outputs(moved, from_mlp, [layer.attention.pattern for layer in layers], stream, leads)
        return self._clean

    def mask(self, queries: int) -> Array:
        """(pair, query, key) for the last so many places."""
        return self._mask[:, -queries:]

    def turned(self, vectors: Array, role: int, backwards: bool = False) -> Array:
        """The last places' queries or keys, rotated. Only distances count, so a column serves as well as a place."""
        if self.model.rotation is None or role == 2:
            return vectors
        return self.model.rotation(vectors, self.first + self.places - vectors.shape[-2], backwards)

    def leads(self, stream: Array) -> tuple[Array, Standardised]:
        normed, standardised = normalise(self.final_norm, stream)
        return np.vecdot(normed, self.direction)[:, 0], standardised

    def run(self, stream: Array) -> Steps[Pass]:
        """The whole model, from these embeddings of the endings."""
        layers = []
        for number, (block, beginning) in enumerate(zip(self.blocks, self._beginnings, strict=True)):
            wanted = 1 if number == len(self.blocks) - 1 else self.places
            inputs, standardised = normalise(block.norm, stream)
            projected = [
                self._by_head(read(linear, inputs if role else inputs[:, -wanted:]))
                for role, linear in enumerate(block.reads)
            ]
            queries, *endings = (self.turned(vectors, role) for role, vectors in enumerate(projected))
            keys, values = (np.concatenate(both, axis=2) for both in zip(beginning, endings, strict=True))
            moved, attention = attend(queries, keys, values, self.mask(wanted)[:, None])
            after_heads = stream[:, -wanted:] + read(block.write, side_by_side(moved))
            before_mlp = stream[:, -wanted:] if self.model.is_parallel else after_heads
            from_mlp, neurons = think(block.mlp, before_mlp)
            layers.append(Layer(stream, standardised, projected, attention, moved, before_mlp, neurons, from_mlp))
            stream = after_heads + from_mlp
            yield (number + 1) / len(self.blocks)
        return Pass(layers, stream, self.leads(stream)[0])

    def _embedded(self, side: int, columns: slice) -> Array:
        stream = self.model.embedding[self._ids[:, side, columns]]
        return stream if self.model.positions is None else stream + self.model.positions[self._places[:, columns]]

    def _by_head(self, vectors: Array) -> Array:
        """Heads that share their keys and values each get a copy, since each has its own edges."""
        vectors = vectors.reshape(*vectors.shape[:2], -1, self.model.channels).swapaxes(1, 2)
        sharing = self.model.heads // vectors.shape[1]
        return vectors if sharing == 1 else vectors.repeat(sharing, axis=1)

    def _run_beginnings(self) -> Steps[None]:
        """Texts that open with the same tokens have the same stream there, so each such opening is one row."""
        row_of: dict[bytes, int] = {}
        rows = np.array(  # (pair, column)
            [
                [row_of.setdefault(ids[: column + 1].tobytes(), len(row_of)) for column in range(self.first)]
                for ids in self._ids[:, 0]
            ]
        )
        examples = np.unravel_index(np.unique(rows, return_index=True)[1], rows.shape)  # a pair and a column for a row
        stream = self._embedded(0, slice(self.first))[examples]  # (row, stream)
        for number, block in enumerate(self.blocks):
            inputs = normalise(block.norm, stream)[0]
            queries, keys, values = (self._by_head(read(linear, inputs)[rows]) for linear in block.reads)
            if self.model.rotation:
                queries, keys = self.model.rotation(queries, 0), self.model.rotation(keys, 0)
            self._beginnings.append([keys, values])
            if number < len(self.blocks) - 1:
                moved = attend(queries, keys, values, self._mask[:, None, : self.first, : self.first])[0]
                after_heads = stream + read(block.write, side_by_side(moved)[examples])
                stream = after_heads + think(block.mlp, stream if self.model.is_parallel else after_heads)[0]
            yield (number + 1) / len(self.blocks)


class Batches:
    """Any number of pairs in the memory of one batch. Only the latest batch is kept, and the others are made again."""

    def __init__(self, model: Transformer, pairs: Sequence[Pair]) -> None:
        self.model, self.pairs = model, pairs
        self._groups: list[list[int]] = [[]]
        longest = 0
        for number in sorted(range(len(pairs)), key=lambda each: (_ending(pairs[each]), len(pairs[each].clean))):
            ending, length = _ending(pairs[number]), len(pairs[number].clean)
            longest = max(longest, length)
            rows = (len(self._groups[-1]) + 1) * (ending + (longest - ending) / _PLACES_FOR_A_ROW)
            if rows > _ROWS_AT_A_TIME and self._groups[-1]:
                self._groups.append([])
                longest = length
            self._groups[-1].append(number)
        self._latest: dict[int, Batch] = {}

    def each(self, work: Callable[[Batch], Steps[T]], add: Callable[[list[int], T], None]) -> Steps[None]:
        """`add` gets the numbers of each batch's pairs, and what `work` made of the batch."""
        order = sorted(range(len(self._groups)), key=lambda group: group not in self._latest)
        for done, group in enumerate(order):
            start, end = done / len(order), (done + 1) / len(order)
            if group not in self._latest:
                self._latest.clear()
                making = Batch.of(self.model, [self.pairs[number] for number in self._groups[group]])
                self._latest[group] = yield from part(making, start, start := start + (end - start) / 2)
            add(self._groups[group], (yield from part(work(self._latest[group]), start, end)))

    def by_pair(self, work: Callable[[Batch], Steps[Array]], *shape: int) -> Steps[Array]:
        """(pair, *shape), in the pairs' own order."""
        results = np.zeros((len(self.pairs), *shape))
        yield from self.each(work, results.__setitem__)
        return results

    def leads(self) -> Steps[tuple[Array, Array]]:
        """(pair,) on the clean texts, and on the corrupted ones."""

        def both(batch: Batch) -> Steps[Array]:
            return np.column_stack([(yield from batch.clean()).leads, batch.corrupted.leads])

        clean, corrupted = (yield from self.by_pair(both, 2)).T
        return clean, corrupted
