"""What an autoencoder makes of a child feature that occurs only with its parent."""

from collections import Counter
from collections.abc import Sequence

from relulab.kit import numbers, page, svg
from relulab.nets.arrays import Array
from relulab.nets.autoencoder import unit_columns
from relulab.superposition.absorption import BLEND, CHILD, PARENT, PROBE_VALUE, PairReport, Verdict
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.settings import AutoencoderSetup, Dependence
from relulab.superposition.views import autoencoder
from relulab.superposition.views.plane import Plane

_ROLES = {PARENT: "parent", CHILD: "child", BLEND: "blend"}
_MEANINGS: dict[Verdict, str] = {
    "separate": "the parent's and the child's latents share the work",
    "merged": "the pair is read as one thing",
    "absorbed": "the parent's latent gives way when the child is there",
    "mistaken": "a third feature's latent answers",
    "unclear": "none of these",
}


def directions(W: Array, trained: AutoencoderTraining, row: int, pair: Dependence) -> str:
    plane = Plane.holding(W, margin=44)
    parent, child = W[:, pair.parent], W[:, pair.child]
    blend = plane.reach * unit_columns((parent + child)[:, None])[:, 0]
    parts = [
        *plane.grid(),
        autoencoder.cloud(plane, W, trained),
        *autoencoder.latent_rays(plane, W, trained, row),
        svg.stroke(svg.polyline([plane.place((0, 0)), plane.place(blend)]), width=1.5, extra=svg.DASHED),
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


def verdict(report: PairReport, reports: Sequence[PairReport], setup: AutoencoderSetup) -> str:
    parent, child, blend = map(numbers.fixed, report.together)
    totals = f"For both, the latents nearest their blend give {blend}, the parent's {parent} and the child's {child}."
    stories: dict[Verdict, str] = {
        "separate": f"When both are present, the parent's latents give {parent} and the child's give {child}.",
        "absorbed": f"The parent's latents give {numbers.fixed(report.alone[PARENT])} for the parent alone, but "
        f"{parent} when the child is there too. They look like a detector of the parent, and yet they miss these "
        "cases.",
        "merged": f"The pair is read mostly as one thing. {totals}",
        "mistaken": f"These two add up to the direction of feature {report.third}, so its latent answers. {totals}",
        "unclear": "One of the two has no long arrow in a direction of its own, or the latents answer faintly or in "
        f"no clear pattern. {totals}",
    }
    is_blended = report.verdict in ("merged", "absorbed") and report.together.argmax() == BLEND
    second_latent_costs = setup.top_k == 1 or setup.penalty > 0
    why = "One active latent is sparser than two, so here sparsity works against the truth."
    alike = sum(each.verdict == report.verdict for each in reports)
    is_usual = 2 * alike >= len(reports)
    rare = f"Only {alike} of {len(reports)} starts end like this."
    remark = rare if not is_usual else why if is_blended and second_latent_costs else ""
    return page.finding("verdict", f"<b>{report.verdict.capitalize()}.</b>", stories[report.verdict], remark)


def answers(report: PairReport, pair: Dependence) -> str:
    alone, together = report.alone, report.together
    largest = max(alone.max(), together.max(), 1)

    def cell(value: float) -> str:
        bar = page.bar(value, 0, largest, classes="rl-muted")
        return f'{numbers.fixed(value)}<div style="width:100px">{bar}</div>'  # one scale for both columns

    rows = [[f"the {name}", cell(alone[role]), cell(together[role])] for role, name in _ROLES.items()]
    never = " In training, the parent never occurred alone." if pair.chance == 1 else ""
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
        if counts[name] or name not in ("mistaken", "unclear")
    ]
    return page.stack(page.heading(f"Over {len(reports)} starts"), page.named("tally", page.table([], rows)))
