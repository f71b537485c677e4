"""One message's way through the network: words → neurons → score → probability.

A line's width is the size of what flows along it, and its colour is the class that this pushes towards.
A large model shows the words and neurons that matter most for the message, and sums the rest.
"""

from collections.abc import Sequence

from torch import Tensor

from relulab.kit import numbers, page
from relulab.kit.svg import drawing, label, stroke
from relulab.text.analysis.attribution import integrated_gradients
from relulab.text.analysis.neurons import largest
from relulab.text.analysis.subject import Subject
from relulab.text.network.model import Trace

_WIDTH, _HEIGHT, _TOP = 640, 300, 16
_WORD_RIGHT, _NEURON_X, _SCORE_X, _PROBABILITY_X = 112, 272, 476, 590
_MIDDLE = (_HEIGHT + _TOP) / 2
_MOST_WORDS, _MOST_NEURONS = 6, 4
_BOLD = 'font-size="17" font-weight="700"'

Node = list[int]  # one word or neuron, or all the others together


def nodes(importance: Tensor, candidates: Sequence[int], most: int) -> list[Node]:
    if len(candidates) <= most:
        return [[at] for at in candidates]
    shown = {candidates[at] for at in largest(importance[list(candidates)], most - 1)}
    return [*([at] for at in sorted(shown)), [at for at in candidates if at not in shown]]


def network(subject: Subject, counts: Tensor, changed: Trace | None = None, replaced: Sequence[int] = ()) -> str:
    """`counts` is (1, word). `changed` is its trace with the `replaced` neurons' values replaced."""
    model = subject.model
    before = model.trace(counts)
    after = changed or before
    word_count = counts.shape[1]
    candidates = range(word_count) if word_count <= _MOST_WORDS else counts[0].nonzero()[:, 0].tolist()
    words = nodes(integrated_gradients(model, counts)[0].abs(), candidates, _MOST_WORDS)
    importance = before.contributions[0].abs()
    importance[list(replaced)] += importance.max() + 1
    neurons = nodes(importance, range(subject.hidden), _MOST_NEURONS)
    word_ys, neuron_ys = _spread(len(words)), _spread(len(neurons))
    radius = 29 if len(neurons) <= 2 else 21

    titles = {58: "word counts", _SCORE_X: "score", _PROBABILITY_X: "probability"}
    parts = [label(x, 9, title, "rl-muted") for x, title in titles.items()]
    parts += _reading_lines(subject, counts[0], words, word_ys, neurons, neuron_ys, radius)
    for node, y in zip(neurons, neuron_ys, strict=True):
        parts.append(_writing_line(subject, after, node, y, radius))
        parts.append(_neuron(subject, before, after, node, y, radius, not set(node).isdisjoint(replaced)))
    parts += [_word(subject, counts[0], node, y) for node, y in zip(words, word_ys, strict=True)]
    if not words:
        parts.append(label(58, _MIDDLE, "no counted word", "rl-muted"))
    parts.append(_output(subject, after))
    return drawing(_WIDTH, _HEIGHT, _description(subject, after, neurons), parts)


def legend(subject: Subject) -> str:
    names, digits = subject.class_names, " A 0 is any digit." if subject.vocabulary.tokenizer == "shapes" else ""
    return page.small(
        "Width is how much a line carries. Colour is where that pushes: "
        f"{page.class_name(names, 1)} or {page.class_name(names, 0)}.{digits}"
    )


def _spread(count: int) -> list[float]:
    return [_TOP + (_HEIGHT - _TOP) * (at + 0.5) / count for at in range(count)]


def _thickness(size: float) -> float:
    return 1.5 + 20 * abs(size) / (abs(size) + 8)  # levels off, so that one scale serves every message


def _flow(x1: float, y1: float, x2: float, y2: float, size: float, towards: float) -> str:
    middle = (x1 + x2) / 2
    path = f"M{x1} {y1:.0f}C{middle:.0f} {y1:.0f} {middle:.0f} {y2:.0f} {x2} {y2:.0f}"
    if size == 0:
        return stroke(path, "rl-muted", extra='stroke-dasharray="3 4" opacity=".55"')
    return stroke(path, page.sign_class(towards), _thickness(size), 'opacity=".6"')


def _reading_lines(
    subject: Subject,
    counts: Tensor,
    words: list[Node],
    word_ys: list[float],
    neurons: list[Node],
    neuron_ys: list[float],
    radius: int,
) -> list[str]:
    present = [word for node in words for word in node]
    count_of, writes = counts.tolist(), subject.model.V.weight[0].tolist()
    weights = [dict(zip(present, row, strict=True)) for row in subject.model.W.weight[:, present].tolist()]
    lines, labels = [], []
    for word_node, y1 in zip(words, word_ys, strict=True):
        for neuron_node, y2 in zip(neurons, neuron_ys, strict=True):
            inflows = {at: sum(weights[at][word] * count_of[word] for word in word_node) for at in neuron_node}
            push = sum(inflow * writes[at] for at, inflow in inflows.items())
            size = sum(map(abs, inflows.values())) / len(inflows)
            lines.append(_flow(_WORD_RIGHT, y1, _NEURON_X - radius, y2, size, push))
            if len(neurons) <= 2 and len(words) <= 4 and len(word_node) == 1:  # more labels would collide
                weight = weights[neuron_node[0]][word_node[0]]
                classes = "rl-halo" if size else "rl-halo rl-muted"
                labels.append(
                    label(_WORD_RIGHT + 24, y1 + (13 if neuron_node[0] else -12), numbers.signed(weight), classes)
                )
    return lines + labels


