"""`relulab report` and `relulab export`."""

from pathlib import Path

import click

from relulab.cli.common import PATH, folder_argument, moved_model_option, run_folder, say
from relulab.cli.saved import SavedRun, of_a_language_model, saved_in
from relulab.errors import ArchiveError
from relulab.kit.files import write_whole


@click.command()
@folder_argument
@click.option("--output", type=PATH, default="report.html", show_default=True, help="The file to write.")
@moved_model_option
def report(folder: Path | None, output: Path, model: str | None) -> None:
    """Write a run, a circuit or features as one offline HTML page."""
    from relulab.text.results.outputs import check_outputs

    saved = saved_in(folder, model)
    check_outputs([output], saved.folder)
    page, quotes_the_user = saved.report(output, model)
    write_whole(output, page.encode())
    say(f"Wrote {output}" + (". It quotes some of your messages." if quotes_the_user else ""))


@click.command()
@folder_argument
@click.option("--records", type=PATH, metavar="FILE", help="Write every message with its activations.")
@click.option("--sweep", type=PATH, metavar="FILE", help="Write a row for each initialization.")
def export(folder: Path | None, records: Path | None, sweep: Path | None) -> None:
    """Verify a run and save its records or sweep as CSV."""
    from relulab.text.results.export import records_csv, sweep_csv
    from relulab.text.results.outputs import check_outputs

    if of_a_language_model(folder):
        raise ArchiveError("`export` is for a run. A circuit or features are saved as files that other tools read.")
    if not (records or sweep):
        raise click.UsageError("Give --records FILE, --sweep FILE, or both.")
    saved, outputs = SavedRun(run_folder(folder)), [path for path in (records, sweep) if path]
    check_outputs(outputs, saved.folder)
    run = saved.load_for(outputs)
    results, _, interpretation = run.archives
    rows = interpretation.fixed_split_initialization_sweep
    if sweep and not rows:
        raise ArchiveError("This run has no sweep. Train it again with --sweep N.")
    if records:
        write_whole(records, records_csv(run.subject))
        say(f"Wrote {records}")
    if sweep:
        write_whole(sweep, sweep_csv(rows, results.vocabulary, results.settings.hidden))
        say(f"Wrote {sweep}")
