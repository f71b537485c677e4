"""The network as a torch module, and the public functions that take one. They use the module that they are given."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from relulab.errors import RelulabError
from relulab.text.data.counts import count_words
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, explained
from relulab.text.settings import DEFAULT_WORDS, Tokenizer


class Trace(NamedTuple):
    """Every value of one forward pass."""

    preactivations: Tensor  # (message, neuron)
    activations: Tensor  # (message, neuron)
    contributions: Tensor  # (message, neuron)
    logit: Tensor  # (message,) the score

    @property
    def probability(self) -> Tensor:
        return torch.sigmoid(self.logit)


class ReadWriteClassifier(nn.Module):
    """Word counts → ReLU neurons → one score. A score above zero means spam."""

    def __init__(self, words: Sequence[str] = DEFAULT_WORDS, hidden: int = 2, tokenizer: Tokenizer = "words") -> None:
        super().__init__()
        self.vocabulary = Vocabulary.of(words, Cutter(tokenizer))
        self.W = nn.Linear(len(self.vocabulary), hidden)  # a row a neuron: what it reads
        self.V = nn.Linear(hidden, 1)  # a column a neuron: what it writes

    def forward(self, counts: Tensor) -> Tensor:
        """(message, word) counts → (message,) scores."""
        return self.trace(counts).logit

    def trace(self, counts: Tensor) -> Trace:
        """The forward pass, with its parts named."""
        preactivations = self.W(counts.to(self.W.weight.dtype))
        return self.write(preactivations, torch.relu(preactivations))

    def write(self, preactivations: Tensor, activations: Tensor) -> Trace:
        """The second half of the pass, which an intervention enters with other activations."""
        contributions = activations * self.V.weight[0]
        return Trace(preactivations, activations, contributions, self.V(activations).squeeze(-1))


def module_of(network: Network, vocabulary: Vocabulary) -> ReadWriteClassifier:
    """A 32-bit module with these weights, whatever torch's default type and random state are."""
    with torch.device("meta"):  # its layers then draw no random numbers
        model = ReadWriteClassifier(hidden=network.hidden, words=[f"w{at}" for at in range(len(vocabulary))])
    model.vocabulary = vocabulary
    arrays = network.read, network.hidden_bias, network.write[None], network.output_bias[None]
    weights = (torch.tensor(array, dtype=torch.float32) for array in arrays)
    model.load_state_dict(dict(zip(model.state_dict(), weights, strict=True)), assign=True)
    return model


def _counts(model: ReadWriteClassifier, messages: Iterable[str]) -> Tensor:
    return torch.from_numpy(count_words(model.vocabulary, messages).dense(dtype="float32"))


@torch.no_grad()
def trace(model: ReadWriteClassifier, messages: Sequence[str]) -> Trace:
    """Count each message's words and run the model on them."""
    return model.trace(_counts(model, messages))


def explain(model: ReadWriteClassifier, messages: Sequence[str]) -> list[dict[str, Any]]:
    """Each message's way through the model, as plain numbers and lists."""
    counts = _counts(model, messages)
    return explained(counts, model.trace(counts))


@torch.no_grad()
def intervene(model: ReadWriteClassifier, traced: Trace, neurons: Iterable[int], values: Tensor | float = 0.0) -> Trace:
    """Finish a forward pass with these neurons' activations replaced.

    `neurons` holds their numbers, or is a mask with True or False for every neuron.
    `values` is one number, one for every neuron of the model, or a (message, neuron) tensor.
    The other neurons' values in it are ignored.
    """
    hidden = model.W.out_features
    replacement = torch.as_tensor(values, dtype=traced.activations.dtype)
    if replacement.shape[-1:] not in ((), (1,), (hidden,)):
        raise RelulabError(f"`values` needs one number, or one for each of the model's {hidden} neurons.")
    return model.write(traced.preactivations, torch.where(_mask(neurons, hidden), replacement, traced.activations))


def _mask(neurons: Iterable[Any], hidden: int) -> Tensor:
    try:
        listed = [neuron.item() if hasattr(neuron, "item") else neuron for neuron in neurons]
        numbers = list(map(operator.index, listed))
    except (TypeError, ValueError, RuntimeError):
        raise RelulabError("`neurons` takes a list of whole numbers, such as [0], or a mask.") from None
    if any(isinstance(neuron, bool) for neuron in listed):
        if len(listed) != hidden or not all(isinstance(neuron, bool) for neuron in listed):
            raise RelulabError(f"A mask needs True or False for each of the model's {hidden} neurons.")
        return torch.tensor(listed)
    if not all(0 <= neuron < hidden for neuron in numbers):
        raise RelulabError(f"The model's neurons are numbered 0 to {hidden - 1}, so {numbers} is out of range.")
    return torch.tensor([neuron in numbers for neuron in range(hidden)])
