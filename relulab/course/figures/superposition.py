from relulab.superposition import geometry
from relulab.superposition.absorption import judge_pair
from relulab.superposition.controls.scene import Scene
from relulab.superposition.packing import judge_packing


def kept(scene: Scene) -> int:
    return int(judge_packing(scene.state.setup, scene.model_at_step).is_kept.sum())


def shape(scene: Scene) -> str:
    return geometry.shape_name(scene.model_at_step.W)


def loss(scene: Scene) -> float:
    return scene.model_at_step.loss


def overlap(scene: Scene, one: int, other: int) -> float:
    return geometry.overlaps(scene.model.W)[one, other]


def bias(scene: Scene, feature: int) -> float:
    return scene.model.bias[feature]


def given(scene: Scene, feature: int) -> float:
    return scene.state.x[feature]


def output(scene: Scene, feature: int) -> float:
    return scene.passed(scene.model).output[feature]


def rebuilt(scene: Scene) -> float:
    trained = scene.autoencoders().result()
    return 100 * trained.usage.explained[scene.start_shown(trained)]


def found(scene: Scene) -> int:
    trained = scene.autoencoders().result()
    return int(trained.recovery.found[scene.start_shown(trained)])


def pair_verdict(scene: Scene) -> str:
    trained = scene.autoencoders(of_pair=True).result()
    return judge_pair(
        scene.model.W, trained.weights.select(trained.best_row()), scene.pair, trained.setup.top_k
    ).verdict
