"""What the network does without some of its neurons."""

from collections.abc import Sequence

from relulab.circles.geometry import is_enclosed
from relulab.circles.network import Weights, accuracy, forward, without
from relulab.circles.points import Points
from relulab.kit import numbers, page


def named(neurons: Sequence[int]) -> str:
    """Such as "neuron 0" or "neurons 1 and 2"."""
    return f"neuron{'s' * (len(neurons) > 1)} {numbers.joined([str(neuron) for neuron in neurons])}"


def removal(weights: Weights, removed: Sequence[int], points: Points) -> str:
    reduced = without(weights, removed)
    before, after = (forward(each, points.coordinates).logits for each in (weights, reduced))
    finding = f"With every neuron, accuracy is {numbers.percent(accuracy(before, points.labels))}."
    if removed:
        finding += f" Without {named(removed)} it is <b>{numbers.percent(accuracy(after, points.labels))}</b>."
        had_a_fence = (before > 0).any() and is_enclosed(weights)
        if (after > 0).all() or (after <= 0).all():
            finding += f" Every point is called class {int(after[0] > 0)}."
        elif had_a_fence and not is_enclosed(reduced):
            finding += " A side of the boundary has opened."
    return page.named("ablated", page.note(finding))