def _writing_line(subject: Subject, after: Trace, node: Node, y: float, radius: int) -> str:
    contribution = after.contributions[0, node].sum().item()
    times = f"× {numbers.fixed(subject.model.V.weight[0, node[0]].item())} = " if len(node) == 1 else "sum "
    text = (
        f'{times}<tspan font-weight="700" '
        f'class="{page.sign_class(contribution)}">{numbers.signed(contribution)}</tspan>'
    )
    line = _flow(_NEURON_X + radius, y, _SCORE_X - 40, _MIDDLE, contribution, contribution)
    away = 1 if y > _MIDDLE else -1
    return line + label(_NEURON_X + radius + 22, y + 15 * away, text, "rl-halo", 'text-anchor="start"')


def _neuron(subject: Subject, before: Trace, after: Trace, node: Node, y: float, radius: int, replaced: bool) -> str:
    activations = after.activations[0, node]
    is_on = bool(activations.any())
    colour = page.sign_class(after.contributions[0, node].sum().item()) if is_on else "rl-muted"
    look = 'fill-opacity=".16" stroke-width="2.5"' if is_on else 'fill-opacity="0" stroke-dasharray="4 4"'
    parts = [
        f'<circle cx="{_NEURON_X}" cy="{y:.0f}" r="{radius}" class="{colour}" fill="currentColor" '
        f'stroke="currentColor" {look}/>'
    ]
    if len(node) > 1:
        title, inside, below = f"{len(node)} others", f"{int((activations != 0).sum())} on", ""
    else:
        (neuron,) = node
        title, inside = f"neuron {neuron}", numbers.fixed(activations.item()) if is_on else "off"
        bias, preactivation = subject.model.W.bias[neuron].item(), before.preactivations[0, neuron].item()
        below = f"bias {numbers.signed(bias)}, sum {numbers.signed(preactivation)}"
        if replaced:
            below = f"replaced; was {numbers.fixed(before.activations[0, neuron].item())}"
    if replaced:
        parts.append(
            f'<circle cx="{_NEURON_X}" cy="{y:.0f}" r="{radius + 4}" fill="none" '
            'stroke="var(--rl-warn)" stroke-width="2.5"/>'
        )
    parts.append(
        label(_NEURON_X, y, inside, "" if is_on else "rl-muted", _BOLD if radius > 25 else 'font-weight="700"')
    )
    parts.append(label(_NEURON_X, y - radius - 11, title, "rl-halo", 'font-weight="700"'))
    if radius > 25:
        parts.append(label(_NEURON_X, y + radius + 12, below, "rl-halo rl-muted"))
    return "".join(parts)


def _word(subject: Subject, counts: Tensor, node: Node, y: float) -> str:
    count = int(counts[node].sum())
    name = numbers.shortened(subject.vocabulary.words[node[0]], 11) if len(node) == 1 else f"{len(node)} others"
    classes = "" if count else "rl-muted"
    look = 'fill-opacity=".1" stroke-opacity=".7"' if count else 'fill-opacity="0" stroke-opacity=".35"'
    return (
        f'<rect x="2" y="{y - 16:.0f}" width="{_WORD_RIGHT - 2}" height="32" rx="8" '
        f'fill="currentColor" stroke="currentColor" {look}/>'
        + label(10, y, page.escape(name), classes, f'text-anchor="start" font-size="{15 if len(name) < 9 else 12}"')
        + label(_WORD_RIGHT - 8, y, str(count), classes, f'text-anchor="end" {_BOLD}')
    )


def _output(subject: Subject, after: Trace) -> str:
    logit, bias = after.logit.item(), subject.model.V.bias.item()
    colour = page.sign_class(logit)
    negative, positive = (page.escape(numbers.shortened(name, 13)) for name in subject.class_names)
    parts = [
        stroke(f"M{_SCORE_X} {_MIDDLE - 52}V{_MIDDLE - 24}", page.sign_class(bias), _thickness(bias), 'opacity=".6"'),
        label(_SCORE_X + 8, _MIDDLE - 63, f"bias {numbers.signed(bias)}", "rl-halo rl-muted"),
        f'<rect x="{_SCORE_X - 40}" y="{_MIDDLE - 24}" width="80" height="48" rx="10" class="{colour}" '
        'fill="currentColor" fill-opacity=".16" stroke="currentColor" stroke-width="2.5"/>',
        label(_SCORE_X, _MIDDLE, numbers.score(logit), extra=_BOLD),
        stroke(f"M{_SCORE_X + 46} {_MIDDLE}h24m-6 -5l6 5l-6 5", "rl-muted", 1.5),
        label(
            _PROBABILITY_X,
            _MIDDLE,
            numbers.probability(after.probability.item()),
            extra='font-size="20" font-weight="700"',
        ),
        label(_PROBABILITY_X, _MIDDLE + 21, positive, "rl-muted"),
        label(
            _SCORE_X + 50,
            _MIDDLE + 58,
            f"→ {positive if logit > 0 else negative}",
            "rl-positive" if logit > 0 else "rl-negative",
            _BOLD,
        ),
    ]
    if logit == 0:
        parts.append(label(_SCORE_X + 50, _MIDDLE + 80, "on the decision boundary", "rl-muted"))
    return "".join(parts)


def _description(subject: Subject, after: Trace, neurons: list[Node]) -> str:
    states = [
        f"Neuron {node[0]} holds {numbers.fixed(after.activations[0, node[0]].item())} "
        f"and adds {numbers.signed(after.contributions[0, node[0]].item())}."
        for node in neurons
        if len(node) == 1
    ]
    logit = after.logit.item()
    name = page.escaped_names(subject.class_names)[logit > 0]
    return f"Diagram of the network. {' '.join(states)} The score is {numbers.score(logit)}: {name}."
