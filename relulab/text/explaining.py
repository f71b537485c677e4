"""The public explanations of one message: each word's credit, and what would flip its class."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from relulab.errors import RelulabError
from relulab.nets.sparse import Array
from relulab.reader.messages import ClassNames
from relulab.text.analysis.attribution import credit_by_word
from relulab.text.analysis.flipping import Change, fewest_words
from relulab.text.analysis.subject import Gives
from relulab.text.data.counts import count_words
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, forward, network_of
from relulab.text.results.run import Run
from relulab.text.views import credit

if TYPE_CHECKING:
    from relulab.text.network.module import ReadWriteClassifier

_UNNAMED_CLASSES = ClassNames("the negative class", "the positive class")
_SAMPLES = 16  # inputs near the message on which a torch model must agree with its weights


class WordCredit(dict[str, float]):
    """Each counted word of a message → its part of the score, the largest first."""

    _vocabulary: Vocabulary

    def _repr_html_(self) -> str:
        return credit.inline(self._vocabulary, self)


@dataclass(frozen=True)
class Flip:
    """The fewest words to remove, and the fewest to add. Each is None where the search found no such change."""

    remove: Change | None
    add: Change | None
    _vocabulary: Vocabulary = field(repr=False, compare=False)
    _class_names: ClassNames = field(repr=False, compare=False)
    _gives: Gives = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        changes = ((self.remove, True), (self.add, False))
        notes = (credit.flip_note(self._vocabulary, self._class_names, self._gives, *each) for each in changes)
        return "".join(f"<p>{note}</p>" for note in notes)


def _torch_model(model: Any) -> Any:
    """None for a Run whose model was never read."""
    if isinstance(model, Run):
        return model.model if model.model_was_read else None
    if not hasattr(model, "vocabulary"):
        raise TypeError(f"Pass a Run or a ReadWriteClassifier first, not a {type(model).__name__}.")
    return model


def _own_scores(module: Any, counts: Array) -> tuple[Array, float]:
    from relulab.text.network.module import own_scores  # only this needs torch

    return own_scores(module, counts)


def _parts(model: Any) -> tuple[Network, Vocabulary, ClassNames]:
    if (module := _torch_model(model)) is not None:
        _check_gives_a_score(module)
    if not isinstance(model, Run):
        return network_of(module), module.vocabulary, _UNNAMED_CLASSES
    network = network_of(module) if model.model_was_changed else model.subject.network
    return network, model.subject.vocabulary, model.subject.class_names


def _check_gives_a_score(module: Any) -> None:
    word_count = len(module.vocabulary)
    if network_of(module).read.shape[-1] != word_count:
        raise RelulabError(f"W must read the model's {word_count} words. For other words, make a new model.")
    # A call also brings a pruned layer's `weight` up to date, so this comes before the weights are copied.
    scores, _ = _own_scores(module, np.zeros((1, word_count)))
    if not np.isfinite(scores).all():
        raise RelulabError("The model's score is NaN or infinite. Undo the edit, or train at a lower learning rate.")


def _check_follows_weights(model: Any, network: Network, counts: Array, may_shift: bool = False) -> None:
    """Both explanations are worked out from the weights, so the model's own call must give the weights' scores."""
    scores, rounding = _own_scores(_torch_model(model), counts)
    gaps = scores - forward(network, counts).logit
    sizes = forward(Network(*map(np.abs, network.arrays)), counts).logit  # of the terms, which may cancel in a score
    if may_shift:
        gaps, sizes = gaps - gaps[0], sizes + abs(scores[0])
    if not (np.abs(gaps) <= rounding * sizes).all():
        raise RelulabError(
            "The model's scores are not V(relu(W(counts))), the one network that can be explained exactly: a hook, a "
            "subclass or a replaced layer changes them. Make the change in the weights, or end dropout with .eval()."
        )


def _faded(counts: Array) -> Array:
    """(sample, word) no words, all of them, and some of each."""
    shares = np.random.RandomState(0).uniform(size=(_SAMPLES, counts.shape[-1]))
    shares[0], shares[1] = 0, 1
    return shares * counts


def _one(message: str) -> str:
    if not isinstance(message, str):
        raise TypeError(f"Pass one message, as a string, not a {type(message).__name__}.")
    return message


def word_credit(model: "Run | ReadWriteClassifier", message: str) -> WordCredit:
    """Exact integrated gradients. They add up to the message's score minus the empty message's."""
    network, vocabulary, _ = _parts(model)
    if _torch_model(model) is not None:
        counts = count_words(vocabulary, [_one(message)]).dense()
        _check_follows_weights(model, network, _faded(counts), may_shift=True)  # a constant changes no word's credit
    return credit_of(network, vocabulary, _one(message))


def flip(model: "Run | ReadWriteClassifier", message: str) -> Flip:
    """The fewest words to remove from the message, or to add to it, that change its class."""
    network, vocabulary, class_names = _parts(model)
    gives = model.subject.gives if isinstance(model, Run) else "probability"
    found = flip_of(network, vocabulary, class_names, gives, _one(message))
    if _torch_model(model) is None:
        return found
    texts = [message, *(change.message for change in (found.remove, found.add) if change)]
    counts = count_words(vocabulary, texts).dense()
    fewer, more = _faded(counts[0]).round(), counts[0] + _faded(np.ones_like(counts[0])).round()
    _check_follows_weights(model, network, np.vstack([counts, fewer, more]))
    return found


def credit_of(network: Network, vocabulary: Vocabulary, message: str) -> WordCredit:
    found = WordCredit(credit_by_word(network, vocabulary, message))
    found._vocabulary = vocabulary
    return found


def flip_of(network: Network, vocabulary: Vocabulary, class_names: ClassNames, gives: Gives, message: str) -> Flip:
    remove, add = (fewest_words(network, vocabulary, message, removing) for removing in (True, False))
    return Flip(remove, add, vocabulary, class_names, gives)
