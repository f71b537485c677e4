"""A sparse autoencoder's directions on the true ones, and its scores with and without the truth."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition import geometry
from relulab.superposition.autoencoder import unit_columns
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.inputs import plain_inputs
from relulab.superposition.network import Array
from relulab.superposition.recovery import FOUND_COSINE, Recovery
from relulab.superposition.views import words
from relulab.superposition.views.plane import Plane

FOUND_DEGREES = f"{np.degrees(np.arccos(FOUND_COSINE)):.0f}°"
_GOOD_RECONSTRUCTION = 0.95
_SHOWN_INPUTS = 500  # that hold a feature


def nearest_features(W: Array, decoder: Array) -> tuple[list[int], Array]:
    """For each latent, the kept feature that points most nearly its way, and their cosine."""
    cosines = np.where(geometry.kept(W)[:, None], unit_columns(W).T @ decoder, -1)
    return cosines.argmax(axis=0).tolist(), cosines.max(axis=0)


def latent_rays(plane: Plane, W: Array, trained: AutoencoderTraining, row: int) -> list[str]:
    """A broad ray for each live latent, to be drawn under the features' arrows."""
    decoder = trained.weights.decoder[row]
    _, cosines = nearest_features(W, decoder)
    parts = []
    for is_true, colour in ((True, "rl-good"), (False, "rl-warn")):
        tips = decoder.T[~trained.usage.dead[row] & ((cosines > FOUND_COSINE) == is_true)]
        rays = "".join(svg.polyline(plane.place([(0, 0), tip])) for tip in tips)
        parts.append(svg.stroke(rays, colour, 11, 'opacity=".5" stroke-linecap="round"'))
    return parts


def cloud(plane: Plane, W: Array, trained: AutoencoderTraining) -> str:
    """A sample of what the autoencoder sees."""
    data = trained.setup.data
    x = plain_inputs(data, min(20_000, round(_SHOWN_INPUTS / data.probability)))
    hidden = W @ x[:, x.any(axis=0)][:, :_SHOWN_INPUTS]
    return svg.dots(plane.place(hidden.T[geometry.lengths(hidden) < plane.reach]), "rl-muted", 3, 'opacity=".45"')


def ray_legend() -> str:
    return (
        f'Broad rays are the live latents: <b class="rl-good">within {FOUND_DEGREES} of a feature</b>, or '
        '<b class="rl-warn">not</b>.'
    )


def picture(W: Array, trained: AutoencoderTraining, row: int) -> str:
    plane = Plane.holding(W)
    parts = [*plane.grid(), cloud(plane, W, trained), *latent_rays(plane, W, trained, row), *plane.features(W)]
    description = f"The latents point along {trained.recovery.found[row]} of the features."
    return svg.drawing("latents", plane.size, description, parts, zoom=1)


def directions(W: Array, trained: AutoencoderTraining, row: int) -> str:
    legend = f"Arrows are the true features. {ray_legend()} Dots are hidden values: all that the autoencoder sees."
    return picture(W, trained, row) + page.small(legend)


def verdict(trained: AutoencoderTraining, row: int) -> str:
    explained, found, to_find = trained.usage.explained[row], trained.recovery.found[row], trained.recovery.to_find
    scores = (
        f"This autoencoder rebuilds <b>{numbers.percent(explained)}</b> of the hidden values, and finds "
        f"<b>{found} of {to_find}</b> kept features."
    )
    if found == to_find:
        shrinkage = trained.usage.shrinkage[row]
        price = f"The price: what it rebuilds is {numbers.percent(shrinkage, 0)} too short." * bool(shrinkage > 0.02)
        return words.finding("verdict", scores, "Every feature has a latent that points its way.", price)
    if trained.setup.latents < to_find:
        lesson = "It has fewer latents than there are features to find."
    elif explained >= _GOOD_RECONSTRUCTION:
        lesson = (
            "<b>A good reconstruction does not mean the right features.</b> Many sets of directions can rebuild "
            "a plane. Only the demand for few active latents can pick out the true set."
        )
    else:
        lesson = "It neither rebuilds them well nor finds every feature."
    return words.finding("verdict", scores, lesson)


def scores(trained: AutoencoderTraining, row: int) -> str:
    usage, recovery = trained.usage, trained.recovery

    def line(name: str, meaning: str, value: str) -> list[str]:
        return [f"{name} {page.small(meaning)}", f'<b style="white-space:nowrap">{value}</b>']

    measurable = [
        line("Reconstruction", "the share of ‖h‖² that it rebuilds", numbers.percent(usage.explained[row])),
        line(
            "Active latents",
            f"on at once, in inputs that hold {numbers.fixed(usage.true_active)} features on average",
            numbers.fixed(usage.active[row]),
        ),
        line("Dead latents", "almost never on", f"{usage.dead[row].sum()} of {trained.setup.latents}"),
        line(
            "Shrinkage", "how much too short the rebuilt values are", f"{numbers.fixed(100 * usage.shrinkage[row], 1)}%"
        ),
    ]
    true = [
        line("Features found", f"with a latent within {FOUND_DEGREES}", f"{recovery.found[row]} of {recovery.to_find}"),
        line(
            "Mean cosine",
            "from each feature to its nearest latent: 1 is the same direction",
            numbers.fixed(recovery.mean_cosine[row], 3),
        ),
    ]
    return page.stack(
        page.caption("What anyone can measure"),
        page.table([], measurable),
        page.caption("What needs the true features"),
        page.table([], true),
    )


def against_chance(trained: AutoencoderTraining, random: Recovery) -> str:
    recovery, starts = trained.recovery, len(trained.seeds)

    def line(name: str, each: Recovery) -> list[str]:
        all_found = f"{(each.found == each.to_find).sum()} of {len(each.found)}"
        return [name, numbers.fixed(each.mean_cosine.mean(), 3), numbers.fixed(each.found.mean(), 1), all_found]

    rows = [line("trained", recovery), line("random directions", random)]
    remarks = (
        f"The worst of the {starts} starts rebuilds {numbers.percent(trained.usage.explained.min())}. Directions drawn "
        f"at random have learnt nothing, and still score a mean cosine of {numbers.fixed(random.mean_cosine.mean())}. "
        "So judge a cosine against that, and not against 0."
    )
    header = ["", "mean cosine", "features found", "starts that find all"]
    return page.named("against-chance", page.stack(page.table(header, rows), remarks))


def found_chart(trained: Recovery, random: Recovery) -> str:
    """How many features each start finds."""
    axes = svg.Axes((400, 180), (-0.5, trained.to_find + 0.5), (0, 100))
    parts = axes.frame("features found", "% of starts", whole_x=True)
    for each, colour, offset in ((trained, "rl-good", -0.36), (random, "rl-muted", 0.02)):
        shares = 100 * np.bincount(each.found) / len(each.found)
        bars = [
            svg.box(axes.x(found + offset), axes.y(share), axes.x(found + offset + 0.34), axes.y(0))
            for found, share in enumerate(shares)
        ]
        parts.append(svg.filled("".join(bars), colour))
    legend = '<tspan class="rl-good">■ trained</tspan> <tspan class="rl-muted">■ random directions</tspan>'
    parts.append(svg.label(396, 9, legend, extra=svg.RIGHT))
    return svg.drawing("found", axes.size, "How many features each start finds.", parts, zoom=1.2)
