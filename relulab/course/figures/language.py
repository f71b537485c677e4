from relulab.language import passes, pushes
from relulab.language.controls.scene import Scene
from relulab.language.controls.state import NeuronName
from relulab.nets.parts import Array

_neuron = NeuronName().read


def _token(scene: Scene, token: str) -> int:
    return scene.model.one_token(token, "token")


def _logits_after(scene: Scene) -> Array:
    off = scene.state.off
    return passes.next_logits_without(scene.model, scene.ids, scene.place, off) if off else scene.logits


def tokens_in(scene: Scene, text: str) -> int:
    return len(scene.model.cut(text))


def this_token(scene: Scene) -> str:
    """The one at the chosen place."""
    return scene.tokens[scene.place]


def next_token(scene: Scene) -> str:
    return scene.model.token(scene.logits.argmax())


def logit(scene: Scene, token: str) -> float:
    return float(scene.logits[_token(scene, token)])


def probability(scene: Scene, token: str) -> float:
    """In percent, at the lab's temperature and with the neurons that are off."""
    chances = scene.sampler.chances_of(_logits_after(scene), scene.state.temperature)
    return 100 * float(chances.probabilities[_token(scene, token)])


def lens_guess(scene: Scene, layers: int) -> str:
    """The likeliest token after this many layers."""
    return scene.model.token(scene.lens(scene.place).best[layers])


def lens_rank(scene: Scene, token: str, layers: int) -> int:
    return int(scene.lens(scene.place).ranks(_token(scene, token))[layers])


def lift(scene: Scene) -> float:
    """Of the token that is followed, with the neurons that are off."""
    return pushes.lift(_logits_after(scene), scene.answer)


def push(scene: Scene, neuron: str) -> float:
    return float(scene.pushes.pushes[_neuron(neuron)])


def neurons_off(scene: Scene) -> int:
    return len(scene.state.off)
