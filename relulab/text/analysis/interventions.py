"""Change what some neurons hold, keep every weight, and see what the score does.

There is one intervention: replace hidden values. The methods differ only in where the values come from.
Zero is the usual choice and can mislead, since a neuron that is always on never takes that value.
Its mean removes only what the neuron says about this message.
"""

import zlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.nets.sparse import Array
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.network.metrics import Metrics, measure
from relulab.text.network.randomness import generator, permutation
from relulab.text.network.weights import Replace, write_out

Method = Literal["zero", "mean", "resample", "scale", "patch"]


class Intervention(NamedTuple):
    neurons: tuple[int, ...] = ()
    method: Method = "zero"
    factor: float = 1.0  # for "scale"
    seed: int = 0  # for "resample"
    donor: str = ""  # for "patch": the message that supplies the values

    def _values(self, subject: Subject, texts: Sequence[str], activations: Array) -> Array | float:
        match self.method:
            case "zero":
                return 0.0
            case "mean":
                return subject.mean_activations
            case "scale":
                return self.factor * activations
            case "patch":
                return subject.run(subject.counts(self.donor)).activations
            case "resample":
                donors = draw_donors(texts, len(subject.train), self.seed)
                return subject.on_vectors(subject.train).activations[subject.train.vector_of[donors]]

    def on(self, subject: Subject, texts: Sequence[str] = ()) -> Replace:
        """What a forward pass calls on its activations. Only resampling needs the texts."""
        chosen = np.zeros(subject.hidden, dtype=bool)
        chosen[list(self.neurons)] = True
        return lambda activations: np.where(chosen, self._values(subject, texts, activations), activations)


@stored
def _shuffled(count: int, seed: int) -> Array:
    return permutation(generator(seed), count)


def draw_donors(texts: Sequence[str], donor_count: int, seed: int) -> Array:
    """A random training message for each text. A text draws the same one alone as within a split."""
    return _shuffled(donor_count, seed)[[zlib.crc32(text.encode(errors="replace")) % donor_count for text in texts]]


class SplitEffect(NamedTuple):
    before: Metrics
    after: Metrics
    changed: list[int]  # the messages whose class changes
    scores_after: Array  # (message,)


@stored
def _scores(subject: Subject, split: Split, intervention: Intervention) -> Array:
    # Messages with equal counts share one pass, unless each draws values of its own.
    each_draws = intervention.method == "resample"
    replace = intervention.on(subject, [message.text for message in split.messages] if each_draws else ())
    if subject.edited_forward:
        passed = subject.run(split.counts if each_draws else split.vectors, replace)
    else:
        preactivations = subject.on_vectors(split).preactivations
        passed = write_out(subject.network, preactivations[split.vector_of] if each_draws else preactivations, replace)
    return passed.logit if each_draws else passed.logit[split.vector_of]


def effect_on_split(subject: Subject, split: Split, intervention: Intervention) -> SplitEffect:
    before, after = (_scores(subject, split, change) for change in (Intervention(), intervention))
    class_counts = [1 - split.labels, split.labels]
    changed = np.flatnonzero((before > 0) != (after > 0)).tolist()
    return SplitEffect(measure(before, class_counts), measure(after, class_counts), changed, after)


def standard_ablations(subject: Subject) -> dict[Intervention, SplitEffect]:
    """Each neuron, and then all together, at zero and at the training mean, on the held-out split."""
    groups = [(neuron,) for neuron in range(subject.hidden)] + [tuple(range(subject.hidden))]
    methods: tuple[Method, ...] = ("zero", "mean")
    interventions = [Intervention(group, method) for group in groups for method in methods]
    return {intervention: effect_on_split(subject, subject.test, intervention) for intervention in interventions}
