"""The controls and views of the topics about sparse autoencoders, laid out."""

from collections.abc import Callable, Mapping

import numpy as np

from relulab.kit import controls, page
from relulab.kit.frame import when_ready
from relulab.superposition import steering
from relulab.superposition.absorption import judge_pair
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.controls.results import MANY_STARTS
from relulab.superposition.controls.scene import Scene
from relulab.superposition.controls.state import (
    AUTOENCODER_STARTS,
    FEATURES,
    USUAL_VALUE,
    SuperpositionState,
    input_with,
)
from relulab.superposition.packing import judge_packing
from relulab.superposition.recovery import judge_recovery, nearest_features, random_recovery
from relulab.superposition.views import autoencoder as autoencoder_view
from relulab.superposition.views import pair as pair_view
from relulab.superposition.views import steering as steering_view
from relulab.superposition.views.packing import meaning

_PENALTIES = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2)
_CHANCES = [step / 10 for step in range(1, 11)]
_VALUES = [step / 20 for step in range(31)]
_TOY_KEYS = ("probability", "importance", "bias", "relu", "seed")
_FEATURES = {feature: f"feature {feature}" for feature in range(FEATURES)}


def _sparsity_controls(state: SuperpositionState, prefix: str = "") -> list[str]:
    """The latents, and the penalty or top-k. The dependent pair's keys begin with "pair_"."""
    latents, top_k = getattr(state, f"{prefix}latents"), getattr(state, f"{prefix}top_k")
    offered = sorted({*range(1, min(latents, 4) + 1), top_k or 1})
    ways = _with_default("a penalty", {k: f"top-k, k = {k}" for k in offered})
    return [
        controls.number(state, f"{prefix}latents"),
        controls.select(state, f"{prefix}top_k", ways, "Kept sparse by"),
        "" if top_k else controls.slider(state, f"{prefix}penalty", _PENALTIES),
    ]


def _when_trained(scene: Scene, of_pair: bool, draw: Callable[[Scene, AutoencoderTraining], str]) -> str:
    state, work = scene.state, scene.autoencoders(of_pair)
    top_k, latents = (state.pair_top_k, state.pair_latents) if of_pair else (state.top_k, state.latents)
    if top_k and latents > 10 and work.so_far is None:  # top-k has to sort
        button = scene.train_button("Train the autoencoders", "pair" if of_pair else "autoencoders")
        return page.stack(page.note("Top-k with this many latents takes a moment to train."), button)
    return when_ready("trained", lambda: draw(scene, work.result()))


def _superposition_note(scene: Scene) -> str:
    found = judge_packing(scene.state.setup, scene.model)
    back = controls.setter("Go back to the first model", dict.fromkeys(_TOY_KEYS), "link")
    return page.note(f"{meaning(scene.state.setup, found)} {back}") if found.verdict != "superposition" else ""


def _with_default(words: str, options: Mapping[int, str]) -> dict[int | None, str]:
    """The options of a key that may be left unset."""
    return dict([(None, words), *options.items()])


def _start_control(state: SuperpositionState) -> str:
    starts = {seed: str(seed) for seed in range(AUTOENCODER_STARTS)}
    return controls.select(state, "start", _with_default("lowest loss", starts))


def autoencoder(scene: Scene) -> str:
    state = scene.state
    examples = page.row(
        page.caption("Try"),
        controls.choice(state, "A small penalty", latents=5, penalty=0.02, top_k=None),
        controls.choice(state, "A large penalty", latents=5, penalty=0.3, top_k=None),
        controls.choice(state, "Spare latents", latents=10, penalty=0.1, top_k=None),
        controls.choice(state, "One latent at a time", latents=5, top_k=1),
    )
    toolbar = page.toolbar(*_sparsity_controls(state), _start_control(state))
    return page.stack(toolbar, examples, _when_trained(scene, False, _scored))


