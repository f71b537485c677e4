"""Which outputs move when one latent is set by hand."""

from collections.abc import Callable, Mapping

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.nets.arrays import Array
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.steering import MOVED, Steered
from relulab.superposition.views import autoencoder, interference
from relulab.superposition.views.plane import Plane


def _degrees(cosine: float) -> str:
    return f"{np.degrees(np.arccos(min(cosine, 1))):.0f}°"


def push(W: Array, trained: AutoencoderTraining, row: int, steered: Steered) -> str:
    before, after = steered.hidden_before, steered.hidden_after
    plane = Plane.holding(W, before, after)
    parts = [
        *plane.grid(),
        *autoencoder.latent_rays(plane, W, trained, row),
        *plane.features(W, strong=()),
        plane.arrow(before, after, width=4),
        svg.dots([plane.place(before)], size=8),
        svg.ring(*plane.place(after)),
    ]
    picture = svg.drawing("steering", plane.size, "The hidden point moves along the latent.", parts, zoom=1)
    return picture + page.small(f"The hidden point moves from the dot to the ring. {autoencoder.ray_legend()}")


def outputs(steered: Steered) -> str:
    marked = [feature in steered.moved for feature in range(len(steered.output_after))]
    bars = interference.paired_bars("steered", steered.output_before, steered.output_after, ("before", "after"), marked)
    return bars + page.small(f'The model\'s outputs. <b class="rl-warn">These</b> move by more than {MOVED}.')


def verdict(latent: int, value: float, steered: Steered) -> str:
    moved, changes = steered.moved, steered.output_after - steered.output_before
    setting = f"Latent {latent} goes from {numbers.fixed(steered.latents[latent])} to {numbers.fixed(value)}."
    sizes = numbers.joined([page.signed(changes[feature]) for feature in moved])
    effect = f"<b>{numbers.named('output', moved).capitalize()} {'move' if len(moved) > 1 else 'moves'}</b>"
    effect += f", by {sizes}." if moved else "."
    readings = {
        "no feature": ", so it is not one true feature.",
        "clean": ", and leaves the other outputs alone.",
        "spills": ". Even so it moves other outputs, because the features themselves overlap.",
        "unclear": ". Turn it further to see what it does.",
    }
    pointing = f"It points {_degrees(steered.cosine)} from feature {steered.nearest}{readings[steered.verdict]}"
    return page.finding("verdict", setting, effect, pointing)


def every_latent(
    trained: AutoencoderTraining, row: int, steered: Mapping[int, Steered], button: Callable[[int], str]
) -> str:
    rows = [
        [
            button(latent) + (" (dead)" if trained.usage.dead[row, latent] else ""),
            f"{_degrees(each.cosine)} from {each.nearest}",
            ", ".join(map(str, each.moved)) or "none",
        ]
        for latent, each in steered.items()
    ]
    return page.table(["steer", "nearest feature", "outputs that move"], rows)
