"""Views of a whole run: its headline, settings, credit, and how it compares with another."""

from collections.abc import Mapping, Sequence

from relulab.kit import numbers, page
from relulab.text.results.run import Run
from relulab.text.settings import command_line

VERIFIED = (
    '<span class="rl-badge rl-good" title="The hashes match, '
    'and the numbers were recomputed from the saved weights.">✓ verified</span>'
)


def what_this_is(run: Run) -> str:
    words, positive = len(run.subject.vocabulary.words), page.escaped_names(run.subject.class_names).positive
    return (
        f"A network that spots {positive} messages with {numbers.counted(words, 'word count')} and "
        f"{numbers.counted(run.settings.hidden, 'neuron')}, opened up so that you can follow every number."
    )


def headline(run: Run) -> str:
    held_out, names = run.held_out, page.escaped_names(run.subject.class_names)
    return page.named(
        "headline",
        f"{VERIFIED} &nbsp;<b>{numbers.percent(held_out.accuracy)} right</b> on "
        f"{held_out.count:,} held-out messages, against "
        f"{numbers.percent(held_out.baseline_accuracy)} for always saying {names[held_out.majority_label]}. "
        f"It catches <b>{held_out.true_positives:,} of {held_out.positives:,} {names.positive}</b>, "
        f"with {numbers.counted(held_out.false_positives, 'false alarm')}.",
    )


def contents(links: Mapping[str, str]) -> str:
    return f'<nav class="rl-small">{page.row(*(f"<a href=#{name}>{words}</a>" for name, words in links.items()))}</nav>'


def command(run: Run) -> str:
    return f'<p class="rl-command">{page.literal(command_line(run.settings))}</p>'


def notes(lines: Sequence[str]) -> str:
    return "".join(page.small(page.literal(line)) for line in lines)


def credit(run: Run) -> str:
    dataset = run.archives.results.dataset
    own = f"The messages are from {dataset.name}. The run's files hold them in full."
    return page.named("credit", page.small(f"Data: {page.literal(dataset.credit or own)}"))


def results_table(runs: Mapping[str, Run]) -> str:
    def column(run: Run) -> dict[str, str]:
        held_out, settings, words = run.held_out, run.settings, run.subject.vocabulary.words
        called = held_out.true_positives + held_out.false_positives
        return {
            "data": page.literal(numbers.shortened(run.archives.results.dataset.name, 40)),
            "words": page.literal(numbers.shortened(", ".join(words), 40)) if len(words) <= 6 else f"{len(words):,}",
            "neurons, epochs, seed": f"{settings.hidden}, {settings.epochs}, {settings.seed}",
            "learning rate, batch": f"{settings.learning_rate:g}, {settings.batch_size:,}",
            "accuracy (baseline)": f"{numbers.percent(held_out.accuracy)} "
            f"({numbers.percent(held_out.baseline_accuracy)})",
            "ceiling": numbers.percent(run.archives.interpretation.ceiling.accuracy),
            "caught": f"{held_out.true_positives:,} of {held_out.positives:,}",
            "precision": numbers.percent(held_out.spam_precision) if called else "n/a",
            "MCC": numbers.fixed(held_out.mcc, 3),
            "cross-entropy": numbers.fixed(held_out.cross_entropy, 4),
        }

    columns = [column(run) for run in runs.values()]
    return page.table(
        ["", *map(page.literal, runs)], [[name, *(values[name] for values in columns)] for name in columns[0]]
    )


def comparison(run: Run, other: Run) -> str:
    same_test = run.subject.test.messages == other.subject.test.messages
    caveat = (
        "Both are scored on the same held-out messages."
        if same_test
        else "Their held-out messages differ, so compare with care."
    )
    return page.named("comparison", results_table({"this run": run, "the other": other}) + page.small(caveat))
