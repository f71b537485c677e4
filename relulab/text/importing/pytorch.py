"""A torch module: Linear, ReLU, Linear."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import nn

from relulab.errors import DataError, ModelError
from relulab.kit.numbers import shortened
from relulab.nets.sparse import Array
from relulab.text.data.counts import count_words
from relulab.text.data.phrases import Phrases, Vectorizer
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary, listed_texts
from relulab.text.importing.foreign import Answers, Foreign, Layer, by_class, expected, first_difference
from relulab.text.importing.originals import steps_of
from relulab.text.importing.runs import check_size, imported_run, plain_labels
from relulab.text.importing.scikit_learn import phrases_of
from relulab.text.network.weights import sigmoid, weight_and_bias
from relulab.text.results.run import Run

_CELLS_AT_A_TIME = 4_000_000  # the module takes dense inputs
_KNOWN = (nn.Linear, nn.ReLU, nn.Dropout, nn.Identity, nn.Flatten)
_WANTED = "relulab takes Linear, ReLU, Linear."
_TRIALS = 200


def _kind(module: nn.Module) -> str:
    """A scripted module keeps only the name of its class."""
    known = next((kind.__name__ for kind in _KNOWN if isinstance(module, kind)), None)
    return known or getattr(module, "original_name", type(module).__name__)


def _leaves(module: nn.Module) -> Iterator[nn.Module]:
    children = [] if isinstance(module, nn.Linear) else list(module.children())  # its own are parametrizations
    yield from (leaf for child in children for leaf in _leaves(child)) if children else [module]


@torch.no_grad()
def _copied(module: nn.Module) -> nn.Module:
    # A pruned layer's `weight` is the result of a calculation, which torch refuses to copy.
    tensors = [value for each in module.modules() for value in vars(each).values() if isinstance(value, torch.Tensor)]
    try:
        return deepcopy(module, {id(each): each.detach().clone() for each in tensors if not each.is_leaf}).cpu().eval()
    except (RuntimeError, TypeError) as error:
        raise ModelError(f"The module cannot be copied ({shortened(str(error), 200)}). {_WANTED}") from error


def _two_layers(module: nn.Module, word_count: int) -> list[Any]:
    leaves = list(_leaves(module))
    for leaf in leaves:
        if _kind(leaf) not in (kind.__name__ for kind in _KNOWN):
            is_last = _kind(leaf) in ("Sigmoid", "Softmax", "LogSoftmax") and leaf is leaves[-1]
            remedy = "Leave it off, so that the module gives scores." if is_last else _WANTED
            raise ModelError(f"The layer {_kind(leaf)} is not supported. {remedy}")
    layers: list[Any] = [each for each in leaves if _kind(each) == "Linear"]
    if len(layers) != 2:
        which = "A second hidden layer" if len(layers) > 2 else "Having no hidden layer"
        raise ModelError(f"{which} is not supported. {_WANTED}")
    if layers[0].weight.shape[0] != layers[1].weight.shape[1]:  # they were declared in the other order
        layers.reverse()
    if layers[0].weight.shape != (layers[1].weight.shape[1], word_count):
        reads = layers[0].weight.shape[1]
        raise ModelError(f"The module's first layer reads {reads:,} inputs, and the vectorizer gives {word_count:,}.")
    return layers


def _scores(module: nn.Module, inputs: Array, outputs: int) -> Array:
    """(row, class), by calling the module as its owner would."""
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            scores = module(torch.tensor(inputs, dtype=next(module.parameters()).dtype))
    except Exception as error:  # from the user's own `forward`
        cause = shortened(" ".join(str(error).split()), 200)
        raise ModelError(f"The module fails on a (text, word) tensor ({cause}). {_WANTED}") from error
    if not isinstance(scores, torch.Tensor) or scores.numel() != len(inputs) * outputs:
        raise ModelError("The module must return its last layer's scores, and nothing else.")
    return by_class(scores.double().numpy().reshape(len(inputs), outputs))


def _classes(labels: list[Any], output_labels: Sequence[Any] | None, outputs: int) -> list[Any]:
    """A module does not know its classes' names, and no order may be guessed."""
    count = max(2, outputs)
    if output_labels is None:
        for label in (label for label in labels if label not in range(count)):
            raise DataError(
                f"The label {label!r} is not the number of an output. Say which label each output stands for, with "
                f"output_labels=[...]{', the label of a score below zero first' if outputs == 1 else ''}."
            )
        return list(range(count))
    known = [] if isinstance(output_labels, str | set | frozenset | dict) else plain_labels(output_labels)
    if not len(known) == len(set(known)) == count:
        raise DataError(f"`output_labels` takes a list of {count} different labels, in the order of the outputs.")
    return known


def _pieces(count: int, word_count: int) -> Iterator[slice]:
    size = max(1, _CELLS_AT_A_TIME // word_count)
    return (slice(start, start + size) for start in range(0, count, size))


def _dense(matrix: Any) -> Array:
    if isinstance(matrix, torch.Tensor):
        return matrix.detach().cpu().to_dense().double().numpy()
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)


