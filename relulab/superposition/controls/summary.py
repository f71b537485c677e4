"""The last topic. Its experiments are fixed, so that it gives the same answers whatever the reader has chosen."""

from dataclasses import replace

from relulab.kit import controls, page
from relulab.kit.state import keys_of, spelled
from relulab.superposition import geometry
from relulab.superposition.controls.scene import Scene
from relulab.superposition.controls.state import INPUT_KEYS, SuperpositionState, input_with
from relulab.superposition.views import autoencoder, interference, packing
from relulab.superposition.views import summary as summary_view


def summary(scene: Scene) -> str:
    usual = SuperpositionState(theme=scene.state.theme)
    sparse, dense, strict = (
        replace(scene, state=state) for state in (usual, replace(usual, probability=1), replace(usual, penalty=0.3))
    )
    model = sparse.model
    alone, together = input_with(0), input_with(0, geometry.furthest_feature(model.W, 0))
    lax_trained, strict_trained = (each.autoencoders().result() for each in (sparse, strict))

    def answer(question: str, picture: str, text: str, **shown: object) -> str:
        every_key = {name: spelled(usual, name) for name in keys_of(usual)}
        return page.panel(page.heading(question), picture, text, controls.setter("Show me", every_key | shown))

    return page.columns(
        answer(
            "Why pack in more features than neurons?",
            packing.directions(model.W),
            summary_view.why(dense.model, model, usual.setup),
        ),
        answer(
            "What does that cost?",
            interference.hidden_point(model.W, together, model.W @ together),
            summary_view.cost(model, alone, together),
            topic="interference",
            **dict(zip(INPUT_KEYS, together.tolist(), strict=True)),
        ),
        answer(
            "Can I trust an autoencoder that reconstructs well?",
            autoencoder.picture(model.W, lax_trained, lax_trained.best_row()),
            summary_view.trust(lax_trained, strict_trained),
            topic="autoencoder",
        ),
    )
