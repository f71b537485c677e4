from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn, usual
from relulab.nets.arrays import Array
from relulab.superposition.controls.scene import Scene
from relulab.superposition.inputs import scoring_batches
from relulab.superposition.network import forward
from relulab.superposition.training import Model


def toy_loss(x: Array, output: Array, importance: Array) -> Array:
    """The loss on each input, (input,).

    x:          (feature, input)
    output:     (feature, input) what came back
    importance: (feature,)
    """
    return importance @ (output - x) ** 2


def autoencoder(h: Array, encoder: Array, bias: Array, decoder: Array) -> Array:
    """The rebuilt hidden points, (hidden, input).

    h:       (hidden, input)
    encoder: (latent, hidden)
    bias:    (latent,)
    decoder: (hidden, latent)
    """
    latents = np.maximum(encoder @ h + bias[:, None], 0)  # (latent, input)
    return decoder @ latents


def _loss_cases() -> Iterator[Case]:
    for seed, (features, inputs) in enumerate(((2, 1), (2, 3), (3, 3), (5, 4))):
        yield *(np.abs(each) / 4 for each in drawn(*[(features, inputs)] * 2, seed=seed)), 0.5 ** np.arange(features)


def _autoencoder_cases() -> Iterator[Case]:
    for seed, (latents, inputs) in enumerate(((3, 3), (3, 1), (5, 4), (4, 4))):
        yield tuple(drawn((2, inputs), (latents, 2), (latents,), (2, latents), seed=seed))


def _by_loss(function: Function) -> dict[str, Any]:
    def model_at_step(scene: Scene) -> Model:
        model, setup = usual(scene, "model_at_step"), scene.state.setup
        losses = (
            function(x, forward(model.W, model.bias, x, scene.state.relu).output, setup.importances) @ shares
            for x, shares in scoring_batches(setup.data)
        )
        return model._replace(loss=float(sum(losses)))

    return {"model_at_step": property(model_at_step)}


def _by_autoencoder(function: Function) -> dict[str, Any]:
    def autoencoders(scene: Scene, *which: Any, **named: Any) -> Any:
        work = Scene.autoencoders(scene, *which, **named)

        def result() -> Any:
            trained = work.result()
            if trained.setup.top_k:  # the exercise has none
                return trained
            row, error, size = scene.start_shown(trained), 0.0, 0.0
            for x, shares in scoring_batches(trained.setup.data):
                h = scene.model.W @ x
                error += ((function(h, *trained.weights.select(row)) - h) ** 2 @ shares).sum()
                size += (h**2 @ shares).sum()
            explained = np.where(np.arange(len(trained.seeds)) == row, 1 - error / size, trained.usage.explained)
            return replace(trained, usage=trained.usage._replace(explained=explained))

        return SimpleNamespace(so_far=work.so_far, result=result)

    return {"autoencoders": autoencoders}


EXERCISES = (
    Exercise(
        toy_loss,
        _loss_cases,
        {
            lambda x, out, _: ((out - x) ** 2).sum(axis=0): "Each feature's squared error counts by its importance.",
            lambda x, out, weights: weights @ np.abs(out - x): "Square each error.",
            lambda x, out, weights: (weights * (out - x) ** 2).sum(
                axis=0
            ): "NumPy lines importance up with the last axis, the inputs'. Use importance[:, None].",
            lambda *case: toy_loss(
                *case
            ).sum(): "Add up over the features only, so that each input keeps a loss of its own.",
        },
        _by_loss,
        "This model's loss now comes from it. Move the slider.",
    ),
    Exercise(
        autoencoder,
        _autoencoder_cases,
        {
            lambda h, E, b, D: D @ (E @ h + b[:, None]): "The ReLU is missing. Without it, no latent is ever off.",
            lambda h, E, b, D: (
                D @ np.maximum(E @ h + b, 0)
            ): "NumPy lines bias up with the last axis, which is the inputs'. Use bias[:, None].",
            lambda h, E, b, D: np.maximum(
                E @ h + b[:, None], 0
            ): "Those are the latents. The decoder turns them back into hidden points.",
            lambda h, E, b, D: (
                E.T @ np.maximum(E @ h + b[:, None], 0)
            ): "The decoder is a matrix of its own, and not the encoder transposed.",
        },
        _by_autoencoder,
        "The share that this autoencoder rebuilds now comes from it. Try another penalty.",
    ),
)
