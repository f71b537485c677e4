from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn, usual
from relulab.nets.sparse import Array
from relulab.text.controls.scene import Scene
from relulab.text.network.weights import Pass, unchanged, write_out


def neuron(counts: Array, weights: Array, bias: float) -> float:
    """One neuron's value.

    counts:  3 numbers, such as [1, 0, 2]
    weights: 3 numbers, one for each word
    bias:    one number
    """
    total = counts[0] * weights[0] + counts[1] * weights[1] + counts[2] * weights[2] + bias
    return max(0, total)


def score(values: Array, writes: Array, bias: float) -> float:
    """The network's score.

    values: 2 numbers, the neurons' values
    writes: 2 numbers, their outgoing weights
    bias:   one number
    """
    return values[0] * writes[0] + values[1] * writes[1] + bias


def ablation(values: Array, writes: Array, bias: float, off: int) -> float:
    """The score with one neuron's value at zero.

    values: 2 numbers, the neurons' values
    writes: 2 numbers, their outgoing weights
    bias:   one number
    off:    0 or 1, the neuron to switch off
    """
    whole = values[0] * writes[0] + values[1] * writes[1] + bias
    return whole - values[off] * writes[off]


def count_words(words: list[str], vocabulary: list[str]) -> list[int]:
    """How often the message has each counted word.

    words:      the message's words, in order
    vocabulary: the words that the model counts
    Return a list as long as the vocabulary.
    """
    return [words.count(word) for word in vocabulary]


def integrated_gradients(counts: Array, W: Array, b: Array, v: Array) -> Array:
    """Each word's credit, (word,).

    counts: (word,)
    W:      (neuron, word) incoming weights
    b:      (neuron,) biases
    v:      (neuron,) outgoing weights
    """
    fades = (np.arange(20_000) + 0.5) / 20_000  # (fade,) from 0 to 1
    sums = fades[:, None] * (W @ counts) + b  # (fade, neuron)
    share_on = (sums > 0).mean(axis=0)  # (neuron,)
    return counts * ((share_on * v) @ W)


def _neuron_cases() -> Iterator[Case]:
    for seed, counts in enumerate(
        ([1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 2, 0], [2, 1, 3], [0, 0, 0], [3, 1, 1], [1, 1, 1])
    ):
        yield np.array(counts, dtype=float), *drawn((3,), (), seed=seed)


def _score_cases() -> Iterator[Case]:
    for seed in range(6):
        values, writes, bias = drawn((2,), (2,), (), seed=seed)
        yield np.abs(values), writes, bias


def _credit_cases() -> Iterator[Case]:
    for seed, (neurons, words) in enumerate(((1, 2), (2, 3), (2, 2), (3, 4), (4, 3), (3, 3))):
        counts, W, b, v = drawn((words,), (neurons, words), (neurons,), (neurons,), seed=seed)
        yield np.ceil(np.abs(counts)), W, b, v


def _by_neuron(function: Function) -> dict[str, Any]:
    def before(scene: Scene) -> Pass:
        network, sums = scene.subject.network, scene.subject.run(scene.counts).preactivations
        values = [function(scene.counts[0], *each) for each in zip(network.read, network.hidden_bias, strict=True)]
        return write_out(network, sums, lambda _: np.array([values]))

    return {"before": property(before)}


def _by_score(function: Function) -> dict[str, Any]:
    def before(scene: Scene) -> Pass:
        network, passed = scene.subject.network, scene.subject.run(scene.counts, unchanged)
        return passed._replace(logit=function(passed.activations[0], network.write, network.output_bias.item())[None])

    return {"before": property(before)}


def _by_ablation(function: Function) -> dict[str, Any]:
    def after(scene: Scene) -> Pass | None:
        network, state, passed = scene.subject.network, scene.state, usual(scene, "after")
        if passed is None or state.method != "zero" or len(state.neurons) != 1:
            return passed
        found = function(scene.before.activations[0], network.write, network.output_bias.item(), state.neurons[0])
        return passed._replace(logit=found[None])

    return {"after": property(after)}


def _by_counts(function: Function) -> dict[str, Any]:
    def counts(scene: Scene) -> Array:
        vocabulary = scene.run.subject.vocabulary
        return function(vocabulary.cutter.words(scene.text), list(vocabulary.words))[None]

    return {"counts": cached_property(counts)}


def _by_credit(function: Function) -> dict[str, Any]:
    def credit(scene: Scene) -> Array:
        return function(scene.counts[0], *scene.subject.network.arrays[:3])

    return {"credit": cached_property(credit)}


EXERCISES = (
    Exercise(
        neuron,
        _neuron_cases,
        {
            lambda x, w, b: (
                x @ w + b
            ): "The sum is right, but a neuron gives 0 when it is negative. max(0, …) does that.",
            lambda x, w, b: max(0, x @ w): "The bias is missing. Add it to the sum.",
            lambda x, w, b: x @ w: "The bias is missing, and so is the rule that turns a negative sum into 0.",
            lambda x, w, b: max(0, x @ w) + b: "The bias belongs inside max(0, …): it is a part of the sum.",
        },
        _by_neuron,
        "Each neuron's value in the diagram now comes from it. Type another message.",
    ),
    Exercise(
        score,
        _score_cases,
        {
            lambda h, v, c: h @ v: "The bias is missing. Add it once, at the end.",
            lambda h, v, c: max(0, h @ v + c): "Only neurons have a ReLU. A score may be negative.",
            lambda h, v, c: h.sum() + c: "Multiply each value by its outgoing weight before you add.",
        },
        _by_score,
        "The score in the diagram now comes from it. Type another message.",
    ),
    Exercise(
        ablation,
        lambda: ((*case, at % 2) for at, case in enumerate(_score_cases())),
        {
            lambda h, v, c, off: h[off] * v[off] + c: "That keeps the neuron that should be off, and drops the other.",
            lambda h, v, c, off: h[1 - off] * v[1 - off]: "The bias belongs to the score, so it stays.",
            lambda h, v, c, off: h[1] * v[1] + c: "That always switches neuron 0 off. Use the number in “off”.",
        },
        _by_ablation,
        "With one neuron ticked, this message's score “after” now comes from it.",
    ),
    Exercise(
        count_words,
        lambda: [
            (text.split(), ["free", "call", "now"])
            for text in ("free", "call me now", "now now free now", "", "freedom")
        ],
        {
            lambda words, known: [word in words for word in known]: "A word that stands twice counts twice.",
            lambda words, known: [
                words.count(word) for word in words
            ]: "Give a count for each word of the vocabulary, and not of the message.",
            lambda words, known: [
                " ".join(words).count(word) for word in known
            ]: "“freedom” is not “free”. Compare whole words.",
        },
        _by_counts,
        "The score and the credits now start from its counts. Type another message.",
    ),
    Exercise(
        integrated_gradients,
        _credit_cases,
        {
            lambda x, W, b, v: (
                x * (((W @ x + b > 0) * v) @ W)
            ): "That is the gradient at the whole message alone. Average it over the fades.",
            lambda x, W, b, v: (
                x * (v @ W)
            ): "That treats every neuron as always on. One passes a gradient only while its sum is above 0.",
            lambda x, W, b, v: (
                integrated_gradients(x, W, b, v) / x
            ): "That is the mean gradient. Multiply it by the counts.",
            lambda x, W, b, v: integrated_gradients(
                x, W, 0 * b, v
            ): "Only the counts fade in. The biases are there in full from the start.",
        },
        _by_credit,
        "The bars now come from it, so their sum shows how exact it is.",
        within=0.01,
    ),
)
