"""The score, shared out among the message's words."""

from torch import Tensor

from relulab.kit import numbers, page
from relulab.text.analysis.subject import Subject
from relulab.text.views.diagram import nodes


def word_bars(subject: Subject, counts: Tensor, credit: Tensor) -> str:
    """`counts` and `credit` are (1, word)."""
    start, end = subject.model(0 * counts).item(), subject.model(counts).item()
    words = subject.vocabulary.words
    listed = range(len(words)) if len(words) <= 6 else counts[0].nonzero()[:, 0].tolist()
    parts = [
        (
            f"{page.literal(numbers.shortened(words[node[0]], 24))} × {counts[0, node[0]]:.0f}"
            if len(node) == 1
            else f"{len(node)} other words",
            credit[0, node].sum().item(),
        )
        for node in nodes(credit[0].abs(), listed, 9)
    ]
    # A waterfall: each bar starts where the one above it ends.
    bars, running = [("the empty message", 0.0, start)], start
    for name, value in parts:
        bars.append((name, running, running + value))
        running += value
    bars.append(("<b>this message's score</b>", 0.0, end))
    low, high = min(0.0, *(stop for *_, stop in bars)), max(0.0, *(stop for *_, stop in bars))
    rows = [[name, page.signed(stop - origin), page.bar(stop, low, high, origin)] for name, origin, stop in bars]
    return page.panel(page.bar_table([], rows))
