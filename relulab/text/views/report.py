"""A run as one HTML file that needs nothing else."""

from relulab.kit import numbers, page
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.ceiling import best_next_words
from relulab.text.analysis.examples import varied_examples
from relulab.text.analysis.neurons import leading_neurons
from relulab.text.results import schema
from relulab.text.results.run import Run
from relulab.text.views import ceiling, census, census_map, diagram, message, neurons, runs, training

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"  # the browser itself refuses any request
_PAGE_STYLE = (
    "body { max-width: 1060px; margin: 28px auto; padding: 0 20px; background: white; "
    "} @media print { body { zoom: .68; max-width: none; margin: 0; } }"
)


def report_page(run: Run) -> str:
    subject = run.subject
    shown = leading_neurons(subject, 4)
    parts = [
        page.stack(page.title("relulab report", runs.what_this_is(run)), runs.headline(run)),
        _result(run),
        _training(run),
        neurons.section(
            subject, shown, page.small(f"The {len(shown)} most influential.") if len(shown) < subject.hidden else ""
        ),
        _ablations(run),
        ceiling.section(subject, best_next_words(subject.train, subject.vocabulary)),
        _census(run),
        _provenance(run),
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>relulab report: {page.escape(run.archives.results.dataset.name)}</title>"
        f"{page.stylesheet()}<style>{_PAGE_STYLE}</style></head><body><main "
        f'class="rl">{"".join(parts)}</main></body></html>\n'
    )


def _result(run: Run) -> str:
    subject = run.subject
    text = varied_examples(subject)[0].text
    example = page.panel(message.marked(subject.vocabulary, text), diagram.network(subject, subject.counts(text)))
    table = runs.results_table({"held out": run})
    return page.section(
        "result", "What was trained?", "", runs.command(run), page.columns(table, example, widths=(2, 3))
    )


def _training(run: Run) -> str:
    losses = run.archives.results.train_loss
    lead = (
        f"The training loss was {numbers.fixed(losses[0], 4)} in the first epoch and "
        f"{numbers.fixed(losses[-1], 4)} in the last."
    )
    curves = training.loss_curves(run.archives.interpretation.history)
    return page.section(
        "training", "What did it learn?", lead, page.columns(curves, training.weights_table(run.subject), widths=(2, 3))
    )


def _ablations(run: Run) -> str:
    shown = leading_neurons(run.subject, 8)
    rows = [
        [
            (f"neuron {row.neurons[0]}" if len(row.neurons) == 1 else "all neurons") + f" at {row.method}",
            numbers.percent(row.held_out.accuracy),
            numbers.percent(row.held_out.spam_recall),
            numbers.fixed(row.held_out.cross_entropy, 4),
            f"{row.predictions_changed:,}",
        ]
        for row in run.archives.interpretation.ablations
        if len(row.neurons) > 1 or row.neurons[0] in shown
    ]
    lead = "Held-out results with a neuron fixed at zero, or at its mean over the training messages. No weight changes."
    if len(shown) < run.subject.hidden:
        lead += f" These are the {len(shown)} most influential; the archive has all."
    return page.section(
        "ablations",
        "What happens without a neuron?",
        lead,
        page.table(["", "accuracy", "recall", "cross-entropy", "change class"], rows),
    )


def _census(run: Run) -> str:
    if run.census is None:
        return page.section("census", census.QUESTION, "This run was trained without a sweep.")
    atlas = Atlas.of(run.census)
    figure = census_map.as_image(atlas, run.settings.seed) + page.small(
        f"{census_map.description(atlas)} The ring is this run."
    )
    findings = page.columns(census.failures(run.census), census.disputes(atlas))
    return page.section(
        "census", census.QUESTION, census.lead(atlas), page.columns(figure, census.tally(atlas)), findings
    )


def _provenance(run: Run) -> str:
    results, _, interpretation = run.archives
    hashes = {
        "the data": results.dataset_sha256,
        schema.RESULTS_FILE: interpretation.results.sha256,
        schema.ACTIVATIONS_FILE: interpretation.activation_archive.sha256,
    }
    table = page.table(
        ["", "SHA-256"], [[name, f"<code>{page.escape(value)}</code>"] for name, value in hashes.items()]
    )
    versions = page.escape(", ".join(f"{name} {version}" for name, version in results.versions.items()))
    return page.section(
        "provenance",
        "Where is it from?",
        f"Made with {versions}.",
        runs.notes(results.dataset.notes),
        table,
        runs.credit(run),
    )
