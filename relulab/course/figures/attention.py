from dataclasses import replace

from relulab.attention import circuit, toy_checks
from relulab.attention.controls.scene import Scene
from relulab.attention.controls.state import MOST_TOKENS, HeadName
from relulab.attention.following import next_tokens
from relulab.nets.pairs import pair_of
from relulab.nets.patching import patch_every_head
from relulab.nets.views import largest

_head = HeadName().read


def _report(scene: Scene) -> toy_checks.Report:
    return toy_checks.report(
        replace(scene, state=replace(scene.state, model="toy")).model.transformer, scene.setup.periods
    )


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


def patching_effect(scene: Scene, head: str) -> float:
    return patch_every_head(scene.model.transformer, pair_of(scene.model, *scene.texts, MOST_TOKENS)).effects[
        _head(head)
    ]
