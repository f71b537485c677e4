"""Tokens, attention patterns, and maps with a cell for each head."""

from collections.abc import Sequence

import numpy as np

from relulab.attention.parts import Array
from relulab.attention.transformer import Head
from relulab.kit import numbers, page
from relulab.kit.heat_map import heat_map
from relulab.kit.svg import BOLD, LEFT, RIGHT, box, drawing, label, stroke

_MARGIN, _SIDE = 84, 312  # of the large pattern


def token(text: str) -> str:
    return f'<span class="rl-token">{page.escape(numbers.shortened(text, 40))}</span>'


def named(heads: Sequence[Head]) -> str:
    return f"head{'s' * (len(heads) > 1)} {numbers.joined([str(head) for head in heads])}"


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
            parts.append(label(_MARGIN - 5, middle, name, "rl-token", f"{RIGHT} {BOLD * (at == place)}"))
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


def largest(values: Array, count: int) -> list[Head]:
    order = np.argsort(-np.abs(values), axis=None, kind="stable")[:count]
    return [Head(*divmod(int(at), values.shape[1])) for at in order]
