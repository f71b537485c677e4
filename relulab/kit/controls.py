"""Controls as plain HTML, drawn from the state. `scripts/page.js` reports what the reader does to them.

A control holds no value of its own, so it cannot show one that is not in use. Labels are text unless noted.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from relulab.kit.page import escape, toolbar, verbatim
from relulab.kit.state import Number, State, keys_of, spelled


def _label_of(state: State, name: str, label: str | None) -> str:
    return keys_of(state)[name].label if label is None else label


def _field(name: str, label: str, control: str, classes: str = "") -> str:
    return (
        f'<div class="rl-field {classes}" id="{name}-field">'
        f'<label for="{name}-control">{escape(label)}</label>{control}</div>'
    )


def _bound_to(name: str) -> str:
    return f'id="{name}-control" data-key="{escape(name)}"'


def box(
    name: str,
    label: str,
    text: str,
    number: Number | None = None,
    placeholder: str = "",
    error: str = "",
    is_live: bool = False,
) -> str:
    """A line of text. Browsers' own number boxes drop the letters of 1e-3, so numbers are typed here too.

    What is typed counts once the reader presses Enter or leaves the box. A live box, such as a search, does not wait.
    """
    attributes = f'{_bound_to(name)} value="{verbatim(text)}" placeholder="{escape(placeholder)}"'
    attributes += " data-live" if is_live else ""
    if number:
        attributes += f' data-number="{json.dumps([number.low, number.high, number.step])}"'
        attributes += ' inputmode="numeric"' if number.whole and number.low >= 0 else ""
    if error:
        attributes += f' aria-invalid="true" aria-describedby="{name}-error"'
    complaint = f'<p class="rl-error" id="{name}-error">{escape(error)}</p>' if error else ""
    control = f'<input type="text" autocomplete="off" spellcheck="false" {attributes}>{complaint}'
    return _field(name, label, control, "rl-number" if number else "")


def number(state: State, name: str, label: str | None = None, value: float | None = None, placeholder: str = "") -> str:
    """`value` is the one in use where the state leaves the choice open."""
    field = keys_of(state)[name]
    if not isinstance(field.kind, Number):
        raise TypeError(f"{name} is not a number")
    text = spelled(state, name) if value is None else field.write(value)
    return box(name, _label_of(state, name, label), text, field.kind, placeholder)


def text(
    state: State,
    name: str,
    label: str | None = None,
    value: str | None = None,
    placeholder: str = "",
    is_live: bool = False,
) -> str:
    shown = spelled(state, name) if value is None else value
    return box(name, _label_of(state, name, label), shown, placeholder=placeholder, is_live=is_live)


def text_area(name: str, label: str, text: str, rows: int = 3) -> str:
    # HTML drops a line break that opens a text area, so give it one to drop.
    area = f'<textarea {_bound_to(name)} rows="{rows}" spellcheck="false" dir="auto">\n{verbatim(text)}</textarea>'
    return _field(name, label, area)


def dropdown(name: str, label: str, options: Mapping[str, str], chosen: str) -> str:
    """`options` maps each value to its words."""
    listed = options if chosen in options else {chosen: chosen or "–", **options}
    items = "".join(
        f'<option value="{verbatim(value)}"{" selected" if value == chosen else ""}>{escape(words)}</option>'
        for value, words in listed.items()
    )
    return _field(name, label, f"<select {_bound_to(name)}>{items}</select>")


def select(state: State, name: str, options: Mapping[Any, str], label: str | None = None, value: Any = None) -> str:
    field = keys_of(state)[name]
    chosen = spelled(state, name) if value is None else field.write(value)
    spelled_options = {field.write(option): words for option, words in options.items()}
    return dropdown(name, _label_of(state, name, label), spelled_options, chosen)


def slider(
    state: State, name: str, steps: Sequence[float], label: str | None = None, value: float | None = None
) -> str:
    """Moves through `steps` in their order. A value from a link that lies between them becomes one more."""
    field = keys_of(state)[name]
    current = getattr(state, name) if value is None else value
    if current not in steps:
        steps = sorted([*steps, current], reverse=steps[0] > steps[-1])
    if isinstance(steps, range):
        scale = f'min="{steps.start}" max="{steps[-1]}" step="{steps.step}" value="{current}"'
    else:
        spellings = ",".join(map(field.write, steps))
        scale = f'min="0" max="{len(steps) - 1}" value="{steps.index(current)}" data-steps="{spellings}"'
    control = (
        f'<input type="range" {_bound_to(name)} {scale} aria-valuetext="{field.write(current)}">'
        f'<b aria-hidden="true">{field.write(current)}</b>'
    )
    return _field(name, _label_of(state, name, label), control, "rl-slider")


def replay(state: State, name: str, steps: Sequence[int], is_playing: bool) -> str:
    """Play or Pause, beside a slider whose key is None at the last step. The lab's `frames` gives the same steps."""
    button = action("Pause", "pause") if is_playing else action("Play", "play")
    step = steps[-1] if getattr(state, name) is None else None
    return toolbar(
        f'<div style="width:64px">{button}</div>', slider(state, name, steps, value=step)
    )  # as wide as Pause


