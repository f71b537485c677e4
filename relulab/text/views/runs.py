"""Views of a whole run: its headline, settings, credit, and how it compares with another."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from relulab.kit import numbers, page
from relulab.text.results.run import Run
from relulab.text.results.schema import Results
from relulab.text.settings import Settings, changed_fields, command_line
from relulab.text.views import names

VERIFIED = (
    '<span class="rl-badge rl-good" title="The hashes match, '
    'and the numbers were recomputed from the saved weights.">✓ verified</span>'
)
TRAINED_HERE = (
    '<span class="rl-badge rl-good" title="It was trained just now, and not read from files.">✓ trained here</span>'
)


def what_this_is(run: Run) -> str:
    words, positive = len(run.subject.vocabulary), names.classes(run.subject.class_names).positive
    if imported := run.imported:
        inputs = (
            f"{words:,} words and phrases" if imported.vectorizer.ngram_range[1] > 1 else numbers.counted(words, "word")
        )
        neurons = "" if imported.is_linear else f" and {numbers.counted(run.settings.hidden, 'neuron')}"
        return page.lead(f"Imported from {page.escape(imported.model)}, with {inputs}{neurons}.")
    return page.lead(
        f"A network that spots {positive} messages with {numbers.counted(words, 'word count')} and "
        f"{numbers.counted(run.settings.hidden, 'neuron')}."
    )


def about_the_import(run: Run) -> str:
    imported, (negative, positive) = run.imported, names.classes(run.subject.class_names)
    if imported is None:
        return ""
    said = []
    if imported.class_count > 2:
        said.append(
            f"<b>Of its {imported.class_count} classes this compares two:</b> the score is {positive}'s minus "
            f"{negative}'s. The model's own answer may be another class."
        )
    if imported.gives == "class":
        said.append("Its scores do not stand for probabilities, so none is shown.")
    if imported.vectorizer.is_weighted:
        said.append("Its inputs are weighted, so “counts” here are those weighted values.")
    if imported.is_linear:
        said.append("It is a weighted sum, drawn as two neurons: one adds up the evidence for, and one that against.")
    if not run.subject.has_held_out:
        said.append("No test messages were given, so every figure is on its training messages, which flatters it.")
    return " ".join([*said, "Replay, the census and retraining are left out: they need relulab's own training."])


def headline(run: Run, badge: str = VERIFIED) -> str:
    held_out, classes = run.archives.results.tested, names.classes(run.subject.class_names)
    if run.subject.gives == "comparison":
        return page.named(
            "headline",
            f"{badge} &nbsp;Between {classes.negative} and {classes.positive} alone, it puts <b>the right one higher "
            f"for {page.percent(held_out.accuracy)}</b> of their {held_out.count:,} {run.subject.test_name} messages, "
            f"against {page.percent(held_out.baseline_accuracy)} for always {classes[held_out.majority_label]}.",
        )
    return page.named(
        "headline",
        f"{badge} &nbsp;"
        f"<b>{page.percent(held_out.accuracy)} right</b> on {held_out.count:,} {run.subject.test_name} messages, "
        "against "
        f"{page.percent(held_out.baseline_accuracy)} for always saying {classes[held_out.majority_label]}. "
        f"It catches <b>{held_out.true_positives:,} of {held_out.positives:,} {classes.positive}</b>, "
        f"with {numbers.counted(held_out.false_positives, 'false alarm')}.",
    )


def short_description(results: Results) -> str:
    """Text that tells a run from its neighbours: its data, its size, and every other setting that it changed."""
    settings, words = results.settings, results.vocabulary
    if results.imported:
        return f"imported from {results.imported.model}, {numbers.counted(len(words), 'input')}"
    parts = [
        numbers.shortened(settings.data or "SMS", 24),
        numbers.shortened(" ".join(words), 40) if settings.words else numbers.counted(len(words), "top word"),
        numbers.counted(settings.hidden, "neuron"),
    ]
    for name, value in changed_fields(settings).items():
        if name not in ("data", "words", "top_words", "hidden", "sweep"):
            shown = "" if value is True else f" {_spelled(value)}"
            parts.append(numbers.shortened(name.replace("_", " ") + shown, 32))
    return ", ".join([*parts, numbers.counted(settings.sweep or 0, "seed")])


def distinct_descriptions(runs: Sequence[tuple[Results | None, str]]) -> list[str]:
    """Each run comes with its place. Where two would read the same, each begins with what differs."""
    texts = [short_description(results) if results else f"unreadable, {place}" for results, place in runs]
    described = list(texts)
    for text in {text for text in texts if texts.count(text) > 1}:
        alike = {at: (results, place) for at, (results, place) in enumerate(runs) if results and texts[at] == text}
        shared = set.intersection(*(set(results.vocabulary) for results, _ in alike.values()))
        details = [_details(results, place, shared) for results, place in alike.values()]
        telling: list[int] = []
        for column in range(len(details[0])):
            # A detail is named only if it tells more of the runs apart than those before it.
            kinds = [{tuple(each[at] for at in named) for each in details} for named in (telling, [*telling, column])]
            if len(kinds[1]) > max(1, len(kinds[0])):
                telling.append(column)
        for at, each in zip(alike, details, strict=True):
            described[at] = f"{', '.join(each[column] for column in telling)}: {text}"
    return described


def _details(results: Results, place: str, shared_words: set[str]) -> list[str]:
    """What a short description leaves out or cuts short, the most telling first."""
    own_words = [word for word in results.vocabulary if word not in shared_words]
    is_chosen_by_hand = results.settings.words is not None
    return [
        f"with {' '.join(own_words[:3]) or 'no other word'}" if is_chosen_by_hand else "",
        *(f"{name.replace('_', ' ')} {_spelled(value)}" for name, value in asdict(results.settings).items()),
        numbers.counted(results.train_count + results.held_out_count, "message"),
        f"messages with the hash {results.dataset.messages_sha256[:6]}",
        f"weights with the hash {results.run_id[:6]}" if results.imported else "",
        f"trained {'with' if 'torch' in results.versions else 'without'} torch",
        place,
    ]


def _spelled(value: object) -> str:
    return " ".join(value) if isinstance(value, tuple) else str(value)


def command(run: Run) -> str:
    if run.imported:
        return ""
    return f'<p class="rl-command">{page.literal(command_line(run.settings))}</p>'


def absent(settings: Settings, buttons: str) -> str:
    said = (
        "It was trained somewhere else, on the SMS Spam Collection. The link carries its settings, and training "
        "with them gives the same network, apart from rounding."
    )
    command = f'<p class="rl-command">{page.literal(numbers.shortened(command_line(settings), 400))}</p>'
    return page.section("absent-run", "This link is to a run that is not here yet", said, command, buttons)


def notes(lines: Sequence[str]) -> str:
    return "".join(page.small(page.literal(line)) for line in lines)


def credit(run: Run) -> str:
    dataset = run.archives.results.dataset
    own = f"The messages are from {dataset.name}. The run's files hold them in full."
    return page.named("credit", page.small(f"Data: {page.literal(dataset.credit or own)}"))


def results_table(runs: Mapping[str, Run]) -> str:
    columns = [run.facts() for run in runs.values()]
    rows = dict.fromkeys(name for column in columns for name in column)
    return page.table(["", *runs], [[name, *(column.get(name, "–") for column in columns)] for name in rows])


def comparison(run: Run, other: Run) -> str:
    same_test = run.subject.test.messages == other.subject.test.messages
    caveat = (
        f"Both are scored on the same {run.subject.test_name} messages."
        if same_test and run.subject.test_name == other.subject.test_name
        else "They are scored on different messages, so compare with care."
    )
    return page.named("comparison", results_table({"this run": run, "the other": other}) + page.small(caveat))
