"""What an autoencoder makes of a child feature that occurs only with its parent."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from relulab.kit import numbers, page, svg
from relulab.superposition import geometry
from relulab.superposition.absorption import BLEND, CHILD, PARENT, PROBE_VALUE, PairReport, Verdict
from relulab.superposition.autoencoder import unit_columns
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.network import Array
from relulab.superposition.settings import Dependence
from relulab.superposition.views import autoencoder, words
from relulab.superposition.views.plane import DASHED, Plane

_ROLES = {PARENT: "parent", CHILD: "child", BLEND: "blend"}
_MEANINGS: dict[Verdict, str] = {
    "separate": "the parent's and the child's latents share the work",
    "merged": "the pair is read as one thing",
    "absorbed": "the parent's latent gives way when the child is there",
    "unseen": "the model dropped one, or no latent answers",
}


def directions(W: Array, trained: AutoencoderTraining, row: int, pair: Dependence) -> str:
    plane = Plane.holding(W, margin=44)
    parent, child = W[:, pair.parent], W[:, pair.child]
    blend = plane.reach * unit_columns((parent + child)[:, None])[:, 0]
    parts = [
        *plane.grid(),
        autoencoder.cloud(plane, W, trained),
        *autoencoder.latent_rays(plane, W, trained, row),
        svg.stroke(svg.polyline([plane.place((0, 0)), plane.place(blend)]), width=1.5, extra=DASHED),
        *plane.features(W, strong=(pair.parent, pair.child)),
    ]
    for name, tip in (("parent", parent), ("child", child)):
        x, y = plane.beyond(tip, 15)
        parts.append(svg.label(x, y + (20 if tip[1] < 0.1 else -20), name, "rl-halo", svg.BOLD))
    x, y = plane.beyond(blend, 16)
    parts.append(svg.label(x, y, "blend", "rl-halo", svg.BOLD))
    legend = f"The dashed line is the blend: parent plus child. {autoencoder.ray_legend()}"
    picture = svg.drawing("pair", plane.size, "The latents near the parent and the child.", parts, zoom=1.05)
    return picture + page.small(legend)


def _by_role(report: PairReport) -> tuple[Array, Array]:
    """(role,) twice: the latents' totals for the parent alone, and for the pair."""
    alone, together = (
        np.bincount(report.roles, latents, len(_ROLES)).astype(float)
        for latents in (report.parent_alone, report.together)
    )
    return alone, together


def verdict(W: Array, report: PairReport, pair: Dependence) -> str:
    alone, together = _by_role(report)
    parent, child, blend = (numbers.fixed(together[role]) for role in _ROLES)
    if report.verdict == "unseen":
        dropped = [feature for feature in (pair.parent, pair.child) if not geometry.kept(W)[feature]]
        story = f"The model has dropped {words.named('feature', dropped)}." if dropped else "No latent answers."
    elif report.verdict == "separate":
        story = f"When both are present, the parent's latents give {parent} and the child's give {child}."
    elif report.verdict == "absorbed":
        story = (
            f"The parent's latents give {numbers.fixed(alone[PARENT])} for the parent alone, but {parent} when the "
            "child is there too. They look like a detector of the parent, and yet other latents take over these cases."
        )
    else:
        story = (
            f"The pair is read as one thing. When both are present, the latents nearest their blend give {blend}, the "
            f"parent's give {parent} and the child's {child}."
        )
    is_blended = report.verdict in ("merged", "absorbed") and int(together.argmax()) == BLEND
    why = "One active latent is sparser than two, so here sparsity works against the truth." * is_blended
    return words.finding("verdict", f"<b>{report.verdict.capitalize()}.</b>", story, why)


def answers(report: PairReport, pair: Dependence) -> str:
    alone, together = _by_role(report)
    largest = max(alone.max(), together.max(), 1)

    def cell(value: float) -> str:
        bar = page.bar(value, 0, largest, classes="rl-muted")
        return f'{numbers.fixed(value)}<div style="width:100px">{bar}</div>'  # one scale for both columns

    rows = [[f"the {name}", cell(alone[role]), cell(together[role])] for role, name in _ROLES.items()]
    never = " In training, the parent never occurred alone." * (pair.chance == 1)
    return page.stack(
        page.heading("Which latents answer?"),
        page.table(["latents nearest to", "parent alone", "parent and child"], rows, "rl-prose"),
        page.small(f"Each present feature is set to {PROBE_VALUE}, and each group's latents are added up.{never}"),
    )


def tally(reports: Sequence[PairReport]) -> str:
    counts = Counter(report.verdict for report in reports)
    rows = [
        [f"<b>{name}:</b> {meaning}", counts[name]]
        for name, meaning in _MEANINGS.items()
        if counts[name] or name != "unseen"
    ]
    return page.stack(page.heading(f"Over {len(reports)} starts"), page.named("tally", page.table([], rows)))
