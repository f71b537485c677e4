"""`relulab verify` and `relulab show`."""

import json
from pathlib import Path

import click
import msgspec

from relulab.cli.common import folder_argument, json_option, run_folder, say, say_all


@click.command()
@folder_argument
def verify(folder: Path | None) -> None:
    """Check a run's hashes, then recompute its numbers."""
    from relulab.text.results.verifying import load_run

    _, activations, interpretation = load_run(run_folder(folder)).archives
    say(
        f"Verified: the hashes match, and {len(activations.records):,} records, the metrics, "
        f"{len(interpretation.ablations)} ablations and {len(interpretation.fixed_split_initialization_sweep):,} "
        "sweep rows follow from the saved messages and weights."
    )


@click.command()
@folder_argument
@json_option
def show(folder: Path | None, as_json: bool) -> None:
    """Print a run's summary. Checks its hashes only."""
    from relulab.text.results.encoding import fields_of
    from relulab.text.results.reading import read_archives
    from relulab.text.views import terminal

    archives = read_archives(run_folder(folder))
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(fields_of(archives.results)), indent=2))
    else:
        say_all(terminal.summary(archives))
