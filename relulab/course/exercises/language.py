from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relulab.course.trying import Case, Exercise, Function, drawn, usual
from relulab.language.controls.scene import Scene
from relulab.language.lens import Lens
from relulab.language.passes import passed
from relulab.language.pushes import Pushes, direction_of, mlp_of
from relulab.language.sampling import Chances, Sampler, chances_of
from relulab.nets.parts import Array, Norm

_EPSILON = 0.00001


def next_probabilities(logits: Array, temperature: float) -> Array:
    """Return a probability for each token.

    logits:      (token,)
    temperature: a number above 0
    """
    weights = np.exp((logits - logits.max()) / temperature)
    return weights / weights.sum()


def layer_norm(stream: Array, scale: Array, shift: Array) -> Array:
    """Return the normed stream of one place.

    stream, scale, shift: (stream,)
    Add 0.00001 to the variance.
    """
    centred = stream - stream.mean()
    spread = np.sqrt(np.mean(centred**2) + 0.00001)
    return centred / spread * scale + shift


def logit_lens(streams: Array, scale: Array, shift: Array, unembedding: Array) -> Array:
    """Return logits, (layer, token).

    streams:      (layer, stream), at one place
    scale, shift: (stream,), of the final LayerNorm
    unembedding:  (token, stream)
    """
    normed = np.array([layer_norm(each, scale, shift) for each in streams])
    return normed @ unembedding.T


def neuron_pushes(activations: Array, write: Array, direction: Array) -> Array:
    """Return each neuron's push, (neuron,).

    activations: (neuron,)
    write:       (stream, neuron)
    direction:   (stream,), the token's
    """
    return activations * (direction @ write)


def draw_token(probabilities: Array, number: float) -> int:
    """Return the token on which `number` falls.

    probabilities: (token,), adding up to 1
    number:        at least 0, and below 1
    """
    ends = np.cumsum(probabilities)
    return int(np.sum(ends <= number))


def write_on(logits_after: Callable[[list[int]], Array], ids: list[int], temperature: float, numbers: Array) -> Any:
    """Return `ids` with one new token for each number.

    logits_after: the model. Call it on a list of ids.
    ids:          a list of tokens
    numbers:      random, from 0 to 1
    """
    text = list(ids)
    for number in numbers:
        probabilities = next_probabilities(logits_after(text), temperature)
        text.append(draw_token(probabilities, number))
    return text


def _probability_cases() -> Iterator[Case]:
    yield np.array([0.0, 1.0]), 1.0
    yield np.array([2.0, 0.0, -1.0]), 0.5
    yield np.array([1.0, 3.0, 3.0, -2.0]), 2.0
    yield np.array([100.0, 99.5, 90.0]), 0.1


def _norm_cases() -> Iterator[Case]:
    yield np.array([1.0, 3.0]), np.ones(2), np.zeros(2)
    for seed, size in enumerate((3, 4, 6)):
        yield tuple(drawn((size,), (size,), (size,), seed=seed))


def _lens_cases() -> Iterator[Case]:
    for seed, (layers, size, tokens) in enumerate(((1, 3, 2), (2, 3, 4), (3, 5, 4))):
        yield tuple(drawn((layers, size), (size,), (size,), (tokens, size), seed=seed))


def _push_cases() -> Iterator[Case]:
    for seed, (size, neurons) in enumerate(((2, 1), (2, 3), (4, 4))):
        yield tuple(drawn((neurons,), (size, neurons), (size,), seed=seed))


def _draw_cases() -> Iterator[Case]:
    for number in (0.1, 0.3, 0.9):
        yield np.array([0.25, 0.5, 0.25]), number
    yield np.array([0.0, 0.5, 0.0, 0.5]), 0.5


def small_model(ids: list[int]) -> Array:
    """Logits for five tokens, which depend on the whole text."""
    return 2 * np.sin(np.arange(1, 6) * (1 + sum(ids) + len(ids)))


def _writing_cases() -> Iterator[Case]:
    for count, (ids, temperature) in enumerate((([0], 1.0), ([3, 1], 1.0), ([2, 2, 4], 0.3), ([1], 2.0))):
        yield small_model, ids, temperature, np.random.RandomState(count).rand(1 + 2 * count).round(2)


def _by_probabilities(function: Function) -> dict[str, Any]:
    def chances(logits: Array, temperature: float) -> Chances:
        return Chances(function(logits.astype(float), temperature)) if temperature else chances_of(logits, 0)

    return {"sampler": property(lambda scene: usual(scene, "sampler")._replace(chances_of=chances))}


