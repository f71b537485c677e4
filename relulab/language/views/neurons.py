"""The SMS lab's picture for a real model: what the strongest neurons read, and what they write to one token."""

from collections.abc import Mapping, Sequence

from relulab.kit import numbers, page
from relulab.kit.svg import BOLD, LEFT, drawing, label
from relulab.kit.wiring import legend, node_box, reading_line, writing_line
from relulab.language.passes import Neuron
from relulab.language.pushes import Pushes, Reads, Trial

ROW = 46  # the height of a neuron's row
_WRITERS = ("this token", "heads", "earlier neurons")  # in the order of `Reads`
_WIDE, _NARROW = ((1, 108), (216, 396), (500, 620)), ((1, 66), (96, 252), (282, 360))


def diagram(
    reads: Mapping[Neuron, Reads],
    pushes: Pushes,
    lift: float,
    answer: str,
    chosen: Neuron,
    off: Sequence[Neuron],
    narrow: bool,
) -> str:
    """Of the intact model. The neurons that are `off` are only marked."""
    left, middle, right = _NARROW if narrow else _WIDE
    height, x = ROW * (len(reads) + 2), sum(middle) / 2
    writers = [ROW * max(len(reads), 3) * (at + 0.5) / 3 for at in range(3)]
    lines, boxes = [], []

    def add_row(number: int, title: str, sum_shown: str, push: float, look: str = "", is_lit: bool = False) -> None:
        y, colour = ROW * (number + 0.5), page.sign_class(round(push, 2))
        lines.append(writing_line((middle[1], y), (right[0], height / 2), 3 * push))
        adds = f'{sum_shown}<tspan {BOLD} class="{colour}">{numbers.signed(push)}</tspan>'
        boxes.extend(
            [node_box(middle, y, ROW - 6, look or colour, is_lit), label(x, y - 9, title), label(x, y + 9, adds)]
        )

    for number, (neuron, inflows) in enumerate(reads.items()):
        for y, inflow in zip(writers, inflows, strict=True):
            carried = 2 * inflow if neuron == chosen else 0  # all at once would be a tangle
            lines.append(reading_line((left[1], y), (middle[0], ROW * (number + 0.5)), carried))
        title = f"neuron <tspan {BOLD}>{neuron}</tspan>{' ✕' if neuron in off else ''}"
        product = f"{numbers.fixed(pushes.activations[neuron])} × {numbers.fixed(pushes.writes[neuron])} = "
        add_row(
            number, title, product, float(pushes.pushes[neuron]), "rl-warn" if neuron in off else "", neuron == chosen
        )
    together = float(pushes.pushes.sum(dtype=float))
    others = together - sum(float(pushes.pushes[neuron]) for neuron in reads)
    add_row(len(reads), f"{pushes.pushes.size - len(reads):,} other neurons", "together ", others, "rl-muted")
    add_row(len(reads) + 1, "heads, token and biases", "together ", lift - together, "rl-muted")

    for name, y, inflow in zip(_WRITERS, writers, reads[chosen], strict=True):
        words = name.split()[-1] if narrow else name
        boxes += [node_box(left, y, ROW - 2, "rl-muted", True), label(sum(left) / 2, y - 9, words)]
        boxes.append(label(sum(left) / 2, y + 10, numbers.signed(inflow), extra=BOLD))
    boxes.append(label(left[0], writers[-1] + 36, "its inputs" if narrow else f"read by {chosen}", "rl-muted", LEFT))
    name, centre = page.escape(numbers.shortened(answer, 9 if narrow else 14)), sum(right) / 2
    boxes += [
        node_box(right, height / 2, 100, page.sign_class(lift), True),
        label(centre, height / 2 - 30, name, "rl-token", BOLD),
        label(centre, height / 2, numbers.signed(lift), extra=f'font-size="21" {BOLD}'),
        label(centre, height / 2 + 30, "lift", "rl-muted"),
        legend(height, "pushes for it", "pushes against it"),
    ]
    each = " ".join(f"Neuron {neuron} adds {numbers.signed(pushes.pushes[neuron])}." for neuron in reads)
    description = f"The lift of {name} is {numbers.signed(lift)}. {each}"
    return drawing("neurons", (right[1] + 2, height + 38), description, lines + boxes, zoom=1.1)


def trial(found: Trial, count: int, chances: tuple[float, float]) -> str:
    """`chances` are the answer's probability before and after."""
    them, their = ("it", "its push") if count == 1 else ("them", "their pushes")
    before, after = map(page.probability, chances)
    route = (
        "so most of the effect is direct." if found.is_direct else "so what comes after in the model also plays a part."
    )
    said = [
        f"Without {them}, the probability goes from {before} to <b>{after}</b>, and the lift changes by "
        f"<b>{numbers.signed(found.measured)}</b>. From {their} alone you would expect "
        f"{numbers.signed(found.expected)}, {route}"
    ]
    if found.controls:
        judged = (
            "The effect is larger than any of those."
            if found.stands_out
            else "The effect does not stand out from those."
        )
        said.append(
            f"As a control, {numbers.counted(count, 'other neuron')} with a like activation went off instead. "
            f"In {len(found.controls)} such trials the lift changed by {numbers.signed(min(found.controls))} to "
            f"{numbers.signed(max(found.controls))}. {judged}"
        )
    return page.named("trial", page.stack(*said))
