"""Inside the network: one neuron's weights as a wave, its spectrum, the clock, and all neurons side by side."""

import numpy as np

from relulab.grokking import waves
from relulab.grokking.sums import Indices
from relulab.grokking.verdicts import ONE_WAVE
from relulab.kit import numbers, page, svg
from relulab.kit.heat_map import heat_map
from relulab.nets.arrays import Array

_SIZE = (400, 230)
_MAP_LEFT, _MAP_TOP, _MAP_HEIGHT = 30, 22, 205
_LABEL_ROOM = 17  # between two numbers on the clock


def verdict(neuron: int, step: int, spectrum: Array, every_spectrum: Array) -> str:
    strongest, main = float(spectrum.max()), int(spectrum.argmax()) + 1
    opening = f"After {numbers.counted(step, 'step')}, neuron {neuron} is"
    if not strongest:
        said = f"{opening} <b>flat:</b> it gives every number the same weight."
    elif strongest >= ONE_WAVE:
        said = f"{opening} <b>nearly one wave:</b> frequency {main} accounts for {page.percent(strongest, 0)} of it."
    else:
        said = (
            f"{opening} <b>no single wave:</b> the strongest frequency, {main}, accounts for only "
            f"{page.percent(strongest, 0)} of it."
        )
    is_a_wave = every_spectrum.max(axis=1) >= ONE_WAVE
    used = len(set(every_spectrum.argmax(axis=1)[is_a_wave].tolist()))
    census = f"In <b>{is_a_wave.sum()} of {len(is_a_wave)}</b> neurons, one wave accounts for {ONE_WAVE:.0%} or more."
    between = f"Between them they use {used} of the {len(spectrum)} frequencies." if is_a_wave.sum() > 1 else ""
    return page.finding("verdict", said, census, between)


def weights(name: str, row: Array, reach: float, frequency: int | None = None, size: tuple[int, int] = _SIZE) -> str:
    """A bar for each number's weight and, given a frequency, the wave of it that fits best."""
    modulus = len(row)
    axes = svg.Axes(size, (-0.5, modulus - 0.5), (-reach, reach))
    parts = axes.frame("number", "weight", whole_x=True)
    for sign in (1, -1):
        chosen = [(at, value) for at, value in enumerate(row.tolist()) if value * sign > 0]
        bars = (svg.box(axes.x(at - 0.36), axes.y(value), axes.x(at + 0.36), axes.y(0)) for at, value in chosen)
        parts.append(svg.filled("".join(bars), page.sign_class(sign), 'opacity=".75"'))
    if frequency:
        curve = axes.place(np.clip(waves.smooth_wave(row, frequency), (0, -reach), (modulus, reach)))
        parts.append(svg.stroke(svg.polyline(curve), width=1.6, extra='stroke-linejoin="round"'))
    description = f"The neuron's weight for each number, from {numbers.fixed(row.min())} to {numbers.fixed(row.max())}."
    return svg.drawing(name, size, description, parts, zoom=1.1)


def what_a_frequency_is(frequency: int, modulus: int, fit: float) -> str:
    times = {1: "once", 2: "twice"}.get(frequency, f"{frequency} times")
    return (
        f"The line is a wave that goes up and down {times} while the numbers go from 0 round to {modulus}, which is 0 "
        f"again. So its <b>frequency</b> is {frequency}. It has been slid sideways and stretched to fit the bars as "
        f"well as it can, and accounts for <b>{page.percent(fit, 0)}</b> of their variance."
    )


def _spectrum_axes(count: int) -> svg.Axes:
    return svg.Axes(_SIZE, (0.5, count + 0.5), (0, 100))


def spectrum(shares: Array, chosen: int) -> str:
    axes = _spectrum_axes(len(shares))
    parts = axes.frame("frequency", "% accounted for", whole_x=True)
    bars = {
        frequency: svg.box(axes.x(frequency - 0.4), axes.y(100 * each), axes.x(frequency + 0.4), axes.y(0))
        for frequency, each in enumerate(shares.tolist(), 1)
    }
    parts += [
        svg.filled(bars.pop(chosen)),
        svg.filled("".join(bars.values()), "rl-muted", 'opacity=".55"'),
        svg.label(axes.x(chosen), axes.y(100 * shares[chosen - 1]) - 9, str(chosen), "rl-halo", svg.BOLD),
    ]
    description = f"The spectrum. Frequency {shares.argmax() + 1} is the strongest."
    return svg.drawing("spectrum", _SIZE, description, parts, "frequency", zoom=1.1)


