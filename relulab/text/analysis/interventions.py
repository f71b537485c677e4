"""Change what some neurons hold, keep every weight, and see what the score does.

There is one intervention: replace hidden values. The methods differ only in where the values come from.
Zero is the usual choice and can mislead, since a neuron that is always on never takes that value.
Its mean removes only what the neuron says about this message.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from relulab.errors import RelulabError
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.network.metrics import Metrics, measure
from relulab.text.network.model import ReadWriteClassifier, Trace, trace

Method = Literal["zero", "mean", "resample", "scale", "patch"]


@torch.no_grad()
def intervene(model: ReadWriteClassifier, traced: Trace, neurons: Sequence[int], values: Tensor | float = 0.0) -> Trace:
    """Finish a forward pass with these neurons' activations replaced.

    `values` is one number, one for every neuron of the model, or a (message, neuron) tensor.
    The other neurons' values in it are ignored.
    """
    hidden = model.W.out_features
    if not all(0 <= neuron < hidden for neuron in neurons):
        raise RelulabError(f"The model's neurons are numbered 0 to {hidden - 1}, so {list(neurons)} is out of range.")
    chosen = torch.zeros(hidden, dtype=torch.bool)
    chosen[list(neurons)] = True
    replacement = torch.as_tensor(values, dtype=traced.activations.dtype)
    if replacement.shape[-1:] not in ((), (1,), (hidden,)):
        raise RelulabError(f"`values` needs one number, or one for each of the model's {hidden} neurons.")
    return model.write(traced.preactivations, torch.where(chosen, replacement, traced.activations))


@dataclass(frozen=True)
class Intervention:
    neurons: tuple[int, ...] = ()
    method: Method = "zero"
    factor: float = 1.0  # for "scale"
    seed: int = 0  # for "resample"
    donor: str = ""  # for "patch": the message that supplies the values

    def values(self, subject: Subject, texts: Sequence[str], activations: Tensor) -> Tensor:
        """(message, neuron) replacements for the activations of these texts."""
        match self.method:
            case "zero":
                return torch.zeros_like(activations)
            case "mean":
                return subject.mean_activations.expand_as(activations)
            case "scale":
                return self.factor * activations
            case "patch":
                return trace(subject.model, [self.donor]).activations.expand_as(activations)
            case "resample":
                donors = draw_donors(texts, len(subject.train.messages), self.seed)
                return subject.trace_vectors(subject.train).activations[subject.train.vector_of[donors]]

    def apply(self, subject: Subject, texts: Sequence[str], before: Trace) -> Trace:
        return intervene(subject.model, before, self.neurons, self.values(subject, texts, before.activations))


def draw_donors(texts: Sequence[str], donor_count: int, seed: int) -> Tensor:
    """A random training message for each text. A text draws the same one alone as within a split."""
    shuffled = torch.randperm(donor_count, generator=torch.Generator().manual_seed(seed))
    return shuffled[[zlib.crc32(text.encode(errors="replace")) % donor_count for text in texts]]


@dataclass(frozen=True)
class SplitEffect:
    before: Metrics
    after: Metrics
    changed: list[int]  # the messages whose class changes
    scores_before: Tensor  # (message,)
    scores_after: Tensor


def effect_on_split(subject: Subject, split: Split, intervention: Intervention) -> SplitEffect:
    before = subject.trace_messages(split)
    after = intervention.apply(subject, [message.text for message in split.messages], before)
    changed = ((before.logit > 0) != (after.logit > 0)).nonzero()[:, 0].tolist()
    class_counts = torch.stack([1 - split.labels, split.labels])
    return SplitEffect(subject.metrics(split), measure(after.logit, class_counts), changed, before.logit, after.logit)


def standard_ablations(subject: Subject) -> dict[Intervention, SplitEffect]:
    """Each neuron, and then all together, at zero and at the training mean, on the held-out split."""
    groups = [(neuron,) for neuron in range(subject.hidden)] + [tuple(range(subject.hidden))]
    methods: tuple[Method, ...] = ("zero", "mean")
    interventions = [Intervention(group, method) for group in groups for method in methods]
    return {intervention: effect_on_split(subject, subject.test, intervention) for intervention in interventions}
