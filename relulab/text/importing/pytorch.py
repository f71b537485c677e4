"""A torch module: Linear, ReLU, Linear."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from relulab.errors import DataError, ModelError
from relulab.nets.sparse import Array
from relulab.text.data.counts import count_words
from relulab.text.data.phrases import Phrases, Vectorizer
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.importing.runs import Foreign, imported_run, plain_labels
from relulab.text.importing.scikit_learn import phrases_of, steps_of
from relulab.text.network.weights import weight_and_bias
from relulab.text.results.run import Run

_CELLS_AT_A_TIME = 4_000_000  # the module takes dense inputs


def _two_layers(module: nn.Module, word_count: int) -> list[nn.Linear]:
    leaves = [each for each in module.modules() if not list(each.children())]
    for leaf in leaves:
        if not isinstance(leaf, nn.Linear | nn.ReLU | nn.Dropout | nn.Identity | nn.Flatten):
            is_last = isinstance(leaf, nn.Sigmoid | nn.Softmax | nn.LogSoftmax) and leaf is leaves[-1]
            remedy = (
                "Leave it off, so that the module gives scores." if is_last else "relulab takes Linear, ReLU, Linear."
            )
            raise ModelError(f"The layer {type(leaf).__name__} is not supported. {remedy}")
    layers = [each for each in leaves if isinstance(each, nn.Linear)]
    if len(layers) != 2:
        which = "A second hidden layer" if len(layers) > 2 else "Having no hidden layer"
        raise ModelError(f"{which} is not supported. relulab takes Linear, ReLU, Linear.")
    if layers[0].out_features != layers[1].in_features:  # they were declared in the other order
        layers.reverse()
    if (layers[0].in_features, layers[0].out_features) != (word_count, layers[1].in_features):
        raise ModelError(
            f"The module's first layer reads {layers[0].in_features:,} inputs, and the vectorizer gives {word_count:,}."
        )
    return layers


def _classes(labels: list[Any], outputs: int) -> list[Any]:
    """Whole numbers name the outputs themselves. Other labels are taken in sorted order, as LabelEncoder does."""
    found, count = set(labels), max(2, outputs)
    if found <= set(range(count)):
        return list(range(count))
    if len(found) != count or len(set(map(type, found))) > 1:
        raise DataError(
            f"The module has {count} classes, and there are {len(found)} labels. Give each as its output's number."
        )
    return sorted(found)


def from_torch(
    module: nn.Module,
    vectorizer: Any,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    held_out: tuple[Iterable[str], Iterable[Any]] | None = None,
    classes: Sequence[Any] | None = None,
) -> Run:
    """A trained module as a Run. `vectorizer` is a fitted one of scikit-learn's, or a list of the words that it counts.

    Dropout is ignored, and the module is left as it is. The rest is as for `from_sklearn`.
    """
    if not isinstance(module, nn.Module):
        raise TypeError(f"Pass a torch module first, not a {type(module).__name__}.")
    if is_fitted := hasattr(vectorizer, "transform"):
        vocabulary = phrases_of(list(steps_of(vectorizer)))
    elif isinstance(vectorizer, set | frozenset):
        raise TypeError("Pass the words as a list, in the order of the module's inputs. A set has no order.")
    else:
        vocabulary = Phrases.made_by(Vectorizer(), Vocabulary.of(vectorizer, Cutter()).words)
    own, given = deepcopy(module).cpu().eval().requires_grad_(False), plain_labels(labels)
    first, last = _two_layers(own, len(vocabulary))

    def scores(texts: list[str], negative: int, positive: int) -> Array:
        outputs, size = [], max(1, _CELLS_AT_A_TIME // len(vocabulary))
        for piece in (texts[start : start + size] for start in range(0, len(texts), size)):
            inputs = vectorizer.transform(piece).toarray() if is_fitted else count_words(vocabulary, piece).dense()
            with torch.random.fork_rng(devices=[]):
                output = own(torch.as_tensor(inputs).to(first.weight))
            if not isinstance(output, torch.Tensor) or output.numel() != len(piece) * last.out_features:
                raise ModelError("The module must return its last layer's scores, and nothing else.")
            outputs.append(output.double().numpy().reshape(len(piece), -1))
        both = np.concatenate(outputs)
        both = both if last.out_features > 1 else np.column_stack([0 * both, both])
        return both[:, positive] - both[:, negative]

    known, rounding = _classes(given, last.out_features), max(1e-5, 8 * torch.finfo(first.weight.dtype).eps)
    layers = weight_and_bias(first), weight_and_bias(last)
    model = Foreign("a torch module", {"torch": str(torch.__version__)}, vocabulary, known, *layers, scores, rounding)
    return imported_run(model, texts, given, held_out, classes)
