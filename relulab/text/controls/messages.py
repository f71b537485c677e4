"""The searchable table of messages."""

from collections.abc import Callable, Sequence
from typing import Any

import marimo as mo

from relulab.kit import numbers, page
from relulab.text.analysis.neurons import leading_neurons
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.results.export import records_csv
from relulab.text.results.schema import Archives


def neuron_picker(subject: Subject, most: int, label: str = "Neurons") -> mo.ui.multiselect:
    """Starts on the most influential neurons."""
    chosen = [f"neuron {neuron}" for neuron in leading_neurons(subject, most)]
    return mo.ui.multiselect(
        {f"neuron {neuron}": neuron for neuron in range(subject.hidden)}, chosen, label=label, max_selections=most
    )


def if_partial(picker: mo.ui.multiselect, most: int) -> object:
    """A picker is only worth showing when there is more than it can select."""
    return picker if len(picker.options) > most else ""


def _as_literal(text: str) -> mo.Html:
    # Left alone, the table turns addresses into links and fetches images. It is out of the stylesheet's reach.
    style = "white-space:pre;display:block;overflow:hidden;text-overflow:ellipsis;max-width:300px;max-height:1.5em"
    return mo.Html(f'<span style="{style}">{page.escape(numbers.shortened(text, 1000))}</span>')


def table(subject: Subject, split: Split, neurons: Sequence[int], on_pick: Callable[[str], None]) -> mo.ui.table:
    traced = subject.trace_messages(split)
    values = {"score": traced.logit} | {f"neuron {neuron}": traced.activations[:, neuron] for neuron in sorted(neurons)}
    columns: dict[str, list[Any]] = {
        "message": [message.text for message in split.messages],
        "label": [subject.class_names[message.label] for message in split.messages],
        **{name: column.tolist() for name, column in values.items()},
    }
    formats: dict[str, str | Callable[..., Any]] = {"message": _as_literal, "label": _as_literal}
    formats |= {name: numbers.score if name == "score" else numbers.fixed for name in values}

    def picked(rows: Any) -> None:
        if rows:  # a search clears the selection, and the last message stays
            on_pick(rows[0]["message"])

    return mo.ui.table(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        selection="single",
        page_size=8,
        column_widths={"message": 310, "label": 90} | dict.fromkeys(values, 92),
        format_mapping=formats,
        show_column_summaries=False,
        show_data_types=False,
        show_download=False,  # its CSV would let a message run as a spreadsheet formula
        on_change=picked,
    )


def download(archives: Archives) -> mo.download:
    return mo.download(lambda: records_csv(archives), "records.csv", "text/csv", label="Saved records as CSV")