def _by_drawing(function: Function) -> dict[str, Any]:
    def draw(probabilities: Array, number: float) -> int:
        return int(function(probabilities / probabilities.sum(dtype=float), number))

    def sampler(scene: Scene) -> Sampler:
        return usual(scene, "sampler")._replace(drawn=draw)

    return {"sampler": property(sampler)}


def _with_lens(logits_of: Callable[[Array, Norm, Array], Array]) -> dict[str, Any]:
    """At the chosen place alone, since a student's function need not be quick."""

    def lens(scene: Scene, place: int) -> Lens:
        transformer = scene.model.transformer
        norm = transformer.final_norm
        if place != scene.place or norm is None or norm.shift is None or norm.epsilon != _EPSILON:
            return Scene.lens(scene, place)
        streams = passed(scene.model, scene.ids).streams[:, place].astype(float)
        return Lens.of(logits_of(streams, norm, transformer.unembedding.weights))

    return {"lens": lens}


def _by_norm(function: Function) -> dict[str, Any]:
    return _with_lens(
        lambda streams, norm, rows: np.array([function(each, norm.scale, norm.shift) for each in streams]) @ rows.T
    )


def _by_lens(function: Function) -> dict[str, Any]:
    return _with_lens(lambda streams, norm, rows: function(streams, norm.scale, norm.shift, rows))


def _by_pushes(function: Function) -> dict[str, Any]:
    def pushes(scene: Scene) -> Pushes:
        own = usual(scene, "pushes")
        direction = direction_of(scene.model, scene.ids, scene.place, scene.answer).astype(float)
        writes = [  # what a neuron writes is its push at an activation of 1
            function(np.ones(len(activations)), mlp_of(scene.model, layer).write.weights, direction)
            for layer, activations in enumerate(own.activations)
        ]
        return own._replace(writes=np.array(writes))

    return {"pushes": property(pushes)}


def _without_going_round(logits_after: Function, ids: list[int], temperature: float, numbers: Array) -> list[int]:
    return ids + [draw_token(next_probabilities(logits_after(ids), temperature), number) for number in numbers]


EXERCISES = (
    Exercise(
        next_probabilities,
        _probability_cases,
        {
            lambda logits, heat: next_probabilities(logits, 1): "The temperature is not used. Divide the logits by it.",
            lambda logits, heat: next_probabilities(logits, 1 / heat): "Divide by the temperature. Do not multiply.",
            lambda logits, heat: np.exp(logits / heat) / np.exp(logits / heat).sum(): (
                "np.exp of a large number is too large for the computer. Take the largest logit away from all of "
                "them first, which changes no probability."
            ),
        },
        _by_probabilities,
        "The table's probabilities now come from it. Move the temperature.",
    ),
    Exercise(
        layer_norm,
        _norm_cases,
        {
            lambda x, scale, shift: x / np.sqrt(x.var() + _EPSILON) * scale + shift: "Take the mean away first.",
            lambda x, scale, shift: (x - x.mean()) / (x.var() + _EPSILON) * scale + shift: (
                "Divide by the square root of the variance."
            ),
            lambda x, scale, shift: layer_norm(x, 1, 0): "Last, multiply by `scale` and add `shift`.",
        },
        _by_norm,
        "The marked column of the lens now goes through it.",
        within=1e-3,
    ),
    Exercise(
        logit_lens,
        _lens_cases,
        {
            lambda streams, scale, shift, rows: streams @ rows.T: "Each stream must go through layer_norm first.",
            lambda streams, scale, shift, rows: layer_norm(streams, scale, shift) @ rows.T: (
                "That norms all the layers together. layer_norm is for one stream, so call it on each row."
            ),
        },
        _by_lens,
        "The marked column of the lens now comes from it. Pick another token.",
        within=1e-3,
        given=(layer_norm,),
    ),
    Exercise(
        neuron_pushes,
        _push_cases,
        {lambda activations, write, direction: direction @ write: "Multiply by each neuron's activation."},
        _by_pushes,
        "The diagram's numbers now come from it. Type another text.",
    ),
    Exercise(
        draw_token,
        _draw_cases,
        {
            lambda probabilities, number: probabilities.argmax(): "That is always the likeliest token. Use `number`.",
            lambda probabilities, number: np.sum(np.cumsum(probabilities) < number): (
                "A number that lies just on a boundary belongs to the next stretch. Otherwise a token with no "
                "probability can be drawn."
            ),
        },
        _by_drawing,
        "The model now writes with it. Press Again.",
    ),
    Exercise(
        write_on,
        _writing_cases,
        {
            _without_going_round: "Each new token must be added before the model is asked again.",
            lambda model, ids, heat, numbers: write_on(model, ids, heat, numbers)[len(ids) :]: (
                "Return the whole text, with the tokens that it began with."
            ),
        },
        given=(next_probabilities, draw_token),
    ),
)
