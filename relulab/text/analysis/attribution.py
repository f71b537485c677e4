"""How much of a score each word is responsible for."""

import torch
from torch import Tensor

from relulab.text.network.model import ReadWriteClassifier


@torch.no_grad()
def integrated_gradients(model: ReadWriteClassifier, counts: Tensor) -> Tensor:
    """Fade a message in from the empty one, and credit each word with the score that it adds on the way.

    Integrated gradients are usually estimated from samples along that path. Here they are exact: a
    neuron's preactivation moves in a straight line, so the neuron is on for one stretch of the path,
    and while it is on its gradient is the constant V × W.

    (message, word) counts → (message, word) credit, which sums to the score minus the empty message's.
    """
    start = model.W.bias  # (neuron,)
    end = model.trace(counts).preactivations  # (message, neuron)
    share_on = torch.where(end == start, (start > 0).to(end.dtype), (end.relu() - start.relu()) / (end - start))
    return counts * ((share_on * model.V.weight[0]) @ model.W.weight)
