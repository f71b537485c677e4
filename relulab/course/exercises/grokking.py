from collections.abc import Iterator
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn
from relulab.grokking.controls.scene import Scene
from relulab.grokking.network import Weights
from relulab.grokking.sums import Indices
from relulab.grokking.waves import counted_once
from relulab.nets.arrays import Array


def adder_scores(W: Array, V: Array, a: int, b: int) -> Array:
    """The score of each answer to a + b, (answer,).

    W:    (neuron, number) what each neuron reads
    V:    (answer, neuron) what each neuron writes
    a, b: the two numbers. They may be the same.
    """
    hidden = np.maximum(W[:, a] + W[:, b], 0)  # (neuron,)
    return V @ hidden


def spectrum(weights: Array) -> Array:
    """The power of each frequency from 1 to len(weights) // 2, (frequency,).

    weights: (number,) one neuron's weight for each number
    """
    modulus = len(weights)
    powers = []
    for frequency in range(1, modulus // 2 + 1):
        angles = 2 * np.pi * frequency * np.arange(modulus) / modulus
        powers.append((weights @ np.cos(angles)) ** 2 + (weights @ np.sin(angles)) ** 2)
    return np.array(powers)


def best_wave(weights: Array, frequency: int) -> Array:
    """The wave of this frequency that fits the weights best, (number,).

    weights:   (number,) one neuron's weight for each number
    frequency: a whole number from 1
    """
    modulus = len(weights)
    angles = 2 * np.pi * frequency * np.arange(modulus) / modulus
    cosine, sine = np.cos(angles), np.sin(angles)
    return 2 / modulus * ((weights @ cosine) * cosine + (weights @ sine) * sine)


def adder_accuracy(W: Array, V: Array, pairs: Indices) -> float:
    """The share of the pairs whose right answer has the highest score, from 0 to 1.

    W:     (neuron, number)
    V:     (answer, neuron)
    pairs: (pair, 2) each row is an a and a b
    """
    a, b = pairs[:, 0], pairs[:, 1]
    scores = V @ np.maximum(W[:, a] + W[:, b], 0)  # (answer, pair)
    return float(np.mean(scores.argmax(axis=0) == (a + b) % len(V)))


def adding_neurons(modulus: int, frequency: int, count: int) -> tuple[Array, Array]:
    """W, (neuron, number), and V, (answer, neuron), of the neurons for one frequency.

    count: how many neurons. Neuron j has the shift 2π · j / count.
    """
    angles = 2 * np.pi * frequency * np.arange(modulus) / modulus  # (number,)
    shifts = 2 * np.pi * np.arange(count) / count  # (neuron,)
    W = np.cos(angles[None, :] + shifts[:, None])
    V = np.cos(angles[:, None] + 2 * shifts[None, :])
    return W, V


def _score_cases() -> Iterator[Case]:
    for seed, (neurons, modulus, a, b) in enumerate(((2, 3, 0, 1), (3, 3, 2, 1), (4, 5, 3, 3), (6, 5, 4, 2))):
        yield *drawn((neurons, modulus), (modulus, neurons), seed=seed), a, b


def _spectrum_cases() -> Iterator[Case]:
    yield (np.array([1.0, 0, -1, 0]),)
    yield (np.array([0.0, 1, 0, -1]),)
    for modulus in (5, 7, 11):
        yield tuple(drawn((modulus,), seed=modulus))


def _wave_cases() -> Iterator[Case]:
    yield np.array([1.0, 0, -1, 0]), 1
    for modulus, frequency in ((5, 1), (7, 2), (11, 4)):
        yield *drawn((modulus,), seed=modulus), frequency


def _accuracy_cases() -> Iterator[Case]:
    for modulus, count in ((5, 5), (7, 6), (11, 4), (13, 6)):
        W, V = adding_neurons(modulus, 1, count)
        noise = np.random.RandomState(modulus).randn(*V.shape)  # so that no scores tie
        yield W.round(2), (V + 0.01 * noise).round(3), np.column_stack(np.triu_indices(modulus))


def _neuron_cases() -> Iterator[Case]:
    yield from ((4, 1, 1), (4, 1, 4), (5, 2, 3), (7, 3, 6))


def _waves(weights: Array, frequency: Any, wave: Function) -> Array:
    """(..., number) for writing the mistakes below."""
    return wave(2 * np.pi * np.multiply.outer(frequency, np.arange(len(weights))) / len(weights))


def _overlaps(weights: Array, wave: Function, first: int = 1) -> Array:
    return _waves(weights, np.arange(len(weights) // 2) + first, wave) @ weights


def _same_shift(modulus: int, frequency: int, count: int) -> tuple[Array, Array]:
    W, _ = adding_neurons(modulus, frequency, count)
    return W, W.T


def _by_scores(function: Function) -> dict[str, Any]:
    def scores_of(_scene: Scene, weights: Weights, a: int, b: int) -> Array:
        return function(weights.W.astype(float), weights.V.astype(float), a, b)

    return {"scores_of": scores_of}


def _by_spectrum(function: Function) -> dict[str, Any]:
    return {"powers_of": lambda _scene, row: function(row.astype(float))}


def _by_wave(function: Function) -> dict[str, Any]:
    def waves_of(scene: Scene, rows: Array, frequencies: Indices) -> Array:
        fitted = [function(*case) for case in zip(rows.astype(float), frequencies.tolist(), strict=True)]
        return np.array(fitted) * counted_once(scene.state.modulus, frequencies)[:, None]

    return {"waves_of": waves_of}


def _by_accuracy(function: Function) -> dict[str, Any]:
    def accuracy_of(scene: Scene, weights: Weights) -> float:
        held_out = scene.sums.pairs[scene.sums.is_held_out]
        return float(function(weights.W.astype(float), weights.V.astype(float), held_out))

    return {"accuracy_of": accuracy_of}


def _by_neurons(function: Function) -> dict[str, Any]:
    return {"neurons_for": lambda _scene, *case: function(*case)}


EXERCISES = (
    Exercise(
        adder_scores,
        _score_cases,
        {
            lambda W, V, a, b: V @ (W[:, a] + W[:, b]): "The ReLU is missing. Without a bend, a and b never interact.",
            lambda W, V, a, b: (
                V @ (np.maximum(W[:, a], 0) + np.maximum(W[:, b], 0))
            ): "Add the two weights first, and then apply the ReLU to their sum.",
            lambda W, V, a, b: np.maximum(
                W[:, a] + W[:, b], 0
            ): "Those are the neurons' values. V turns them into a score for each answer.",
            lambda W, V, a, b: (
                V @ np.maximum(W[a] + W[b], 0)
            ): "W[a] is a row, which is a neuron. The weights for the number a are a column: W[:, a].",
            lambda W, V, a, b: (
                V @ np.maximum(W[:, list({a, b})].sum(axis=1), 0)
            ): "When a and b are the same number, its count is 2, and not 1.",
        },
        _by_scores,
        "Every wave and score here now comes from it. Try another sum.",
    ),
    Exercise(
        spectrum,
        _spectrum_cases,
        {
            lambda w: _overlaps(w, np.cos) ** 2: "A shifted wave is partly a sine. Add the square of that overlap too.",
            lambda w: np.sqrt(spectrum(w)): "That is the square root of the power. Leave the root out.",
            lambda w: spectrum(w) / spectrum(w).sum(): "Return the powers themselves. The lab turns them into shares.",
            lambda w: (
                (_overlaps(w, np.cos) + _overlaps(w, np.sin)) ** 2
            ): "Square the two overlaps first, and then add them.",
            lambda w: (
                _overlaps(w, np.cos, 0) ** 2 + _overlaps(w, np.sin, 0) ** 2
            ): "Begin at frequency 1. Frequency 0 is flat, and only measures the mean.",
            lambda w: spectrum(w)[:-1]: "The last frequency is missing. A range stops before its end, so add 1 to it.",
        },
        _by_spectrum,
        "The spectrum here now comes from it. Choose another neuron, or press Play.",
    ),
    Exercise(
        best_wave,
        _wave_cases,
        {
            lambda w, k: (
                best_wave(w, k) * len(w) / 2
            ): "The shape is right, but it is too tall. Scale it by 2 / modulus.",
            lambda w, k: (
                best_wave(w, k) / 2
            ): "It is half as tall as it should be. A wave's overlap with itself is modulus / 2, so divide by that.",
            lambda w, k: (
                2 / len(w) * (w @ _waves(w, k, np.cos)) * _waves(w, k, np.cos)
            ): "A cosine alone cannot slide sideways. Add the sine's part too.",
            lambda w, k: best_wave(w, k) + w.mean(): "Leave the mean out: the wave goes up and down about zero.",
        },
        _by_wave,
        "Each cut here is now made with it, in every neuron. Try all three.",
    ),
    Exercise(
        adder_accuracy,
        _accuracy_cases,
        {
            lambda *case: 100 * adder_accuracy(*case): "Return a share from 0 to 1, and not a percentage.",
            lambda W, V, pairs: (
                len(pairs) * adder_accuracy(W, V, pairs)
            ): "That is how many are right. Divide by the number of pairs.",
            lambda W, V, pairs: np.mean(
                [adder_scores(W, V, a, b).argmax() == a + b for a, b in pairs]
            ): "The sum goes round the clock. The right answer is (a + b) % modulus.",
        },
        _by_accuracy,
        "The accuracy after each cut now comes from it. Move the step back to 100.",
    ),
    Exercise(
        adding_neurons,
        _neuron_cases,
        {
            _same_shift: "A neuron adds the shifts of its two inputs, so what it writes needs twice the shift.",
            lambda *case: (
                adding_neurons(*case)[0],
                adding_neurons(*case)[1].T,
            ): "V has a row for each answer and a column for each neuron. Turn it round with .T.",
            lambda modulus, _, count: adding_neurons(modulus, 1, count): "The frequency is missing from the angles.",
        },
        _by_neurons,
        "These weights now come from it, and nothing was trained. Try fewer frequencies.",
    ),
)
