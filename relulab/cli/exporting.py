"""`relulab report` and `relulab export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from relulab.cli.common import PATH, folder_argument, run_folder, say
from relulab.errors import ArchiveError
from relulab.kit.files import write_whole

if TYPE_CHECKING:
    from relulab.text.results.run import Run


def _load_for(paths: Sequence[Path], folder: Path) -> "Run":
    from relulab.text.results import outputs
    from relulab.text.results.verifying import load_run

    outputs.check_outputs(paths, folder)
    run = load_run(folder)
    outputs.check_not_data_of(run.archives.results, paths)
    return run


@click.command()
@folder_argument
@click.option("--output", type=PATH, default="report.html", show_default=True, help="The file to write.")
def report(folder: Path | None, output: Path) -> None:
    """Verify a run and write it as one offline HTML page."""
    from relulab.text.views.report import report_page

    run = _load_for([output], run_folder(folder))
    write_whole(output, report_page(run).encode())
    say(f"Wrote {output}" + (". It quotes some of your messages." if run.settings.data else ""))


@click.command()
@folder_argument
@click.option("--records", type=PATH, metavar="FILE", help="Write every message with its activations.")
@click.option("--sweep", type=PATH, metavar="FILE", help="Write a row for each initialization.")
def export(folder: Path | None, records: Path | None, sweep: Path | None) -> None:
    """Verify a run and save its records or sweep as CSV."""
    from relulab.text.results.export import records_csv, sweep_csv

    if not (records or sweep):
        raise click.UsageError("Give --records FILE, --sweep FILE, or both.")
    run = _load_for([path for path in (records, sweep) if path], run_folder(folder))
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
