"""The first screen: a message, the network, and an intervention."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import marimo as mo
from torch import Tensor

from relulab.kit import numbers, page
from relulab.text import limits
from relulab.text.analysis.census import Census
from relulab.text.analysis.examples import varied_examples
from relulab.text.analysis.interventions import Intervention, Method, effect_on_split
from relulab.text.analysis.subject import Subject
from relulab.text.controls.display import show, unique_options
from relulab.text.data.counts import Split
from relulab.text.network.model import Trace
from relulab.text.views import census as census_view
from relulab.text.views import diagram, message
from relulab.text.views import intervention as intervention_view

_METHODS: dict[str, Method] = {
    "zero": "zero",
    "the training mean": "mean",
    "a random message's (resample)": "resample",
    "a multiple of their own (scale)": "scale",
    "another message's (patch)": "patch",
}
_MOST_CHECKBOXES = 4
_remembered_effect = lru_cache(maxsize=1)(effect_on_split)  # typing changes the message, not the split


@dataclass(frozen=True)
class Question:
    """What the workbench's controls ask."""

    subject: Subject
    text: str
    intervention: Intervention
    split: Split

    @cached_property
    def counts(self) -> Tensor:
        return self.subject.counts(self.text)


def message_box(text: str) -> mo.ui.text_area:
    return mo.ui.text_area(text, rows=4, debounce=False, full_width=True, label="Type a message")


def example_picker(subject: Subject, on_pick: Callable[[str], None]) -> mo.ui.dropdown:
    negative, positive = (numbers.shortened(name, 16) for name in subject.class_names)
    outcomes = {(1, 1): f"caught {positive}", (1, 0): f"missed {positive}", (0, 1): "false alarm", (0, 0): negative}
    examples = varied_examples(subject)
    labels = [
        f"{outcomes[label, called]}: {numbers.shortened(' '.join(text.split()), 24)}"
        for text, label, called in examples
    ]
    options = dict(zip(unique_options(labels), (example.text for example in examples), strict=True))
    return mo.ui.dropdown(
        options,
        label="or pick one from the data",
        full_width=True,
        on_change=lambda text: None if text is None else on_pick(text),
    )


def split_picker(subject: Subject) -> mo.ui.dropdown:
    return mo.ui.dropdown({"held-out": subject.test, "training": subject.train}, value="held-out", label="Split")


def neuron_choice(subject: Subject) -> mo.ui.array | mo.ui.multiselect:
    names = {f"neuron {neuron}": neuron for neuron in range(subject.hidden)}
    if subject.hidden <= _MOST_CHECKBOXES:
        return mo.ui.array([mo.ui.checkbox(label=name) for name in names])
    return mo.ui.multiselect(names, label="Neurons")


def ticked(choice: Sequence[Any]) -> tuple[int, ...]:
    """The neurons in the value of `neuron_choice`: a tick for each neuron, or the chosen ones' numbers."""
    if all(isinstance(value, bool) for value in choice):
        return tuple(neuron for neuron, is_ticked in enumerate(choice) if is_ticked)
    return tuple(sorted(choice))


def method_controls(subject: Subject) -> tuple[mo.ui.dropdown, mo.ui.slider, mo.ui.number, mo.ui.text]:
    return (
        mo.ui.dropdown(_METHODS, value="zero", label="Replace their values with", full_width=True),
        mo.ui.slider(-2, 3, 0.1, value=0.5, show_value=True, label="Times"),
        mo.ui.number(0, limits.SEED, 1, value=0, label="Seed that draws a training message", full_width=True),
        mo.ui.text(
            subject.vocabulary.words[-1], debounce=False, full_width=True, label="Take the values from this message"
        ),
    )


def prediction_form() -> mo.ui.dictionary:
    return mo.ui.dictionary(
        {
            "score": mo.ui.dropdown(intervention_view.SCORE_GUESSES, label="The score"),
            "class": mo.ui.dropdown(intervention_view.CLASS_GUESSES, label="The class"),
            "reveal": mo.ui.button(value=False, on_click=lambda _: True, label="Reveal"),
        }
    )


def control_panel(
    box: mo.ui.text_area,
    examples: mo.ui.dropdown,
    neurons: mo.ui.array | mo.ui.multiselect,
    method: mo.ui.dropdown,
    factor: mo.ui.slider,
    draw: mo.ui.number,
    donor: mo.ui.text,
    predict_first: mo.ui.switch,
) -> str:
    details = {"resample": draw, "scale": factor, "patch": donor}
    choice = page.row(*neurons.elements) if isinstance(neurons, mo.ui.array) else f"{neurons}"
    return page.stack(
        page.named("message-box", f"{box}"),
        page.named("examples", f"{examples}"),
        page.panel(
            page.caption("Intervene (weights fixed)"),
            page.named("neuron-choice", choice),
            page.named("method", f"{method}"),
            page.named("method-detail", f"{details[method.value]}") if method.value in details else "",
            predict_first,
        ),
    )


def layout(
    question: Question,
    before: Trace,
    census: Census | None,
    prediction: mo.ui.dictionary | None,
    controls: str,
    split: mo.ui.dropdown,
) -> mo.Html:
    subject, text, intervention = question.subject, question.text, question.intervention
    names = subject.class_names
    guess: Mapping[str, Any] = prediction.value if prediction is not None else {}
    is_asking = not all(guess.values())
    after = intervention.apply(subject, [text], before) if intervention.neurons and not is_asking else None
    effect = _remembered_effect(subject, question.split, intervention)

    network = page.panel(
        page.named("marked", message.marked(subject.vocabulary, text, fixed_height=True)),
        page.named("diagram", diagram.network(subject, question.counts, after, intervention.neurons if after else ())),
        diagram.legend(subject),
    )
    context = page.named("familiarity", message.familiarity(subject, text)) + (
        census_view.vote(census, text) if census else ""
    )

    results = [intervention_view.on_message(names, before, after)]
    if is_asking and prediction is not None:
        asked = f"<b>With {intervention_view.describe(intervention)}, what will happen?</b>"
        results.append(page.named("guess", page.note(page.stack(asked, *prediction.elements.values()), warning=True)))
    else:
        results += [intervention_view.on_split(names, effect, shown=after is not None), page.named("split", f"{split}")]
        if after is None:
            results.append(page.small("Choose a neuron on the left to fill in “after”."))
        elif guess:
            results.append(intervention_view.mark_prediction(subject, intervention, before, after, guess))
        elif intervention.method == "zero":
            results.append(page.small("Zero can mislead. Does the training mean tell the same story?"))

    top = page.columns(controls, page.stack(network, context), page.stack(*results), widths=(26, 62, 29))
    changed = intervention_view.changed_messages(names, question.split, intervention, effect) if after else ""
    return show(page.named("workbench", page.stack(top, changed)))
