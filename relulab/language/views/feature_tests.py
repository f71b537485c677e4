"""The two experiments on one feature: testing a reading of it, and steering with it."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.language.features import reading, steering
from relulab.language.features.reading import Outcome
from relulab.language.features.steering import Steering, Written
from relulab.language.views.feature_cards import tinted
from relulab.nets.models import Model
from relulab.nets.parts import Array

_SHOWN = 4  # of the written texts in each column


def reading_verdict(outcome: Outcome) -> str:
    should, should_not = len(outcome.should), len(outcome.should_not)
    if not should + should_not:
        return "Write a few texts of each kind. The best ones differ only in the thing that you think it looks for."
    counts = (
        f"It fires on {should - outcome.missed} of {numbers.counted(should, 'text')} that should fire it, and on "
        f"{outcome.false_alarms} of {should_not} that should not."
    )
    judged = {
        "too few": f"<b>Nothing speaks against your reading yet.</b> It needs {reading.FEWEST_TEXTS} of each kind.",
        "holds": "<b>Your reading holds on these texts.</b> Now look for one that breaks it.",
        "too wide": "<b>Your reading is too wide:</b> it covers texts that the feature passes over.",
        "too narrow": "<b>Your reading is too narrow:</b> the feature also fires on something else.",
        "fails": "<b>Your reading fails both ways.</b> Look at the card again.",
    }
    return f"{counts} {judged[outcome.verdict]}"


def tried_texts(
    model: Model, texts: Sequence[Sequence[int]], values: Sequence[Array], peak: float, should: bool
) -> str:
    """`texts` and `values` are without the start token."""
    rows = []
    for text, each in zip(texts, values, strict=True):
        fires = (share := float(each.max()) / peak) >= reading.FIRES_FROM
        mark = '<b class="rl-good">✓' if fires == should else '<b class="rl-warn">✗'
        rows.append(
            (tinted(model, text, each, peak), page.percent(share, 0), f"{mark} {'fires' if fires else 'quiet'}</b>")
        )
    return page.table(["", "of its peak", ""], rows, "rl-snippets") if rows else ""


def steering_verdict(found: Steering) -> str:
    plain, pushed, control = (numbers.fixed(float(each.peaks.mean())) for each in found)
    figures = (
        f"When the untouched model reads the {steering.TEXTS} steered texts, the feature's largest value averages "
        f"<b>{pushed}</b>. It is {plain} without steering, and {control} with the random direction."
    )
    judged = {
        "more": "<b>The model writes more of what fires this feature,</b> and more than a random push makes it.",
        "less": "<b>The model writes less of what fires this feature,</b> and less than a random push makes it.",
        "unclear": "<b>By this measure the effect is unclear.</b> Read the texts, and try another amount.",
    }
    return f"{judged[found.verdict]} {figures}"


def steered_texts(model: Model, prompt: Sequence[int], found: Steering, peak: float, is_removed: bool) -> str:
    def column(name: str, title: str, written: Written) -> str:
        opening = f'<span class="rl-muted">{page.literal(model.text(prompt))}</span>'
        texts = [opening + tinted(model, *each, peak) for each in zip(written.texts, written.values, strict=True)]
        rest = page.folded(f"{len(texts) - _SHOWN} more", page.stack(*texts[_SHOWN:]))
        return page.named(name, page.panel(page.heading(title), *texts[:_SHOWN], rest))

    return page.columns(
        column("plain-texts", "Without steering", found.plain),
        column("steered-texts", f"With the feature {'removed' if is_removed else 'added'}", found.pushed),
        column("control-texts", "With a random direction of that size", found.control),
    )
