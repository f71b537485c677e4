from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn
from relulab.language.controls.scene import Scene
from relulab.nets.parts import Array


def top_k_latents(centred: Array, encoder: Array, bias: Array, top_k: int) -> Array:
    """Return the latents, (place, latent).

    centred: (place, stream), the stream less its centre
    encoder: (latent, stream)
    bias:    (latent,)
    """
    latents = np.maximum(centred @ encoder.T + bias, 0)
    smallest_kept = np.sort(latents, axis=1)[:, -top_k]
    return latents * (latents >= smallest_kept[:, None])


def steered(stream: Array, direction: Array, amounts: Array) -> Array:
    """Return the new stream, (place, stream).

    stream:    (place, stream)
    direction: (stream,)
    amounts:   (place,), how much to add at each place
    """
    return stream + amounts[:, None] * direction


def without_direction(centred: Array, direction: Array) -> Array:
    """Return what is left, (place, stream).

    centred:   (place, stream), the stream less its mean
    direction: (stream,), of length 1
    """
    amounts = centred @ direction
    return centred - amounts[:, None] * direction


def fit_probe(streams: Array, labels: Array) -> tuple[Array, float]:
    """Return the probe's weights, (stream,), and its bias.

    streams: (text, stream)
    labels:  (text,), each 0 or 1
    """
    ones, zeros = streams[labels == 1].mean(axis=0), streams[labels == 0].mean(axis=0)
    weights = ones - zeros
    return weights, -weights @ (ones + zeros) / 2


def balanced_score(scores: Array, labels: Array) -> float:
    """Return the balanced accuracy, from 0 to 1.

    scores: (text,). Above 0 means class 1.
    labels: (text,), each 0 or 1
    """
    said = scores > 0
    return float(said[labels == 1].mean() + (~said[labels == 0]).mean()) / 2


def probe_with_control(streams: Array, labels: Array, training: int, shuffles: Array) -> tuple[float, float]:
    """Return the probe's score, and the best shuffle's.

    streams:  (text, stream)
    labels:   (text,), each 0 or 1
    training: so many texts come first. The rest are held out.
    shuffles: (shuffle, training), their labels in other orders
    """
    scores = []
    for known in [labels[:training], *shuffles]:
        weights, bias = fit_probe(streams[:training], known)
        scores.append(balanced_score(streams[training:] @ weights + bias, labels[training:]))
    return scores[0], max(scores[1:])


def _encoder_cases() -> Iterator[Case]:
    yield np.array([[1.0, 2.0]]), np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]), np.zeros(3), 2
    yield np.array([[1.0, -2.0]]), np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]), np.array([0.5, 0.0, 0.0]), 2
    for seed, (places, top_k) in enumerate(((2, 1), (4, 3))):
        draw = np.random.RandomState(seed)  # not round numbers, which could tie
        yield draw.randn(places, 3).round(2), draw.randn(6, 3).round(2), draw.randn(6).round(2), top_k


def _steering_cases() -> Iterator[Case]:
    for seed, (places, size) in enumerate(((1, 2), (3, 3), (2, 4))):
        yield tuple(drawn((places, size), (size,), (places,), seed=seed))


def _removal_cases() -> Iterator[Case]:
    yield np.array([[3.0, 2.0]]), np.array([1.0, 0.0])
    yield np.array([[1.0, 2.0], [-5.0, 0.0]]), np.array([0.6, 0.8])
    yield drawn((3, 4), seed=0)[0], np.array([0.5, -0.5, 0.5, 0.5])


def _two_classes(seed: int, texts: int) -> tuple[Array, Array]:
    labels = (np.arange(texts) % 3 == 0).astype(int)
    return (np.random.RandomState(seed).randn(texts, 3) + labels[:, None] + 1).round(2), labels


def _probe_cases() -> Iterator[Case]:
    yield np.array([[0.0, 1.0], [2.0, 1.0]]), np.array([0, 1])
    yield _two_classes(0, 4)
    yield _two_classes(1, 7)


