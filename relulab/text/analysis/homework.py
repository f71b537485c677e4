"""Networks from the census for which each of the homework's questions has one clear answer."""

from dataclasses import dataclass

import numpy as np

from relulab.errors import RelulabError
from relulab.text.analysis.census import Census
from relulab.text.analysis.disagreement import find_disputes, tied_models
from relulab.text.analysis.interventions import Intervention, effect_on_split
from relulab.text.analysis.ranking import largest, leading_words, sway
from relulab.text.analysis.subject import Subject
from relulab.text.network.weights import forward

_CLEAR = 0.2  # a score or a sum this far from zero cannot change side by rounding
_CLEAR_LOSS = 0.002
_MOST_NEURONS = 3


@dataclass(frozen=True)
class Assignment:
    seed: int
    message: str
    neuron: int  # the one that is on for the message, and has the most sway
    activation: float
    score: float
    changed_at_zero: int  # held-out messages
    loss_at_zero: float
    loss_at_mean: float
    disputed: str
    disputed_score: float


def _assignment(subject: Subject, seed: int, messages: list[str], disputed: str) -> Assignment | None:
    train, disputed_score = subject.train, subject.score(disputed)
    (neuron,) = largest(sway(subject.on_vectors(train).contributions, train.sizes), 1)
    zero, mean = (effect_on_split(subject, subject.test, Intervention((neuron,), how)) for how in ("zero", "mean"))
    losses = zero.after.cross_entropy, mean.after.cross_entropy
    if abs(disputed_score) < _CLEAR or not zero.changed or abs(losses[0] - losses[1]) < _CLEAR_LOSS:
        return None
    for message in messages:
        passed = forward(subject.network, subject.counts(message))
        activation, score = passed.activations[0, neuron], passed.logit.item()
        if min(activation, abs(score), np.abs(passed.preactivations).min()) >= _CLEAR:
            return Assignment(
                seed, message, neuron, activation, score, len(zero.changed), *losses, disputed, disputed_score
            )
    return None


def assignments(census: Census | None, students: int, saved_seed: int) -> list[Assignment]:
    """The lowest seeds that suit, so that a larger class keeps the sheets of a smaller one."""
    if census is None:
        raise RelulabError("This run has no census to draw networks from. Train it again with --sweep 1000.")
    if census.saved.hidden > _MOST_NEURONS:
        raise RelulabError(
            f"The sums of {census.saved.hidden} neurons are too long for paper. Use a run with at most {_MOST_NEURONS}."
        )
    vocabulary, words = census.saved.vocabulary, leading_words(census.saved, 3)
    pairs = [(one, other) for one in words for other in words if one < other] + [(word, word) for word in words]
    disputed = vocabulary.spell(find_disputes(census, tied_models(census))[0].bag)
    messages = [text for bag in [*pairs, *((word,) for word in words)] if (text := vocabulary.spell(bag)) != disputed]
    chosen: dict[tuple[float, ...], Assignment] = {}
    for seed, has_learned in zip(census.seeds, census.learned, strict=True):
        if (
            has_learned
            and seed != saved_seed
            and (found := _assignment(census.subject(seed), seed, messages, disputed))
        ):
            # No two students get the same three numbers.
            chosen.setdefault(tuple(np.round([found.activation, found.score, found.disputed_score], 2)), found)
        if len(chosen) == students:
            return list(chosen.values())
    remedy = "Lower --students, or publish a run with a larger --sweep." if chosen else "Use the shipped run."
    raise RelulabError(
        f"Only {len(chosen):,} of the census's {len(census.seeds):,} networks give clear answers. {remedy}"
    )
