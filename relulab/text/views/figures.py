"""Figures for print. Only the report uses them, so a lab needs no matplotlib."""

import base64
import io

from matplotlib.figure import Figure

from relulab.text.analysis.atlas import Atlas
from relulab.text.views.census_map import KIND_COLOURS, X_TITLE, Y_TITLE, description

_INK = "#586272"


def census_image(atlas: Atlas, seed: int) -> str:
    figure = Figure(figsize=(5.5, 4.0), facecolor="none")
    axes = figure.add_axes((0.135, 0.125, 0.855, 0.865), facecolor="none")
    size = min(7.0, max(2.0, 130 / len(atlas.positions) ** 0.5))
    for group in atlas.groups:
        x, y = atlas.positions[group.rows].T
        axes.plot(x, y, "o", color=KIND_COLOURS[group.kind], markersize=size, markeredgewidth=0, alpha=0.8)
    axes.axhline(0, color=_INK, linewidth=0.8)
    axes.axvline(0, color=_INK, linewidth=0.8)
    own = atlas.positions[atlas.census.row_of[seed]]
    axes.plot(*own, "o", markersize=12, markerfacecolor="none", markeredgecolor="black", markeredgewidth=2)
    # The disputed message is named beside the figure, where the browser has fonts for every script.
    axes.set_xlabel(X_TITLE, color=_INK)
    axes.set_ylabel(Y_TITLE, color=_INK)
    axes.tick_params(colors=_INK, length=0)
    axes.spines[:].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=200, metadata={"Software": None})
    return f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}" alt="{description(atlas)}">'
