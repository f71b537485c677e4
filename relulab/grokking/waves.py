"""Weights as waves: the discrete Fourier transform, written out.

A wave of frequency k goes up and down k times while the numbers go once round. A row of weights is its mean plus one
wave of each frequency from 1 to half the modulus. A faster wave would take the same values as one of those.
"""

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

from relulab.grokking.network import Weights
from relulab.grokking.sums import Indices
from relulab.nets.arrays import Array

Cut = Literal["keep", "remove", "control"]
WavesOf = Callable[[Array, Indices], Array]


def angles(modulus: int, frequency: int | Indices) -> Array:
    """(..., number) where each number stands on a clock whose hand makes `frequency` turns for one round of them."""
    return 2 * np.pi * np.multiply.outer(frequency, np.arange(modulus)) / modulus


@cache
def _cosines_and_sines(modulus: int) -> tuple[Array, Array]:
    """Each is (frequency, number), and row 0 is frequency 1."""
    turned = angles(modulus, np.arange(1, modulus // 2 + 1))
    return np.cos(turned), np.sin(turned)


def _overlaps(rows: Array, frequencies: Indices) -> tuple[Array, Array]:
    """(row,) how far each row goes with the cosine of its own frequency, and with the sine."""
    cosines, sines = _cosines_and_sines(rows.shape[-1])
    return (rows * cosines[frequencies - 1]).sum(axis=-1), (rows * sines[frequencies - 1]).sum(axis=-1)


def counted_once(modulus: int, frequency: int | Indices) -> Array:
    """1, or ½ for the fastest wave of an even modulus, which goes +1, −1, +1, … and has no sine to share with."""
    return np.where(2 * np.asarray(frequency) == modulus, 0.5, 1.0)


def powers(rows: Array) -> Array:
    """(..., frequency) how strongly each frequency is in each row, whatever the wave's shift."""
    cosines, sines = _cosines_and_sines(rows.shape[-1])
    return (rows @ cosines.T) ** 2 + (rows @ sines.T) ** 2


def spectra(rows: Array, powers_of: Callable[[Array], Array] = powers) -> Array:
    """(..., frequency) the share of a row's variance that each frequency's wave accounts for."""
    modulus = rows.shape[-1]
    strengths = powers_of(rows) * counted_once(modulus, np.arange(1, modulus // 2 + 1))
    totals = strengths.sum(axis=-1, keepdims=True)
    return strengths / np.where(totals > 0, totals, 1)


def main_frequencies(W: Array) -> Indices:
    """(neuron,) the strongest frequency in what each neuron reads."""
    return spectra(W).argmax(axis=-1) + 1


def best_waves(rows: Array, frequencies: Indices) -> Array:
    """(row, number) the wave of each row's frequency that fits that row best."""
    modulus = rows.shape[-1]
    (cosines, sines), (along_cosine, along_sine) = _cosines_and_sines(modulus), _overlaps(rows, frequencies)
    mixed = along_cosine[:, None] * cosines[frequencies - 1] + along_sine[:, None] * sines[frequencies - 1]
    return 2 / modulus * counted_once(modulus, frequencies)[:, None] * mixed


def smooth_wave(row: Array, frequency: int) -> Array:
    """(point, 2) one row's best wave about its mean, also between the numbers, for drawing."""
    modulus, (along_cosine, along_sine) = len(row), _overlaps(row[None], np.array([frequency]))
    between = np.linspace(0, modulus - 1, 60 + 14 * frequency)
    turned = 2 * np.pi * frequency * between / modulus
    mixed = along_cosine * np.cos(turned) + along_sine * np.sin(turned)
    return np.column_stack([between, row.mean() + 2 / modulus * counted_once(modulus, frequency) * mixed])


def shifts(rows: Array, frequencies: Indices) -> Array:
    """(row,) the shift from 0 to 2π at which cos(angle + shift) fits each row best."""
    along_cosine, along_sine = _overlaps(rows, frequencies)
    return np.arctan2(-along_sine, along_cosine) % (2 * np.pi)


def cut(weights: Weights, how: Cut, waves_of: WavesOf = best_waves) -> Weights:
    """Keep only each neuron's main frequency, or remove it, or as a control remove its next strongest instead.

    The frequency is found in what the neuron reads, and the cut is made both there and in what it writes.
    """
    strongest_first = np.argsort(-spectra(weights.W), axis=1, kind="stable") + 1
    frequencies = strongest_first[:, 1 if how == "control" else 0]
    read, written = waves_of(weights.W, frequencies), waves_of(weights.V.T, frequencies).T
    W, V = (read, written) if how == "keep" else (weights.W - read, weights.V - written)
    return Weights(W.astype(np.float32), V.astype(np.float32))


def clock(W: Array, trained: Array, frequency: int) -> Array:
    """(number, 2) each number's weights in `W`, in the plane in which some neurons hold a frequency once trained.

    Both arrays are (neuron, number). Pure waves put the numbers on a circle of radius 1, with 0 at the top.
    """
    along_cosine, along_sine = _overlaps(trained, np.full(len(trained), frequency))
    plane = 2 / W.shape[1] * np.column_stack([along_sine, along_cosine])  # (neuron, 2)
    return np.linalg.lstsq(plane, W - W.mean(axis=1, keepdims=True), rcond=1e-6)[0].T
