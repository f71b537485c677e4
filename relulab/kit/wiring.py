"""The read-and-write diagram's parts: boxes for neurons, and lines whose width is what they carry."""

from relulab.kit import page
from relulab.kit.svg import LEFT, label, stroke

Spot = tuple[float, float]
_STRIPED = 'stroke-dasharray="7 4"'


def _line(start: Spot, end: Spot, carried: float, classes: str, look: str) -> str:
    (x1, y1), (x2, y2) = start, end
    path = f"M{x1} {y1:.0f}C{(x1 + x2) / 2:.0f} {y1:.0f} {(x1 + x2) / 2:.0f} {y2:.0f} {x2} {y2:.0f}"
    if carried == 0:
        return stroke(path, "rl-muted", extra='opacity=".3"')
    width = 1.5 + 18 * abs(carried) / (abs(carried) + 8)  # levels off, so that one scale serves every text
    return stroke(path, classes, width, look)


def reading_line(start: Spot, end: Spot, carried: float) -> str:
    """Turning a neuron up favours no answer by itself, so these lines have no answer's colour."""
    return _line(start, end, carried, "rl-muted", f'opacity=".6" {_STRIPED if carried < 0 else ""}')


def writing_line(start: Spot, end: Spot, carried: float) -> str:
    return _line(start, end, carried, page.sign_class(carried), 'opacity=".7"')


def node_box(span: tuple[float, float], y: float, height: float, classes: str, is_lit: bool) -> str:
    look = 'fill-opacity=".1" stroke-width="2"' if is_lit else 'fill-opacity="0" stroke-opacity=".45"'
    return (
        f'<rect x="{span[0]}" y="{y - height / 2:.0f}" width="{span[1] - span[0]}" height="{height}" rx="10" '
        f'class="{classes}" fill="currentColor" stroke="currentColor" {look}/>'
    )


def legend(top: float, positive: str, negative: str) -> str:
    """Two lines of 17 units. The arguments are HTML, and say what the two colours mean."""
    entries = [
        ("turns a neuron up", "rl-muted", ""),
        ("turns it down", "rl-muted", _STRIPED),
        (positive, "rl-positive", ""),
        (negative, "rl-negative", ""),
    ]
    parts = []
    for number, (words, classes, look) in enumerate(entries):
        x, y = 2 + 180 * (number // 2), top + 12 + 17 * (number % 2)
        parts += [stroke(f"M{x} {y}h18", classes, 4, look), label(x + 24, y, words, "rl-muted", LEFT)]
    return "".join(parts)
