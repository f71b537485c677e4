"""A linear probe beside its two controls."""

import numpy as np

from relulab.kit import numbers, page
from relulab.kit.charts import Bar, Series, bar_chart, histogram
from relulab.text.analysis.probes import ProbeScores, Verdict

_FINDINGS: dict[Verdict, str] = {
    "nothing": "Both probes are near guessing: a line reads this from neither the counts nor the neurons.",
    "unclear": "This probe cannot tell whether the neurons hold it, because a lucky shuffle scores as well.",
    "lost": "The counts hold more of this than a line can read from the neurons.",
    "gained": "The hidden layer makes this easier to read with a line than the counts do.",
    "kept": "The neurons keep what the counts hold about this, and add little.",
}


def result(scores: ProbeScores) -> str:
    low, high = scores.luck
    bars = [
        Bar("from the neurons", scores.hidden, numbers.fixed(scores.hidden, 3), 0.5, "rl-muted", bold=True),
        Bar("from the word counts", scores.counts, numbers.fixed(scores.counts, 3), 0.5, "rl-muted"),
    ]
    chart = bar_chart("probe", bars, (0, 1))
    counts, edges = np.histogram(scores.shuffled, np.linspace(0, 1, 41))
    spread = (
        f"With the labels shuffled, the probe on the neurons averages {numbers.fixed(scores.shuffled.mean(), 3)}, and "
        f"nine shuffles in ten score from {numbers.fixed(low, 3)} to {numbers.fixed(high, 3)}."
    )
    why = " A line fitted to noise can still happen to point along what the neurons hold." if high - low > 0.1 else ""
    titles = "balanced accuracy", f"{len(scores.shuffled)} shuffles"
    return page.stack(
        page.note(
            f"<b>{_FINDINGS[scores.verdict]}</b> Held-out messages with the property: "
            f"{scores.held_out_with_property:,}."
        ),
        page.columns(
            page.panel(page.heading("Balanced accuracy") + page.small("0.5 is guessing, and 1 is perfect."), chart),
            page.panel(
                page.heading("What luck alone scores") + spread + why,
                histogram("shuffles", [Series(counts.tolist())], edges.tolist(), titles, spread),
            ),
        ),
    )
