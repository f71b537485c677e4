"""What the network does without some of its neurons."""

from collections.abc import Sequence

from relulab.circles.geometry import judge_removal
from relulab.circles.network import Weights, accuracy, forward, without
from relulab.circles.points import Points
from relulab.kit import numbers, page

_CHANGES = {f"all {label}": f" Every point is called class {label}." for label in (0, 1)}
_CHANGES |= {"opened": " A side of the boundary has opened.", "unclear": ""}


def removal(weights: Weights, removed: Sequence[int], points: Points) -> str:
    reduced = without(weights, removed)
    before, after = (
        page.percent(accuracy(forward(each, points.coordinates).logits, points.labels)) for each in (weights, reduced)
    )
    finding = f"With every neuron, accuracy is {before}."
    if removed:
        finding += f" Without {numbers.named('neuron', removed)} it is <b>{after}</b>."
        finding += _CHANGES[judge_removal(weights, reduced, points.coordinates)]
    return page.named("ablated", page.note(finding))
