"""How much of a score each word is responsible for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.data.counts import count_words
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, forward


def integrated_gradients(network: Network, counts: Array) -> Array:
    """Fade a message in from the empty one, and credit each word with the score that it adds on the way.

    Integrated gradients are usually estimated from samples along that path. Here they are exact: a
    neuron's preactivation moves in a straight line, so the neuron is on for one stretch of the path,
    and while it is on its gradient is the constant V × W.

    (message, word) counts → (message, word) credit, which sums to the score minus the empty message's.
    """
    start = network.hidden_bias  # (neuron,)
    end = forward(network, counts).preactivations  # (message, neuron)
    rise = np.maximum(end, 0) - np.maximum(start, 0)
    share_on = np.divide(rise, end - start, out=(end > 0).astype(float), where=end != start)
    return counts * ((share_on * network.write) @ network.read)


def by_word(vocabulary: Vocabulary, inputs: Iterable[int], credit: Iterable[float]) -> dict[str, float]:
    """The credit of these inputs, the largest in size first. A phrase's is shared equally among its words."""
    words: defaultdict[str, float] = defaultdict(float)
    for at, value in zip(inputs, credit, strict=True):
        for part in (parts := vocabulary.parts(at)):
            words[part] += float(value) / len(parts)
    return dict(sorted(words.items(), key=lambda entry: -abs(entry[1])))


def credit_by_word(network: Network, vocabulary: Vocabulary, text: str) -> dict[str, float]:
    """It reads only the weights of the inputs that are there."""
    inputs = count_words(vocabulary, [text])
    if not len(inputs.words):
        return {}
    part = replace(network, read=network.read[:, inputs.words])
    return by_word(vocabulary, inputs.words.tolist(), integrated_gradients(part, inputs.values[None])[0].tolist())
