"""The public explanations of one message: each word's credit, and what would flip its class."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.analysis.flipping import Change, fewest_words
from relulab.text.analysis.ranking import largest
from relulab.text.data.counts import count_words
from relulab.text.data.messages import ClassNames
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, network_of
from relulab.text.results.run import Run
from relulab.text.views import credit, inline

if TYPE_CHECKING:
    from relulab.text.network.module import ReadWriteClassifier

_UNNAMED_CLASSES = ClassNames("the negative class", "the positive class")


class WordCredit(dict[str, float]):
    """Each counted word of a message → its part of the score, the largest first."""

    _vocabulary: Vocabulary

    def _repr_html_(self) -> str:
        return inline.credit_html(self._vocabulary, self)


@dataclass(frozen=True)
class Flip:
    """The fewest words to remove, and the fewest to add. Each is None where the search found no such change."""

    remove: Change | None
    add: Change | None
    _vocabulary: Vocabulary = field(repr=False, compare=False)
    _class_names: ClassNames = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        changes = ((self.remove, True), (self.add, False))
        return "".join(f"<p>{credit.flip_note(self._vocabulary, self._class_names, *each)}</p>" for each in changes)


def _parts(model: Any) -> tuple[Network, Vocabulary, ClassNames]:
    if isinstance(model, Run):
        return model.subject.network, model.subject.vocabulary, model.subject.class_names
    if not hasattr(model, "vocabulary"):
        raise TypeError(f"Pass a Run or a ReadWriteClassifier first, not a {type(model).__name__}.")
    return network_of(model), model.vocabulary, _UNNAMED_CLASSES


def _one(message: str) -> str:
    if not isinstance(message, str):
        raise TypeError(f"Pass one message, as a string, not a {type(message).__name__}.")
    return message


def word_credit(model: "Run | ReadWriteClassifier", message: str) -> WordCredit:
    """Exact integrated gradients. They add up to the message's score minus the empty message's."""
    network, vocabulary, _ = _parts(model)
    return credit_of(network, vocabulary, _one(message))


def flip(model: "Run | ReadWriteClassifier", message: str) -> Flip:
    """The fewest words to remove from the message, or to add to it, that change its class."""
    return flip_of(*_parts(model), _one(message))


def credit_of(network: Network, vocabulary: Vocabulary, message: str) -> WordCredit:
    counts = count_words(vocabulary, [message]).dense()
    present, values = np.flatnonzero(counts[0]), integrated_gradients(network, counts)[0] + 0.0
    ranked = present[largest(np.abs(values[present]), len(present))]
    found = WordCredit({vocabulary.words[word]: float(values[word]) for word in ranked})
    found._vocabulary = vocabulary
    return found


def flip_of(network: Network, vocabulary: Vocabulary, class_names: ClassNames, message: str) -> Flip:
    remove, add = (fewest_words(network, vocabulary, message, removing) for removing in (True, False))
    return Flip(remove, add, vocabulary, class_names)
