"""The circles lab's controls."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_args

import marimo as mo
import numpy as np

from relulab.circles.experiment import POINTS, History, Points, Setup, Shape, make_points
from relulab.circles.study import Study, run_study
from relulab.circles.views.study import OUTCOME_NAMES
from relulab.kit import numbers, page
from relulab.text import limits
from relulab.text.controls.display import progress

SetSetup = Callable[[Callable[[Setup], Setup]], None]

_MOST_UPDATES = 5000
_QUICK_UPDATES = 50
_STUDIED_WIDTHS = (2, 3, 4, 8)
_FRAMES = 40  # in one play-through


def setup_controls(setup: Setup, set_setup: SetSetup) -> list[mo.Html]:
    def changes(field: str, kind: Callable[[Any], Any]) -> Callable[[Any], None]:
        def change(value: Any) -> None:
            if value is not None:  # a cleared box keeps the last value
                fields: dict[str, Any] = {field: kind(value)} | ({"weight_seed": None} if field == "seed" else {})
                set_setup(lambda old: replace(old, **fields))

        return change

    def number(field: str, label: str, low: float, high: float, step: float | None) -> mo.ui.number:
        on_change = changes(field, int if step == 1 else float)
        # No debounce: it would deliver a typed value after the click that follows it, and so undo Reset.
        return mo.ui.number(low, high, step, getattr(setup, field), label=label, on_change=on_change, full_width=True)

    return [
        mo.ui.dropdown(
            list(get_args(Shape)), setup.shape, label="Data", on_change=changes("shape", str), full_width=True
        ),
        number("noise", "Noise", 0, 0.5, 0.01),
        number("seed", "Seed", 0, limits.SEED, 1),
        number("width", "Neurons", 1, 16, 1),
        number("rate", "Rate", 0.0001, 1000, 0.0001),
        number("updates", "Updates", 1, _MOST_UPDATES, 1),
        mo.ui.checkbox(setup.hidden_biases, label="Hidden biases", on_change=changes("hidden_biases", bool)),
    ]


def ticker(history: History, set_step: Callable[[Callable[[int], int]], None]) -> mo.ui.refresh:
    """Advances the step for as long as it is on the page, and starts again after the last."""
    last = len(history.weights) - 1
    stride = max(1, last // _FRAMES)
    return mo.ui.refresh(
        default_interval="0.4s",
        on_change=lambda _: set_step(lambda step: 0 if step >= last else min(last, step + stride)),
    )


def step_row(slider: mo.ui.slider, play: mo.ui.switch, ticks: mo.ui.refresh) -> str:
    unseen = f'<div class="rl-hidden">{ticks if play.value else ""}</div>'
    return page.columns(page.named("play", f"{play}{unseen}"), page.named("step", f"{slider}"), widths=(1, 9))


def nearest_point(points: Points, x: float, y: float) -> int:
    return int(np.hypot(*(points.coordinates - [x, y]).T).argmin())


def point_box(chosen: int, on_pick: Callable[[int], None]) -> mo.ui.number:
    return mo.ui.number(
        0, POINTS - 1, 1, chosen, debounce=True, label="Point", on_change=lambda value: on_pick(int(value or 0))
    )


def study_key(setup: Setup) -> Setup:
    """The setup without what a study itself varies."""
    return replace(setup, width=Setup().width, weight_seed=None)


def is_quick(setup: Setup) -> bool:
    return setup.updates <= _QUICK_UPDATES


def patient(setup: Setup) -> Setup:
    return replace(setup, rate=0.001, updates=1000)


def studies(setup: Setup) -> dict[int, Study]:
    return {width: _study(replace(study_key(setup), width=width)) for width in sorted({*_STUDIED_WIDTHS, setup.width})}


@lru_cache(maxsize=32)  # loading a seed changes the setup, and must not train the study again
def _study(setup: Setup) -> Study:
    seeds = range(500 if is_quick(setup) else 200)
    with progress(f"Training {len(seeds)} starts with {numbers.counted(setup.width, 'neuron')}", len(seeds)) as advance:
        return run_study(setup, make_points(setup, np.random.RandomState(setup.seed)), seeds, advance)


def start_picker(study: Study, setup: Setup, set_setup: SetSetup, each: int = 6) -> mo.ui.dropdown:
    options: dict[str, int | None] = {f"seed {setup.seed}'s own start": None}
    for outcome, name in OUTCOME_NAMES.items():
        rows = [row for row, own in enumerate(study.outcomes) if own == outcome]
        for row in (row for at, row in enumerate(rows) if at < each or study.seeds[row] == setup.weight_seed):
            options[f"start {study.seeds[row]}: {name} ({numbers.percent(study.accuracies[row])})"] = study.seeds[row]
    chosen = next((label for label, seed in options.items() if seed == setup.weight_seed), None)
    return mo.ui.dropdown(
        options, chosen, label="Load a start into the page above", full_width=True,
        on_change=lambda seed: set_setup(lambda old: replace(old, weight_seed=seed)),
    )  # fmt: skip
