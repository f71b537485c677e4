"""The map of all seeds, as a matplotlib figure."""

import base64
import io

from matplotlib.figure import Figure

from relulab.kit import numbers, page
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.mechanisms import Kind
from relulab.text.views import figures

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
_INK = "#767c87"  # readable on both the light and the dark page


def draw(atlas: Atlas, seed: int | None = None) -> Figure:
    figure = Figure(figsize=(5.5, 4.0), dpi=100, facecolor="none")
    axes = figure.add_axes((0.135, 0.125, 0.855, 0.865), facecolor="none")
    positions = atlas.positions.numpy()
    size = min(7.0, max(2.0, 130 / len(positions) ** 0.5))
    for group in atlas.groups:
        x, y = positions[group.rows.numpy()].T
        axes.plot(x, y, "o", color=KIND_COLOURS[group.kind], markersize=size, markeredgewidth=0, alpha=0.8)
    axes.axhline(0, color=_INK, linewidth=0.8)
    axes.axvline(0, color=_INK, linewidth=0.8)
    if seed in atlas.census.row_of:
        figures.ring(axes, *positions[atlas.census.row_of[seed]])
    axes.set_xlabel("output bias: the score with every neuron off", color=_INK)
    # The disputed message is named beside the figure, where the browser has fonts for every script.
    axes.set_ylabel("score of the most disputed message", color=_INK)
    axes.tick_params(colors=_INK, length=0)
    axes.spines[:].set_visible(False)
    return figure


def description(atlas: Atlas) -> str:
    disputed = atlas.census.saved.vocabulary.spell(atlas.disputes[0].bag)
    return (
        f"Each dot is one of {len(atlas.positions):,} trained models, "
        "coloured as in the table. Across: its output bias. "
        f"Up: its score for “{page.escape(numbers.shortened(disputed, 60))}”."
    )


def as_image(atlas: Atlas, seed: int) -> str:
    png = io.BytesIO()
    draw(atlas, seed).savefig(png, format="png", dpi=200, metadata={"Software": None})
    return f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}" alt="{description(atlas)}">'