def picked_frequency(point: tuple[float, float], count: int) -> int:
    return int(np.abs(_spectrum_axes(count).x(np.arange(1, count + 1)) - point[0]).argmin()) + 1


def clock(places: Array) -> str:
    """`places` is (number, 2). Where numbers crowd, only the smallest is named."""
    plane = svg.Plane(max(float(np.hypot(*places.T).max()), 1e-9), side=340, margin=26)
    positions, named = plane.place(places), list[Array]()
    parts = [plane.axes(), svg.dots(positions, "rl-muted", 5)]
    parts += [plane.arrow(places[at], places[at + 1], "rl-good", 2) for at in range(3)]
    for number, (place, position) in enumerate(zip(places, positions, strict=True)):
        outside = position + 13 * place * (1, -1) / (np.hypot(*place) or 1)
        if not named or np.hypot(*(np.array(named) - outside).T).min() >= _LABEL_ROOM:
            named.append(outside)
            classes, weight = ("rl-good", svg.BOLD) if number <= 3 else ("", "")
            parts.append(svg.label(outside[0], outside[1], str(number), classes, f'font-size="11.5" {weight}'))
    return svg.drawing("clock", plane.size, "Each number, placed by its weights.", parts, zoom=1)


def clock_caption(frequency: int, modulus: int, neurons: int) -> str:
    return (
        f"Each number is placed by its weights in the {neurons} neurons whose strongest frequency ends up as "
        f"{frequency}. If those are waves, the numbers stand round a clock, and adding 1 turns it by "
        f"{frequency}/{modulus} of a circle. Where they crowd, only the smallest is named."
    )


def _map_width(is_narrow: bool) -> int:
    return 360 if is_narrow else 960


def all_neurons(W: Array, frequencies: Indices, is_narrow: bool, chosen: int | None = None) -> str:
    """A column for each neuron, with `frequencies` in order. With a `chosen` column, a click chooses another."""
    width = _map_width(is_narrow)
    column, bottom, modulus = width / len(W), _MAP_TOP + _MAP_HEIGHT, W.shape[1]
    strengths = W.T / (np.percentile(np.abs(W), 99) or 1)
    parts = [
        heat_map(strengths, width, _MAP_HEIGHT, (_MAP_LEFT, _MAP_TOP), is_bold=True),
        svg.label(2, 9, "number", "rl-muted", svg.LEFT),
        svg.label(_MAP_LEFT + width / 2, bottom + 32, "neurons, in order of their frequency", "rl-muted"),
    ]
    for number in svg.ticks(0, modulus - 1, 4, whole=True):
        y = _MAP_TOP + (number + 0.5) * _MAP_HEIGHT / modulus
        parts.append(svg.label(_MAP_LEFT - 5, y, f"{number:.0f}", "rl-muted", svg.RIGHT))
    last_label = -np.inf
    for frequency in np.unique(frequencies).tolist():
        x = _MAP_LEFT + column * (np.flatnonzero(frequencies == frequency).mean() + 0.5)
        if x - last_label >= 22:
            parts.append(svg.label(last_label := x, bottom + 12, str(frequency), "rl-muted"))
    if chosen is not None:
        left = _MAP_LEFT + column * chosen
        parts.append(svg.stroke(svg.box(left - 0.5, _MAP_TOP - 2, left + column + 0.5, bottom + 2), width=1.5))
    size, description = (_MAP_LEFT + width + 10, bottom + 42), "Each neuron's weight for each number."
    return svg.drawing("neurons", size, description, parts, "" if chosen is None else "neuron", zoom=1.2)


def picked_column(point: tuple[float, float], columns: int, is_narrow: bool) -> int:
    return min(max(int((point[0] - _MAP_LEFT) / _map_width(is_narrow) * columns), 0), columns - 1)
