"""The circles network at one step of its training."""

import math

from relulab.circles.experiment import History
from relulab.circles.geometry import gaps, pair_angles
from relulab.circles.network import accuracy, forward
from relulab.circles.points import POINTS
from relulab.circles.views import plane
from relulab.kit import numbers, page
from relulab.kit.charts import Curve, loss_chart

_MOST_CURVE_POINTS = 250


def at_step(history: History, step: int) -> str:
    vectors, zoom = plane.weight_vectors(history, step)
    magnified = f", at {zoom:,}× its size" if zoom > 1 else ""
    classes = f"{page.coloured('class 1', 1)} or {page.coloured('class 0', -1)}"
    return page.columns(
        plane.surface(history, history.weights[step])
        + page.small(f"Shading is the probability of {classes}. The line is the decision boundary."),
        vectors
        + page.small(
            f"Each neuron's weight vector, in the colour of the class it votes for. Thin arrows: the next update"
            f"{magnified}."
        ),
        page.stack(_losses(history, step), page.named("readout", _readout(history, step))),
    )


def _losses(history: History, step: int) -> str:
    stride = math.ceil(len(history.losses) / _MOST_CURVE_POINTS)
    if stride % 2 == 0:
        stride += 1  # a loss that overshoots goes up and down in turn, and an even stride would hide that
    steps = sorted({*range(0, history.last_step, stride), step, history.last_step})
    curve = Curve("loss (mean cross-entropy)", steps, [history.losses[at] for at in steps])
    return loss_chart([curve], "updates", step, size=(400, 200))


def _readout(history: History, step: int) -> str:
    weights, fresh = history.weights[step], history.fresh_points
    fresh_accuracy = accuracy(forward(weights, fresh.coordinates).logits, fresh.labels)
    rows = [
        ["updates made", f"{step:,}"],
        ["loss", numbers.significant(history.losses[step], 4)],
        ["accuracy", page.percent(history.accuracies[step])],
        [f"on {POINTS:,} fresh points, never trained on", page.percent(fresh_accuracy)],
    ]
    if history.setup.width <= 3:
        for (one, other), angle in pair_angles(weights.w1).items():
            rows.append([f"angle between vectors {one} and {other}", f"{angle:.2f}°"])
    else:
        between = gaps(weights.w1)
        rows.append(["angles between neighbouring vectors", f"{between.min():.1f}° to {between.max():.1f}°"])
    return page.table([], rows)


def rate_note(history: History) -> str:
    setup = history.setup
    summed = (
        f"Gradients are <b>summed</b> over the {POINTS:,} points, but the loss shown is a mean. "
        f"So this rate acts like {setup.rate * POINTS:,.7g} on the mean."
    )
    if history.rate_verdict == "blew up":
        trouble = f"the weights blew up, so training stopped after {numbers.counted(history.last_step, 'update')}"
    elif history.rate_verdict == "overshoots":
        trouble = f"{history.rises:,} of {numbers.counted(setup.updates, 'update')} raised the loss"
    else:
        return page.small(summed)
    advice = "A step this long jumps across the valley and lands higher on its far side. Try a smaller rate."
    warning = page.note(f"<b>The rate is too large:</b> {trouble}. {advice}", warning=True)
    return page.named("rate-warning", warning) + page.small(summed)
