"""One message's way through the network: words → neurons → score.

Every number stands inside a box or before the start of its line, so no line can cross one. A large model shows
the words and neurons that matter most for the message, and sums the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.svg import BOLD, LEFT, RIGHT, drawing, label
from relulab.kit.wiring import legend, node_box, reading_line, writing_line
from relulab.nets.sparse import Array
from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.analysis.ranking import largest
from relulab.text.analysis.subject import Subject
from relulab.text.network.weights import Pass
from relulab.text.views import names

_HEIGHT, _LEGEND_HEIGHT = 268, 38
_MOST_WORDS, _MOST_NEURONS = 6, 4
_LARGE = f'font-size="18" {BOLD}'

Node = list[int]  # one word or neuron, or all the others together


class _Columns(NamedTuple):
    """Where each column starts and ends."""

    lines_start: int  # the words, and their weights if shown, end here
    neuron: tuple[int, int]
    output: tuple[int, int]


_WIDE, _NARROW = _Columns(162, (268, 420), (504, 620)), _Columns(124, (146, 264), (280, 360))


class Flow(NamedTuple):
    """A message's pass, and the same pass after an intervention on the `replaced` neurons."""

    counts: Array  # (word,)
    before: Pass
    after: Pass
    replaced: Sequence[int] = ()


def nodes(importance: Array, candidates: Sequence[int], most: int) -> list[Node]:
    if len(candidates) <= most:
        return [[at] for at in candidates]
    shown = {candidates[at] for at in largest(importance[list(candidates)], most - 1)}
    return [*([at] for at in sorted(shown)), [at for at in candidates if at not in shown]]


def shows_every_weight(subject: Subject) -> bool:
    return subject.hidden <= 2 and len(subject.vocabulary) <= _MOST_WORDS


def network(subject: Subject, flow: Flow, narrow: bool = False) -> str:
    columns = _NARROW if narrow else _WIDE
    candidates = range(len(flow.counts)) if len(flow.counts) <= _MOST_WORDS else np.flatnonzero(flow.counts).tolist()
    words = nodes(np.abs(integrated_gradients(subject.network, flow.counts[None])[0]), candidates, _MOST_WORDS)
    importance = np.abs(flow.before.contributions[0])
    importance[list(flow.replaced)] += importance.max() + 1
    neurons = nodes(importance, range(subject.hidden), _MOST_NEURONS)
    shows_weights = shows_every_weight(subject)

    parts = []
    for word, y in zip(words, _spread(len(words)), strict=True):
        parts.append(_word(subject, flow.counts, word, y, columns.lines_start - (48 if shows_weights else 0)))
        for order, (neuron, neuron_y) in enumerate(zip(neurons, _spread(len(neurons)), strict=True)):
            weights = subject.network.read[np.ix_(neuron, word)]
            inflow = float((weights @ flow.counts[word]).mean())
            start_y = y + 17 * (order - (len(neurons) - 1) / 2) if shows_weights else y
            parts.append(reading_line((columns.lines_start, start_y), (columns.neuron[0], neuron_y), inflow))
            if shows_weights:
                weight = numbers.signed(weights.item(), 3)
                parts.append(label(columns.lines_start - 3, start_y, weight, "" if inflow else "rl-muted", RIGHT))
    for neuron, y in zip(neurons, _spread(len(neurons)), strict=True):
        contribution = flow.after.contributions[0, neuron].sum()
        parts.append(writing_line((columns.neuron[1], y), (columns.output[0], _HEIGHT / 2), contribution))
        parts.append(_neuron(subject, flow, neuron, columns.neuron, y, is_roomy=len(neurons) <= 2))
    if not words:
        parts.append(label(2, _HEIGHT / 2, "no counted word", "rl-muted", LEFT))
    parts += [_output(subject, flow.after, columns.output), _legend(subject)]
    size = columns.output[1] + 2, _HEIGHT + _LEGEND_HEIGHT
    return drawing("network", size, _description(subject, flow.after, neurons), parts, zoom=1.2)


def _spread(count: int) -> list[float]:
    return [_HEIGHT * (at + 0.5) / count for at in range(count)]


