"""A score shared out among the message's words, and what would flip it."""

from collections import Counter
from collections.abc import Mapping

from relulab.kit import numbers, page
from relulab.kit.charts import Bar, bar_chart
from relulab.reader.messages import ClassNames
from relulab.text.analysis.flipping import Change
from relulab.text.analysis.subject import Gives
from relulab.text.data.words import Vocabulary
from relulab.text.views import names

_MOST_BARS = 12


def _repeats(times: int) -> str:
    return f" × {times}" if times > 1 else ""


def word_bars(vocabulary: Vocabulary, text: str, credit: Mapping[str, float], empty_score: float) -> str:
    """`credit` holds the largest first. A waterfall: each bar starts where the one above it ends."""
    times, ranked = Counter(vocabulary.cutter.words(text)), list(credit)
    shown = ranked if len(ranked) <= _MOST_BARS else ranked[: _MOST_BARS - 1]
    parts = [(names.token(vocabulary, word) + _repeats(times[word]), credit[word]) for word in shown]
    if rest := ranked[len(shown) :]:
        parts.append((f"{len(rest)} other words", sum(credit[word] for word in rest)))
    bars = [Bar("the empty message", empty_score, numbers.signed(empty_score))]
    for name, value in parts:
        bars.append(Bar(name, bars[-1].end + value, numbers.signed(value), start=bars[-1].end))
    bars.append(Bar("this message's score", bars[-1].end, numbers.score(bars[-1].end), bold=True))
    return bar_chart("word-credit", bars)


def flip_sentence(
    vocabulary: Vocabulary, classes: ClassNames, gives: Gives, change: Change | None, removing: bool
) -> str:
    """Plain text, for the terminal and the page alike."""
    verb = "Remove" if removing else "Add"
    if change is None:
        return f"No way to flip it by {'removing' if removing else 'adding'} words was found."
    listed = [
        f"“{numbers.shortened(vocabulary.name_of(word), 20)}”" + _repeats(times)
        for word, times in Counter(change.words).items()
    ]
    how_sure = "the smallest such change" if change.smallest else "found by search, and a smaller one may exist"
    return (
        f"{verb} {numbers.counted(len(change.words), 'word')} ({how_sure}): {numbers.joined(listed)}. "
        f"The score becomes {numbers.score(change.logit)}, {names.standing(classes, gives, change.logit)}."
    )


def flip_note(vocabulary: Vocabulary, classes: ClassNames, gives: Gives, change: Change | None, removing: bool) -> str:
    return page.escape(flip_sentence(vocabulary, classes, gives, change, removing))


def inline(vocabulary: Vocabulary, credit: Mapping[str, float]) -> str:
    """For a notebook, which has no stylesheet of ours."""
    strongest = max(map(abs, credit.values()), default=0) or 1

    def bar(value: float) -> str:
        colour, width = "232,124,30" if value > 0 else "40,140,210", 120 * abs(value) / strongest
        return f'<span style="display:inline-block;height:.8em;width:{width:.0f}px;background:rgb({colour})"></span>'

    rows = [
        (names.token(vocabulary, word, 40), f"{numbers.signed(value)} {bar(value)}") for word, value in credit.items()
    ]
    return page.bare_table(rows) if rows else "<p>The message has no counted word.</p>"
