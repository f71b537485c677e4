"""A sparse autoencoder's directions on the true ones, and its scores with and without the truth."""

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.kit.charts import Series, histogram
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.inputs import plain_inputs
from relulab.superposition.recovery import FOUND_COSINE, Finding, Recovery, nearest_features
from relulab.superposition.views.plane import Plane

FOUND_DEGREES = f"{np.degrees(np.arccos(FOUND_COSINE)):.0f}°"
_SHOWN_INPUTS = 500  # that hold a feature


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


def verdict(finding: Finding) -> str:
    scores = (
        f"This autoencoder rebuilds <b>{page.percent(finding.explained)}</b> of the hidden values, and finds "
        f"<b>{finding.found} of {finding.to_find}</b> features."
    )
    price = f" The price: what it rebuilds is {page.percent(finding.shrinkage, 0)} too short."
    lessons = {
        "finds all": "Every feature with a long arrow has a latent that points its way."
        + (price if finding.shrinkage > 0.02 else ""),
        "twins": f"In the toy model, {numbers.named('feature', finding.twins)} each point the same way as another, "
        "so no autoencoder can find them one by one.",
        "too few latents": "It has fewer latents than there are features to find.",
        "misleads": "<b>A good reconstruction does not mean the right features.</b> Many sets of directions can "
        "rebuild a plane. Only the demand for few active latents can pick out the true set.",
        "fails": "It neither rebuilds them well nor finds every feature.",
        "unclear": "The toy model has no long arrow, so that count says little.",
    }
    return page.finding("verdict", scores, lessons[finding.verdict])


def scores(trained: AutoencoderTraining, row: int) -> str:
    usage, recovery = trained.usage, trained.recovery

    def line(name: str, meaning: str, value: str) -> list[str]:
        return [f"{name} {page.small(meaning)}", f'<b style="white-space:nowrap">{value}</b>']

    measurable = [
        line("Reconstruction", "the share of ‖h‖² that it rebuilds", page.percent(usage.explained[row])),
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
        line(
            "Features found",
            f"with its own latent within {FOUND_DEGREES}",
            f"{recovery.found[row]} of {recovery.to_find}",
        ),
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
        f"The worst of the {starts} starts rebuilds {page.percent(trained.usage.explained.min())}. Directions drawn "
        f"at random have learnt nothing, and still score a mean cosine of {numbers.fixed(random.mean_cosine.mean())}. "
        "So judge a cosine against that, and not against 0."
    )
    header = ["", "mean cosine", "features found", "starts that find all"]
    return page.named("against-chance", page.stack(page.table(header, rows), remarks))


def found_chart(trained: Recovery, random: Recovery) -> str:
    """How many features each start finds."""
    bins = trained.to_find + 1
    series = [
        Series((100 * np.bincount(each.found, minlength=bins) / len(each.found)).tolist(), colour, name)
        for each, colour, name in ((trained, "rl-good", "trained"), (random, "rl-muted", "random directions"))
    ]
    edges, titles = (np.arange(bins + 1) - 0.5).tolist(), ("features found", "% of starts")
    return histogram("found", series, edges, titles, "How many features each start finds.", whole_x=True)
