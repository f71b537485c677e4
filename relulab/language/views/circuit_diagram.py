"""A circuit as a layered diagram. An edge's width is the size of its score, and its colour is the sign."""

import re
from collections.abc import Callable, Mapping, Sequence

from relulab.kit import numbers, page
from relulab.kit.svg import BOLD, LEFT, drawing, label, stroke
from relulab.language.circuits.graph import part_named
from relulab.language.circuits.record import Edge, Record
from relulab.language.views.circuit_layout import BARS, BOX_HEIGHT, BOX_WIDTH, PORTS, layout, node_of, strongest
from relulab.language.views.circuit_words import arrow

AT_FIRST = 25  # so many of the strongest edges are drawn
MOST_DRAWN = 400
WIDE, NARROW = 740, 340

Choice = Edge | str | None  # an edge, or a part's name
Click = Callable[[Choice], str]  # the attribute that makes a shape choose this. None stands for the edges not drawn.

# For a file of its own, which has no page around it.
_STYLE = (
    "svg{color:#1c2330;background:#fff;font-family:system-ui,sans-serif}text{fill:currentColor}"
    ".rl-positive{color:#ad4900}.rl-negative{color:#0069a8}.rl-muted{color:#586272}.rl-part rect{fill:#f6f7f9}"
)


def path(edge: Edge, places: Mapping[str, tuple[float, float]]) -> str:
    (x1, y1), (x2, y2) = places[edge.source], places[node_of(edge)]
    x2, y1, y2 = x2 + PORTS[part_named(edge.target).role], y1 - BOX_HEIGHT / 2, y2 + BOX_HEIGHT / 2
    x1, x2 = x2 if edge.source in BARS else x1, x1 if edge.target in BARS else x2
    third = (y1 - y2) / 3
    return f"M{x1:.0f} {y1:.0f}C{x1:.0f} {y1 - third:.0f} {x2:.0f} {y2 + third:.0f} {x2:.0f} {y2:.0f}"


def _touches(edge: Edge, chosen: Choice) -> bool:
    return chosen in (edge, edge.source, node_of(edge))


def _edge(edge: Edge, curve: str, largest: float, chosen: Choice, click: Click) -> str:
    size = abs(edge.score) / largest
    width, opacity = 1 + 11 * size**0.8, 0.35 + 0.45 * size**0.3
    if chosen:
        opacity = 0.95 if _touches(edge, chosen) else opacity / 3
    line = stroke(curve, page.sign_class(edge.score), width, f'opacity="{opacity:.2f}"')
    if edge == chosen:
        line += stroke(curve, "", 1.5, 'stroke-dasharray="4 4"')
    if clicks := click(edge):
        line = stroke(curve, "", 10, 'opacity="0"') + line  # a thin line is hard to hit
    return f'<g class="rl-edge" {clicks}><title>{arrow(edge)}: {numbers.signed(edge.score)}</title>{line}</g>'


def _part(name: str, places: Mapping[str, tuple[float, float]], roles: set[str], is_chosen: bool, click: Click) -> str:
    (x, y), kind = places[name], part_named(name).kind
    width = BOX_WIDTH + (2 * max(abs(other - x) for other, _ in places.values()) if name in BARS else 0)
    box = (
        f'<rect x="{x - width / 2:.0f}" y="{y - BOX_HEIGHT / 2:.0f}" width="{width:.0f}" height="{BOX_HEIGHT}" '
        f'rx="{14 if kind == "mlp" else 5}" stroke="currentColor" stroke-width="{2.5 if is_chosen else 1}" '
        f'stroke-opacity="{1 if is_chosen else 0.55}"/>'
    )
    if kind == "head":
        words = label(x, y - 5, name, extra=BOLD)
        words += "".join(label(x + PORTS[role], y + 7, role, "rl-muted", 'font-size="10.5"') for role in sorted(roles))
    else:
        words = label(x, y, name, extra='font-size="12"' if kind == "mlp" else BOLD)
    return f'<g class="rl-part" {click(name) if kind in ("head", "mlp") else ""}>{box}{words}</g>'


def _the_rest(edges: Sequence[Edge], shown: Sequence[Edge], width: int, top: float, click: Click) -> str:
    """All that is not drawn, as one box."""
    more_parts = len({edge.source for edge in edges} - {edge.source for edge in shown})
    words = f"and {numbers.counted(len(edges) - len(shown), 'weaker edge')}"
    words += f", with {numbers.counted(more_parts, 'more part')}" if more_parts else ""
    return (
        f'<g class="rl-part" {click(None)}><rect x="{width / 2 - 150:.0f}" y="{top:.0f}" width="300" height="24" '
        f'rx="12" stroke="currentColor" stroke-opacity=".55" stroke-dasharray="4 3"/>'
        f"{label(width / 2, top + 12, words, 'rl-muted')}</g>"
    )


def _legend(width: int, y: float) -> str:
    entries = ((-160, "rl-positive", "for the right answer"), (20, "rl-negative", "against it"))
    return "".join(
        stroke(f"M{width / 2 + x} {y:.0f}h18", classes, 4) + label(width / 2 + x + 24, y, words, "rl-muted", LEFT)
        for x, classes, words in entries
    )


def diagram(
    record: Record, count: int = AT_FIRST, chosen: Choice = None, width: int = WIDE, click: Click = lambda _: ""
) -> str:
    edges = record.edges
    shown = strongest(edges, min(count, MOST_DRAWN))
    if chosen and not any(_touches(edge, chosen) for edge in shown):
        shown = strongest(edges, min(count, MOST_DRAWN), [edge for edge in edges if _touches(edge, chosen)][:1])
    places, height = layout(shown, width)
    largest, roles = abs(edges[0].score) or 1, {name: set[str]() for name in places}
    parts = []
    for edge in sorted(
        shown, key=lambda edge: (_touches(edge, chosen), abs(edge.score))
    ):  # what matters most lies on top
        target = part_named(edge.target)
        roles[target.node].add(target.role)
        parts.append(_edge(edge, path(edge, places), largest, chosen, click))
    parts += [_part(name, places, roles[name], name == chosen, click) for name in places]
    if len(shown) < len(edges):
        parts.append(_the_rest(edges, shown, width, height + 8, click))
        height += 32
    described = "; ".join(f"{edge.source} to {edge.target}, {numbers.signed(edge.score)}" for edge in edges[:5])
    description = f"{len(shown)} of the circuit's {numbers.counted(len(edges), 'edge')}. The strongest: {described}."
    return drawing("circuit", (width, round(height + 26)), description, [*parts, _legend(width, height + 16)], zoom=1.1)


def as_svg(record: Record, count: int = AT_FIRST) -> bytes:
    drawn = re.search(r"(?s)<svg([^>]*)>(.*)</svg>", diagram(record, count))
    assert drawn
    return f'<svg xmlns="http://www.w3.org/2000/svg"{drawn[1]}><style>{_STYLE}</style>{drawn[2]}</svg>\n'.encode()