def _word(subject: Subject, counts: Array, node: Node, y: float, right: float) -> str:
    count = counts[node].sum()
    shown = f"{count:.0f}" if count.is_integer() else numbers.fixed(count)  # an imported model may weigh its counts
    room = int((right - 14 - 8 * len(shown)) / 6.4)
    name = names.word(subject.vocabulary, node[0], room) if len(node) == 1 else f"{len(node)} others"
    classes = "" if count else "rl-muted"
    return (
        node_box((1, right), y, 34, "rl-muted", count > 0)
        + label(7, y, name, classes, LEFT)
        + label(right - 5, y, shown, classes, f'{RIGHT} font-size="15" {BOLD}')
    )


def _neuron(subject: Subject, flow: Flow, node: Node, span: tuple[int, int], y: float, is_roomy: bool) -> str:
    weights, x = subject.network, sum(span) / 2
    activations, contribution = flow.after.activations[0, node], flow.after.contributions[0, node].sum()
    is_on, is_replaced = bool(activations.any()), not set(node).isdisjoint(flow.replaced)
    adds = f'<tspan {BOLD} class="{page.sign_class(contribution)}">{numbers.signed(contribution)}</tspan>'
    if len(node) > 1:
        title, value, writes = f"{len(node)} others", f"{np.count_nonzero(activations)} on", f"together {adds}"
    else:
        title, value = f"neuron {node[0]}", numbers.fixed(activations.item()) if is_on or is_replaced else "off"
        writes = f"× {numbers.fixed(weights.write[node[0]], 3)} = {adds}"
    colour = "rl-warn" if is_replaced else page.sign_class(contribution)
    parts = [node_box(span, y, 118 if is_roomy else 52, colour, is_on or is_replaced)]
    if not is_roomy:
        return "".join([*parts, label(x, y - 10, f"{title}: <tspan {BOLD}>{value}</tspan>"), label(x, y + 11, writes)])
    (neuron,) = node
    total = f"sum {numbers.signed(flow.before.preactivations[0, neuron])}"
    was = f"replaced; was {numbers.fixed(flow.before.activations[0, neuron])}"
    parts += [
        label(x, y - 44, title, extra=BOLD),
        label(x, y - 24, f"bias {numbers.signed(weights.hidden_bias[neuron], 3)}", "rl-muted"),
        label(x, y - 7, was if is_replaced else total, "rl-warn" if is_replaced else "rl-muted"),
        label(x, y + 16, value, "" if is_on else "rl-muted", _LARGE),
        label(x, y + 42, writes),
    ]
    return "".join(parts)


def _output(subject: Subject, after: Pass, span: tuple[int, int]) -> str:
    logit, x, y = after.logit.item(), sum(span) / 2, _HEIGHT / 2
    negative, positive = (
        page.escape(numbers.shortened(name, (span[1] - span[0]) // 8)) for name in subject.class_names
    )
    parts = [
        node_box(span, y, 150, page.sign_class(logit), True),
        label(x, y - 59, "score", extra=BOLD),
        label(x, y - 39, f"bias {numbers.signed(float(subject.network.output_bias), 3)}", "rl-muted"),
        label(x, y - 13, numbers.score(logit), extra=f'font-size="21" {BOLD}'),
        label(x, y + 12, positive if logit > 0 else negative, page.sign_class(logit or -1), f'font-size="15" {BOLD}'),
    ]
    if subject.gives == "probability":
        chance = page.probability(after.probability.item())
        parts += [label(x, y + 40, chance, extra=BOLD), label(x, y + 56, f"P({positive})", "rl-muted")]
    elif subject.gives == "comparison":
        parts += [label(x, y + 36, "scores above", "rl-muted"), label(x, y + 54, negative if logit > 0 else positive)]
    return "".join([*parts, label(x, y + 88, "an exact tie", "rl-muted") if logit == 0 else ""])


def _legend(subject: Subject) -> str:
    negative, positive = (page.escape(numbers.shortened(name, 14)) for name in subject.class_names)
    return legend(_HEIGHT, f"adds to {positive}", f"adds to {negative}")


def _description(subject: Subject, after: Pass, neurons: list[Node]) -> str:
    states = [
        f"Neuron {node[0]} holds {numbers.fixed(after.activations[0, node[0]])} "
        f"and adds {numbers.signed(after.contributions[0, node[0]])}."
        for node in neurons
        if len(node) == 1
    ]
    logit = after.logit.item()
    name = names.standing(names.classes(subject.class_names), subject.gives, logit)
    return f"Diagram of the network. {' '.join(states)} The score is {numbers.score(logit)}: {name}."
