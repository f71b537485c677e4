"""What every page and notebook shows of a language model: tokens, attention patterns, and maps of layers."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from relulab.errors import ModelError
from relulab.kit import browser, controls, numbers, page
from relulab.kit.heat_map import heat_map
from relulab.kit.process import IN_BROWSER
from relulab.kit.svg import BOLD, LEFT, RIGHT, box, drawing, label, stroke
from relulab.nets import loading
from relulab.nets.parts import Array
from relulab.nets.transformer import Head

_MARGIN, _SIDE = 84, 312  # of the large pattern


def model_title(name: str) -> str:
    """As HTML, and never with a folder's path."""
    return page.escape(numbers.shortened("Pythia-14M" if name == loading.PYTHIA else Path(name).name, 40))


def _how_to_get_it(name: str) -> str:
    title = model_title(name)
    if IN_BROWSER and not browser.has_file("model/config"):
        return page.note(f"This site was built without {title}. An installed relulab can fetch it.")
    about = "It is a small language model by EleutherAI, of 28 MB." if name == loading.PYTHIA else ""
    source = "this site, and runs in your browser" if IN_BROWSER else "the Hugging Face Hub, and is then kept"
    button = controls.action(f"Fetch {title}", "fetch", look="primary")
    return page.named("fetch", page.panel(f"{title} is not here yet. {about} It comes from {source}.", button))


def with_model(name: str, draw: Callable[[], str]) -> str:
    """`draw()`, or why the model cannot be shown. The lab answers the action "fetch" by starting `loading.fetch`."""
    try:
        loading.at_hand(name)
    except loading.NotFetchedError:
        return _how_to_get_it(name)
    except ModelError as error:
        return page.problem("This model cannot be opened.", str(error))
    return draw()


def token(text: str) -> str:
    return f'<span class="rl-token">{page.escape(numbers.shortened(text, 40))}</span>'


def token_buttons(tokens: Sequence[str], place: int) -> str:
    """Each sets the key `place`."""
    buttons = "".join(
        controls.setter(token(text), {"place": at}, pressed=at == place) for at, text in enumerate(tokens)
    )
    row = f'<div class="rl-tokens" id="tokens" role="group" aria-label="Tokens">{buttons}</div>'
    return page.small("Its tokens. Pick one to follow.") + row


def named(heads: Sequence[Head]) -> str:
    return f"{'heads' if len(heads) > 1 else 'head'} {numbers.joined([str(head) for head in heads])}"


def small_pattern(pattern: Array, name: str) -> str:
    """`name` is HTML. The mask leaves its corner free."""
    return f'<svg viewBox="0 0 1 1" aria-hidden="true">{heat_map(pattern, 1, 1, is_bold=True)}</svg><span>{name}</span>'


def grid(cells: Sequence[str], across: int) -> str:
    """A row for each layer."""
    side = 112 if across <= 2 else 54 if across <= 4 else 44
    return f'<div class="rl-heads" style="--across:{across};--side:{side}px">{"".join(cells)}</div>'


def strip(vector: Array, scale: float) -> str:
    """A vector as a row of colours."""
    image = heat_map(vector[None] / (scale or 1), 1, 1, is_bold=True)
    return f'<svg class="rl-strip" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">{image}</svg>'


def large_pattern(pattern: Array, tokens: Sequence[str], head: Head, place: int) -> str:
    cell, most = _SIDE / len(tokens), int(pattern[place].argmax())
    parts = [heat_map(pattern, _SIDE, _SIDE, (_MARGIN, _MARGIN), is_bold=True)]
    for at, text in enumerate(tokens):
        middle, name = _MARGIN + cell * (at + 0.5), page.escape(numbers.shortened(text, 9))
        if cell >= 12 or at == place:
            parts.append(label(_MARGIN - 5, middle, name, "rl-token", f"{RIGHT} {BOLD if at == place else ''}"))
        if cell >= 12 or at == most:
            turned = f'{LEFT} transform="rotate(-90 {middle:.1f} {_MARGIN - 5})"' if max(map(len, tokens)) > 1 else ""
            parts.append(label(middle, _MARGIN - (5 if turned else 10), name, "rl-token", turned))
    end = _MARGIN + _SIDE
    parts.append(stroke(box(_MARGIN, _MARGIN, end, end), extra='opacity=".25"'))
    parts.append(stroke(box(_MARGIN, _MARGIN + cell * place, end, _MARGIN + cell * (place + 1)), width=1.5))
    parts += [label(2, 46, "looks at →", "rl-muted", LEFT), label(2, 66, "from ↓", "rl-muted", LEFT)]
    description = f"Head {head} looks from {page.escape(tokens[place])} most at {page.escape(tokens[most])}."
    return drawing(f"head-{head}", (end + 4, end + 4), description, parts, pick="pick-place", zoom=0.98)


def place_at(y: float, count: int) -> int:
    return int(np.clip((y - _MARGIN) / _SIDE * count, 0, count - 1))


