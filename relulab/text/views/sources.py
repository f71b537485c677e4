"""The training messages behind a word and behind a score."""

from collections.abc import Sequence
from itertools import islice

from relulab.kit import numbers, page
from relulab.kit.charts import Bar, bar_chart
from relulab.nets.sparse import Array
from relulab.text.analysis.examples import presentable
from relulab.text.analysis.influence import Retraining, judge_retraining
from relulab.text.analysis.subject import Subject
from relulab.text.views import names
from relulab.text.views.message import Quote

_MOST_LISTED = 10
_FINDINGS = {
    "mattered": "<b>These messages mattered.</b>",
    "mattered a little": "<b>These messages mattered a little more than random ones.</b>",
    "opposite": "<b>The estimate does not hold up:</b> without them the score moves the other way.",
    "unclear": "<b>The estimate does not hold up:</b> other messages teach the same, or chance moves the score as far.",
}


def holders(subject: Subject, word: int, quote: Quote, each: int = 3) -> str:
    train, counts = subject.train, subject.train.counts
    rows = counts.rows[counts.words == word]
    parts = []
    for label in (1, 0):
        of_class, total = rows[train.labels[rows] == label], int(train.class_counts[label].sum())
        title = (
            f"In <b>{len(of_class):,}</b> of the {total:,} {names.coloured_class(subject.class_names, label)} "
            f"training messages ({page.percent(len(of_class) / total)})"
        )
        examples = [[quote(row)] for row in islice(presentable(train, of_class), each)]
        parts.append(title + (page.table([], examples) if examples else ""))
    return page.named("holders", page.stack(*parts))


def pushers(subject: Subject, text: str, chosen: Sequence[int], pushes: Array, quote: Quote) -> str:
    """`pushes` is positive towards the class that the message was given."""
    total, own_words = pushes[pushes > 0].sum(), set(subject.vocabulary.bag(text))

    def shared(row: int) -> str:
        words = sorted(own_words.intersection(subject.vocabulary.bag(subject.train.messages[row].text)))
        return " ".join(f"<mark>{names.word(subject.vocabulary, word)}</mark>" for word in words[:8])

    rows = [
        [
            quote(row),
            shared(row),
            names.coloured_class(subject.class_names, subject.train.labels[row]),
            page.percent(pushes[row] / total),
        ]
        for row in chosen[:_MOST_LISTED]
    ]
    more = page.small(f"And {len(chosen) - _MOST_LISTED:,} more.") if len(chosen) > _MOST_LISTED else ""
    return page.named(
        "pushers",
        page.table(["training message", "shared words", "label", "share of the push"], rows, "rl-messages") + more,
    )


def retrained(subject: Subject, text: str, left_out: int, result: Retraining) -> str:
    verdict, before, after, by_chance, widest = judge_retraining(result, subject.counts(text))
    finding, move = _FINDINGS[verdict], after - before
    flips = (
        f" It is now called {names.coloured_class(subject.class_names, int(after > 0))}."
        if (after > 0) != (before > 0)
        else ""
    )
    sentence = (
        f"{finding} Without them the score goes from {numbers.score(before)} to {numbers.score(after)}, a move of "
        f"{numbers.signed(move)}.{flips} Without as many random ones it moves by at most {numbers.fixed(widest)}."
    )
    title = f"Score of “{page.escape(numbers.shortened(text, 45))}”"
    bars = [
        Bar("with every message", before, numbers.score(before)),
        Bar(f"without these {left_out:,}", after, numbers.score(after), bold=True),
        *(Bar(f"without {left_out:,} at random", score, numbers.score(score)) for score in by_chance),
    ]
    return page.named(
        "retrained",
        page.stack(page.note(sentence), bar_chart("retraining", bars, title=title)),
    )
