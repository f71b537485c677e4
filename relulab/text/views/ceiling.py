"""Why messages are missed, and what would help."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.kit.frame import when_ready
from relulab.nets.sparse import Counts
from relulab.text.analysis.ceiling import best_next_words, ceiling, one_line_rule
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.network.weights import forward
from relulab.text.views import names

QUESTION = "What can these words never tell it?"
_MOST_VECTORS = 9


def section(subject: Subject) -> str:
    advice = when_ready("remedy", lambda: _remedy(subject, best_next_words(subject)))
    remedy = page.panel(page.heading("What would fix the model?") + advice)
    return page.stack(
        page.lead(_cause(subject)),
        page.columns(_vectors(subject), page.stack(_comparison(subject), remedy), widths=(6, 5)),
    )


def _cause(subject: Subject) -> str:
    test, classes = subject.test, names.classes(subject.class_names)
    metrics = subject.metrics(test)
    negatives, positives = test.occurrences(())
    cause = "The network sees only word counts, so messages with equal counts get the same score. "
    if not (negatives and positives):
        return f"{cause}It misses {metrics.false_negatives:,} of the {metrics.positives:,} held-out {classes.positive}."
    cause += (
        f"<b>{negatives + positives:,} of the {metrics.count:,} held-out messages contain no counted word</b>: "
        f"{negatives:,} {classes.negative} and {positives:,} {classes.positive}, which no weights can tell apart. "
    )
    if subject.score("") > 0:
        return cause + f"The model calls them all {classes.positive}."
    cause += f"The model calls them all {classes.negative}"
    share = "all" if positives == metrics.false_negatives else f"{positives:,}"
    return cause + f", and that accounts for {share} of the {metrics.false_negatives:,} that it misses."


def _vectors(subject: Subject) -> str:
    train, test, classes = subject.train, subject.test, names.classes(subject.class_names)
    counts = {bag: (*train.occurrences(bag), *test.occurrences(bag)) for bag in train.bags | test.bags}
    ranked = sorted(counts, key=lambda bag: -sum(counts[bag]))
    shown, rest = ranked[:_MOST_VECTORS], ranked[_MOST_VECTORS:]
    scores = forward(subject.network, Counts.of(shown, len(subject.vocabulary))).logit.tolist()

    def cells(numbers_of: Sequence[int]) -> list[str]:
        return [
            page.coloured(f"{count:,}", sign * count) for count, sign in zip(numbers_of, (-1, 1, -1, 1), strict=True)
        ]

    rows = [
        [
            page.literal(numbers.shortened(" ".join(map(subject.vocabulary.name, bag)), 28)) if bag else "<b>none</b>",
            *cells(counts[bag]),
            page.score(score),
        ]
        for bag, score in zip(shown, scores, strict=True)
    ]
    if rest:
        rows.append(
            [f"<i>{len(rest):,} others</i>", *cells([sum(counts[bag][at] for bag in rest) for at in range(4)]), ""]
        )
    header = [f"{split}<br>{name}" for split in ("training", "held-out") for name in classes]
    title = page.caption(f"The {numbers.counted(len(counts), 'count vector')} in the data")
    return page.stack(title, page.table(["counted words", *header, "score"], rows))


def _comparison(subject: Subject) -> str:
    test, classes = subject.test, names.classes(subject.class_names)
    metrics, best, rule = subject.metrics(test), ceiling(test), one_line_rule(subject.train)

    def line(name: str, correct: int, cross_entropy: float | None = None) -> list[str]:
        loss = "–" if cross_entropy is None else numbers.fixed(cross_entropy, 4)
        return [name, f"{correct:,}", page.percent(correct / metrics.count), loss]

    rows = [line(f"always {classes[metrics.majority_label]}", round(metrics.baseline_accuracy * metrics.count))]
    agreement = ""
    if rule.words:
        words = numbers.joined([names.word(subject.vocabulary, at) for at in rule.words], "or")
        rows.append(line(f"the rule “{words} occurs”", rule.metrics(test).correct))
        differing = int(test.sizes[(rule.scores(test) > 0) != (subject.on_vectors(test).logit > 0)].sum())
        agreement = (
            f"The rule and the model differ on {numbers.counted(differing, 'held-out message')}."
            if differing
            else "That one-line rule matches every held-out decision of the model."
        )
    rows.append(line("<b>this model</b>", metrics.correct, metrics.cross_entropy))
    rows.append(line("ceiling: the best with these counts", best.correct, best.cross_entropy))
    return page.table([page.caption("Held out"), "right", "accuracy", loss_name(subject.gives)], rows) + page.small(
        agreement
    )


def _remedy(subject: Subject, next_words: Sequence[tuple[str, int]]) -> str:
    metrics, test = subject.metrics(subject.test), subject.test
    gap = ceiling(test).correct - metrics.correct
    unreachable = metrics.count - metrics.correct - gap
    if not gap + unreachable:
        return "Nothing needs fixing: it gets every held-out message right."
    errors = numbers.counted(gap + unreachable, "error")
    if not gap:
        advice = (
            "<b>More words.</b> It is at the ceiling, "
            "so more neurons or more training cannot get one more message right."
        )
    elif gap < unreachable:
        advice = f"<b>Mostly more words.</b> Of its {errors}, better weights could remove at most {gap:,}."
    else:
        advice = (
            f"<b>Better weights</b> could remove up to {gap:,} of its {errors}. "
            "That ceiling is generous "
            "where count vectors are rare, because it amounts to knowing the held-out labels."
        )
    if not next_words:
        return f"{advice} No single new word would raise the ceiling on the training data."
    (word, gain), *others = next_words
    runners_up = numbers.joined([f"{page.quoted(other, 20)} ({other_gain:,})" for other, other_gain in others])
    return (
        f"{advice} Counting <b>{page.quoted(word, 20)}</b> too would raise the ceiling most: by "
        f"{numbers.counted(gain, 'training message')}" + (f". Next: {runners_up}." if others else ".")
    )
