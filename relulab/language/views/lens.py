"""The logit lens as a table of layers and places, and one token's way through the layers."""

from collections.abc import Callable, Mapping

from relulab.kit import numbers, page
from relulab.language.lens import Lens, arrival
from relulab.nets.models import Model
from relulab.nets.views import token


def stage(row: int) -> str:
    return f"layer {row - 1}" if row else "the embedding"


def grid(model: Model, lenses: Mapping[int, Lens], heading_of: Callable[[int], str], chosen: int) -> str:
    """A column for each place, under the token that is read there."""

    def cell(place: int, row: int) -> str:
        best = int(lenses[place].best[row])
        share = float(lenses[place].probabilities[row, best])
        name = page.escape(numbers.shortened(model.token(best), 9))
        return (
            f'<div class="rl-guess{" rl-chosen" if place == chosen else ""}" style="--share:{45 * share:.0f}%">'
            f'<span class="rl-token">{name}</span><small>{page.percent(share, 0)}</small></div>'
        )

    rows = [
        [stage(row).removeprefix("the "), *(cell(place, row) for place in lenses)]
        for row in range(len(lenses[chosen].best))
    ]
    return page.named("lens-grid", page.table(["after", *map(heading_of, lenses)], rows, "rl-lens"))


def journey(model: Model, lens: Lens, answer: int) -> str:
    ranks, shares = lens.ranks(answer), lens.probabilities[:, answer]
    rows = [
        [
            stage(row).removeprefix("the "),
            f"{rank:,}",
            page.probability(share),
            page.bar(share, 0, 1, classes="rl-positive"),
        ]
        for row, (rank, share) in enumerate(zip(ranks.tolist(), shares.tolist(), strict=True))
    ]
    return page.named("journey", page.table(["after", "rank", "probability", ""], rows, "rl-bars rl-short"))


def verdict(model: Model, lens: Lens, answer: int) -> str:
    ranks, name = lens.ranks(answer), token(model.token(answer))
    outcome, row = arrival(ranks)
    said = {
        "stays": f"{name} is the likeliest token <b>after {stage(row)}</b>"
        + (", which is the last." if row == len(ranks) - 1 else ", and stays so to the end."),
        "passes": f"{name} is the likeliest token after {stage(row)}, but <b>ends at rank {ranks[-1]:,}</b>.",
        "never": f"{name} is <b>never the likeliest token</b>. Its best rank is {ranks[row]:,}, after {stage(row)}.",
    }
    return page.named("arrival", said[outcome])
