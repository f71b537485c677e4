"""Training the toy model, and testing an autoencoder against it."""

from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.controls.scene import Scene
from relulab.superposition.network import Forward
from relulab.superposition.training import Model


def toy_forward(W: Array, bias: Array, x: Array) -> Array:
    """The output, (feature, input).

    W:    (hidden, feature)
    bias: (feature,)
    x:    (feature, input)
    """
    hidden = W @ x  # (hidden, input)
    return np.maximum(W.T @ hidden + bias[:, None], 0)


def toy_gradients(W: Array, bias: Array, x: Array, importance: Array) -> tuple[Array, Array]:
    """Return d_W, d_bias, shaped as W and bias.

    W:    (hidden, feature)
    x:    (feature, input)
    bias, importance: (feature,)
    """
    hidden, output = W @ x, toy_forward(W, bias, x)
    d_output = 2 * importance[:, None] * (output - x) / x.shape[1]
    d_sums = d_output * (output > 0)  # (feature, input)
    d_W = hidden @ d_sums.T + (W @ d_sums) @ x.T  # from reading, and from writing
    return d_W, d_sums.sum(axis=1)


def train_toy(W: Array, bias: Array, batches: Array, importance: Array, rate: float) -> tuple[Array, Array]:
    """Return W, bias.

    W, bias: where training starts
    batches: (batch, feature, input)
    rate:    the learning rate
    """
    for x in batches:
        d_W, d_bias = toy_gradients(W, bias, x, importance)
        W, bias = W - rate * d_W, bias - rate * d_bias
    return W, bias


def features_found(W: Array, decoder: Array) -> int:
    """How many features have a latent.

    W:       (hidden, feature) the true arrows
    decoder: (hidden, latent)
    """
    arrows = W / np.linalg.norm(W, axis=0)
    directions = decoder / np.linalg.norm(decoder, axis=0)
    cosines = arrows.T @ directions  # (feature, latent)
    return int((cosines.max(axis=1) > 0.99).sum())


def _forward_cases() -> Iterator[Case]:
    for seed, (hidden, features, inputs) in enumerate(((1, 2, 2), (2, 3, 3), (2, 2, 2), (2, 5, 5))):
        W, bias, x = drawn((hidden, features), (features,), (features, inputs), seed=seed)
        yield W / 2, bias / 7, np.maximum(x, 0) / 4


def _gradient_cases() -> Iterator[Case]:
    return ((W, bias, x, 0.5 ** np.arange(len(bias))) for W, bias, x in _forward_cases())


def _training_cases() -> Iterator[Case]:
    for W, bias, x, importance in list(_gradient_cases())[:2]:
        yield W, bias, np.array([x, x[::-1]]), importance, 0.1
    draw, shape = np.random.RandomState(0), (600, 5, 64)
    batches = draw.rand(*shape) * (draw.rand(*shape) < 0.05)
    yield 0.3 * draw.randn(2, 5), np.zeros(5), batches, 0.9 ** np.arange(5), 1.0


def _found_cases() -> Iterator[Case]:
    def arrows(degrees: list[float], length: float) -> Array:
        return length * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    yield np.eye(2), np.array([[1.0], [0.0]])
    yield arrows([0, 90], 1), arrows([2, -3, 270], 1)
    yield arrows([0, 90], 1), arrows([180, 45], 1)
    yield arrows([0, 120, 240], 0.5), arrows([5, 125, 200], 1)
    yield arrows([0, 72, 144, 216, 288], 1.2), arrows([0, 50, 144, 216, 300, 320], 3)


def _by_forward(function: Function) -> dict[str, Any]:
    def passed(scene: Scene, model: Model) -> Forward:
        own = Scene.passed(scene, model)
        if not scene.state.relu or scene.edit.is_in_use:  # the exercise is about neither
            return own
        return own._replace(output=function(model.W, model.bias, scene.state.x[:, None])[:, 0])

    return {"passed": passed}


def _by_found(function: Function) -> dict[str, Any]:
    def autoencoders(scene: Scene, *which: Any, **named: Any) -> Any:
        work = Scene.autoencoders(scene, *which, **named)

        def result() -> Any:
            trained, W = work.result(), scene.model.W
            row, arrows = scene.start_shown(trained), W[:, geometry.kept(W) & ~geometry.twinned(W)]
            decoder, found = trained.weights.decoder[row][:, ~trained.usage.dead[row]], trained.recovery.found.copy()
            if arrows.size and decoder.size:
                found[row] = function(arrows, decoder)
            return replace(trained, recovery=trained.recovery._replace(found=found))

        return SimpleNamespace(so_far=work.so_far, result=result)

    return {"autoencoders": autoencoders}


def _one_part(W: Array, bias: Array, x: Array, importance: Array, is_reading: bool) -> tuple[Array, Array]:
    output = toy_forward(W, bias, x)
    d_sums = 2 * importance[:, None] * (output - x) * (output > 0) / x.shape[1]
    return W @ x @ d_sums.T if is_reading else W @ d_sums @ x.T, d_sums.sum(axis=1)


def _cosines(W: Array, decoder: Array) -> Array:
    return (W / np.linalg.norm(W, axis=0)).T @ (decoder / np.linalg.norm(decoder, axis=0))


EXERCISES = (
    Exercise(
        toy_forward,
        _forward_cases,
        {
            lambda W, b, x: W.T @ W @ x + b[:, None]: "The ReLU is missing.",
            lambda W, b, x: np.maximum(
                W.T @ W @ x + b, 0
            ): "NumPy lines bias up with the last axis, which is the inputs'. Use bias[:, None].",
            lambda W, b, x: np.maximum(
                W.T @ np.maximum(W @ x, 0) + b[:, None], 0
            ): "This model's hidden point has no ReLU. It may lie anywhere in the plane.",
        },
        _by_forward,
        "The outputs now come from it. Move a feature's slider.",
    ),
    Exercise(
        toy_gradients,
        _gradient_cases,
        {
            lambda *case: _one_part(*case, is_reading=True): "That is the part from reading. W also writes x in.",  # type: ignore[misc]
            lambda *case: _one_part(*case, is_reading=False): "That is the part from writing. W also reads the output.",  # type: ignore[misc]
            lambda W, b, x, importance: toy_gradients(
                W, b, x, importance * x.shape[1]
            ): "That is the slope of the sum over the inputs. Divide by their number.",
            lambda W, b, x, importance: toy_gradients(
                W, b, x, importance / 2
            ): "The slope of a square is twice what is squared.",
        },
        given=(toy_forward,),
    ),
    Exercise(
        train_toy,
        _training_cases,
        {
            lambda W, b, batches, *rest: train_toy(
                W, b, batches[:1], *rest
            ): "That stops after the first batch. “return” belongs after the loop, and not inside it.",
        },
        within=1e-4,
        given=(toy_forward, toy_gradients),
    ),
    Exercise(
        features_found,
        _found_cases,
        {
            lambda W, D: ((W.T @ D).max(axis=1) > 0.99).sum(): "Scale each column to a length of 1 first.",
            lambda W, D: (
                _cosines(W, D).max(axis=0) > 0.99
            ).sum(): "That counts latents, and two of them may find the same feature. Count the features.",
            lambda W, D: (
                np.abs(_cosines(W, D)).max(axis=1) > 0.99
            ).sum(): "A latent is never negative, so one that points the opposite way has not found the feature.",
        },
        _by_found,
        "“Features found” now comes from it. Try another penalty.",
    ),
)
