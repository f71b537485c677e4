"""Where the model is wrong."""

from collections.abc import Callable, Iterable, Mapping

from relulab.kit import page
from relulab.reader.messages import ClassNames
from relulab.text.analysis.examples import Outcome
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.views import names
from relulab.text.views.message import Quote

QUESTION = "Where is it wrong?"


def outcome_names(classes: ClassNames) -> dict[Outcome, str]:
    """Text."""
    return {
        "caught": f"caught {classes.positive}",
        "missed": f"missed {classes.positive}",
        "false-alarm": "false alarm",
        "passed": f"passed {classes.negative}",
    }


def confusion_matrix(subject: Subject, split: Split, cell: Callable[[Outcome, str], str] = lambda _, html: html) -> str:
    metrics, classes = subject.metrics(split), names.classes(subject.class_names)

    def entry(outcome: Outcome, count: int, meaning: str) -> str:
        return cell(outcome, f'{count:,}<br><span class="rl-small">{meaning}</span>')

    rows = [
        [
            f"is {names.coloured_class(subject.class_names, 1)}",
            entry("caught", metrics.true_positives, "✓ caught"),
            entry("missed", metrics.false_negatives, "✗ missed"),
        ],
        [
            f"is {names.coloured_class(subject.class_names, 0)}",
            entry("false-alarm", metrics.false_positives, "✗ false alarms"),
            entry("passed", metrics.true_negatives, "✓ passed"),
        ],
    ]
    header = [f"{name} is higher" if subject.gives == "comparison" else f"called {name}" for name in classes[::-1]]
    return page.named("confusion", page.table(["", *header], rows, "rl-short"))


def message_table(
    subject: Subject,
    split: Split,
    rows: Iterable[int],
    quote: Quote,
    more: Mapping[str, Callable[[int], str]] | None = None,
) -> str:
    """`more` holds further columns, each a function of the row."""
    classes, scores, more = names.classes(subject.class_names), subject.scores(split), more or {}

    def line(row: int) -> list[str]:
        label, called = split.messages[row].label, int(scores[row] > 0)
        judged = '<span class="rl-good">✓ right</span>' if called == label else '<b class="rl-warn">✗ wrong</b>'
        cells = [classes[label], f"{classes[called]} {judged}", page.score(scores[row])]
        return [quote(subject.number_of(split, row)), *cells, *(column(row) for column in more.values())]

    header = ["message", "label", names.answer_heading(subject.gives, "predicted"), "score", *more]
    return page.table(header, map(line, rows), "rl-messages")
