from relulab.grokking import verdicts
from relulab.grokking.controls.scene import Scene
from relulab.grokking.network import is_right
from relulab.grokking.waves import Cut


def training_accuracy(scene: Scene) -> float:
    return 100 * scene.moment.training


def held_out_accuracy(scene: Scene) -> float:
    return 100 * scene.moment.held_out


def stage(scene: Scene) -> str:
    return verdicts.stage(scene.moment, scene.sums)


def steps_taken(scene: Scene) -> int:
    return scene.step


def wrong_doubles(scene: Scene) -> int:
    return verdicts.judge_doubles(scene.moment, scene.sums).wrong


def wrong_others(scene: Scene) -> int:
    return verdicts.judge_doubles(scene.moment, scene.sums).others_wrong


def chosen_neuron(scene: Scene) -> int:
    return scene.neuron


def main_frequency(scene: Scene) -> int:
    return int(scene.spectrum.argmax()) + 1


def main_share(scene: Scene) -> float:
    return 100 * float(scene.spectrum.max())


def lead(scene: Scene) -> float:
    return scene.followed.lead


def frequencies_added(scene: Scene) -> int:
    return scene.followed.used


def accuracy_after(scene: Scene, how: Cut) -> float:
    return 100 * scene.evidence.after[how]


def built_accuracy(scene: Scene) -> float:
    return 100 * float(is_right(scene.built, scene.sums).mean())


def built_neurons(scene: Scene) -> int:
    return len(scene.built.W)
