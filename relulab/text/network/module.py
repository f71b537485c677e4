"""The network as a torch module, and the public functions that take one. They use the module that they are given."""

import operator
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor, nn

from relulab.errors import RelulabError
from relulab.nets.sparse import Array
from relulab.text.data.counts import count_words
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, explained
from relulab.text.settings import DEFAULT_WORDS, Tokenizer


@dataclass(frozen=True, eq=False)
class Trace:
    """Every value of one forward pass."""

    preactivations: Tensor  # (message, neuron)
    activations: Tensor  # (message, neuron)
    contributions: Tensor  # (message, neuron)
    logit: Tensor  # (message,) the score
    _read_by: list[int] | None = field(default=None, repr=False, kw_only=True)  # how `intervene` knows its model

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
        logit = self.V(activations).squeeze(-1)
        return Trace(preactivations, activations, activations * self.V.weight[0], logit)


def module_of(network: Network, vocabulary: Vocabulary) -> ReadWriteClassifier:
    """A 32-bit module with these weights, whatever torch's default type and random state are."""
    with torch.device("meta"):  # its layers then draw no random numbers
        model = ReadWriteClassifier(hidden=network.hidden, words=[f"w{at}" for at in range(len(vocabulary))])
    model.vocabulary = vocabulary
    arrays = network.read, network.hidden_bias, network.write[None], network.output_bias[None]
    weights = (torch.tensor(array, dtype=torch.float32) for array in arrays)
    model.load_state_dict(dict(zip(model.state_dict(), weights, strict=True)), assign=True)
    return model


@torch.no_grad()
def trace(model: ReadWriteClassifier, messages: Sequence[str]) -> Trace:
    """Count each message's words and run the model on them."""
    return replace(_checked_trace(model, _counts(model, messages)), _read_by=_fingerprint(model.W))


def explain(model: ReadWriteClassifier, messages: Sequence[str]) -> list[dict[str, Any]]:
    """Each message's way through the model, as plain numbers and lists."""
    counts = _counts(model, messages)
    return explained(counts, _checked_trace(model, counts))


@torch.no_grad()
def intervene(
    model: ReadWriteClassifier,
    traced: Trace,
    neurons: Iterable[int] | Mapping[int, Tensor | float],
    values: Tensor | float = 0.0,
) -> Trace:
    """Finish a forward pass with these neurons' activations replaced.

    `neurons` holds their numbers, or is a mask with True or False for every neuron.
    `values` is one number, one for every neuron of the model, or a (message, neuron) tensor.
    The other neurons' values in it are ignored. A dict such as {1: 2.0} gives neurons and values at once.
    """
    _check_can_finish(model, traced)
    chosen = _mask(neurons, hidden=traced.activations.shape[-1])
    replacement = _spread(values, traced.activations)
    if isinstance(neurons, Mapping):
        replacement = _with_values_by_neuron(replacement, neurons)
    if replacement[..., chosen].isnan().any():
        raise RelulabError("A chosen neuron's value is NaN, as the mean of no messages is. Give it a number.")
    preactivations = traced.preactivations
    if replacement.shape != traced.activations.shape:  # one message, tried with many rows of values
        preactivations = preactivations.expand_as(replacement)
    finished = model.write(preactivations, torch.where(chosen, replacement, traced.activations))
    return replace(finished, _read_by=traced._read_by)


@torch.no_grad()
def own_scores(model: nn.Module, counts: Array) -> tuple[Array, float]:
    """What calling the model gives for each row of counts, and the relative size of its rounding errors."""
    rows = torch.tensor(counts).to(next(model.parameters()))
    scores = torch.cat([_call(model, row[None]) for row in rows])  # singly, since a hook may expect one message
    return scores.cpu().double().numpy(), _rounding(scores)


def _check_is_classifier(model: object) -> None:
    if not hasattr(model, "vocabulary"):
        raise TypeError(f"Pass a ReadWriteClassifier first, such as run.model, not a {type(model).__name__}.")


def _counts(model: ReadWriteClassifier, messages: Iterable[str]) -> Tensor:
    _check_is_classifier(model)
    return torch.from_numpy(count_words(model.vocabulary, messages).dense(dtype="float32"))


def _call(model: nn.Module, counts: Tensor) -> Tensor:
    """(message,) the scores, with a subclass's `forward` and every hook. It draws on a copy of the random state."""
    with torch.random.fork_rng(devices=[]):
        output = model(counts.to(next(model.parameters()).dtype, copy=True))
    for part in output if isinstance(output, tuple) else [output]:
        if isinstance(part, Tensor) and part.numel() == len(counts):
            return part.flatten()
    raise RelulabError("Calling the model must give one score a message. Check its `forward`, and that V has 1 output.")


