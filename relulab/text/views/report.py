"""A run as one HTML file that needs nothing else."""

from functools import partial

import numpy as np

from relulab.kit import numbers, page
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.attribution import credit_by_word
from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.analysis.examples import varied_examples, wrongness
from relulab.text.analysis.ranking import leading_neurons
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.network.weights import forward
from relulab.text.results import schema
from relulab.text.results.run import Run
from relulab.text.views import (
    ceiling,
    census,
    census_map,
    diagram,
    errors,
    figures,
    linearity,
    message,
    neurons,
    runs,
    training,
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"  # the browser itself refuses any request
_PAGE_STYLE = """
body { max-width: 1060px; margin: 28px auto; padding: 0 20px; background: white; }
.rl-section { border-top: 1px solid var(--rl-line); margin-top: 14px; }
@page { margin: 14mm; }
@media print { body { zoom: .68; max-width: none; margin: 0; } }"""


def report_page(run: Run) -> str:
    subject = run.subject
    quote = partial(message.excerpt, subject)
    cards = [neurons.card(subject, neuron, quote) for neuron in leading_neurons(subject, 4)]
    may_bend = subject.has_held_out and not (run.imported and run.imported.is_linear)
    parts = [
        "<h1>relulab report</h1>",
        page.stack(runs.what_this_is(run), runs.headline(run), page.small(runs.about_the_import(run))),
        _result(run),
        page.section("linear", linearity.QUESTION, "", linearity.section(subject, quote)) if may_bend else "",
        _errors(subject, quote),
        _training(run),
        page.section(
            "neurons", neurons.QUESTION, "", neurons.overview_table(subject, leading_neurons(subject, 16)), *cards
        ),
        _ablations(run) if subject.has_held_out else "",
        page.section("ceiling", ceiling.QUESTION, "", ceiling.section(subject)) if has_ceiling(subject) else "",
        _census(run),
        _provenance(run),
    ]
    body = f'<main class="rl" data-theme="light">{"".join(parts)}</main>'
    head = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    return page.document(f"relulab report: {run.archives.results.dataset.name}", body, _PAGE_STYLE, head)


def _result(run: Run) -> str:
    subject = run.subject
    text = message.presentable_text(subject, varied_examples(subject)[0])
    counts = subject.counts(text)
    passed = forward(subject.network, counts)
    example = page.panel(
        message.marked(subject.vocabulary, text, credit_by_word(subject.network, subject.vocabulary, text)),
        diagram.network(subject, diagram.Flow(counts[0], passed, passed)),
    )
    table = runs.results_table({"held out" if subject.has_held_out else "training": run})
    return page.section(
        "result", "What was trained?", "", runs.command(run), page.columns(table, example, widths=(2, 3))
    )


def _errors(subject: Subject, quote: message.Quote) -> str:
    test, metrics = subject.test, subject.metrics(subject.test)
    worst = np.argsort(-wrongness(subject, test), kind="stable")[: min(8, metrics.count - metrics.correct)]
    listed = page.heading("The worst errors") + errors.message_table(subject, test, worst, quote) if len(worst) else ""
    layout = page.columns(errors.confusion_matrix(subject, test), listed, widths=(1, 3))
    answer = "the higher of the two classes" if subject.gives == "comparison" else "the model's answer"
    lead = f"The {subject.test_name} messages, by their label and {answer}."
    return page.section("errors", errors.QUESTION, lead, layout)


def _training(run: Run) -> str:
    if run.imported:
        return page.section("training", "What did it learn?", "", training.weights_table(run.subject))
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
            page.percent(row.held_out.accuracy),
            page.percent(row.held_out.spam_recall),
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
        page.table(["", "accuracy", "recall", loss_name(run.subject.gives), "change class"], rows),
    )


def _census(run: Run) -> str:
    if run.census is None:
        return ""
    atlas = Atlas.of(run.census)
    figure = figures.census_image(atlas, run.settings.seed) + page.small(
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
        page.small(message.WITHHOLDING if results.settings.data is None else ""),
    )
