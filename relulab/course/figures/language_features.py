from relulab.errors import ModelError
from relulab.language.controls.feature_scene import FeatureScene, ProbeScene
from relulab.language.controls.scene import Scene
from relulab.language.features.study import settings_for
from relulab.language.features.trust import Losses
from relulab.nets import loading

_of = FeatureScene.of


def has_usual_features(scene: Scene) -> bool:
    """Those of Pythia-14M that the lab trains by itself, or none yet."""
    if scene.name != loading.PYTHIA:
        return False
    try:
        study = _of(scene).study
    except ModelError:
        return True
    return study.is_own_writing and study.settings == settings_for(scene.model, 3)


def feature_number(scene: Scene) -> int:
    """Of the chosen feature. Numbers differ from one training to the next, so choose a feature by a search."""
    return _of(scene).feature


def feature_frequency(scene: Scene) -> float:
    """The percentage of tokens at which the chosen feature is above zero."""
    return 100 * _of(scene).examples.frequency


def feature_peak(scene: Scene) -> float:
    return _of(scene).peak


def feature_cosine(scene: Scene) -> float:
    """With the nearest direction of another seed."""
    shown = _of(scene)
    return float(shown.study.cosines[shown.feature])


def latents_in_all(scene: Scene) -> int:
    return _of(scene).study.settings.latents


def latents_kept(scene: Scene) -> int:
    return _of(scene).study.settings.top_k


def reading_verdict(scene: Scene) -> str:
    """too few, holds, too wide, too narrow or fails."""
    return _of(scene).outcome.verdict


def texts_missed(scene: Scene) -> int:
    """Of those that should fire the feature."""
    return _of(scene).outcome.missed


def steering_verdict(scene: Scene) -> str:
    """more, less or unclear."""
    return _of(scene).steered.verdict


def fired_after(scene: Scene, change: str) -> float:
    """The feature's mean largest value in the texts that are "plain", "pushed" or the "control"."""
    return float(_of(scene).steered._asdict()[change].peaks.mean())


def _held_out(scene: Scene) -> Losses:
    return _of(scene).study.trust.held_out


def stream_loss(scene: Scene, stream: str) -> float:
    """On held-out text, with the stream that is the model's "own", the "rebuilt" one or the "mean"."""
    return float(_held_out(scene)._asdict()[stream])


def found_again(scene: Scene) -> float:
    """The percentage of live latents that another seed also has."""
    return 100 * _of(scene).study.trust.found_again_share


def probe_score(scene: Scene) -> float:
    """In percent, as are the next two."""
    shown = ProbeScene(scene)
    return 100 * shown.fitted.layers[shown.layer].score


def word_count_score(scene: Scene) -> float:
    return 100 * ProbeScene(scene).fitted.counts


def luckiest_shuffle(scene: Scene) -> float:
    shown = ProbeScene(scene)
    return 100 * shown.fitted.layers[shown.layer].luck[1]


def probe_held_out(scene: Scene) -> int:
    """The number of texts on which the probes are scored."""
    return len(ProbeScene(scene).data.held_out)


def removal_verdict(scene: Scene) -> str:
    """used, or not shown."""
    return ProbeScene(scene).removal.verdict


def removal_cost(scene: Scene) -> float:
    """The rise in the model's loss without the probe's direction."""
    own, without, *_ = ProbeScene(scene).removal.losses()
    return float(without - own)


def control_cost(scene: Scene) -> float:
    """The largest rise in the model's loss with a random direction."""
    own, _, *controls = ProbeScene(scene).removal.losses()
    return float(max(controls) - own)