def _check_inputs(inputs: Any, vocabulary: Phrases, texts: list[str]) -> None:
    """Nothing in a module shows what it was trained on, so the user's own matrix is compared with ours."""
    if tuple(getattr(inputs, "shape", ())) != (len(texts), len(vocabulary)):
        raise DataError(
            f"`inputs` takes the tensor or array that the module was trained on: a row for each of the {len(texts):,} "
            f"texts, and a column for each of the {len(vocabulary):,} words."
        )
    is_tensor = isinstance(inputs, torch.Tensor)
    inputs = inputs.to_dense() if is_tensor else inputs.tocsr() if hasattr(inputs, "tocsr") else inputs
    rounding = max(1e-5, torch.finfo(torch.result_type(inputs, 1.0)).eps) if is_tensor else 1e-5
    for piece in _pieces(len(texts), len(vocabulary)):
        theirs, ours = _dense(inputs[piece]), count_words(vocabulary, texts[piece]).dense()
        for row, word in np.argwhere(~np.isclose(theirs, ours, rounding, 1e-7))[:1]:
            raise ModelError(
                f"For {shortened(texts[piece][row], 60)!r}, `inputs` has {theirs[row, word]:.4g} for "
                f"{vocabulary.words[word]!r}, where relulab makes {ours[row, word]:.4g}. "
                "Pass the fitted vectorizer that made them, or train on relulab's own counts."
            )


def _check_far_and_wide(model: Foreign, module: nn.Module) -> None:
    """A clamp in `forward` may never show on the user's texts, and 16 bits can hide a leak in the ReLU.

    So try a copy in at least 32 bits, on inputs of every size, from one word to all of them.
    """
    assert model.hidden
    exact = module if torch.finfo(next(module.parameters()).dtype).bits >= 32 else _copied(module).float()
    draw, read = np.random.RandomState(0), model.hidden.weights
    words, sizes = read.shape[1], np.geomspace(1e-2, 1e6, _TRIALS)
    for piece in _pieces(_TRIALS, words):
        rows = len(sizes[piece])
        is_present = draw.rand(rows, words) < words ** -draw.rand(rows, 1)
        # Every other row holds only words that turn one neuron up.
        is_present[::2] &= read[draw.randint(len(read), size=len(is_present[::2]))] > 0
        inputs = is_present * draw.rand(rows, words) * sizes[piece, None]
        theirs = _scores(exact, inputs, len(model.output.weights))
        if found := first_difference(theirs, *expected(model, inputs, 1e-5)):
            raise ModelError(
                f"On inputs of up to {inputs[found[0]].max():.3g}, the module has the score {found[1]:.6g}, but its "
                f"weights give {found[2]:.6g}. A hook or its `forward` does more than Linear, ReLU, Linear."
            )


def from_torch(
    module: nn.Module,
    vectorizer: Any,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    held_out: tuple[Iterable[str], Iterable[Any]] | None = None,
    classes: Sequence[Any] | None = None,
    inputs: Any = None,
    output_labels: Sequence[Any] | None = None,
) -> Run:
    """A trained module as a Run. `vectorizer` is a fitted one of scikit-learn's, or a list of the words that it counts.

    A list of words needs `inputs`, the (text, word) matrix that the module was trained on. Labels that are not the
    outputs' numbers need `output_labels`, the label of each output in order.
    Dropout is ignored, and the module is left as it is. The rest is as for `from_sklearn`.
    """
    if not isinstance(module, nn.Module):
        raise TypeError(f"Pass a torch module first, not a {type(module).__name__}.")
    steps = list(steps_of(vectorizer)) if hasattr(vectorizer, "transform") else []
    if steps:
        vocabulary = phrases_of(steps)
    elif isinstance(vectorizer, set | frozenset):
        raise TypeError("Pass the words as a list, in the order of the module's inputs. A set has no order.")
    else:
        vocabulary = Phrases.made_by(Vectorizer(), Vocabulary.of(vectorizer, Cutter()).words)
    own, listed, given = _copied(module), listed_texts(texts, "texts"), plain_labels(labels)
    first, last = _two_layers(own, len(vocabulary))
    outputs, precision = len(last.weight), torch.finfo(first.weight.dtype)
    known = _classes(given, output_labels, outputs)
    if inputs is not None:
        _check_inputs(inputs, vocabulary, listed)
    elif not steps:
        raise ModelError(
            "A list of words does not show what the module was trained on. Also pass that (text, word) matrix, as "
            "inputs=..., or pass the fitted vectorizer in place of the list."
        )
    _scores(own, np.zeros((2, len(vocabulary))), outputs)  # a call brings a pruned layer's `weight` up to date

    def inputs_for(texts: list[str]) -> Array:
        made = reduce(lambda so_far, step: step.transform(so_far), steps, texts)
        return _dense(made) if steps else count_words(vocabulary, texts).dense()

    def ask(texts: list[str]) -> Answers:
        pieces = _pieces(len(texts), len(vocabulary))
        scores = np.concatenate([_scores(own, inputs_for(texts[piece]), outputs) for piece in pieces])
        if precision.bits < 32:
            _check_rounding_moves_no_class(model, texts, scores)
        # Its scores are taken for logits, as torch's cross-entropy takes them.
        return Answers(scores, scores.argmax(axis=1), sigmoid(scores - scores[:, ::-1]) if len(known) == 2 else None)

    layers = Layer(*weight_and_bias(first)), Layer(*weight_and_bias(last))
    versions, rounding = {"torch": str(torch.__version__)}, max(1e-5, 8 * precision.eps)
    model = Foreign("a torch module", versions, vocabulary, known, *layers, ask, rounding)
    check_size(model, len(listed))
    _check_far_and_wide(model, own)
    return imported_run(model, listed, given, held_out, classes)


def _check_rounding_moves_no_class(model: Foreign, texts: list[str], scores: Array) -> None:
    exact, _ = expected(model, count_words(model.vocabulary, texts), 0)
    if moved := np.count_nonzero(exact.argmax(axis=1) != scores.argmax(axis=1)):
        raise ModelError(
            f"Rounding to 16 bits gives {moved:,} of the texts another class than the weights do. "
            "Use and import module.float()."
        )
