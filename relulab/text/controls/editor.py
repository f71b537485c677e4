"""Editing weights by hand."""

from typing import Any

import marimo as mo

from relulab.kit import numbers
from relulab.text.analysis.editing import WeightSheet, fits_hand_chosen
from relulab.text.analysis.neurons import leading_words
from relulab.text.analysis.subject import Subject

_BOUND = 1000.0


def start_picker(subject: Subject) -> mo.ui.dropdown:
    starts = ["trained", "hand-chosen"] if fits_hand_chosen(subject) else ["trained"]
    return mo.ui.dropdown(starts, value="trained", label="Start from")


def word_picker(subject: Subject, most: int = 4) -> mo.ui.multiselect:
    words = subject.vocabulary.words
    chosen = [words[word] for word in leading_words(subject, most)]
    return mo.ui.multiselect(subject.vocabulary.position, chosen, label="Words", max_selections=most)


def weight_grids(sheet: WeightSheet) -> mo.ui.dictionary:
    def grid(values: list[list[float]], rows: list[str], columns: list[str]) -> mo.ui.matrix:
        bound = max(_BOUND, *(abs(value) for row in values for value in row))
        return mo.ui.matrix(
            values, min_value=-bound, max_value=bound, step=0.1, precision=2, row_labels=rows, column_labels=columns
        )

    words = [numbers.shortened(sheet.start.vocabulary.words[word], 8) for word in sheet.words]
    return mo.ui.dictionary(
        {
            "neurons": grid(sheet.grid, [f"neuron {neuron}" for neuron in sheet.neurons], [*words, "bias", "writes"]),
            "output": grid([[sheet.output_bias]], ["output"], ["bias"]),
        }
    )


def edited(sheet: WeightSheet, grids: mo.ui.dictionary) -> Subject:
    typed: dict[str, Any] = grids.value
    return sheet.edited(typed["neurons"], typed["output"][0][0])
