"""The map of all seeds."""

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.store import stored
from relulab.kit.svg import Axes, dots, drawing, ring, stroke
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.mechanisms import Kind

# Models that write only spam are orange, those that write only non-spam are blue, and mixed ones are neither.
KIND_COLOURS: dict[Kind, str] = {
    ("positive",): "#c4500a",
    ("positive", "silent"): "#f2ab3c",
    ("negative",): "#1768b0",
    ("negative", "silent"): "#6cc0f0",
    ("positive", "negative"): "#b565a7",
    ("positive", "negative", "silent"): "#1b9e77",
    ("silent",): "#8a8f98",
}
X_TITLE, Y_TITLE = "output bias: the score with every neuron off", "score of the most disputed message"


def _axes(atlas: Atlas) -> Axes:
    margins = 0.04 * np.ptp(atlas.positions, axis=0) + 0.05
    x_range, y_range = zip(atlas.positions.min(axis=0) - margins, atlas.positions.max(axis=0) + margins, strict=True)
    return Axes((420, 300), x_range, y_range)


@stored
def _background(atlas: Atlas) -> str:
    axes, size = _axes(atlas), np.clip(150 / len(atlas.positions) ** 0.5, 2.5, 8)
    parts = axes.frame(X_TITLE, Y_TITLE)
    if axes.y_range[0] < 0 < axes.y_range[1]:
        parts.append(
            stroke(f"M{axes.x(axes.x_range[0]):.0f} {axes.y(0):.1f}H{axes.x(axes.x_range[1]):.0f}", "rl-muted")
        )
    for group in atlas.groups:
        colour = f'style="color:{KIND_COLOURS[group.kind]}" opacity=".85"'
        parts.append(dots(axes.place(atlas.positions[group.rows]), size=size, extra=colour))
    return "".join(parts)


def clickable(atlas: Atlas, seed: int) -> str:
    axes, row = _axes(atlas), atlas.census.row_of.get(seed)
    chosen = "" if row is None else ring(*axes.place(atlas.positions[row])[0])
    return drawing("census", axes.size, description(atlas), [_background(atlas), chosen], pick="pick-seed")


def seed_at(atlas: Atlas, point: tuple[float, float]) -> int:
    return atlas.census.seeds[int(np.linalg.norm(_axes(atlas).place(atlas.positions) - point, axis=1).argmin())]


def description(atlas: Atlas) -> str:
    disputed = atlas.census.saved.vocabulary.spell(atlas.disputes[0].bag)
    return (
        f"Each dot is one of {len(atlas.positions):,} trained models, coloured as in the table. "
        f"The most disputed message is “{page.escape(numbers.shortened(disputed, 60))}”."
    )