def _score_cases() -> Iterator[Case]:
    yield np.array([2.0, -1.0]), np.array([1, 0])
    yield np.array([-1.0, -2.0, -1.0, -3.0]), np.array([1, 0, 0, 0])
    yield np.array([0.2, 0.4, -1.0, 3.0, -2.0]), np.array([1, 0, 1, 1, 0])


def _control_cases() -> Iterator[Case]:
    for seed, (texts, training) in enumerate(((12, 6), (30, 18), (60, 30))):
        (streams, labels), draw = _two_classes(seed, texts), np.random.RandomState(seed)
        yield streams, labels, training, np.array([draw.permutation(labels[:training]) for _ in range(3 + seed)])


def _in_place_of(name: str) -> Callable[[Function], dict[str, Any]]:
    def members(function: Function) -> dict[str, Any]:
        def chosen(scene: Scene, wanted: str, default: Function) -> Function:
            return function if wanted == name else default

        return {"function": chosen}

    return members


def _largest_of_all(centred: Array, encoder: Array, bias: Array, top_k: int) -> Array:
    latents = np.maximum(centred @ encoder.T + bias, 0)
    return latents * (latents >= np.sort(latents, axis=None)[-top_k])


def _without_relu(centred: Array, encoder: Array, bias: Array, top_k: int) -> Array:
    sums = centred @ encoder.T + bias
    return sums * (sums >= np.sort(sums, axis=1)[:, [-top_k]])


def _scored_on_training(streams: Array, labels: Array, training: int, shuffles: Array) -> tuple[float, float]:
    twice = np.concatenate([streams[:training]] * 2), np.concatenate([labels[:training]] * 2)
    return probe_with_control(*twice, training, shuffles)


def _mean_of_shuffles(streams: Array, labels: Array, training: int, shuffles: Array) -> tuple[float, float]:
    scores = [probe_with_control(streams, labels, training, each[None]) for each in shuffles]
    return scores[0][0], float(np.mean([control for _, control in scores]))


EXERCISES = (
    Exercise(
        top_k_latents,
        _encoder_cases,
        {
            lambda x, encoder, bias, top_k: np.maximum(x @ encoder.T + bias, 0): "Now keep only the `top_k` largest.",
            lambda x, encoder, bias, top_k: top_k_latents(x, encoder, 0 * bias, top_k): "Add the bias to the sums.",
            _largest_of_all: "Each place keeps its own `top_k` largest. Sort along axis 1.",
            _without_relu: "A negative sum must become 0, even if it is among the largest.",
        },
        _in_place_of("top_k_latents"),
        "The strongest features at a token now come from it. Search for another text.",
    ),
    Exercise(
        steered,
        _steering_cases,
        {
            lambda stream, direction, amounts: stream + direction: "Multiply the direction by each place's amount.",
            lambda stream, direction, amounts: amounts[:, None] * direction: "Add that to the stream.",
        },
        _in_place_of("steered"),
        "The model is now steered by it. Move the amount.",
    ),
    Exercise(
        without_direction,
        _removal_cases,
        {
            lambda centred, direction: centred - direction: "Each place holds its own amount of the direction.",
            lambda centred, direction: (centred @ direction)[:, None] * direction: (
                "That is the part along the direction. Take it away from the stream."
            ),
        },
        _in_place_of("without_direction"),
        "The table of losses now comes from it. Choose another layer.",
        within=1e-4,
    ),
    Exercise(
        fit_probe,
        _probe_cases,
        {
            lambda streams, labels: (fit_probe(streams, labels)[0], 0.0): (
                "The weights are right. Choose the bias so that the point halfway between the two means scores 0."
            ),
            lambda streams, labels: fit_probe(streams, 1 - labels): "Class 1 must get the positive scores.",
        },
    ),
    Exercise(
        balanced_score,
        _score_cases,
        {
            lambda scores, labels: np.mean((scores > 0) == labels): (
                "That is plain accuracy, in which the larger class counts for more. Score each class on its own."
            )
        },
    ),
    Exercise(
        probe_with_control,
        _control_cases,
        {
            _scored_on_training: "Score on the held-out texts. A probe can fit its training texts by luck.",
            _mean_of_shuffles: "Return the best shuffle's score, and not their mean.",
        },
        given=(fit_probe, balanced_score),
    ),
)
