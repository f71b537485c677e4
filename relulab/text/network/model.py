"""The classifier. Each neuron reads word counts through W and writes to the score through V."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from relulab.errors import RelulabError
from relulab.text.data.counts import count_words
from relulab.text.data.words import Vocabulary
from relulab.text.settings import DEFAULT_WORDS, Tokenizer


class Trace(NamedTuple):
    """Every value of one forward pass. Many seeds at once put a `seed` axis first."""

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
        self.vocabulary = Vocabulary.of(words, tokenizer)
        self.W = nn.Linear(len(words), hidden)  # a row a neuron: what it reads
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


HAND_CHOSEN: dict[str, Any] = {
    "W.weight": [[1, 2, -1], [0, -1, 2]],
    "W.bias": [0, 0],
    "V.weight": [[1, -1]],
    "V.bias": [0],
}


def initial_model(vocabulary: Vocabulary, hidden: int, seed: int) -> ReadWriteClassifier:
    """The model that `torch.manual_seed(seed)` gives, with the caller's random state left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return ReadWriteClassifier(vocabulary.words, hidden, vocabulary.tokenizer)


def frozen_model(vocabulary: Vocabulary, state: Mapping[str, Any]) -> ReadWriteClassifier:
    """A model for measuring: fixed weights, in 64 bits so that no CPU's rounding changes a count."""
    model = initial_model(vocabulary, len(state["W.bias"]), seed=0).double()
    model.load_state_dict({name: torch.as_tensor(values, dtype=torch.float64) for name, values in state.items()})
    return model.requires_grad_(False)


def trace(model: ReadWriteClassifier, messages: Sequence[str]) -> Trace:
    """Count each message's words and run the model on them."""
    with torch.no_grad():
        return model.trace(count_words(model.vocabulary, messages))


def explain(model: ReadWriteClassifier, messages: Sequence[str]) -> list[dict[str, Any]]:
    """Each message's way through the model, as plain numbers and lists."""
    counts = count_words(model.vocabulary, messages)
    traced = model.trace(counts)
    columns = {
        "counts": counts,
        "hidden_activations": traced.activations,
        "neuron_contributions": traced.contributions + 0.0,  # adding zero turns -0.0 into 0.0
        "logit": traced.logit,
        "spam_probability": traced.probability,
    }
    return [{name: values[row].tolist() for name, values in columns.items()} for row in range(len(messages))]


def check_by_hand() -> None:
    """Before trusting the model with learned weights, run it on some that can be checked on paper."""
    model = frozen_model(Vocabulary.of(DEFAULT_WORDS), HAND_CHOSEN)
    worked_out = {  # counts: both activations, then the score
        (2, 1, 0): (4, 0, 4),
        (0, 0, 1): (0, 2, -2),
        (0, 0, 0): (0, 0, 0),
        (3, 0, 1): (2, 2, 0),
    }
    for counts, expected in worked_out.items():
        traced = model.trace(torch.tensor([counts]))
        found = (*traced.activations[0].tolist(), traced.logit.item())
        if not all(map(math.isclose, found, expected)):
            raise RelulabError(
                f"The check by hand failed: counts {counts} give {found}, not {expected}. "
                "Undo any change to ReadWriteClassifier, or reinstall torch."
            )
