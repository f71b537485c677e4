"""The network, and its forward pass. Each neuron reads word counts and writes to the score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import RelulabError
from relulab.nets.sparse import Array, Counts

_PASS_CELLS = 2_000_000  # hidden values computed at a time: 16 MB an array


@dataclass(frozen=True, eq=False)
class Network:
    """One model's weights or, with a leading `seed` axis on every array, many models'.

    They are held in 64 bits, so that no CPU's rounding changes a count, and cannot be changed in place.
    """

    read: Array  # (neuron, word): torch's W.weight
    hidden_bias: Array  # (neuron,): W.bias
    write: Array  # (neuron,): V.weight
    output_bias: Array  # a single number: V.bias

    def __post_init__(self) -> None:
        for name, values in list(vars(self).items()):
            array = np.asarray(values, dtype=np.float64, order="C").view()
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.read, self.hidden_bias, self.write, self.output_bias

    @property
    def hidden(self) -> int:
        return self.write.shape[-1]

    def __getitem__(self, seeds: int | slice | Array | None) -> "Network":
        """Index the seed axis. None adds one."""
        return Network(*(array[seeds] for array in self.arrays))

    def pieces(self, message_count: int) -> Iterator["Network"]:
        """Consecutive groups of seeds, each small enough to run on that many messages."""
        size = max(1, _PASS_CELLS // (message_count * self.hidden))
        return (self[start : start + size] for start in range(0, len(self.output_bias), size))


def joined(networks: Sequence[Network]) -> Network:
    """One after another along the seed axis."""
    return Network(*map(np.concatenate, zip(*(network.arrays for network in networks), strict=True)))


class Pass(NamedTuple):
    """Every value of one forward pass. Many seeds at once put a `seed` axis first."""

    preactivations: Array  # (message, neuron)
    activations: Array  # (message, neuron)
    contributions: Array  # (message, neuron)
    logit: Array  # (message,) the score

    @property
    def probability(self) -> Array:
        return sigmoid(self.logit)


def sigmoid(scores: Array) -> Array:
    return np.exp(-np.logaddexp(0, -scores))  # 1 / (1 + exp(-score)), in a form that cannot overflow


Replace = Callable[[Array], Array]  # (message, neuron) activations → those that the pass goes on with
Forward = Callable[[Network, Counts | Array, Replace], Pass]


def unchanged(activations: Array) -> Array:
    return activations


def forward(network: Network, counts: Counts | Array, intervene: Replace = unchanged) -> Pass:
    """`counts` is (message, word). An intervention supplies other activations, and leaves every weight alone."""
    # All seeds' neurons read the counts in one product. Then the message axis moves behind the seed axis.
    sums = counts @ network.read.reshape(-1, network.read.shape[-1]).T
    sums = np.moveaxis(sums.reshape(len(counts), *network.write.shape), 0, -2)
    return write_out(network, sums + network.hidden_bias[..., None, :], intervene)


def write_out(network: Network, preactivations: Array, intervene: Replace) -> Pass:
    """The second half of the pass, which an intervention can repeat without reading the counts again."""
    activations = intervene(np.maximum(preactivations, 0))
    contributions = activations * network.write[..., None, :]
    return Pass(preactivations, activations, contributions, contributions.sum(axis=-1) + network.output_bias[..., None])


def network_of(module: Any) -> Network:
    """A copy of a `ReadWriteClassifier`'s weights, as they are now."""
    (read, hidden_bias), (write, output_bias) = weight_and_bias(module.W), weight_and_bias(module.V)
    if write.shape != (1, len(read)):
        raise RelulabError(f"V must turn W's {len(read)} neurons into one score. Make it nn.Linear({len(read)}, 1).")
    return Network(read, hidden_bias, write[0], output_bias[0])


def weight_and_bias(layer: Any) -> tuple[Array, Array]:
    def copied(tensor: Any) -> Array:
        return tensor.detach().cpu().double().numpy().copy()

    if not hasattr(layer, "weight") or not hasattr(layer, "bias"):
        raise RelulabError(f"W and V must each be one linear layer, not a {type(layer).__name__}. Use nn.Linear.")
    return copied(layer.weight), np.zeros(len(layer.weight)) if layer.bias is None else copied(layer.bias)


def explained(counts: Any, passed: Any) -> list[dict[str, Any]]:
    """A dict of plain numbers and lists for each message, from NumPy's arrays or torch's."""
    columns = {
        "counts": counts,
        "hidden_activations": passed.activations,
        "neuron_contributions": passed.contributions + 0.0,  # adding zero turns -0.0 into 0.0
        "logit": passed.logit,
        "spam_probability": passed.probability,
    }
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
