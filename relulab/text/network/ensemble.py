"""Many models of one shape, held as tensors with a leading `seed` axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from relulab.text.network.model import Trace
from relulab.text.settings import parameter_count

_TRACE_CELLS = 2_000_000  # hidden values traced at a time: 16 MB a tensor


@dataclass(frozen=True, eq=False)
class Ensemble:
    read: Tensor  # (seed, neuron, word): W.weight
    hidden_bias: Tensor  # (seed, neuron): W.bias
    write: Tensor  # (seed, neuron): V.weight
    output_bias: Tensor  # (seed,): V.bias

    @classmethod
    def initial(cls, seeds: Sequence[int], word_count: int, hidden: int) -> Self:
        """Each seed's starting weights, as `ReadWriteClassifier` draws them, without building modules."""
        draws = torch.empty(len(seeds), parameter_count(word_count, hidden))
        generator = torch.Generator()
        for row, seed in zip(draws, seeds, strict=True):
            row.uniform_(generator=generator.manual_seed(seed))
        # nn.Linear draws its weight and then its bias, uniformly within ±1/sqrt(inputs).
        first, second = (2 * draws - 1).split([(word_count + 1) * hidden, hidden + 1], dim=1)
        first, second = first * word_count**-0.5, second * hidden**-0.5
        read = first[:, :-hidden].reshape(len(seeds), hidden, word_count)
        return cls(read, first[:, -hidden:], second[:, :-1], second[:, -1])

    @property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.read, self.hidden_bias, self.write, self.output_bias

    def __len__(self) -> int:
        return len(self.output_bias)

    def __getitem__(self, rows: slice | Tensor) -> "Ensemble":
        return Ensemble(*(tensor[rows] for tensor in self.tensors))

    def trace(self, counts: Tensor) -> Trace:
        """Every model's forward pass on the same (message, word) counts."""
        seed_count, hidden, word_count = self.read.shape
        read = counts.to(self.read.dtype) @ self.read.reshape(-1, word_count).T  # (message, seed × neuron)
        preactivations = read.view(len(counts), seed_count, hidden).transpose(0, 1) + self.hidden_bias[:, None]
        activations = torch.relu(preactivations)
        contributions = activations * self.write[:, None]
        return Trace(preactivations, activations, contributions, contributions.sum(-1) + self.output_bias[:, None])

    def pieces(self, message_count: int) -> Iterator["Ensemble"]:
        """Consecutive groups of seeds, each small enough to trace on that many messages."""
        size = max(1, _TRACE_CELLS // (message_count * self.write.shape[1]))
        return (self[start : start + size] for start in range(0, len(self), size))

    def state_of(self, row: int) -> dict[str, Tensor]:
        """One model's state dict."""
        read, hidden_bias, write, output_bias = (tensor[row] for tensor in self.tensors)
        return {"W.weight": read, "W.bias": hidden_bias, "V.weight": write[None], "V.bias": output_bias[None]}
