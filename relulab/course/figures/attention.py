from dataclasses import replace

from relulab.attention import circuit, toy_checks
from relulab.attention.controls.scene import Scene
from relulab.attention.controls.state import MOST_TOKENS, HeadName
from relulab.attention.following import next_tokens
from relulab.attention.repeats import performance
from relulab.course.exercises.attention_weights import (
    composition_score,
    copying_score,
    ov_matrix,
    qk_matrix,
    weights_of,
)
from relulab.nets.pairs import pair_of
from relulab.nets.patching import Patched, patch_every_head
from relulab.nets.transformer import Transformer, forward, replacing
from relulab.nets.views import largest

_head = HeadName().read


def _toy(scene: Scene) -> Transformer:
    return replace(scene, state=replace(scene.state, model="toy")).model.transformer


def _report(scene: Scene) -> toy_checks.Report:
    return toy_checks.report(_toy(scene), scene.setup.periods)


def learns(scene: Scene) -> str:
    return _report(scene).outcome


def accuracy(scene: Scene) -> float:
    return 100 * _report(scene).trained


def accuracy_on_other_periods(scene: Scene) -> float:
    return 100 * _report(scene).other


def accuracy_without_the_future(scene: Scene) -> float:
    return 100 * _report(scene).honest


def next_token(scene: Scene) -> str:
    return scene.model.token(scene.before.argmax())


def probability(scene: Scene, token: str) -> float:
    """With the heads that are off."""
    return (
        100
        * next_tokens(scene.model, scene.ids, scene.intervention, scene.place)[scene.model.one_token(token, "token")]
    )


def looks_at(scene: Scene, head: str) -> str:
    layer, index = _head(head)
    return scene.tokens[scene.layers[layer].pattern[0, index, scene.place].argmax()]


def heads_off(scene: Scene) -> int:
    return len(scene.off)


def previous_score(scene: Scene, head: str) -> float:
    return circuit.measured(scene.model, scene.off).scores.previous[_head(head)]


def induction_score(scene: Scene, head: str) -> float:
    return circuit.measured(scene.model, scene.off).scores.induction[_head(head)]


def best_previous_head(scene: Scene) -> str:
    return str(largest(circuit.measured(scene.model, ()).scores.previous, 1)[0])


def loss(scene: Scene) -> float:
    return circuit.measured(scene.model, scene.off).performance.loss


def loss_at_mean(scene: Scene) -> float:
    """With the heads that are off at their means, where `loss` has them at zero."""
    model = scene.model
    at_their_means = replacing(scene.off, lambda layer: circuit.mean_outputs(model, layer))
    stream = forward(model.transformer, model.repeats.ids, at_their_means)[-1].stream
    return performance(model.transformer, stream, model.repeats).loss


def is_off(scene: Scene, head: str) -> bool:
    return _head(head) in scene.off


def _patched(scene: Scene) -> Patched:
    return patch_every_head(scene.model.transformer, pair_of(scene.model, *scene.texts, MOST_TOKENS))


def patching_effect(scene: Scene, head: str) -> float:
    return _patched(scene).effects[_head(head)]


def clean_lead(scene: Scene) -> float:
    return _patched(scene).clean_lead


def corrupted_lead(scene: Scene) -> float:
    return _patched(scene).corrupted_lead


def copying(scene: Scene, head: str) -> float:
    """The share of the toy's tokens whose own logit this head's OV matrix raises most."""
    toy = _toy(scene)
    own = weights_of(toy, _head(head))
    return copying_score(ov_matrix(own.value, own.output), toy.embedding, toy.unembedding.weights)


def composition(scene: Scene, earlier: str, later: str) -> float:
    """How much the keys of one of the toy's heads read what an earlier one writes."""
    writer, reader = (weights_of(_toy(scene), _head(each)) for each in (earlier, later))
    return composition_score(qk_matrix(reader.query, reader.key), ov_matrix(writer.value, writer.output))