def tick(name: str, label: str, is_ticked: bool) -> str:
    control = f'<input type="checkbox" {_bound_to(name)}{" checked" if is_ticked else ""}>'
    return f'<label class="rl-check" id="{name}-field">{control}{escape(label)}</label>'


def checkbox(state: State, name: str, label: str | None = None) -> str:
    return tick(name, _label_of(state, name, label), getattr(state, name))


def checkboxes(state: State, name: str, options: Mapping[int, str], label: str | None = None) -> str:
    """A box for each member that a `Several` key may hold."""
    boxes = "".join(
        f'<label class="rl-check"><input type="checkbox" data-key="{name}" data-member="{member}"'
        f"{' checked' if member in getattr(state, name) else ''}>{escape(words)}</label>"
        for member, words in options.items()
    )
    title = escape(_label_of(state, name, label))
    return f'<div class="rl-row" role="group" id="{name}-field" aria-label="{title}">{boxes}</div>'


def undoable(control: str) -> str:
    """For a control whose change replaces something that the reader may want back. The browser's Back undoes it."""
    return f"<div data-undoable>{control}</div>"


def _button(content: str, attributes: str, look: str) -> str:
    return f'<button type="button" class="rl-button {look and f"rl-{look}"}" {attributes}>{content}</button>'


def setting(changes: Mapping[str, object]) -> str:
    """The attribute that makes an element set these keys. A shape in a drawing also needs a role and a tabindex."""
    pairs = [[name, None if value is None else str(value)] for name, value in changes.items()]
    return f'data-set="{verbatim(json.dumps(pairs))}"'


def setter(content: str, changes: Mapping[str, object], look: str = "", pressed: bool | None = None) -> str:
    """A button that sets keys, or for None restores their defaults. `content` is HTML.

    `look` is "", "primary", "link", "quote" or "cell".
    """
    state = "" if pressed is None else f' aria-pressed="{str(pressed).lower()}"'
    return _button(content, setting(changes) + state, look)


def choice(state: State, words: str, look: str = "", **values: object) -> str:
    """A button that sets these keys, and looks pressed while they hold."""
    holds = all(getattr(state, name) == value for name, value in values.items())
    return setter(words, {name: keys_of(state)[name].write(value) for name, value in values.items()}, look, holds)


def reset(state: State) -> str:
    """It keeps the topic and the theme."""
    return setter("Reset", dict.fromkeys(name for name in keys_of(state) if name not in keys_of(State())))


def action(content: str, name: str, value: object = "", look: str = "") -> str:
    """A button for what a link must never do: start work, or save. It calls the lab's `act`. `content` is HTML."""
    return _button(content, f'data-action="{name}" data-value="{verbatim(str(value))}"', look)


def upload(name: str, label: str, most_bytes: int) -> str:
    """Calls the lab's `act` with the file's name and content."""
    return _field(name, label, f'<input type="file" id="{name}-control" data-upload="{name}" data-most="{most_bytes}">')