def _rounding(scores: Tensor) -> float:
    return max(1e-5, 4 * torch.finfo(torch.result_type(scores, 1.0)).eps)


def _agree(one: Tensor, other: Tensor) -> bool:
    slack = 10 * _rounding(one)  # a score can be much smaller than the terms that it sums
    return one.shape == other.shape and torch.allclose(one, other.to(one), slack, slack, equal_nan=True)


def _call_is_only_trace(model: nn.Module) -> bool:
    """If so, there is no need for a second pass, which hooks on the layers would see."""
    everywhere = nn.modules.module._global_forward_pre_hooks, nn.modules.module._global_forward_hooks
    return (
        getattr(model.forward, "__func__", None) is ReadWriteClassifier.forward
        and type(model).__call__ is nn.Module.__call__
        and not any((model._forward_pre_hooks, model._forward_hooks, *everywhere))
    )


def _checked_trace(model: ReadWriteClassifier, counts: Tensor) -> Trace:
    """`model.trace`, which knows nothing of a subclass's `forward` or of hooks on the whole model."""
    if _call_is_only_trace(model):
        return model.trace(counts)
    scores, traced = _call(model, counts), model.trace(counts)
    if not _agree(traced.logit.flatten(), scores):
        raise RelulabError(
            "The model's `forward`, or a hook on the model, changes its scores, so a trace would not explain them. "
            "Make the change in `trace` or `write`, or with a hook on model.W. For scores alone, call model(counts)."
        )
    return traced


def _fingerprint(layer: nn.Module) -> list[int]:
    return [zlib.crc32(weights.cpu().float().numpy().tobytes()) for weights in layer.state_dict().values()]


def _check_can_finish(model: ReadWriteClassifier, traced: Trace) -> None:
    """The trace must be this model's, and `write` must be all that the model does after its activations."""
    _check_is_classifier(model)
    if not isinstance(traced, Trace):
        raise TypeError(f"Pass what relulab.trace returns second, not a {type(traced).__name__}.")
    if not _is_from(model, traced):
        raise RelulabError("The trace is from another model, or from before this one changed. Trace again.")
    if _call_is_only_trace(model) and type(model).trace is ReadWriteClassifier.trace:
        return
    with torch.random.fork_rng(devices=[]):
        sample = _checked_trace(model, torch.ones(1, len(model.vocabulary)))
        random_state = torch.get_rng_state()
        written = model.write(sample.preactivations, sample.activations)
        is_repeatable = random_state.equal(torch.get_rng_state())  # with dropout there is nothing to compare
    if is_repeatable and not _agree(written.logit.flatten(), sample.logit.flatten()):
        raise RelulabError(
            "The model's `trace` changes the score outside `write`, where an intervention would miss the change. "
            "Move it into `write`."
        )


def _is_from(model: ReadWriteClassifier, traced: Trace) -> bool:
    if traced._read_by:
        return traced._read_by == _fingerprint(model.W)  # V may have changed, since its half of the pass is done anew
    if type(model).write is not ReadWriteClassifier.write:
        return True  # its contributions could be anything
    write = model.V.weight[0]
    return traced.activations.shape[-1:] == write.shape and _agree(traced.activations * write, traced.contributions)


def _spread(values: Any, like: Tensor) -> Tensor:
    """The values, repeated to fill (message, neuron)."""
    try:
        numbers = torch.as_tensor(values, dtype=like.dtype)
        if numbers.shape[-1:] in ((), (1,), like.shape[-1:]):
            return torch.broadcast_tensors(numbers, like)[0]
    except (TypeError, ValueError, RuntimeError):
        pass
    raise RelulabError(
        f"`values` needs one number, or one for each of the model's {like.shape[-1]} neurons, "
        f"or the shape of the trace's activations, {tuple(like.shape)}."
    )


def _with_values_by_neuron(values: Tensor, by_neuron: Mapping[Any, Any]) -> Tensor:
    filled = values.clone()
    for neuron, value in by_neuron.items():
        try:
            if isinstance(neuron, bool) or isinstance(value, bool):  # it looks like a mask
                raise TypeError
            filled[..., neuron] = torch.as_tensor(value, dtype=values.dtype)
        except (TypeError, ValueError, RuntimeError):
            raise RelulabError("A dict gives each neuron a number, as in {1: 2.0}, or one for each message.") from None
    if values.any() and not filled.equal(values):
        raise RelulabError("The dict and `values` give a neuron different values. Give only the dict.")
    return filled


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