def _scored(scene: Scene, trained: AutoencoderTraining) -> str:
    state, W, row = scene.state, scene.model.W, scene.start_shown(trained)
    many = scene.autoencoders(starts=MANY_STARTS).so_far
    counted, random = many or trained, random_recovery(W, state.latents)
    return page.stack(
        _superposition_note(scene),
        autoencoder_view.verdict(judge_recovery(trained.setup, trained.usage, trained.recovery, row)),
        page.columns(autoencoder_view.directions(W, trained, row), autoencoder_view.scores(trained, row)),
        page.heading("Was this start typical, and is it better than chance?"),
        page.columns(
            autoencoder_view.found_chart(counted.recovery, random),
            page.stack(
                autoencoder_view.against_chance(counted, random),
                "" if many else scene.train_button(f"Score {MANY_STARTS} starts", "many"),
            ),
        ),
    )


def pair(scene: Scene) -> str:
    state, dependence = scene.state, scene.pair
    children = {feature: words for feature, words in _FEATURES.items() if feature != state.parent}
    toolbar = page.toolbar(
        controls.select(state, "parent", _FEATURES),
        controls.select(state, "child", children, value=dependence.child),
        controls.slider(state, "chance", _CHANCES),
        *_sparsity_controls(state, "pair_"),
    )
    examples = page.row(
        page.caption("Try"),
        controls.choice(
            state, "Nearly always together", chance=0.9, pair_latents=10, pair_penalty=0.3, pair_top_k=None
        ),
        controls.choice(state, "Half the time", chance=0.5, pair_latents=10, pair_penalty=0.3, pair_top_k=None),
        controls.choice(state, "Half the time, one latent at a time", chance=0.5, pair_latents=10, pair_top_k=1),
    )
    return page.stack(toolbar, examples, _when_trained(scene, True, _judged))


def _judged(scene: Scene, trained: AutoencoderTraining) -> str:
    W, dependence = scene.model.W, scene.pair
    reports = [judge_pair(W, trained.weights.select(row), dependence, trained.setup.top_k) for row in trained.seeds]
    row = trained.best_row()
    return page.stack(
        _superposition_note(scene),
        pair_view.verdict(reports[row], reports, trained.setup),
        page.columns(
            pair_view.directions(W, trained, row, dependence),
            page.stack(
                pair_view.answers(reports[row], dependence),
                pair_view.tally(reports),
                page.small("The picture and the first table show the start with the lowest loss."),
                controls.setter("Steer this autoencoder", {"topic": "steer", "steer": "pair", "latent": None}),
            ),
        ),
    )


def steer(scene: Scene) -> str:
    state, is_pair = scene.state, scene.state.steer == "pair"
    sources = {"independent": "independent features", "pair": "the dependent pair"}
    settings = [controls.select(state, "steer", sources), *_sparsity_controls(state, "pair_" if is_pair else "")]
    toolbar = page.toolbar(*settings, "" if is_pair else _start_control(state))
    return page.stack(toolbar, _when_trained(scene, is_pair, _steered))


def _steered(scene: Scene, trained: AutoencoderTraining) -> str:
    state, model, row = scene.state, scene.model, scene.start_shown(trained)
    weights, top_k = trained.weights.select(row), trained.setup.top_k
    _, cosines = nearest_features(model.W, weights.decoder)
    least_like_a_feature = int(np.where(trained.usage.dead[row], np.inf, cosines).argmin())
    latent = least_like_a_feature if state.latent is None else state.latent
    x = input_with() if state.present is None else input_with(state.present)
    steered = {
        each: steering.steer(model.W, model.bias, weights, x, each, state.value, top_k, state.relu)
        for each in range(trained.setup.latents)
    }

    def latent_button(each: int) -> str:
        return controls.setter(f"latent {each}", {"latent": each}, "link", pressed=each == latent)

    inputs = _with_default("no feature", {each: f"{words} at {USUAL_VALUE}" for each, words in _FEATURES.items()})
    return page.stack(
        page.toolbar(
            controls.select(state, "present", inputs),
            controls.select(state, "latent", {each: f"latent {each}" for each in steered}, value=latent),
            controls.slider(state, "value", _VALUES),
        ),
        steering_view.verdict(latent, state.value, steered[latent]),
        page.columns(
            steering_view.push(model.W, trained, row, steered[latent]),
            steering_view.outputs(steered[latent]),
            steering_view.every_latent(trained, row, steered, latent_button),
        ),
    )