def head_map(name: str, title: str, values: Array, scale: float) -> str:
    """(layer, head) values. One that is not known yet is NaN."""
    layers, across = values.shape
    left, top, width, height = 52, 42, 344 / across, 26 if layers <= 12 else 16
    parts = [heat_map(np.nan_to_num(values) / (scale or 1), 344, height * layers, (left, top))]
    parts += [label(0, 9, title, "", f"{LEFT} {BOLD}"), label(left - 6, top - 10, "head", "rl-muted", RIGHT)]
    parts += [label(left - 6, top + height * (at + 0.5), str(at), "rl-muted", RIGHT) for at in range(layers)]
    middles = left + width * (np.arange(across) + 0.5)
    parts += [label(middles[at], top - 10, str(at), "rl-muted") for at in range(0, across, 1 + across // 20)]
    parts.append(label(0, top + height / 2, "layer", "rl-muted", LEFT))
    for (layer, index), value in np.ndenumerate(values):
        text = "…" if np.isnan(value) else numbers.fixed(value, 2 if abs(value) < (10 if across <= 6 else 1) else 1)
        if across <= 6 or (across <= 12 and abs(value) >= 0.15 * scale):
            shown = text if across <= 6 or abs(value) >= 1 else text.replace("0.", ".")
            parts.append(label(middles[index], top + height * (layer + 0.5), shown, extra='font-size="12"'))
    parts.append(stroke(box(left, top, left + 344, top + height * layers), extra='opacity=".25"'))
    description = f"{title}. The largest in size is head {largest(np.nan_to_num(values), 1)[0]}'s."
    return drawing(name, (400, top + height * layers + 14), description, parts, zoom=1.2)


def effects_map(effects: Array) -> str:
    return head_map("patching", "The effect of patching each head", effects, max(0.1, np.abs(effects).max()))


def place_map(name: str, title: str, values: Array, tokens: Sequence[str]) -> str:
    """(layer, place) values, with each place's token below its column."""
    layers, places = values.shape
    width, height = min(40, max(14, 480 / places)), 26 if layers <= 8 else 20 if layers <= 12 else 14
    left, top, scale = 58, 24, max(0.1, np.abs(values).max())
    right, bottom = left + width * places, top + height * layers
    middles = left + width * (np.arange(places) + 0.5)
    parts = [
        heat_map(values / scale, right - left, bottom - top, (left, top)),
        label(0, 9, title, "", f"{LEFT} {BOLD}"),
    ]
    parts += [label(left - 6, top + height * (at + 0.5), str(at), "rl-muted", RIGHT) for at in range(layers)]
    parts.append(label(0, top + height / 2, "layer", "rl-muted", LEFT))
    for middle, text in zip(middles, tokens, strict=True):
        turned = f'{RIGHT} transform="rotate(-60 {middle:.1f} {bottom + 8})"'
        parts.append(label(middle, bottom + 8, page.escape(numbers.shortened(text, 10)), "rl-token", turned))
    for (layer, place), value in np.ndenumerate(values):
        if width >= 28 and abs(value) >= 0.15 * scale:
            text = numbers.fixed(value, 2 if abs(value) < 0.995 else 1).replace("0.", ".", int(abs(value) < 1))
            parts.append(label(float(middles[place]), top + height * (layer + 0.5), text, extra='font-size="12"'))
    parts.append(stroke(box(left, top, right, bottom), extra='opacity=".25"'))
    layer, place = largest(values, 1)[0]
    most = f"{numbers.signed(values[layer, place])}, in layer {layer} at {page.escape(tokens[place])}"
    size = round(max(400, right + 4)), bottom + 84
    return drawing(name, size, f"{title}. The largest in size is {most}.", parts, zoom=1.2)


def lens_table(tokens: Sequence[str], predictions: Sequence[Sequence[str]], probabilities: Array) -> str:
    """For a notebook. A row for each layer, and the likelier a token, the stronger its colour."""
    rows = ["<th>entering</th>" + "".join(f"<th>{token(each)}</th>" for each in tokens)]
    for layer, (best, chances) in enumerate(zip(predictions, probabilities, strict=True)):
        cells = (
            f'<td style="background:rgba(232,124,30,{0.6 * chance:.2f})" title="{page.probability(chance)}">'
            f"{token(each)}</td>"
            for each, chance in zip(best, chances, strict=True)
        )
        title = f"layer {layer}" if layer < len(predictions) - 1 else "the final norm"
        rows.append(f"<th>{title}</th>{''.join(cells)}")
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def standing_alone(figure: str) -> str:
    """A drawing for a notebook, where our styles and its button for saving do not work."""
    return f'<div style="fill:currentColor">{figure.partition("<button")[0]}</figure></div>'


def largest(values: Array, count: int) -> list[Head]:
    order = np.argsort(-np.abs(values), axis=None, kind="stable")[:count]
    return [Head(*divmod(int(at), values.shape[1])) for at in order]
