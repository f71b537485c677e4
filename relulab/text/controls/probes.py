"""Choosing what a linear probe looks for."""

from collections.abc import Mapping
from typing import Any

import marimo as mo

from relulab.errors import RelulabError
from relulab.kit import page
from relulab.text.analysis import probes
from relulab.text.analysis.subject import Subject
from relulab.text.data.words import normalize_words
from relulab.text.views import probes as probe_view

_LABEL, _WORD, _LENGTH, _DIGIT = (
    "its label",
    "whether a word occurs",
    "whether it is longer than the median",
    "whether it has a digit",
)


def property_controls(subject: Subject) -> mo.ui.dictionary:
    return mo.ui.dictionary(
        {
            "property": mo.ui.dropdown(
                [_LABEL, _WORD, _LENGTH, _DIGIT], label="For each message, read", full_width=True
            ),
            "word": mo.ui.text(subject.vocabulary.words[0], debounce=400, label="Word", full_width=True),
        }
    )


def panel(controls: mo.ui.dictionary) -> str:
    return page.stack(controls["property"], controls["word"] if controls["property"].value == _WORD else "")


def result(subject: Subject, choice: Mapping[str, Any]) -> str:
    if choice["property"] is None:
        return page.panel(
            "Choose a property to fit a probe. Would you expect the neurons to hold the label? The length?"
        )
    if choice["property"] == _WORD:
        try:
            (word,) = normalize_words([choice["word"]], subject.vocabulary.tokenizer)
        except RelulabError:
            return page.note("Type one word, as it would be counted in a message.", warning=True)
        return probe_view.result(subject, probes.contains(word, subject.vocabulary.tokenizer))
    properties = {
        _LABEL: probes.is_positive,
        _LENGTH: probes.longer_than_median(subject.train),
        _DIGIT: probes.has_digit,
    }
    return probe_view.result(subject, properties[choice["property"]])
