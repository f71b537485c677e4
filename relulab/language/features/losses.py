"""How well a model predicts texts while its stream is changed."""

from collections.abc import Callable, Sequence

import numpy as np

from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, part
from relulab.nets import running
from relulab.nets.parts import Array
from relulab.nets.transformer import Transformer, logits, run

Change = Callable[[Array], Array]  # of the stream, (text, place, stream)

_ROWS = 48 if IN_BROWSER else 128  # at a time, since each has a logit for every token


def _surprises(model: Transformer, stream: Array, answers: Array) -> Steps[Array]:
    """(row,): −log of the probability that each row of the last stream gives to its answer."""
    found = []
    for first in range(0, len(stream), _ROWS):
        scores = logits(model, stream[first : first + _ROWS])
        scores -= scores.max(axis=1, keepdims=True)
        right = scores[np.arange(len(scores)), answers[first : first + _ROWS]]
        found.append(np.log(np.exp(scores, out=scores).sum(axis=1)) - right)
        yield first / len(stream)
    return np.concatenate(found)


def summed_losses(
    model: Transformer, texts: Sequence[Sequence[int]], layer: int, changes: Sequence[Change]
) -> Steps[Array]:
    """(change, text): the summed surprise at the tokens after the start, with the stream into `layer` changed."""
    sums, done, total = np.zeros((len(changes), len(texts))), 0, len(texts) * len(changes)
    for chosen, ids in running.batches(texts):
        entering = running.value_at(model, ids[:, :-1], "residual", layer)
        stream = yield from part(entering, done / total, done / total)
        is_real = np.arange(1, ids.shape[1]) < np.array([len(texts[text]) for text in chosen])[:, None]
        for number, change in enumerate(changes):
            start, done = done, done + len(chosen)
            last = run(model, change(stream), first=layer)
            found = yield from part(_surprises(model, last[is_real], ids[:, 1:][is_real]), start / total, done / total)
            sums[number, chosen] = np.bincount(np.nonzero(is_real)[0], found, len(chosen))
    return sums
