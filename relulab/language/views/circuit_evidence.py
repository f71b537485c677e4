"""The four questions about a circuit, the curve against its size, and the pairs on which it fails most."""

from collections.abc import Callable

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.svg import DASHED, LEFT, Axes, dots, drawing, filled, label, polyline, ring, stroke
from relulab.language.circuits.evidence import FEWEST_PAIRS, evidence_of, faithfulness
from relulab.language.circuits.record import Record
from relulab.language.views import circuit_words as words

_COLOURS = {"yes": "rl-good", "no": "rl-warn", "unclear": "rl-muted"}


def verdict(record: Record, *more: str) -> str:
    headline, reason = words.verdict(record)
    return page.finding("verdict", f"<b>{headline}</b>", page.escape(reason), *more)


def questions(record: Record) -> str:
    cards = [
        page.heading(f'{each.title} <span class="rl-badge {_COLOURS[each.answer]}">{each.answer}</span>')
        + f"<p>{page.escape(each.figures)}</p>"
        + page.small(f"A yes needs {each.rule}.")
        for each in words.questions(record)
    ]
    intervals = (
        "Brackets hold 95% intervals. An answer is yes or no only if the whole interval agrees, and there are at "
        f"least {FEWEST_PAIRS} held-out pairs."
    )
    return page.named("questions", page.stack(*cards, page.small(intervals)))


def curve(record: Record, measure: Callable[..., float]) -> str:
    found, size = evidence_of(record), len(record.edges)
    whole_model = np.array(record.held_out.clean), np.array(record.held_out.corrupted)
    points = {
        each.edges: found.curve[each.edges]._replace(value=float(measure(np.array(each.leads), *whole_model)))
        for each in record.controls.sizes
    }
    sizes, estimates = list(points), list(points.values())
    values = [0, 1, *found.random, found.by_score_alone.value, *(end for each in estimates for end in each)]
    axes = Axes((400, 250), (sizes[0] / 1.3, sizes[-1] * 1.3), (min(values) - 0.06, max(values) + 0.06), "x")
    middle, low, high = (axes.place(list(zip(sizes, each, strict=True))) for each in zip(*estimates, strict=True))
    x, by_score = axes.x(size), axes.y(found.by_score_alone.value)
    parts = [
        *axes.frame("edges in the circuit", "faithfulness"),
        stroke(f"M{axes.x(axes.x_range[0]):.0f} {axes.y(1):.1f}H{axes.x(axes.x_range[1]):.0f}", "rl-muted", 1, DASHED),
        filled(polyline([*low, *high[::-1]]) + "Z", "rl-positive", 'opacity=".18"'),
        stroke(polyline(middle), "rl-positive", 2),
        dots(middle, "rl-positive", 6),
        ring(x, axes.y(found.faithfulness.value)),
        dots(axes.place([(size, each) for each in found.random]), "rl-muted", 6),
        stroke(f"M{x - 4:.0f} {by_score - 4:.0f}l8 8m0 -8l-8 8", "", 2),
        label(110, 9, "● random", "rl-muted", LEFT),
        label(190, 9, "× the largest scores alone", "", LEFT),
    ]
    described = ", ".join(f"{numbers.fixed(each.value)} at {edges}" for edges, each in points.items())
    said = (
        f"Each point is a circuit on the search's way down, and the ring is the chosen one. The {size:,} largest "
        f"scores alone give {numbers.fixed(found.by_score_alone.value)}. A circuit can pass 1 by leaving out edges "
        "that work against the answer, so nearer to 1 is better."
    )
    figure = drawing("faithfulness", axes.size, f"Faithfulness by the number of edges: {described}.", parts)
    return page.stack(page.heading("How many edges does it take?"), figure, page.small(said))


def failures(record: Record, count: int = 5) -> str:
    rows = [
        (page.literal(each.pair.clean), page.signed(each.model), page.signed(each.circuit))
        for each in evidence_of(record).failures[:count]
    ]
    table = page.table(["held-out clean text", "the model's logit difference", "the circuit's"], rows, "rl-messages")
    return page.named("failures", page.heading("Where does it fail most?") + table)


def evidence(record: Record, measure: Callable[..., float] = faithfulness) -> str:
    """A lesson may put a student's function in the place of `measure`."""
    return page.stack(
        page.small(page.escape(words.gap(record))),
        page.columns(questions(record), curve(record, measure), widths=(6, 5)),
        page.note(words.CAVEAT),
        failures(record),
    )


def notes(record: Record) -> str:
    return "".join(page.note(page.literal(note), warning=True) for note in record.notes)
