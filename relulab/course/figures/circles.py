from relulab.circles import geometry, network
from relulab.circles.controls.scene import Scene


def _measured(scene: Scene) -> tuple[network.Array, network.Array]:
    points, labels = scene.history.points
    return network.forward(scene.weights_shown, points).logits, labels


def loss(scene: Scene) -> float:
    return network.mean_loss(*_measured(scene))


def accuracy(scene: Scene) -> float:
    return 100 * network.accuracy(*_measured(scene))


def angle(scene: Scene, one: int, other: int) -> float:
    return geometry.pair_angles(scene.weights.w1)[min(one, other), max(one, other)]


def neurons(scene: Scene) -> int:
    return scene.state.neurons


def step(scene: Scene) -> int:
    return scene.step


def label(scene: Scene) -> int:
    return scene.point[1]


def coordinate(scene: Scene, axis: int) -> float:
    return scene.point[0][axis]


def w2(scene: Scene, neuron: int) -> float:
    return scene.weights.w2[neuron]


def h(scene: Scene, neuron: int) -> float:
    return scene.passes.h[neuron]


def neurons_on(scene: Scene) -> int:
    return int((scene.passes.z > 0).sum())


def score(scene: Scene) -> float:
    return scene.passes.score


def probability(scene: Scene) -> float:
    return scene.passes.p


def slope_at_score(scene: Scene) -> float:
    return scene.passes.d_score


def slope_at_w2(scene: Scene, neuron: int) -> float:
    return scene.passes.d_w2[neuron]


def slope_at_w1(scene: Scene, axis: int, neuron: int) -> float:
    return scene.passes.d_w1[axis, neuron]
