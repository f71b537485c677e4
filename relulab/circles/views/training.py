"""The circles network at one step of its training."""

import numpy as np

from relulab.circles.experiment import POINTS, History, Points
from relulab.circles.geometry import gaps, is_enclosed, pair_angles
from relulab.circles.network import Backward, Forward, Weights, accuracy, forward, without
from relulab.circles.views import plane
from relulab.kit import numbers, page
from relulab.kit.svg import Curve, loss_chart

_MOST_CURVE_POINTS = 250


def _accuracy(weights: Weights, points: Points) -> str:
    return numbers.percent(accuracy(forward(weights, points.coordinates).logits, points.labels))


def at_step(history: History, step: int) -> str:
    weights = history.weights[step]
    longest = max(float(np.hypot(*each.w1).max()) for each in (weights, history.weights[0 if history.rises else -1]))
    vectors, zoom = plane.weight_vectors(weights, history.next_weights(step), 1.3 * longest)
    magnified = f", {zoom}× its size" if zoom > 1 else ""
    steps = sorted(
        {
            *range(0, len(history.losses), 1 + len(history.losses) // _MOST_CURVE_POINTS | 1),
            step,
            len(history.losses) - 1,
        }
    )
    curve = Curve("mean cross-entropy", steps, [history.losses[at] for at in steps])
    return page.columns(
        plane.surface(weights, history.points)
        + page.small(
            f"Shading is the probability of {page.coloured('class 1', 1)} or {page.coloured('class 0', -1)}. "
            "The line is the decision boundary."
        ),
        vectors
        + page.small(
            "Each neuron's weight vector, coloured by the class that it writes. Thin arrows: "
            f"the next update{magnified}."
        ),
        page.stack(
            loss_chart([curve], "updates", step, size=(400, 190)), page.named("readout", _readout(history, step))
        ),
    )


def _readout(history: History, step: int) -> str:
    weights = history.weights[step]
    rows = [
        ["updates made", f"{step:,}"],
        ["loss", numbers.fixed(history.losses[step], 4)],
        ["accuracy", numbers.percent(history.accuracies[step])],
        [f"on {POINTS:,} fresh points, never trained on", _accuracy(weights, history.fresh_points)],
    ]
    if history.setup.width <= 3:
        rows += [
            [f"angle between vectors {one} and {other}", f"{angle:.2f}°"]
            for (one, other), angle in pair_angles(weights.w1).items()
        ]
    else:
        between = gaps(weights.w1)
        rows.append(["angles between neighbouring vectors", f"{between.min():.1f}° to {between.max():.1f}°"])
    return page.table([], rows)


def rate_note(history: History) -> str:
    setup = history.setup
    summed = (
        f"Gradients are of the cross-entropy <b>summed</b> over the {POINTS:,} points, and the loss shown is the mean. "
        f"So this rate acts like {numbers.fixed(setup.rate * POINTS, 1)} on the mean."
    )
    if history.blew_up:
        trouble = f"the weights blew up, so training stopped after {numbers.counted(len(history.losses) - 1, 'update')}"
    elif history.rises > 0.01 * setup.updates or max(history.losses) > history.losses[0]:
        trouble = f"{history.rises:,} of {numbers.counted(setup.updates, 'update')} raised the loss"
    else:
        return page.small(summed)
    advice = "A step this long jumps across the valley and lands higher on its far side. Try a smaller rate."
    return page.named(
        "rate-warning", page.note(f"<b>The rate is too large:</b> {trouble}. {advice} {summed}", warning=True)
    )


def ablation(history: History, step: int, removed: list[int], control: object) -> str:
    whole, points = history.weights[step], history.points
    cut = without(whole, removed)
    finding = f"With every neuron, accuracy is {_accuracy(whole, points)}."
    if removed:
        finding += (
            f" Without {numbers.joined([f'neuron {neuron}' for neuron in removed])} it is "
            f"<b>{_accuracy(cut, points)}</b>."
        )
        if is_enclosed(whole) and not is_enclosed(cut):
            finding += " A side of the boundary has opened."
    tiles = plane.half_planes(whole, plane.reach_of(points), removed)
    return page.columns(
        page.stack(tiles, control, page.named("ablated", page.note(finding))), plane.surface(cut, points), widths=(2, 1)
    )


def one_point(weights: Weights, point: Points, passed: Forward, slopes: Backward, hidden_biases: bool) -> str:
    """`point` holds a single point, and `passed` and `slopes` are its two passes."""
    (x1, x2), target, logit = point.coordinates[0], int(point.labels[0]), passed.logits[0]

    def pair(values: np.ndarray) -> str:
        return f"({numbers.fixed(values[0], 3)}, {numbers.fixed(values[1], 3)})"

    def line(neuron: int) -> list[str]:
        values = [
            *([weights.b1[neuron]] if hidden_biases else []),
            *(passed.preactivations[0, neuron], passed.activations[0, neuron], weights.w2[neuron]),
            passed.activations[0, neuron] * weights.w2[neuron],
        ]
        return [str(neuron), pair(weights.w1[:, neuron]), *(numbers.fixed(value, 3) for value in values)]

    def back_line(neuron: int) -> list[str]:
        values = slopes.weights.w2[neuron], slopes.activations[0, neuron], slopes.preactivations[0, neuron]
        return [str(neuron), *(numbers.fixed(value, 3) for value in values), pair(slopes.weights.w1[:, neuron])]

    neurons = range(len(weights.w2))
    reads = ["b1", "z = x·w1 + b1"] if hidden_biases else ["z = x·w1"]
    loss = np.logaddexp(0, logit) - target * logit
    return page.stack(
        page.heading("Forward")
        + f"x = ({numbers.fixed(x1, 3)}, {numbers.fixed(x2, 3)}), and its label is y = {target}.",
        page.table(["neuron", "w1", *reads, "h = relu(z)", "w2", "h × w2"], map(line, neurons)),
        f"Adding the bias {numbers.signed(float(weights.b2), 3)} gives the score <b>{numbers.signed(logit, 3)}</b>, "
        f"the probability p = <b>{numbers.fixed(passed.probabilities[0], 3)}</b> and the "
        f"loss {numbers.fixed(loss, 3)}.",
        page.heading("Backward") + "The loss's slope at the score, and so at the bias, "
        f"is δ = p − y = <b>{numbers.signed(slopes.logits[0], 3)}</b>.",
        page.table(
            ["neuron", "∂w2 = δ × h", "∂h = δ × w2", f"∂z{' = ∂b1' * hidden_biases} = ∂h if z &gt; 0", "∂w1 = ∂z × x"],
            map(back_line, neurons),
        ),
        page.small(
            f"An update adds up these slopes over all {POINTS:,} points, "
            "and moves each weight against its total, times the rate."
        ),
    )
