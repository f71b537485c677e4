"""How much of a score each word is responsible for."""

import numpy as np

from relulab.text.data.counts import Array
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
