"""Choosing a model from the census."""

from collections.abc import Callable
from typing import Any

import marimo as mo

from relulab.text import limits
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.census import Census
from relulab.text.controls.display import clicked_at
from relulab.text.results import plan
from relulab.text.results.derive import sweep_rows
from relulab.text.results.export import sweep_csv
from relulab.text.results.run import Run
from relulab.text.views import census_map

_EXAMPLE_SEED = 8  # with the default run's 42, the pair that the lesson is about


def seed_box(seed: int, label: str, on_pick: Callable[[int], None] | None = None) -> mo.ui.number:
    def picked(value: Any) -> None:
        if on_pick and value is not None:
            on_pick(int(value))

    return mo.ui.number(
        0, limits.SEED, 1, value=seed, debounce=True, label=label, on_change=picked, full_width=on_pick is None
    )


def pair_boxes(census: Census, own_seed: int) -> mo.ui.array:
    return mo.ui.array(
        [seed_box(own_seed, "Seed"), seed_box(census.contrasting_seed(own_seed, _EXAMPLE_SEED), "beside seed")]
    )


def clickable_map(atlas: Atlas, seed: int) -> mo.ui.matplotlib:
    return mo.ui.matplotlib(census_map.draw(atlas, seed).axes[0], debounce=True)


def clicked_seed(atlas: Atlas, seed_map: mo.ui.matplotlib) -> int | None:
    if not (at := clicked_at(seed_map)):
        return None
    axes = seed_map.axes
    units_per_pixel = axes.viewLim.width / axes.bbox.width, axes.viewLim.height / axes.bbox.height
    return atlas.seed_near(*at, units_per_pixel)


def large_census_size(run: Run) -> int:
    """Ten times the default sweep: 10,000 for a small model."""
    shape = len(run.subject.vocabulary.words), run.settings.hidden
    return min(max(10 * plan.default_sweep(*shape), 5), plan.largest_sweep(*shape))


def download(census: Census) -> mo.download:
    def content() -> bytes:
        return sweep_csv(sweep_rows(census), census.saved.vocabulary.words, census.saved.hidden)

    return mo.download(content, "sweep.csv", "text/csv", label="These seeds as CSV")
