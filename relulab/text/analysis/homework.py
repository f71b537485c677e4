"""Networks from the census for which each of the homework's questions has one clear answer."""

from typing import NamedTuple

import numpy as np

from relulab.errors import RelulabError
from relulab.kit.store import stored
from relulab.text.analysis.census import Census
from relulab.text.analysis.disagreement import find_disputes, tied_models
from relulab.text.analysis.interventions import Intervention, effect_on_split
from relulab.text.analysis.ranking import largest, leading_words, sway
from relulab.text.network.weights import forward

_CLEAR = 0.2  # a score or a sum this far from zero cannot change side by rounding
_CLEAR_LOSS = 0.002
_MOST_NEURONS = 3


class Assignment(NamedTuple):
    message: str
    neuron: int  # the one that is on for the message, and has the most sway
    disputed: str  # a message on which equally good networks disagree


def for_paper(census: Census | None) -> Census:
    if census is None:
        raise RelulabError("This run has no census to draw networks from. Train it again with --sweep 1000.")
    if census.saved.hidden > _MOST_NEURONS:
        raise RelulabError(
            f"The sums of {census.saved.hidden} neurons are too long for paper. Use a run with at most {_MOST_NEURONS}."
        )
    return census


@stored
def _messages(census: Census) -> tuple[list[str], str]:
    """Short ones to work out on paper, and the disputed one."""
    vocabulary, words = census.saved.vocabulary, leading_words(census.saved, 3)
    pairs = [(one, other) for one in words for other in words if one < other] + [(word, word) for word in words]
    disputed = vocabulary.spell(find_disputes(census, tied_models(census))[0].bag)
    bags = [*pairs, *((word,) for word in words)]
    return [text for bag in bags if (text := vocabulary.spell(bag)) != disputed], disputed


@stored
def assignment(census: Census, seed: int) -> Assignment | None:
    """None if this network does not suit."""
    if seed not in census.row_of or not census.learned[census.row_of[seed]]:
        return None
    subject, (messages, disputed) = census.subject(seed), _messages(census)
    (neuron,) = largest(sway(subject.on_vectors(subject.train).contributions, subject.train.sizes), 1)
    zero, mean = (effect_on_split(subject, subject.test, Intervention((neuron,), how)) for how in ("zero", "mean"))
    gap = abs(zero.after.cross_entropy - mean.after.cross_entropy)
    if abs(subject.score(disputed)) < _CLEAR or not zero.changed or gap < _CLEAR_LOSS:
        return None
    for message in messages:
        passed = forward(subject.network, subject.counts(message))
        if min(passed.activations[0, neuron], abs(passed.logit.item()), np.abs(passed.preactivations).min()) >= _CLEAR:
            return Assignment(message, int(neuron), disputed)
    return None
